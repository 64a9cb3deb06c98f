"""Writes cases and judgments as the evaluation holds them."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Any, cast

from lladar_core import Json, Judgment, Message, Result, Retrieved, Trial, Verdict
from lladar_core.services.tabulation import CaseEntry, ItemEntry
from lladar_core.toolkit import as_plain

from .aggregation import Tally

_CASE_EXTRAS = ("facets", "evidence", "also_accepted", "checks", "must_pass", "stale")


def case_entry(tally: Tally) -> CaseEntry:
    case = tally.case
    extras = {name: value for name in _CASE_EXTRAS if (value := getattr(case, name))}
    extras |= {"role": case.role} if case.role != "record" else {}
    entry = CaseEntry(
        record_index=case.record_index,
        id=case.id,
        fingerprint=case.fingerprint,
        cluster=case.cluster,
        outcome=tally.outcome,
        trials=len(tally.judgments),
        judged=tally.judged,
        right=tally.right,
    )
    return cast(CaseEntry, entry | as_plain(extras)) if extras else entry


class ItemWriter:
    """It gathers each distinct passage once, for the items to refer to."""

    def __init__(self) -> None:
        self._places: dict[Retrieved, int] = {}

    @property
    def passages(self) -> list[Json]:
        passages: list[Json] = as_plain(list(self._places))
        return passages

    def entries(self, judgments: Sequence[Judgment]) -> Iterator[ItemEntry]:
        last, judged = None, dict[str, Any]()
        for judgment in judgments:
            if not (last and last.verdict is judgment.verdict and last.item.case is judgment.item.case):
                verdict = judgment.verdict or Verdict({})
                found = {"unsure": verdict.unsure, "details": verdict.details, "unjudged": verdict.unjudged}
                judged = {"values": dict(verdict.values)}
                judged |= {name: as_plain(value) for name, value in found.items() if value}
            yield self._entry(last := judgment, judged)

    def _entry(self, judgment: Judgment, judged: Json) -> ItemEntry:
        case, trial, verdict = judgment.item.case, judgment.item.trial, judgment.verdict
        entry = ItemEntry(
            record_index=case.record_index,
            trial=trial.n,
            question=case.question,
            expected_answer=case.expected_answer,
            actual_response=trial.answer,
            status=judgment.status,
            values=judged["values"],
            reason=judgment.error or (verdict.reason if verdict else ""),
        )
        extras = self._details(trial) | judged
        if len(judgment.results) > 1:
            extras["results"] = [_result_entry(result) for result in judgment.results]
        if trial.usage:
            extras["usage"] = dict(trial.usage)
        if trial.messages:
            extras["messages"] = [{"role": m.role, "content": m.content} | self._details(m) for m in trial.messages]
            extras["stop_reason"] = trial.stop_reason
        entry.update(cast(ItemEntry, extras))
        return entry

    def _details(self, said: Trial | Message) -> Json:
        details: Json = {} if said.sources is None else {"sources": self._references(said.sources)}
        return details if said.tool_calls is None else details | {"tool_calls": as_plain(said.tool_calls)}

    def _references(self, sources: Sequence[Retrieved]) -> list[Json]:
        return [
            {"passage": self._places.setdefault(Retrieved(s.text, s.id, s.title, s.uri), len(self._places))}
            | ({} if s.score is None else {"score": s.score})
            for s in sources
        ]


def _result_entry(result: Result) -> Json:
    if result.verdict is None:
        return {"grader": result.grader, "error": result.error}
    entry: Json = {"grader": result.grader, "reason": result.verdict.reason}
    return entry | ({"unsure": True} if result.verdict.unsure else {})
