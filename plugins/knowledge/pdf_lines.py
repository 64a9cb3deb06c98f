"""Gathers a PDF page's characters into lines and table cells, in the order in which they were written."""

from __future__ import annotations

import itertools
import re
import unicodedata
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

from .blocks import squeeze, unwrap
from .headers import Rows
from .marks import DOWN, UP

Shape = dict[str, Any]
"""A character or a drawing, as pdfplumber gives it."""
# Fonts often map a glyph to a ligature or a radical that only looks like the letters meant.
_LOOKALIKE = re.compile("[\ufb00-\ufb06\u2f00-\u2fdf]")
_RADICALS = str.maketrans(
    "⺠⻁⻄⻅⻆⻉⻋⻑⻓⻔⻘⻙⻚⻛⻜⻝⻢⻣⻤⻥⻦⻨⻩⻬⻮⻰", "民虎西见角贝车長长门青韦页风飞食马骨鬼鱼鸟麦黄齐齿龙"
)
_UNMAPPED = re.compile(r"\(cid:\d+\)|[\x00-\x08]")
_TYPEWRITER = re.compile("courier|mono(?!type)|nimbusmon|consolas|menlo|cmtt", re.I)
_BOLD = re.compile("bold|black|-medi$|cmbx", re.I)
_STRUCK = "\u200b"
_BULLET = re.compile("[-–•◦▪●‣·\uf0b7]")
_WHITE = ((1,), (1, 1, 1), (0, 0, 0, 0))


@dataclass
class Line:
    """A line of prose, a table's row with its wrapped cells, or a whole table that has rules."""

    cells: list[str]
    size: float = 0
    bold: bool = False
    typewriter: bool = False
    first: float = 0
    last: float = 0
    """The baselines of its first and last text, from the top of the page."""
    edges: list[tuple[float, float]] = field(default_factory=list)
    """Where each cell starts and ends."""
    rows: Rows = ()
    opens_page: bool = False

    @property
    def text(self) -> str:
        return " ".join(self.cells)


def lines_of(page: Any) -> list[Line]:
    characters = _seen(page)
    tables = [found for found in page.find_tables() if len(found.columns) > 1]
    # A frame around a page or around a table is none.
    tables = [t for t in tables if not any(o is not t and _holds(t.bbox, *o.bbox[:2]) for o in tables)]
    placed: dict[int, list[Shape]] = {}
    for character in characters:
        index = next((n for n, found in enumerate(tables) if _holds(found.bbox, *_middle(character))), -1)
        placed.setdefault(character.setdefault("table", index), []).append(character)
    grids = {index: rows for index in placed.keys() - {-1} if (rows := _ruled(tables[index], placed[index]))}
    lines: list[Line] = []
    written = set()
    for index, group in itertools.groupby(characters, lambda c: c["table"] if c["table"] in grids else -1):
        if index < 0:
            lines += _joined(_fragments(list(group)))
        elif index not in written:
            written.add(index)
            lines.append(Line([], rows=grids[index]))
    return lines


def _middle(shape: Shape) -> tuple[float, float]:
    return (shape["x0"] + shape["x1"]) / 2, (shape["top"] + shape["bottom"]) / 2


def _holds(box: Sequence[float], x: float, y: float) -> bool:
    return box[0] <= x < box[2] and box[1] <= y < box[3]


def _seen(page: Any) -> list[Shape]:
    """Less what is struck out, white on white, off the page, slanted like a watermark, or printed twice."""
    strokes: dict[int, list[Shape]] = {}
    for shape in (*page.lines, *page.rects):
        if shape["height"] < 2:
            strokes.setdefault(round(_middle(shape)[1]), []).append(shape)
    filled = [s for s in (*page.rects, *page.curves) if s["fill"] and s["non_stroking_color"] not in _WHITE]
    grounds = [(s["x0"], s["top"], s["x1"], s["bottom"]) for s in (*filled, *page.images)]
    seen: dict[tuple[str, int, int], Shape] = {}
    for character in page.chars:
        (x, y), size, matrix = _middle(character), character["size"], character["matrix"]
        base = character["base"] = character["bottom"] + character["y0"] - matrix[5]
        crossing = (
            s for at in range(round(base - 0.5 * size), round(base - 0.15 * size) + 1) for s in strokes.get(at, ())
        )
        unseen = character["non_stroking_color"] in _WHITE and not any(_holds(box, x, y) for box in grounds)
        struck = any(stroke["x0"] < x < stroke["x1"] for stroke in crossing)
        if _holds(page.bbox, x, y) and abs(matrix[1]) < 0.2 * abs(matrix[0]) and not unseen:
            # A struck word keeps its room, or the gap would part two cells.
            character["text"] = _STRUCK if struck else character["text"]
            seen.setdefault((character["text"], round(x), round(y)), character)
    return list(_with_bullets(list(seen.values()), (*page.rects, *page.curves)))


def _with_bullets(characters: Sequence[Shape], shapes: Sequence[Shape]) -> Iterator[Shape]:
    """A browser draws a list's bullets, and does not write them."""
    dots: dict[int, list[Shape]] = {}
    for shape in shapes:
        if 1.5 < shape["width"] < 8 and abs(shape["width"] - shape["height"]) < 0.5:
            dots.setdefault(round(_middle(shape)[1]), []).append(shape)
    above = 0
    for character in characters:
        base, size = character["base"], character["size"]
        beside = (dot for at in range(round(base - 0.6 * size), round(base)) for dot in dots.get(at, ()))
        if abs(base - above) > 0.7 * size and any(0 < character["x0"] - dot["x1"] < 2 * size for dot in beside):
            yield character | {"text": "•", "x1": character["x0"]}
        above = base
        yield character


def _ruled(found: Any, characters: Sequence[Shape]) -> Rows:
    """A merged cell's text is repeated in every place that it covers."""
    texts = {}
    for cell in found.cells:
        inside = [character for character in characters if _holds(cell, *_middle(character))]
        texts[cell] = unwrap(line.text for line in _fragments(inside))
    lefts, tops = (sorted({cell[side] for cell in texts}) for side in (0, 1))
    rows = (tuple(next((t for cell, t in texts.items() if _holds(cell, x, y)), "") for x in lefts) for y in tops)
    filled = tuple(row for row in rows if any(row))
    return filled if any(len(set(row) - {""}) > 1 for row in filled) else ()


def _fragments(characters: Sequence[Shape]) -> Iterator[Line]:
    """Stretches of one line that have no wide gap in them."""
    run: list[Shape] = []
    inked: Shape = {}
    for character in characters:
        if character["text"].isspace():
            run += [character] if run else []
            continue
        size = max(character["size"], inked.get("size", 0))
        if run and (
            abs(character["base"] - inked["base"]) > 0.7 * size
            or not -size < character["x0"] - inked["x1"] < 1.2 * size
        ):
            yield from _fragment(run)
            run = []
        run.append(inked := character)
    yield from _fragment(run)


def _fragment(run: Sequence[Shape]) -> Iterator[Line]:
    if not (inked := [character for character in run if not character["text"].isspace()]):
        return
    sizes = Counter(round(character["size"], 1) for character in inked)
    size = max(sizes) if len(inked) < 12 else sizes.most_common(1)[0][0]
    base = max(character["base"] for character in inked if round(character["size"], 1) == size)
    pieces = []
    for before, character in itertools.pairwise([run[0], *run]):
        text = character["text"]
        is_wide = not text.isascii() and unicodedata.east_asian_width(text[0]) in "WF"
        pieces.append(" " * (character["x0"] - before["x1"] > (0.5 if is_wide else 0.15) * size))
        # `base` misses a rise that is set as a property of the text.
        lifted = max(base - character["base"], base + 0.2 * character["size"] - character["bottom"])
        pieces.append(UP + text + DOWN if lifted > 0.2 * size and character["size"] < 0.95 * size else text)
    text = _LOOKALIKE.sub(lambda glyph: unicodedata.normalize("NFKC", glyph[0]), "".join(pieces)).translate(_RADICALS)
    faces = {character["fontname"] for character in inked}
    bold, typewriter = (all(kind.search(str(face)) for face in faces) for kind in (_BOLD, _TYPEWRITER))
    if text := _UNMAPPED.sub("", squeeze(text)).strip():
        yield Line([text], size, bold, typewriter, base, base, [(inked[0]["x0"], inked[-1]["x1"])])


def _joined(fragments: Iterator[Line]) -> list[Line]:
    """Put side by side what belongs in one row. A cell is written whole, so the next starts further up."""
    lines: list[Line] = []
    for new in fragments:
        row, (left, right) = lines[-1] if lines else None, new.edges[0]
        if row and left > row.edges[-1][1] and row.first - 6 * new.size < new.first < row.last + 0.7 * new.size:
            reach = min(new.first, 2 * new.first - row.last) - 0.3 * new.size
            while len(row.cells) == 1 and lines[1:] and _wraps_into(above := lines[-2], row, left, reach):
                row.cells[0], row.first = unwrap([above.text, row.text]), above.first
                del lines[-2]
            row.cells.append(new.text)
            row.edges.append((left, right))
        elif row and row.edges[1:] and row.edges[-2][1] < left < row.edges[-1][1] and _is_tight(row, new):
            row.cells[-1] = unwrap([row.cells[-1], new.text])
            row.edges[-1] = (row.edges[-1][0], max(right, row.edges[-1][1]))
        else:
            lines.append(new)
            continue
        row.last, row.bold = max(row.last, new.last), row.bold and new.bold
    return lines


def _is_tight(row: Line, new: Line) -> bool:
    is_item = _BULLET.fullmatch(row.cells[0]) and _BULLET.fullmatch(new.text.partition(" ")[0])
    return row.first - 6 * new.size < new.first < row.last + 1.7 * new.size and not is_item


def _wraps_into(above: Line, cell: Line, left: float, reach: float) -> bool:
    is_near = above.first >= reach and 0 < cell.first - above.last < 1.7 * cell.size
    return is_near and len(above.cells) == 1 and above.edges[0][1] < left
