from typing import Any

import click

from ..discovery.catalog import WORKFLOWS
from ..runtime.console import Console
from ..workflows import check as workflow
from . import summaries
from .commands import Command, shell_words


@click.command("check", cls=Command, workflows=["check", *WORKFLOWS], without=["dry_run"])
def check(**options: Any) -> None:
    """Generate questions from --knowledge (or take a --dataset), ask the agent, judge it and write the report.

    It makes 100 questions unless given --count. With --policy or --templates it adds cue probes.
    """
    checked = workflow.check(options)
    console, folder = Console(), checked.reports[0].parent
    console.result(summaries.of_evaluation(checked.evaluation))
    if checked.comparison:
        console.result(summaries.of_comparison(checked.comparison))
    console.result(f"Wrote {' and '.join(map(str, checked.reports))}; open one to see what to act on.")
    again = ("--dataset", folder / "dataset.jsonl", "--baseline", folder / "evaluation.json", "--output", f"{folder}-2")
    console.result(f"Next, after changing the agent: {shell_words('lladar', 'check', *again)} --target ...")
    checked.require_pass()
