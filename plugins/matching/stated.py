"""The value that an answer states, spelt so that equivalent answers get the same text."""

from lladar_core.services.matching import UNANSWERABLE

from . import choices
from .reading import without_echo
from .reference import Reference
from .stance import stance
from .terms import Term, content, length, spell
from .values import committed, in_terms_of, offered
from .verdicts import Rules
from .yes_no import said_polarity

_LONGEST_NAME = 2


def stated_value(rules: Rules, question: str, expected: str, text: str) -> str | None:
    if choice := choices.expected_choice(question, expected):
        return choice.spell(choices.chosen(rules.reader, question, text, choices.USUAL_LETTERS)) or None
    answer = rules.reader.answer(text, expected)
    if answer.kind != "answer":
        return None
    reference = rules.references(question, "" if expected.startswith(UNANSWERABLE) else expected)[0]
    terms = without_echo(answer.terms, reference.question)
    if reference.polarity is not None:
        said = said_polarity(reference, answer)
        return None if said is None else "yes" if said.yes else "no"
    if reference.is_value:
        return _value(reference, terms)
    if rules.judge(question, expected, text)[0].correct:
        return _spell(reference.terms)
    return _name(reference, terms)


def _value(reference: Reference, terms: list[Term]) -> str | None:
    """None also when the answer gives more values than the reference has, and commits to none of them."""
    expected, given = reference.values, {term.value for term in reference.question}
    places = [index for index in offered(reference, terms) if any(term.same_kind(terms[index]) for term in expected)]
    stances = {index: stance(terms, index, index + 1, reference.asked) for index in places}
    places = [index for index in places if stances[index] != "denied"]
    places = [index for index in places if terms[index].value not in given] or places
    if expected[0].unit:  # a bare number may be a step or a section
        places = [index for index in places if terms[index].unit] or places
    if len(expected) == 1 and places:
        place, clearly = committed(reference, terms, places)
        places = [place] if clearly and stances[place] == "asserted" else places

    def spelt(term: Term) -> str:
        like = max(expected, key=lambda value: (value.agrees(term), value.same_kind(term)))
        return spell(converted) if (converted := in_terms_of(like, term)) else term.key

    stated = dict.fromkeys(spelt(terms[index]) for index in places)
    return ", ".join(stated) if 0 < len(stated) <= len(expected) else None


def _name(reference: Reference, terms: list[Term]) -> str | None:
    """The one name that the answer brings, of the reference's pattern (`Plan B` for `Plan A`) if it has one."""
    if reference.is_sentence:
        return None
    own = {term.key for term in content(reference.terms)}
    runs: list[list[Term]] = []
    start = 0
    for index, term in enumerate([*terms, Term("stop", ".", ".")]):
        opens_sentence = index == 0 or terms[index - 1].role == "stop"
        if term.text[0].isupper() and (term.role == "word" or (term.text == "A" and not opens_sentence)):
            continue
        if start < index and stance(terms, start, index, reference.asked) == "asserted":
            runs.append(terms[start:index])
        start = index + 1
    patterned = [run for run in runs if len(run) > 1 and own & {term.key for term in run}]
    new = [run for run in runs if any(term.key not in reference.asked for term in run)]
    # A capital at the start of a sentence proves nothing.
    inner = [run for run in new if len(run) > 1 or run[0] is not terms[0]]
    if names := {_spell(run) for run in patterned or inner}:
        return names.pop() if len(names) == 1 else None
    # With no capitals to go by, only an answer that adds a word or two to the question's can be taken for a name.
    if any(term.role in ("not", "or", "value") for term in terms):
        return None
    words = [term for term in content(terms) if term.key in own or term.key not in reference.asked]
    brings = any(term.key not in reference.asked for term in words)
    return _spell(words) if brings and length(words) <= max(_LONGEST_NAME, length(content(reference.terms))) else None


def _spell(terms: list[Term]) -> str:
    words = [t for i, t in enumerate(terms) if t.role in ("word", "value", "not") or (i and t.text == "A")] or terms
    spaced = "".join(t.key if t.is_han else f" {t.key if t.value else t.text.lower()} " for t in words)
    return spaced.replace("  ", " ").strip()
