"""Reads FAQ and price sheets, finding the titles, tables and notes among their rows."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from lladar_core import Context, LladarError
from lladar_core.services.sheets import Sheets

from .blocks import Block, Parsed, faq_columns, laid_out, squeeze, table
from .outputs import are_record_columns

Row = list[str]
_UNNAMED = re.compile(r"|(?:sheet|table|tabelle|feuil|hoja|工作表|シート) ?\d*", re.I)
_AMOUNT = re.compile(r"(?!(?:19|20)\d\d$)\W*(?:[A-Z]{1,3}\W*)?\d")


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
    header: Row = []
    body: list[Row] = []
    last: Row = []
    parted, level = False, 3
    for index, row in enumerate(rows):
        texts = list(dict.fromkeys(filter(None, row)))
        below = rows[index + 1] if index + 1 < len(rows) else []
        if not texts or _filled(row) == _filled(header):
            parted = not texts
        elif len(texts) == 1 or (not header and len(texts) < widest - 1 and not any(below)):
            # A title, a note, or the name of the rows that follow. The header stays in force.
            if header and texts[0].endswith(("?", "？")):
                continue  # not answered yet
            yield from _table(header, body)
            text, body, parted = squeeze(" ".join(texts)), [], True
            is_name = len(texts) == 1 < widest and len(text) < 80 and not re.search(r"[.。:：]$|[:：] ?\S", text)
            is_name = is_name and (bool(header) or level == 3 or any(below))
            yield Block("heading", text, level) if is_name else Block("paragraph", text)
            level = 4 if is_name else level
        elif not header or faq_columns(row) or (parted and _heads_another(row, last) and not faq_columns(header)):
            yield from _table(header, body)
            header, body, parted, last = row, [], False, []
            if len(texts) == 2 and _AMOUNT.match(texts[1]) and not _AMOUNT.match(texts[0]) and widest == 2:
                header, body = [""], [row]  # names and their values, with no header
        else:
            body.append(last := row)
            parted = False
    yield from _table(header, body)


def _filled(row: Row) -> Row:
    return [cell.casefold() for cell in row if cell]


def _heads_another(row: Row, last: Row) -> bool:
    """Whether it has only words, where the table above had amounts."""
    return any(map(_AMOUNT.match, last)) and not any(map(_AMOUNT.match, row))


def _table(header: Row, body: list[Row]) -> Iterator[Block]:
    if body and any(header):
        yield table([header, *body])
    else:
        yield from (Block("paragraph", squeeze(": ".join(filter(None, row)))) for row in body)
