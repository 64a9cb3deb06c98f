"""Reads the files that we wrote ourselves. They can be very large, so their text is never in memory as a whole."""

from __future__ import annotations

import itertools
import json
from collections import deque
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from ..errors import LladarError
from ..model import Json, Row
from .reading import StrPath, json_rows, parse_json, read_lines, refuse_constant
from .schemas import schema_problem

_DECODER = json.JSONDecoder(parse_constant=refuse_constant)
_BATCH = 200
_STAND_IN = "-Infinity"


def read_sidecar(path: Path, schema: str) -> Iterator[Row]:
    """The checked rows of a JSONL sidecar; none if there is no such file."""
    for row in json_rows(read_lines(path, ours=True), str(path), _DECODER) if path.is_file() else ():
        if problem := schema_problem(row.fields, schema):
            raise LladarError(f"{row.where}: not a {schema} record ({problem}). Restore the file, or delete it.")
        yield row


def read_document(path: StrPath, trim: Callable[[Json], Json] | None = None) -> Any:
    """Any JSON. The one-line list elements that `json_document` writes are parsed early, and leave a stand-in.

    `trim` may drop from those what the caller will not read.
    """
    elements: deque[Json] = deque()

    def outline() -> Iterator[str]:
        for early, lines in itertools.groupby(read_lines(path, ours=True), _is_element):
            while batch := list(itertools.islice(lines, _BATCH)):
                if early and len(parsed := _elements(batch, str(path))) == len(batch):
                    elements.extend(map(trim, parsed) if trim else parsed)
                    batch = [f"{_STAND_IN},\n"] * len(batch)
                yield "".join(batch)

    def stood_for(name: str) -> Json:
        return elements.popleft() if name == _STAND_IN and elements else refuse_constant(name)

    return parse_json("".join(outline()), str(path), decoder=json.JSONDecoder(parse_constant=stood_for))


def _is_element(line: str) -> bool:
    return line.startswith('    {"') and line.endswith("},\n")


def _elements(lines: list[str], file: str) -> list[Json]:
    """The trials of a case repeat its text, and often their verdict, so neighbours share what is equal."""
    try:
        entries: list[Json] = parse_json(f"[{''.join(lines)[:-2]}]", file, decoder=_DECODER)
    except LladarError:  # The whole document's parser reports it, with its line.
        return []
    for before, entry in itertools.pairwise(entries):
        same_case = entry.get("record_index") == before.get("record_index")
        for name, value in entry.items():
            if (same_case or type(value) is str) and type(value) is type(old := before.get(name)) and value == old:
                entry[name] = old
    return entries
