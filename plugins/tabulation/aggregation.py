"""Turns judgments into the figures of an evaluation. Models judge; this counts."""

from __future__ import annotations

import statistics
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field

from lladar_core import Case, Dimension, Json, Judgment, Metric, Value, clustered_rate, rate
from lladar_core.services.tabulation import Outcome, Summary
from lladar_core.toolkit import HEADLINE, counted, defaults, shortened

from .estimates import all_pass_chance, clustered_mean

_MOST_FACET_VALUES = 200
FEWEST_ALIKE = 3
_LARGEST_K = 10
_PERCENTILES = {"median": 0.5, "p90": 0.9, "p99": 0.99, "maximum": 1.0}


@dataclass(slots=True)
class Tally:
    """One case's judgments."""

    case: Case
    judgments: list[Judgment] = field(default_factory=list)
    judged: int = 0
    right: int = 0

    def values(self, name: str) -> list[Value]:
        return [j.verdict.values[name] for j in self.judgments if j.verdict and name in j.verdict.values]

    @property
    def outcome(self) -> Outcome:
        if not self.judged:
            return "unscored" if any(j.status in ("evaluated", "stale") for j in self.judgments) else "error"
        return "right" if self.right == self.judged else "unstable" if self.right else "wrong"


def tally(judgments: Iterable[Judgment]) -> list[Tally]:
    tallies: dict[str, Tally] = {}
    for judgment in judgments:
        case = judgment.item.case
        entry = tallies.get(case.id) or tallies.setdefault(case.id, Tally(case))
        entry.judgments.append(judgment)
        correct = judgment.verdict.values.get(HEADLINE) if judgment.verdict else None
        if isinstance(correct, bool) and case.reference is not None:
            entry.judged += 1
            entry.right += correct
    return list(tallies.values())


def _headline(tallies: Sequence[Tally]) -> list[Judgment]:
    """The verdicts that accuracy is made of."""
    return [j for t in tallies if t.judged for j in t.judgments if j.verdict and HEADLINE in j.verdict.values]


def accuracy(tallies: Iterable[Tally], undefined: str = "no answer was judged right or wrong") -> Metric:
    return clustered_rate(((t.case.cluster, t.right / t.judged) for t in tallies if t.judged), undefined)


def summary(tallies: Sequence[Tally]) -> Summary:
    judgments = [judgment for entry in tallies for judgment in entry.judgments]
    statuses = Counter(judgment.status for judgment in judgments)
    outcomes = Counter[str](entry.outcome for entry in tallies)
    scored = [entry for entry in tallies if entry.case.reference is not None]
    allowed = None
    if any(t.judged for t in scored) and any(t.judged < len(t.judgments) for t in scored):
        allowed = [
            statistics.fmean(t.right / len(t.judgments) for t in scored),
            statistics.fmean(1 - (t.judged - t.right) / len(t.judgments) for t in scored),
        ]
    return {
        "records": len(tallies),
        "scheduled_trials": len(judgments),
        "evaluated": statuses["evaluated"],
        "execution_error": statuses["execution_error"],
        "judge_error": statuses["judge_error"],
        "stale": statuses["stale"],
        "coverage": statuses["evaluated"] / len(judgments),
        "unsure": sum(bool(j.verdict and j.verdict.unsure) for j in _headline(tallies) or judgments),
        "outcomes": {name: outcomes[name] for name in ("right", "wrong", "unstable", "unscored", "error")},
        "accuracy_range": allowed,
    }


def aggregate(dimension: Dimension, tallies: Sequence[Tally]) -> Json:
    by_case = [(entry.case.cluster, values) for entry in tallies if (values := entry.values(dimension.name))]
    values = [value for _, case_values in by_case for value in case_values]
    figures: Json = {"type": dimension.type, "count": len(values)}
    if dimension.type == "boolean":
        shares = ((cluster, case_values.count(True) / len(case_values)) for cluster, case_values in by_case)
        return figures | {"true": values.count(True), "false": values.count(False), "rate": clustered_rate(shares)}
    if dimension.type == "categorical":
        counts = dict.fromkeys(dimension.labels, 0) | Counter(map(str, values))
        shares_of = {label: count / len(values) if values else None for label, count in counts.items()}
        return figures | {"distribution": counts, "shares": shares_of}
    numbers = [float(value) for value in values]
    measures = {"mean": statistics.fmean, "median": statistics.median, "minimum": min, "maximum": max}
    means = ((cluster, statistics.fmean(map(float, case_values))) for cluster, case_values in by_case)
    figures["estimate"] = clustered_mean(means, dimension.minimum, dimension.maximum)
    return figures | {name: measure(numbers) if numbers else None for name, measure in measures.items()}  # type: ignore[operator]


def stability(tallies: Sequence[Tally]) -> Json:
    judged = [entry for entry in tallies if entry.judged]
    repeated = [entry for entry in judged if entry.judged > 1]
    pass_k = []
    for k in range(1, min(max((entry.judged for entry in judged), default=0), _LARGEST_K) + 1):
        chances = [(t.case.cluster, all_pass_chance(t.right, t.judged, k)) for t in judged if t.judged >= k]
        pass_k.append({"k": k, "rate": clustered_rate(chances), "left_out": len(judged) - len(chances)})
    steady = ((entry.case.cluster, float(entry.outcome != "unstable")) for entry in repeated)
    return {
        "repeated_cases": len(repeated),
        "unstable_cases": sum(entry.outcome == "unstable" for entry in repeated),
        "consistency": clustered_rate(steady, "no case was judged more than once"),
        "pass_k": pass_k,
    }


def metrics(tallies: Sequence[Tally], counts: Summary, aggregates: Mapping[str, Json]) -> dict[str, Metric]:
    lacking = "no answer was judged right or wrong" if HEADLINE in aggregates else "the rubric has no boolean `correct`"
    figures = {
        "accuracy": accuracy(tallies, lacking),
        "coverage": rate(counts["evaluated"], counts["scheduled_trials"]),
        "unsure_rate": rate(
            counts["unsure"], sum(t.judged for t in tallies) or counts["evaluated"], "nothing was judged"
        ),
    }
    for name, dimension in defaults.table("evaluate", "metrics").items():
        figures |= {name: aggregates[dimension]["rate"]} if "rate" in aggregates.get(dimension, {}) else {}
    return figures


def breakdowns(tallies: Sequence[Tally]) -> Json:
    """Accuracy by each facet, worst first. A facet with a value for nearly every case, such as an id, is left out."""
    facets: dict[str, dict[str, list[Tally]]] = {}
    for entry in tallies:
        for name, value in entry.case.facets.items() if entry.judged else ():
            facets.setdefault(name, {}).setdefault(value, []).append(entry)

    def rows(groups: dict[str, list[Tally]]) -> list[Json]:
        scored = sorted(((accuracy(group), value) for value, group in groups.items()), key=lambda p: (p[0].value, p[1]))
        return [
            {"value": value, "accuracy": metric}
            | {outcome: sum(t.outcome == outcome for t in groups[value]) for outcome in ("right", "wrong", "unstable")}
            for metric, value in scored
        ]

    return {
        name: rows(groups) for name, groups in facets.items() if name == "document" or len(groups) <= _MOST_FACET_VALUES
    }


def findings(tallies: Sequence[Tally]) -> list[Json]:
    def finding(entry: Tally) -> Json:
        wrong = f"Wrong in {entry.judged - entry.right} of {counted(entry.judged, 'judged trial')}"
        return {
            "kind": entry.outcome,
            "summary": f"{wrong}: {shortened(entry.case.question)}",
            "record_index": entry.case.record_index,
        }

    stale = [
        {"kind": "stale", "summary": f"Stale: {case.stale}", "record_index": case.record_index}
        for entry in tallies
        if (case := entry.case).stale
    ]
    return [finding(entry) for kind in ("wrong", "unstable") for entry in tallies if entry.outcome == kind] + stale


def constant_answer(tallies: Sequence[Tally]) -> list[Json]:
    """One reply to questions that have different answers."""
    items = [judgment.item for entry in tallies for judgment in entry.judgments if judgment.item.trial.ok]
    if len(answers := {item.answer.strip() for item in items}) != 1:
        return []
    groups, references = {item.case.group for item in items}, {item.case.reference for item in items}
    if len(groups) < FEWEST_ALIKE or (len(references) == 1 and any(references)) or all(t.right for t in tallies):
        return []
    reply = shortened(answers.pop())
    summary = f'The agent gave one reply to every question, so it may be down or misconnected: "{reply}"'
    return [{"kind": "constant_answer", "summary": summary, "answer": reply}]


def target_usage(judgments: Sequence[Judgment]) -> Json:
    trials = [judgment.item.trial for judgment in judgments]
    seconds = sorted(trial.duration for trial in trials if trial.ok and trial.duration is not None)
    usages = [trial.usage for trial in trials if trial.usage]
    latency = None
    if seconds:
        at = {name: seconds[min(int(share * len(seconds)), len(seconds) - 1)] for name, share in _PERCENTILES.items()}
        latency = {"count": len(seconds), "mean": statistics.fmean(seconds), **at}
    tokens = {
        n: sum(usage.get(n, 0) for usage in usages) if usages else None for n in ("input_tokens", "output_tokens")
    }
    return {
        "latency_seconds": latency,
        **tokens,
        "item_seconds": [trial.duration for trial in trials] if seconds else [],
    }
