"""Reads users' files, as they really save them."""

from __future__ import annotations

import csv
import datetime
import io
import json
import re
import sys
import tomllib
import zipfile
from collections.abc import Collection, Iterator
from os import PathLike
from pathlib import Path
from typing import Any, NoReturn

from ..errors import LladarError
from ..model import Json, Row

StrPath = str | PathLike[str]
MAX_FILE_BYTES = 2**30
MAX_LINE_CHARACTERS = 2**24
_HEADER_SEARCH_ROWS = 30
_ENCODINGS = (
    *("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"),
    *("big5", "gb18030", "cp932", "cp949", "cp1252"),
)
_SURROGATE_ESCAPE = re.compile(r"\\u[dD][89a-fA-F]")


class Numeral(str):
    """A JSON number, as it was written: `5.10` does not become `5.1`."""


def read_bytes(path: StrPath) -> bytes:
    try:
        if Path(path).stat().st_size > MAX_FILE_BYTES:
            raise LladarError(f"{path}: the file is over the limit of {MAX_FILE_BYTES >> 20} MiB. Split it.")
        return Path(path).read_bytes()
    except OSError as error:
        raise LladarError(f"{path}: cannot read it: {error.strerror}. Check the path.") from None


def read_text(path: StrPath) -> str:
    """The file's text, whatever its encoding, with `\\n` line ends."""
    import chardet

    data = read_bytes(path)
    encoding = chardet.detect(data, max_bytes=len(data) + 1, include_encodings=_ENCODINGS, compat_names=False)
    try:
        return io.TextIOWrapper(io.BytesIO(data), encoding["encoding"] or "utf-8").read()
    except UnicodeError:
        raise LladarError(f"{path}: this is not text in a known encoding. Save it as UTF-8.") from None


def read_toml(path: StrPath) -> Json:
    try:
        return tomllib.loads(read_text(path))
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise LladarError(f"{path}: not valid TOML: {error}. Correct it and try again.") from None


def read_json(path: StrPath) -> Any:
    return parse_json(read_text(path), str(path), decoder=_SHARING_DECODER)


def _refuse_constant(name: str) -> NoReturn:
    raise ValueError(f"{name} is not a JSON value")


def _refuse_repeats(pairs: list[tuple[str, Any]]) -> Json:
    fields = dict(pairs)
    if len(fields) != len(pairs):
        names = [name for name, _ in pairs]
        raise ValueError(f"the field {next(name for name in names if names.count(name) > 1)!r} appears twice")
    return fields


def _sharing_text(pairs: list[tuple[str, Any]]) -> Json:
    """A large evaluation repeats its questions, reasons and file names, and one copy of each is enough."""
    return _refuse_repeats([(name, sys.intern(value) if type(value) is str else value) for name, value in pairs])


_SHARING_DECODER = json.JSONDecoder(parse_constant=_refuse_constant, object_pairs_hook=_sharing_text)
_DECODER = json.JSONDecoder(parse_constant=_refuse_constant, object_pairs_hook=_refuse_repeats)
_LITERAL_DECODER = json.JSONDecoder(
    parse_constant=_refuse_constant, object_pairs_hook=_refuse_repeats, parse_float=Numeral
)


def parse_json(text: str, file: str, line: int | None = None, decoder: json.JSONDecoder = _DECODER) -> Any:
    try:
        value = decoder.decode(text)
        if _SURROGATE_ESCAPE.search(text):
            json.dumps(value, ensure_ascii=False).encode()
        return value
    except json.JSONDecodeError as error:
        line, cause = line or error.lineno, f"not valid JSON: {error.msg} at column {error.colno}"
    except UnicodeEncodeError:
        cause = "a \\u escape is half of a character"
    except RecursionError:
        cause = "the JSON is nested too deeply"
    except ValueError as error:
        cause = str(error)
    raise LladarError(f"{file}{f', line {line}' if line else ''}: {cause}. Correct it and try again.")


def read_rows(path: StrPath, columns: Collection[str] = (), *, numerals: bool = False) -> Iterator[Row]:
    """The rows of a JSONL, CSV, TSV or XLSX file.

    A table's header is the first row that has all of `columns`; its names become `lower_case` and its cells stay
    text. With `numerals`, a JSON fraction stays as it was written.
    """
    suffix = Path(path).suffix.lower()
    if suffix in (".xlsx", ".xlsm"):
        return _below_header({sheet.title: _sheet_cells(sheet) for sheet in _sheets(path)}, str(path), columns)
    if suffix in (".csv", ".tsv"):
        return _below_header({"": _csv_cells(path, columns)}, str(path), columns)
    if suffix in (".xls", ".ods", ".numbers"):
        raise LladarError(f"{path}: {suffix} files are not read. Save it as .xlsx or .csv.")
    return _json_lines(path, _LITERAL_DECODER if numerals else _DECODER)


def _json_lines(path: StrPath, decoder: json.JSONDecoder) -> Iterator[Row]:
    file = str(path)
    for number, line in enumerate(read_text(path).split("\n"), 1):
        if len(line) > MAX_LINE_CHARACTERS:
            raise LladarError(f"{file}, line {number}: over the limit of {MAX_LINE_CHARACTERS:,} characters a line.")
        if not line or line.isspace():
            continue
        if line.strip() in ("[", "{"):
            raise LladarError(f"{file}, line {number}: this is indented JSON, not JSONL. Put each record on one line.")
        fields = parse_json(line, file, number, decoder)
        if not isinstance(fields, dict):
            raise LladarError(f"{file}, line {number}: not a JSON object. Put one {{...}} record on each line.")
        yield Row(fields, file, number)


Cells = Iterator[tuple[int, list[str]]]


def _column_name(cell: str) -> str:
    return re.sub(r"[\s_-]+", "_", cell.strip().lower())


def _csv_cells(path: StrPath, columns: Collection[str]) -> Cells:
    lines = io.StringIO(read_text(path)).readlines()
    # The separator is read off the header alone: a title or the prose in cells would mislead.
    top = [line for line in lines[:_HEADER_SEARCH_ROWS] if line.strip()]
    header = next((line for line in top if all(name in _column_name(line) for name in columns)), "")
    try:
        separator = csv.Sniffer().sniff(header, delimiters=",;\t|").delimiter
    except csv.Error:
        separator = ","  # one column
    csv.field_size_limit(MAX_LINE_CHARACTERS)
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True)
    start = 1
    try:
        for cells in reader:
            yield start, cells
            start = reader.line_num + 1
    except csv.Error as error:
        raise LladarError(f"{path}, line {start}: not valid CSV: {error}. Check the quotes in that row.") from None


def _sheets(path: StrPath) -> list[Any]:
    import openpyxl

    data = io.BytesIO(read_bytes(path))
    try:
        if sum(member.file_size for member in zipfile.ZipFile(data).infolist()) > MAX_FILE_BYTES:
            raise LladarError(f"{path}: unpacked, it is over the limit of {MAX_FILE_BYTES >> 20} MiB. Split it.")
        sheets = openpyxl.load_workbook(data, read_only=True, data_only=True).worksheets
        return [sheet for sheet in sheets if sheet.sheet_state == "visible"]
    except (zipfile.BadZipFile, KeyError, ValueError) as error:
        raise LladarError(f"{path}: not a readable workbook ({error}). Save it again as .xlsx or .csv.") from None


def _sheet_cells(sheet: Any) -> Cells:
    sheet.reset_dimensions()  # Some writers record a wrong size, which would cut rows off.
    for number, row in enumerate(sheet.iter_rows(), 1):
        yield number, [_cell_text(cell) for cell in row]


def _cell_text(cell: Any) -> str:
    value = cell.value
    if value is None:
        return ""
    if isinstance(value, datetime.datetime) and value.time() == datetime.time():
        return value.date().isoformat()
    if isinstance(value, int | float) and not isinstance(value, bool):
        if re.fullmatch("00+", cell.number_format) and value == int(value):  # a postcode, say
            return str(int(value)).zfill(len(cell.number_format))
        return f"{value * 100:.15g}%" if "%" in cell.number_format else f"{value:.15g}"
    return str(value)


def _below_header(sheets: dict[str, Cells], file: str, columns: Collection[str]) -> Iterator[Row]:
    headers = {title: header for title, rows in sheets.items() if (header := _header(rows, columns))}
    if not headers:
        wanted = f" with the columns {', '.join(columns)}" if columns else ""
        raise LladarError(f"{file}: found no header row{wanted}. Add one at the top.")
    first, *others = headers
    if others and columns:
        raise LladarError(f"{file}: both sheets {first!r} and {others[0]!r} have the columns. Join them, or hide one.")
    number, names = headers[first]
    yield from _named(sheets[first], names, file, number)


def _header(rows: Cells, columns: Collection[str]) -> tuple[int, list[str]] | None:
    for number, cells in rows:
        names = [_column_name(cell) for cell in cells]
        if any(names) and set(columns) <= set(names):
            return number, names
        if number > _HEADER_SEARCH_ROWS:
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
        if any(cell.strip() for cell in cells) and [_column_name(cell) for cell in cells] != names:
            padded = cells + [""] * (len(names) - len(cells))
            fields = {name: cell.strip() for name, cell in zip(names, padded, strict=False) if name}
            yield Row(fields, file, number, tabular=True)
