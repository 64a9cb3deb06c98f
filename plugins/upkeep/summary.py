"""The lines that a command prints on what an update changed, and on what the questions leave out."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from lladar_core import Json
from lladar_core.toolkit import counted, shortened

_SHOWN = 5


def of_update(update: Json) -> Iterator[str]:
    def said(case: Json) -> str:
        return f"{shortened(case['question'], 90)} ({shortened(case['expected_answer'], 40)})"

    def change(old: Json, new: Json) -> str:
        is_same = old["question"] == new["question"]
        return f"{said(old)} -> {shortened(new['expected_answer'], 40) if is_same else said(new)}"

    yield (
        f"Updated {update['of']}: {update['kept']:,} kept, {len(update['replaced']):,} stale and replaced, "
        f"{len(update['removed']):,} stale and removed, {len(update['added']):,} added."
    )
    changes = {
        "replaced": [change(entry["old"], entry["new"]) for entry in update["replaced"]],
        "removed": list(map(said, update["removed"])),
        "added": list(map(said, update["added"])),
    }
    for kind, lines in changes.items():
        yield from (f"  {kind}: {line}" for line in lines[: 2 * _SHOWN])
        yield from [f"  {kind}: {len(lines) - 2 * _SHOWN:,} more"] if lines[2 * _SHOWN :] else []


def of_coverage(coverage: Json) -> Iterator[str]:
    documents, sections = counted(coverage["documents"], "document"), counted(coverage["sections"], "section")
    of_sections = f", and {coverage['sections_asked']:,} of {sections}" if coverage["sections"] else ""
    yield f"The questions come from {coverage['documents_asked']:,} of {documents}{of_sections}."
    if files := [gap["file"] for gap in coverage["gaps"] if not gap["questions"]]:
        yield f"  Documents with no question: {_some(files)}"
    partial = [gap for gap in coverage["gaps"] if gap["questions"]]
    if unasked := [
        f"{shortened(name.rpartition(' > ')[2], 60)} ({gap['file']})" for gap in partial for name in gap["unasked"]
    ]:
        yield f"  Sections with no question: {_some(unasked)}"


def _some(names: Sequence[str]) -> str:
    return "; ".join(names[:_SHOWN]) + (f"; and {len(names) - _SHOWN:,} more" if names[_SHOWN:] else "")
