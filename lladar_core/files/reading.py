"""Reads users' files, as they really save them."""

from __future__ import annotations

import io
import json
import re
import tomllib
from collections.abc import Iterable, Iterator
from os import PathLike
from pathlib import Path
from typing import Any, BinaryIO, NoReturn

from ..errors import LladarError
from ..model import Json, Row

StrPath = str | PathLike[str]
MAX_FILE_BYTES = 2**30
MAX_LINE_CHARACTERS = 2**24
_ENCODINGS = (
    *("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"),
    *("big5", "gb18030", "cp932", "cp949", "cp1252"),
)
_SURROGATE_ESCAPE = re.compile(r"\\u[dD][89a-fA-F]")


class Numeral(str):
    """A JSON number, as it was written: `5.10` does not become `5.1`."""


def read_bytes(path: StrPath, most: int = -1) -> bytes:
    try:
        if Path(path).stat().st_size > MAX_FILE_BYTES:
            raise LladarError(f"{path}: the file is over the limit of {MAX_FILE_BYTES >> 20} MiB. Split it.")
        with Path(path).open("rb") as stream:
            return stream.read(most)
    except OSError as error:
        raise LladarError(f"{path}: cannot read it: {error.strerror}. Check the path.") from None


def read_lines(path: StrPath, *, ours: bool = False) -> Iterator[str]:
    """A file's lines, whatever its encoding and line ends. JSON that we wrote is Unicode, and needs no guess."""
    if ours:
        encoding: str = json.detect_encoding(read_bytes(path, 4))
        stream: BinaryIO = Path(path).open("rb")  # noqa: SIM115
    else:
        import chardet

        stream = io.BytesIO(data := read_bytes(path))
        guess = chardet.detect(data, max_bytes=len(data) + 1, include_encodings=_ENCODINGS, compat_names=False)
        encoding = guess["encoding"] or "utf-8"
    try:
        with io.TextIOWrapper(stream, encoding) as lines:
            yield from lines
    except UnicodeError:
        raise LladarError(f"{path}: this is not text in a known encoding. Save it as UTF-8.") from None


def read_text(path: StrPath) -> str:
    """The file's text, with `\\n` line ends."""
    return "".join(read_lines(path))


def read_toml(path: StrPath) -> Json:
    try:
        return tomllib.loads(read_text(path))
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise LladarError(f"{path}: not valid TOML: {error}. Correct it and try again.") from None


def read_json(path: StrPath) -> Any:
    return parse_json(read_text(path), str(path))


def refuse_constant(name: str) -> NoReturn:
    raise ValueError(f"{name} is not a JSON value")


def _refuse_repeats(pairs: list[tuple[str, Any]]) -> Json:
    fields = dict(pairs)
    if len(fields) != len(pairs):
        names = [name for name, _ in pairs]
        raise ValueError(f"the field {next(name for name in names if names.count(name) > 1)!r} appears twice")
    return fields


_DECODER = json.JSONDecoder(parse_constant=refuse_constant, object_pairs_hook=_refuse_repeats)
_LITERAL_DECODER = json.JSONDecoder(
    parse_constant=refuse_constant, object_pairs_hook=_refuse_repeats, parse_float=Numeral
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


def read_json_lines(path: StrPath, numerals: bool = False) -> Iterator[Row]:
    return json_rows(read_lines(path), str(path), _LITERAL_DECODER if numerals else _DECODER)


def json_rows(lines: Iterable[str], file: str, decoder: json.JSONDecoder) -> Iterator[Row]:
    for number, line in enumerate(lines, 1):
        line = line.removesuffix("\n")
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
