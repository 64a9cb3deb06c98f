"""The four workflows in a row, with their files in one folder."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ..config.settings import EvaluateSettings
from ..context import Context, context_for
from ..files.artifacts import Content, json_document, json_lines, publish, sidecar
from ..files.evaluations import Evaluation, read_evaluation
from ..files.journal import mark_restart
from ..files.reading import read_text
from ..model import Group, Json
from . import report
from .comparison import compare, require_no_regression
from .datasets import load_format, read_dataset
from .evaluate import workflow as evaluate
from .evaluate.gates import Gate, gate_of
from .generate import workflow as generate
from .methods import Methods
from .run import workflow as run
from .stages import DATASET, Stage, plan_stages


@dataclass(frozen=True)
class Checked:
    evaluation: Evaluation
    comparison: Json | None
    reports: list[Path]
    gate: Gate
    probes: list[Evaluation]
    """Evaluations whose findings have joined `evaluation`."""

    def require_pass(self) -> None:
        self.gate.require_pass(self.evaluation)
        for probes in self.probes:
            self.gate.require_evidence(probes)
        if self.comparison:
            require_no_regression(self.comparison)


def check(options: Mapping[str, Any], answer: Callable[[str], Any] | None = None) -> Checked:
    settings, stages = plan_stages(options)
    with ExitStack() as stack:
        contexts = {stage: stack.enter_context(context_for(stage.workflow, stage.request)) for stage in stages}
        _refuse_early(contexts, answer)
        judging = [ctx for stage, ctx in contexts.items() if stage.workflow == "evaluate"][-1]
        assert isinstance(judging.settings, EvaluateSettings)
        gate = gate_of(judging)
        baseline = read_evaluation(settings.baseline) if settings.baseline else None

        for stage, ctx in contexts.items():
            if stage.workflow != "report" and not ctx.settings.resume:
                mark_restart(stage.output)
        evaluations: list[Evaluation] = []
        for stage, ctx in contexts.items():
            if stage.workflow == "generate":
                generate.generate(ctx)
            elif stage.workflow == "run":
                record = run.run(ctx, stage.source, answer)
                if stage.source == settings.dataset:
                    _keep_copy(stage.source, settings.output / DATASET, ctx)
                run.require_answers(record)
            elif stage.workflow == "evaluate":
                evaluations.append(evaluate.evaluate(ctx, stage.source, alongside=evaluations))
        evaluation, comparison = evaluations[-1], None
        if baseline and evaluation["summary"]["evaluated"]:
            comparison = compare(dict(baseline), dict(evaluation), judging.settings.min_coverage)
            publish({settings.output / "comparison.json": json_document(comparison)})
        shown = dict(evaluation) | ({"comparison": comparison} if comparison else {})
        reports = [report.report(ctx, shown) for stage, ctx in contexts.items() if stage.workflow == "report"]
    return Checked(evaluation, comparison, reports, gate, evaluations[:-1])


def _refuse_early(contexts: Mapping[Stage, Context], answer: Callable[[str], Any] | None) -> None:
    """Whatever a later stage would refuse is refused before anything is paid for."""
    for stage, ctx in contexts.items():
        Methods(ctx, {f"suffix:{stage.output.suffix}"})
        if stage.workflow == "run":
            run.choose_target(ctx, answer)
        if stage.workflow == "evaluate" and ctx.request.values.get("criteria"):
            ctx.model.require("--criteria")
    used = {name for ctx in contexts.values() for name in ctx.request.explicit - ctx.unused_options()}
    for ctx in contexts.values():
        ctx.request.explicit -= used & ctx.unused_options()
        ctx.refuse_unused_options()


def _keep_copy(dataset: Path, copy: Path, ctx: Context) -> None:
    """The folder holds all that its results came from, also when the dataset was given."""
    if dataset.resolve() == copy.resolve():
        return
    cases = read_dataset(dataset, ctx)
    files: dict[Path, Content] = {}
    if dataset.suffix.lower() == ".jsonl":
        copies = {copy: dataset, sidecar(copy, "generation.json"): sidecar(dataset, "generation.json")}
        files = {path: read_text(source) for path, source in copies.items() if source.is_file()}
    else:
        codec = load_format(cases[0].format, ctx)
        files[copy] = json_lines(row for case in cases for row in codec.dataset_rows(Group([case])))
    sidecar(copy, "generation.json").unlink(missing_ok=True)
    publish(files)
