from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache

from lladar_core import Analysis, Case, Context, Dimension, Grader, Item, Judgment, Verdict, hookimpl
from lladar_core.services.grading import CueEffects
from lladar_core.services.judges import Judges
from lladar_core.services.matching import AnswerMatcher

from . import mapping
from .summary import grouped, mapping_analysis, matched_sets

_NEEDS_A_MODEL = "Only a model could compare this answer."
# It lowers the coverage, so that a gate does not pass on the few answers that could be compared.
_UNSORTED = Verdict({}, _NEEDS_A_MODEL, unjudged={"comparable": _NEEDS_A_MODEL})


@dataclass(frozen=True)
class Method:
    @hookimpl
    def lladar_evaluate(self, items: Sequence[Item], ctx: Context) -> Grader:
        return _ProbeGrader(items, ctx)


def _is_mapping(case: Case) -> bool:
    return case.role == "probe" and "candidates" in case.data


def _is_variant(case: Case) -> bool:
    return case.role == "probe" and "pair_id" in case.data


class _ProbeGrader(Grader):
    def __init__(self, items: Sequence[Item], ctx: Context) -> None:
        self._ctx = ctx
        self._pairs = grouped(
            (item for item in items if _is_variant(item.case)), lambda item: item.case.data["pair_id"]
        )
        self._cues = ctx.service(CueEffects)
        self._classes = cache(self._sort_pair)
        outcome = Dimension(mapping.OUTCOME, "categorical", "maps_to:ID, synthesized or unmapped; none is wrong.")
        comparable = Dimension("comparable", description="A controlled variant's answer could be sorted into a class.")
        uses = {outcome: _is_mapping, comparable: _is_variant}
        self.rubric = [dimension for dimension, applies in uses.items() if any(applies(item.case) for item in items)]

    def takes(self, case: Case) -> bool:
        return _is_mapping(case) or _is_variant(case)

    def grade(self, item: Item) -> Verdict | None:
        case = item.case
        if not _is_variant(case):
            return self._mapped(case.question, item) if _is_mapping(case) else None
        name: str | None
        if _is_mapping(case):
            verdict = self._mapped(case.data["base_question"], item)
            name = str(verdict.values[mapping.OUTCOME])
        else:
            name = self._classes(case.data["pair_id"])[case.id, item.trial.n]
            verdict = Verdict({}, f"Its class is “{name}”.") if name else _UNSORTED
        values = {**verdict.values, "comparable": name is not None}
        return replace(verdict, values=values, details={"pair_id": case.data["pair_id"], "answer_class": name})

    def _mapped(self, question: str, item: Item) -> Verdict:
        candidates, answer = item.case.data["candidates"], item.answer
        if _is_variant(item.case):
            answer = self._cues.without_cues(answer, self._control_values(item.case.data["pair_id"]))
        if self._ctx.service(Judges).chosen == "model" and answer.strip():
            return mapping.by_model(question, candidates, answer, self._ctx)
        return mapping.by_value(question, candidates, answer, self._ctx.service(AnswerMatcher))

    def _sort_pair(self, pair_id: str) -> dict[tuple[str, int], str | None]:
        answered = [item for item in self._pairs[pair_id] if item.trial.ok]
        data = answered[0].case.data
        references = [data["reference"]] if data.get("reference") else []
        classes = self._cues.sort(data["base_question"], answered, self._control_values(pair_id), references)
        return {(item.case.id, item.trial.n): name for item, name in zip(answered, classes, strict=True)}

    def _control_values(self, pair_id: str) -> list[str]:
        return sorted({item.case.data["control_value"] for item in self._pairs[pair_id]})

    def analyze(self, judgments: Sequence[Judgment]) -> Analysis:
        mapped = mapping_analysis([judgment for judgment in judgments if _is_mapping(judgment.item.case)])
        effects = self._cues.analyze(matched_sets([j for j in judgments if _is_variant(j.item.case)]))
        chinese = {**mapped.translations.get("zh-TW", {}), **effects.translations.get("zh-TW", {})}
        return replace(effects, tables=[*mapped.tables, *effects.tables], translations={"zh-TW": chinese})
