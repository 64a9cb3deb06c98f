from collections.abc import Sequence

from lladar_core import Verdict
from lladar_core.services.matching import Part

from . import choices, matching, speech, stated
from .text import excerpt


class Matcher:
    def match(self, question: str, references: Sequence[str], answer: str) -> Verdict:
        verdicts = [matching.match(question, reference, answer) for reference in references]
        return max(verdicts, key=lambda v: (v.values["correct"], v.unsure != v.values["correct"]))

    def answering_part(self, question: str, references: Sequence[str], answer: str) -> Part:
        return Part(answer, 0, len(answer))

    def is_typed(self, question: str, reference: str) -> bool:
        return choices.expected_choice(question, reference) is not None

    def stated_value(self, question: str, reference: str, answer: str) -> str | None:
        return stated.stated_value(question, reference, excerpt(answer, reference)) or None

    def chosen_options(self, question: str, answer: str) -> tuple[str, ...] | None:
        return choices.chosen(question, excerpt(answer)) or None

    def response_kind(self, answer: str) -> speech.Kind:
        return speech.response_kind(excerpt(answer))
