"""Whether an answer agrees with its reference: by rule where that is certain, and otherwise by the model."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from lladar_core import Case, Context, Dimension, Grader, Item, Json, Verdict
from lladar_core.services.matching import UNANSWERABLE, AnswerMatcher

from .criteria import Ask, Criteria
from .prompts import Material, guidance, prompt
from .rubric import EXPLAINING, reason_of, reply_schema

_SCHEMA = reply_schema([Dimension("correct"), Dimension("refused")]) | {"required": ["correct"]}
_REFUSAL_SCHEMA = reply_schema([Dimension("refused")])


@dataclass(frozen=True)
class Judge:
    ctx: Context

    def judge(self, case: Case, answer: str) -> Verdict:
        rules, material = self.ctx.service(AnswerMatcher), Material()
        if case.reference is None:
            if not answer.strip():
                return Verdict({"refused": True}, "The answer is empty.")
            text = prompt("refusal", {"question": case.question, "answer": material.clipped(answer)})
            reply = self.ctx.model.ask(text, _REFUSAL_SCHEMA, label="judge", wanted=EXPLAINING)
            return Verdict({"refused": reply["refused"]}, reason_of(reply), reply.get("unsure", False))
        if _plain(answer) in ("", *map(_plain, case.references)) or rules.is_typed(case.question, case.reference):
            verdict = rules.match(case.question, case.references, answer)
            return replace(verdict, details={**verdict.details, "judged_by": "rules"})
        text = _prompt(case, answer, material)
        reply = self.ctx.model.ask(text, _SCHEMA, label="judge", wanted=[*EXPLAINING, "refused"])
        refused = reply["refused"] if "refused" in reply else rules.response_kind(answer) == "refusal"
        unsure = reply.get("unsure", False) or material.cut
        details = {"judged": rules.answering_part(case.question, case.references, answer)._asdict()}
        return Verdict({"correct": reply["correct"], "refused": refused}, reason_of(reply), unsure, details)

    def grader_for(self, items: Sequence[Item], criteria: str, ask: Ask) -> Grader:
        return Criteria(items, self.ctx, criteria, ask)


def _prompt(case: Case, answer: str, material: Material) -> str:
    unanswerable = case.expected_answer.startswith(UNANSWERABLE)
    data: Json = {"question": case.question} | ({} if unanswerable else {"reference": case.reference})
    more: Json = {"also_accepted": case.also_accepted} if case.also_accepted else {}
    more |= {"evidence": material.evidence(case)} if case.evidence and not unanswerable else {}
    data |= more | {"answer": material.clipped(answer)}
    return prompt("unanswerable" if unanswerable else "correctness", data, more="".join(map(guidance, more)))


def _plain(text: str) -> str:
    return text.strip().removesuffix(".").removesuffix("。").lower()
