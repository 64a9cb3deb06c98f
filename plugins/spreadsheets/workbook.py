"""Reads XLSX."""

from __future__ import annotations

import bisect
import io
import warnings
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from lladar_core import LladarError
from lladar_core.toolkit import MAX_FILE_BYTES, MAX_LINE_CHARACTERS, read_bytes

from .delimited import Cells, overlong
from .formats import shown

UNCALCULATED = "\0formula"
"""Stands for a formula that was saved without its value."""
_MAX_SPAN = 50
_MAX_ROWS = 2**20
_TRUE = ("1", "true")
_RAISED = str.maketrans("0123456789", "⁰¹²³⁴⁵⁶⁷⁸⁹")


def uncalculated(where: str) -> LladarError:
    return LladarError(f"{where} is a formula with no saved value. Open the file in a spreadsheet program and save it.")


@contextmanager
def _reading(path: Path) -> Iterator[None]:
    try:
        yield
    except MemoryError:
        raise LladarError(f"{path}: there is not enough memory to read it. Split it.") from None
    except (zipfile.BadZipFile, zlib.error, LookupError, ValueError, TypeError, SyntaxError, OSError) as error:
        raise LladarError(
            f"{path}: not a readable workbook ({error}). Save it again as .xlsx or .csv, with no password."
        ) from None


def sheets(path: Path) -> list[Sheet]:
    if path.suffix.lower() not in (".xlsx", ".xlsm"):
        raise LladarError(f"{path}: {path.suffix.lower()} files are not read. Save it as .xlsx or .csv.")
    import openpyxl

    warnings.filterwarnings("ignore", module="openpyxl")  # about what it could not write back
    data = io.BytesIO(read_bytes(path))
    with _reading(path):
        if sum(member.file_size for member in zipfile.ZipFile(data).infolist()) > MAX_FILE_BYTES:
            raise LladarError(f"{path}: unpacked, it is over the limit of {MAX_FILE_BYTES >> 20} MiB. Split it.")
        book = openpyxl.load_workbook(data, read_only=True, data_only=True, rich_text=True)
        return [Sheet(path, sheet) for sheet in book.worksheets if sheet.sheet_state == "visible"]


class Sheet:
    def __init__(self, path: Path, sheet: Any) -> None:
        from openpyxl.cell.read_only import ReadOnlyCell
        from openpyxl.worksheet._reader import WorkSheetParser

        # openpyxl's own sheets either know no merges, or make an object for every place that one covers.
        class Parser(WorkSheetParser):
            def parse_cell(self, element: Any) -> Any:
                cell: Any = super().parse_cell(element)
                unsaved = cell["value"] is None and element.get("t") != "str" and element.find("{*}f") is not None
                cell["value"] = UNCALCULATED if unsaved else cell["value"]
                return ReadOnlyCell(sheet, **cell)

        book = sheet.parent
        dates = (book.epoch, book._date_formats, book._timedelta_formats)
        parser: Any = Parser(sheet._get_source(), sheet._shared_strings, True, *dates, rich_text=True)
        self.title: str = sheet.title
        self._path = path
        self._cells: list[tuple[int, list[Any]]] = []
        for count, (number, row) in enumerate(parser.parse(), 1):
            if count > _MAX_ROWS:
                raise LladarError(
                    f"{path}: the sheet {self.title!r} is over the limit of {_MAX_ROWS:,} rows. Split it."
                )
            if filled := [cell for cell in row if cell.value is not None]:
                self._cells.append((number, filled))
        self._merges: dict[int, list[Any]] = {}
        for merge in parser.merged_cells.mergeCell if parser.merged_cells else ():
            self._merges.setdefault(merge.min_row, []).append(merge)
        columns = (column for column in parser.column_dimensions.values() if column.get("hidden") in _TRUE)
        self._hidden_columns = {x for column in columns for x in range(int(column["min"]), int(column["max"]) + 1)}
        # A filter hides rows only for the moment.
        rows = {} if hasattr(parser, "auto_filter") and parser.auto_filter.filterColumn else parser.row_dimensions
        self._hidden_rows = {int(number) for number, row in rows.items() if row.get("hidden") in _TRUE}

    def records(self) -> Cells:
        """Every row, since each is a record. A cell that is merged downwards belongs to each of its rows."""
        for number, own in self._rows(as_document=False):
            yield number, [own.get(x, "") for x in range(1, max(own) + 1)]

    def seen(self) -> Cells:
        """Without what is hidden or struck out. One empty row or column stands for any gap."""
        rows, above = list(self._rows(as_document=True)), 0
        used = {x for _, own in rows for x in own}
        columns = sorted((used | {x - 1 for x in used}) - {0} - self._hidden_columns)
        for number, own in rows:
            if number > above + 1:
                yield number - 1, []
            above = number
            if number not in self._hidden_rows:
                seen = [own.get(x, "") for x in columns[: bisect.bisect(columns, max(own))]]
                if UNCALCULATED in seen:
                    raise uncalculated(f"{self._path}, sheet {self.title!r}: a cell of row {number}")
                yield number, seen

    def _rows(self, as_document: bool) -> Iterator[tuple[int, dict[int, str]]]:
        """The texts of each row that has any, by column."""
        merged: dict[int, tuple[str, int]] = {}
        for number, row in self._cells:
            with _reading(self._path):
                own = {cell.column: _text(cell, as_document) for cell in row}
            if any(len(text) > MAX_LINE_CHARACTERS for text in own.values()):
                raise overlong(f"{self._path}, sheet {self.title!r}, row {number}")
            for merge in self._merges.get(number, ()):
                last = min(merge.max_col, merge.min_col + _MAX_SPAN) if as_document else merge.min_col
                merged |= dict.fromkeys(range(merge.min_col, last + 1), (own.get(merge.min_col, ""), merge.max_row))
            merged = {x: entry for x, entry in merged.items() if number <= entry[1]}
            if any(own.values()):
                yield number, own | {x: text for x, (text, _) in merged.items()}


def _text(cell: Any, as_document: bool) -> str:
    if cell.value == UNCALCULATED:
        return UNCALCULATED
    if not isinstance(cell.value, list):
        return "" if as_document and cell.font.strike else shown(cell.value, cell.number_format)
    pieces = ((str(piece), getattr(piece, "font", None)) for piece in cell.value)
    return "".join(
        text.translate(_RAISED) if font and font.vertAlign == "superscript" else text
        for text, font in pieces
        if not (font and font.strike)
    )
