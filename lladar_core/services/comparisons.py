from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Protocol

from ..files.reading import StrPath
from ..model import Json

Given = StrPath | Mapping[str, Any]
"""An evaluation, or its path."""


@dataclass(frozen=True)
class Limits:
    min_coverage: float | None = None
    max_unsure: float | None = None
    max_broken: int | None = None


class Comparer(Protocol):
    """Tells a real change between evaluations from noise."""

    def compare(self, baseline: Given, candidates: Sequence[Given], limits: Limits = ...) -> Json:
        """The comparison, as `comparison.schema.json` describes it."""

    def render(self, comparison: Json, suffix: str) -> str:
        """As `.json`, as a short `.md` summary or as an `.html` page; or, with no suffix, for the console."""

    def require_pass(self, comparison: Json) -> None:
        """Raise `GateFailed` for a regression, and `Blocked` where one cannot be ruled out."""
