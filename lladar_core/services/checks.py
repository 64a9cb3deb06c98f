from collections.abc import Callable
from typing import Protocol

from ..model import Json


class CheckReader(Protocol):
    """Reads checks as users write them, so that a record, a file and the config all take the same."""

    def read(self, checks: object, where: Callable[[str], str]) -> Json:
        """Each list as a list, and each tool as `{name, arguments}`. `where(name)` places a mistake, for its error."""
