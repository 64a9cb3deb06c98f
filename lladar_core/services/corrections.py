from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

from ..model import Json, Row


@dataclass(frozen=True)
class Correction:
    key: str
    correct: bool | None
    """None takes the whole case out of the score."""
    row: Row


class Corrections(Protocol):
    """People's verdicts, which override any judge's."""

    @property
    def given(self) -> Sequence[Correction]:
        """Those of `--corrections`, each key once."""

    def rows(self, path: Path) -> list[tuple[Row, Correction | None]]: ...

    def key(self, question: str, expected_answer: str, answer: str | None = None) -> str:
        """What a verdict is about; with no answer, the case."""

    def describe(self) -> Json:
        """Saved with the evaluation: under `verdicts`, each key's `correct`."""
