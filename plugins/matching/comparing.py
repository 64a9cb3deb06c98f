"""Compares what an answer asserts with a reference that is not a choice among options."""

from collections.abc import Callable
from dataclasses import replace
from itertools import takewhile

from lladar_core.services.numbers import Code

from .outcome import Outcome
from .qualifiers import is_excepted
from .reading import Answer
from .reference import Reference
from .stance import stance
from .terms import Term, content, length
from .text import shorten, stems
from .values import by_values, taken_back
from .wording import contradiction, covered, is_label, other_label, phrase_places, substituted
from .yes_no import by_polarity

_EVERYDAY = stems("get give go make take use send fill check ask apply choose open need keep see out up only yes each")


def compare(reference: Reference, answer: Answer, terms: list[Term]) -> Outcome:
    if reference.polarity is not None and (outcome := by_polarity(reference, answer, terms)):
        return outcome
    one_value = reference.is_value and len(reference.values) == 1 and not (reference.words and reference.terms[2:])
    if not one_value and (outcome := _by_phrase(reference, terms)):
        return outcome
    values = by_values(reference, terms) if reference.values else None
    if values and reference.polarity is not None and not values.conflict:
        values = replace(values, unsure=True)  # The value only explains a yes or a no, which the rules did not find.
    if values and reference.is_value and (values.correct or not values.unsure or not reference.is_sentence):
        return values
    if values and not values.correct and (values.conflict or not values.unsure):
        return replace(values, unsure=values.unsure or reference.is_sentence)
    words = _by_words(reference, terms)
    # Words can be put in many ways, but the right figure is seldom there by chance.
    if values and values.correct and words.reason.startswith("It lacks") and _has_figure(reference):
        return replace(values, unsure=True)
    return words


def _has_figure(reference: Reference) -> bool:
    return any(term.unit or isinstance(term.value, Code) for term in reference.values)


def _by_phrase(reference: Reference, terms: list[Term]) -> Outcome | None:
    places = list(phrase_places(reference.terms, terms))
    stances = {stance(terms, start, end, reference.asked) for start, end in places}
    if not stances:
        return None
    if "asserted" not in stances:
        return taken_back(stances, reference.text, replace(terms[places[0][0]], value=None))
    if all(is_excepted(reference, terms, start, end) for start, end in places):
        return Outcome(False, f"It names {shorten(reference.text)} as the exception.", unsure=True, passed_over=True)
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
    unsure = len(stances) > 1 or in_question or buried
    return Outcome(True, f"It states {shorten(reference.text)}.", unsure, terms[places[0][0]])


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


def _opening(reference: Reference, terms: list[Term]) -> list[Term]:
    """What the answer's first sentence, up to any aside, adds to the question."""
    first = takewhile(lambda term: term.role != "stop" and term.key != "(", terms)
    return [term for term in first if term.role not in ("filler", "pause") and term.key not in reference.asked]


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
    lacking = shorten("".join(t.text + ("" if t.is_han else " ") for t in wanted if t.key not in hits))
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

    def found(weight: Callable[[Term], float]) -> float:
        return sum(weight(term) for term in wanted if term.key in hits) / sum(map(weight, wanted))

    if reference.is_sentence:
        recall = found(lambda term: _weight(term, reference))
        return recall >= 0.5 or (precision >= 0.7 and length(offered) >= 2 and recall >= 0.15)
    # In `stage designer Tom Piper`, the name is the answer.
    names = [term for term in reference.words if term.text[0].isupper()]
    recall = found(lambda term: 0.4 if names and term.text.islower() else 1)
    head = reference.words and (names or reference.words)[-1].key in hits
    if head and names and any(term.text[0].isupper() for term in terms):  # `a program` is not `the Gold Program`
        head = not all(term.text.islower() for term in terms if term.key == names[-1].key) or precision == 1
    if [term.key for term in reference.terms].count(",") == 1:  # `Oslo` for `Oslo, Norway`
        head = wanted[0].key in hits
    return bool(
        recall > 0.6 or (precision == 1 and (recall > 0.45 or head)) or (head and recall >= (0.3 if names else 0.5))
    )


def _weight(term: Term, reference: Reference) -> float:
    """A paraphrase keeps a sentence's names and values, and changes its everyday verbs."""
    if term.value or (term.text[0].isupper() and term is not reference.terms[0]):
        return 2
    return 0.3 if term.key in _EVERYDAY else 1
