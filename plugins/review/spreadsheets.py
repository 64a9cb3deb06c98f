"""Writes rows of cells, so that a spreadsheet shows each text and runs none."""

import csv
import io
import re
from collections.abc import Iterable, Sequence
from typing import Any

from lladar_core import LladarError
from lladar_core.toolkit import guarded

Grid = Iterable[Sequence[Any]]
_LONGEST_CELL = 32_767
_NUMBER = re.compile(r"[+-][0-9]+(?:[.,][0-9]+)?")


def as_csv(grid: Grid) -> bytes:
    def safe(cell: object) -> object:
        return guarded(cell) if isinstance(cell, str) and not _NUMBER.fullmatch(cell) else cell

    text = io.StringIO()
    csv.writer(text).writerows(map(safe, row) for row in grid)
    return text.getvalue().encode("utf-8-sig")  # Excel takes a file with no BOM for the local code page.


def as_workbook(grid: Grid, title: str, *, exact: bool = False) -> bytes:
    """A cell cannot hold a control character. It is replaced, or refused where the text must stay `exact`."""
    from openpyxl import Workbook
    from openpyxl.cell.cell import ILLEGAL_CHARACTERS_RE

    workbook, data = Workbook(), io.BytesIO()
    sheet = workbook.worksheets[0]
    sheet.title, sheet.freeze_panes = title, "A2"
    for number, row in enumerate(grid, 1):
        for column, value in enumerate(row, 1):
            cell = sheet.cell(number, column)
            if not isinstance(value, str):
                cell.value = value
            elif len(value) > _LONGEST_CELL or (exact and ILLEGAL_CHARACTERS_RE.search(value)):
                raise LladarError(
                    "A workbook's cell cannot hold one of these texts as it is. Save them as .jsonl or .csv."
                )
            else:
                cell.value = ILLEGAL_CHARACTERS_RE.sub("\ufffd", value)
                cell.data_type = "s"  # or `=2+3` would be a formula
    workbook.save(data)
    return data.getvalue()
