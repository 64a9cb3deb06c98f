"""Judges an answer to a question whose reference opens with a yes or a no."""

from typing import NamedTuple

from .outcome import Outcome
from .polarity import ASSENT, outright_polarity, polarity_within
from .qualifiers import around
from .reading import Answer, Statement
from .reference import Reference
from .stance import stance
from .terms import Term, content, length
from .text import stems
from .values import by_values
from .wording import contradiction, covered

_OPENING = 3
_ASIDES = ("with", "if", "even", "when", "who", "unless", "即", "若")
_NEGATIVE = stems("unfortunately excluded prohibited forbidden illegal ineligible unavailable barred unpaid 禁")


class Said(NamedTuple):
    yes: bool
    outright: bool
    term: Term


def said_polarity(reference: Reference, answer: Answer) -> Said | None:
    """A yes or a no: said outright, or by restating the question with or without a negation."""
    claims = [statement for statement in answer.statements if statement.terms]
    for statement in claims[:_OPENING]:
        if (yes := outright_polarity(statement.claim)) is not None:
            return Said(yes, True, statement.terms[0])
    if (yes := polarity_within(answer.claims)) is not None:
        return Said(yes, True, next((s for s in claims if polarity_within(s.claim) is yes), claims[0]).terms[0])
    assents = claims and ASSENT.match(claims[0].claim)
    topic = reference.asked | {term.key for term in reference.words}
    for statement in claims[:_OPENING]:
        clause = _main_clause(statement)
        words = content(clause)
        shared = length([term for term in words if term.key in topic])
        denial = content(_denial(clause))
        terse = len(denial) < 3 and (statement is claims[0] or len(words) < 4)
        if _is_negated(clause) and (terse or any(term.key in topic for term in denial)):
            return Said(False, False, clause[0])
        if words and (shared >= 0.5 * length(words) or (assents and shared)):
            return Said(True, False, clause[0])
        if length(words) >= 5 and statement.clauses[-1].act == "claim":
            break  # It has begun to explain, and what it denies later is something else.
    alone = assents and not any(_is_negated(statement.terms) or "let" in statement.claim for statement in claims[:2])
    return Said(True, False, claims[0].terms[0]) if alone else None


def _main_clause(statement: Statement) -> list[Term]:
    """Up to a `but` or a `because`, and after any apology."""
    terms = statement.terms
    if len(statement.clauses) > 1 and statement.clauses[0].act == "courtesy" and len(statement.clauses[0].text) < 24:
        terms = terms[next((index + 1 for index, term in enumerate(terms[:-1]) if term.role == "stop"), 0) :]
    return terms[: next((index for index, term in enumerate(terms) if index and term.role == "stop"), len(terms))]


def _is_negated(terms: list[Term]) -> bool:
    return bool(_denial(terms))


def _denial(terms: list[Term]) -> list[Term]:
    """The first stretch between commas that is denied. `With no receipt` and `if it is not opened` deny nothing."""
    aside = False
    for index, term in enumerate(terms):
        aside = term.key in _ASIDES or (aside and term.key != ",")
        priced = term.key == "no" and index and terms[index - 1].key == "at"
        if not (aside or priced) and (term.role == "not" or term.key in _NEGATIVE):
            before, after = around(terms, index, index + 1, commas=True)
            return [*before, term, *after]
    return []


def by_polarity(reference: Reference, answer: Answer, terms: list[Term]) -> Outcome | None:
    """None leaves it to the words of the reference's explanation."""
    bare = length(content(reference.terms)) <= 1
    said = said_polarity(reference, answer)
    if said is None:
        return Outcome(False, "It says neither yes nor no.", unsure=True) if bare else None
    if {"yes", "no"} <= {term.key for term in terms[:3]} and terms[1].role in ("and", "or"):
        return Outcome(False, "It says both yes and no.", term=said.term)
    spoken = next((index for index, term in enumerate(terms) if term.key in ("yes", "no")), None)
    if spoken and terms[spoken].key == "yes" and stance(terms, spoken, spoken + 1, reference.asked) != "asserted":
        return Outcome(False, "It commits to neither yes nor no.", True, terms[spoken])
    if said.yes != reference.polarity:
        # `Yes, you need no receipt` and `No, the fee is waived` explain themselves the other way round.
        if not (bare or said.outright) and _is_negated(_explanation(reference)) == reference.polarity:
            return None
        return Outcome(False, f"It says {'yes, not no' if said.yes else 'no, not yes'}.", not said.outright, said.term)
    values = by_values(reference, terms) if reference.values else None
    if values and not values.correct and values.conflict:
        return values
    doubt = bool((values and not values.correct) or contradiction(reference, terms, negation=said.yes))
    # Only the explanation can show that it is a yes to the same thing.
    explained = [term for term in reference.words if term.key not in ("yes", "no")]
    if length(explained) > 1 and length(terms) > 8:
        doubt = doubt or sum(covered(explained, terms)) < len(explained) / 4
    return Outcome(True, f"It says {'yes' if said.yes else 'no'}, as expected.", doubt or not said.outright, said.term)


def _explanation(reference: Reference) -> list[Term]:
    terms = reference.terms
    rest = terms[next((index + 1 for index, term in enumerate(terms) if term.role in ("pause", "stop", "to")), 1) :]
    return rest[: next((index for index, term in enumerate(rest) if term.role == "stop"), len(rest))]
