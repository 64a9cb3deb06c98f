"""The value that an answer states, spelt so that equivalent answers get the same text."""

from . import choices
from .comparing import implied_polarity
from .matching import UNANSWERABLE, match
from .reference import Reference, length, read_reference
from .speech import read_speech, without_echo
from .stance import stance
from .terms import Term, content, is_han, read_terms
from .text import normalize
from .values import Amount, agrees, in_terms_of, same_kind

_LONGEST_NAME = 2


def stated_value(question: str, expected: str, answer: str) -> str | None:
    if choice := choices.expected_choice(question, expected):
        return choice.spell(choices.chosen(question, answer, "ABCDEFGH")) or None
    speech = read_speech(normalize(answer))
    if speech.kind != "answer":
        return None
    reference = read_reference(question, "" if expected.startswith(UNANSWERABLE) else expected)
    terms = without_echo(read_terms(speech.claims), reference.question)
    if reference.polarity is not None:
        said = implied_polarity(reference, speech.claims, terms)
        return None if said is None else "yes" if said else "no"
    if reference.is_value:
        return _value(reference, terms)
    if match(question, expected, answer).values["correct"]:
        return _spell(reference.terms)
    return _name(reference, terms)


def _value(reference: Reference, terms: list[Term]) -> str | None:
    """None also when the answer gives more values than the reference has, since it commits to none of them."""
    expected = [term.value for term in reference.values if term.value]
    given = {term.value for term in reference.question if term.value}
    found = [
        (next((other for other in expected if agrees(other, value) and isinstance(value, Amount)), None), kind, value)
        for index, term in enumerate(terms)
        if (value := term.value)
        and (kind := next((other for other in expected if same_kind(other, value)), None))
        and stance(terms, index, index + 1, reference.asked) != "denied"
    ]
    found = [entry for entry in found if entry[2] not in given] or found
    if isinstance(expected[0], Amount) and expected[0].unit:  # a bare number may be a step or a section
        found = [entry for entry in found if isinstance(entry[2], Amount) and entry[2].unit] or found
    stated = dict.fromkeys(str(in_terms_of(same or kind, value)) for same, kind, value in found)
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
    return (
        "".join(t.key if is_han(t) else f" {t.key if t.value else t.text.lower()} " for t in words)
        .replace("  ", " ")
        .strip()
    )
