from collections.abc import Sequence
from typing import Literal, NamedTuple, Protocol

from ..model import Verdict


class Judges(Protocol):
    """The judge that the user chose for every grader."""

    @property
    def chosen(self) -> Literal["rules", "local", "model"]: ...

    def match_all(self, answers: Sequence[tuple[str, Sequence[str], str]]) -> list[Verdict]:
        """`AnswerMatcher.match` for each (question, references, answer); `local` then settles the unsure ones."""


class Inference(NamedTuple):
    """The probabilities that a premise entails a hypothesis, and that it contradicts it."""

    entailment: float
    contradiction: float


class Entailment(Protocol):
    """A model on this machine. It loads at the first pair, so ask it only when the chosen judge is `local`."""

    def score(self, pairs: Sequence[tuple[str, str]]) -> list[Inference]:
        """For each (premise, hypothesis). A premise may have any length, and a pair is computed only once.

        With no pairs, it only checks that the model can be had.
        """
