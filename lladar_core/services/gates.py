from collections.abc import Sequence
from typing import NamedTuple, Protocol

from ..files.evaluations import Evaluation

DEFAULT_MIN_COVERAGE = 0.95


class Vetoes(NamedTuple):
    """What keeps any gate or comparison from passing: `must_pass` cases, and too many unsure verdicts."""

    failed: Sequence[str] = ()
    unknown: Sequence[str] = ()
    unsure: str | None = None


class Gate(Protocol):
    """The user's thresholds. It is false if they set none."""

    min_coverage: float | None
    max_unsure: float | None

    def require_known_kinds(self, more: Sequence[str] = ()) -> None:
        """Refuse a mistyped `--fail-on`. Call it before any work."""

    def require_pass(self, evaluation: Evaluation) -> None:
        """Raise `GateFailed` for a failure, and `Blocked` where too little was measured."""

    def vetoes(self, evaluation: Evaluation, max_unsure: float | None) -> Vetoes: ...
