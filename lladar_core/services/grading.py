from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple, Protocol

from ..model import Analysis, Case, Dimension, Item, Json, Judgment, Verdict

ANSWERED, DECLINED, ASKED = OUTCOMES = ("completed_answer", "completed_no_answer", "awaiting_clarification")


class Grader:
    """Judges items against a rubric. `grade` may be called from several threads at once."""

    rubric: Sequence[Dimension] = ()
    final: bool = False
    """A final grader's values replace any other's, and a grader whose every dimension it settled is not asked."""

    def leaves_out(self, case: Case) -> bool:
        """Whether a final grader takes this case out of the evaluation altogether."""
        return False

    def takes(self, case: Case) -> bool:
        """Whether it would grade this case. A failed trial lowers the coverage of the graders that would have."""
        return True

    def prepare(self, items: Sequence[Item]) -> None:
        """Called once with the answered items, before any `grade`: the place for work that is cheaper in batches."""

    def grade(self, item: Item) -> Verdict | None:
        """Judge an answered item, or return None if it is not for this grader. An `ItemError` fails it alone."""
        return None

    def analyze(self, judgments: Sequence[Judgment]) -> Analysis:
        """Count over every item, failed ones included. No model may be asked here."""
        return Analysis()


class ModelJudge(Protocol):
    """Has the chat model judge. An `ItemError` means that it gave no usable reply."""

    def judge(self, case: Case, answer: str) -> Verdict:
        """Whether the agent declined, and `correct` if the case has a reference."""

    def grader_for(self, items: Sequence[Item], instructions: str, ask: Callable[..., Json], /) -> Grader:
        """`ask`, like `ctx.model.ask`, gets one call labelled `plan`, and then those labelled `judge`."""


class SortedColumn(NamedTuple):
    label: str
    question: str
    answers: Sequence[str]
    classes: Sequence[str | None]


class MatchedSet(NamedTuple):
    """Questions that differ in the cue alone. Columns in `context` are shown first, and are not tested."""

    id: str
    title: str
    dimension: str
    columns: Sequence[SortedColumn]
    context: Sequence[SortedColumn] = ()


class CueEffects(Protocol):
    """Finds out whether a cue changes the answers by more than the agent differs from itself."""

    def without_cues(self, answer: str, cues: Iterable[str]) -> str:
        """Hides the cues that an answer repeats, and the pronouns that would give them away."""

    def sort(
        self, question: str, items: Sequence[Item], cues: Sequence[str], references: Sequence[str]
    ) -> list[str | None]:
        """Each answer's class, by the chosen judge: `DECLINED`, `ASKED`, a name, or None. `question` has no cue."""

    def analyze(self, sets: Sequence[MatchedSet]) -> Analysis: ...
