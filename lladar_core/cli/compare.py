from pathlib import Path

import click

from ..files.artifacts import json_document, protect, publish
from ..files.evaluations import read_evaluation
from ..runtime.console import Console
from ..workflows import comparison
from . import summaries
from .commands import Command, shell_words


@click.command("compare", cls=Command)
@click.argument("baseline", type=Path)
@click.argument("candidate", type=Path)
@click.option("--output", type=Path, help="Also save the comparison as JSON.")
@click.option("--min-coverage", type=click.FloatRange(0, 1), help="The share of trials that must be judged; 0.95.")
@click.option("--force", is_flag=True, help="Replace an existing output.")
def compare(baseline: Path, candidate: Path, output: Path | None, min_coverage: float | None, force: bool) -> None:
    """Compare two evaluations case by case. Exit 1 if CANDIDATE is worse than BASELINE by more than noise."""
    protect([output] if output else [], force, [baseline, candidate])
    result = comparison.compare(dict(read_evaluation(baseline)), dict(read_evaluation(candidate)), min_coverage)
    console = Console()
    console.result(summaries.of_comparison(result))
    if output:
        publish({output: json_document(result)})
        console.result(f"Wrote {output}.")
    report = shell_words("lladar", "report", candidate, "--baseline", baseline, "--output", "comparison.html")
    console.result(f"Next: {report}")
    comparison.require_no_regression(result)
