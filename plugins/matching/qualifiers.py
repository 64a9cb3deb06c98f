"""Notices an answer that has the expected words or value, but says something else with them.

Each rule needs a sentence that adds next to nothing to the question. `More than 13 days` is not 13 days, but
`Anything over 13 days is unpaid` may well be; `Open every day except Sunday` does say when a shop is closed.
"""

from .reference import Reference
from .stance import BOUND_AFTER, bound
from .terms import Term, content
from .text import stems

_REACH = 30
_PLAIN = stems("get take cost receive all every any each other time 以 外 他 所 全 部")
_STRICT = {"more than", "greater than", "less than", "fewer than", "超过", "少于", "低于", "未满", "不到"}
_PREPOSITIONS = {"over": "at_least", "above": "at_least", "under": "at_most", "below": "at_most"}
_IN_TIME = {"after": "at_least", "before": "at_most", "by": "at_most"}
_THRESHOLDS = stems("limit threshold cap must need require required qualify eligible when if 限 须 需 槛 应")
_EXCEPTING = stems("except excluding apart 除")
_UNIVERSAL = stems("all every any each")


def around(terms: list[Term], start: int, end: int, commas: bool = False) -> tuple[list[Term], list[Term]]:
    """The rest of the sentence, or with `commas` of the clause, on each side."""

    def reach(side: list[Term]) -> list[Term]:
        ends = (
            i for i, t in enumerate(side) if t.role == "stop" or (commas and (t.role == "and" or t.key in (",", "(")))
        )
        return side[: next(ends, len(side))]

    return reach(terms[max(start - _REACH, 0) : start][::-1])[::-1], reach(terms[end : end + _REACH])


def _adds_nothing(reference: Reference, terms: list[Term]) -> bool:
    known = reference.asked | {term.key for term in reference.terms} | _PLAIN | {*_PREPOSITIONS, *_IN_TIME}
    return all(term.role != "not" for term in terms) and all(term.key in known for term in content(terms))


def is_excepted(reference: Reference, terms: list[Term], start: int, end: int) -> bool:
    """`All plans except Gold`."""
    if "not" in reference.asked or _EXCEPTING & reference.asked:
        return False
    before, after = around(terms, start, end)
    if not before and start > 2 and terms[start - 1].key == "but":
        before = around(terms, start - 2, start - 2)[0]
        return any(term.key in _UNIVERSAL for term in before) and _adds_nothing(reference, before + after)
    beside = (*content(before)[-1:], *(term for term in after[:1] if term.is_han))
    marker = next((term for term in beside if term.key in _EXCEPTING), None)
    return bool(marker) and _adds_nothing(reference, [term for term in before + after if term is not marker])


def is_other_limit(reference: Reference, terms: list[Term], index: int) -> bool:
    """`More than 13 days` to `How many days?`, and `At least 13 days` to `Up to how many days?`"""
    before, after = around(terms, index, index + 1)
    word = content(before)[-1].key if content(before) else ""
    # After a verb, `over` is as likely to be that of `carry over` or `vest over`.
    bare = word in _PREPOSITIONS and (word != "over" or len(content(before)) == 1)
    limit = _PREPOSITIONS[word] if bare else bound(terms, index)
    if (timely := _IN_TIME.get(before[-1].key) if before else None) and _limits(reference.terms, of_values=True):
        return timely not in _limits(reference.terms, of_values=True) and _adds_nothing(reference, before + after)
    if not limit or "not" in reference.asked or not _adds_nothing(reference, before + after):
        return False
    if wanted := _limits(reference.question) | _limits(reference.terms, of_values=True):
        return limit not in wanted
    return (bare or any(term.key in _STRICT for term in before)) and not _THRESHOLDS & reference.asked


def _limits(terms: list[Term], of_values: bool = False) -> set[str]:
    """In a question, a limit with its own value is a condition, and says nothing of the answer."""
    found = set()
    for index, term in enumerate(terms):
        has_value = any(other.value for other in terms[index + 1 : index + 2])
        if of_values or not has_value:
            pair = "".join(other.key for other in terms[index : index + 2])
            timely = _IN_TIME.get(term.key) if has_value else None
            found.add(timely or _PREPOSITIONS.get(term.key) or BOUND_AFTER.get(pair) or term.role)
    return found & {"at_least", "at_most"}
