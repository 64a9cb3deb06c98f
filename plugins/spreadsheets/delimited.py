"""Reads CSV and TSV."""

from __future__ import annotations

import contextlib
import csv
import itertools
import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

from lladar_core import LladarError
from lladar_core.toolkit import MAX_LINE_CHARACTERS, read_text

SUFFIXES = (".csv", ".tsv")
HEADER_SEARCH_ROWS = 30
Cells = Iterator[tuple[int, list[str]]]
"""Each row with its number."""
_HINT = re.compile(r'"?sep=([,;\t|])"?\s*', re.I)


def overlong(where: str) -> LladarError:
    return LladarError(f"{where}: a cell is over the limit of {MAX_LINE_CHARACTERS:,} characters. Shorten it.")


def cells(path: Path, is_header: Callable[[list[str]], bool] | None = None) -> Cells:
    lines = re.findall(r".*\n|.+", read_text(path))
    csv.field_size_limit(MAX_LINE_CHARACTERS)
    if lines and (hint := _HINT.fullmatch(lines[0])):
        separator, lines[0] = hint[1], "\n"
    else:
        separator = max(",\t;|", key=lambda separator: _fit(lines, separator, is_header))
        if _fit(lines, separator, is_header) == (1, 1):  # One column: its commas are text.
            separator = "\N{INFORMATION SEPARATOR ONE}"
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True)
    start = 1
    try:
        for row in reader:
            yield start, row
            start = reader.line_num + 1
    except csv.Error as error:
        if "field limit" in str(error):
            raise overlong(f"{path}, line {start}") from None
        raise LladarError(f"{path}, line {start}: not valid CSV: {error}. Check the quotes in that row.") from None


def _fit(lines: Sequence[str], separator: str, is_header: Callable[[list[str]], bool] | None) -> tuple[int, int]:
    """How well a separator reads the top of the file. A known header decides, since the prose in cells can mislead."""
    reader = csv.reader(lines[: 10 * HEADER_SEARCH_ROWS], delimiter=separator, skipinitialspace=True)
    rows: list[list[str]] = []
    with contextlib.suppress(csv.Error):  # The rows before it still count, and the real reading names the line.
        rows.extend(itertools.islice(reader, HEADER_SEARCH_ROWS + 1))
    if is_header:
        return next(((1, len(row)) for row in rows if is_header(row)), (0, 0))
    widths = Counter(len(row) for row in rows if len(row) > 1)
    return max(((count, width) for width, count in widths.items()), default=(0, 0))
