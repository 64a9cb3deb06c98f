"""Reads an answer as statements, each with its place in the text and the terms that it asserts."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property, lru_cache
from itertools import islice
from typing import Literal

from lladar_core.services.numbers import Numbers
from lladar_core.services.sentences import Sentences

from .speech import ABOUT_ITS_SOURCES, GUESS, REQUEST, Clause, clauses
from .terms import Term, content, read_terms
from .text import asserted, normalize

Kind = Literal["answer", "refusal", "clarification"]

_END = 6000
_NUMBERED = re.compile(r"^[ \t]{0,8}\d{1,3}[.)] ", re.MULTILINE)
_BOLD = re.compile(r"\*\*(.{1,200}?)\*\*|<(?:b|strong)>(.{1,200}?)</")
_OPINION = re.compile(r"\bI (?:think|believe|guess)\b")
_NAMES_THE_GAP = re.compile(r"\b(?:about|on|regarding|whether) (?!(?:that|this|it)\W*$)")
_PARAGRAPH = re.compile(r"\n[ \t\r]*\n")


@dataclass(frozen=True, slots=True)
class Statement:
    """A sentence, an item of a list, or a row of a table."""

    start: int
    end: int
    paragraph: int
    clauses: list[Clause]
    claim: str
    """The normalized clauses that assert something."""
    terms: list[Term]


@dataclass(frozen=True)
class Answer:
    statements: list[Statement]
    """Without repeats."""
    is_whole: bool
    """Of a huge answer, only some stretches are read."""
    numbers: Numbers

    @cached_property
    def terms(self) -> list[Term]:
        terms: list[Term] = []
        for statement in self.statements:
            terms += [Term("stop", "\n", "\n")] if terms and statement.terms else []
            terms += statement.terms
        return terms

    @cached_property
    def clauses(self) -> list[Clause]:
        return [clause for statement in self.statements for clause in statement.clauses]

    @cached_property
    def claims(self) -> str:
        return "\n".join(statement.claim for statement in self.statements if statement.claim)

    @cached_property
    def disclaimer(self) -> int | None:
        """The first statement in which the agent says that it does not know."""
        return next((i for i, s in enumerate(self.statements) if any(c.act == "disclaimer" for c in s.clauses)), None)

    @cached_property
    def substance(self) -> list[Term]:
        """What it claims, courtesies apart."""
        return read_terms("\n".join(clause.text for clause in self.clauses if clause.act == "claim"), self.numbers)

    @cached_property
    def kind(self) -> Kind:
        acts = [clause.act for clause in self.clauses]
        text = " ".join(clause.text for clause in self.clauses).lower()
        asks = "question" in acts or "request" in acts
        if "claim" not in acts and (asks or self.disclaimer is not None or not acts):
            for_detail = REQUEST.search(text) or re.search(r"\bwh(?:ich|at) [^.?]{0,80}\?", text)
            return "clarification" if asks and (self.disclaimer is None or for_detail) else "refusal"
        if self.disclaimer is not None:
            return "answer" if self._answers_anyway(self.disclaimer) else "refusal"
        depends = asks and text.endswith("?") and re.search(r"\bdepends?\b|取决于", self.clauses[0].text.lower())
        return "clarification" if depends and not any(term.value for term in self.substance) else "answer"

    def _answers_anyway(self, disclaimer: int) -> bool:
        """A refusal is often padded with a description of the sources, which gives no value."""
        if any(term.value for term in self.substance):
            return True
        opening = self.statements[disclaimer].clauses
        if not (disclaimer or self.statements[0].claim) and _NAMES_THE_GAP.search(opening[0].text):
            return any(GUESS.search(clause.text.lower()) for clause in self.clauses if clause.act == "claim")
        background = opening[: [clause.act for clause in opening].index("disclaimer")]
        if any(_OPINION.search(clause.text) for clause in self.clauses if clause.act == "claim"):
            return True
        claims = (clause for clause in self.clauses if clause.act == "claim" and clause not in background)
        return any(not ABOUT_ITS_SOURCES.search(clause.text.lower()) for clause in claims)


class Reader:
    def __init__(self, numbers: Numbers, sentences: Sentences) -> None:
        self.numbers, self._sentences = numbers, sentences
        self._remembered = lru_cache(maxsize=32)(self._answer)

    def terms(self, text: str) -> list[Term]:
        return read_terms(text, self.numbers)

    def answer(self, text: str, quoting: str = "", *, with_sources: bool = False, literally: bool = False) -> Answer:
        """Of a huge text, the places `quoting` this are read too. `literally`, even a disclaimer is a claim."""
        return self._remembered(text, quoting if len(text) > 3 * _END else "", with_sources, literally)

    def _answer(self, text: str, quoting: str, with_sources: bool, literally: bool) -> Answer:
        text = asserted(text, with_sources)
        stretches = _stretches(text, quoting)
        statements: dict[str, Statement] = {}
        paragraph = position = 0
        for start, end in self._spans(text, stretches):
            paragraph += bool(_PARAGRAPH.search(text, position, start))
            position, written = end, text[start:end]
            if written in statements or not (sentence := normalize(written)):
                continue
            parts = [Clause("claim", sentence)] if literally else list(clauses(sentence))
            claim = " ".join(part.text for part in parts if part.act not in ("disclaimer", "question"))
            terms = self.terms(claim)
            bold = {term.key for found in _BOLD.findall(written) for term in self.terms(normalize("".join(found)))}
            for term in terms:
                term.statement, term.bold = len(statements), term.key in bold
            statements[written] = Statement(start, end, paragraph, parts, claim, terms)
        return Answer(list(statements.values()), len(stretches) == 1, self.numbers)

    def _spans(self, text: str, stretches: list[tuple[int, int]]) -> Iterator[tuple[int, int]]:
        """`Sentences` leaves out what looks like a list's mark, but `24. That is all` and `(B) Leek` need theirs."""
        for offset, limit in stretches:
            stretch = text[offset:limit]
            numbered, position = len(_NUMBERED.findall(stretch)) > 1, 0
            for start, end in self._sentences.spans(stretch):
                mark = stretch[position:start].rpartition("\n")[2].lstrip(" \t#>*-")
                needed = mark.strip() and (mark[0] == "(" or not numbered) and any(map(str.isalnum, mark))
                yield offset + start - (len(mark) if needed else 0), offset + end
                position = end


def _stretches(text: str, quoting: str) -> list[tuple[int, int]]:
    """All of it; or of a huge text, its two ends and the first places between them that have the quotation."""
    start, end = len(text) - len(text.lstrip()), len(text.rstrip())
    if end - start <= 3 * _END:
        return [(start, end)]
    quotes = re.compile(re.escape(quoting.strip()[:200]), re.IGNORECASE).finditer(text, start + _END, end - _END)
    middle = [(found.start() - 200, found.end() + 200) for found in islice(quotes, 5 if quoting else 0)]
    return [(start, start + _END), *middle, (end - _END, end)]


def without_echo(answer: list[Term], question: list[Term]) -> list[Term]:
    """The answer, less any word-for-word repetition of the question."""
    asked = [term.key for term in question if term.role not in ("stop", "pause")]
    places = [index for index, term in enumerate(answer) if term.role not in ("stop", "pause")]
    if len(content(question)) < 2 or len(places) < len(asked):
        return answer
    spoken, echo = ("\0" + "\0".join(keys) + "\0" for keys in ([answer[i].key for i in places], asked))
    if (offset := spoken.find(echo)) < 0:
        return answer
    first = spoken.count("\0", 0, offset)
    return answer[: places[first]] + answer[places[first + len(asked) - 1] + 1 :]
