"""Draws the questions: the files take turns, and a section is read only when its turn is near."""

from __future__ import annotations

import heapq
import itertools
from collections import Counter, defaultdict, deque
from collections.abc import Callable, Iterator, Sequence

from lladar_core import Case, Context, Group, Skipped
from lladar_core.toolkit import digest

from .candidates import Candidate
from .pages import Page, Section
from .rivals import Library
from .words import FUNCTION_WORDS

_BATCH = 20_000
"""How many characters of a file compete for its next turns."""
_MAX_FROM_A_TABLE, _MAX_ABBREVIATIONS = 8, 3
_SHARES = {"Yes": 0.2, "No": 0.2, "table": 0.2, "titled": 0.13}
"""The most that each sort may take of any first so many questions, while there are others."""
_ENOUGH_PROSE = 50
_LEAD = 2
""""Yes" may outnumber "No" by half, and by this many more; and "No" likewise."""
_NEIGHBOURS = 20
"""How many earlier questions each is compared with. The bound keeps the work linear."""

Check = Callable[[Candidate, str], Case | Skipped]


class Draw:
    """Every choice is a hash of the seed and the thing chosen, so a new file leaves the others' order as it was."""

    def __init__(self, pages: Sequence[Page], check: Check, ctx: Context) -> None:
        self._salt, self._check = ctx.rng("order").random(), check
        self._pages = sorted(pages, key=lambda page: self._luck(page.source.file))
        self._library = Library([section for page in pages for section in page.sections])
        self._facts = _Facts()
        self._counts: Counter[str] = Counter()

    def __iter__(self) -> Iterator[Group | Skipped]:
        turns = deque(_Offer(self._ranked(page)) for page in self._pages)
        resting: list[_Offer] = []
        woken = 0
        while turns:
            offer, before = turns.popleft(), self._counts["all"]
            while self._counts["all"] == before and (candidate := offer.take(self._fits)):
                yield self._result(candidate, offer)
            if self._counts["all"] > before:
                turns.append(offer)
            elif offer.waiting:
                resting.append(offer)
            # A file that waits for room is tried again, but so seldom that the work stays linear.
            if self._counts["all"] - woken > (len(resting) if turns else 0):
                turns.extend(resting)
                resting, woken = [], self._counts["all"]
        yield from self._remainder(resting)

    def _remainder(self, offers: Sequence[_Offer]) -> Iterator[Group | Skipped]:
        """The shares give way once all else is drawn, apart from yes and no, and from tables beside enough prose."""
        has_prose = self._counts["all"] - self._counts["table"] >= _ENOUGH_PROSE
        for turn in itertools.zip_longest(*(offer.rest() for offer in offers)):
            for candidate in filter(None, turn):
                draft = candidate.draft
                sort = draft.verdict if draft.kind == "rule" else "table" if draft.kind == "table" and has_prose else ""
                if sort and not self._has_room(sort):
                    yield candidate.skipped("unbalanced", "Questions of its sort have had their share.")
                else:
                    yield self._result(candidate)

    def _luck(self, *what: object) -> float:
        return int(digest([self._salt, *what])[:8], 16) / 16**8

    def _ranked(self, page: Page) -> Iterator[Candidate]:
        """Best first, and away from the sections and the kinds of question that the file has already had."""
        used: Counter[object] = Counter()
        sections = sorted(page.sections, key=lambda s: self._luck(s.passages[0].heading, s.passages[0].plain[:80]))
        for batch in _batches(sections):
            found = [c for section in batch for same in self._library.candidates(section).values() for c in same]
            luck = [self._luck(c.key) / 4 + c.draft.quality - c.wordings.least / 10 for c in found]
            heap = [(-score, index) for index, score in enumerate(luck)]
            heapq.heapify(heap)
            while heap:
                was, index = heapq.heappop(heap)
                candidate = found[index]
                source, limit = _allowance(candidate)
                kind = candidate.draft.verdict or candidate.draft.kind
                score = luck[index] - min(used[candidate.section], 3) / 8 - min(used[kind], 3) / 20
                if score < -was:
                    heapq.heappush(heap, (-score, index))
                elif used[source] < limit:
                    used.update([source, candidate.section, kind])
                    yield candidate

    def _fits(self, candidate: Candidate) -> bool:
        return all(map(self._has_room, _sorts(candidate, candidate.question)))

    def _has_room(self, sort: str) -> bool:
        count, other = self._counts[sort], {"Yes": "No", "No": "Yes"}.get(sort)
        balanced = not other or count < 1.5 * self._counts[other] + _LEAD
        return balanced and (not count or count + 1 <= _SHARES[sort] * (self._counts["all"] + 1))

    def _result(self, candidate: Candidate, offer: _Offer | None = None) -> Group | Skipped:
        question = self._library.unambiguous(candidate)
        if question is None:
            return candidate.skipped("ambiguous", "The documents give this question more than one answer.")
        if self._facts.has(candidate, question):
            return candidate.skipped("duplicate", "Another question asks for the same fact.")
        case = self._check(candidate, question)
        if isinstance(case, Skipped):
            return case
        self._facts.add(candidate, question)
        self._counts.update(["all", *_sorts(candidate, question)])
        if offer:
            offer.is_new = False
        return Group([case])


class _Offer:
    """One file's candidates. Those whose sort has had its share wait for a later turn."""

    def __init__(self, ranked: Iterator[Candidate]) -> None:
        self._ranked = ranked
        self.waiting: dict[tuple[str, ...], deque[Candidate]] = {}
        self.is_new = True

    def heads(self) -> list[Candidate]:
        return [queue[0] for queue in self.waiting.values()]

    def take(self, fits: Callable[[Candidate], bool]) -> Candidate | None:
        if waited := next(filter(fits, self.heads()), None):
            return self._released(waited)
        for candidate in self._ranked:
            if fits(candidate):
                return candidate
            self.waiting.setdefault(_sorts(candidate, candidate.question), deque()).append(candidate)
        # That every file has a question counts for more than the shares, apart from those of yes and no.
        spare = (c for c in self.heads() if self.is_new and c.draft.kind != "rule")
        return self._released(first) if (first := next(spare, None)) else None

    def rest(self) -> Iterator[Candidate]:
        return itertools.chain(*self.waiting.values())

    def _released(self, candidate: Candidate) -> Candidate:
        sorts = _sorts(candidate, candidate.question)
        self.waiting[sorts].popleft()
        if not self.waiting[sorts]:
            del self.waiting[sorts]
        return candidate


def _sorts(candidate: Candidate, question: str) -> tuple[str, ...]:
    draft = candidate.draft
    titled = question != candidate.wordings.steps[0] and candidate.section.page.source.title.lower() in question.lower()
    return (draft.verdict,) * bool(draft.verdict) + ("table",) * (draft.kind == "table") + ("titled",) * titled


def _batches(sections: Sequence[Section]) -> Iterator[list[Section]]:
    batch, size = [], 0
    for section in sections:
        batch.append(section)
        size += section.passages[-1].end - section.passages[0].start
        if size >= _BATCH:
            yield batch
            batch, size = [], 0
    yield batch


def _allowance(candidate: Candidate) -> tuple[object, float]:
    """What a question draws on, and how many may draw on that."""
    passage = candidate.draft.passage
    if candidate.draft.kind == "table":
        return (passage.heading, passage.rows[0]), _MAX_FROM_A_TABLE
    return ("abbreviations", _MAX_ABBREVIATIONS) if candidate.draft.kind == "abbreviation" else (None, float("inf"))


class _Facts:
    """Holds each fact once, however many times the documents state it."""

    def __init__(self) -> None:
        self._keys: set[object] = set()
        self._wordings: defaultdict[tuple[str, str], list[frozenset[str]]] = defaultdict(list)

    def has(self, candidate: Candidate, question: str) -> bool:
        words = frozenset(candidate.key.split()) - FUNCTION_WORDS
        neighbours = self._neighbours(candidate)[-_NEIGHBOURS:]
        alike = any(len(words & other) > 0.8 * len(words | other) for other in neighbours)
        return alike or not self._keys.isdisjoint(_keys(candidate, question))

    def add(self, candidate: Candidate, question: str) -> None:
        self._keys |= _keys(candidate, question)
        self._neighbours(candidate).append(frozenset(candidate.key.split()) - FUNCTION_WORDS)

    def _neighbours(self, candidate: Candidate) -> list[frozenset[str]]:
        return [] if candidate.draft.kind == "table" else self._wordings[candidate.place[0], candidate.answer]


def _keys(candidate: Candidate, question: str) -> set[object]:
    draft = candidate.draft
    # Documents often repeat a section word for word, each under its own title.
    keys: set[object] = {question.lower(), (draft.passage.heading[-1:], candidate.key, candidate.answer)}
    if draft.kind in ("definition", "abbreviation"):
        keys.add((candidate.key, candidate.answer))
    elif draft.kind not in ("table", "statement", "faq"):
        keys |= {(candidate.place, draft.offset), draft.support or candidate.place}
    if draft.kind != "table" and not draft.verdict and not draft.passage.rows:
        keys.add((candidate.place, candidate.answer))
    return keys
