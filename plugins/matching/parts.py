"""Finds the statement that answers the question, and notices an answer that is only a heap of statements."""

import re
from collections import Counter

from .reading import Answer, Statement
from .reference import Reference
from .terms import Term, content, length

_LONG = 16
_VERY_LONG = 40
_LONG_IN_WORDS = 160
_NEAR_AN_END = 3
_SETTING_ASIDE = re.compile(
    r"\b(?:(?:is|are|applies|apply) only (?:used |available |meant )?(?:for|to)|only (?:applies|apply)|no longer"
    r"|the old|(?:was|were|been|we) (?:removed|dropped|retired|discontinued|abolished))\b"
    r"|[只仅]适用|才(?:可以|能|适用|会)|已取消"
)


def most_relevant(reference: Reference, answer: Answer) -> int:
    """The statement with most of the reference's own words, and then of the question's; the earliest of equals."""
    own = {term.key for term in (*reference.words, *reference.values)}

    def fit(index: int) -> float:
        statement = answer.statements[index]
        words = list({term.key: term for term in content(statement.terms)}.values())
        shared = length([t for t in words if t.key in own]) * 2 + length([t for t in words if t.key in reference.asked])
        claims = any(clause.act == "claim" for clause in statement.clauses)
        return shared + claims + any(term.bold for term in words) - min(index, 4) / 2

    return max(range(len(answer.statements)), key=fit)


def is_afterthought(reference: Reference, answer: Answer, term: Term) -> bool:
    """Whether an earlier statement looks more like the answer than the one that has this term."""

    def fit(statement: Statement) -> int:
        return len({word.key for word in content(statement.terms)} & topic)

    topic = reference.asked | {word.key for word in reference.words}
    own = answer.statements[term.statement]
    if term.bold or reference.polarity is not None or length(content(own.terms)) <= length(reference.terms):
        return False
    earlier = (s for s in answer.statements[: term.statement] if s.clauses[-1].act == "claim" and s.claim[-1:] != ":")
    return any(fit(statement) >= max(fit(own), 1) and len(content(statement.terms)) > 2 for statement in earlier)


def is_set_aside(reference: Reference, answer: Answer, term: Term) -> bool:
    """Whether, having answered, it names the reference as a thing of the past or for others: `X is only for staff`."""
    own = answer.statements[term.statement]
    earlier = any(
        s.clauses[-1].act == "claim" and len(content(s.terms)) > 1 for s in answer.statements[: term.statement]
    )
    mentions = [s for s in answer.statements if any(other.key == term.key for other in s.terms)]
    marked = _SETTING_ASIDE.search(own.claim.lower()) and not _SETTING_ASIDE.search(reference.text.lower())
    return bool(earlier and marked and len(mentions) == 1 and not term.bold and reference.polarity is None)


def is_heap(reference: Reference, answer: Answer, place: int) -> bool:
    """Whether the statement at `place` is just one of many that the answer hands over, as when it pastes documents.

    A long answer commits to a statement by setting it apart at its start or end, or by offering nothing to rival it.
    """
    statements, own = answer.statements, answer.statements[place]
    if len(statements) < _LONG or length(answer.terms) < _LONG_IN_WORDS:
        return False
    others = [statement for statement in statements if statement is not own]
    rivals = sum(_is_rival(reference, statement) for statement in others)
    facts = len({term.key for statement in others for term in statement.terms if term.value})
    if _NEAR_AN_END <= place < len(statements) - _NEAR_AN_END or not answer.is_whole:
        stressed = [statement for statement in statements if any(term.bold and term.value for term in statement.terms)]
        return len(statements) >= _VERY_LONG or (stressed != [own] and (rivals > 1 or facts > 5))
    sizes = Counter(statement.paragraph for statement in statements)
    set_apart = sizes[own.paragraph] <= _NEAR_AN_END and len(sizes) < 0.9 * len(statements)
    terse = length(content(own.terms)) <= length(content(reference.terms)) + 1 and not reference.is_sentence
    return not (set_apart or terse or any(term.bold for term in own.terms)) and (rivals > 2 or facts > 10)


def _is_rival(reference: Reference, statement: Statement) -> bool:
    """Whether it could be taken for an answer too: it has the question's words, and the kind of value asked for."""
    words = content(statement.terms)
    if reference.is_value:
        other = (t for t in words if t.value and not any(value.agrees(t) for value in reference.values))
        if not any(value.same_kind(term) for term in other for value in reference.values):
            return False
    return any(term.key in reference.asked for term in words)
