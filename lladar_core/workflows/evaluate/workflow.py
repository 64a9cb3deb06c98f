"""Workflow 3: judge a run's trials, and count."""

from __future__ import annotations

import hashlib
import time
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from ...config.settings import EvaluateSettings
from ...context import Context
from ...discovery import defaults
from ...errors import Blocked, LladarError
from ...files.artifacts import as_plain, json_document, publish, sidecar
from ...files.evaluations import EVALUATION_VERSION, Evaluation, read_evaluation
from ...files.journal import open_journal, require_current, require_same
from ...files.runs import RunRecord, read_run_record
from ...model import HEADLINE, Analysis, Item, Json, Judgment
from ..methods import Methods, skill_failures
from ..responses import SIDECARS, read_items
from . import aggregation, coverage
from .entries import ItemWriter, case_entry
from .grading import Panel


def evaluate(
    ctx: Context, responses: Path, dataset: Path | None = None, alongside: Sequence[Evaluation] = ()
) -> Evaluation:
    """`alongside` are other evaluations of the same agent, whose findings join this one's."""
    settings = ctx.settings
    assert isinstance(settings, EvaluateSettings)
    mode = _mode(ctx)
    run = read_run_record(responses)
    if not run or run["status"] == "finished":
        require_current(responses)
    items = read_items(responses, dataset, ctx)
    if not items:
        raise LladarError(f"{responses}: there is no answer in it. Run `lladar run-agent` first.")
    methods = Methods(ctx, _facts(items))
    methods.announce("Judging")
    fingerprint = methods.fingerprint() | {"responses": _contents(items)}
    output = settings.output
    inputs = [
        *ctx.inputs,
        responses,
        *(sidecar(responses, suffix) for suffix in SIDECARS),
        *([dataset] if dataset else []),
    ]

    outputs = [output] if output else []
    with open_journal(outputs, fingerprint, force=settings.force, resume=settings.resume, inputs=inputs) as journal:
        if output and settings.resume and not journal.unfinished and output.exists():
            finished = read_evaluation(output)
            require_same(finished["evaluation_settings"].get("fingerprint", {}), fingerprint, output)
            return finished
        ctx.journal = journal
        ctx.model.journal_to(journal)
        with skill_failures(methods.names):
            panel = Panel(methods.collect(items=items, ctx=ctx))
            judgments = panel.judge_all(items, ctx, settings.strict)
            analyses = panel.analyze(judgments)
        del items
        services = {name: service.describe() for name, service in ctx.services.items() if hasattr(service, "describe")}
        about = {"model": ctx.model.name, "skills": methods.provenance(), "services": services}
        evaluation = _evaluation(panel, judgments, mode | about | {"fingerprint": fingerprint}, run, ctx)
        for grader, analysis in zip(evaluation["graders"], analyses, strict=True):
            grader["metrics"] = list(analysis.metrics)
            _absorb(evaluation, as_plain(analysis))
        tested = _tested_kinds(evaluation, panel, analyses).union(*(other["tested"] for other in alongside))
        evaluation["tested"] = sorted(tested)
        for other in alongside:
            _absorb(evaluation, other)
        if output and output.exists() and not evaluation["summary"]["evaluated"]:
            reason = evaluation["items"][0]["reason"]
            raise Blocked(f"Nothing was judged: {reason}. The earlier {output.name} is kept, but is out of date.")
        if output:
            publish({output: json_document(evaluation)})
        journal.finish()
    return evaluation


def _mode(ctx: Context) -> Json:
    """How the judge was chosen: by default, with --skill, or in words."""
    mode: Json = {"mode": "skill" if ctx.settings.skill else "default"}
    for name in defaults.names("evaluate", "instead_of_skill"):
        text = ctx.request.values.get(name)
        if text is not None and ctx.settings.skill:
            flag = ctx.request.flag(name)
            raise LladarError(f"{flag} and --skill are mutually exclusive. Put the {name} in the skill, or drop one.")
        mode |= {name: text, f"{name}_sha256": hashlib.sha256(text.encode()).hexdigest() if text else None}
        mode |= {"mode": name} if text else {}
    return mode


def _facts(items: Sequence[Item]) -> set[str]:
    facts = {f"format:{items[0].case.format}", *(f"role:{role}" for role in {item.case.role for item in items})}
    facts |= {
        f"has:{name}" for name in ("reference", "evidence", "checks") if any(getattr(i.case, name) for i in items)
    }
    return facts | {
        f"has:{n}" for n in ("sources", "tool_calls") if any(getattr(i.trial, n) is not None for i in items)
    }


def _contents(items: Sequence[Item]) -> str:
    contents = hashlib.sha256()
    for item in items:
        case, trial = item.case, item.trial
        contents.update(ascii((case.question, case.expected_answer, trial.answer, trial.messages)).encode())
        if any(more := (case.also_accepted, case.checks, case.stale, trial.sources, trial.tool_calls)):
            contents.update(ascii(more).encode())
    return contents.hexdigest()


def _evaluation(
    panel: Panel, judgments: list[Judgment], settings: Json, run: RunRecord | None, ctx: Context
) -> Evaluation:
    tallies = aggregation.tally(judgments)
    summary = aggregation.summary(tallies)
    aggregates = {name: aggregation.aggregate(dimension, tallies) for name, dimension in panel.dimensions.items()}
    graders = []
    for seat in panel.seats:
        covered, error = coverage.of_grader(seat, tallies)
        about = {"name": seat.name, "dimensions": seat.dimensions, "findings": seat.finding_kinds}
        graders.append(about | {"coverage": covered, "first_error": error})
        for name in seat.dimensions:
            if "coverage" not in aggregates[name]:
                aggregates[name]["coverage"] = coverage.of_dimension(name, seat, tallies)
    evaluation = Evaluation(
        schema_version=EVALUATION_VERSION,
        created=time.strftime("%Y-%m-%d"),
        evaluation_settings=as_plain(settings),
        run={name: run.get(name) for name in ("status", "target", "skills", "seed", "counts", "documents")}
        if run
        else None,
        warnings=[*(run["warnings"] if run else ()), *ctx.warnings],
        plan=as_plain({"dimensions": list(panel.dimensions.values())}),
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
        cases=[case_entry(entry) for entry in tallies],
        items=[],
    )
    del tallies
    writer = ItemWriter()
    evaluation["items"] = list(writer.entries(judgments))
    evaluation["passages"] = writer.passages
    return evaluation


def _tested_kinds(evaluation: Evaluation, panel: Panel, analyses: Sequence[Analysis]) -> set[str]:
    """The kinds of finding whose absence means something."""
    kinds = {kind for seat in panel.seats for kind in seat.finding_kinds}.difference(*(a.untested for a in analyses))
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
