"""Notes where a dataset's documents are, and finds them there again."""

from __future__ import annotations

import os
from collections.abc import Sequence
from pathlib import Path

from lladar_core import Json


def noted(knowledge: Sequence[Path], folder: Path) -> list[list[str]]:
    """Each path from the dataset's folder, for a project that moves; and as given, for a dataset that moves alone."""

    def from_folder(path: Path) -> Path:
        start, end = folder.resolve(), Path(os.path.abspath(path))  # noqa: PTH100 - a link keeps its own name
        return Path(os.path.relpath(end, start)) if start.drive == end.drive else end

    return [[from_folder(path).as_posix(), path.as_posix()] for path in knowledge]


def found(record: Json, folder: Path) -> list[Path]:
    """Those of the files and folders that are still there."""
    names = [Path(source["file"]).parts for source in record.get("sources", ())]
    # A record that notes no place still names each document from the folder that was given.
    tops = dict.fromkeys(name[0] for name in names if name)
    places = record.get("knowledge") or [[top, f"../{top}", top] for top in tops]

    def is_known(path: Path) -> bool:
        files = (path.joinpath(*name[cut:]) for name in names for cut in range(len(name) + 1))
        return os.path.exists(path) and any(map(os.path.isfile, files))  # noqa: PTH110 - it never raises

    paths = []
    for *nearby, given in places:
        choices = [*(Path(os.path.normpath(folder.resolve() / place)) for place in nearby), Path(given)]
        # A folder whose files were all replaced is known by its own name.
        named = choices[:1] if Path(nearby[0]).name not in ("", "..") and os.path.isdir(choices[0]) else []  # noqa: PTH112
        paths += [*filter(is_known, choices), *named][:1]
    return paths
