"""A user's own file: a table or JSON records, with one item to a row."""

from __future__ import annotations

import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

from lladar_core import Json, LladarError, Row, read_rows
from lladar_core.toolkit import read_json, validate

from ..items import LETTERS, Answer, Item, Pool, Turn
from ..tasks import PRESETS, Task
from .threads import split_dialogue, thread_pool, turn_of

_QUESTION = ("question", "prompt", "input")
_ANSWER = ("answer", "actual_response", "response", "output")
_TEXT = ("text", "content", "sentence")
_REFERENCE = ("expected_answer", "reference")
_GOLD = ("gold", "gold_label", "ground_truth", "label", "rating", "winner")
_PRODUCER = ("producer", "model")
_SIDE = re.compile(r"(?:answer|response|output)_([a-z]|\d\d?)")
_KEY_COLUMNS = ("answer_a", "response_a", "answer_1", "response_1", "chosen", *_ANSWER, *_TEXT)
_RATING = re.compile(r"\d\d?(\.\d+)?")


@dataclass(frozen=True)
class File:
    path: Path
    name: str
    """What the user calls it. An upload is read from a temporary path."""


def from_file(file: File) -> Pool:
    rows = rows_of(file)
    for row in rows:
        validate(row.fields, "review-item", row.where)
    if "thread_id" in rows[0].fields:
        for row in rows:
            validate(row.fields, "review-item#thread", row.where)
        return thread_pool(file.name, [row.fields for row in rows], [row.where for row in rows])
    items = [item for number, row in enumerate(rows, 1) if (item := _item(row, number))]
    if not items:
        raise LladarError(
            f"{file.name}: no row has anything to review. Give it a column called text; or question and answer; "
            "or question, answer_a and answer_b."
        )
    labels = tuple(sorted({item.gold_label.casefold(): item.gold_label for item in items if item.gold_label}.values()))
    empty = len(rows) - len(items)
    remark = f"Left out {empty} row(s) with nothing to review." if empty else ""
    return Pool(file.name, items, _suggested(items, labels), labels=labels, remark=remark)


def rows_of(file: File) -> list[Row]:
    suffix = file.path.suffix.lower()
    if suffix == ".json":
        document = read_json(file.path)
        # The store of public datasets keeps its threads under `samples`.
        records = document.get("samples") if isinstance(document, dict) else document
        if not isinstance(records, list) or not all(isinstance(record, dict) for record in records):
            raise LladarError(
                f"{file.name}: this is not a list of records. If it is an evaluation, choose that source."
            )
        rows: list[Row] = [_Record(record, file.name, number) for number, record in enumerate(records, 1)]
    else:
        rows = list(read_rows(file.path, _key_column(file.path) if suffix != ".jsonl" else ()))
    if not rows:
        raise LladarError(f"{file.name}: there is no row in it. Check that this is the right file.")
    return [replace(row, file=file.name) for row in rows]


class _Record(Row):
    @property
    def where(self) -> str:
        return f"{self.file}, record {self.line}"


def _key_column(path: Path) -> tuple[str, ...]:
    """A column by which the header can be found below a title."""
    for column in _KEY_COLUMNS:
        with suppress(LladarError, StopIteration):
            next(read_rows(path, [column]))
            return (column,)
    return ()


def _item(row: Row, number: int) -> Item | None:
    fields = row.fields
    context = (Turn("user", question),) if (question := _first(fields, _QUESTION)) else ()
    item = Item(_first(fields, ["id"]) or str(number), context, (), _first(fields, _REFERENCE), where=row.where)
    if answers := _rivals(row):
        return replace(item, answers=answers)
    producer, gold = _first(fields, _PRODUCER), " ".join(_first(fields, _GOLD).split()) or None
    item = replace(item, gold_label=gold)
    if gold and _RATING.fullmatch(gold):
        # pandas saves the 1 of a column with gaps as 1.0.
        item = replace(item, gold_label=gold.removesuffix(".0"), gold_rating=float(gold))
    if dialogue := _dialogue(fields):
        opening, answer = split_dialogue(dialogue, producer)
        return replace(item, context=opening, answers=(answer,))
    if text := _first(fields, _ANSWER):
        return replace(item, answers=(Answer.of(text, producer),))
    if text := _first(fields, _TEXT):
        return replace(item, answers=(Answer((Turn("content", text),), producer),))
    return None


def _rivals(row: Row) -> tuple[Answer, ...]:
    """The row's answers, if it has several to compare."""
    fields = row.fields
    if "chosen" in fields and "rejected" in fields:
        return tuple(Answer.of(_first(fields, [n]), n, rank) for rank, n in enumerate(("chosen", "rejected"), 1))
    if isinstance(fields.get("answers"), list):
        texts = dict(zip(LETTERS.lower(), map(str, fields["answers"]), strict=False))
    else:
        texts = {
            side[1]: text for name in fields if (side := _SIDE.fullmatch(name)) and (text := _first(fields, [name]))
        }
    ranks = _gold_ranks(_first(fields, _GOLD), list(texts), row.where) if texts else {}
    return tuple(
        Answer.of(
            texts[side], _first(fields, [f"{name}_{side}" for name in _PRODUCER]) or side.upper(), ranks.get(side)
        )
        for side in sorted(texts)
    )


def _gold_ranks(gold: str, sides: Sequence[str], where: str) -> dict[str, int]:
    """From `B`, `tie` or `B>A=C`. Answers that are not named share the last place."""
    if not gold:
        return {}
    written = re.sub(r"(?:answer|response|output|model|assistant)[_ ]|\s", "", gold.lower())
    tiers = [] if written.startswith("tie") else [tier.split("=") for tier in written.split(">")]
    ranks = {side: place for place, tier in enumerate(tiers, 1) for side in tier}
    if not set(ranks) <= set(sides):
        names = [side.upper() for side in sides]
        raise LladarError(
            f"{where}: the gold {gold!r} does not name this row's answers. Write {names[0]}, tie or {'>'.join(names)}."
        )
    return dict.fromkeys(sides, len(tiers) + 1) | ranks


def _dialogue(fields: Json) -> list[Turn]:
    if isinstance(fields.get("messages"), list):
        return list(map(turn_of, fields["messages"]))
    exchanges = fields["turns"] if isinstance(fields.get("turns"), list) else []
    said = ((role, turn.get(key)) for turn in exchanges for role, key in (("user", "message"), ("assistant", "output")))
    return [Turn(role, text) for role, text in said if text]


def _suggested(items: Sequence[Item], labels: tuple[str, ...]) -> Task:
    most = max(len(item.answers) for item in items)
    if most > 1:
        return Task.plain("comparison" if most == 2 else "ranking")
    if not labels:
        return PRESETS["correctness"] if all(item.reference for item in items) else Task.plain("rating")
    ratings = [item.gold_rating for item in items if item.gold_rating is not None]
    # An "n/a" among ratings is refused by its line later, and does not turn them all into categories.
    if 2 * len(ratings) > sum(item.gold_label is not None for item in items) and max(ratings) > 1:
        low, high = int(min(1, *ratings)), 5 if max(ratings) <= 5 else 7 if max(ratings) <= 7 else 10
        if max(ratings) <= high:
            return replace(Task.plain("rating"), scale=(low, high))
    return Task.plain("labeling")


def _first(fields: Json, names: Sequence[str]) -> str:
    values = (fields[name] for name in names if fields.get(name) is not None)
    texts = (str(value).lower() if isinstance(value, bool) else str(value) for value in values)
    return next((text for text in texts if text.strip()), "")
