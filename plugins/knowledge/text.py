"""Reads plain text, finding the headings, lists and tables that its layout implies."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from lladar_core import Context
from lladar_core.toolkit import read_text

from .blocks import Block, Parsed, squeeze, table, unwrap
from .markdown import parse_markdown

BULLET = re.compile(r"\s*(?:[-*+–]\s|[•◦▪●‣·\uf0b7]|\d{1,2}[.)]\s)\s*")
_MARKDOWN = re.compile(r"\A---\n\w+:|^#{1,6} \S.*\n\n|\A#{1,6} \S|^\|? ?:?-{3,}:? ?\|", re.M)
_STANZA = re.compile(r"(?:^[^\S\n]*\S.*\n?)+", re.M)
_LINE = re.compile(r".+")
_RULE = re.compile(r"[\s+|]*+([-=~*_^])\1{2}(?:\1|[\s+|])*+")
_COLUMN_GAP = re.compile(r" *+\| *+|\t+| {3,}")
_NUMBERED = re.compile(r"(\d+(?:\.\d+)*)\.? ")


def read(path: Path, ctx: Context) -> Parsed:
    text = read_text(path)
    if _MARKDOWN.search(text):
        return parse_markdown(text)
    stanzas = (list(_LINE.finditer(text, *stanza.span())) for stanza in _STANZA.finditer(text))
    return Parsed(text, [block for index, lines in enumerate(stanzas) for block in _blocks(lines, index == 0)])


def _blocks(lines: Sequence[re.Match[str]], is_first: bool) -> Iterator[Block]:
    """The blocks of a run of lines with no blank one among them."""
    underlined = len(lines) > 1 and bool(_RULE.fullmatch(lines[1][0]))
    lines = [line for line in lines if not _RULE.fullmatch(line[0])]
    rows = [_COLUMN_GAP.split(line[0].strip().strip("|")) for line in lines]
    if len(rows) > 2 and all(len(row) == len(rows[0]) > 1 for row in rows) and not BULLET.match(lines[0][0]):
        yield table(rows, lines[0].start(), lines[-1].end())
        return
    if lines and (underlined or _is_heading([squeeze(line[0]) for line in lines[:2]])):
        title = squeeze(lines[0][0])
        number = _NUMBERED.match(title)
        level = 1 if is_first else 3 if title.endswith(("?", "？")) else 2 + (number[1].count(".") if number else 0)
        yield Block("heading", title, level, start=lines[0].start(), end=lines[0].end())
        lines = lines[1:]
    starts = [index for index, line in enumerate(lines) if index == 0 or BULLET.match(line[0])]
    for first, after in zip(starts, [*starts[1:], len(lines)], strict=False):
        texts, start, end = [line[0] for line in lines[first:after]], lines[first].start(), lines[after - 1].end()
        if bullet := BULLET.match(texts[0]):
            depth = 1 + len(texts[0]) - len(texts[0].lstrip())
            yield Block("list_item", unwrap([texts[0][bullet.end() :], *texts[1:]]), depth, start=start, end=end)
        else:
            yield Block("paragraph", unwrap(texts), start=start, end=end)


def _is_heading(lines: Sequence[str]) -> bool:
    """Whether the first line is a short one that is no sentence, and does not run on into the second."""
    first, second = (*lines, "")[:2]
    if first.endswith(("?", "？")):
        return len(first) < 150 and not second[:1].islower()
    if len(first.encode()) > 60 or re.search(r"[.,;!。，；！]$|[:：]|^[-*+•]|[a-z] [$€£]?\d+ [a-z]", first):
        return False
    return not second or bool(BULLET.match(second) and not BULLET.match(first)) or _starts_afresh(first, second)


def _starts_afresh(first: str, second: str) -> bool:
    return not second[0].islower() and not BULLET.match(first) and len(second) > 1.5 * len(first)
