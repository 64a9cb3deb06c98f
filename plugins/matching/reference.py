"""What an expected answer requires, given its question."""

import re
from dataclasses import dataclass, replace

from lladar_core.services.numbers import Amount, Code

from .polarity import opening_polarity
from .reading import Reader
from .speech import clauses
from .terms import Term, content, length
from .text import normalize

_ASKS_FOR_A_VALUE = re.compile(
    r"\b(?:when|how (?:many|much|long|old|often|far|soon|tall|high|big|fast)|(?:what|which) (?:\w+ ){0,3}"
    r"(?:year|date|day|time|age|number|percent\w*|amount|limit|rate|price|cost|fee|deadline))\b|多少|多久|多长|几|何时"
)
_ASKS_FOR_A_DAY = re.compile(r"\b(?:date|day|deadline|due|by when|until when|month|must)\b|[日天号月]|期限|截止")
_ASKS_IN_A_UNIT = re.compile(r"how many(?= )|多少|几")
_ASKS_FOR_A_TERM = re.compile(r"\b(?:which term|stands? for|short for)\b|哪个用语|全称")
_ASKS_FOR_A_SOURCE = re.compile(
    r"\b(?:sources?|references?|cite|link|(?:what|which) (?:\w+ )?(?:page|document|file|section|article|law))\b"
    r"|来源|出处|哪.?[条份]"
)
_ASIDE = re.compile(r" ?\(([^()]{1,120})\)")
_SENTENCE_WORDS = 7


@dataclass(frozen=True, slots=True)
class Reference:
    text: str
    terms: list[Term]
    question: list[Term]
    asked: frozenset[str]
    """The question's keys, and `not` if it is put in the negative."""
    words: list[Term]
    """The words that an answer must bring, because the question does not have them."""
    values: list[Term]
    """Likewise the values."""
    background: list[Term]
    """The values of the question, and those that only explain the reference. They are no rivals."""
    polarity: bool | None
    asserts_nothing: bool
    is_sentence: bool
    is_value: bool
    """Whether its values are the point, and its words only dress them."""
    needs_day: bool
    """People accept a year for `When did it open?`, but not for `On what date?`."""
    needs_every_word: bool
    """A part of a name will do for a person or a place, but not for a defined term or an abbreviation."""
    needs_sources: bool
    items: list[list[Term]]
    """The members of a list, each of which an answer must name."""


def read_references(reader: Reader, question: str, expected: str) -> list[Reference]:
    """The reference; then, for `Office of Personnel Management (OPM)` or `One year (26 pay periods)`, each name."""
    text, question = normalize(expected), normalize(question)
    whole = _read(reader, question, text)
    if not (aside := _ASIDE.search(text)):
        return [whole]
    main, other = (_read(reader, question, part.strip()) for part in (_ASIDE.sub("", text), aside[1]))
    renames = aside[1].isupper() or not main.terms or (len(other.values) == 1 and other.terms[0] is other.values[0])
    others = [other] if renames and (len(other.terms) <= 3 or not main.values) else []
    if main.values or main.polarity is not None:  # The aside is the working, as in `$34 ($29 plus $5)`.
        return [replace(part, background=whole.background + whole.values) for part in (main, *others)]
    return [whole, *([main] if main.terms else []), *others]


def _read(reader: Reader, question: str, text: str) -> Reference:
    terms, asking, lower = reader.terms(text), reader.terms(question), question.lower()
    counted = _ASKS_IN_A_UNIT.search(lower)
    if counted and len(terms) == 1 and isinstance(terms[0].value, Amount) and not terms[0].unit:
        # To `How many days?`, the reference `8` means 8 days, so `8 weeks` is wrong.
        terms[0].value = replace(terms[0].value, unit=reader.terms(f"1{question[counted.end() :]}")[0].unit)
    asked = frozenset("not" if term.role == "not" else term.key for term in asking)
    given = [term for term in asking if term.value]
    new = [t for t in content(terms) if not (any(map(t.agrees, given)) if t.value else t.key in asked)]
    new = new or content(terms)
    if len(new) > 2:  # As in `ask your manager first`, it is no number.
        new = [term for term in new if term.text != "first"]
    words, values = [term for term in new if not term.value], [term for term in new if term.value]
    # A short word with a capital is the symbol of a unit.
    bare = all(t.text.islower() or t.is_han or (len(t.text) <= 3 and terms[0].value) for t in words)
    measured = len(values) == 1 and values[0].unit and values[0].is_amount
    polarity = opening_polarity(text)
    return Reference(
        text,
        terms,
        asking,
        asked,
        words,
        values,
        given,
        polarity,
        asserts_nothing="?" in text or (polarity is None and any(c.act == "disclaimer" for c in clauses(text))),
        is_sentence=length(content(terms)) >= _SENTENCE_WORDS or (text[-1:] in ".!" and length(terms) > 6),
        is_value=bool(
            values and (_ASKS_FOR_A_VALUE.search(lower) or (bare and length(words) <= (5 if measured else 2)))
        ),
        needs_day=bool(_ASKS_FOR_A_DAY.search(lower)),
        needs_every_word=bool(_ASKS_FOR_A_TERM.search(lower)),
        needs_sources=bool(_ASKS_FOR_A_SOURCE.search(lower))
        or any(isinstance(term.value, Code) and term.value.kind == "address" for term in values),
        items=_items(terms, new),
    )


def _items(terms: list[Term], new: list[Term]) -> list[list[Term]]:
    items: list[list[Term]] = [[]]
    keys = {term.key for term in new}
    for term in terms:
        if term.role == "and" or term.key in (",", ";"):
            items.append([])
        elif term.key in keys:
            items[-1].append(term)
    items = [item for item in items if item]
    # Two names round a comma are a place and its region.
    listed = len(items) > 2 or (len(items) == 2 and any(term.role == "and" for term in terms))
    return items if listed and all(length(item) <= 3 for item in items) else []
