"""The loaded knowledge: its documents, their chunks, and both as LlamaIndex has them."""

from __future__ import annotations

import bisect
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

from lladar_core import Context, LladarError, Passage, Source
from lladar_core.services.sentences import Sentences

from .chunks import spans


@dataclass(frozen=True)
class Corpus:
    documents: Sequence[Source]
    sha256: str
    ctx: Context
    _chunks: list[Passage] = field(default_factory=list)

    def chunks(self, size: int = 2000, overlap: float = 0.1) -> list[Passage]:
        if size < 1 or not 0 <= overlap < 1:
            raise LladarError("The chunk size must be at least 1, and the overlap at least 0 and less than 1.")
        self._chunks[:] = (chunk for source in self.documents for chunk in self._cut(source, size, int(size * overlap)))
        return list(self._chunks)

    def _cut(self, source: Source, size: int, overlap: int) -> Iterator[Passage]:
        ends = [passage.end for passage in source.passages]
        for start, end in spans(source, size, overlap, self.ctx.service(Sentences)):
            touched = source.passages[bisect.bisect_right(ends, start) : bisect.bisect_left(ends, end) + 1]
            if inside := [passage for passage in touched if passage.start < end]:
                text, plain = source.text[start:end], _plain(inside, start, end)
                yield Passage(source.file, inside[0].heading, start, end, text, plain, "chunk")

    @property
    def store(self) -> Any:
        """The documents and the latest chunks, for a skill that builds on LlamaIndex. The import takes seconds."""
        from llama_index.core import Document
        from llama_index.core.schema import NodeRelationship, TextNode
        from llama_index.core.storage.docstore import SimpleDocumentStore

        documents = [
            Document(id_=s.file, text=s.text, metadata={**s.metadata, "file": s.file, "title": s.title})
            for s in self.documents
        ]
        parents = {document.id_: document.as_related_node_info() for document in documents}
        nodes = [
            TextNode(
                id_=f"{chunk.file}:{chunk.start}-{chunk.end}",
                text=chunk.text,
                start_char_idx=chunk.start,
                end_char_idx=chunk.end,
                metadata={"heading": chunk.heading},
                relationships={NodeRelationship.SOURCE: parents[chunk.file]},
            )
            for chunk in self._chunks
        ]
        store = SimpleDocumentStore()
        store.add_documents([*documents, *nodes])
        return store


def _plain(passages: Sequence[Passage], start: int, end: int) -> str:
    """The passages without markup; one that the chunk cuts through stays as written."""
    return "\n".join(
        p.plain if start <= p.start and p.end <= end else p.text[max(0, start - p.start) : end - p.start]
        for p in passages
    )
