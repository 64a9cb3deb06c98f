from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from lladar_core import Case, Context, Dimension, Grader, Item, Verdict, hookimpl
from lladar_core.services.judges import Judges
from lladar_core.services.matching import AnswerMatcher

Answer = tuple[str, Sequence[str], str]


@dataclass(frozen=True)
class Method:
    ctx: Context

    @hookimpl
    def lladar_evaluate(self) -> Grader:
        return _Matcher(self.ctx.service(Judges), self.ctx.service(AnswerMatcher))

    def match(self, question: str, expected: str, answer: str) -> Verdict:
        return self.ctx.service(AnswerMatcher).match(question, [expected], answer)

    def __getattr__(self, name: str) -> Any:
        if name in ("is_typed", "stated_value", "chosen_options", "response_kind"):
            return getattr(self.ctx.service(AnswerMatcher), name)
        raise AttributeError(name)


class _Matcher(Grader):
    rubric = (
        Dimension("correct", description="The answer asserts what the expected answer says."),
        Dimension("refused", description="The agent declined to answer, or said that it does not know."),
    )

    def __init__(self, judges: Judges, matcher: AnswerMatcher) -> None:
        self._judges, self._matcher = judges, matcher
        self._batch: dict[Answer, Verdict] = {}

    def takes(self, case: Case) -> bool:
        return case.reference is not None

    def prepare(self, items: Sequence[Item]) -> None:
        if self._judges.chosen == "local":
            answers = list(dict.fromkeys(_answer(item) for item in items if self.takes(item.case)))
            self._batch = dict(zip(answers, self._judges.match_all(answers), strict=True))

    def grade(self, item: Item) -> Verdict | None:
        if not self.takes(item.case):
            return None
        answer = _answer(item)
        return self._batch.get(answer) or self._matcher.match(*answer)


def _answer(item: Item) -> Answer:
    return item.case.question, item.case.references, item.answer
