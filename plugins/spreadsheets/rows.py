"""Finds a table's header, and names the cells below it."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterator
from functools import partial
from pathlib import Path

from lladar_core import LladarError, Row

from . import delimited, workbook
from .delimited import HEADER_SEARCH_ROWS, Cells


def read(path: Path, columns: Collection[str]) -> Iterator[Row]:
    if path.suffix.lower() in delimited.SUFFIXES:
        sheets = {"": delimited.cells(path, partial(_is_header, columns) if columns else None)}
    else:
        sheets = {sheet.title: sheet.records() for sheet in workbook.sheets(path)}
    headers = {title: header for title, rows in sheets.items() if (header := _header(rows, columns))}
    if not headers:
        wanted = f" with the columns {', '.join(columns)}" if columns else ""
        raise LladarError(f"{path}: found no header row{wanted}. Add one at the top.")
    first, *others = headers
    if others and columns:
        raise LladarError(f"{path}: both sheets {first!r} and {others[0]!r} have the columns. Join them, or hide one.")
    number, names = headers[first]
    yield from _named(sheets[first], names, str(path), number)


def _names(cells: list[str]) -> list[str]:
    return [re.sub(r"[\s_-]+", "_", cell.strip().lower()) for cell in cells]


def _is_header(columns: Collection[str], cells: list[str]) -> bool:
    return any(names := _names(cells)) and set(columns) <= set(names)


def _header(rows: Cells, columns: Collection[str]) -> tuple[int, list[str]] | None:
    for number, cells in rows:
        if _is_header(columns, cells):
            return number, _names(cells)
        if number > HEADER_SEARCH_ROWS:
            break
    return None


def _named(rows: Cells, names: list[str], file: str, header_line: int) -> Iterator[Row]:
    if repeated := next((name for name in names if name and names.count(name) > 1), None):
        raise LladarError(f"{file}, line {header_line}: the column {repeated!r} appears twice. Rename one.")
    for number, cells in rows:
        if any(cell.strip() for cell in cells[len(names) :]):
            raise LladarError(
                f"{file}, line {number}: more cells than the header has. Quote any text that holds the separator."
            )
        if any(cell.strip() for cell in cells) and _names(cells) != names:
            padded = cells + [""] * (len(names) - len(cells))
            fields = {name: cell.strip() for name, cell in zip(names, padded, strict=False) if name}
            if name := next((name for name, cell in fields.items() if cell == workbook.UNCALCULATED), None):
                raise workbook.uncalculated(f"{file}, line {number}: {name}")
            yield Row(fields, file, number, tabular=True)
