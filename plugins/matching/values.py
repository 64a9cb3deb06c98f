"""Finds the value that an answer commits to, among all that it mentions, and compares it."""

from dataclasses import replace
from decimal import Decimal

from lladar_core.services.numbers import Amount, Date

from .outcome import Outcome
from .qualifiers import around, is_other_limit
from .reference import Reference
from .stance import Stance, bound, roughly, stance
from .terms import Term, content
from .text import shorten, stems
from .wording import contradiction, covered

_MOST_VALUES = 20
_MOST_MENTIONS = 50
_POINTERS = stems("page section step error status http paragraph article chapter 第")
_SEQUENCE = ("first", "second", "one")
_LIGHT = stems("get take need many much up out")
_CONCLUDING = stems("total altogether therefore leaves adds 计 总")


def offered(reference: Reference, terms: list[Term]) -> list[int]:
    """The places of the values that could be an answer: not `page 13`."""
    pointers = _POINTERS - reference.asked - {term.key for term in reference.terms}
    return [i for i, t in enumerate(terms) if t.value and (t.unit or not i or terms[i - 1].key not in pointers)]


def by_values(reference: Reference, terms: list[Term]) -> Outcome:
    """A failure is sure when the answer commits to another value, or takes the right one back."""
    places = offered(reference, terms)
    wanted = list({term.value: term for term in reference.values}.values())[:_MOST_VALUES]
    known = [*wanted, *reference.background, *(term for term in reference.terms if term.value)][: 3 * _MOST_VALUES]
    others = [index for index in places if not any(term.agrees(terms[index]) for term in known)]
    outcomes = [_by_value(reference, value, terms, places, others, len(wanted) == 1) for value in wanted]
    if failures := [outcome for outcome in outcomes if not outcome.correct]:
        failure = min(failures, key=lambda outcome: (outcome.unsure, not outcome.conflict))
        if not (outcomes[0].correct and _is_detail(reference)):
            return failure
        return replace(failure if any(outcome.conflict for outcome in failures) else outcomes[0], unsure=True)
    if _is_reversed(reference, terms):
        return Outcome(
            False, f"It has the ends of {shorten(reference.text)} the wrong way round.", term=outcomes[0].term
        )
    # In a reference that is a sentence, the words matter too; but only those beside the value are about it.
    statements = {outcome.term.statement for outcome in outcomes if outcome.term}
    beside = [term for term in terms if term.statement in statements]
    if opposite := contradiction(reference, beside, negation=reference.is_sentence):
        return Outcome(False, opposite, True, outcomes[0].term)
    if len(outcomes) == 1 and (outcomes[0].unsure or reference.is_value):
        return outcomes[0]
    unsure = any(outcome.unsure for outcome in outcomes) or not all(covered(reference.words, terms))
    return Outcome(True, f"It states {shorten(', '.join(term.text for term in wanted))}.", unsure, outcomes[0].term)


def _by_value(
    reference: Reference, wanted: Term, terms: list[Term], places: list[int], others: list[int], alone: bool
) -> Outcome:
    hits = [index for index in places if wanted.agrees(terms[index])][:_MOST_MENTIONS]
    rivals = [index for index in others if _could_answer(wanted, terms, index)][:_MOST_MENTIONS]
    rivals = [index for index in rivals if stance(terms, index, index + 1, reference.asked) != "denied"]
    if any(terms[index].bold for index in hits):  # `**3 to 15 years: 6 hours**`
        rivals = [index for index in rivals if terms[index].unit == terms[hits[0]].unit]
    if wanted.unit:  # `one pay period` is not a year
        hits = [index for index in hits if _could_answer(wanted, terms, index) or terms[index].text[0].isdecimal()]
    if wanted.unit and any(terms[index].unit for index in rivals):  # `60 days, in 30 shops`
        leading = hits if hits and hits[0] < rivals[0] else []
        hits = [index for index in hits if terms[index].unit or terms[index].bold] or leading
    if not hits:
        return _missing(reference, wanted, terms, places, rivals)
    at = reference.terms.index(wanted)
    own = stance(reference.terms, at, at + 1, reference.asked)
    stances = {index: stance(terms, index, index + 1, reference.asked) for index in hits}
    in_range = not alone and not rivals
    kept = [index for index in hits if stances[index] in ("asserted", own) or (in_range and stances[index] == "hedged")]
    if not kept:
        return taken_back(set(stances.values()), wanted.text, terms[hits[0]])
    hit, name = terms[kept[0]], shorten(wanted.text)
    if (limit := bound(reference.terms, at)) and all(bound(terms, index) not in ("", limit) for index in kept):
        return Outcome(False, f"It has {name} as the opposite limit.", term=hit)
    if alone and all(is_other_limit(reference, terms, index) for index in kept):
        return Outcome(False, f"It has {name} as a limit that was not asked for.", True, hit, passed_over=True)
    if all(_is_vaguer(wanted, terms[index]) for index in kept):
        if exact := next((terms[i] for i in rivals if reference.needs_day or not _is_vaguer(wanted, terms[i])), None):
            return Outcome(False, f"It gives {shorten(exact.text)}, not {name}.", term=exact)
        return Outcome(alone and not reference.needs_day, f"It gives only {shorten(hit.text)} of {name}.", True, hit)
    rivals = [index for index in rivals if not roughly(wanted, terms[index])]
    if not (rivals and alone):
        return Outcome(True, f"It states {name}.", bool(rivals) or len(kept) < len(hits), hit)
    place, clearly = committed(reference, terms, sorted(kept + rivals))
    if place in kept:
        return Outcome(True, f"It states {name}.", not clearly, terms[place])
    leads = hit.is_amount and terms[place].unit and terms[place].statement < hit.statement
    alike = hit.is_amount and terms[place].unit == hit.unit
    if not (terms[place].bold or leads or alike or _is_bare(reference, terms, place)):
        return Outcome(True, f"It states {name}.", True, hit)  # Dates and other units often tell of something else.
    reason = f"It answers {shorten(terms[place].text)}, and only mentions {name}."
    sure = terms[place].bold or (clearly and leads and alike)
    return Outcome(False, reason, not sure, terms[place], conflict=True, passed_over=True)


def _could_answer(wanted: Term, terms: list[Term], index: int) -> bool:
    """A bare number is a rival to `30 days`, unless it counts something else: `It is 60`, but not `It has 9 rooms`."""
    if terms[index].text.lower() in _SEQUENCE and wanted.text.lower() not in _SEQUENCE and wanted.unit:
        return False
    counts = not terms[index].unit and any(term.role in ("word", "value") for term in terms[index + 1 : index + 2])
    return wanted.same_kind(terms[index]) and not (wanted.unit and terms[index].is_amount and counts)


def _missing(reference: Reference, wanted: Term, terms: list[Term], places: list[int], rivals: list[int]) -> Outcome:
    same_figure = [index for index in places if terms[index].figure == wanted.figure]
    if not (rivals := rivals or [index for index in same_figure if terms[index].unit]):
        # Words can say a count or a date without its number, but hardly a price or a period.
        measured = reference.is_value and wanted.unit and wanted.unit.measure != "count" and wanted.figure != "0"
        spelt = bool(same_figure)  # `your second birthday`
        return Outcome(False, f"It does not state {shorten(wanted.text)}.", spelt or not measured)
    given = terms[committed(reference, terms, rivals)[0]]
    reason = f"It gives {shorten(given.text)}, not {shorten(wanted.text)}."
    return Outcome(False, reason, roughly(wanted, given), given, conflict=True)


def committed(reference: Reference, terms: list[Term], places: list[int]) -> tuple[int, bool]:
    """The one of several values that is the answer, and whether that is clear.

    An agent puts its answer in bold, or first; a later value takes over when its clause fits the question better.
    """
    bold = [index for index in places if terms[index].bold]
    places = bold or places
    if len({terms[index].key for index in places}) == 1 and bold:
        return bold[0], True
    own = {term.key for term in reference.words}
    topic = (reference.asked | own) - _LIGHT
    clauses = {i: {t.key for side in around(terms, i, i + 1, commas=True) for t in content(side)} for i in places}
    best = places[0]
    for index in places[1:]:
        fit, best_fit = clauses[index] & topic, clauses[best] & topic
        sibling = terms[index].statement == terms[best].statement
        concludes = (clauses[index] - clauses[best]) & _CONCLUDING and (sibling or not best_fit - fit)
        better = len(fit) > len(best_fit) if sibling else fit > best_fit
        better = better or (sibling and bool(fit & own) and not best_fit & own)  # `three years, and two for women`
        concludes = concludes or terms[index - 1].key == "="
        if concludes or (better and not _is_bare(reference, terms, best)):
            best = index
    first = next(term for term in terms if term.value)
    leads = best == places[0] and terms[best].statement == first.statement
    alone = all(terms[i].statement != first.statement or terms[i].agrees(terms[best]) for i in places)
    return best, leads and (bool(bold) or _is_bare(reference, terms, best) or (alone and bool(clauses[best] & topic)))


def _is_bare(reference: Reference, terms: list[Term], index: int) -> bool:
    """Whether the value is all that its statement says, up to any aside, and that statement opens the answer."""
    before, after = around(terms, index, index + 1)
    after = after[: next((i for i, term in enumerate(after) if term.key in ("(", ":")), len(after))]
    return len(before) == index and not content(before + after)


def taken_back(stances: set[Stance], text: str, term: Term) -> Outcome:
    if "hedged" in stances:
        # What follows a name and an `or` may be another name for the same thing.
        reason = f"It offers {shorten(text)} only as one of several possibilities."
        return Outcome(False, reason, not term.value, term, passed_over=True)
    return Outcome(False, f"It denies {shorten(text)}.", term=term)


def _is_vaguer(wanted: Term, given: Term) -> bool:
    """Whether it leaves out the month or the day of a date."""
    if not isinstance(date := wanted.value, Date):
        return False
    month, day = (given.value.month, given.value.day) if isinstance(given.value, Date) else (None, None)
    return bool((date.month and not month) or (date.day and not day))


def _is_detail(reference: Reference) -> bool:
    """Whether the later values only add to the first, as in `12 weeks, taken within a year`: no range, and no list."""
    first, second = (reference.terms.index(term) for term in reference.values[:2])
    between = reference.terms[first + 1 : second]
    return (
        any(t.key in (",", ";", ".") for t in between)
        and all(t.role != "and" for t in between)
        and bool(content(between))
    )


def _is_reversed(reference: Reference, terms: list[Term]) -> bool:
    """`From 5 pm to 9 am`, for `9 am to 5 pm`."""

    def spans(row: list[Term]) -> set[tuple[str, str]]:
        triples = zip(row, row[1:], row[2:], strict=False)
        return {
            (a.key, b.key) for a, link, b in triples if a.value and b.value and link.role == "to" and link.key != "-"
        }

    given = spans(terms)
    return any(span[::-1] in given and span not in given for span in spans(reference.terms))


def in_terms_of(expected: Term, given: Term) -> Amount | None:
    """`given` in the unit or the precision of `expected`, where that is possible."""
    wanted, value = expected.value, given.value
    if isinstance(wanted, Amount) and isinstance(value, Date) and value.year:
        return Amount(Decimal(value.year))
    if not isinstance(wanted, Amount) or not isinstance(value, Amount):
        return None
    if wanted.unit and value.unit and not wanted.unit.bases & value.unit.bases:
        return None
    number = value.number * value.unit.size / wanted.unit.size if wanted.unit and value.unit else value.number
    period, basis = wanted.period and (value.period or wanted.period), value.basis or wanted.basis
    return replace(wanted, number=number, period=period, basis=wanted.basis and basis)
