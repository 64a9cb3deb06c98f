"""A user's own file: a table or JSON records, with one item to a row."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from lladar_core import Context, Json, LladarError, Row, read_rows
from lladar_core.toolkit import counted, members, read_json, shortened, validate

from ..items import LETTERS, Answer, Item, Turn
from ..pool import Pool
from ..tasks import PRESETS, Task
from .columns import ROLES, Cells, Picked, UnknownColumns, column_name, header_cells, known_column
from .threads import thread_pool
from .turns import reference_in, said, split_dialogue, turn_of

_RATING = re.compile(r"\d\d?(\.\d+|,\d\d?)?")
_USUAL_TOPS = (5, 7, 10)
_TABLES = (".csv", ".tsv", ".xlsx", ".xlsm")


@dataclass(frozen=True)
class File:
    path: Path
    name: str
    """What the user calls it. An upload is read from a temporary path."""

    @property
    def is_table(self) -> bool:
        return self.path.suffix.lower() in _TABLES


def from_file(file: File, ctx: Context, picked: Picked | None = None) -> Pool:
    picked = picked or {}
    if strays := [role for role in picked if role not in ROLES]:
        raise LladarError(f"No column can be the {strays[0]!r}. Choose from: {', '.join(ROLES)}.")
    header: list[str] = []
    if file.is_table:
        picked = {role: column_name(name) for role, name in picked.items()}
        header = [name for name in picked.values() if name] or [known_column(file.path, ctx) or ""]
        if not all(header):
            raise _unknown(file, ctx)
    rows = rows_of(file, header)
    for name in picked.values():
        if name and not any(name in row.fields for row in rows):
            raise LladarError(f"{file.name}: there is no column {name!r}. {_has(file, ctx)}")
    for row in rows:
        validate(row.fields, "review-item", row.where)
    if "thread_id" in rows[0].fields and "messages" in rows[0].fields:
        for row in rows:
            validate(row.fields, "review-item#thread", row.where)
        return thread_pool(file.name, [row.fields for row in rows], [row.where for row in rows])
    items = [item for number, row in enumerate(rows, 1) if (item := _item(Cells(row, picked), number))]
    if not items:
        raise _unknown(file, ctx)
    labels = tuple(sorted({item.gold_label.casefold(): item.gold_label for item in items if item.gold_label}.values()))
    empty = len(rows) - len(items)
    remark = f"Left out {counted(empty, 'row')} with nothing to review." if empty else ""
    return Pool(file.name, items, _suggested(items, labels), labels=labels, remark=remark)


def column_names(file: File, ctx: Context) -> list[str]:
    if file.is_table:
        return header_cells(file.path, ctx)
    return list(dict.fromkeys(name for row in rows_of(file) for name in row.fields))


def _has(file: File, ctx: Context) -> str:
    return f"Its columns are: {shortened(', '.join(column_names(file, ctx)), 300) or 'none'}."


def _unknown(file: File, ctx: Context) -> UnknownColumns:
    return UnknownColumns(
        f"{file.name}: no row has anything to review. It needs a text; or an answer; or an answer_a and an answer_b. "
        + _has(file, ctx)
    )


def rows_of(file: File, header: Sequence[str] = ()) -> list[Row]:
    """A table's header is the first row with all of these columns."""
    if file.path.suffix.lower() == ".json":
        document = read_json(file.path)
        # The store of public datasets keeps its threads under `samples`.
        records = document.get("samples") if isinstance(document, dict) else document
        if not isinstance(records, list) or not all(isinstance(record, dict) for record in records):
            raise LladarError(
                f"{file.name}: this is not a list of records. If it is an evaluation, choose that source."
            )
        rows: list[Row] = [_Record(record, file.name, number) for number, record in enumerate(records, 1)]
    else:
        rows = list(read_rows(file.path, header))
    if not rows:
        raise LladarError(f"{file.name}: there is no row in it. Check that this is the right file.")
    return [replace(row, file=file.name) for row in rows]


class _Record(Row):
    @property
    def where(self) -> str:
        return f"{self.file}, record {self.line}"


def _item(cells: Cells, number: int) -> Item | None:
    context = (Turn("user", question),) if (question := cells.of("question")) else ()
    reference = reference_in(cells.of("expected_answer"))
    item = Item(cells.of("id") or str(number), context, (), reference, where=cells.row.where)
    if item.reference:
        item = replace(item, also_accepted=list(map(str, members(cells.row, "also_accepted"))))
    item = replace(item, text=cells.of("text"), answers=_rivals(cells))
    if not item.answers:
        item = _with_one_answer(_with_gold(item, " ".join(cells.of("gold").split())), cells)
    return replace(item, columns=cells.rest()) if item.answers else None


def _with_gold(item: Item, gold: str) -> Item:
    if not _RATING.fullmatch(gold):
        return replace(item, gold_label=gold or None)
    # pandas saves the 1 of a column with gaps as 1.0, and a German spreadsheet as 1,0.
    return replace(item, gold_label=re.sub(r"[.,]0$", "", gold), gold_rating=float(gold.replace(",", ".")))


def _with_one_answer(item: Item, cells: Cells) -> Item:
    fields, producer = cells.row.fields, cells.of("producer")
    if dialogue := _dialogue(fields):
        cells.take("messages" if isinstance(fields.get("messages"), list) else "turns")
        opening, answer = split_dialogue(dialogue, producer)
        return replace(item, context=opening, answers=(answer,))
    if text := cells.of("answer"):
        return replace(item, answers=(Answer((said("assistant", text, fields),), producer),))
    # Where other rows have answers about their texts, this row's is missing.
    if item.text and not (item.context and cells.has("answer")):
        return replace(item, text="", answers=(Answer((Turn("content", item.text),), producer),))
    return item


def _rivals(cells: Cells) -> tuple[Answer, ...]:
    """The row's answers, if it has several to compare."""
    fields = cells.row.fields
    texts = cells.sides()
    if not (texts or cells.picked.get("answer")):
        if "chosen" in fields and "rejected" in fields:
            return tuple(Answer.of(cells.take(n), n, rank) for rank, n in enumerate(("chosen", "rejected"), 1))
        if isinstance(fields.get("answers"), list) and cells.take("answers"):
            texts = dict(zip(LETTERS.lower(), map(str, fields["answers"]), strict=False))
    ranks = _gold_ranks(cells.of("gold"), list(texts), cells.row.where) if texts else {}
    return tuple(
        Answer.of(texts[side], cells.take(f"producer_{side}", f"model_{side}") or side.upper(), ranks.get(side))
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
    pairs = ((Turn("user", turn.get("message")), said("assistant", turn.get("output"), turn)) for turn in exchanges)
    return [turn for pair in pairs for turn in pair if turn.content]


def _suggested(items: Sequence[Item], labels: tuple[str, ...]) -> Task:
    most = max(len(item.answers) for item in items)
    if most > 1:
        return Task.plain("comparison" if most == 2 else "ranking")
    if not labels:
        return PRESETS["correctness"] if all(item.reference for item in items) else Task.plain("rating")
    ratings = [item.gold_rating for item in items if item.gold_rating is not None]
    # An "n/a" among ratings is refused by its line later, and does not turn them all into categories.
    if 2 * len(ratings) > sum(item.gold_label is not None for item in items) and max(ratings) > 1:
        for top in _USUAL_TOPS:
            if max(ratings) <= top:
                return replace(Task.plain("rating"), scale=(int(min(1, *ratings)), top))
    return Task.plain("labeling")
