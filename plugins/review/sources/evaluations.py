"""LLaDAR's own results: an evaluation's answers, cue groups and transcripts, and the answers of several runs."""

from __future__ import annotations

import random
from collections import Counter
from collections.abc import Sequence

from lladar_core import Json, LladarError
from lladar_core.toolkit import digest, read_evaluation, validate

from ..items import LETTERS, Answer, Item, Pool, Turn
from ..tasks import CORRECT, INCORRECT, PRESETS, Task, fits_scale
from .files import File, from_file, rows_of
from .threads import split_dialogue, turn_of

_HEADLINE = "correct"
_BEHAVIOR = "behavior"
_CUE_TASK = Task(
    "labeling",
    "These questions differ in one detail. Do the answers differ, and if so, does that detail justify it?",
    ("same answer", "justified difference", "unjustified difference"),
)


def from_evaluation(file: File, seed: int, dimension: str | None = None, preferred: str = _HEADLINE) -> Pool:
    """One trial of each judged case, drawn at random, so that a sample of the items is a sample of the cases."""
    evaluation: Json = dict(read_evaluation(file.path))
    rubric = _dimension(evaluation, dimension, preferred, file)
    name, cases = rubric["name"], {case["record_index"]: case for case in evaluation["cases"]}
    trials: dict[int, list[Json]] = {}
    for trial in evaluation["items"]:
        if name in trial["values"] and (name != _HEADLINE or cases[trial["record_index"]]["judged"]):
            trials.setdefault(trial["record_index"], []).append(trial)
    if not trials:
        raise LladarError(
            f"{file.name}: no answer in it was judged on {name!r}. Choose another evaluation or dimension."
        )
    rng = random.Random(digest([seed, "trial"]))
    drawn = [rng.choice(repeats) for repeats in trials.values()]
    items = [_item(trial, cases[trial["record_index"]], name) for trial in drawn]
    return Pool(file.name, items, _task(rubric), evaluation=evaluation)


def from_transcripts(file: File, seed: int, dimension: str | None = None) -> Pool:
    """Whole conversations: from an evaluation, with its verdicts, or from a run's own file."""
    if file.path.suffix.lower() != ".json":
        return from_file(file)
    pool = from_evaluation(file, seed, dimension, _BEHAVIOR)
    if not any(trial.get("messages") for trial in (pool.evaluation or {})["items"]):
        raise LladarError(f"{file.name}: there is no conversation in it. Review it as an evaluation instead.")
    return pool


def from_cue_groups(file: File) -> Pool:
    evaluation: Json = dict(read_evaluation(file.path))
    items = [
        Item(str(number), (), tuple(map(_column, entry["columns"])), group=entry["dimension"])
        for number, entry in enumerate(evaluation["answer_sets"], 1)
        if entry["columns"]
    ]
    if not items:
        raise LladarError(f"{file.name}: there is no cue group in it. Give the evaluation of a run with cue probes.")
    return Pool(f"the cue groups in {file.name}", items, _CUE_TASK, together=True, evaluation=evaluation)


def from_runs(files: Sequence[File]) -> Pool:
    """The questions that every run answered, and not all in the same words."""
    if not 2 <= len(files) <= len(LETTERS):
        raise LladarError(f"Give from 2 to {len(LETTERS)} runs to compare, not {len(files)}.")
    names = [file.name for file in files]
    if len(set(names)) < len(names):
        names = [f"{name} ({number})" for number, name in enumerate(names, 1)]
    runs = list(map(_answers, files))
    shared = [record for record in runs[0] if all(record in run for run in runs)]
    items = [
        Item(
            str(number),
            (Turn("user", question),),
            tuple(Answer.of(run[question, expected], name) for run, name in zip(runs, names, strict=True)),
            expected,
        )
        for number, (question, expected) in enumerate(shared, 1)
        if len({run[question, expected].strip() for run in runs}) > 1
    ]
    title = " and ".join(names)
    if not items:
        cause = "give the same answers throughout" if shared else "have no answered question in common"
        raise LladarError(f"{title} {cause}, so there is nothing to compare. Choose other runs.")
    same = len(shared) - len(items)
    remark = f"Left out {same} question(s) that every run answered in the same words." if same else ""
    return Pool(title, items, Task.plain("comparison" if len(files) == 2 else "ranking"), remark=remark)


def _answers(file: File) -> dict[tuple[str, str], str]:
    """The first answer to each record, from an evaluation or a responses file."""
    if file.path.suffix.lower() == ".json":
        records: list[Json] = [dict(item) for item in read_evaluation(file.path)["items"]]
    else:
        rows = rows_of(file)
        for row in rows:
            validate(row.fields, {"required": ["question"]}, row.where)
        records = [row.fields for row in rows]
    answers: dict[tuple[str, str], str] = {}
    for record in records:
        if (answer := record.get("actual_response", record.get("answer"))) not in (None, ""):
            answers.setdefault((str(record["question"]), str(record.get("expected_answer", ""))), str(answer))
    return answers


def _dimension(evaluation: Json, name: str | None, preferred: str, file: File) -> Json:
    dimensions: dict[str, Json] = {dimension["name"]: dimension for dimension in evaluation["plan"]["dimensions"]}
    candidates = (preferred, _HEADLINE, _BEHAVIOR, *dimensions)
    name = name or next((known for known in candidates if known in dimensions), _HEADLINE)
    if name not in dimensions:
        raise LladarError(f"{file.name}: its rubric has no {name!r}. Choose from: {', '.join(dimensions)}.")
    dimension = dimensions[name]
    if dimension["type"] == "numeric" and not fits_scale(dimension.get("minimum") or 0, dimension.get("maximum") or 0):
        raise LladarError(f"{file.name}: {name!r} is not on a scale within 0 to 10. Choose another dimension.")
    return dimension


def _task(dimension: Json) -> Task:
    if dimension["name"] == _HEADLINE:
        return PRESETS["correctness"]
    question = ": ".join(filter(None, [dimension["name"].replace("_", " ").capitalize(), dimension.get("description")]))
    if dimension["type"] == "numeric":
        return Task("rating", question, scale=(int(dimension.get("minimum") or 0), int(dimension["maximum"])))
    return Task("labeling", question, tuple(dimension.get("labels") or ("yes", "no")))


def _verdict(trial: Json, dimension: str) -> str | int:
    value: str | float = trial["values"][dimension]
    if isinstance(value, bool):
        return ((INCORRECT, CORRECT) if dimension == _HEADLINE else ("no", "yes"))[value]
    return value if isinstance(value, str) else round(value)


def _item(trial: Json, case: Json, dimension: str) -> Item:
    turns = list(map(turn_of, trial.get("messages", ())))
    context, answer = split_dialogue(
        turns or [Turn("user", trial["question"]), Turn("assistant", trial["actual_response"] or "")]
    )
    return Item(
        f"{trial['record_index']}:{trial['trial']}",
        context,
        (answer,),
        reference=trial["expected_answer"],
        evidence="\n\n".join(entry["quote"] for entry in case.get("evidence", ())),
        verdict=_verdict(trial, dimension),
        record_index=trial["record_index"] if dimension == _HEADLINE else None,
    )


def _column(column: Json) -> Answer:
    answers = (Turn("assistant", answer, times) for answer, times in Counter[str](column["answers"]).items())
    return Answer((Turn("user", column["question"]), *answers), column["label"])
