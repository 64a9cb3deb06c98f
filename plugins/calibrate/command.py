"""`lladar calibrate`: the judge goes through the ordinary evaluation, and never sees a label."""

import hashlib
import random
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import click

from lladar_core import Blocked, Command, Json, LladarError, evaluate
from lladar_core.services.agreement import Agreement
from lladar_core.toolkit import json_document, json_lines, open_context, protect, publish, read_bytes

from . import agreement
from .labels import Labelled, read_labelled
from .summary import summarize


@click.command(
    "calibrate", cls=Command, workflows=["evaluate"], without=["fail_under", "min_coverage", "fail_on", "max_unsure"]
)
@click.argument("labelled", type=Path)
@click.option("--output", type=Path, metavar="FILE", help="Save the figures and every disagreement, as JSON.")
@click.option("--label-column", metavar="NAME", help="The column with people's verdicts; human_correct by default.")
@click.option(
    "--dimension", default="correct", metavar="NAME", help="The judge's boolean to compare; correct by default."
)
@click.option("--limit", type=click.IntRange(1), metavar="N", help="Judge a random sample of this many answers.")
def calibrate(
    labelled: Path, output: Path | None, label_column: str | None, dimension: str, limit: int | None, **options: Any
) -> None:
    """Measure a judge against the people's verdicts in LABELLED (JSONL, CSV or XLSX).

    Each row has question, expected_answer, actual_response and human_correct, and may have also_accepted.
    """
    shared = {name: options[name] for name in ("seed", "plugin") if name in options}
    with open_context(model="none", **shared) as ctx:
        console, seed, raters = ctx.console, ctx.settings.seed, ctx.service(Agreement)
    entries, unlabelled = read_labelled(labelled, label_column)
    if limit and limit < len(entries):
        entries = sorted(random.Random(seed).sample(entries, limit), key=lambda entry: entry.line)
    if options.get("resume") and not output:
        raise LladarError("--resume needs the --output of the command that it continues. Add it, or drop --resume.")
    # The evaluation is kept beside the output, so that an interrupted judge can resume.
    saved = output and output.with_name(f"{output.name}.evaluation.json")
    if output and saved:
        protect([output], bool(options.get("force") or (options.get("resume") and saved.exists())), [labelled])
        protect([saved], True, [labelled])
    evaluation = _judge(entries, saved, options)
    booleans = [entry["name"] for entry in evaluation["plan"]["dimensions"] if entry["type"] == "boolean"]
    if dimension not in booleans:
        remedy = f"Choose {' or '.join(booleans)} with --dimension" if booleans else "Choose another judge"
        raise LladarError(f"This judge gives no boolean named {dimension!r} to compare with the labels. {remedy}.")
    results = list(agreement.combine(entries, evaluation["items"], dimension))
    calibration = {
        "schema_version": 1,
        "labels": {"file": labelled.name, "sha256": hashlib.sha256(read_bytes(labelled)).hexdigest()},
        "dimension": dimension,
        "evaluation_settings": evaluation["evaluation_settings"],
        "usage": evaluation["usage"],
        **_figures(results, unlabelled, raters, seed),
    }
    if output:
        publish({output: json_document(calibration)})
    console.result(summarize(calibration))
    if not calibration["summary"]["judged"]:
        raise Blocked("The judge gave no verdict, so it could not be measured. Check the skill and the model.")
    console.result(f"\nWrote {output}." if output else "\nAdd --output FILE to save every disagreement.")
    console.result("Next: lladar eval responses.jsonl, with the same --judge, --skill and --model")


def _judge(entries: Sequence[Labelled], output: Path | None, options: Json) -> Json:
    records = (
        {"question": entry.question, "expected_answer": reference, "actual_response": entry.answer}
        for entry in entries
        for reference in entry.references
    )
    with tempfile.TemporaryDirectory() as folder:
        responses = Path(folder, "responses.jsonl")
        publish({responses: json_lines(records)})
        return dict(evaluate(responses, output=output, **options))


def _figures(results: Sequence[agreement.Judged], unlabelled: int, raters: Agreement, seed: int) -> Json:
    errors = [{"line": result.entry.line, "reason": result.reason} for result in results if result.failed]
    judged = sum(result.verdict is not None for result in results)
    counts = {"labelled": len(results), "judged": judged, "judge_error": len(errors)}
    return {
        "summary": counts | {"unscored": len(results) - judged - len(errors), "unlabelled": unlabelled},
        "confusion": agreement.confusion(results),
        "metrics": agreement.measure(results, raters, seed),
        "worst_cases": agreement.worst_cases(results),
        "judge_errors": errors,
    }
