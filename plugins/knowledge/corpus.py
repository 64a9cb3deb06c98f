"""The loaded knowledge. A LlamaIndex document store holds the documents, their metadata and their chunks."""

from __future__ import annotations

import bisect
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from lladar_core import Context, LladarError, Passage, Source
from lladar_core.services.sentences import Sentences

from .chunks import spans


@dataclass(frozen=True)
class Corpus:
    documents: Sequence[Source]
    sha256: str
    ctx: Context

    @cached_property
    def store(self) -> Any:
        """Importing LlamaIndex takes seconds, so a generator that needs no chunks does without."""
        from llama_index.core import Document
        from llama_index.core.storage.docstore import SimpleDocumentStore

        store = SimpleDocumentStore()
        store.add_documents(
            [
                Document(id_=s.file, text=s.text, metadata={**s.metadata, "file": s.file, "title": s.title})
                for s in self.documents
            ]
        )
        return store

    def chunks(self, size: int = 2000, overlap: float = 0.1) -> list[Passage]:
        if size < 1 or not 0 <= overlap < 1:
            raise LladarError("The chunk size must be at least 1, and the overlap at least 0 and less than 1.")
        nodes = [node for source in self.documents for node in self._nodes(source, size, int(size * overlap))]
        self.store.add_documents(nodes)
        return [
            Passage(
                file=node.ref_doc_id,
                heading=tuple(node.metadata["heading"]),
                start=node.start_char_idx,
                end=node.end_char_idx,
                text=node.text,
                plain=node.metadata["plain"],
                kind="chunk",
            )
            for node in nodes
        ]

    def _nodes(self, source: Source, size: int, overlap: int) -> Iterator[Any]:
        from llama_index.core.schema import NodeRelationship, TextNode

        document = self.store.get_document(source.file)
        text, parent = document.text, document.as_related_node_info()
        ends = [passage.end for passage in source.passages]
        for start, end in spans(source, size, overlap, self.ctx.service(Sentences)):
            touched = source.passages[bisect.bisect_right(ends, start) : bisect.bisect_left(ends, end) + 1]
            if inside := [passage for passage in touched if passage.start < end]:
                yield TextNode(
                    id_=f"{source.file}:{start}-{end}",
                    text=text[start:end],
                    start_char_idx=start,
                    end_char_idx=end,
                    metadata={"heading": inside[0].heading, "plain": _plain(inside, start, end)},
                    relationships={NodeRelationship.SOURCE: parent},
                )


def _plain(passages: Sequence[Passage], start: int, end: int) -> str:
    """The passages without markup; one that the chunk cuts through stays as written."""
    return "\n".join(
        p.plain if start <= p.start and p.end <= end else p.text[max(0, start - p.start) : end - p.start]
        for p in passages
    )
