from collections.abc import Sequence
from dataclasses import dataclass, replace

from lladar_core import Case, Context, Dimension, Grader, Item, LladarError, Verdict, hookimpl
from lladar_core.services.grading import ModelJudge
from lladar_core.services.matching import AnswerMatcher
from lladar_core.toolkit import NO_REFERENCE


@dataclass(frozen=True)
class Method:
    criteria: str | None = None
    """What to check, and what counts as evidence. Without it, answers are checked against the expected ones."""
    settle_by_rules: bool = False
    """Let the key-free judge settle the verdicts that it is sure of, and ask the model about the rest."""

    def __post_init__(self) -> None:
        if self.criteria is not None and not self.criteria.strip():
            raise LladarError("--criteria is empty. Describe what to check, or leave it out.")
        if self.criteria and self.settle_by_rules:
            raise LladarError("--settle-by-rules judges correctness only, so it cannot go with --criteria. Drop one.")

    @hookimpl
    def lladar_evaluate(self, items: Sequence[Item], ctx: Context) -> Grader:
        ctx.model.require("--criteria" if self.criteria else "The skill eval-answer-verdict")
        judge = ctx.service(ModelJudge)
        if self.criteria:
            return judge.grader_for(items, self.criteria, ctx.model.ask)
        return _Correctness(judge, ctx.service(AnswerMatcher) if self.settle_by_rules else None)


class _Correctness(Grader):
    rubric = (
        Dimension("correct", description="The answer agrees with the expected answer.", better="higher"),
        Dimension("refused", description="The agent declined to answer, or said that it does not know."),
    )

    def __init__(self, judge: ModelJudge, rules: AnswerMatcher | None) -> None:
        self._judge, self._rules = judge, rules

    def takes(self, case: Case) -> bool:
        return case.reference is not None or case.expected_answer == NO_REFERENCE

    def grade(self, item: Item) -> Verdict | None:
        case = item.case
        if not self.takes(case):
            return None
        if self._rules and case.references:
            verdict = self._rules.match(case.question, case.references, item.answer)
            if not verdict.unsure:
                return replace(verdict, details={**verdict.details, "judged_by": "rules"})
        return self._judge.judge(case, item.answer)
