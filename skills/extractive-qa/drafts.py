"""A question before it is given its subject and checked, and the stretch of the source that bears it out."""

from __future__ import annotations

import re
from dataclasses import dataclass

from lladar_core import Evidence, Passage, Source

VERDICT = re.compile(r"(?:Yes|No|不?可以|不?能|不行|不?[會会]|不?需要|是的)(?=[.,!，。！]|$)")
_MARKUP = re.compile(r"[\s*_`\\]|<[^<>]*>")
_WORD = re.compile(r"[\u4e00-\u9fff]|[^\W_\u4e00-\u9fff]+")
_SPELT_OUT = frozenset({"will", "not", "can", "are", "have", "is", "do", "does", "the", "per", "of"})
_REST = re.compile(r".{0,300}?\.[*_)]*(?= |$)")
_MAX_QUOTE = 5000


@dataclass(frozen=True, slots=True)
class Draft:
    kind: str
    question: str
    """It starts in lower case, unless with a name."""
    answer: str
    passage: Passage
    quality: float
    """From 0 to 1: how surely the rule that made it gives a good question."""
    support: str = ""
    """The plain sentence that the answer comes from, or its row's labels with `|` between them."""
    offset: int = 0
    """Where `support` starts in the passage's plain text."""
    label: str = ""
    """A caption that narrows the subject further than the headings do."""
    doubtful: bool = False
    """Whether it is to be asked only of a page that would otherwise have no question."""
    end: int = 0
    """Where the evidence ends in the source, if it runs on into a list or a command."""

    @property
    def verdict(self) -> str:
        """ "Yes" or "No", if that is how the answer opens, in either language."""
        said = VERDICT.match(self.answer)
        return "" if not said else "No" if said[0][0] in "N不" else "Yes"

    def evidence(self, source: Source) -> Evidence | None:
        """The narrowest stretch of the source that can be placed exactly, if it has the answer in it."""
        passage = self.passage
        start, end = self._row() if passage.kind == "table" else self._sentence()
        start, end = passage.start + start, self.end or passage.start + end
        if end - start > _MAX_QUOTE:
            return None
        quote = source.text[start:end]
        if not (VERDICT.fullmatch(self.answer) or self.answer in quote or span_of(self.answer, quote)):
            return None
        return Evidence(passage.file, passage.heading, start, end, quote, passage.rows[0] if passage.rows else ())

    def _sentence(self) -> tuple[int, int]:
        # Markup only adds characters, so the sentence cannot start earlier in the source than in the plain text.
        window = self.passage.text[self.offset : self.offset + _MAX_QUOTE].replace("\n", " ")
        if self.support and (start := window.find(self.support)) >= 0:
            return self.offset + start, self.offset + start + len(self.support)
        if span := span_of(self.support, window):
            # Out to the space before and the stop after, which takes in any markup.
            rest = _REST.match(window, span[1]) if self.support.endswith(".") else None
            end = rest.end() if rest else f"{window} ".index(" ", span[1])
            return self.offset + window.rfind(" ", 0, span[0]) + 1, self.offset + end
        return 0, len(self.passage.text)

    def _row(self) -> tuple[int, int]:
        cells = set(_MARKUP.sub("", f"{self.support}|{self.answer}").split("|"))
        lines = re.finditer(".+", self.passage.text)
        rows = (line.span() for line in lines if cells <= set(_MARKUP.sub("", line[0]).split("|")))
        return next(rows, (0, len(self.passage.text)))


def span_of(phrase: str, text: str) -> tuple[int, int] | None:
    """The shortest stretch that has the phrase's words in order. It may lack those that a contraction hides."""
    wanted = [word.lower() for word in _WORD.findall(phrase)]
    wanted = [word for at, word in enumerate(wanted) if word not in _SPELT_OUT or at in (0, len(wanted) - 1)]
    found = list(_WORD.finditer(text))
    words = [word[0].lower() for word in found]
    spans = []
    for first in (at for at, word in enumerate(words) if [word] == wanted[:1]):
        last = first
        try:
            for word in wanted[1:]:
                last = words.index(word, last + 1)
        except ValueError:
            break
        spans.append((found[first].start(), found[last].end()))
    return min(spans, key=lambda span: span[1] - span[0], default=None)
