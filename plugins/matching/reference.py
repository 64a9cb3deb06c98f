"""What an expected answer requires, given its question."""

import re
from dataclasses import dataclass, replace
from functools import lru_cache

from .speech import polarity, read_speech
from .terms import Term, content, is_han, read_terms
from .text import normalize
from .units import SUFFIX, UNITS
from .values import Amount, agrees

_ASKS_FOR_A_VALUE = re.compile(
    r"\b(?:when|how (?:many|much|long|old|often|far|soon|tall|high|big|fast)|(?:what|which) (?:\w+ ){0,3}"
    r"(?:year|date|day|time|age|number|percent\w*|amount|limit|rate|price|cost|fee|deadline))\b|多少|多久|多长|几|何时"
)
_ASKS_FOR_A_DAY = re.compile(r"\b(?:date|day|deadline|due|by when|until when|month|must)\b|[日天号月]|期限|截止")
_ASKS_IN_A_UNIT = re.compile(r"how many(?= )|多少|几")
_ASKS_FOR_A_TERM = re.compile(r"\b(?:which term|stands? for|short for)\b|哪个用语|全称")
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
    polarity: bool | None
    asserts_nothing: bool
    is_sentence: bool
    is_value: bool
    """Whether its values are the point, and its words only dress them."""
    needs_day: bool
    """People accept a year for `When did it open?`, but not for `On what date?`."""
    needs_every_word: bool
    """A part of a name will do for a person or a place, but not for a defined term or an abbreviation."""
    items: list[list[Term]]
    """The members of a list, each of which an answer must name."""


def length(terms: list[Term]) -> float:
    """In words. A Chinese word has about two characters."""
    return sum(0.5 if is_han(term) else 1 for term in terms)


@lru_cache(maxsize=256)
def read_reference(question: str, expected: str) -> Reference:
    text, question = normalize(expected), normalize(question)
    terms, asking = read_terms(text), read_terms(question)
    if counted := _ASKS_IN_A_UNIT.search(question.lower()):
        _give_unit(terms, SUFFIX.match(question.lower(), counted.end()))
    asked = frozenset("not" if term.role == "not" else term.key for term in asking)
    given = {term.value for term in asking if term.value}
    new = [t for t in content(terms) if not (any(agrees(t.value, v) for v in given) if t.value else t.key in asked)]
    new = new or content(terms)
    words, values = [term for term in new if not term.value], [term for term in new if term.value]
    speech = read_speech(text)
    for_value = _ASKS_FOR_A_VALUE.search(question.lower())
    # A short word with a capital is the symbol of a unit, as in `2000 Nm`.
    bare = all(t.text.islower() or is_han(t) or (len(t.text) <= 3 and terms[0].value) for t in words)
    return Reference(
        text,
        terms,
        asking,
        asked,
        words,
        values,
        polarity(text),
        asserts_nothing=speech.disclaimed or "?" in text,
        is_sentence=length(content(terms)) >= _SENTENCE_WORDS or (text[-1:] in ".!" and length(terms) > 6),
        is_value=bool(values) and bool(for_value or (bare and length(words) <= 2)),
        needs_day=bool(_ASKS_FOR_A_DAY.search(question.lower())),
        needs_every_word=bool(_ASKS_FOR_A_TERM.search(question.lower())),
        items=_items(terms, new),
    )


def _give_unit(terms: list[Term], suffix: re.Match[str] | None) -> None:
    """To `How many days?`, the reference `8` means 8 days, so `8 weeks` is wrong."""
    if suffix and suffix["unit"] in UNITS and len(terms) == 1 and isinstance(terms[0].value, Amount):
        terms[0].value = replace(terms[0].value, unit=terms[0].value.unit or UNITS[suffix["unit"]])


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
