from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Protocol

from ..model import Reply


class Fallbacks(Protocol):
    """Knows the fixed texts with which an agent replies when it has caught a failure of its own."""

    def marker(self, files: Iterable[Path]) -> Callable[[Reply], Reply]:
        """Reads the agent's source. The function sets `failure` on a reply that is one of those texts."""
