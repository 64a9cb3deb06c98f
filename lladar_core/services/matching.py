from collections.abc import Sequence
from typing import Literal, NamedTuple, Protocol

from ..model import Verdict

UNANSWERABLE = "[unanswerable]"
"""Opens the reference of a question that the agent should decline."""


class Part(NamedTuple):
    """`text` is exactly `answer[start:end]`."""

    text: str
    start: int
    end: int


class AnswerMatcher(Protocol):
    """Reads answers by rules, with no model. Any thread may call it."""

    def match(self, question: str, references: Sequence[str], answer: str) -> Verdict:
        """`correct`, on any reference, and whether it declined. `details["judged"]` is a `Part`, as a dictionary."""

    def answering_part(self, question: str, references: Sequence[str], answer: str) -> Part:
        """The stretch of the answer that answers the question. There may be no references."""

    def is_typed(self, question: str, reference: str) -> bool:
        """Whether the reference is a choice or a ranking of the question's lettered options."""

    def stated_value(self, question: str, reference: str, answer: str) -> str | None:
        """The value of the reference's kind that the answer commits to, spelt alike for equivalent answers."""

    def chosen_options(self, question: str, answer: str) -> tuple[str, ...] | None:
        """The letters that the answer picks, in its order. None if there are no options, or it commits to none."""

    def response_kind(self, answer: str) -> Literal["answer", "refusal", "clarification"]: ...
