"""Reads answers that people have marked right or wrong."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from lladar_core import LladarError, Row, read_rows
from lladar_core.toolkit import members, unguarded

CASE = ("question", "expected_answer")
ANSWER = "actual_response"
_LABEL_COLUMNS = ("human_correct", "human_label", "human_verdict", "human", "label_correct", "label", "correct")
_RIGHT = "true yes y 1 1.0 pass correct right ✓ ✔ ✅ 是 對 对 正確 正确"
_WRONG = "false no n 0 0.0 fail incorrect wrong ✗ ✘ ❌ 否 錯 错 錯誤 错误"
_LABELS = dict.fromkeys(_RIGHT.split(), True) | dict.fromkeys(_WRONG.split(), False)


@dataclass(frozen=True)
class Labelled:
    line: int
    question: str
    references: tuple[str, ...]
    """The expected answer, and any others that are accepted."""
    answer: str
    human: bool

    @property
    def cluster(self) -> str:
        """The same for every answer to one question, however it is spaced."""
        return " ".join(self.question.split())


def read_labelled(path: Path, column: str | None) -> tuple[list[Labelled], int]:
    """The labelled answers, and how many rows have no label or no answer yet."""
    rows = rows_of(path, (*CASE, ANSWER))
    if not rows:
        raise LladarError(f"{path}: there are no records in it. Check that this is the right file.")
    label_column = label_column_of(rows, column)
    if label_column is None:
        raise LladarError(
            f"{path}: there is no {column or _LABEL_COLUMNS[0]} column. "
            "Add one with true or false, or name yours with --label-column."
        )
    labelled = [entry for row in rows if (entry := _read(row, label_column))]
    if not labelled:
        raise LladarError(f"{path}: no answer has a label in {label_column}. Fill in true or false.")
    return labelled, len(rows) - len(labelled)


def rows_of(path: Path, columns: Sequence[str]) -> list[Row]:
    def as_typed(row: Row) -> Row:
        return replace(row, fields={name: unguarded(cell) for name, cell in row.fields.items()})

    return [as_typed(row) if row.tabular else row for row in read_rows(path, columns, numerals=True)]


def case_of(row: Row) -> tuple[str, str]:
    """Its question and expected answer."""
    question, expected = texts = [text_of(row, name, row.fields.get(name)) for name in CASE]
    for name, text in zip(CASE, texts, strict=True):
        if not text.strip():
            raise LladarError(f"{row.where}: {name} is empty. Fill it in.")
    return question, expected


def label_column_of(rows: list[Row], column: str | None) -> str | None:
    present = {name for row in rows for name in row.fields}
    # A table's column names are read as lower_case.
    wanted = (column, re.sub(r"[\s_-]+", "_", column.strip().lower())) if column else _LABEL_COLUMNS
    return next((name for name in wanted if name in present), None)


def truth_of(row: Row, column: str) -> bool | None:
    label = row.fields.get(column)
    spelt = "" if label is None else str(label).strip().lower()
    if spelt and spelt not in _LABELS:
        raise LladarError(f"{row.where}: {column} is {label!r}. Write true or false, or leave it empty.")
    return _LABELS.get(spelt)


def _read(row: Row, label_column: str) -> Labelled | None:
    if row.fields.get(ANSWER, "") is None or (human := truth_of(row, label_column)) is None:
        return None
    question, expected = case_of(row)
    answer = text_of(row, ANSWER, row.fields.get(ANSWER))
    others = (text_of(row, "also_accepted", other) for other in members(row, "also_accepted"))
    references = tuple(dict.fromkeys(filter(str.strip, (expected, *others))))
    return Labelled(row.line, question, references, answer, human)


def text_of(row: Row, name: str, value: object) -> str:
    if isinstance(value, bool) or not isinstance(value, str | int):
        problem = "is missing. Add it" if value is None else "is not text. Put it in quotes"
        raise LladarError(f"{row.where}: {name} {problem}.")
    return str(value)
