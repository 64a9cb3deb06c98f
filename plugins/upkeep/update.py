"""Brings a dataset up to date: replaces stale cases, asks about new text, and keeps the rest as a person left it."""

from __future__ import annotations

import bisect
import itertools
import math
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from lladar_core import Case, Context, Evidence, Group, Json, LladarError, Passage, Skipped, Source, Sources
from lladar_core.toolkit import digest, load_format

from .changes import Changes
from .pieces import Document, Piece, Unit, tight

FORMAT = "records"
_IN_A_LINE = {"also_accepted": (), "checks": {}, "must_pass": False}


@dataclass(eq=False)
class _Slot:
    """One group of the earlier dataset."""

    cases: list[Case]
    successor: Unit | None = None
    replacement: Group | None = None

    @property
    def is_stale(self) -> bool:
        return any(case.stale for case in self.cases)


@dataclass(frozen=True)
class Earlier:
    path: Path
    cases: Sequence[Case]
    lines: Sequence[Json]
    deleted: Sequence[Case]
    """What a person took out, in this version of the dataset or an earlier one."""
    is_sample: bool
    """Whether `--count` cut it short."""
    generated: Mapping[str, str]
    """By fingerprint: each question as it was before a person reworded it."""


class Revision:
    def __init__(
        self,
        earlier: Earlier,
        sources: Sources,
        documents: Mapping[str, Document],
        changes: Changes,
        knowledge: Sequence[Path],
        ctx: Context,
    ) -> None:
        self.knowledge, self.fingerprint = knowledge, digest(earlier.lines)
        self._earlier, self._sources, self._documents, self._ctx = earlier, sources, documents, ctx
        self._codec = load_format(FORMAT, ctx)
        self._lines: dict[int, Json] = {}
        self._added: list[Group] = []
        groups: dict[str, list[Case]] = {}
        for case, line in zip(earlier.cases, earlier.lines, strict=True):
            groups.setdefault(case.group, []).append(kept := _as_kept(case, changes.checked(case), line))
            self._lines[id(kept)] = line
        self._slots = [_Slot(cases) for cases in groups.values()]
        deleted = map(changes.checked, earlier.deleted)
        self.deleted = [replace(case, evidence=()) if case.stale else case for case in deleted]
        settled = [*self.deleted, *(case for slot in self._slots if not slot.is_stale for case in slot.cases)]
        self._questions = {tight(case.question) for case in settled}
        self._asked = {unit for case in settled for unit in self._units(case.evidence)}
        self._open: dict[Unit, list[_Slot]] = {}
        for slot in filter(lambda slot: slot.is_stale, self._slots):
            quotes = (evidence for case in slot.cases if case.stale for evidence in case.evidence)
            lost = [evidence for evidence in quotes if not changes.follow(evidence, slot.cases[0].question)]
            slot.successor = next(filter(None, map(changes.successor, lost)), None)
            if slot.successor:
                self._open.setdefault(slot.successor, []).append(slot)
        self._new = set(changes.new_pieces())
        self._room = self._room_for(self._new - {unit.piece for unit in self._open})

    def _room_for(self, pieces: set[Piece]) -> float:
        """How many questions to add. A sample grows in step with its documents."""
        if self._ctx.request.given("count"):
            return getattr(self._ctx.settings, "count", 0) or math.inf
        if not self._earlier.is_sample:
            return math.inf
        new = sum(len(piece.text) for piece in pieces)
        whole = sum(len(piece.text) for document in self._documents.values() for piece in document.pieces)
        share = min(1, new / max(1, whole - new))
        return max(math.ceil(len(self._slots) * share), min(len({p.passage.file for p in pieces}), len(self._slots)))

    def _units(self, quotes: Iterable[Evidence]) -> list[Unit]:
        return [u for e in quotes if e.file in self._documents for u in self._documents[e.file].quoted(e)]

    @property
    def documents(self) -> Sequence[Source]:
        return self._sources.documents

    @property
    def sha256(self) -> str:
        return self._sources.sha256

    def chunks(self, size: int = 2000, overlap: float = 0.1) -> Sequence[Passage]:
        """Trimmed to the text that needs questions, so that a model is paid for no other."""
        chunks = self._sources.chunks(size, overlap)
        successors = {unit.piece for unit in self._open}
        edited = list(self._trimmed(chunks, successors))
        fresh = list(self._trimmed(chunks, self._new - successors))
        self._ctx.rng("update").shuffle(fresh)
        by_file = itertools.groupby(sorted(fresh, key=lambda chunk: chunk.file), lambda chunk: chunk.file)
        turns = itertools.chain.from_iterable(itertools.zip_longest(*(list(own) for _, own in by_file)))
        chosen = [chunk for number, chunk in enumerate(filter(None, turns)) if number < 2 * self._room]
        return sorted({*edited, *chosen}, key=lambda chunk: (chunk.file, chunk.start, chunk.end))

    def _trimmed(self, chunks: Sequence[Passage], pieces: set[Piece]) -> Iterator[Passage]:
        wanted: dict[str, list[Passage]] = {}
        for passage in sorted({id(p.passage): p.passage for p in pieces}.values(), key=lambda p: p.end):
            wanted.setdefault(passage.file, []).append(passage)
        for chunk in chunks:
            own = wanted.get(chunk.file, [])
            first = bisect.bisect_right(own, chunk.start, key=lambda passage: passage.end)
            if inside := own[first : bisect.bisect_left(own, chunk.end, key=lambda passage: passage.start)]:
                start, end = max(chunk.start, inside[0].start), min(chunk.end, inside[-1].end)
                text = chunk.text[start - chunk.start : end - chunk.start]
                plain = "\n".join(passage.plain for passage in self._documents[chunk.file].between(start, end))
                yield replace(chunk, heading=inside[0].heading, start=start, end=end, text=text, plain=plain)

    def results(self, generate: Callable[[], Iterable[Group | Skipped] | None]) -> Iterator[Group | Skipped]:
        if self._wanted():
            self._draw(generate() or ())
        kept = [slot.replacement if slot.is_stale else Group(slot.cases) for slot in self._slots]
        yield from filter(None, [*kept, *self._added])

    def _wanted(self) -> float:
        return sum(map(len, self._open.values())) + (self._room - len(self._added) if self._new else 0)

    def _draw(self, produced: Iterable[Group | Skipped]) -> None:
        iterator, wanted = iter(produced), self._wanted()
        try:
            while wanted:
                self._ctx.wanted = None if wanted == math.inf else int(wanted)
                if (result := next(iterator, None)) is None:
                    return
                if not isinstance(result, Skipped):
                    wanted -= self._takes(result)
        finally:
            getattr(iterator, "close", lambda: None)()
            self._ctx.wanted = None

    def _takes(self, group: Group) -> bool:
        if group.format != FORMAT:
            raise LladarError(f"--update adds plain records, and this skill makes {group.format}. Choose another.")
        question = tight(group.cases[0].question)
        units = [u for u in self._units(e for case in group.cases for e in case.evidence) if u not in self._asked]
        if question in self._questions:
            return False
        slots = [slot for unit in units for slot in self._open.get(unit, ())]
        if slot := min(slots, key=lambda slot: tight(slot.cases[0].question) != question, default=None):
            assert slot.successor
            self._open[slot.successor].remove(slot)
            slot.replacement = self._in_place_of(slot.cases[0], group)
        elif len(self._added) < self._room and any(unit.piece in self._new for unit in units):
            self._added.append(group)
        else:
            return False
        self._questions.add(question)
        return True

    def _in_place_of(self, old: Case, group: Group) -> Group:
        """A person's wording and checks stay. What they accepted besides was about the old answer."""
        new, line = group.cases[0], self._lines[id(old)]
        if tight(self._earlier.generated.get(old.fingerprint, "")) == tight(new.question):
            new = replace(new, question=old.question)
        kept: Json = {name: line[name] for name in ("checks", "must_pass") if name in line}
        kept |= {"must_pass": True} if old.must_pass else {}
        self._lines[id(new)] = next(iter(self._codec.dataset_rows(Group([new])))) | kept
        return replace(group, cases=[new, *group.cases[1:]])

    def dataset_rows(self, result: Group | Skipped) -> Iterator[Json]:
        for case in result.cases if isinstance(result, Group) else ():
            line = self._lines.get(id(case))
            yield from [line] if line else self._codec.dataset_rows(Group([case]))

    def account(self) -> Json:
        """What changed, for the generation record."""

        def said(case: Case) -> Json:
            return {"question": case.question, "expected_answer": case.expected_answer}

        stale = [slot for slot in self._slots if slot.is_stale]
        return {
            "of": self._earlier.path.name,
            "is_sample": self._earlier.is_sample,
            "kept": sum(len(slot.cases) for slot in self._slots if not slot.is_stale),
            "replaced": [
                {"old": said(s.cases[0]), "new": said(s.replacement.cases[0])} for s in stale if s.replacement
            ],
            "removed": [said(slot.cases[0]) for slot in stale if not slot.replacement],
            "added": [said(group.cases[0]) for group in self._added],
        }


def _as_kept(before: Case, case: Case, line: Json) -> Case:
    """What the line itself says stays out of the sidecar, so that it can be edited again."""
    own: Json = {name: empty for name, empty in _IN_A_LINE.items() if name in line}
    if case.evidence and not case.stale and case.evidence[0] != before.evidence[0]:
        own["facets"] = {**case.facets, "document": case.evidence[0].file}
    return replace(case, **own)
