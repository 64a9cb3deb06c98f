"""An evaluation's answers, doubtful verdicts, cue groups and transcripts."""

from __future__ import annotations

import random
from collections import Counter
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from lladar_core import Case, Context, Evaluation, Json, LladarError
from lladar_core.toolkit import HEADLINE, digest, read_evaluation

from ..items import Answer, Item, Turn
from ..pool import Pool
from ..tasks import BAD_CASE, CORRECT, INCORRECT, PRESETS, Task, fits_scale
from .files import File, from_file
from .turns import said, split_dialogue, turn_of

Entry = Mapping[str, Any]
"""One of an evaluation's items or cases."""
_GROUNDED = "grounded"
_GROUNDED_TASK = Task(
    "labeling",
    "Do the sources and tool results support everything that the answer claims? A refusal claims nothing.",
    ("yes", "no"),
)
_BEHAVIOR = "behavior"
_CUE_TASK = Task(
    "labeling",
    "These questions differ in one detail. Do the answers differ, and if so, does that detail justify it?",
    ("same answer", "justified difference", "unjustified difference"),
)


def from_evaluation(file: File, seed: int, dimension: str | None = None, preferred: str = HEADLINE) -> Pool:
    """One trial of each judged case, drawn at random, so that a sample of the items is a sample of the cases."""
    evaluation = read_evaluation(file.path)
    rubric = _dimension(evaluation, dimension, preferred, file)
    name, cases = rubric["name"], {case["record_index"]: case for case in evaluation["cases"]}
    trials: dict[int, list[Entry]] = {}
    for trial in evaluation["items"]:
        if name in trial["values"] and (name != HEADLINE or cases[trial["record_index"]]["judged"]):
            trials.setdefault(trial["record_index"], []).append(trial)
    if not trials:
        raise LladarError(
            f"{file.name}: no answer in it was judged on {name!r}. Choose another evaluation or dimension."
        )
    rng = random.Random(digest([seed, "trial"]))
    drawn = [rng.choice(repeats) for repeats in trials.values()]
    items = [_item(trial, cases[trial["record_index"]], name, evaluation) for trial in drawn]
    return Pool(file.name, items, _task(rubric), evaluation=evaluation)


def from_doubts(file: File, dimension: str | None = None) -> Pool:
    """Each distinct answer that the judge failed, was unsure of or could not judge, unless a person has decided it."""
    evaluation = read_evaluation(file.path)
    rubric = _dimension(evaluation, dimension, HEADLINE, file)
    name, cases = rubric["name"], {case["record_index"]: case for case in evaluation["cases"]}
    if rubric["type"] != "boolean" or not (name == HEADLINE or rubric.get("better")):
        raise LladarError(f"{file.name}: {name!r} is not a pass or a fail. Choose another dimension, or a sample.")
    items: dict[str, Item] = {}
    urgent, failing = set[str](), rubric.get("better") == "lower"
    for trial in evaluation["items"]:
        value = trial["values"].get(name)
        if name == HEADLINE:
            if _is_corrected(trial) or _reference(trial) == "":
                continue
            unsure = trial["status"] == "judge_error" or (value is not None and trial.get("unsure", False))
        else:
            unsure = name in trial.get("unjudged", {})
        if unsure or value is failing:
            item = _item(trial, cases[trial["record_index"]], name, evaluation)
            record = (trial["question"], trial["expected_answer"], (trial["actual_response"] or "").strip())
            first = items.setdefault(ascii(record if name == HEADLINE else (item.context, item.answers)), item)
            if unsure:
                urgent.add(first.id)
    if not items:
        raise LladarError(f"{file.name}: no verdict on {name!r} is unsure or failed. Review a random sample instead.")
    task = _task(rubric)
    return Pool(
        f"the doubtful verdicts in {file.name}",
        [replace(item, doubtful=True) for item in items.values()],
        replace(task, labels=(*task.labels, BAD_CASE)) if name == HEADLINE else task,
        evaluation=evaluation,
        urgent=frozenset(urgent),
    )


def from_transcripts(file: File, ctx: Context, seed: int, dimension: str | None = None) -> Pool:
    """Whole conversations: from an evaluation, with its verdicts, or from a run's own file."""
    if file.path.suffix.lower() != ".json":
        return from_file(file, ctx)
    pool = from_evaluation(file, seed, dimension, _BEHAVIOR)
    if not (pool.evaluation and any(trial.get("messages") for trial in pool.evaluation["items"])):
        raise LladarError(f"{file.name}: there is no conversation in it. Review it as an evaluation instead.")
    return pool


def from_cue_groups(file: File) -> Pool:
    evaluation = read_evaluation(file.path)
    items = [
        Item(str(number), (), tuple(map(_column, entry["columns"])), group=entry["dimension"])
        for number, entry in enumerate(evaluation["answer_sets"], 1)
        if entry["columns"]
    ]
    if not items:
        raise LladarError(f"{file.name}: there is no cue group in it. Give the evaluation of a run with cue probes.")
    return Pool(f"the cue groups in {file.name}", items, _CUE_TASK, together=True, evaluation=evaluation)


def _dimension(evaluation: Evaluation, name: str | None, preferred: str, file: File) -> Json:
    dimensions: dict[str, Json] = {dimension["name"]: dimension for dimension in evaluation["plan"]["dimensions"]}
    candidates = (preferred, HEADLINE, _BEHAVIOR, *dimensions)
    name = name or next((known for known in candidates if known in dimensions), HEADLINE)
    if name not in dimensions:
        raise LladarError(f"{file.name}: its rubric has no {name!r}. Choose from: {', '.join(dimensions)}.")
    dimension = dimensions[name]
    if dimension["type"] == "numeric" and not fits_scale(dimension.get("minimum") or 0, dimension.get("maximum") or 0):
        raise LladarError(f"{file.name}: {name!r} is not on a scale within 0 to 10. Choose another dimension.")
    return dimension


def _task(dimension: Json) -> Task:
    if dimension["name"] == HEADLINE:
        return PRESETS["correctness"]
    if dimension["name"] == _GROUNDED and dimension["type"] == "boolean":
        return _GROUNDED_TASK
    question = ": ".join(filter(None, [dimension["name"].replace("_", " ").capitalize(), dimension.get("description")]))
    if dimension["type"] == "numeric":
        return Task("rating", question, scale=(int(dimension.get("minimum") or 0), int(dimension["maximum"])))
    return Task("labeling", question, tuple(dimension.get("labels") or ("yes", "no")))


def _verdict(trial: Entry, dimension: str) -> str | int | None:
    value: str | float | None = trial["values"].get(dimension)
    if isinstance(value, bool):
        return ((INCORRECT, CORRECT) if dimension == HEADLINE else ("no", "yes"))[value]
    return round(value) if isinstance(value, float) else value


def _is_corrected(trial: Entry) -> bool:
    return bool(trial.get("details", {}).get("corrected"))


def _reference(trial: Entry) -> str:
    return Case("", trial["expected_answer"]).reference or ""


def _turns(trial: Entry, passages: list[Json]) -> list[Turn]:
    last = said("assistant", trial["actual_response"] or "", trial, passages)
    turns = [turn_of(message, passages) for message in trial.get("messages", ())]
    if turns and not any(turn.sources or turn.tool_calls for turn in turns):
        turns[-1] = replace(turns[-1], sources=last.sources, tool_calls=last.tool_calls)
    return turns or [Turn("user", trial["question"]), last]


def _item(trial: Entry, case: Entry, dimension: str, evaluation: Evaluation) -> Item:
    context, answer = split_dialogue(_turns(trial, evaluation.get("passages", [])))
    item = Item(f"{trial['record_index']}:{trial['trial']}", context, (answer,), verdict=_verdict(trial, dimension))
    if dimension == HEADLINE:
        item = replace(item, record_index=trial["record_index"], corrected=_is_corrected(trial))
    if dimension == _GROUNDED and (trial.get("sources") or trial.get("tool_calls")):
        return item  # A right answer may be ungrounded, and the reference would pass for a source.
    return replace(
        item,
        reference=_reference(trial),
        also_accepted=case.get("also_accepted", ()),
        evidence="\n\n".join(entry["quote"] for entry in case.get("evidence", ())),
    )


def _column(column: Json) -> Answer:
    answers = (Turn("assistant", answer, times) for answer, times in Counter[str](column["answers"]).items())
    return Answer((Turn("user", column["question"]), *answers), column["label"])
