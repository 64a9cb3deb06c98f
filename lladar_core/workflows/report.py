"""Workflow 4: render a saved evaluation."""

from __future__ import annotations

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from ..config.settings import ReportSettings
from ..context import Context
from ..errors import LladarError
from ..files.artifacts import protect, publish
from ..files.evaluations import read_evaluation
from ..model import Report
from ..services.comparisons import Comparer
from .methods import Methods, skill_failures


def report(ctx: Context, evaluation: Path | Mapping[str, Any]) -> Path:
    settings = ctx.settings
    assert isinstance(settings, ReportSettings)
    output = settings.output or Path("report.md")
    suffix = output.suffix.lower()
    if suffix in (".pdf", ".docx", ".xlsx", ".json") and not settings.skill:
        raise LladarError(f"{output}: no report skill writes {suffix}. Use .md, .html, .xml or .csv, or pass --skill.")
    methods = Methods(ctx, {f"suffix:{suffix}"})
    protect([output], settings.force, [*ctx.inputs, *([evaluation] if isinstance(evaluation, Path) else [])])
    # Compared first, so that a large baseline and the evaluation are never in memory together.
    comparison = ctx.service(Comparer).compare(settings.baseline, [evaluation]) if settings.baseline else None
    document = read_evaluation(evaluation)
    document["commentary"] = []
    if comparison:
        document["comparison"] = comparison
    methods.announce("Reporting")
    with skill_failures(methods.names):
        rendered = methods.hook(evaluation=document, ctx=ctx)
        if not isinstance(rendered, Report):
            raise TypeError(f"it returned {type(rendered).__name__}, not a Report")
        publish({output: rendered.pieces})
    return output
