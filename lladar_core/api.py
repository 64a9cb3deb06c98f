"""The four workflows as functions. A command's flags, but for --log and --set, are its function's keywords."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

from .context import invocation
from .discovery import defaults
from .files.artifacts import as_plain
from .files.evaluations import Evaluation
from .files.reading import StrPath
from .files.runs import RunRecord
from .model import Json
from .protocols import Target
from .services.gates import Gate
from .workflows import report
from .workflows.evaluate import workflow as evaluating
from .workflows.generate import workflow as generate
from .workflows.run import workflow as run


def create_test_dataset(
    knowledge: StrPath | Sequence[StrPath] | None = None, *, output: StrPath | None = None, **options: Any
) -> list[Json]:
    """Generate a dataset, and return its rows. They are written only if `output` is given."""
    preferred = defaults.table("generate", "from_python")
    with invocation("generate", {"knowledge": knowledge, "output": output, **options}, preferred) as ctx:
        rows: list[Json] = as_plain(generate.generate(ctx).rows)
        return rows


def run_agent(
    dataset: StrPath | None,
    output: StrPath | None = None,
    *,
    answer: Callable[[str], Any] | Target | None = None,
    **options: Any,
) -> RunRecord:
    """Run an agent, and return the run record. `answer` is a function from question to answer, sync or async."""
    with invocation("run", {"output": output, **options}) as ctx:
        record: RunRecord = as_plain(run.run(ctx, Path(dataset) if dataset else None, answer))
        run.require_answers(record)
        return record


def evaluate(
    responses: StrPath, answers: StrPath | None = None, *, output: StrPath | None = None, **options: Any
) -> Evaluation:
    """Judge `responses`, or a dataset and its `answers`. A gate that fails raises, after `output` is written."""
    with invocation("evaluate", {"output": output, **options}) as ctx:
        (gate := ctx.service(Gate)).require_known_kinds()
        evaluation = evaluating.evaluate(ctx, Path(answers or responses), Path(responses) if answers else None)
        gate.require_pass(evaluation)
        return _unshared(evaluation)


def create_report(evaluation: StrPath | Mapping[str, Any], output: StrPath | None = None, **options: Any) -> Path:
    """Render an evaluation, in the format that the suffix of `output` names."""
    with invocation("report", {"output": output, **options}) as ctx:
        return report.report(ctx, evaluation if isinstance(evaluation, Mapping) else Path(evaluation))


def check(*, answer: Callable[[str], Any] | None = None, **options: Any) -> Evaluation:
    """Run the four workflows in a row, and return the evaluation. A failed gate or a regression raises."""
    with invocation("check", options) as ctx:
        return _unshared(ctx.build(ctx.plugin("services", "Checker"), ctx=ctx).check(answer).passed())


def _unshared(evaluation: Evaluation) -> Evaluation:
    """Trials that came out alike share their values, to spare the memory; but a caller may edit one."""
    for index, item in enumerate(evaluation["items"]):
        evaluation["items"][index] = as_plain(item)
    return evaluation
