"""Finds the passages that bear on a claim, for an agent that reports no sources."""

import heapq
import math
from collections import defaultdict
from collections.abc import Sequence
from itertools import pairwise

from llama_index.core.indices.keyword_table.base import BaseKeywordTableIndex
from llama_index.core.llms import MockLLM
from llama_index.core.schema import TextNode

from lladar_core import Source

from .words import terms

_CHUNK = 1200


def _keywords(text: str) -> set[str]:
    found = terms(text)
    return {*found, *map(" ".join, pairwise(found))}


class _Index(BaseKeywordTableIndex):  # type: ignore[misc]
    def _extract_keywords(self, text: str) -> set[str]:
        return _keywords(text)


class Library:
    def __init__(self, documents: Sequence[Source]) -> None:
        self._texts = [text for document in documents for text in _sections(document)]
        nodes = [TextNode(id_=str(number), text=text) for number, text in enumerate(self._texts)]
        # The index wants a language model, which it would use only to pick keywords.
        self._table: dict[str, set[str]] = _Index(
            nodes, llm=MockLLM(), transformations=[lambda n: n]
        ).index_struct.table

    def search(self, text: str, count: int = 3) -> list[str]:
        """Rare words count for more."""
        scores: dict[str, float] = defaultdict(float)
        for holders in filter(None, map(self._table.get, sorted(_keywords(text)))):
            weight = math.log(1 + len(self._texts) / len(holders))
            for node in holders:
                scores[node] += weight
        return [self._texts[int(node)] for node in heapq.nlargest(count, scores, lambda n: (scores[n], -int(n)))]


def _sections(document: Source) -> list[str]:
    """Runs of whole passages, each beneath its headings."""
    sections: list[str] = []
    heading: Sequence[str] | None = None
    for passage in (passage for passage in document.passages if passage.kind != "heading"):
        lines = [f"| {' | '.join(row)} |" for row in passage.rows]
        text = "\n".join([lines[0], "|-|", *lines[1:]]) if len(lines) > 1 else passage.plain
        if passage.heading != heading or len(sections[-1]) + len(text) > _CHUNK:
            heading = passage.heading
            sections.append("\n\n".join([" / ".join(dict.fromkeys((document.title, *heading))) + ":", passage.lead]))
        sections[-1] += f"\n\n{text}"
    return sections
