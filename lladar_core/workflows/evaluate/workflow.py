"""Workflow 3: judge a run's trials, and count."""

from __future__ import annotations

import hashlib
from collections.abc import Sequence
from pathlib import Path

from ...config.settings import EvaluateSettings
from ...context import Context
from ...discovery import defaults
from ...errors import Blocked, LladarError
from ...files.artifacts import json_document, publish, sidecar
from ...files.evaluations import Evaluation, read_evaluation
from ...files.journal import open_journal, require_current, require_same
from ...files.runs import read_run_record
from ...model import Item, Json
from ...services.tabulation import Tabulator
from ..methods import Methods, skill_failures
from ..responses import SIDECARS, read_items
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
        about = mode | about | {"fingerprint": fingerprint}
        evaluation = ctx.service(Tabulator).evaluation(judgments, panel.seats, analyses, about, run, alongside)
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
