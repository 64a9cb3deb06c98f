"""Shares the options of `check` among its stages, and works out which of them a resumed check has finished."""

from __future__ import annotations

import dataclasses
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ..config.options import build, name_of
from ..config.request import Request, known_options, listed, make_request, suggestion
from ..config.settings import CheckSettings
from ..discovery import defaults
from ..discovery.catalog import WORKFLOWS, Catalog
from ..errors import LladarError
from ..files.artifacts import protect, sidecar

DATASET = "dataset.jsonl"
_COUNT = 100
_FOR_CHECK_ALONE = {"output", "dataset", "baseline", "skill"}
_FOR_THE_TARGET = {"rate", "timeout"}
_TRACES = ("journal", "generation.json", "run.json")


@dataclass(frozen=True, eq=False)
class Stage:
    workflow: str
    request: Request
    output: Path
    source: Path = Path()
    """The file that it reads."""


def plan_stages(options: Mapping[str, Any]) -> tuple[CheckSettings, list[Stage]]:
    own = make_request("check", options)
    settings = build(CheckSettings, own.values, own.folders)
    requests = _requests(own, {name: own.values[name] for name in own.explicit})
    if "knowledge" in own.explicit:
        if "dataset" in own.explicit:
            raise LladarError("--knowledge and --dataset cannot be combined. Generate questions, or use saved ones.")
        settings = dataclasses.replace(settings, dataset=None)
    generating, probing = _split_generation(requests["generate"])
    if not (settings.dataset or generating.values.get("knowledge")):
        raise LladarError("There is nothing to ask. Give --knowledge your documents, or --dataset saved questions.")
    idle = sorted(generating.explicit.difference(*(requests[workflow].explicit for workflow in WORKFLOWS[1:])))
    if settings.dataset and idle and not probing:
        raise LladarError(f"{generating.flag(idle[0])} is for generating questions, and --dataset brings its own.")

    def chain(prefix: str, generator: Request, judge: Request, dataset: Path | None) -> list[Stage]:
        files = [settings.output / (prefix + name) for name in (DATASET, "responses.jsonl", "evaluation.json")]
        return [
            *([] if dataset else [Stage("generate", generator, files[0])]),
            Stage("run", _without(requests["run"]), files[1], dataset or files[0]),
            Stage("evaluate", judge, files[2], files[1]),
        ]

    # The probes are judged by their own method, and first, so that their findings can join the evaluation.
    stages = chain("cue-", probing, _without(requests["evaluate"], {"skill", "criteria"}), None) if probing else []
    stages += chain("", generating, requests["evaluate"], settings.dataset)
    # A report skill that the user chose may write one format only.
    for name in ["report.md"] if requests["report"].values.get("skill") else ["report.md", "report.html"]:
        stages.append(Stage("report", _without(requests["report"]), settings.output / name))
    stages.sort(key=lambda stage: WORKFLOWS.index(stage.workflow))
    _set_outputs(stages, settings, bool(options.get("retry_errors")))
    overridden = [name for request in (own, *requests.values()) for name in request.overridden]
    for stage in stages:
        stage.request.overridden = list(dict.fromkeys(overridden)) if stage is stages[0] else []
    return settings, stages


def _requests(own: Request, given: Mapping[str, Any]) -> dict[str, Request]:
    skills = [(skill, _workflows_of(skill, own.catalog)) for skill in listed(given.get("skill"))]
    requests, homeless, names = {}, given.keys() - _FOR_CHECK_ALONE, set[str]()
    for workflow in WORKFLOWS:
        chosen = tuple(skill for skill, workflows in skills if workflow in workflows)
        known = known_options(workflow, own.catalog, chosen)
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
    if workflows := catalog.skill(skill).workflows:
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
        facts=request.facts - {f"option:{name}" for name in names},
    )


def _set_outputs(stages: list[Stage], settings: CheckSettings, retry_errors: bool) -> None:
    continuing = settings.resume or retry_errors
    folder, given = settings.output, [path for path in (settings.dataset, settings.baseline) if path]
    if folder.is_file():
        raise LladarError(f"{folder} is a file. Give --output a folder.")
    outputs = [stage.output for stage in stages] + ([folder / "comparison.json"] if settings.baseline else [])
    if settings.dataset and settings.dataset.resolve() != (folder / DATASET).resolve():
        outputs.append(folder / DATASET)
    checked = any(sidecar(stage.output, trace).exists() for stage in stages for trace in _TRACES)
    protect(outputs, settings.force or (continuing and checked), given)

    redone: set[Path] = set()
    for stage in stages:
        values = stage.request.values
        values["output"] = stage.output
        stage.request.folders.pop("output", None)
        if not continuing:
            continue
        # As in make: an output is left from an earlier check if what it was made from is newer, or is about to be.
        begun = sidecar(stage.output, "journal").exists()
        changed = stage.source in redone or (stage.workflow == "evaluate" and (retry_errors or bool(redone)))
        finished = stage.output.exists() and not begun and not changed and not _older(stage, settings.dataset)
        resume = stage.workflow != "report" and (finished or (begun and not changed))
        values |= {"resume": resume, "force": not (resume and finished), "retry_errors": retry_errors and resume}
        redone |= set() if finished else {stage.output}


def _older(stage: Stage, given: Path | None) -> bool:
    if stage.source == given or not stage.source.is_file():
        return False
    return stage.output.stat().st_mtime_ns < stage.source.stat().st_mtime_ns
