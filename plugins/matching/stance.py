"""Whether a text asserts a stretch of its terms, denies it, or offers it as one guess among several."""

import math
from collections.abc import Iterator, Set
from itertools import takewhile
from typing import Literal

from lladar_core.services.numbers import Amount

from .terms import Term
from .text import stems

Stance = Literal["asserted", "denied", "hedged"]

_REACH = 12
_SECONDS_A_MONTH = 30 * 86400
_WORKING_TIME = (1, 8 / 24, 5 / 7, 40 / 168)
BOUND_AFTER = {"以上": "at_least", "以下": "at_most", "以内": "at_most"}
_DOUBT = stems("either maybe perhaps possibly probably might could 也 许 能")
_NAMING = stems("called known named termed referred 称")
_FORMERLY = stems("previously formerly 旧")
_AT_FIRST = stems("originally was 原 本")
_PAST = frozenset(("did", "was", "were", "had"))
_NOW = stems("now currently today 现")
_GUESSES = stems("maybe perhaps possibly")
_DISMISSAL = stems("wrong incorrect false outdated 错")
_VALIDITY = stems(
    "apply applicable correct right true answer case valid involved responsible needed necessary 适 对 正"
)
_LIGHT = stems("actually really exactly necessarily longer think believe called get take cost")
_BELIEF = stems("think believe assume say claim")
_CHANGE = stems("changed increased raised rose went reduced lowered dropped decreased extended")
_OTHER_PEOPLE = stems("many some people others sources")


def _before(terms: list[Term], start: int) -> Iterator[Term]:
    return reversed(terms[max(start - _REACH, 0) : start])


def stance(terms: list[Term], start: int, end: int, asked: Set[str]) -> Stance:
    """`asked` holds the question's keys, with `not` among them if it asks in the negative."""
    if _denied_before(terms, start, asked) or _denied_after(terms, end, asked) or _is_hearsay(terms, start, end):
        return "denied"
    if terms[start].value and _is_superseded(terms, start, asked):
        return "denied"
    ends_a_span = start > 2 and (terms[start - 3].key, terms[start - 1].key) == ("from", "to")
    if ends_a_span and any(term.key in _CHANGE for term in _before(terms, start)):
        return "asserted"  # `It rose from $39 to $49` gives no range.
    return "hedged" if _hedged(terms, start, end, asked) else "asserted"


def _is_superseded(terms: list[Term], start: int, asked: Set[str]) -> bool:
    """`It used to be 30 days`, `It was 30 days, and is now 60`, and `It rose from 30 days to 60`."""
    if (_FORMERLY | _AT_FIRST | _PAST | {"used"}) & asked:
        return False
    clause = [
        t.key for t in takewhile(lambda t: t.role != "stop" and t.key != "," and not t.value, _before(terms, start))
    ]
    after = terms[start + 1 : start + _REACH]
    if clause[:1] == ["from"] and after[1:] and after[0].key == "to" and after[1].value:
        return not _CHANGE.isdisjoint(clause)
    formerly = not _FORMERLY.isdisjoint(clause) or "be to used" in " ".join(clause)
    now = not _NOW.isdisjoint(clause)
    return not now and (formerly or (not _AT_FIRST.isdisjoint(clause[:3]) and any(t.key in _NOW for t in after)))


def _is_hearsay(terms: list[Term], start: int, end: int) -> bool:
    """`Many think it is 30 days, but it is 60`."""
    before = list(_before(terms, start))
    verb, *others = [term.key for term in before if term.role != "filler"] or [""]
    reported = verb == "thought" or (verb in _BELIEF and bool(_OTHER_PEOPLE.intersection(others[:2])))
    near = (*before, *terms[end : end + 3])
    return reported and any(term.key in ("but", "though", "although", "however") for term in near)


def _denied_before(terms: list[Term], start: int, asked: Set[str]) -> bool:
    """`not 30 days`, and `it does not take 30 days`; but not `it is not due for 30 days`."""
    words = 0
    for term in _before(terms, start):
        if term.role == "not":
            return not ("not" in asked and words) and term.key not in ("non", "无", "未")
        if term.role == "word" and (term.key in asked or term.key in _LIGHT) and words < 2:
            words += 1
        elif term.key not in ('"', "to") and (term.role != "filler" or term.key in ("for", "if", "when", "than", "by")):
            return term.role == "or" and any(t.key in ("neither", "not") for t in _before(terms, start))
    return False


def _denied_after(terms: list[Term], end: int, asked: Set[str]) -> bool:
    """`Plan A does not apply`, and `Plan A is wrong`."""
    negated = False
    for term in terms[end : end + _REACH]:
        if term.role == "not":
            negated = True
        elif term.role == "word" and term.key not in _LIGHT and term.key != "并":
            if not negated:
                return term.key in _DISMISSAL and term.key not in asked
            return "not" not in asked and (term.key in _VALIDITY or term.key in asked)
        elif term.role == "stop":
            return negated and "not" not in asked
        elif term.role not in ("filler", "word") and term.key != '"':
            break
    return False


def bound(terms: list[Term], start: int) -> str:
    """`at_most` or `at_least`, if the value at `start` is a limit."""
    if after := BOUND_AFTER.get("".join(term.key for term in terms[start + 1 : start + 3])):
        return after
    near = [term.role for term in _before(terms, start) if term.role != "filler"][:4]
    if not near or near[0] not in ("at_most", "at_least"):
        return ""
    return "" if "not" in near else near[0]


def _hedged(terms: list[Term], start: int, end: int, asked: Set[str]) -> bool:
    sides = (list(_before(terms, start)), terms[end : end + _REACH])
    doubtful = any(term.key in _DOUBT for side in sides for term in side)
    if end - start == 1 and terms[start].value:
        return any(_rival_value(terms[start], side, doubtful, asked) for side in sides) and not _in_tiers(sides)
    if any(term.key in _NAMING for term in sides[0]):
        return False
    bare = sum(term.role == "word" and term.key not in asked for side in sides for term in side) <= 5
    return (doubtful or bare) and any(_rival_words(side, doubtful) for side in sides)


def _in_tiers(sides: tuple[list[Term], ...]) -> bool:
    """`30 days, or 60 days for members` states a rule and its exception."""
    after = sides[1]
    rival = next((index for index, term in enumerate(after) if term.value), None)
    return rival is not None and any(t.key in ("for", "if", "with", "when") for t in after[rival + 1 : rival + 2])


def _rival_value(term: Term, side: list[Term], doubtful: bool, asked: Set[str]) -> bool:
    links: list[Term] = []
    rivals = 0
    for other in side:
        if other.value:
            if not term.same_kind(other) or term.agrees(other) or roughly(term, other):
                return False
            rivals += 1
            roles = {link.role for link in links}
            quantity = term.is_amount
            ranged = quantity and "to" in roles and not any(link.key == "," for link in links)
            if "or" in roles or ranged or any(link.key in _DOUBT for link in links):
                return True
            if "and" in roles:
                return quantity and rivals == 1 and len(links) == 1
            if rivals > 1 and quantity:
                return True
            links = []
        elif other.role in ("or", "to", "and", "filler") or other.key == "," or other.key in _DOUBT:
            links.append(other)
        elif not (doubtful and (other.role == "stop" or other.key in asked)):
            break
    return False


def roughly(term: Term, another: Term) -> bool:
    """`5 miles, or 8 km`, `30 days, or a month` and `40 hours, or a week` may well be one amount said twice."""
    one, other = term.value, another.value
    if not (isinstance(one, Amount) and isinstance(other, Amount) and one.unit and other.unit):
        return False
    smaller, larger = sorted(float(size) for size in (one.number * one.unit.size, other.number * other.unit.size))
    if one.unit.bases | other.unit.bases == {"second", "month"}:
        return math.isclose(smaller * _SECONDS_A_MONTH, larger, rel_tol=0.1)
    if one.unit.bases & other.unit.bases:
        shares = _WORKING_TIME if one.unit.measure == "time" else (1,)
        return one.unit.size != other.unit.size and any(math.isclose(smaller, larger * s, rel_tol=0.05) for s in shares)
    return one.number != other.number and term.same_kind(another)


def _rival_words(side: list[Term], doubtful: bool) -> bool:
    """`Paris or Lyon`; but `salt, or sodium chloride` gives a second name."""
    if len(side) > 2 and side[0].key in (",", ".") and side[1].key in _GUESSES and side[2].text[0].isupper():
        return True
    near = [term for term in side if term.role != "filler" and term.key != '"' and term.key not in _DOUBT]
    if not near or (near[0].role != "or" and near[0].key != ",") or near[0].key == "/":
        return False
    link = next((index for index, term in enumerate(near[:6]) if term.role == "or" and term.key != "/"), None)
    if link is None or any(term.role == "stop" for term in near[:link]) or link + 1 == len(near):
        return False
    alias = link == 1 and not doubtful and near[link + 1].text.islower() and not near[link + 1].is_han
    return not alias and near[link + 1].role != "not"
