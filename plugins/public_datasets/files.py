"""A dataset's files, as the hub serves them or as a user saved them."""

from __future__ import annotations

import gzip
import io
import shutil
import tempfile
import zlib
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from lladar_core import LladarError, Row, read_rows
from lladar_core.toolkit import read_bytes, read_json, read_text


class _Record(Row):
    """A row of a file that has no line for each."""

    @property
    def where(self) -> str:
        return f"{self.file}, row {self.line}"


def rows_of(path: Path, name: str, columns: Sequence[str]) -> list[Row]:
    """`name` is what the user calls the file: a download is read from a cache or a temporary folder."""
    try:
        rows = [replace(row, file=name) for row in _read(path, columns)]
    except LladarError as error:
        raise LladarError(str(error).replace(str(path), name)) from None
    if not rows:
        raise LladarError(f"{name}: there is no row in it. Check that this is the right file.")
    return rows


def _read(path: Path, columns: Sequence[str]) -> list[Row]:
    suffix = path.suffix.lower()
    if suffix == ".gz":
        return _unpacked(path, columns)
    if suffix == ".parquet":
        return _records(path, _parquet(path))
    # The `datasets` library saves JSON lines as .json, and pandas saves a list.
    if suffix == ".json" and read_text(path).lstrip().startswith("["):
        return _records(path, read_json(path))
    return list(read_rows(path, columns))


def _unpacked(path: Path, columns: Sequence[str]) -> list[Row]:
    with tempfile.TemporaryDirectory() as folder:
        plain = Path(folder, path.stem)
        try:
            with gzip.open(io.BytesIO(read_bytes(path))) as packed, plain.open("wb") as stream:
                shutil.copyfileobj(packed, stream)
        except (OSError, EOFError, zlib.error) as error:
            raise LladarError(f"{path}: cannot unpack it: {error}. Download it again.") from None
        return rows_of(plain, str(path), columns)


def _parquet(path: Path) -> list[object]:
    from pyarrow import ArrowException, BufferReader, parquet

    try:
        return list(parquet.ParquetFile(BufferReader(read_bytes(path))).read().to_pylist())
    except (ArrowException, OSError):
        raise LladarError(f"{path}: this is not a whole Parquet file. Download it again.") from None


def _records(path: Path, records: Sequence[object]) -> list[Row]:
    rows: list[Row] = []
    for number, record in enumerate(records, 1):
        if not isinstance(record, dict):
            raise LladarError(f"{path}, row {number}: not a JSON object. Make each row a {{...}} record.")
        rows.append(_Record(record, str(path), number))
    return rows
