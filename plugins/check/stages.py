"""Shares the options of `check` among its stages, and works out which of them a resumed check has finished."""

from __future__ import annotations

import dataclasses
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from lladar_core import Context, LladarError
from lladar_core.toolkit import (
    WORKFLOWS,
    Catalog,
    Request,
    defaults,
    known_options,
    listed,
    make_request,
    name_of,
    sidecar,
    suggestion,
)

from .folder import DATASET, EVALUATION, PROBES, REPORTS, RESPONSES

_COUNT = 100
_FOR_CHECK_ALONE = {"output", "dataset", "baseline", "max_broken", "skill"}
_FOR_THE_TARGET = {"rate", "timeout"}


@dataclass(eq=False)
class Stage:
    workflow: str
    request: Request
    output: Path
    source: Path = Path()
    """The file that it reads."""
    given: bool = False
    """Whether `source` is a dataset of the user's, and not one that this check generates."""
    continuing: bool = False

    def copy(self, folder: Path) -> Path | None:
        """Where a dataset that was given is to be copied, unless it is there already."""
        copy = folder / self.output.name.replace(RESPONSES, DATASET)
        return copy if self.given and copy.resolve() != self.source.resolve() else None


def plan_stages(ctx: Context, output: Path, dataset: Path | None) -> list[Stage]:
    own = ctx.request
    if output.is_file():
        raise LladarError(f"{output} is a file. Give --output a folder.")
    requests = _requests(own, {name: own.values[name] for name in own.explicit})
    if own.explicit & {"knowledge", "update"} and "dataset" not in own.explicit:
        dataset = None  # The command line replaces the config file's choice.
    generating, probing = _split_generation(requests["generate"])
    if not (dataset or generating.values.get("knowledge") or generating.values.get("update")):
        raise LladarError("There is nothing to ask. Give --knowledge your documents, or --dataset saved questions.")
    idle = sorted(generating.explicit.difference({"knowledge"}, *(requests[w].explicit for w in WORKFLOWS[1:])))
    if dataset and idle and not probing:
        raise LladarError(f"{generating.flag(idle[0])} is for generating questions, and --dataset brings its own.")
    # Where the documents are for making questions, answers are checked against them only if a skill is chosen for that.
    if "knowledge" in own.explicit and (probing or not dataset) and not requests["evaluate"].values.get("skill"):
        requests["evaluate"] = _without(requests["evaluate"], {"knowledge"})

    def chain(prefix: str, generator: Request | None, judge: Request, saved: Path | None) -> list[Stage]:
        files = [output / (prefix + name) for name in (DATASET, RESPONSES, EVALUATION)]
        return [
            *([Stage("generate", generator, files[0])] if generator and not saved else []),
            Stage("run", _without(requests["run"]), files[1], saved or files[0], bool(saved)),
            Stage("evaluate", judge, files[2], files[1]),
        ]

    # The probes are judged by their own method, and first, so that their findings can join the evaluation.
    beside = dataset and dataset.with_name(PROBES + dataset.name)
    saved_probes = beside if beside and beside.is_file() and not probing else None
    probe_judge = _without(requests["evaluate"], {"skill", "criteria", "checks", "corrections"})
    stages = chain(PROBES, probing, probe_judge, saved_probes) if probing or saved_probes else []
    stages += chain("", generating, requests["evaluate"], dataset)
    # A report skill that the user chose may write one format only.
    for name in REPORTS[:1] if requests["report"].values.get("skill") else REPORTS:
        stages.append(Stage("report", _without(requests["report"]), output / name))
    stages.sort(key=lambda stage: WORKFLOWS.index(stage.workflow))
    _set_outputs(stages, ctx.settings.resume, bool(own.values.get("retry_errors")))
    overridden = [name for request in requests.values() for name in request.overridden if name not in own.overridden]
    for stage in stages:
        stage.request.overridden = list(dict.fromkeys(overridden)) if stage is stages[0] else []
    return stages


def _requests(own: Request, given: Mapping[str, Any]) -> dict[str, Request]:
    skills = [(skill, _workflows_of(skill, own.catalog)) for skill in listed(given.get("skill"))]
    requests, homeless, names = {}, given.keys() - _FOR_CHECK_ALONE, set[str]()
    for workflow in WORKFLOWS:
        chosen = tuple(skill for skill, workflows in skills if workflow in workflows)
        known = known_options(workflow, own.catalog, {**given, "skill": chosen})
        taken = {"environment", *(option.name for option in known)} - _FOR_CHECK_ALONE - {"dry_run"}
        taken -= set() if workflow == "run" else _FOR_THE_TARGET
        share = {name: value for name, value in given.items() if name_of(name, known) in taken}
        requests[workflow] = make_request(workflow, share | {"skill": chosen}, {"count": _COUNT})
        homeless -= share.keys()
        names |= taken
    for name in sorted(homeless):
        raise LladarError(f"There is no option {name!r}. {suggestion(name, names)}")
    return requests


def _workflows_of(skill: Any, catalog: Catalog) -> list[str]:
    if not isinstance(skill, str | Path):
        return [workflow for workflow in WORKFLOWS if hasattr(skill, f"lladar_{workflow}")]
    if workflows := catalog.skill(skill).real_workflows():
        return workflows
    raise LladarError(
        f"{skill} does not say which workflow it serves. Add `workflow: generate`, run, evaluate or report under "
        "`metadata:` in its SKILL.md, or name it in that workflow's section of a config file."
    )


def _split_generation(request: Request) -> tuple[Request, Request | None]:
    """The requests for the accuracy questions and, if any are wanted, for the probes."""
    rules = defaults.rules("check", "choose")
    skills = listed(request.values.get("skill"))
    named = [skill for skill in skills if any(rule["use"] == Path(str(skill)).name for rule in rules)]
    generating = _without(request, {"skill"} if named else ())
    generating.facts -= {"config", *(fact for rule in rules for fact in rule["when"])}
    probing = _without(request)
    if not named:
        probing.values["skill"] = defaults.first("check", "choose", request.facts)
    return generating, probing if probing.values["skill"] else None


def _without(request: Request, names: Collection[str] = ()) -> Request:
    """A copy, less these options."""
    return dataclasses.replace(
        request,
        values={name: value for name, value in request.values.items() if name not in names},
        folders=dict(request.folders),
        explicit=request.explicit - set(names),
        facts={fact for fact in request.facts if fact.partition("=")[0] not in {f"option:{name}" for name in names}},
    )


def _set_outputs(stages: list[Stage], resume: bool, retry_errors: bool) -> None:
    redone: set[Path] = set()
    for stage in stages:
        values = stage.request.values
        values["output"] = stage.output
        stage.request.folders.pop("output", None)
        stage.continuing = resume or retry_errors
        if not stage.continuing:
            continue
        # As in make: an output is left from an earlier check if what it was made from is newer, or is about to be.
        begun = sidecar(stage.output, "journal").exists()
        changed = stage.source in redone or (stage.workflow == "evaluate" and (retry_errors or bool(redone)))
        finished = stage.output.exists() and not begun and not changed and not _older(stage)
        resumed = stage.workflow != "report" and (finished or (begun and not changed))
        values |= {"resume": resumed, "force": not (resumed and finished), "retry_errors": retry_errors and resumed}
        redone |= set() if finished else {stage.output}


def _older(stage: Stage) -> bool:
    if stage.given or not stage.source.is_file():
        return False
    return stage.output.stat().st_mtime_ns < stage.source.stat().st_mtime_ns
