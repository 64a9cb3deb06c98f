"""Writes rows of cells, so that a spreadsheet shows each text and runs none."""

import csv
import io
import re
from collections.abc import Iterable, Sequence

Grid = Iterable[Sequence[object]]
LONGEST_CELL = 32_767
_FORMULA = re.compile(r"'*(?:\s*[=+\-@＝＋－＠]|[\t\r])")
"""With any apostrophes of its own, so that a reader can always take one off."""
_NUMBER = re.compile(r"[+-][0-9]+(?:[.,][0-9]+)?")


def as_csv(grid: Grid) -> bytes:
    def guarded(cell: object) -> object:
        return f"'{cell}" if isinstance(cell, str) and _FORMULA.match(cell) and not _NUMBER.fullmatch(cell) else cell

    text = io.StringIO()
    csv.writer(text).writerows(map(guarded, row) for row in grid)
    return text.getvalue().encode("utf-8-sig")  # Excel takes a file with no BOM for the local code page.


def fits_a_workbook(cell: object) -> bool:
    from openpyxl.cell.cell import ILLEGAL_CHARACTERS_RE

    return not isinstance(cell, str) or (len(cell) <= LONGEST_CELL and not ILLEGAL_CHARACTERS_RE.search(cell))


def as_workbook(grid: Grid, title: str) -> bytes:
    from openpyxl import Workbook
    from openpyxl.cell.cell import ILLEGAL_CHARACTERS_RE

    workbook, data = Workbook(), io.BytesIO()
    sheet = workbook.worksheets[0]
    sheet.title, sheet.freeze_panes = title, "A2"
    for number, row in enumerate(grid, 1):
        sheet.append([ILLEGAL_CHARACTERS_RE.sub("\ufffd", cell) if isinstance(cell, str) else cell for cell in row])
        for column, value in enumerate(row, 1):
            if isinstance(value, str):
                sheet.cell(number, column).data_type = "s"  # or `=2+3` would be a formula
    workbook.save(data)
    return data.getvalue()
