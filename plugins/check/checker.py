"""Runs the stages of a check."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from lladar_core import Blocked, Context, Evaluation, GateFailed, Group, Json, LladarError, toolkit
from lladar_core.services.comparisons import Comparer, Limits
from lladar_core.services.gates import Gate
from lladar_core.services.judges import Judges
from lladar_core.services.upkeep import Upkeep
from lladar_core.toolkit import Request, json_lines, protect, publish, read_text, sidecar

from . import folder
from .stages import Stage, plan_stages

Answer = Callable[[str], Any] | None
Contexts = Mapping[Stage, Context]


@dataclass(frozen=True)
class Checked:
    evaluation: Evaluation
    comparison: Json | None
    reports: list[Path]
    usage: Json
    """Of the model, in all stages together."""
    requests: Sequence[Request]
    """The options that the agent was asked, judged and reported on with."""
    gates: Sequence[Callable[[], None]]

    def passed(self) -> Evaluation:
        """A failure that was measured outranks a doubt."""
        problems: list[LladarError] = []
        for gate in self.gates:
            try:
                gate()
            except (GateFailed, Blocked) as problem:
                problems.append(problem)
        if problems:
            raise min(problems, key=lambda problem: problem.exit_code)
        return self.evaluation


@dataclass(frozen=True)
class Checker:
    ctx: Context
    output: Path = Path("lladar-check")
    """The folder for the dataset, responses, evaluation and reports; lladar-check by default."""
    dataset: Path | None = None
    """Saved questions to ask, in place of new ones. Cue probes that were saved beside them are asked too."""
    baseline: Path | None = None
    """An earlier evaluation; exit 1 if this one is worse by more than noise."""
    max_broken: int | None = None
    """With --baseline: exit 1 if more cases broke, whatever the p-value."""

    def check(self, answer: Answer = None) -> Checked:
        if self.max_broken is not None and (self.baseline is None or self.max_broken < 0):
            raise LladarError("--max-broken takes a count from 0, and needs a --baseline to count against.")
        stages = plan_stages(self.ctx, self.output, self.dataset)
        with ExitStack() as stack:
            contexts = {s: stack.enter_context(toolkit.context_for(s.workflow, s.request)) for s in stages}
            sees_agent = _refuse_early(contexts, answer)
            judging = [ctx for stage, ctx in contexts.items() if stage.workflow == "evaluate"][-1]
            (gate := judging.service(Gate)).require_known_kinds()
            if self.baseline:
                toolkit.read_evaluation(self.baseline)
            inputs = self._make_way(contexts)

            evaluations, replayed = self._measure(contexts, answer)
            evaluation = evaluations[-1]
            gates: list[Callable[[], None]] = [lambda: gate.require_pass(evaluation)]
            gates += [_stale] if replayed and not sees_agent and (gate or self.baseline) else []
            if comparison := self._compare(evaluation, Limits(gate.min_coverage, gate.max_unsure, self.max_broken)):
                comparer = self.ctx.service(Comparer)
                gates.append(lambda: comparer.require_pass(comparison))
            shown = dict(evaluation) | ({"comparison": comparison} if comparison else {})
            reports = [toolkit.report(ctx, shown) for stage, ctx in contexts.items() if stage.workflow == "report"]
        if evaluation["summary"]["evaluated"]:
            folder.discard_earlier(self.output, inputs)
        requests = [*{s.workflow: s.request for s in stages if s.workflow != "generate"}.values()]
        return Checked(
            evaluation, comparison, reports, _total([c.model.usage() for c in contexts.values()]), requests, gates
        )

    def _make_way(self, contexts: Contexts) -> list[Path]:
        """Refuse to replace an input, and move an earlier check's results aside. Returns the inputs."""
        copies = {stage.source: copy for stage in contexts if (copy := stage.copy(self.output))}
        inputs = [path for ctx in (self.ctx, *contexts.values()) for path in ctx.inputs]
        inputs += [stage.source for stage in contexts if stage.given]
        outputs = [stage.output for stage in contexts] + [*copies.values()]
        outputs += [self.output / name for name in folder.COMPARISONS if self.baseline]
        earlier = folder.results_in(self.output, inputs)
        continuing = any(stage.continuing for stage in contexts)
        begun = any(path.name.endswith((".journal", ".generation.json", ".run.json")) for path in earlier)
        protect(outputs + (earlier if begun else []), self.ctx.settings.force or (continuing and begun), inputs)
        if not begun:  # Then a file that we do not write is the user's own, whatever its name.
            earlier = [path for path in earlier if path in outputs]
        if continuing:
            for name in folder.COMPARISONS if begun else ():
                if self.output / name in earlier:
                    (self.output / name).unlink()
        elif earlier:
            place = folder.set_aside(earlier, self.output)
            self.ctx.emit(f"The earlier results are in {place} until these are complete.")
        return inputs

    def _measure(self, contexts: Contexts, answer: Answer) -> tuple[list[Evaluation], bool]:
        """The evaluations, probes first; and whether they had all been finished before."""
        evaluations: list[Evaluation] = []
        replayed = all(stage.output.exists() for stage in contexts if stage.workflow == "evaluate")
        for stage, ctx in contexts.items():
            if stage.workflow == "generate":
                toolkit.generate(ctx)
            elif stage.workflow == "run":
                record = toolkit.run(ctx, stage.source, answer)
                if copy := stage.copy(self.output):
                    _keep_copy(stage.source, copy, ctx)
                toolkit.require_answers(record)
                replayed = replayed and record.get("replayed", False)
            elif stage.workflow == "evaluate":
                evaluations.append(toolkit.evaluate(ctx, stage.source, alongside=evaluations))
        return evaluations, replayed

    def _compare(self, evaluation: Evaluation, limits: Limits) -> Json | None:
        if not (self.baseline and evaluation["summary"]["evaluated"]):
            return None
        comparer = self.ctx.service(Comparer)
        comparison = comparer.compare(self.baseline, [self.output / folder.EVALUATION], limits)
        publish({self.output / name: comparer.render(comparison, Path(name).suffix) for name in folder.COMPARISONS})
        return comparison


def _stale() -> None:
    raise Blocked(
        "This check had finished earlier, and there is no telling whether the agent has changed since. To gate the "
        "agent as it is now, use --force; to gate the saved answers, use `lladar eval`."
    )


def _refuse_early(contexts: Contexts, answer: Answer) -> bool:
    """Whatever a later stage would refuse is refused before anything is paid for. Says if the agent's files show."""
    files: list[Path] = []
    for stage, ctx in contexts.items():
        toolkit.Methods(ctx, {f"suffix:{stage.output.suffix}"})
        if update := getattr(ctx.settings, "update", None):
            toolkit.read_dataset(update, ctx)
            ctx.inputs += ctx.service(Upkeep).documents(update, ()).values()
        if knowledge := getattr(ctx.settings, "knowledge", ()):
            ctx.inputs += ctx.plugin("loaders", "knowledge-files")(knowledge, ctx).values()
        if stage.workflow == "run":
            files = toolkit.choose_target(ctx, answer)[1]
        # A bad dataset is found by its own stage, which is soon enough only if that is the first thing to happen.
        if stage.given and (ctx.settings.force or stage.continuing or stage is not next(iter(contexts))):
            toolkit.read_dataset(stage.source, ctx)
            ctx.inputs += ctx.service(Upkeep).documents(stage.source, knowledge).values()
            ctx.warnings.clear()
        if stage.workflow == "evaluate" and ctx.request.values.get("criteria"):
            ctx.model.require("--criteria")
        if stage.workflow == "evaluate":
            ctx.service(Judges)
    used = {name for ctx in contexts.values() for name in ctx.request.explicit - ctx.unused_options()}
    for ctx in contexts.values():
        ctx.request.explicit -= used & ctx.unused_options()
        ctx.refuse_unused_options()
    return bool(files)


def _keep_copy(dataset: Path, copy: Path, ctx: Context) -> None:
    """The folder holds all that its results came from, also when the dataset was given."""
    record = sidecar(dataset, "generation.json")
    files: dict[Path, str] = {}
    if dataset.suffix.lower() == ".jsonl":
        copies = {sidecar(copy, "generation.json"): record, copy: dataset}
        files = {path: read_text(source) for path, source in copies.items() if source.is_file()}
        if places := ctx.service(Upkeep).places(copy.parent):
            moved = toolkit.read_json(record) | {"knowledge": places}
            files[sidecar(copy, "generation.json")] = "".join(toolkit.json_document(moved))
    else:
        cases = toolkit.read_dataset(dataset, ctx)
        codec = toolkit.load_format(cases[0].format, ctx)
        files[copy] = "".join(json_lines(row for case in cases for row in codec.dataset_rows(Group([case]))))
        described = {"schema_version": 1, "records": [toolkit.metadata_of(case) for case in cases]}
        files[sidecar(copy, "generation.json")] = "".join(toolkit.json_document(described))
    sidecar(copy, "generation.json").unlink(missing_ok=True)
    publish(files)


def _total(usages: Sequence[Json]) -> Json:
    total = {"model": next((usage["model"] for usage in usages if usage["calls"] or usage["cached"]), "none")}
    for name in ("calls", "cached", "input_tokens", "output_tokens"):
        counts = [usage[name] for usage in usages]
        total[name] = None if None in counts else sum(counts)
    return total
