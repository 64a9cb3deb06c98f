from collections.abc import Sequence
from dataclasses import dataclass

from lladar_core import Case, Context, Dimension, Grader, Item, Verdict, hookimpl
from lladar_core.services.judges import Judges
from lladar_core.services.matching import AnswerMatcher
from lladar_core.toolkit import NO_REFERENCE

Answer = tuple[str, Sequence[str], str]


@dataclass(frozen=True)
class Method:
    @hookimpl
    def lladar_evaluate(self, ctx: Context) -> Grader:
        return _Matcher(ctx.service(Judges), ctx.service(AnswerMatcher))


class _Matcher(Grader):
    rubric = (
        Dimension("correct", description="The answer asserts what the expected answer says."),
        Dimension("refused", description="The agent declined to answer, or said that it does not know."),
    )

    def __init__(self, judges: Judges, matcher: AnswerMatcher) -> None:
        self._judges, self._matcher = judges, matcher
        self._batch: dict[Answer, Verdict] = {}

    def takes(self, case: Case) -> bool:
        return case.reference is not None or case.expected_answer == NO_REFERENCE

    def prepare(self, items: Sequence[Item]) -> None:
        if self._judges.chosen == "local":
            answers = list(dict.fromkeys(_answer(item) for item in items if item.case.references))
            self._batch = dict(zip(answers, self._judges.match_all(answers), strict=True))

    def grade(self, item: Item) -> Verdict | None:
        if item.case.references:
            answer = _answer(item)
            return self._batch.get(answer) or self._matcher.match(*answer)
        if not self.takes(item.case):
            return None
        refused = self._matcher.response_kind(item.answer) == "refusal"
        return Verdict({"refused": refused}, "It declines to answer." if refused else "")


def _answer(item: Item) -> Answer:
    return item.case.question, item.case.references, item.answer
