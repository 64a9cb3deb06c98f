"""What every reader produces, and how it becomes passages."""

from __future__ import annotations

import dataclasses
import itertools
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

from lladar_core import Passage

from .headers import Rows, with_one_header
from .marks import settled

Kind = Literal["paragraph", "heading", "list_item", "table", "code"]

MAX_DOCUMENT_BYTES = 200 * 2**20
MAX_SPAN = 50
"""The most columns that one merged cell fills."""
MINOR_HEADING = 20
"""The level of a heading that only looks like one."""

_INVISIBLE = re.compile("[\u00ad\u200b\ufeff]|.\u0336|↩\ufe0e?$")
_QUESTION = re.compile(r"(?:\w+ )?(?:q|questions?|faq|frage|pregunta)|.{0,4}(?:問題|问题|提問|提问|質問)|問|问", re.I)
_ANSWER = re.compile(r"(?:\w+ )?(?:a|answers?|response|reply|antwort|réponse|respuesta)|.{0,4}(?:答案?|回[覆复])", re.I)
_TOPIC = re.compile(r"category|topic|section|subject|product|[類类][別别]|分[類类]|主[題题]", re.I)
_WIDE = re.compile("[\u2e80-\u9fff\uf900-\ufaff\uff00-\uffef]")
_FINISHED = re.compile(r"[。！？；：:]$")
_CLAUSE = re.compile(r"[一二三四五六七八九十]+、|[（(]\w{1,3}[)）]|\d+、")
_HYPHENATED = re.compile(r"[^\W\d]-")
_FRESH = re.compile(rf"{_CLAUSE.pattern}|[A-Z][\w ]{{0,30}}: |\w{{1,12}}：")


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


def faq_columns(header: Sequence[str]) -> tuple[int, int, int | None] | None:
    """Where the questions, the answers and any topics are."""
    names = [name.strip(" :：*").replace("_", " ") for name in header]
    question, answer, topic = (
        next((x for x, name in enumerate(names) if kind.fullmatch(name)), None) for kind in (_QUESTION, _ANSWER, _TOPIC)
    )
    return None if question is None or answer is None else (question, answer, topic)


def _unfolded(block: Block) -> Iterator[Block]:
    """A table of questions and answers is an FAQ like any other."""
    if not (block.rows and (columns := faq_columns(block.rows[0]))):
        yield block
        return
    (question, answer, topic), current = columns, ""
    for row in block.rows[1:]:
        if topic is not None and row[topic] not in ("", current):
            yield Block("heading", current := row[topic], MINOR_HEADING)
        if row[answer]:
            yield Block("heading", row[question], MINOR_HEADING + 1)
            yield Block("paragraph", row[answer])


def laid_out(blocks: Iterable[Block], metadata: Mapping[str, Any], warning: str = "") -> Parsed:
    """Write blocks out as text, for a format whose own bytes cannot be quoted."""
    texts, placed, position = [], [], 0
    for block in itertools.chain.from_iterable(map(_unfolded, blocks)):
        if block.plain.strip(" |\n"):
            text = {"heading": "#" * min(block.level, 6) + " ", "list_item": "- "}.get(block.kind, "") + block.plain
            texts.append(text)
            placed.append(dataclasses.replace(block, start=position, end=position + len(text)))
            position += len(text) + 2
    return Parsed("\n\n".join(texts), placed, metadata, warning)


def _introduces(line: str, clause: str) -> bool:
    """Whether a numbered paragraph is an item under the line, and not the next paragraph numbered as it is."""
    own, other = (re.sub(r"\d+", "0", re.sub("[a-z]+", "a", text))[:3] for text in (line, clause))
    return line.endswith((":", "：")) and not clause.endswith((":", "：")) and own != other


def passages(file: str, parsed: Parsed) -> Iterator[Passage]:
    """Give each block its heading path, and each list item, clause, table or code the line that introduces it."""
    headings: dict[int, str] = {}
    leads: dict[int, str] = {}
    for block in parsed.blocks:
        if not block.plain.strip(" |\n"):
            continue
        last_line, lead = block.plain.rpartition("\n")[2], ""
        if block.kind == "heading":
            headings = {level: text for level, text in headings.items() if level < block.level}
            headings[block.level] = block.plain
            leads = {}
        elif block.kind == "list_item":
            leads = {depth: text for depth, text in leads.items() if depth < block.level}
            lead = leads[max(leads)] if leads else ""
            leads[block.level] = last_line
        elif block.kind == "paragraph" and _CLAUSE.match(block.plain) and _introduces(leads.get(0, ""), block.plain):
            lead = leads[0]
        elif block.kind == "paragraph":
            leads = {0: last_line}
        else:
            lead = leads[max(leads)] if leads and block.kind == "code" else leads.get(0, "")
            # Code may sit in a list, which then goes on.
            leads = leads if block.kind == "code" and len(leads) > 1 else {}
        raw = parsed.text[block.start : block.end]
        text = raw.strip()
        start = block.start + len(raw) - len(raw.lstrip())
        path = tuple(headings.values())
        yield Passage(file, path, start, start + len(text), text, block.plain, block.kind, block.rows, lead)
