"""The `AnswerMatcher` service. The rules take a while to load, so the plainest answers are settled without them."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

from lladar_core import Context, Json, Verdict
from lladar_core.services.matching import UNANSWERABLE, Part
from lladar_core.services.numbers import Numbers
from lladar_core.services.sentences import Sentences

if TYPE_CHECKING:
    from .reading import Kind
    from .verdicts import Rules

_EXACT = Verdict({"correct": True, "refused": False}, "It is the expected answer.")
_FRAMED = re.compile(r"(?:The answer is |It is |Answer: |答案是)?(.{1,900}?)[.。]?\s?")
_WHOLE_NUMBER = re.compile("0|[1-9][0-9]{0,30}")
_SHORT = 200


@dataclass(frozen=True)
class Matcher:
    ctx: Context

    @cached_property
    def _rules(self) -> "Rules":
        from .reading import Reader
        from .verdicts import Rules

        return Rules(Reader(self.ctx.service(Numbers), self.ctx.service(Sentences)))

    def match(self, question: str, references: Sequence[str], answer: str) -> Verdict:
        framed = _FRAMED.fullmatch(answer[:1000])
        said = framed[1] if framed else answer.strip()
        if any(text.strip() in (said, answer.strip()) and not text.startswith(UNANSWERABLE) for text in references):
            return _EXACT
        if "\n" not in question and all(map(_WHOLE_NUMBER.fullmatch, (said, *references))):
            return Verdict({"correct": False, "refused": False}, f"It gives “{said}”, not “{references[0]}”.")
        verdicts = []
        for reference in references:
            outcome, refused, place = self._rules.judge(question, reference, answer)
            part = Part(answer[slice(*place)], *place) if place else None
            shown = part and (len(answer) > _SHORT or part.text != answer.strip())
            details: Json = {"judged": part._asdict()} if part and shown else {}
            details |= {"passed_over": True} if outcome.passed_over else {}
            verdicts.append(
                Verdict({"correct": outcome.correct, "refused": refused}, outcome.reason, outcome.unsure, details)
            )
            if outcome.correct and not outcome.unsure:
                break
        # A sure pass, an unsure pass, an unsure failure, a sure failure.
        return max(
            verdicts, key=lambda verdict: (verdict.values["correct"], verdict.unsure != verdict.values["correct"])
        )

    def answering_part(self, question: str, references: Sequence[str], answer: str) -> Part:
        place = self.match(question, references or [""], answer).details.get("judged")
        return Part(**place) if place else Part(answer, 0, len(answer))

    def is_typed(self, question: str, reference: str) -> bool:
        from .choices import expected_choice

        return expected_choice(question, reference) is not None

    def stated_value(self, question: str, reference: str, answer: str) -> str | None:
        from .stated import stated_value

        return stated_value(self._rules, question, reference, answer) or None

    def chosen_options(self, question: str, answer: str) -> tuple[str, ...] | None:
        from .choices import chosen

        return chosen(self._rules.reader, question, answer) or None

    def response_kind(self, answer: str) -> "Kind":
        return self._rules.reader.answer(answer).kind
