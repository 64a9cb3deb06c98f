"""Reads FAQ and price sheets, finding the titles, tables and notes among their rows."""

from __future__ import annotations

import itertools
import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from lladar_core import Context, LladarError
from lladar_core.services.sheets import Sheets

from .blocks import Block, Parsed, squeeze, table
from .extracted import faq_columns, laid_out
from .headers import AMOUNT, extends_header, has_only_names
from .outputs import are_record_columns

Row = list[str]
_UNNAMED = re.compile(r"|(?:sheet|table|tabelle|feuil|hoja|工作表|シート) ?\d*", re.I)
_SIGNED = re.compile(
    r"(?:last )?(?:prepar|updat|creat|approv|revis|review|export|issu|modifi)ed(?: by| on)?"
    r"|author|[製制]表人?|更新日期",
    re.I,
)
_COLUMN_NAME = re.compile(
    r"(?:\w+ )?(?:price|fee|cost|deposit|rate|amount|quantity|name|phone|e-?mail|address|description|status)"
    r"|[價价]格|[單单][價价]|[費费]用|押金|金[額额]|[數数]量|名[稱称]|姓名|[電电][話话]|地址",
    re.I,
)


def read(path: Path, ctx: Context) -> Parsed:
    every = ctx.service(Sheets).read(path)
    sheets = {name: rows for name, rows in every.items() if not any(map(are_record_columns, rows[:30]))}
    if every and not sheets:
        raise LladarError(
            f"{path}: it holds test questions or results, which are never knowledge. Run it as a dataset."
        )
    blocks = []
    for number, (name, rows) in enumerate(sheets.items(), 1):
        found = list(_blocks([[cell.strip() for cell in row] for row in rows]))
        if found and (len(sheets) > 1 or not (_UNNAMED.fullmatch(name) or found[0].kind == "heading")):
            blocks.append(Block("heading", f"Sheet {number}" if _UNNAMED.fullmatch(name) else name, 2))
        blocks += found
    return laid_out(blocks, {})


def _blocks(rows: Sequence[Row]) -> Iterator[Block]:
    widest = max((len(set(row) - {""}) for row in rows), default=0)
    header: list[Row] = []
    body: list[Row] = []
    last: Row = []
    parted, level = False, 3
    for row, below in itertools.pairwise([*rows, []]):
        texts = list(dict.fromkeys(filter(None, row)))
        if not texts or _filled(row) in map(_filled, header):
            parted = not texts
        elif (header and not last and _is_subheader(header, row, below)) or (not header and _spans(row, below)):
            header.append(row)
        elif len(texts) == 1 or (not header and _is_preamble(row, below, widest)):
            # A title, a note, or the name of the rows that follow. The header stays in force.
            if header and texts[0].endswith(("?", "？")):
                continue  # not answered yet
            yield from _tables(header, body)
            text, body, parted = _line(texts), [], True
            is_name = len(texts) == 1 < widest and len(text) < 80 and not re.search(r"[.。:：]$|[:：] ?\S", text)
            is_name = is_name and (bool(header) or level == 3 or any(below))
            yield Block("heading", text, level) if is_name else Block("paragraph", text)
            level = 4 if is_name else level
        elif not header or faq_columns(row) or (not faq_columns(header[0]) and _heads(row, last, below, parted)):
            yield from _tables(header, body)
            header, body, parted, last = [row], [], False, []
            if len(texts) == 2 and AMOUNT.match(texts[1]) and not AMOUNT.match(texts[0]) and widest == 2:
                header, body, last = [[]], [row], row  # names and their values, with no header
        else:
            body.append(last := row)
            parted = False
    yield from _tables(header, body)


def _line(row: Row) -> str:
    *labels, last = filter(None, row)
    return squeeze(": ".join([*(label.rstrip(":：") for label in labels), last]))


def _filled(row: Row) -> Row:
    return [cell.casefold() for cell in row if cell]


def _columns(rows: Sequence[Row]) -> list[tuple[str, ...]]:
    return list(itertools.zip_longest(*rows, fillvalue=""))


def _is_subheader(header: list[Row], row: Row, below: Row) -> bool:
    *above, own, under = zip(*filter(any, _columns([*header, row, below])), strict=True)
    return any(below) and extends_header(above, own, under)


def _spans(row: Row, below: Row) -> bool:
    """Whether it is one name over some of the columns, but not over the first, as a title would be."""
    cells, (name, *others) = [cell for cell, under in _columns([row, below]) if cell or under], _filled(row)
    is_merged = set(others) == {name} if others else _COLUMN_NAME.fullmatch(name)
    return bool(is_merged) and not cells[0] and any(below) and not faq_columns(below)


def _is_preamble(row: Row, below: Row, widest: int) -> bool:
    """Whether it is a line above the first table, such as `Prepared by`, `Jo Smith`."""
    texts = list(dict.fromkeys(filter(None, row)))
    if len(texts) < widest - 1 and not any(below):
        return True
    is_label = texts[0].endswith((":", "：")) and not texts[1].endswith((":", "："))
    return (is_label and len(texts) < widest) or (len(texts) == 2 and bool(_SIGNED.fullmatch(texts[0].strip(":："))))


def _heads(row: Row, last: Row, below: Row, parted: bool) -> bool:
    """Whether a row starts another table: it has only names, and a gap or amounts set it apart."""
    if not last or not has_only_names(row):
        return False
    columns = [column for column in _columns([row, last, below]) if any(column)]
    if not parted:
        return any(_COLUMN_NAME.fullmatch(name) and AMOUNT.match(under) for name, _, under in columns)
    # A row of the same table that merely lacks its amounts has no names in their places.
    is_whole = all(name or not under for name, _, under in columns[1:])
    has_amounts = any(name and any(map(AMOUNT.match, others)) for name, *others in columns)
    return is_whole and (has_amounts or any(map(_COLUMN_NAME.fullmatch, row)))


def _tables(header: list[Row], body: list[Row]) -> Iterator[Block]:
    if not (body and any(map(any, header))):
        yield from (Block("paragraph", _line(row)) for row in body)
        return
    # An empty column parts two tables, if the one after it has labels of its own.
    parts: list[list[tuple[str, ...]]] = []
    for run in (list(run) for is_filled, run in itertools.groupby(_columns([*header, *body]), any) if is_filled):
        has_labels = len(run) > 1 and not any(map(AMOUNT.match, run[0][len(header) :]))
        if not parts or (has_labels and len(parts[-1]) > 1 and not faq_columns(header[0])):
            parts.append([])
        parts[-1] += run
    yield from (table(zip(*columns, strict=True)) for columns in parts)
