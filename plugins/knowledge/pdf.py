"""Reads PDF, rebuilding headings, paragraphs, lists and tables from the size and place of each line."""

from __future__ import annotations

import io
import logging
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import pdfplumber
from pdfminer.pdfdocument import PDFPasswordIncorrect

from lladar_core import Context, LladarError
from lladar_core.toolkit import read_bytes

from .blocks import Block, Parsed, squeeze, table, unwrap
from .extracted import laid_out
from .pdf_lines import Line, lines_of
from .text import BULLET

_TOP_ROWS = 4
"""Within this many rows, a table has shown all its columns."""
_SENTENCE_END = tuple(".!?:。！？：")
_CLAUSE_NUMBER = re.compile(r"\(?\w{1,2}\)|\d+(?:\.\d+)*\.|[a-z]\.|[^\w$€£]")


def read(path: Path, ctx: Context) -> Parsed:
    logging.getLogger("pdfminer").setLevel(logging.ERROR)
    data, pages = read_bytes(path), []
    try:
        with pdfplumber.open(io.BytesIO(data)) as document:
            for page in document.pages:
                pages.append(lines_of(page))
                page.close()
    except Exception as error:  # a damaged file makes the parser raise almost anything
        if error.args and isinstance(error.args[0], PDFPasswordIncorrect):
            raise LladarError(f"{path}: this PDF needs a password. Save a copy without one.") from None
        raise LladarError(f"{path}: this is not a PDF, or it is damaged ({error}). Export it again.") from None
    blank = sum(not lines for lines in pages)
    if blank == len(pages):
        raise LladarError(f"{path}: this PDF has no text, so it is probably a scan. Run OCR on it first.")
    warning = f"{blank} of its {len(pages)} pages have no text. If they are scans, run OCR on it." if blank else ""
    return laid_out(_blocks(_without_margins(pages)), {"pages": len(pages)}, warning)


def _without_margins(pages: Sequence[Sequence[Line]]) -> list[Line]:
    """Every line but page numbers, and the headers and footers that most pages repeat."""

    def pattern(line: Line) -> tuple[str, int]:
        return re.sub(r"\d+", "0", line.text), round(line.first)

    edges = Counter(key for lines in pages for key in {pattern(line) for line in (*lines[:2], *lines[-2:])})
    margins = {key for key, count in edges.items() if count > max(1, len(pages) / 2) or key[0] == "0"}
    bodies = [[line for line in lines if line.rows or pattern(line) not in margins] for lines in pages]
    return [replace(line, opens_page=not index) for lines in bodies for index, line in enumerate(lines)]


def _blocks(lines: Sequence[Line]) -> Iterator[Block]:
    sizes: Counter[float] = Counter()
    for line in lines:
        sizes[line.size] += len(line.text)
    body = max(sizes, key=sizes.__getitem__, default=0)
    larger = sorted((size for size in sizes if size > 1.1 * body), reverse=True)
    # Some documents are in a typewriter's face throughout; in the others, it marks code.
    marks_code = sum(line.typewriter for line in lines) < 0.8 * len(lines)
    for run in _runs(lines):
        first, text = run[0], unwrap(line.text for line in run)
        if first.rows:
            # A table that goes on to the next page may repeat its header.
            yield table([first.rows[0], *(row for line in run for row in line.rows if row != first.rows[0])])
        elif marks_code and first.size not in larger and all(line.typewriter for line in run):
            yield Block("code", "\n".join(line.text for line in run))
        elif len(run) > 1 and all(map(_is_row, run)):
            yield table(_grid(run))
        elif len(text) < 150 and (first.size in larger or (first.bold and not text.endswith((".", ":")))):
            yield Block(
                "heading", squeeze(text), 1 + (larger.index(first.size) if first.size in larger else len(larger))
            )
        elif bullet := BULLET.match(text):
            yield Block("list_item", text[bullet.end() :], 1)
        else:
            yield Block("paragraph", text)


def _is_row(line: Line) -> bool:
    return len(line.cells) > 1 and not BULLET.match(line.text) and not _CLAUSE_NUMBER.fullmatch(line.cells[0])


def _is_next_row(run: Sequence[Line], line: Line) -> bool:
    widest = max(run[:_TOP_ROWS], key=lambda row: len(row.cells))
    # A header's corner cell is often empty.
    if len(line.cells) - len(widest.cells) in ((0, 1) if len(run) == 1 else (0,)):
        return True
    if not 0 < line.first - run[-1].last < 2.5 * line.size:
        return False
    if len(line.cells) < len(widest.cells):
        return bool(_places(line, widest))
    return len(run) < _TOP_ROWS and all(_places(row, line, is_top=row is run[0]) for row in run)


def _places(line: Line, full: Line, is_top: bool = False) -> list[int]:
    """The column of each cell of a row that has empty ones, or nothing if they do not line up.

    A cell at the top may be centred over several columns, so there only its start tells.
    """
    places = []
    for left, right in line.edges:
        offsets = ((left - start, right - end, (left + right - start - end) / 2) for start, end in full.edges)
        places += [x for x, off in enumerate(offsets) if min(map(abs, off[:1] if is_top else off)) < 3][:1]
    return places if len(set(places)) == len(line.cells) else []


def _grid(run: Sequence[Line]) -> Iterator[list[str]]:
    full = max(run, key=lambda line: len(line.cells))
    width = len(full.cells)
    for line in run:
        places = _places(line, full, is_top=line is run[0]) or range(width - len(line.cells), width)
        cells = dict(zip(places, line.cells, strict=True))
        yield [cells.get(x, "") for x in range(width)]


def _runs(lines: Sequence[Line]) -> Iterator[list[Line]]:
    """Lines grouped into the paragraphs, headings and tables that they belong to."""
    run: list[Line] = []
    widths = sorted(len(line.text) for line in lines)
    for line in lines:
        if run and not _continues(run, line, widths[len(widths) * 9 // 10]):
            yield run
            run = []
        run.append(line)
    if run:
        yield run


def _continues(run: Sequence[Line], line: Line, full_width: int) -> bool:
    above = run[-1]
    if above.rows or line.rows:
        return line.opens_page and [len(row) for row in line.rows[:1]] == [len(row) for row in above.rows[:1]]
    if _is_row(above) and _is_row(line):
        return _is_next_row(run, line)
    if (above.size, above.bold) != (line.size, line.bold) or BULLET.match(line.text):
        return False
    # An unfinished sentence runs on across wide spacing, and to the next column or page.
    wraps = line.text[0].islower() or (len(above.text) > 0.7 * full_width and not _is_row(line))
    if wraps and not above.text.endswith(_SENTENCE_END):
        return True
    if len(above.text) < 0.35 * full_width:  # the end of a paragraph, or of an item whose bullet is a drawing
        return False
    return 0 <= line.first - above.last < 1.7 * line.size and not _is_row(line) and not _is_row(above)
