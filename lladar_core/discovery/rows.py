"""Reads a file of rows, through the plugin that claims its suffix."""

from collections.abc import Collection, Iterator
from pathlib import Path

from ..files.reading import StrPath, read_json_lines
from ..model import Row
from .catalog import Catalog


def read_rows(
    path: StrPath, columns: Collection[str] = (), *, numerals: bool = False, catalog: Catalog | None = None
) -> Iterator[Row]:
    """The rows of a JSONL, CSV, TSV or XLSX file.

    A table's header is the first row that has all of `columns`; its names become `lower_case` and its cells stay
    text. With `numerals`, a JSON fraction stays as it was written.
    """
    suffix = Path(path).suffix.lower()
    loader = None if suffix == ".jsonl" else (catalog or Catalog()).find("loaders", suffix)
    rows: Iterator[Row] = loader.load()(Path(path), columns) if loader else read_json_lines(path, numerals)
    return rows
