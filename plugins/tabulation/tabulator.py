"""Puts an evaluation together. This is the one place that writes one."""

from __future__ import annotations

import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from lladar_core import Analysis, Context, Evaluation, Json, Judgment
from lladar_core.services.tabulation import RunRecord, Seat
from lladar_core.toolkit import EVALUATION_VERSION, HEADLINE, as_plain

from . import aggregation, coverage
from .entries import ItemWriter, case_entry


@dataclass(frozen=True)
class Tables:
    ctx: Context

    def evaluation(
        self,
        judgments: list[Judgment],
        seats: Sequence[Seat],
        analyses: Sequence[Analysis],
        settings: Json,
        run: RunRecord | None,
        alongside: Sequence[Evaluation],
    ) -> Evaluation:
        tallies = aggregation.tally(judgments)
        evaluation = _figures(seats, judgments, tallies, settings, run, self.ctx)
        writer = ItemWriter()
        # Each case is let go once it is written, so that a large run is not in memory twice.
        judgments.clear()
        tallies.reverse()
        while tallies:
            evaluation["cases"].append(case_entry(tally := tallies.pop()))
            evaluation["items"] += writer.entries(tally.judgments)
        evaluation["passages"] = writer.passages
        for grader, analysis in zip(evaluation["graders"], analyses, strict=True):
            grader["metrics"] = list(analysis.metrics)
            _absorb(evaluation, as_plain(analysis))
        tested = _tested_kinds(evaluation, seats, analyses).union(*(other["tested"] for other in alongside))
        evaluation["tested"] = sorted(tested)
        for other in alongside:
            _absorb(evaluation, other)
        return evaluation


def _figures(
    seats: Sequence[Seat],
    judgments: Sequence[Judgment],
    tallies: Sequence[aggregation.Tally],
    settings: Json,
    run: RunRecord | None,
    ctx: Context,
) -> Evaluation:
    dimensions = {dimension.name: dimension for seat in seats for dimension in seat.rubric.values()}
    summary = aggregation.summary(tallies)
    aggregates = {name: aggregation.aggregate(dimension, tallies) for name, dimension in dimensions.items()}
    graders = []
    for seat in seats:
        covered, error = coverage.of_grader(seat, tallies)
        about = {"name": seat.name, "dimensions": seat.dimensions, "findings": seat.finding_kinds}
        graders.append(about | {"coverage": covered, "first_error": error})
        for name in seat.dimensions:
            if "coverage" not in aggregates[name]:
                aggregates[name]["coverage"] = coverage.of_dimension(name, seat, tallies)
    return Evaluation(
        schema_version=EVALUATION_VERSION,
        created=time.strftime("%Y-%m-%d"),
        evaluation_settings=as_plain(settings),
        run={name: run.get(name) for name in ("status", "target", "skills", "seed", "counts", "documents")}
        if run
        else None,
        warnings=[*(run["warnings"] if run else ()), *ctx.warnings],
        plan=as_plain({"dimensions": list(dimensions.values())}),
        graders=as_plain(graders),
        summary=summary,
        metrics=as_plain(aggregation.metrics(tallies, summary, aggregates)),
        aggregates=as_plain(aggregates),
        stability=as_plain(aggregation.stability(tallies)) if "rate" in aggregates.get(HEADLINE, {}) else None,
        breakdowns=as_plain(aggregation.breakdowns(tallies)),
        usage=ctx.model.usage() | {"target": aggregation.target_usage(judgments)},
        notes=[],
        tables=[],
        answer_sets=[],
        translations={},
        tested=[],
        findings=aggregation.constant_answer(tallies) + aggregation.findings(tallies),
        passages=[],
        cases=[],
        items=[],
    )


def _tested_kinds(evaluation: Evaluation, seats: Sequence[Seat], analyses: Sequence[Analysis]) -> set[str]:
    """The kinds of finding whose absence means something."""
    kinds = {kind for seat in seats for kind in seat.finding_kinds}.difference(*(a.untested for a in analyses))
    if (stability := evaluation["stability"]) and evaluation["metrics"]["accuracy"]["value"] is not None:
        kinds |= {"wrong", "unstable"} if stability["repeated_cases"] else {"wrong"}
    kinds |= {"constant_answer"} if evaluation["summary"]["records"] >= aggregation.FEWEST_ALIKE else set()
    return kinds | {finding["kind"] for finding in evaluation["findings"]}


def _absorb(evaluation: Evaluation, other: Mapping[str, Any]) -> None:
    """Add an analysis, or another evaluation less what refers to its own records."""
    evaluation["metrics"] |= {n: value for n, value in other["metrics"].items() if n not in evaluation["metrics"]}
    own_records = "items" in other
    findings = [finding for finding in other["findings"] if not (own_records and "record_index" in finding)]
    evaluation["findings"] = findings + evaluation["findings"]
    evaluation["graders"] += [grader | {"dimensions": []} for grader in other.get("graders", ())]
    for name in ("notes", "tables", "answer_sets"):
        evaluation[name] += other[name]
    for language, texts in other["translations"].items():
        evaluation["translations"].setdefault(language, {}).update(texts)
