from pathlib import Path
from typing import Any

import click

from ..context import invocation
from ..services.gates import Gate
from ..services.reports import ReportView
from ..workflows.evaluate import workflow
from .commands import Command, shell_words


@click.command("eval", cls=Command, workflows=["evaluate"])
@click.argument("responses", type=Path)
@click.argument("answers", required=False, type=Path)
def evaluate(responses: Path, answers: Path | None, **options: Any) -> None:
    """Judge RESPONSES, and compute the statistics. For cue groups, give the dataset and then its ANSWERS."""
    with invocation("evaluate", options, {"output": "evaluation.json"}) as ctx:
        (gate := ctx.service(Gate)).require_known_kinds()
        evaluation = workflow.evaluate(ctx, answers or responses, responses if answers else None)
        output = ctx.folder_of("output") / ctx.request.values["output"]
        view = ctx.service(ReportView)
        ctx.console.result(f"{view.summary(evaluation)}{view.spending(evaluation['usage'])}\nWrote {output}.")
        ctx.console.result(
            f"Next: {shell_words('lladar', 'report', output, '--output', output.parent / 'report.html')}"
        )
        gate.require_pass(evaluation)
