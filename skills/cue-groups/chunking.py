"""The candidate chunks, in an order that the seed fixes."""

import dataclasses
import itertools
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from lladar_core import Blocked, Context, Evidence, Json, Sources, UnusableReply
from lladar_core.services.sentences import Sentences

from . import prompts

_FALLBACK_SIZE = 2000
_WINDOW_SIZE = 6000


@dataclass(frozen=True)
class Chunk:
    id: str
    title: str
    evidence: Evidence

    @property
    def text(self) -> str:
        return self.evidence.quote

    @property
    def source(self) -> Json:
        return {"file": self.evidence.file, "chunk_id": self.id, "text": self.text}

    def holds_middle_of(self, other: "Chunk") -> bool:
        mine, theirs = self.evidence, other.evidence
        return mine.file == theirs.file and mine.start <= (theirs.start + theirs.end) // 2 <= mine.end

    def part(self, number: int, start: int, end: int) -> "Chunk":
        whole = self.evidence
        place = dataclasses.replace(whole, start=whole.start + start, end=whole.start + end, quote=self.text[start:end])
        return Chunk(f"{self.id}-{number}", self.title, place)


def fixed_chunks(sources: Sources, size: int, overlap: float, ctx: Context) -> list[Chunk]:
    titles = {document.file: document.title for document in sources.documents}
    chunks = [
        Chunk(f"chunk-{number:03}", titles[file], Evidence(file, p.heading, p.start, p.end, p.text))
        for file, passages in itertools.groupby(sources.chunks(size, overlap), lambda passage: passage.file)
        for number, p in enumerate(passages, 1)
    ]
    ctx.rng("chunks").shuffle(chunks)
    return chunks


def semantic_chunks(sources: Sources, overlap: float, strict: bool, ctx: Context) -> Iterator[Chunk]:
    """One unit from each window first, so that a small `--count` covers the corpus and reads little of it."""

    def segment(window: Chunk) -> list[Chunk] | UnusableReply:
        try:
            return _units(window, ctx)
        except UnusableReply as error:
            return error

    windows = fixed_chunks(sources, _WINDOW_SIZE, 0, ctx)
    fallback: list[Chunk] = []
    later: list[Chunk] = []
    for window, units in zip(windows, ctx.map(segment, windows), strict=True):
        if isinstance(units, UnusableReply):
            failure = f"{window.evidence.file}: semantic segmentation failed: {units}."
            if strict:
                raise Blocked(f"{failure} Leave out --strict, or give --chunk-size a number.")
            ctx.warn(f"{failure} Fixed chunks are used for that part.")
            fallback = fallback or fixed_chunks(sources, _FALLBACK_SIZE, overlap, ctx)
            units = [chunk for chunk in fallback if window.holds_middle_of(chunk)]
        ctx.rng(f"units:{window.evidence.file}:{window.id}").shuffle(units)
        yield from units[:1]
        later += units[1:]
    ctx.rng("units").shuffle(later)
    yield from later


def _units(window: Chunk, ctx: Context) -> list[Chunk]:
    """The model names sentences by number, so a unit is always an exact stretch of the source."""
    spans = ctx.service(Sentences).spans(window.text, wrapped=True)
    sentences = {n: window.text[start:end] for n, (start, end) in enumerate(spans, 1)}
    reply = ctx.model.ask(
        prompts.as_data(title=window.title, sentences=sentences),
        prompts.SEGMENTS,
        system=prompts.instructions("segment"),
        label="semantic-chunking",
        check=lambda reply: _disorder(reply["units"], len(sentences)),
    )
    return [
        window.part(number, spans[int(unit["first"]) - 1][0], spans[int(unit["last"]) - 1][1])
        for number, unit in enumerate(reply["units"], 1)
    ]


def _disorder(units: Sequence[Json], count: int) -> str | None:
    previous = 0
    for unit in units:
        if not previous < unit["first"] <= unit["last"] <= count:
            return f"units must lie within sentences 1 to {count}, in order and without overlap"
        previous = unit["last"]
    return None
