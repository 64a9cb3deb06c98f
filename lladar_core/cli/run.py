from pathlib import Path
from typing import Any

import click

from ..context import invocation
from ..discovery import defaults
from ..errors import LladarError
from ..services.reports import ReportView
from ..workflows.run.workflow import require_answers, run
from .commands import Command, shell_words


@click.command("run-agent", cls=Command, workflows=["run"])
@click.argument("dataset", required=False, type=Path)
def run_agent(dataset: Path | None, **options: Any) -> None:
    """Ask an agent the questions of DATASET, each trial in a session of its own."""
    with invocation("run", options, {"output": "responses.jsonl"}) as ctx:
        values = ctx.request.values
        given = [name for name in defaults.names("run", "instead_of_dataset") if values.get(name)]
        passed_on = [word for name in given for word in (ctx.request.flag(name), ctx.folder_of(name) / values[name])]
        if dataset is None and not given and not ctx.settings.skill:
            raise LladarError("DATASET is missing. Write: lladar run-agent dataset.jsonl --target ...")
        record = run(ctx, dataset)
        summary = ctx.service(ReportView).run_summary(record)
        if record["status"] == "dry_run":
            ctx.console.result(summary)
            return
        require_answers(record)
        output = ctx.folder_of("output") / values["output"]
        ctx.console.result(f"{summary}\n{'See' if record.get('replayed') else 'Wrote'} {output}.")
        ctx.console.result(f"Next: {shell_words('lladar', 'eval', output, *passed_on)}")
