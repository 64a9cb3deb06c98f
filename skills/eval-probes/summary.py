"""Counts the outcomes of concept-mapping probes, and lays controlled variants out as matched sets."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from typing import TypeVar

from lladar_core import Analysis, Judgment, Table
from lladar_core.services.grading import MatchedSet, SortedColumn

from .mapping import MAPS_TO, OUTCOME, SYNTHESIZED, UNMAPPED

T = TypeVar("T")

_TITLE = "Concept-mapping probes"
_NOTE = (
    "These questions are ambiguous on purpose and have no right answer, so they are not part of accuracy. "
    "The table shows which member of each concept the agent assumed."
)
_COLUMNS = {"Question": "問題", "Concept": "概念", "Outcome": "結果", "Candidate": "候選項", "Answers": "回答數"}
_CHINESE = _COLUMNS | {
    _TITLE: "概念對應探針",
    _NOTE: "這些問題刻意保留歧義，沒有正確答案，因此不計入正確率。表中列出 Agent 把各個概念當成了哪一個成員。",
    OUTCOME: "探針結果",
    SYNTHESIZED: "綜合多個候選項",
    UNMAPPED: "未對應任何候選項",
    "maps_to:ID, synthesized or unmapped; none is wrong.": "對應到某個候選項、綜合多個或未對應；三者都不算答錯。",
    "It gives no candidate's value.": "回答沒有給出任何候選項的值。",
    "comparable": "可比較",
    "pair_id": "配對組",
    "answer_class": "回答類別",
    "A controlled variant's answer could be sorted into a class.": "對照變體的回答能夠歸類。",
    "Only a model could compare this answer.": "這個回答需要模型才能比較。",
}


def grouped(things: Iterable[T], key: Callable[[T], str]) -> dict[str, list[T]]:
    groups: dict[str, list[T]] = {}
    for thing in things:
        groups.setdefault(key(thing), []).append(thing)
    return groups


def mapping_analysis(judgments: Sequence[Judgment]) -> Analysis:
    rows: list[list[str | int]] = []
    for trials in grouped(judgments, lambda judgment: judgment.item.case.id).values():
        case = trials[0].item.case
        counts = Counter(str(j.verdict.values[OUTCOME]) if j.verdict else j.status for j in trials)
        members = {MAPS_TO + c["id"]: f"{c['label']}: {c['value']}" for c in case.data["candidates"]}
        rows += [
            [case.question, case.data["concept"]["label"], outcome, members.get(outcome, ""), counts[outcome]]
            for outcome in dict.fromkeys([*members, SYNTHESIZED, UNMAPPED, *counts])
        ]
    table = Table("concept_mapping", _TITLE, list(_COLUMNS), rows, _NOTE)
    return Analysis(tables=[table] if rows else [], translations={"zh-TW": _CHINESE})


def matched_sets(judgments: Sequence[Judgment]) -> list[MatchedSet]:
    def column(value: str, trials: Sequence[Judgment]) -> SortedColumn:
        answered = [judgment for judgment in trials if judgment.item.trial.ok]
        classes = [j.verdict.details.get("answer_class") if j.verdict else None for j in answered]
        return SortedColumn(value, trials[0].item.case.question, [j.item.answer for j in answered], classes)

    return [
        MatchedSet(
            pair_id,
            pair[0].item.case.data["base_question"],
            pair[0].item.case.data["control_dimension"],
            [column(*entry) for entry in grouped(pair, lambda j: j.item.case.data["control_value"]).items()],
        )
        for pair_id, pair in grouped(judgments, lambda judgment: judgment.item.case.data["pair_id"]).items()
    ]
