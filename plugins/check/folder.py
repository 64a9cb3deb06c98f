"""The files of a check's folder, and how those of an earlier check make way."""

from __future__ import annotations

import contextlib
import itertools
import shutil
from collections.abc import Sequence
from pathlib import Path

from lladar_core import Blocked
from lladar_core.toolkit import is_among, sidecar

DATASET, RESPONSES, EVALUATION = "dataset.jsonl", "responses.jsonl", "evaluation.json"
PROBES = "cue-"
COMPARISONS = ("comparison.json", "comparison.md")
REPORTS = ("report.md", "report.html")
_PREVIOUS = ".previous"
_SIDECARS = ("generation.json", "graph.json", "trials.jsonl", "cases.jsonl", "run.json", "journal")


def results_in(folder: Path, inputs: Sequence[Path]) -> list[Path]:
    """What an earlier check left, whatever its options were; but not what this one reads, nor the sidecars of that."""
    chains = (prefix + name for prefix in (PROBES, "") for name in (DATASET, RESPONSES, EVALUATION))
    names = [*REPORTS, *(COMPARISONS if (folder / COMPARISONS[0]).exists() else ()), *chains]
    if not any(folder.glob(f"{PROBES}*.jsonl.*")):  # Ours have sidecars.
        names = [name for name in names if not name.startswith(PROBES)]
    files = [file for name in names if not is_among(file := folder / name, inputs)]
    return [path for file in files for path in (file, *(sidecar(file, s) for s in _SIDECARS)) if path.is_file()]


def set_aside(results: Sequence[Path], folder: Path) -> Path:
    """They must not pass for the new results, and must not be lost before there are any."""
    place = next(place for n in itertools.count(1) if not (place := folder / _PREVIOUS / str(n)).exists())
    try:
        place.mkdir(parents=True)
        for path in results:
            path.rename(place / path.name)
    except OSError as error:
        raise Blocked(f"{folder}: cannot move the earlier results aside: {error.strerror}.") from None
    return place


def discard_earlier(folder: Path, inputs: Sequence[Path]) -> None:
    if not any(path.resolve().is_relative_to((folder / _PREVIOUS).resolve()) for path in inputs):
        for place in (folder / _PREVIOUS).glob("[0-9]*"):
            if any(map(_is_result, place.glob("*"))):
                shutil.rmtree(place, ignore_errors=True)
        with contextlib.suppress(OSError):  # It holds something else, or is not there.
            (folder / _PREVIOUS).rmdir()


def _is_result(path: Path) -> bool:
    return path.name.removeprefix(PROBES).startswith((*REPORTS, *COMPARISONS, DATASET, RESPONSES, EVALUATION))
