"""Stage 4: what words alone cannot prove. A second reading may reject a question, but never rescues one."""

import heapq
import itertools
import math
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from lladar_core import Source

from .asking import FLAG, NUMBER, TEXT, Asker, many, one_of, record
from .checks import Rejected
from .controls import Control
from .excerpts import Excerpt
from .questions import Draft
from .text import Reader

_NEAREST, _PIECE = 5, 2000
_K1, _B = 1.2, 0.75  # BM25's usual parameters


@dataclass(frozen=True)
class Opinion:
    sound: bool = False
    reason: str = "the review left it out"
    unaffected_by: Sequence[str] = ()
    """The control dimensions that have no bearing on the answer."""


def review(drafts: Sequence[Draft], excerpt: Excerpt, controls: Sequence[Control], asker: Asker) -> list[Opinion]:
    if not drafts:
        return []
    neutral = {"unaffected_by": many(one_of(control.name for control in controls))} if controls else {}
    reply = asker.ask(
        ["review", *(["review-controls"] if controls else [])],
        record(reviews=many(record(item=NUMBER, reason=TEXT, sound=FLAG, **neutral))),
        setting=excerpt.setting,
        passage=excerpt.text,
        items=[
            {"item": n, "kind": draft.kind, "question": draft.case.question, "answer": draft.case.expected_answer}
            for n, draft in enumerate(drafts, 1)
        ],
        dimensions=[{"name": control.name, "openings": control.openings} for control in controls],
    )
    opinions = {r["item"]: Opinion(r["sound"], r["reason"], r.get("unaffected_by", ())) for r in reply["reviews"]}
    return [opinions.get(number, Opinion()) for number in range(1, len(drafts) + 1)]


class Library:
    """The whole corpus, searched by BM25, for any passage that answers a supposedly unanswerable question."""

    def __init__(self, documents: Sequence[Source], reader: Reader) -> None:
        self._reader = reader
        self._passages = [piece for source in documents for piece in _pieces(source)]
        self._postings: dict[str, dict[int, float]] = {}
        counts = [Counter(self._keys("\n".join(piece.values()))) for piece in self._passages]
        usual = sum(count.total() for count in counts) / max(len(counts), 1) or 1
        for index, count in enumerate(counts):
            damping = _K1 * (1 - _B + _B * count.total() / usual)
            for key, times in count.items():
                self._postings.setdefault(key, {})[index] = times / (times + damping)

    def check_unanswered(self, question: str, asker: Asker) -> None:
        scores = dict.fromkeys(range(len(self._passages)), 0.0)
        for key in dict.fromkeys(self._keys(question)):
            postings = self._postings.get(key, {})
            rarity = math.log(1 + (len(scores) - len(postings) + 0.5) / (len(postings) + 0.5))
            for index, weight in postings.items():
                scores[index] += rarity * weight
        passages = [self._passages[index] for index in heapq.nlargest(_NEAREST, scores, key=scores.__getitem__)]
        reply = asker.ask(["search"], record(reason=TEXT, answered=FLAG), passages=passages, question=question)
        if reply["answered"]:
            raise Rejected("answerable", f"the documents do answer it: {reply['reason']}")

    def _keys(self, text: str) -> list[str]:
        """Pairs too, since one Chinese character says little."""
        words = self._reader.tokens(text, small_words=False)
        return words + [a + b for a, b in itertools.pairwise(words) if not (a + b).isascii()]


def _pieces(source: Source) -> Iterator[dict[str, str]]:
    """Not the chunks, which under `--update` hold only the new text."""
    for _, run in itertools.groupby(source.passages, lambda passage: passage.start // _PIECE):
        passages = list(run)
        setting, text = " > ".join([source.title, *passages[0].heading]), "\n\n".join(p.text for p in passages)
        yield from ({"setting": setting, "text": text[at : at + 2 * _PIECE]} for at in range(0, len(text), 2 * _PIECE))
