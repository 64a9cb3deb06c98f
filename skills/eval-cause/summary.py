"""Counts the causes, and how well each document is retrieved."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from statistics import fmean

from lladar_core import Analysis, Case, Json, Judgment, Metric, Table, clustered_rate
from lladar_core.services.wording import Wording
from lladar_core.toolkit import counted


@dataclass(slots=True)
class _Tally:
    case: Case
    ranks: list[int | None] = field(default_factory=list)
    causes: list[str] = field(default_factory=list)
    lucky: bool = False

    @property
    def document(self) -> str:
        return self.case.evidence[0].file


def summarize(judgments: Sequence[Judgment], say: Wording) -> Analysis:
    by_id: dict[str, _Tally] = {}
    by_document, wrong = False, set[str]()
    for case, verdict in ((j.item.case, j.verdict) for j in judgments if j.verdict):
        if verdict.values.get("correct") is False and case.reference is not None:
            wrong.add(case.id)
        if retrieval := verdict.details.get("retrieval"):
            tally = by_id.setdefault(case.id, _Tally(case))
            tally.ranks.append(retrieval["rank"])
            if "cause" in verdict.values:
                tally.causes.append(str(verdict.values["cause"]))
            tally.lucky |= verdict.values.get("correct") is True and not retrieval["rank"]
            by_document |= retrieval["by"] == "document"
    if not (tallies := list(by_id.values())):
        return Analysis(untested=["cause", "right_without_evidence"])
    metrics = {"evidence_first": _within(tallies, 1)}
    findings = [*_causes(tallies, len(wrong), say), *_lucky([tally for tally in tallies if tally.lucky], say)]
    notes = [say("by_document")] if by_document else []
    return Analysis(metrics, findings, [_table(tallies, say)], notes=notes, translations=say.translations)


def _within(tallies: Iterable[_Tally], top: float = float("inf")) -> Metric:
    return clustered_rate((t.case.cluster, fmean(bool(rank and rank <= top) for rank in t.ranks)) for t in tallies)


def _causes(tallies: Sequence[_Tally], wrong: int, say: Wording) -> Iterable[Json]:
    groups: dict[str, list[_Tally]] = {}
    for tally in (tally for tally in tallies if tally.causes):
        groups.setdefault(max(tally.causes, key=tally.causes.count), []).append(tally)
    for cause, group in sorted(groups.items(), key=lambda pair: (-len(pair[1]), pair[0] != "not_retrieved")):
        documents = Counter(tally.document for tally in group).most_common()
        cases = counted(wrong, "case")
        yield {
            "kind": "cause",
            "cause": cause,
            "count": len(group),
            "wrong": wrong,
            "summary": say(
                "share",
                count=len(group),
                wrong=wrong,
                cases=cases,
                what=say(f"{cause}_is"),
                where=_where(documents, say),
            ),
            "advice": say(f"{cause}_try"),
            "documents": [{"document": name, "count": count} for name, count in documents],
            "records": [tally.case.record_index for tally in group],
        }


def _where(documents: Sequence[tuple[str, int]], say: Wording) -> str:
    total = sum(count for _, count in documents)
    (first, most), *others = documents
    if not others:
        return say("in_one", first=first)
    if most > total / 2:
        return say("mostly_one", first=first)
    second, more = others[0]
    if len(others) == 1:
        return say("in_two", first=first, second=second)
    return say("mostly_two", first=first, second=second) if more > 1 and most + more > total / 2 else ""


def _lucky(tallies: Sequence[_Tally], say: Wording) -> Iterable[Json]:
    if tallies:
        yield {
            "kind": "right_without_evidence",
            "count": len(tallies),
            "summary": say("lucky", count=len(tallies), cases=counted(len(tallies), "case")),
            "advice": say("lucky_try"),
            "records": [tally.case.record_index for tally in tallies],
        }


def _table(tallies: Sequence[_Tally], say: Wording) -> Table:
    documents: dict[str, list[_Tally]] = {}
    for tally in tallies:
        documents.setdefault(tally.document, []).append(tally)
    rows = []
    for name, group in documents.items():
        ranks = [rank for tally in group for rank in tally.ranks if rank]
        mean = round(fmean(ranks), 1) if ranks else None
        rows.append((name, len(group), _within(group), _within(group, 1), _within(group, 3), mean))
    rows.sort(key=lambda row: (row[2].value, row[3].value, row[0]))
    columns = [say(key) for key in ("document", "cases", "found", "first", "top_three", "mean_rank")]
    return Table("retrieval", say("title"), columns, rows)
