"""Cuts a document into pieces (passages and table rows) and those into units (sentences), each known by a key.

A key ignores markup, spacing and case. It includes what gives the words their meaning: a table's header, the line
that introduces a list, and the question that an FAQ's answer is for.
"""

from __future__ import annotations

import bisect
import hashlib
import itertools
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

from lladar_core import Evidence, Passage, Source
from lladar_core.services.sentences import Sentences

Heading = tuple[str, ...]
_QUOTES = str.maketrans("“”‘’–—", "\"\"''--")
_WORD = re.compile(r"[\u2e80-\u9fff]|[^\W_\u2e80-\u9fff]+")
_NO_LETTERS = re.compile(r"[\W_]+")


def words(text: str) -> list[str]:
    return _WORD.findall(text)


def tight(text: str) -> str:
    return "".join((text if text.isascii() else text.translate(_QUOTES)).casefold().split()).rstrip(".。")


def _key(context: str, text: str) -> str:
    return hashlib.blake2s(f"{tight(context)}\n{tight(text)}".encode(errors="replace"), digest_size=6).hexdigest()


@dataclass(slots=True, eq=False)
class Piece:
    passage: Passage
    heading: Heading
    """Less the document's title, which a section does not depend on."""
    section: int
    number: int
    """Its place in its section."""
    text: str
    context: str
    key: str


@dataclass(frozen=True, slots=True)
class Unit:
    piece: Piece
    text: str
    key: str


def _texts(passage: Passage, sentences: Sentences) -> Iterator[tuple[str, str]]:
    """The text and the context of each of a passage's pieces."""
    asked = [title for title in passage.heading[-1:] if title.endswith(("?", "？"))]
    context = "".join(asked + (sentences.split(passage.lead)[-1:] if passage.lead.endswith((":", "：")) else []))
    if len(passage.rows) < 2:
        yield passage.plain, context
    for row in passage.rows[1:]:
        cells = sorted(f"{name}: {cell}" for name, cell in zip(passage.rows[0], row, strict=False) if cell)
        yield " | ".join(cells), context


class Document:
    def __init__(self, source: Source, sentences: Sentences) -> None:
        self.source, self._sentences = source, sentences
        self.sections: list[list[Piece]] = []
        self._pieces: dict[int, list[Piece]] = {}
        self._units: dict[Piece, list[Unit]] = {}
        self._letters: dict[int, tuple[str, list[int], list[Unit]]] = {}
        self._passages = [passage for passage in source.passages if passage.kind != "heading"]
        self._ends = [passage.end for passage in self._passages]
        for number, (path, passages) in enumerate(itertools.groupby(self._passages, lambda p: p.heading)):
            heading = tuple(title for title in path if title != source.title)
            section: list[Piece] = []
            for passage in passages:
                for text, context in _texts(passage, sentences):
                    section.append(Piece(passage, heading, number, len(section), text, context, _key(context, text)))
                    self._pieces.setdefault(id(passage), []).append(section[-1])
            self.sections.append(section)

    @property
    def pieces(self) -> Iterator[Piece]:
        return itertools.chain.from_iterable(self.sections)

    @cached_property
    def vocabulary(self) -> set[str]:
        return set(words(f"{self.source.title} {self.source.text}".casefold()))

    def units(self, piece: Piece) -> list[Unit]:
        if piece not in self._units:
            texts = [] if piece.passage.kind in ("table", "code") else self._sentences.split(piece.text)
            self._units[piece] = [Unit(piece, text, _key(piece.context, text)) for text in texts or [piece.text]]
        return self._units[piece]

    def between(self, start: int, end: int) -> list[Passage]:
        first = bisect.bisect_right(self._ends, start)
        touched = self._passages[first : bisect.bisect_left(self._ends, end) + 1]
        return [passage for passage in touched if passage.start < end]

    def quoted(self, evidence: Evidence) -> list[Unit]:
        """The whole sentences and rows that a quote touches."""
        return [
            unit
            for passage in self.between(evidence.start, evidence.end)
            for unit in self._touched(passage, max(0, evidence.start - passage.start), evidence.end - passage.start)
        ]

    def _touched(self, passage: Passage, start: int, end: int) -> Sequence[Unit]:
        """A quote has markup and a unit has none, so their letters are compared."""
        if id(passage) not in self._letters:
            units = [unit for piece in self._pieces[id(passage)] for unit in self.units(piece)]
            texts = map("".join, passage.rows) if passage.rows[1:] else ("", *(unit.text for unit in units))
            parts = [_NO_LETTERS.sub("", text) for text in texts]
            self._letters[id(passage)] = "".join(parts), list(itertools.accumulate(map(len, parts))), units
        (letters, offsets, units), quote = self._letters[id(passage)], passage.text[start:end]
        if quote == passage.text or len(units) == 1:
            return units
        wanted = _NO_LETTERS.sub("", quote)
        at = letters.find(wanted) if wanted else -1
        if at >= 0 and letters.find(wanted, at + 1) >= 0:
            earlier = _NO_LETTERS.sub("", passage.text[:start]).count(wanted)
            at = [found.start() for found in re.finditer(wanted, letters)][: earlier + 1][-1]
        if at >= 0:
            return units[max(0, bisect.bisect_right(offsets, at) - 1) : bisect.bisect_left(offsets, at + len(wanted))]
        # A link's address, say, is in the way.
        said = set(words(quote))
        own = [set(words(" ".join(row))) for row in passage.rows[1:]] or [set(words(unit.text)) for unit in units]
        most = max(len(said & other) for other in own)
        return [unit for unit, other in zip(units, own, strict=True) if other <= said or len(said & other) == most]
