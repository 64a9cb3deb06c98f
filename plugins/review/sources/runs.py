"""The answers of several runs, side by side."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

from lladar_core import Json, LladarError
from lladar_core.toolkit import counted, read_evaluation, validate

from ..items import LETTERS, Answer, Item, Turn
from ..pool import Pool
from ..tasks import Task
from .files import File, rows_of
from .turns import reference_in, said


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
            tuple(Answer((run[question, expected],), name) for run, name in zip(runs, names, strict=True)),
            expected,
        )
        for number, (question, expected) in enumerate(shared, 1)
        if len({run[question, expected].content.strip() for run in runs}) > 1
    ]
    title = " and ".join(names)
    if not items:
        cause = "give the same answers throughout" if shared else "have no answered question in common"
        raise LladarError(f"{title} {cause}, so there is nothing to compare. Choose other runs.")
    same = len(shared) - len(items)
    remark = f"Left out {counted(same, 'question')} that every run answered in the same words." if same else ""
    return Pool(title, items, Task.plain("comparison" if len(files) == 2 else "ranking"), remark=remark)


def _answers(file: File) -> dict[tuple[str, str], Turn]:
    """The first answer to each record, from an evaluation or a responses file."""
    records: Sequence[Mapping[str, Any]]
    passages: list[Json] = []
    if file.path.suffix.lower() == ".json":
        evaluation = read_evaluation(file.path)
        records, passages = evaluation["items"], evaluation.get("passages", [])
    else:
        rows = rows_of(file, ["question"])
        for row in rows:
            validate(row.fields, {"required": ["question"]}, row.where)
        records = [row.fields for row in rows]
    answers: dict[tuple[str, str], Turn] = {}
    for record in records:
        if (answer := record.get("actual_response", record.get("answer"))) not in (None, ""):
            case = str(record["question"]), reference_in(record.get("expected_answer"))
            answers.setdefault(case, said("assistant", str(answer), record, passages))
    return answers
