"""`lladar compare`."""

from pathlib import Path
from typing import Any

import click

from lladar_core import Command, LladarError
from lladar_core.services.comparisons import Comparer, Limits
from lladar_core.toolkit import open_context, protect, publish, shell_words

_SHARE = click.FloatRange(0, 1)


@click.command("compare", cls=Command, shared=["force", "plugin"])
@click.argument("baseline", type=Path)
@click.argument("candidates", type=Path, nargs=-1, required=True, metavar="CANDIDATE...")
@click.option("--output", type=Path, multiple=True, help="Save it as .json, a short .md or an .html page. It repeats.")
@click.option("--min-coverage", type=_SHARE, metavar="X", help="The share of trials that must be judged; 0.95.")
@click.option("--max-unsure", type=_SHARE, metavar="X", help="Exit 4 if more of either run's verdicts are unsure.")
@click.option("--max-broken", type=click.IntRange(0), metavar="N", help="Exit 1 if more cases broke, whatever the p.")
def compare(baseline: Path, candidates: tuple[Path, ...], output: tuple[Path, ...], **options: Any) -> None:
    """Compare evaluations case by case. Exit 1 if a CANDIDATE is worse than BASELINE by more than noise."""
    limits = Limits(*(options.pop(name) for name in ("min_coverage", "max_unsure", "max_broken")))
    for path in output:
        if path.suffix.lower() in (".xml", ".csv", ".xlsx", ".pdf", ".docx"):
            raise LladarError(f"{path}: a comparison is saved as .json, .md or .html.")
    with open_context(model="none", **options) as ctx:
        protect(output, ctx.settings.force, [baseline, *candidates, *ctx.inputs])
        comparer = ctx.service(Comparer)
        comparison = comparer.compare(baseline, candidates, limits)
        ctx.console.result(comparer.render(comparison, ""))
        publish({path: comparer.render(comparison, path.suffix.lower() or ".json") for path in output})
        if output:
            ctx.console.result(f"Wrote {' and '.join(map(str, output))}.")
        command = (
            ("report", candidates[0], "--baseline", baseline)
            if len(candidates) == 1
            else ("compare", baseline, *candidates)
        )
        if not any(path.suffix.lower() == ".html" for path in output):
            ctx.console.result(f"Next: {shell_words('lladar', *command, '--output', 'comparison.html')}")
        comparer.require_pass(comparison)
