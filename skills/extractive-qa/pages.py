"""A document as the rules see it: sections, and the sentences in them that may state a fact."""

from __future__ import annotations

import itertools
import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache

from lladar_core import Passage, Source
from lladar_core.services.numbers import Numbers
from lladar_core.services.sentences import Sentences

from .drafts import VERDICT, Draft, span_of
from .quantities import Quantity, quantities
from .spelling import Spelling
from .words import NOTICE, content

_EXAMPLE = re.compile(
    r"(?<![\w.@/])(?:examples?(?!\.\w)|for instance|suppose|imagine|let['’]s|scenario)\b|例如|[舉举範范示]例|假[設设]",
    re.I,
)
_ASIDE = re.compile(r"\([^()]*\)")
_ENUMERATOR = re.compile(r"[一二三四五六七八九十]+、|[（(]\w{1,3}[)）] ?|\d+、|[A答]\d*：|\d+(?:\.\d+)+\.? (?=[A-Z])")
_MAX_CHARACTERS, _MAX_PASSAGES = 500, 60


@dataclass(frozen=True, eq=False)
class Page:
    source: Source
    sentences: Sentences
    numbers: Numbers
    is_alone: bool
    """Whether it is the only document, and so what any question is about."""

    @cached_property
    def spelling(self) -> Spelling:
        return Spelling.of(self.source)

    @cached_property
    def sections(self) -> list[Section]:
        """The passages under each heading. A very long run is cut, so that no one section is much work."""
        runs = [tuple(run) for _, run in itertools.groupby(self.source.passages, lambda passage: passage.heading)]
        return [Section(self, run[at : at + _MAX_PASSAGES]) for run in runs for at in range(0, len(run), _MAX_PASSAGES)]

    @cached_property
    def heading_words(self) -> dict[tuple[str, ...], Counter[str]]:
        """For each heading path, how many of the headings directly under it have each word."""
        counts: defaultdict[tuple[str, ...], Counter[str]] = defaultdict(Counter)
        for path in {passage.heading for passage in self.source.passages if passage.heading}:
            counts[path[:-1]].update(content(path[-1]))
        return counts

    @cached_property
    def openings(self) -> set[int]:
        """Where the first paragraph under each heading starts. A note does not count."""
        prose = (p for p in self.source.passages if p.kind == "paragraph" and not NOTICE.match(p.plain))
        return {next(run).start for _, run in itertools.groupby(prose, lambda passage: passage.heading)}

    @cached_property
    def above(self) -> dict[int, Passage]:
        """The passage before each, by where that starts."""
        return {second.start: first for first, second in itertools.pairwise(self.source.passages)}

    def is_example(self, passage: Passage) -> bool:
        """Worked examples have figures in them, but no facts."""
        above = self.above.get(passage.start)
        lead = passage.lead or (above.plain if above and above.plain.endswith((":", "：")) else "")
        return any(_EXAMPLE.search(text) for text in (*passage.heading[1:], lead[-80:]))

    def quantities(self, text: str) -> Sequence[Quantity]:
        return _quantities(text, self)


@lru_cache(maxsize=2**10)
def _quantities(text: str, page: Page) -> Sequence[Quantity]:
    return tuple(quantities(text, page.numbers))


@dataclass(frozen=True, eq=False)
class Section:
    page: Page
    passages: Sequence[Passage]


@dataclass(frozen=True, slots=True)
class Sentence:
    text: str
    page: Page
    passage: Passage
    offset: int
    lead: str
    """The line that introduces the list that it is an item of."""
    earlier: tuple[str, ...]
    """The last few sentences before it on its line."""
    following: str

    @property
    def is_link(self) -> bool:
        """Such as an entry in a table of contents."""
        return f"[{self.text.rstrip('.')}](" in self.passage.text[self.offset : self.offset + 2000]

    def draft(
        self, kind: str, question: str, answer: str, quality: float, label: str = "", doubtful: bool = False
    ) -> Draft:
        """The answer gets back any contraction or aside that the rules took out of it."""
        if answer not in self.text and not VERDICT.fullmatch(answer) and (span := span_of(answer, self.text)):
            answer = self.text[slice(*span)]
            answer += ")" * (answer.count("(") - answer.count(")"))
        return Draft(kind, question, answer, self.passage, quality, self.text, self.offset, label, doubtful=doubtful)


def statements(passage: Passage, page: Page) -> Iterator[Sentence]:
    lead, plain = passage.lead, passage.plain
    earlier: tuple[str, ...] = ()
    seen = set()
    for (start, end), following in itertools.pairwise([*page.sentences.spans(plain), (0, 0)]):
        text = plain[start:end]
        if text in seen:
            continue
        seen.add(text)
        if _EXAMPLE.search(_ASIDE.sub("", text)):
            return
        marker = re.search(r"(?:^|\n)(\S{1,5} )?$", plain[max(0, start - 8) : start])
        if marker and (start < 8 or "\n" in marker[0]):
            earlier = ()
        enumerator = None if earlier else _ENUMERATOR.match(text)
        skip = enumerator.end() if enumerator else 0
        if not earlier and not enumerator and not (marker and marker[1]):
            lead = passage.lead
        if skip < len(text) < _MAX_CHARACTERS and not text.endswith(("?", "？")) and not re.search("[{}|§]", text):
            yield Sentence(text[skip:], page, passage, start + skip, lead, earlier, plain[slice(*following)])
        earlier = (*earlier[-2:], text)
        if text.endswith((":", "：")):
            lead = text
