"""Compares the documents with what a generation record kept of them, and follows each quote to where it is now."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from pathlib import PurePosixPath

from lladar_core import Case, Evidence, Json
from lladar_core.toolkit import shortened

from .outlines import span
from .pieces import Document, Heading, Piece, Unit, tight, words
from .rewording import is_common

Place = tuple[str, Heading]
"""A section, by today's name of its file."""
_ALIKE = 60
"""How similar, out of 100, a sentence is to the one that it took the place of."""
_TWIN = 80
"""And to one that it changed places with."""


def _shape(text: str) -> str:
    return re.sub(r"\d[\d,.]*", "0", tight(text))


class Changes:
    """`hashes` has every file of today. `read` is called for those that differ, and gives None for a broken one."""

    def __init__(
        self, before: Sequence[Json], hashes: Mapping[str, str], read: Callable[[str], Document | None]
    ) -> None:
        self.before = {about["file"]: about for about in before}
        self.names = {file: file for file in self.before if file in hashes}
        """Today's name of each earlier file that is still there."""
        self._pair(hashes, lambda about: [about.get("sha256")], lambda name: [hashes[name]])
        self.same = {new: old for old, new in self.names.items() if self.before[old].get("sha256") == hashes[new] != ""}
        self.documents = {name: found for name in hashes if name not in self.same and (found := read(name))}
        self.unreadable = hashes.keys() - self.same.keys() - self.documents.keys()
        self._pair(hashes, lambda about: _tails(about["file"]), _tails)
        self._pair(
            self.documents,
            lambda about: [key for section in about.get("sections", ()) for key in section["keys"].split()],
            lambda name: [piece.key for piece in self.documents[name].pieces],
        )
        self._keys = {
            file: [section["keys"].split() for section in about.get("sections", ())]
            for file, about in self.before.items()
            if self.names.get(file) not in self.same
        }

    def _pair(
        self,
        today: Mapping[str, object],
        old: Callable[[Json], Sequence[object]],
        new: Callable[[str], Sequence[object]],
    ) -> None:
        """Take a file that is missing for the new one with which it has most in common."""
        if not (missing := [file for file in self.before if file not in self.names]):
            return
        taken = set(self.names.values())
        holders: dict[object, list[str]] = {}
        for name in today:
            for trait in () if name in taken else set(new(name)):
                holders.setdefault(trait, []).append(name)
        scores: Counter[tuple[str, str]] = Counter()
        for file in missing:
            scores.update((file, name) for trait in old(self.before[file]) if trait for name in holders.get(trait, ()))
        for (file, name), _ in scores.most_common():
            if file not in self.names and name not in taken:
                self.names[file] = name
                taken.add(name)

    @cached_property
    def _were(self) -> Counter[tuple[Place, str]]:
        return Counter(
            (self._home(file, number), key)
            for file, sections in self._keys.items()
            for number, keys in enumerate(sections)
            for key in keys
        )

    @cached_property
    def _sections(self) -> dict[Place, list[Piece]]:
        sections: dict[Place, list[Piece]] = {}
        for document in self.documents.values():
            for pieces in document.sections:
                sections.setdefault(_place(pieces[0]), []).extend(pieces)
        return sections

    @cached_property
    def _are(self) -> dict[tuple[Place, str], list[Piece]]:
        pieces: dict[tuple[Place, str], list[Piece]] = {}
        for place, section in self._sections.items():
            for piece in section:
                pieces.setdefault((place, piece.key), []).append(piece)
        return pieces

    @cached_property
    def _arrived(self) -> dict[Piece, None]:
        """The pieces that are not where they were: moved, edited or new."""
        return dict.fromkeys(piece for at, pieces in self._are.items() for piece in pieces[self._were[at] :])

    @cached_property
    def _arrived_units(self) -> dict[str, list[Unit]]:
        units: dict[str, list[Unit]] = {}
        for piece in self._arrived:
            for unit in self._units(piece):
                units.setdefault(unit.key, []).append(unit)
        return units

    def _units(self, piece: Piece) -> list[Unit]:
        return self.documents[piece.passage.file].units(piece)

    def _home(self, file: str, section: int) -> Place:
        return self.names.get(file, ""), tuple(self.before[file]["sections"][section]["heading"])

    def new_pieces(self) -> Iterator[Piece]:
        """Those whose text was nowhere before, or is there once more."""
        left: Counter[str] = Counter()
        for at, count in self._were.items():
            left[at[1]] += max(0, count - len(self._are.get(at, ())))
        # Of a record with no sections, only the lengths tell.
        lengths = {(self.names.get(file), a["characters"]) for file, a in self.before.items() if "sections" not in a}
        for piece in self._arrived:
            left[piece.key] -= 1
            file = piece.passage.file
            if left[piece.key] < 0 and (file, len(self.documents[file].source.text)) not in lengths:
                yield piece

    def checked(self, case: Case) -> Case:
        """The case with its evidence where it is now, or marked stale."""
        found = [self.follow(evidence, case.question) for evidence in case.evidence]
        if None in found:
            lost = case.evidence[found.index(None)]
            if lost.file not in self.names:
                return replace(case, stale=f"{lost.file} is gone. It said: “{shortened(lost.quote)}”")
            return replace(case, stale=f"{lost.file} has changed where it said: “{shortened(lost.quote)}”")
        evidence = tuple(filter(None, found))
        return case if evidence == case.evidence else replace(case, evidence=evidence)

    def follow(self, evidence: Evidence, question: str = "") -> Evidence | None:
        name = self.names.get(evidence.file, "")
        if evidence.file not in self.before or name in self.same:
            return evidence if name in ("", evidence.file) else replace(evidence, file=name)
        if not (anchors := self.before[evidence.file].get("quoted", {}).get(span(evidence))):
            return self._as_written(evidence, name)
        units = [self._unit(evidence.file, *anchor) for anchor in anchors]
        pieces = [unit.piece for unit in units if unit]
        if len(pieces) < len(units) or self._lost_its_name(evidence.heading, pieces[0], question):
            return None
        passages = [piece.passage for piece in pieces if piece.passage.file == pieces[0].passage.file]
        start, end = min(passage.start for passage in passages), max(passage.end for passage in passages)
        text = self.documents[passages[0].file].source.text
        start, end = _find(evidence.quote, text, start, end) or (start, end)
        return Evidence(passages[0].file, passages[0].heading, start, end, text[start:end], evidence.header)

    def _unit(self, file: str, section: int, number: int, key: str) -> Unit | None:
        """The same words elsewhere do not count if they were there all along: they are about something else."""
        home, keys = self._home(file, section), self._keys[file][section]
        stayed = self._are.get((home, keys[number]), [])
        if len(stayed) < self._were[home, keys[number]]:
            # One of several alike has gone. What stands before each tells them apart.
            stayed = [piece for piece in stayed if self._key_before(piece) == (keys[number - 1] if number else "")]
        else:
            stayed = stayed[keys[:number].count(keys[number]) :]
        if unit := next((unit for piece in stayed for unit in self._units(piece) if unit.key == key), None):
            return unit
        arrived = self._arrived_units.get(key, ())
        moved = min(arrived, key=lambda u: (_place(u.piece) != home, u.piece.passage.file != home[0]), default=None)
        if moved is None or _place(moved.piece) == home:
            return moved
        from rapidfuzz import fuzz

        # Nor does a sentence that changed places with one like it, such as the price of another plan.
        for other in self._arrived_in(home):
            exchanged = self._were[_place(moved.piece), other.piece.key] and fuzz.ratio(other.text, moved.text) > _TWIN
            if exchanged or _shape(other.text) == _shape(moved.text):
                return None
        return moved

    def _key_before(self, piece: Piece) -> str:
        return self.documents[piece.passage.file].sections[piece.section][piece.number - 1].key if piece.number else ""

    def _arrived_in(self, place: Place) -> list[Unit]:
        return [
            unit for piece in self._sections.get(place, ()) if piece in self._arrived for unit in self._units(piece)
        ]

    def _lost_its_name(self, heading: Heading, piece: Piece, question: str) -> bool:
        """Whether the question has a word from a heading that has since been given another."""
        if heading == piece.passage.heading:
            return False
        borrowed = {word.casefold() for word in words(question)[1:] if not (word.islower() and is_common(word))}
        borrowed &= set(words(" ".join(heading).casefold()))
        borrowed -= set(words(" ".join([*piece.passage.heading, piece.text]).casefold()))
        document = self.documents[piece.passage.file]
        forms = ((word, f"{word}s", word.removesuffix("s")) for word in borrowed)
        return any(form[0][0].isdigit() or not any(word in document.vocabulary for word in form) for form in forms)

    def _as_written(self, evidence: Evidence, name: str) -> Evidence | None:
        """Of a quote with no anchors, only its own words and its heading are known."""
        own = self.documents.get(name)
        home = [passage for passage in own.source.passages if passage.heading == evidence.heading] if own else []
        stretches = [(own, home[0].start, home[-1].end)] if own and home else []
        if not any(_shape(evidence.quote) in _shape(passage.text) for passage in home):
            others = sorted(self.documents.values(), key=lambda document: document is not own)
            stretches += [(document, 0, len(document.source.text)) for document in others]
        for document, low, high in stretches:
            if found := _find(evidence.quote, document.source.text, low, high):
                heading = next((passage.heading for passage in document.between(*found)), evidence.heading)
                return Evidence(document.source.file, heading, *found, document.source.text[slice(*found)])
        return None

    def successor(self, evidence: Evidence) -> Unit | None:
        """The sentence or row that has taken the place of a stale quote."""
        from rapidfuzz import fuzz

        name = self.names.get(evidence.file, "")
        if name not in self.documents:
            return None
        heading = tuple(title for title in evidence.heading if title != self.before[evidence.file]["title"])
        pieces = (piece for piece in self.documents[name].pieces if piece in self._arrived)
        units = self._arrived_in((name, heading)) or [unit for piece in pieces for unit in self._units(piece)]
        said = " ".join(words(evidence.quote))

        def likeness(unit: Unit) -> tuple[float, float]:
            text = " ".join(words(unit.text))
            return fuzz.token_set_ratio(said, text), fuzz.ratio(said, text)

        best = max(units, key=likeness, default=None)
        return best if best and likeness(best)[0] >= _ALIKE else None


def _place(piece: Piece) -> Place:
    return piece.passage.file, piece.heading


def _tails(file: str) -> list[tuple[str, ...]]:
    """The name without its extension, with more and more of its folders."""
    path = PurePosixPath(file)
    parts = (*path.parts[:-1], path.stem)
    return [parts[cut:] for cut in range(len(parts))]


def _find(quote: str, text: str, start: int, end: int) -> tuple[int, int] | None:
    """Where a quote stands, however it is wrapped; not as a part of a longer number, and not struck out."""
    pattern = r"\s*".join(map(re.escape, quote.split()))
    before, after = (r"(?<![\d~])(?<!\d[.,])", r"(?![.,]?\d|~)")
    found = re.compile(before + pattern + after * quote[-1:].isdigit()).search(text, start, end)
    return found.span() if found else None
