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
from .comparison import compare
from .methods import Methods, skill_failures


def report(ctx: Context, evaluation: Path | Mapping[str, Any]) -> Path:
    settings = ctx.settings
    assert isinstance(settings, ReportSettings)
    output = settings.output or Path("report.md")
    suffix = output.suffix.lower()
    if suffix in (".pdf", ".docx", ".xlsx", ".json") and not settings.skill:
        raise LladarError(f"{output}: no report skill writes {suffix}. Use .md, .html, .xml or .csv, or pass --skill.")
    methods = Methods(ctx, {f"suffix:{suffix}"})
    protect([output], settings.force, [path for path in (evaluation, settings.baseline) if isinstance(path, Path)])
    document = read_evaluation(evaluation)
    document["commentary"] = []
    if settings.baseline:
        document["comparison"] = compare(dict(read_evaluation(settings.baseline)), dict(document))
    methods.announce("Reporting")
    with skill_failures(methods.names):
        rendered = methods.hook(evaluation=document, ctx=ctx)
        if not isinstance(rendered, Report):
            raise TypeError(f"it returned {type(rendered).__name__}, not a Report")
    publish({output: rendered.content})
    return output
