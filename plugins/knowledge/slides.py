"""Reads PowerPoint slides as an audience sees them: no notes, and nothing that is hidden."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import pptx
from pptx.enum.shapes import PP_PLACEHOLDER
from pptx.shapes.group import GroupShape

from lladar_core import Context

from .blocks import Block, Parsed, squeeze, table, unwrap
from .extracted import laid_out
from .marks import DOWN, UP
from .office import opened
from .slide_layout import Box, in_order, title_of, without_margins

_Axis = tuple[float, float]
"""The offset and the scale that turn a coordinate into a fraction of the slide."""
_WIDTH, _HEIGHT = 9_144_000, 6_858_000
_TITLES = (PP_PLACEHOLDER.TITLE, PP_PLACEHOLDER.CENTER_TITLE, PP_PLACEHOLDER.VERTICAL_TITLE)
_FURNITURE = (PP_PLACEHOLDER.FOOTER, PP_PLACEHOLDER.HEADER, PP_PLACEHOLDER.DATE, PP_PLACEHOLDER.SLIDE_NUMBER)
_BULLETED = (PP_PLACEHOLDER.BODY, PP_PLACEHOLDER.OBJECT)
_UNFINISHED = re.compile(r"(?:[,，、]|\b(?:an?|the|for|of|to|in|on|at|by|and|or|with|from|per|is|are))$")


def read(path: Path, ctx: Context) -> Parsed:
    with opened(path, "a PowerPoint file") as data:
        deck: Any = pptx.Presentation(data)
        shown = {n: s for n, s in enumerate(deck.slides, 1) if s.element.get("show") not in ("0", "false")}
        whole = ((0, 1 / (deck.slide_width or _WIDTH)), (0, 1 / (deck.slide_height or _HEIGHT)))
        slides = without_margins([list(_boxes(slide.shapes, whole)) for slide in shown.values()])
    blocks = [block for number, boxes in zip(shown, slides, strict=True) for block in _slide(boxes, number)]
    return laid_out(blocks, {"slides": len(shown)})


def _slide(boxes: Sequence[Box], number: int) -> Iterator[Block]:
    title = title_of(boxes)
    heading, blocks = squeeze(title.text) if title else "", list(in_order([box for box in boxes if box is not title]))
    is_cover = number == 1 and all(block.kind == "paragraph" for block in blocks)
    is_cover &= sum(block.plain.endswith((".", "。")) for block in blocks) < 2
    yield Block("heading", heading or f"Slide {number}", 1 if is_cover and heading else 2)
    asking = [block.plain.endswith(("?", "？")) for block in blocks]
    # A slide gives every paragraph a bullet, even an answer.
    if heading.endswith(("?", "？")) and len(blocks) == 1 and not blocks[0].rows:
        yield Block("paragraph", blocks[0].plain)
    elif asking == [True, False] * (len(blocks) // 2) and all(block.kind == "list_item" for block in blocks):
        for question, answer in zip(blocks[::2], blocks[1::2], strict=True):
            yield from (Block("heading", squeeze(question.plain), 3), Block("paragraph", answer.plain))
    else:
        yield from blocks


def _boxes(shapes: Any, axes: Sequence[_Axis]) -> Iterator[Box]:
    for shape in shapes:
        kind = shape.placeholder_format.type if shape.is_placeholder else None
        extents = ((shape.left or 0, shape.width or 0), (shape.top or 0, shape.height or 0))
        sides = [(a + b * at, a + b * (at + size)) for (a, b), (at, size) in zip(axes, extents, strict=True)]
        is_hidden = shape.element.xpath("./*/p:cNvPr[@hidden='1' or @hidden='true']")
        if is_hidden or kind in _FURNITURE or any(end < 0 or start > 1 for start, end in sides):
            continue
        if isinstance(shape, GroupShape):
            yield from _boxes(shape.shapes, list(map(_inner_axis, (shape, shape), "xy", sides, axes)))
        elif blocks := [block for block in _blocks(shape, kind) if block.plain]:
            size = max(map(int, shape.element.xpath("p:txBody//a:rPr/@sz")), default=0)
            yield Box(blocks, *sides[0], *sides[1], size, kind in _TITLES)


def _inner_axis(group: Any, name: str, side: tuple[float, float], outer: _Axis) -> _Axis:
    """A group's shapes have coordinates of their own, which stay as they are when it is moved or resized."""
    origin, extent = (
        group.element.xpath(f"number(p:grpSpPr/a:xfrm/{path}{name})") for path in ("a:chOff/@", "a:chExt/@c")
    )
    if not extent > 0:
        return outer
    scale = (side[1] - side[0]) / extent
    return side[0] - origin * scale, scale


def _blocks(shape: Any, kind: Any) -> Iterator[Block]:
    if getattr(shape, "has_table", False):
        yield _table(shape.table)
    for paragraph in shape.text_frame.paragraphs if shape.has_text_frame else ():
        text, marks = _line(paragraph), paragraph._p.xpath("a:pPr/a:buChar | a:pPr/a:buAutoNum")
        inherits = kind in _BULLETED and not paragraph._p.xpath("a:pPr/a:buNone")
        yield Block("list_item", text, 1 + paragraph.level) if marks or inherits else Block("paragraph", text)


def _line(paragraph: Any) -> str:
    pieces = []
    for run in paragraph._p.xpath("a:r | a:fld | a:br"):
        text = "".join(run.xpath("*[local-name()='t']/text()")) or "\n" * run.tag.endswith("}br")
        look: Any = next(run.iterfind("{*}rPr"), {})
        if look.get("strike", "noStrike") == "noStrike":
            pieces.append(UP + text + DOWN if look.get("baseline", "0")[0] not in "0-" else text)
    runs: list[list[str]] = []
    for line in filter(None, map(squeeze, "".join(pieces).split("\n"))):
        if not runs or _stands_apart(runs[-1][-1], line):
            runs.append([])
        runs[-1].append(line)
    return "\n".join(map(unwrap, runs))


def _stands_apart(above: str, line: str) -> bool:
    """A soft break mostly makes a sentence fit its box, but may also part two lines with a figure each."""
    have_figures = all(re.search(r"\d", text) for text in (above, line))
    return have_figures and line[0].isalpha() and not line[0].islower() and not _UNFINISHED.search(above)


def _text(frame: Any) -> str:
    return " ".join(map(_line, frame.paragraphs))


def _table(grid: Any) -> Block:
    rows: list[list[str]] = []
    for row in grid.rows:
        texts: list[str] = []
        for x, cell in enumerate(row.cells):
            above = rows[-1][x : x + 1] if rows and cell._tc.vMerge else []
            texts += above or (texts[-1:] if cell._tc.hMerge else []) or [_text(cell.text_frame)]
        rows.append(texts)
    return table(rows)
