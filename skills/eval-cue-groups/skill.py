from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from lladar_core import (
    Analysis,
    Blocked,
    Case,
    Context,
    Dimension,
    Grader,
    Item,
    ItemError,
    Judgment,
    LladarError,
    Verdict,
    hookimpl,
)
from lladar_core.services.grading import ANSWERED, ASKED, DECLINED, OUTCOMES, CueEffects, ModelJudge
from lladar_core.services.judges import Judges
from lladar_core.services.wording import Wordings
from lladar_core.toolkit import counted

from .pairs import Answer, grouped
from .summary import summarize

_FORMAT = "cue-groups"
_REASONS = {ANSWERED: "It gives an answer.", DECLINED: "It gives no answer.", ASKED: "It asks for more information."}


@dataclass(frozen=True)
class Method:
    @hookimpl
    def lladar_evaluate(self, items: Sequence[Item], ctx: Context) -> Grader | None:
        ours = [item for item in items if item.case.format == _FORMAT]
        if any(item.trial.ok and "reference" not in item.case.data for item in ours):
            raise LladarError(
                "These answers have no matching sidecars to say which cue each question has. "
                "Give the dataset too: lladar eval DATASET ANSWERS."
            )
        return CueGrader(ours, ctx) if ours else None


class CueGrader(Grader):
    rubric = (
        Dimension("correct", description="An original's answer agrees with the reference.", better="higher"),
        Dimension("outcome", "categorical", "Whether the agent answered, declined or asked back.", OUTCOMES),
    )

    def __init__(self, items: Sequence[Item], ctx: Context) -> None:
        self._ctx, self._judges, self._effects = ctx, ctx.service(Judges), ctx.service(CueEffects)
        self._groups = grouped(items, lambda item: item.case.group)
        self._classes = cache(self._sort)

    def takes(self, case: Case) -> bool:
        return case.format == _FORMAT

    def prepare(self, items: Sequence[Item]) -> None:
        """Items are graded in order, so every thread would wait on one group. A failure recurs in `grade`."""

        def attempt(group: str) -> None:
            with suppress(ItemError):
                self._classes(group)

        if self._judges.chosen != "rules":
            self._ctx.emit(f"Sorting the answers of {counted(len(self._groups), 'group')}")
            with suppress(Blocked):
                list(self._ctx.map(attempt, dict.fromkeys(item.case.group for item in items if self.takes(item.case))))

    def _sort(self, group: str) -> dict[tuple[str, int], str | None]:
        cases = [item.case for item in self._groups[group]]
        answered = [item for item in self._groups[group] if item.trial.ok]
        neutral = next((case for case in cases if case.role == "information_omission"), cases[0])
        cues = sorted({text for case in cases for text in case.data.get("added", ())})
        references = next((case.references for case in cases if case.references), [answered[0].case.data["reference"]])
        classes = self._effects.sort(neutral.question, answered, cues, references)
        return {(item.case.id, item.trial.n): name for item, name in zip(answered, classes, strict=True)}

    def grade(self, item: Item) -> Verdict | None:
        case = item.case
        if not self.takes(case):
            return None
        name = self._classes(case.group)[case.id, item.trial.n]
        outcome = name if name in (DECLINED, ASKED) else ANSWERED
        details = {"id": case.id, "kind": case.role, "class": name}
        if "correct" in (item.earlier or {}) and case.role == "original":  # A person has decided.
            return Verdict({"outcome": outcome}, details=details)
        if case.role == "original" and outcome != ASKED:
            if self._judges.chosen == "model":
                verdict = self._ctx.service(ModelJudge).judge(case, item.answer)
            else:
                (verdict,) = self._judges.match_all([(case.question, case.references, item.answer)])
            values = {"correct": verdict.values["correct"], "outcome": outcome}
            return Verdict(values, verdict.reason, verdict.unsure, {**verdict.details, **details})
        if name is None:
            raise ItemError("the answer states no value and no decision, so it takes --judge local or --judge model")
        return Verdict({"outcome": outcome}, _REASONS[outcome], details=details)

    def analyze(self, judgments: Sequence[Judgment]) -> Analysis:
        say = self._ctx.service(Wordings).load(Path(__file__).with_name("wording.toml"))
        return summarize([Answer.of(j) for j in judgments if self.takes(j.item.case)], self._effects, say)
