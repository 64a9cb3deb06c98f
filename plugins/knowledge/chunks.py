"""Chooses where to cut a document into chunks."""

from __future__ import annotations

import bisect
import itertools
import re
from collections.abc import Iterator, Sequence

from lladar_core import Source
from lladar_core.services.sentences import Sentences

_INK = re.compile(r"\S")
_WORD_START = re.compile(r"\s+(?=\S)")


def spans(source: Source, size: int, overlap: int, sentences: Sentences) -> Iterator[tuple[int, int]]:
    """Offsets of stretches of at most `size` characters, cut at a heading, passage, sentence or word if possible.

    Neighbours share at most `overlap` characters, and none across a heading.
    """
    text, passages = source.text, source.passages
    headings = [passage.start for passage in passages if passage.kind == "heading"]
    bodies = [b.start for a, b in itertools.pairwise(passages) if a.kind != "heading"]
    # A list, a table or code stays with the line that introduces it, where the size allows.
    whole = [
        b.start
        for a, b in itertools.pairwise(passages)
        if a.kind != "heading" and not b.lead and not a.plain.endswith((":", "："))
    ]
    start, last = passages[0].start, passages[-1].end

    def breaks(low: int, high: int) -> Sequence[int]:
        window = text[start : high + 1]
        ends = (start + end for _, end in sentences.spans(window)[:-1])
        starts = [word.start() for end in ends if (word := _INK.search(text, end))]
        return _between(starts, low, high) or [gap.end() for gap in _WORD_START.finditer(text, low, high + 1)]

    while last - start > size:
        low, high = start + max(size // 2, overlap) + 1, start + size
        section = _between(headings, low, high)
        intact = section or _between(whole, start + max(size // 5, overlap) + 1, high)
        end = (intact or _between(bodies, low, high) or breaks(low, high) or [high])[-1]
        if piece := text[start:end].rstrip():
            yield start, start + len(piece)
        start = end if section else (breaks(end - overlap, end - 1) or [end - overlap])[0]
    yield start, last


def _between(offsets: Sequence[int], low: int, high: int) -> Sequence[int]:
    return offsets[bisect.bisect_left(offsets, low) : bisect.bisect_right(offsets, high)]
