"""Writes result files: whole or not at all, and never over an existing one unasked."""

from __future__ import annotations

import dataclasses
import json
import os
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from types import NoneType
from typing import Any

from ..errors import Blocked, LladarError
from ..model import Evidence, Message, Retrieved, ToolCall

Content = str | bytes | Iterable[str | bytes]


def _plain(value: Any) -> Any:
    if isinstance(value, Message | Retrieved | ToolCall):
        return {name: part for name in value.__slots__ if (part := getattr(value, name)) is not None}
    if isinstance(value, Evidence) and not value.header:
        return {name: getattr(value, name) for name in value.__slots__ if name != "header"}
    if dataclasses.is_dataclass(value):
        return {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}
    if isinstance(value, Mapping):
        return dict(value)
    if isinstance(value, Path):
        return value.as_posix()
    raise TypeError(f"a {type(value).__name__} cannot be saved as JSON")


to_json = json.JSONEncoder(
    ensure_ascii=False, check_circular=False, allow_nan=False, separators=(",", ":"), default=_plain
).encode


def as_plain(value: object) -> Any:
    """The value as it reads after being saved."""
    if type(value) in (str, int, bool, NoneType):  # Text stays the same object, which spares the memory.
        return value
    if isinstance(value, list | tuple):
        return [as_plain(element) for element in value]
    if isinstance(value, dict) and all(type(name) is str for name in value):
        return {name: as_plain(part) for name, part in value.items()}
    return json.loads(to_json(value)) if isinstance(value, str | int | float | dict) else as_plain(_plain(value))


def json_lines(rows: Iterable[object]) -> Iterator[str]:
    return (to_json(row) + "\n" for row in rows)


def json_document(document: Mapping[str, Any]) -> Iterator[str]:
    """Indented JSON, but with one line for each element of a top-level list, which keeps a large file quick."""
    for position, (name, value) in enumerate(document.items()):
        yield f"{',' if position else '{'}\n  {to_json(name)}: "
        if isinstance(value, list) and value:
            for index, element in enumerate(value):
                yield f"{',' if index else '['}\n    {to_json(element)}"
            yield "\n  ]"
        else:
            text = json.dumps(value, ensure_ascii=False, allow_nan=False, indent=2, default=_plain)
            yield text.replace("\n", "\n  ")
    yield "\n}\n" if document else "{}\n"


def sidecar(output: Path, suffix: str) -> Path:
    return Path(f"{output}.{suffix}")


def is_among(path: Path, others: Iterable[Path]) -> bool:
    """Whether it is one of these files, under any name or link."""
    return path.is_file() and any(other.is_file() and path.samefile(other) for other in others)


def protect(outputs: Iterable[Path], force: bool, inputs: Iterable[Path] = ()) -> None:
    """Refuse to go on if an output would replace an input, or any file without `force`."""
    inputs = list(dict.fromkeys(inputs))
    for path in outputs:
        if is_among(path, inputs):
            raise LladarError(f"{path} is an input of this command. Choose another --output.")
        if path.is_dir():
            raise LladarError(f"{path} is a directory. Give --output a file name.")
        if path.exists() and not force:
            raise LladarError(f"{path} already exists. Choose another --output, or add --force to replace it.")


def make_folder(folder: Path) -> None:
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise LladarError(f"{folder}: cannot create this folder: {error.strerror}. Choose another place.") from None


def publish(files: Mapping[Path, Content]) -> None:
    """Write every file in full before any of them takes its name."""
    drafts = {path: path.with_name(f".{path.name}.partial") for path in files}
    path = Path()
    try:
        for path, content in files.items():
            make_folder(path.parent)
            with drafts[path].open("wb") as stream:
                for piece in [content] if isinstance(content, str | bytes) else content:
                    stream.write(piece if isinstance(piece, bytes) else piece.encode(errors="replace"))
                stream.flush()
                os.fsync(stream.fileno())
        for path, draft in drafts.items():
            draft.replace(path)
    except OSError as error:
        raise write_failure(path, error) from None
    finally:
        for draft in drafts.values():
            if draft.exists():
                draft.unlink()


def write_failure(path: Path, error: OSError) -> Blocked:
    return Blocked(f"{path}: cannot write it: {error.strerror}. Free some space or check the permissions.")
