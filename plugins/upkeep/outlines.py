"""What a generation record keeps of each document, and the coverage that follows from it."""

from __future__ import annotations

import bisect
from collections.abc import Iterable, Sequence

from lladar_core import Case, Evidence, Json

from .pieces import Document

Anchor = tuple[int, int, str]
"""A quoted unit: its section's number, its piece's number there, and its key."""


def outline(document: Document, quotes: Iterable[Evidence] = ()) -> Json:
    source = document.source
    sections = [
        {
            "heading": list(pieces[0].heading),
            "start": pieces[0].passage.start,
            "end": pieces[-1].passage.end,
            "keys": " ".join(piece.key for piece in pieces),
        }
        for pieces in document.sections
    ]
    quoted = {
        span(evidence): [(unit.piece.section, unit.piece.number, unit.key) for unit in document.quoted(evidence)]
        for evidence in quotes
    }
    about = {"file": source.file, "title": source.title, "characters": len(source.text)}
    return about | {"sha256": source.sha256, "sections": sections, "quoted": quoted}


def span(evidence: Evidence) -> str:
    return f"{evidence.start}-{evidence.end}"


def coverage(outlines: Sequence[Json], cases: Iterable[Case]) -> Json | None:
    """None where the questions do not say what they come from."""
    if not outlines:
        return None
    ends = {about["file"]: [section["end"] for section in about.get("sections", ())] for about in outlines}
    sections = {about["file"]: about.get("sections", ()) for about in outlines}
    asked: dict[str, set[int]] = {file: set() for file in ends}
    questions = dict.fromkeys(ends, 0)
    cited = False
    for case in cases:
        cited = cited or bool(case.evidence)
        quotes = [] if case.stale else [evidence for evidence in case.evidence if evidence.file in ends]
        for file in {evidence.file for evidence in quotes}:
            questions[file] += 1
        for evidence in quotes:
            first = bisect.bisect_right(ends[evidence.file], evidence.start)
            near = range(first, bisect.bisect_left(ends[evidence.file], evidence.end) + 1)
            own = sections[evidence.file]
            asked[evidence.file] |= {n for n in near if n < len(own) and own[n]["start"] < evidence.end}
    if not cited:
        return None
    gaps = []
    for about in outlines:
        file = about["file"]
        left = (section for number, section in enumerate(sections[file]) if number not in asked[file])
        unasked = [" > ".join(section["heading"]) or about["title"] for section in left]
        if unasked or not questions[file]:
            gaps.append({"file": file, "questions": questions[file], "unasked": unasked})
    return {
        "documents": len(outlines),
        "documents_asked": sum(map(bool, questions.values())),
        "sections": sum(map(len, sections.values())),
        "sections_asked": sum(map(len, asked.values())),
        "gaps": sorted(gaps, key=lambda gap: (bool(gap["questions"]), -len(gap["unasked"]))),
    }
