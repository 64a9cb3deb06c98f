"""A table's cells, for documents."""

from pathlib import Path

from . import delimited, workbook


class Reader:
    def read(self, path: Path) -> dict[str, list[list[str]]]:
        if path.suffix.lower() in delimited.SUFFIXES:
            return {"": [cells for _, cells in delimited.cells(path)]}
        return {sheet.title: [cells for _, cells in sheet.seen()] for sheet in workbook.sheets(path)}
