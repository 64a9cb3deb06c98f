from typing import Any

import click

from ..context import invocation
from ..services.reports import ReportView
from ..services.upkeep import Upkeep
from ..workflows.generate.workflow import generate
from .commands import Command, shell_words


@click.command("test-dataset", cls=Command, workflows=["generate"])
def test_dataset(**options: Any) -> None:
    """Generate questions and expected answers from documents."""
    with invocation("generate", options, {"output": "."}) as ctx:
        generated = generate(ctx)
        view = ctx.service(ReportView)
        made, spent = view.dataset_summary(generated.record["counts"]), view.spending(ctx.model.usage())
        details = ctx.service(Upkeep).summary(generated.record)
        ctx.console.result(f"Wrote {made} to {generated.output}.{details}{spent}")
        ctx.console.result(
            f"Next: {shell_words('lladar', 'run-agent', generated.output)} --target python:agent.py:answer"
        )
