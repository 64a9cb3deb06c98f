"""What every reader produces."""

from __future__ import annotations

import itertools
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

from .headers import Rows, with_one_header
from .marks import settled

Kind = Literal["paragraph", "heading", "list_item", "table", "code"]

MAX_DOCUMENT_BYTES = 200 * 2**20
MAX_SPAN = 50
"""The most columns that one merged cell fills."""
MINOR_HEADING = 20
"""The level of a heading that only looks like one."""

_INVISIBLE = re.compile("[\u00ad\u200b\ufeff]|.\u0336|↩\ufe0e?$")
_WIDE = re.compile("[\u2e80-\u9fff\uf900-\ufaff\uff00-\uffef]")
_FINISHED = re.compile(r"[。！？；：:]$")
CLAUSE = re.compile(r"[一二三四五六七八九十]+、|[（(]\w{1,3}[)）]|\d+、")
_HYPHENATED = re.compile(r"[^\W\d]-")
_FRESH = re.compile(rf"{CLAUSE.pattern}|[A-Z][\w ]{{0,30}}: |\w{{1,12}}：")


@dataclass(frozen=True, slots=True)
class Block:
    kind: Kind
    plain: str
    level: int = 0
    """A heading's level, or a list item's depth, from 1."""
    rows: Rows = ()
    start: int = 0
    end: int = 0


@dataclass(frozen=True)
class Parsed:
    """A document's text, and the blocks that point into it."""

    text: str
    blocks: Sequence[Block]
    metadata: Mapping[str, Any] = field(default_factory=dict)
    warning: str = ""


def squeeze(text: str) -> str:
    return " ".join(settled(_INVISIBLE.sub("", text)).split())


def unwrap(lines: Iterable[str]) -> str:
    """Join wrapped lines, but keep the break before a clause or a label that starts its own line."""
    pieces: list[str] = []
    for line in filter(None, map(squeeze, lines)):
        if pieces and (_FINISHED.match(pieces[-1][-1]) or _FRESH.match(line)):
            pieces.append("\n")
        elif pieces and not (_WIDE.match(pieces[-1][-1]) or _WIDE.match(line) or _HYPHENATED.match(pieces[-1][-2:])):
            pieces.append(" ")
        pieces.append(line)
    return "".join(pieces)


def table(rows: Iterable[Iterable[str]], start: int = 0, end: int = 0) -> Block:
    """Rows are padded to one width, and empty rows and columns are dropped. An empty header stays."""
    squeezed = (tuple(map(squeeze, row)) for row in rows)
    filled = [row for index, row in enumerate(squeezed) if any(row) or not index]
    cells = with_one_header(tuple(zip(*filter(any, itertools.zip_longest(*filled, fillvalue="")), strict=True)))
    return Block("table", "\n".join(" | ".join(row) for row in cells), rows=cells, start=start, end=end)
