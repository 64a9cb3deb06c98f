from collections.abc import Sequence
from typing import Protocol

from ..files.evaluations import CaseEntry as CaseEntry
from ..files.evaluations import Evaluation
from ..files.evaluations import ItemEntry as ItemEntry
from ..files.evaluations import Outcome as Outcome
from ..files.evaluations import Summary as Summary
from ..files.runs import RunRecord as RunRecord
from ..model import Analysis, Case, Dimension, Json, Judgment


class Seat(Protocol):
    """A grader, as the evaluation knows it."""

    name: str
    rubric: dict[str, Dimension]
    finding_kinds: Sequence[str]

    @property
    def dimensions(self) -> list[str]: ...

    def takes(self, case: Case) -> bool: ...


class Tabulator(Protocol):
    def evaluation(
        self,
        judgments: list[Judgment],
        seats: Sequence[Seat],
        analyses: Sequence[Analysis],
        settings: Json,
        run: RunRecord | None,
        alongside: Sequence[Evaluation],
    ) -> Evaluation:
        """Count the judgments, and empty their list. The findings of the evaluations `alongside` join these."""
