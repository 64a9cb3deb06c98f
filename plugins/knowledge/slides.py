"""Reads PowerPoint slides as an audience sees them: no notes, and nothing that is hidden."""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pptx
from pptx.enum.shapes import PP_PLACEHOLDER
from pptx.shapes.group import GroupShape

from lladar_core import Context

from .blocks import Block, Parsed, laid_out, squeeze, table
from .marks import DOWN, UP
from .office import opened

_FURNITURE = (PP_PLACEHOLDER.FOOTER, PP_PLACEHOLDER.HEADER, PP_PLACEHOLDER.DATE, PP_PLACEHOLDER.SLIDE_NUMBER)
_BULLETED = (PP_PLACEHOLDER.BODY, PP_PLACEHOLDER.OBJECT)


def read(path: Path, ctx: Context) -> Parsed:
    with opened(path, "a PowerPoint file") as data:
        deck: Any = pptx.Presentation(data)
        shown = [
            (n, slide) for n, slide in enumerate(deck.slides, 1) if slide.element.get("show") not in ("0", "false")
        ]
        blocks = [block for number, slide in shown for block in _slide(slide, number, deck)]
    return laid_out(blocks, {"slides": len(shown)})


def _slide(slide: Any, number: int, deck: Any) -> Iterator[Block]:
    on_stage = [shape for shape in slide.shapes if not _is_off(shape, deck)]
    shapes = list(_seen(on_stage))
    title = slide.shapes.title
    if title is None or not title.text_frame.text.strip():
        # Without a title's placeholder, a short line at the top serves as one.
        title = next((shape for shape in shapes if shape.has_text_frame and shape.text_frame.text.strip()), None)
        line = title.text_frame.text.strip() if title is not None else ""
        title = title if len(line) < 100 and "\n" not in line and not line.endswith((".", "。")) else None
    heading = squeeze(_text(title.text_frame)) if title is not None else ""
    is_cover = number == 1 and not any(shape.is_placeholder and _kind(shape) in _BULLETED for shape in shapes)
    yield Block("heading", heading or f"Slide {number}", 1 if is_cover and heading else 2)
    for shape in shapes:
        if getattr(shape, "has_table", False):
            yield _table(shape.table)
        elif shape.has_text_frame and shape != title:
            for paragraph in shape.text_frame.paragraphs:
                text, marks = _line(paragraph), paragraph._p.xpath("a:pPr/a:buChar | a:pPr/a:buAutoNum")
                inherits = _kind(shape) in _BULLETED and not paragraph._p.xpath("a:pPr/a:buNone")
                yield Block("list_item", text, 1 + paragraph.level) if marks or inherits else Block("paragraph", text)


def _kind(shape: Any) -> Any:
    return shape.placeholder_format.type if shape.is_placeholder else None


def _is_off(shape: Any, deck: Any) -> bool:
    sides = ((shape.left, shape.width, deck.slide_width), (shape.top, shape.height, deck.slide_height))
    return any(None not in (at, size, room) and (at + size < 0 or at > room) for at, size, room in sides)


def _seen(shapes: Any) -> Iterator[Any]:
    for shape in sorted(shapes, key=lambda shape: (shape.top or 0, shape.left or 0)):
        if not shape.element.xpath("./*/p:cNvPr[@hidden='1' or @hidden='true']") and _kind(shape) not in _FURNITURE:
            yield from _seen(shape.shapes) if isinstance(shape, GroupShape) else [shape]


def _line(paragraph: Any) -> str:
    pieces = []
    for run in paragraph._p.xpath("a:r | a:fld | a:br"):
        text = "".join(run.xpath("*[local-name()='t']/text()")) or " " * run.tag.endswith("}br")
        look: Any = next(run.iterfind("{*}rPr"), {})
        if look.get("strike", "noStrike") == "noStrike":
            pieces.append(UP + text + DOWN if look.get("baseline", "0")[0] not in "0-" else text)
    return squeeze("".join(pieces))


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
