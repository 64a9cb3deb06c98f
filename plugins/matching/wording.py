"""Finds a reference's words in an answer, and notices where the answer changes what they mean."""

import re
from collections.abc import Iterator
from itertools import pairwise

from .reference import Reference
from .stance import stance
from .terms import Term, content
from .text import shorten, stem

_OPPOSITES = """before/after increase/decrease higher/lower more/less maximum/minimum allowed/prohibited
allowed/forbidden required/optional mandatory/optional include/exclude open/closed accept/reject approve/deny
north/south east/west left/right above/below employer/employee buy/sell 前/后 增/减 高/低 开/关"""
_PAIRS = [tuple(map(stem, pair.split("/"))) for pair in _OPPOSITES.split()]
_RUN_ON = re.compile(r"([A-Z][a-z]{2,30}?)(?:is|was|and|in|on|of|as|at|who|after|from|with)")
_MOST_RESPELT_WORDS = 30


def _spoken(terms: list[Term]) -> list[int]:
    return [i for i, t in enumerate(terms) if t.key[:1].isalnum() or t.value or t.key == "&"]


def _key(term: Term) -> str:
    return term.role if term.role in ("and", "not") else term.key


def phrase_places(phrase: list[Term], terms: list[Term]) -> Iterator[tuple[int, int]]:
    """Where the phrase occurs, whatever its punctuation and its leading small words."""
    wanted = [phrase[index] for index in _spoken(phrase)]
    first = next((i for i, term in enumerate(wanted) if term.role not in ("filler", "to")), 0)
    wanted = wanted[first:]
    if not wanted:
        return
    places = _spoken(terms)
    spoken, needle = (f"\0{chr(0).join(map(_key, row))}\0" for row in ([terms[i] for i in places], wanted))
    offset, index = 0, 0
    while (found := spoken.find(needle, offset)) >= 0:
        index += spoken.count("\0", offset, found)
        start, end = places[index], places[index + len(wanted) - 1] + 1
        if not _is_small_word(wanted, terms, end - 1):
            yield start, end
        offset, index = found + len(needle) - 1, index + len(wanted)


def _is_small_word(wanted: list[Term], terms: list[Term], index: int) -> bool:
    """Whether a match for `May`, `IT` or `Plan A` is only the `may`, `it` or `a` of a sentence."""
    last = wanted[-1]
    if last.role != "filler" or last.text.islower() or (len(wanted) > 1 and not is_label(last)):
        return False
    opens_sentence = last.text == "A" and (index == 0 or terms[index - 1].role == "stop")
    runs_on = ("word", "value") if is_label(last) else ("word", "value", "filler")
    followed = index + 1 < len(terms) and terms[index + 1].role in runs_on
    return followed and (terms[index].text != last.text or opens_sentence)


def covered(wanted: list[Term], terms: list[Term]) -> list[bool]:
    """For each wanted term, whether it is among `terms`: perhaps respelt, run together, or as an initial."""
    if not wanted:
        return []
    keys = {term.key for term in terms}
    found = [term.key in keys for term in wanted]
    if len(wanted) <= _MOST_RESPELT_WORDS and not all(found):
        words = [term for term in terms if term.role == "word" and not term.is_han]
        vocabulary = {term.key for term in words} | {stem((a.text + b.text).lower()) for a, b in pairwise(words)}
        vocabulary |= {stem(name[1].lower()) for term in words if (name := _RUN_ON.fullmatch(term.text))}
        values = {term.value: term for term in terms if term.value}
        for index, term in enumerate(wanted):
            if term.value:
                found[index] = any(map(term.agrees, values.values()))
            elif not found[index] and not term.is_han:
                initial = len(term.key) == 1 and 0 < index < len(wanted) - 1  # `William G. Brown`
                found[index] = initial and any(t.text[0] == term.text for t in words)
                found[index] |= term.key in vocabulary or _respelt(term.key, vocabulary, alone=len(wanted) == 1)
        for index, (one, other) in enumerate(pairwise(wanted)):
            if stem((one.text + other.text).lower()) in keys:
                found[index] = found[index + 1] = True
        initials = "".join(term.key[0] for term in wanted)
        if len(initials) > 1 and any(t.key == initials and t.text.isupper() for t in terms):
            return [True] * len(wanted)
    # One Chinese character alone is as likely to belong to another word.
    pairs = {(a.key, b.key) for a, b in pairwise(content(terms))}
    for index, term in enumerate(wanted):
        near = [other for other in wanted[max(index - 1, 0) : index + 2] if other is not term and other.is_han]
        if found[index] and term.is_han and near:
            found[index] = any((term.key, o.key) in pairs or (o.key, term.key) in pairs for o in near)
    return found


def _respelt(key: str, vocabulary: set[str], alone: bool) -> bool:
    """A word that stands `alone` gets less benefit of the doubt: Austria is not Australia."""
    near = [other for other in vocabulary if (other[0] == key[0] or other[1:] == key) and len(other) > 3]
    if len(key) < (6 if alone else 4) or not near:
        return False
    from rapidfuzz.distance import OSA, Prefix

    edits = 1 if alone or len(key) < 8 else 2
    return any(
        OSA.distance(key, other, score_cutoff=edits) <= edits or Prefix.similarity(key, other) >= (7 if alone else 5)
        for other in near
    )


def contradiction(reference: Reference, terms: list[Term], negation: bool) -> str | None:
    """Why an answer that shares the reference's words still says the opposite."""
    own, given = ({term.key for term in row} for row in (reference.terms, terms))
    for pair in _PAIRS:
        for one, other in (pair, pair[::-1]):
            if one in own - given and other in given - own - reference.asked:
                return f"It says {shorten(next(term.text for term in terms if term.key == other))}, the opposite."
    for key in own - given:
        if len(key) > 3 and (opposite := _negative_of(key, given - own)):
            word = next(term for term in terms if term.key == opposite)
            if ("not" in map(_key, terms)) == ("not" in map(_key, reference.terms)):
                return f"It says {shorten(word.text)}, the opposite."
    if negation:
        expected, said = _negated(reference.terms), _negated(terms)
        flipped = [key for key in expected.keys() & said.keys() if not expected[key] & said[key]]
        if flipped and any(map(any, expected.values())) != any(any(said[key]) for key in said.keys() & own):
            return "It has the expected words, but one of the two texts negates them."
    return None


def _negative_of(key: str, others: set[str]) -> str | None:
    prefixes = ("un", "in", "non", "dis")
    forms = [prefix + key for prefix in prefixes] + [key.removeprefix(prefix) for prefix in prefixes]
    return next((form for form in forms if form in others and len(form) > 3), None)


def _negated(terms: list[Term]) -> dict[str, set[bool]]:
    """For each word, whether it occurs within a negation, outside one, or both."""
    seen: dict[str, set[bool]] = {}
    reach = 0
    for term in terms:
        if term.role == "not" or term.key == "without":
            reach = 3
        elif term.role in ("stop", "pause", "at_most", "at_least"):
            reach = 0
        elif term.role == "word":
            seen.setdefault(term.key, set()).add(reach > 0)
            reach -= 1
    return seen


def other_label(reference: Reference, terms: list[Term]) -> str | None:
    """Why `Plan B`, or `a plan`, is not `Plan A`."""
    spoken = _spoken(reference.terms)
    if len(spoken) < 2 or reference.is_sentence:
        return None
    word, label = (reference.terms[index] for index in spoken[-2:])
    if word.role != "word" or not is_label(label) or [terms[i].key for i in _spoken(terms)] == [label.key]:
        return None
    places = (index for index in range(1, len(terms)) if terms[index - 1].key == word.key)
    labels = {terms[index].key for index in places if not _is_small_word([word, label], terms, index)}
    return None if label.key in labels else f"It does not state {shorten(f'{word.text} {label.text}')}."


def is_label(term: Term) -> bool:
    return re.fullmatch("[A-Z]|[IVX]{2,4}", term.text) is not None


def substituted(reference: Reference, terms: list[Term], hits: set[str]) -> str | None:
    """Why a partial match is of something else: `Jane Smith` for `John Smith`, or `sick leave` for `annual leave`."""
    places = [index for index, term in enumerate(terms) if term.key in hits]
    if reference.is_sentence or not places:
        return None
    row = reference.terms
    denied = all(stance(terms, index, index + 1, reference.asked) == "denied" for index in places)
    if denied and not any(term.role == "not" for term in row):
        return f"It denies {shorten(reference.text)}."
    known = {term.key for term in row} | reference.asked
    missing = [term for term in reference.words if term.key not in hits]
    for step in (-1, 1):
        gaps = {
            row[i].key: row[i + step] for i in range(len(row)) if 0 <= i + step < len(row) and row[i + step] in missing
        }
        beside = [(gaps[terms[i].key], terms[i + step : i + step + 1]) for i in places if terms[i].key in gaps]
        others = [
            near[0] for gap, near in beside if near and near[0].key not in known and _replaces(near[0], gap, missing)
        ]
        if beside and len(others) == len(beside):
            return f"It has {shorten(others[0].text)} where {shorten(reference.text)} has another word."
    return None


def _replaces(term: Term, gap: Term, missing: list[Term]) -> bool:
    if term.role != "word":
        return False
    if gap.text[0].isupper():  # An initial or a pet name stands for a name.
        initials = "".join(other.key[0] for other in missing)
        return not (term.key in initials or any(other.key[:3] == term.key[:3] for other in missing))
    return not term.text.endswith(("ed", "ly"))
