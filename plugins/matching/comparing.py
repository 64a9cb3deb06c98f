"""Compares what an answer asserts with a reference that is not a choice among options."""

from dataclasses import dataclass
from itertools import takewhile

from .qualifiers import is_excepted, is_of_another, is_other_limit
from .reference import Reference, length
from .speech import polarity_within
from .stance import Stance, bound, roughly, stance
from .terms import Term, content, is_han
from .text import shorten, stem
from .units import Unit
from .values import Amount, agrees, is_vaguer, same_kind
from .wording import contradiction, covered, is_label, other_label, phrase_places, substituted

_MOST_VALUES = 20
_POINTERS = frozenset(map(stem, ("page", "section", "step", "error", "status", "http", "paragraph")))


@dataclass(frozen=True, slots=True)
class Outcome:
    correct: bool
    reason: str
    unsure: bool = False
    conflict: bool = False
    """It gives another value, though perhaps only in another unit."""


def compare(reference: Reference, claims: str, terms: list[Term]) -> Outcome:
    if reference.polarity is not None and (outcome := _yes_or_no(reference, claims, terms)):
        return outcome
    if not (reference.is_value and len(reference.values) == 1) and (outcome := _by_phrase(reference, terms)):
        return outcome
    by_values = _by_values(reference, terms) if reference.values else None
    if by_values and reference.is_value and (by_values.correct or not reference.is_sentence):
        return by_values
    if by_values and not by_values.correct and (by_values.conflict or not by_values.unsure):
        return Outcome(False, by_values.reason, by_values.unsure or reference.is_sentence)
    return _by_words(reference, terms)


def implied_polarity(reference: Reference, claims: str, terms: list[Term]) -> bool | None:
    """A yes or a no: said outright, or by restating the question with or without a negation."""
    if (said := polarity_within(claims)) is not None:
        return said
    first = terms[: next((index for index, term in enumerate(terms) if term.role == "stop"), len(terms))]
    # `With no receipt` does not deny the rest of the sentence.
    negated = any(term.role == "not" and (not i or first[i - 1].key != "with") for i, term in enumerate(first))
    words = content(first)
    restates = first and sum(term.key in reference.asked for term in words) >= 0.5 * len(words)
    return not negated if restates or (negated and len(words) < 4) else None


def _yes_or_no(reference: Reference, claims: str, terms: list[Term]) -> Outcome | None:
    outright = polarity_within(claims) is not None
    bare = length(content(reference.terms)) <= 1
    restated = all(term.role == "not" for term in _opening(reference, terms))
    said = implied_polarity(reference, claims, terms) if bare or outright or restated else None
    if said is None:
        return Outcome(False, "It says neither yes nor no.", unsure=True) if bare else None
    if {"yes", "no"} <= {term.key for term in terms[:3]} and terms[1].role in ("and", "or"):
        return Outcome(False, "It says both yes and no.")
    spoken = next((index for index, term in enumerate(terms) if term.key in ("yes", "no")), None)
    if spoken and stance(terms, spoken, spoken + 1, reference.asked) != "asserted":
        return Outcome(False, "It commits to neither yes nor no.", unsure=True)
    if said != reference.polarity:
        return Outcome(False, f"It says {'yes, not no' if said else 'no, not yes'}.", unsure=not outright)
    if reference.values and not (values := _by_values(reference, terms)).correct and not values.unsure:
        return values
    whole = bare or any(phrase_places(reference.terms, terms))
    return Outcome(True, f"It says {'yes' if said else 'no'}, as expected.", unsure=not (outright and whole))


def _taken_back(stances: set[Stance], text: str, is_value: bool = True) -> Outcome:
    if "hedged" in stances:
        # What follows a name and an `or` may be another name for the same thing.
        return Outcome(False, f"It offers {shorten(text)} only as one of several possibilities.", not is_value)
    return Outcome(False, f"It denies {shorten(text)}.")


def _by_phrase(reference: Reference, terms: list[Term]) -> Outcome | None:
    places = list(phrase_places(reference.terms, terms))
    stances = {stance(terms, start, end, reference.asked) for start, end in places}
    if not stances:
        return None
    if "asserted" not in stances:
        return _taken_back(stances, reference.text, is_value=False)
    if all(is_excepted(reference, terms, start, end) for start, end in places):
        return Outcome(False, f"It names {shorten(reference.text)} as the exception.", unsure=True)
    first = list(takewhile(lambda term: term.role != "stop", terms))
    if (other := other_label(reference, first)) and len(_opening(reference, terms)) == 1 and is_label(first[-1]):
        return Outcome(False, f"{other.removesuffix('.')} as its answer.", unsure=True)
    # A word of the question turns up in wrong answers too.
    in_question = all(term.key in reference.asked for term in content(reference.terms))
    if in_question and (rival := _other_alternative(reference, terms)):
        return Outcome(False, f"It picks {shorten(rival.text)}, not {shorten(reference.text)}.", unsure=True)
    commas = [sum(term.key == "," for term in row) for row in (terms, reference.terms)]
    listed = commas[0] - commas[1] > 1 and commas[0] * 3 >= length(content(terms))
    buried = listed or length(terms) > 60 + 3 * length(reference.terms)
    return Outcome(True, f"It states {shorten(reference.text)}.", unsure=len(stances) > 1 or in_question or buried)


def _other_alternative(reference: Reference, terms: list[Term]) -> Term | None:
    """For `Is it X or Y?`: the wrong alternative, if the answer asserts it before the right one."""
    question = [term for term in reference.question if term.role in ("word", "value", "or")]
    own = {term.key for term in reference.terms}
    sides = {
        question[i + step].key for i in range(1, len(question) - 1) if question[i].role == "or" for step in (-1, 1)
    }
    if not sides & own:
        return None
    for index, term in enumerate(terms):
        if term.key in sides and stance(terms, index, index + 1, reference.asked) == "asserted":
            return None if term.key in own else term
    return None


def _by_values(reference: Reference, terms: list[Term]) -> Outcome:
    """A failure is sure when the answer gives another value, or takes the right one back."""
    cited = set() if _POINTERS & {term.key for term in (*reference.terms, *reference.question)} else _citations(terms)
    places = [index for index, term in enumerate(terms) if term.value and index not in cited]
    expected = {term.value: term for term in reference.values if term.value}
    known = {term.value for term in (*reference.terms, *reference.question) if term.value}
    distinct = {value for index in places if (value := terms[index].value)}
    unexpected = {value for value in distinct - known if not any(agrees(other, value) for other in expected)}
    unsure, missing = False, None
    for value, wanted in list(expected.items())[:_MOST_VALUES]:
        rivals = [i for i in places if (v := terms[i].value) in unexpected and v and same_kind(value, v)]
        rival_at = next((i for i in rivals if stance(terms, i, i + 1, reference.asked) != "denied"), -1)
        rival = terms[rival_at] if rival_at >= 0 else None
        hits = [index for index in places if (given := terms[index].value) and agrees(value, given)]
        if rival and _unit(wanted) and _unit(rival):  # `60 days; see section 30`
            hits = [index for index in hits if _unit(terms[index])]
        if not hits:
            other = rival or next((terms[i] for i in places if _same_number(wanted, terms[i])), None)
            if other:
                reason = f"It gives {shorten(other.text)}, not {shorten(wanted.text)}."
                return Outcome(False, reason, unsure=bool(other.value and roughly(value, other.value)), conflict=True)
            missing = wanted
            continue
        at = reference.terms.index(wanted)
        own = stance(reference.terms, at, at + 1, reference.asked)
        stances = {stance(terms, index, index + 1, reference.asked) for index in hits}
        in_range = "hedged" in stances and len(expected) > 1 and not rival
        if not in_range and not stances & {"asserted", own}:
            return _taken_back(stances, wanted.text)
        competes = rival and _unit(rival) == _unit(wanted) and len(expected) == 1
        if rival and competes and _answers(rival_at, reference, terms, hits):
            return Outcome(False, f"It answers {shorten(rival.text)}, and only mentions {shorten(wanted.text)}.", True)
        if (limit := bound(reference.terms, at)) and all(bound(terms, i) not in ("", limit) for i in hits):
            return Outcome(False, f"It has {shorten(wanted.text)} as the opposite limit.")
        if len(expected) == 1 and all(is_other_limit(reference, terms, index) for index in hits):
            return Outcome(False, f"It has {shorten(wanted.text)} as a limit that was not asked for.", unsure=True)
        if all((given := terms[index].value) and is_vaguer(value, given) for index in hits):
            if rival:
                return Outcome(False, f"It gives {shorten(rival.text)}, not {shorten(wanted.text)}.")
            reason = f"It gives only {shorten(terms[hits[0]].text)} of {shorten(wanted.text)}."
            return Outcome(not reference.needs_day and len(expected) == 1, reason, unsure=True)
        unsure = unsure or bool(rival) or len(stances) > 1
    if missing:
        return Outcome(False, f"It does not state {shorten(missing.text)}.", unsure=True)
    if opposite := contradiction(reference, terms, negation=reference.is_sentence):
        return Outcome(False, opposite, unsure=True)
    unsure = unsure or reference.is_sentence or not all(covered(reference.words, terms))
    return Outcome(True, f"It states {shorten(', '.join(term.text for term in expected.values()))}.", unsure)


def _citations(terms: list[Term]) -> set[int]:
    """The places of numbers that only point somewhere, as in `page 13`."""
    return {i for i in range(1, len(terms)) if terms[i - 1].key in _POINTERS and not _unit(terms[i])}


def _answers(place: int, reference: Reference, terms: list[Term], hits: list[int]) -> bool:
    """Whether the rival is the real answer, as in `10 days of sick leave, and 13 days of annual leave`."""
    rival = terms[place]
    if _opening(reference, terms) == [rival]:
        return True
    is_amount = isinstance(rival.value, Amount) and not rival.value.is_year
    if is_amount and all(is_of_another(reference, terms, hit, place) for hit in hits):
        return True
    end = next((i for i, term in enumerate(terms) if term.role in ("stop", "and") or term.key == ","), len(terms))
    first, later = content(terms[:end]), content(terms[end : hits[-1] + 6])
    said, others = ({term.key for term in row if not term.value} for row in (first, later))
    plain = [term for term in first if term.key not in reference.asked] == [rival]
    elsewhere = others - reference.asked and others & reference.asked <= said and "total" not in others
    return bool(_unit(rival) and plain and said and elsewhere)


def _opening(reference: Reference, terms: list[Term]) -> list[Term]:
    """What the answer's first sentence, up to any aside, adds to the question."""
    first = takewhile(lambda term: term.role != "stop" and term.key != "(", terms)
    return [term for term in first if term.role not in ("filler", "pause") and term.key not in reference.asked]


def _unit(term: Term) -> Unit | None:
    return term.value.unit if isinstance(term.value, Amount) else None


def _same_number(one: Term, other: Term) -> bool:
    return isinstance(one.value, Amount) and isinstance(other.value, Amount) and one.value.number == other.value.number


def _by_words(reference: Reference, terms: list[Term]) -> Outcome:
    if mislabelled := other_label(reference, terms):
        return Outcome(False, mislabelled)
    said = [term.text for term in terms if term.key.isalnum()]
    if is_label(reference.terms[-1]) and said == [reference.terms[-1].text]:
        return Outcome(True, f"It names {shorten(reference.text)} by its letter.")
    wanted = [*reference.words, *reference.values]
    # The question's own abbreviation does not spell itself out.
    found = covered(wanted, [term for term in terms if not (term.text.isupper() and term.key in reference.asked)])
    hits = {term.key for term, hit in zip(wanted, found, strict=True) if hit}
    if not hits:
        return Outcome(False, f"It does not state {shorten(reference.text)}.", unsure=True)
    lacking = shorten("".join(t.text + ("" if is_han(t) else " ") for t in wanted if t.key not in hits))
    if not _is_enough(reference, terms, hits):
        return Outcome(False, f"It lacks {lacking}.", unsure=True)
    if problem := contradiction(reference, terms, negation=True) or substituted(reference, terms, hits):
        return Outcome(False, problem, unsure=True)
    reason = f"It has the key words of {shorten(reference.text)}"
    return Outcome(True, f"{reason}." if all(found) else f"{reason}, but for {lacking}.", unsure=True)


def _is_enough(reference: Reference, terms: list[Term], hits: set[str]) -> bool:
    """An answer may say most of the reference among other things, or a part of it and little else."""
    if any(all(term.key not in hits for term in item) for item in reference.items):
        return False
    wanted = [*reference.words, *reference.values]
    if reference.needs_every_word and not reference.is_sentence:
        return all(term.key in hits for term in wanted)
    offered = [term for term in content(terms) if term.key not in reference.asked][:200]
    precision = sum(covered(offered, reference.terms)) / len(offered) if offered else 0
    if reference.is_sentence:
        recall = sum(term.key in hits for term in wanted) / len(wanted)
        return recall >= 0.5 or (precision >= 0.7 and length(offered) >= 2 and recall >= 0.15)
    # In `stage designer Tom Piper`, the name is the answer.
    names = [term for term in reference.words if term.text[0].isupper()]
    weights = [0.4 if names and term.text.islower() else 1 for term in wanted]
    recall = sum(weight for weight, term in zip(weights, wanted, strict=True) if term.key in hits) / sum(weights)
    head = reference.words and (names or reference.words)[-1].key in hits
    if [term.key for term in reference.terms].count(",") == 1:  # `Oslo` for `Oslo, Norway`
        head = wanted[0].key in hits
    return bool(
        recall > 0.6 or (precision == 1 and (recall > 0.45 or head)) or (head and recall >= (0.3 if names else 0.5))
    )
