from pathlib import Path
from typing import Any

import click

from ..context import invocation
from ..services.reports import ReportView
from ..workflows import report as workflow
from .commands import Command, shell_words


@click.command("report", cls=Command, workflows=["report"], without=["resume"])
@click.argument("evaluation", type=Path)
def report(evaluation: Path, **options: Any) -> None:
    """Render EVALUATION. The suffix of --output picks the format: .md, .html, .xml (JUnit) or .csv."""
    with invocation("report", options) as ctx:
        output = workflow.report(ctx, evaluation)
        spent = ctx.service(ReportView).spending(ctx.model.usage())
        ctx.console.result(f"Wrote {output}; open it to see what to act on.{spent}")
        ctx.console.result(f"Next, after changing the agent: {shell_words('lladar', 'compare', evaluation)} NEW.json")
