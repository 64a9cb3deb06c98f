"""The stretches of the corpus that the model reads, and the order in which it reads them."""

import itertools
import statistics
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from lladar_core import Context, Evidence, Passage, Source, Sources
from lladar_core.toolkit import digest

from .checks import Rejected
from .language import language_of
from .text import Reader

_SAMPLES = 8


@dataclass(frozen=True)
class Excerpt:
    source: Source
    chunk: Passage
    reader: Reader

    @property
    def text(self) -> str:
        return self.chunk.text

    @property
    def place(self) -> dict[str, str | int]:
        return {"file": self.source.file, "start": self.chunk.start, "end": self.chunk.end}

    @cached_property
    def language(self) -> str:
        return language_of(self.text)

    @cached_property
    def _passages(self) -> list[Passage]:
        return [p for p in self.source.passages if p.start < self.chunk.end and p.end > self.chunk.start]

    @cached_property
    def setting(self) -> str:
        """What the cut took away: the title, the headings, and the start of a list or table that it fell within."""
        first = self._passages[0] if self._passages else self.chunk
        header = " | ".join(first.rows[0]) if first.rows and first.start < self.chunk.start else ""
        path = " > ".join(dict.fromkeys([self.source.title, *self.chunk.heading]))
        return "\n".join(filter(None, [path, first.lead, header]))

    @property
    def with_setting(self) -> str:
        return f"{self.setting}\n\n{self.text}"

    @cached_property
    def terms(self) -> frozenset[str]:
        return self.reader.terms(self.with_setting)

    def evidence_for(self, quote: str) -> Evidence:
        span = self.reader.locate(quote, self.text)
        if span is None:
            raise Rejected("quote_not_in_source", "the quote is not in the source")
        start, end = self.chunk.start + span[0], self.chunk.start + span[1]
        passage = self._passage_at(start)
        header = passage.rows[0] if passage.rows else ()
        return Evidence(self.source.file, passage.heading, start, end, self.source.text[start:end], header)

    def context_of(self, evidence: Evidence) -> str:
        """What a reader takes in with a quote: its headings, the line that introduces its list, its column names."""
        lead = self._passage_at(evidence.start).lead
        return " > ".join(
            filter(None, dict.fromkeys([self.source.title, *evidence.heading, lead, " | ".join(evidence.header)]))
        )

    def cluster_of(self, evidence: Evidence) -> str:
        """Questions on one paragraph or table tend to be right or wrong together."""
        return f"{evidence.file}:{self._passage_at(evidence.start).start}"

    def _passage_at(self, offset: int) -> Passage:
        return next((passage for passage in self._passages if offset < passage.end), self.chunk)


def excerpts_of(sources: Sources, size: int, ctx: Context) -> list[Excerpt]:
    """In a seeded order that takes from each file in turn, so that any first few are spread over the corpus."""
    documents = {source.file: source for source in sources.documents}
    reader, salt = Reader.of(ctx), ctx.rng("excerpts").random()
    by_file: dict[str, list[Excerpt]] = {}
    # By hashes, since a shuffle would change the order of every file when one is added.
    for chunk in sorted(sources.chunks(size, 0), key=lambda c: (digest([salt, c.file]), digest([salt, c.text]))):
        by_file.setdefault(chunk.file, []).append(Excerpt(documents[chunk.file], chunk, reader))
    return [excerpt for turn in itertools.zip_longest(*by_file.values()) for excerpt in turn if excerpt]


def typical(excerpts: Sequence[Excerpt]) -> list[Excerpt]:
    """A few in the commonest language. They ignore `--seed`, so that `--cache` serves any later run's call on them."""
    sample = sorted(excerpts, key=lambda excerpt: digest(excerpt.place))[: 4 * _SAMPLES]
    language = statistics.mode(excerpt.language for excerpt in sample)
    return [excerpt for excerpt in sample if excerpt.language == language][:_SAMPLES]
