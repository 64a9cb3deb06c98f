"""Reads PDF, rebuilding headings, paragraphs, lists and tables from the size and place of each line."""

from __future__ import annotations

import io
import logging
import math
import re
import unicodedata
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from lladar_core import Context, LladarError
from lladar_core.toolkit import read_bytes

from .blocks import Block, Parsed, laid_out, squeeze, table, unwrap
from .text import BULLET

if TYPE_CHECKING:
    from pypdf import PageObject

# Fonts often map a glyph to a ligature or a radical that only looks like the letters meant.
_LOOKALIKE = re.compile("[\ufb00-\ufb06\u2f00-\u2fdf]")
_RADICALS = str.maketrans(
    "⺠⻁⻄⻅⻆⻉⻋⻑⻓⻔⻘⻙⻚⻛⻜⻝⻢⻣⻤⻥⻦⻨⻩⻬⻮⻰", "民虎西见角贝车長长门青韦页风飞食马骨鬼鱼鸟麦黄齐齿龙"
)
_TYPEWRITER = re.compile("courier|mono(?!type)|nimbusmon|consolas|menlo|cmtt", re.I)
_SENTENCE_END = tuple(".!?:。！？：")


@dataclass(frozen=True)
class _Line:
    text: str
    size: float
    bold: bool
    height: float
    """Its place on the page, from the bottom."""
    typewriter: bool
    cells: tuple[str, ...] = ()


def read(path: Path, ctx: Context) -> Parsed:
    import pypdf

    logging.getLogger("pypdf").setLevel(logging.ERROR)
    data = read_bytes(path)
    try:
        pages = [_lines(page) for page in pypdf.PdfReader(io.BytesIO(data)).pages]
    except pypdf.errors.FileNotDecryptedError:
        raise LladarError(f"{path}: this PDF needs a password. Save a copy without one.") from None
    except Exception as error:  # a damaged file makes pypdf raise almost anything
        raise LladarError(f"{path}: this is not a PDF, or it is damaged ({error}). Export it again.") from None
    blank = sum(not lines for lines in pages)
    if blank == len(pages):
        raise LladarError(f"{path}: this PDF has no text, so it is probably a scan. Run OCR on it first.")
    warning = f"{blank} of its {len(pages)} pages have no text. If they are scans, run OCR on it." if blank else ""
    return laid_out(_blocks(_without_margins(pages)), {"pages": len(pages)}, warning)


def _lines(page: PageObject) -> list[_Line]:
    if page.get_contents() is None:
        return []
    pieces: list[list[_Line]] = [[]]

    def visit(text: str, matrix: list[float], text_matrix: list[float], font: Any, size: float) -> None:
        scale = math.hypot(*text_matrix[2:4]) * math.hypot(*matrix[2:4])
        height = text_matrix[4] * matrix[1] + text_matrix[5] * matrix[3] + matrix[5]
        face = str((font or {}).get("/BaseFont", ""))
        bold, typewriter = "bold" in face.lower(), bool(_TYPEWRITER.search(face))
        for index, piece in enumerate(text.split("\n")):
            if index:
                pieces.append([])
            pieces[-1].append(_Line(piece, round(size * scale, 1), bold, height, typewriter))

    page.extract_text(visitor_text=visit)
    # Reading order keeps columns of prose apart; the laid-out text shows the gaps between a table's cells.
    laid = (line.strip() for line in page.extract_text(extraction_mode="layout").split("\n"))
    cells = {squeeze(line): tuple(re.split(" {3,}", _letters(line))) for line in laid}
    lines = []
    for line in pieces:
        if inked := [piece for piece in line if piece.text.strip()]:
            text, main = "".join(piece.text for piece in line), max(inked, key=lambda piece: len(piece.text))
            bold, row = all(piece.bold for piece in inked), cells.get(squeeze(text), ())
            typewriter = all(piece.typewriter for piece in inked)
            lines.append(_Line(squeeze(_letters(text)), main.size, bold, main.height, typewriter, row))
    return lines


def _letters(text: str) -> str:
    return _LOOKALIKE.sub(lambda glyph: unicodedata.normalize("NFKC", glyph[0]), text).translate(_RADICALS)


def _without_margins(pages: Sequence[Sequence[_Line]]) -> list[_Line]:
    """Every line but page numbers, and the headers and footers that most pages repeat."""

    def pattern(line: _Line) -> tuple[str, int]:
        return re.sub(r"\d+", "0", line.text), round(line.height)

    edges = Counter(key for lines in pages for key in {pattern(line) for line in (*lines[:2], *lines[-2:])})
    margins = {key for key, count in edges.items() if count > max(1, len(pages) / 2) or key[0] == "0"}
    return [line for lines in pages for line in lines if pattern(line) not in margins]


def _blocks(lines: Sequence[_Line]) -> Iterator[Block]:
    sizes: Counter[float] = Counter()
    for line in lines:
        sizes[line.size] += len(line.text)
    body = max(sizes, key=sizes.__getitem__, default=0)
    larger = sorted((size for size in sizes if size > 1.1 * body), reverse=True)
    # Some documents are in a typewriter's face throughout; in the others, it marks code.
    marks_code = sum(line.typewriter for line in lines) < 0.8 * len(lines)
    for run in _runs(lines):
        first, text = run[0], unwrap(line.text for line in run)
        if marks_code and first.size not in larger and all(line.typewriter for line in run):
            yield Block("code", "\n".join(line.text for line in run))
        elif len(run) > 1 and all(map(_is_row, run)):
            yield table(("",) * (len(run[-1].cells) - len(line.cells)) + line.cells for line in run)
        elif len(text) < 150 and (first.size in larger or (first.bold and not text.endswith((".", ":")))):
            yield Block(
                "heading", squeeze(text), 1 + (larger.index(first.size) if first.size in larger else len(larger))
            )
        elif bullet := BULLET.match(text):
            yield Block("list_item", text[bullet.end() :], 1)
        else:
            yield Block("paragraph", text)


def _is_row(line: _Line) -> bool:
    return len(line.cells) > 1 and not BULLET.match(line.text)


def _runs(lines: Sequence[_Line]) -> Iterator[list[_Line]]:
    """Lines grouped into the paragraphs, headings and tables that they belong to."""
    run: list[_Line] = []
    widths = sorted(len(line.text) for line in lines)
    for line in lines:
        if run and not _continues(run, line, widths[len(widths) * 9 // 10]):
            yield run
            run = []
        run.append(line)
    if run:
        yield run


def _continues(run: Sequence[_Line], line: _Line, full_width: int) -> bool:
    above = run[-1]
    if _is_row(above) and _is_row(line):
        # A header's corner cell is often empty.
        return len(line.cells) - len(above.cells) in ((0, 1) if len(run) == 1 else (0,))
    if (above.size, above.bold) != (line.size, line.bold) or BULLET.match(line.text):
        return False
    # An unfinished sentence runs on across wide spacing, and to the next column or page.
    wraps = line.text[0].islower() or (len(above.text) > 0.7 * full_width and not _is_row(line))
    if wraps and not above.text.endswith(_SENTENCE_END):
        return True
    if len(above.text) < 0.35 * full_width:  # the end of a paragraph, or of an item whose bullet is a drawing
        return False
    return 0 <= above.height - line.height < 1.7 * line.size and not _is_row(line) and not _is_row(above)
