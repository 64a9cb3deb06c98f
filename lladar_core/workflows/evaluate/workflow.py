"""Workflow 3: judge a run's trials, and count."""

from __future__ import annotations

import hashlib
from collections.abc import Sequence
from pathlib import Path

from ...config.settings import EvaluateSettings
from ...context import Context
from ...errors import LladarError
from ...files.artifacts import as_plain, json_document, publish, sidecar
from ...files.evaluations import EVALUATION_VERSION, read_evaluation
from ...files.journal import open_journal, require_same
from ...model import Analysis, Item, Json, Judgment
from ..methods import Methods, skill_failures
from ..responses import SIDECARS, read_items, read_run_record
from . import aggregation
from .grading import Panel


def evaluate(ctx: Context, responses: Path, dataset: Path | None = None, alongside: Sequence[Json] = ()) -> Json:
    """`alongside` are other evaluations of the same agent, whose findings join this one's."""
    settings = ctx.settings
    assert isinstance(settings, EvaluateSettings)
    criteria = ctx.request.values.get("criteria")
    if criteria is not None and settings.skill:
        raise LladarError("--criteria and --skill are mutually exclusive. Put the criteria in the skill, or drop one.")
    run = read_run_record(responses)
    items = read_items(responses, dataset, ctx)
    if not items:
        raise LladarError(f"{responses}: there is no answer in it. Run `lladar run-agent` first.")
    methods = Methods(
        ctx, {f"format:{items[0].case.format}", *(f"role:{role}" for role in {i.case.role for i in items})}
    )
    methods.announce("Judging")
    fingerprint = methods.fingerprint() | {"responses": _contents(items)}
    output = settings.output
    inputs = [responses, *(sidecar(responses, suffix) for suffix in SIDECARS), *([dataset] if dataset else [])]

    outputs = [output] if output else []
    with open_journal(outputs, fingerprint, force=settings.force, resume=settings.resume, inputs=inputs) as journal:
        if output and settings.resume and not journal.unfinished and output.exists():
            finished = read_evaluation(output)
            require_same(finished["evaluation_settings"].get("fingerprint", {}), fingerprint, output)
            return finished
        ctx.model.journal_to(journal)
        with skill_failures(methods.names):
            # pluggy gives the last skill's result first.
            panel = Panel(methods.hook(items=items, ctx=ctx)[::-1])
            judgments = panel.judge_all(items, ctx, settings.strict)
            analyses = panel.analyze(judgments)
        evaluation = {
            "schema_version": EVALUATION_VERSION,
            "evaluation_settings": {
                "mode": "criteria" if criteria else "skill" if settings.skill else "default",
                "criteria": criteria,
                "criteria_sha256": hashlib.sha256(criteria.encode()).hexdigest() if criteria else None,
                "model": ctx.model.name,
                "skills": as_plain(methods.provenance()),
                "fingerprint": fingerprint,
            },
            "run": run and {name: run.get(name) for name in ("status", "target", "skills", "seed", "counts")},
            "warnings": [*(run or {}).get("warnings", ()), *ctx.warnings],
            **_figures(panel, judgments, analyses, ctx),
        }
        tested = _tested_kinds(evaluation, methods, analyses).union(*(other["tested"] for other in alongside))
        evaluation["tested"] = sorted(tested)
        for other in alongside:
            _absorb(evaluation, other)
        if output:
            publish({output: json_document(evaluation)})
        journal.finish()
    return evaluation


def _contents(items: Sequence[Item]) -> str:
    contents = hashlib.sha256()
    for item in items:
        texts = (item.case.question, item.case.expected_answer, item.trial.answer, item.trial.messages)
        contents.update(ascii(texts).encode())
    return contents.hexdigest()


def _figures(panel: Panel, judgments: Sequence[Judgment], analyses: Sequence[Analysis], ctx: Context) -> Json:
    tallies = aggregation.tally(judgments)
    summary = aggregation.summary(tallies)
    aggregates = {name: aggregation.aggregate(dimension, tallies) for name, dimension in panel.dimensions.items()}
    figures: Json = {
        "plan": {"dimensions": list(panel.dimensions.values())},
        "summary": summary,
        "metrics": aggregation.metrics(tallies, summary, aggregates),
        "aggregates": aggregates,
        "stability": aggregation.stability(tallies) if "rate" in aggregates.get(aggregation.HEADLINE, {}) else None,
        "breakdowns": aggregation.breakdowns(tallies),
        "usage": ctx.model.usage() | {"target": aggregation.target_usage(judgments)},
        **{"notes": [], "tables": [], "answer_sets": [], "translations": {}},
    }
    evaluation: Json = as_plain(figures) | {"findings": aggregation.findings(tallies)}
    for analysis in analyses:
        _absorb(evaluation, as_plain(analysis))
    evaluation["cases"] = [_saved(aggregation.case_entry(entry)) for entry in tallies]
    evaluation["items"] = [_saved(aggregation.item_entry(judgment)) for judgment in judgments]
    return evaluation


def _tested_kinds(evaluation: Json, methods: Methods, analyses: Sequence[Analysis]) -> set[str]:
    """The kinds of finding whose absence means something."""
    kinds = set(methods.finding_kinds).difference(*(analysis.untested for analysis in analyses))
    if evaluation["metrics"]["accuracy"]["value"] is not None:
        kinds |= {"wrong", "unstable"} if evaluation["stability"]["repeated_cases"] else {"wrong"}
    return kinds | {finding["kind"] for finding in evaluation["findings"]}


def _saved(entry: Json) -> Json:
    """Most entries are plain already, and there may be a great many."""
    plain: Json = entry if entry.keys().isdisjoint(("evidence", "messages", "details")) else as_plain(entry)
    return plain


def _absorb(evaluation: Json, other: Json) -> None:
    """Add an analysis, or another evaluation less what refers to its own records."""
    evaluation["metrics"] |= {
        name: value for name, value in other["metrics"].items() if name not in evaluation["metrics"]
    }
    own_records = "items" in other
    findings = [finding for finding in other["findings"] if not (own_records and "record_index" in finding)]
    evaluation["findings"] = findings + evaluation["findings"]
    for name in ("notes", "tables", "answer_sets"):
        evaluation[name] += other[name]
    for language, texts in other["translations"].items():
        evaluation["translations"].setdefault(language, {}).update(texts)
