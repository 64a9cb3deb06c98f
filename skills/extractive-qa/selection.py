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
from .words import FUNCTION_WORDS, length

_BATCH = 20_000
"""How many characters of a file compete for its next turns."""
_MAX_FROM_A_TABLE, _MAX_ABBREVIATIONS = 8, 3
_SHARES = {"Yes": 0.2, "No": 0.2, "table": 0.2, "titled": 0.13}
"""The most that each sort may take of any first so many questions, while there are others."""
_ENOUGH = 40
"""With this many questions of other sorts, one that has had its share is left out."""
_REAL_CONTENT = 150
"""A page of this many words should have a question, even a doubtful one."""
_LEAD = 2
""""Yes" may outnumber "No" by half, and by this many more; and "No" likewise."""
_NEIGHBOURS = 20
"""How many earlier questions each is compared with. The bound keeps the work linear."""

Check = Callable[[Candidate, str], Case | Skipped]


class Draw:
    """Each file's order is a hash of the seed and its own text, so a new file leaves the others' as it was."""

    def __init__(self, pages: Sequence[Page], check: Check, ctx: Context) -> None:
        self._salt, self._check = ctx.rng("order").random(), check
        self._pages = sorted(pages, key=lambda page: self._luck(page.source.file))
        self._library = Library([section for page in pages for section in page.sections])
        self._facts = _Facts()
        self._counts: Counter[object] = Counter()
        self._waiting: defaultdict[tuple[str, ...], list[tuple[int, float, str, Candidate]]] = defaultdict(list)

    def __iter__(self) -> Iterator[Group | Skipped]:
        turns = deque(map(self._ranked, self._pages))
        for ranked in turns:
            yield from self._first(ranked)
        while turns:
            ranked = turns.popleft()
            if candidate := next(ranked, None):
                turns.append(ranked)
                yield from self._held(candidate) if _sorts(candidate) else [self._result(candidate)]
                yield from self._released(())
        # In a small set the shares give way once all else is drawn.
        loose = [sort for sort in _SHARES if self._counts["all"] - self._counts[sort] < _ENOUGH]
        while results := list(itertools.islice(self._released(loose), 1)):
            yield from results
        for *_, candidate in itertools.chain(*self._waiting.values()):
            yield candidate.skipped("unbalanced", "Questions of its sort have had their share.")

    def _first(self, ranked: Iterator[Candidate]) -> Iterator[Group | Skipped]:
        """That a file has a question counts for more than the shares, apart from those of yes and no."""
        passed, before = [], self._counts["all"]
        while self._counts["all"] == before and (candidate := next(ranked, None)):
            # Few files may open with a limited sort, or which of them found room would shift with each new file.
            if not _sorts(candidate) or (self._luck(candidate.place[0], "first") < 0.3 and self._fits(candidate, ())):
                yield self._result(candidate)
            else:
                passed.append(candidate)
        for candidate in sorted(passed, key=lambda candidate: candidate.doubtful):
            is_usable = not candidate.doubtful or length(candidate.section.page.source.text[:5000]) >= _REAL_CONTENT
            if self._counts["all"] == before and is_usable and candidate.draft.kind != "rule":
                yield self._result(candidate)
            else:
                yield from self._held(candidate)

    def _held(self, candidate: Candidate) -> Iterator[Skipped]:
        """It waits for room among those of its sort, where the files take turns too."""
        if candidate.doubtful:
            yield candidate.skipped("not_standalone", "It may need the text around it to be understood.")
            return
        file, sorts = candidate.place[0], (*_sorts(candidate), "rule" * (candidate.draft.kind == "rule"))
        self._counts[file, sorts] += 1
        heapq.heappush(self._waiting[sorts], (self._counts[file, sorts], self._luck(file), file, candidate))

    def _released(self, loose: Sequence[str]) -> Iterator[Group | Skipped]:
        for queue in sorted(filter(None, self._waiting.values()), key=lambda queue: queue[0][:3]):
            if self._fits(queue[0][-1], loose):
                yield self._result(heapq.heappop(queue)[-1])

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

    def _fits(self, candidate: Candidate, loose: Sequence[str]) -> bool:
        """The balance of yes and no gives way only for an FAQ's own questions."""
        binding = (sort for sort in _sorts(candidate) if sort not in loose or candidate.draft.kind == "rule")
        return not candidate.doubtful and all(map(self._has_room, binding))

    def _has_room(self, sort: str) -> bool:
        count, other = self._counts[sort], {"Yes": "No", "No": "Yes"}.get(sort)
        balanced = not other or count < 1.5 * self._counts[other] + _LEAD
        return balanced and (not count or count + 1 <= _SHARES[sort] * (self._counts["all"] + 1))

    def _result(self, candidate: Candidate) -> Group | Skipped:
        question = self._library.unambiguous(candidate)
        if question is None:
            return candidate.skipped("ambiguous", "The documents give this question more than one answer.")
        if self._facts.has(candidate, question):
            return candidate.skipped("duplicate", "Another question asks for the same fact.")
        case = self._check(candidate, question)
        if isinstance(case, Skipped):
            return case
        self._facts.add(candidate, question)
        self._counts.update(["all", *_sorts(candidate)])
        return Group([case])


def _sorts(candidate: Candidate) -> tuple[str, ...]:
    """Those of its traits that only so many questions may have."""
    draft, title = candidate.draft, candidate.section.page.source.title.lower()
    titled = candidate.wordings.least > 0 and title in candidate.question.lower()
    sorts = (draft.verdict, "table" * (draft.kind == "table"), "titled" * titled, "doubtful" * candidate.doubtful)
    return tuple(filter(None, sorts))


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
