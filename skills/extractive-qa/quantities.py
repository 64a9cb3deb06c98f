"""Sorts the values of an English text by what they measure, with the words that ask for each."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace

from lladar_core.services.numbers import Amount, Code, Date, Mention, Numbers

from .lexicon import is_a, is_command
from .words import FUNCTION_WORDS, is_plural

_PERIOD = "(?:millisecond|second|minute|hour|day|night|week|month|year)"
_RATE = re.compile(rf"(?:(?: ?/ ?| (?:per|an?|each|every) ){_PERIOD}| (?:hour|dai|week|month|year|annual)ly)$")
_GLUED_BEFORE = re.compile(r"[\w$€£.,/:#=(]$|(?<!\d)[–-]$|[\d%],? (?:plus|minus|\+) $")
_GLUED_AFTER = re.compile(r"[\w+(]|,? (?:plus|minus|\+) [\d$€£]|[–-](?![\d$€£])|/(?![a-z]{3})|[.,:]\d")
_NO_AMOUNT = re.compile(
    r"one|half|once|twice|first|second|third|[\w -]*(?:\d(?:st|nd|rd)|th)|\d+/\d+|.*[¼-¾⅐-⅞].*", re.I
)
_JOINT = re.compile(r",? (?:to|through|until|and|or) | ?[-–] ?|, ")
_ITS_OWN_CASE = re.compile(r" (?:for|if|when|with|on|in) ")
_COUNTED = re.compile(r"(?: [A-Za-z][A-Za-z-]*){1,3}")
_UNIT_NAMES = {"m": "metres", "g": "grams", "ms": "milliseconds", "°C": "degrees Celsius", "°F": "degrees Fahrenheit"}
_SPANS = {"date": "dates", "time": "hours"}
_ASKING = {
    "date": "what date",
    "dates": "what dates",
    "month": "what month and year",
    "time": "what time",
    "hours": "what hours",
    "money": "how much",
    "percent": "what percentage",
    "age": "what age",
    "year": "what year",
    "period": "how long",
    "port": "what port",
    "email": "what email address",
    "phone": "what phone number",
    "number": "what",
}


@dataclass(frozen=True, slots=True)
class Quantity:
    kind: str
    text: str
    start: int
    end: int
    asking: str
    """The words that stand in for it in a question, such as "how many days"."""


def quantities(text: str, numbers: Numbers) -> Iterator[Quantity]:
    """A range or a list of amounts is one quantity."""
    found: list[Quantity] = []
    for quantity in filter(None, (_quantity(text, mention) for mention in numbers.find(text))):
        if found and _JOINT.fullmatch(text, found[-1].end, quantity.start) and _continues(found[-1], quantity):
            first = found.pop()
            if text.startswith(", or ", first.end) and _ITS_OWN_CASE.match(text, quantity.end):
                continue  # A rule and its exception, of which neither is the whole answer.
            kind = _SPANS.get(quantity.kind, quantity.kind)
            start = first.start
            if kind not in _SPANS.values() and text[:start].lower().endswith("between "):
                start -= len("between ")
            quantity = Quantity(kind, "", start, quantity.end, _ASKING.get(kind, quantity.asking))
        found.append(quantity)
    for quantity in found:
        yield replace(quantity, text=text[quantity.start : quantity.end].removeprefix("port "))


def _continues(first: Quantity, second: Quantity) -> bool:
    if first.kind == second.kind == "duration" and first.asking != second.asking and second.start - first.end == 2:
        return False  # "8 hours, 5 days a week"
    return first.kind == second.kind or (first.kind == "number" and second.kind not in ("date", "month", "year"))


def _quantity(text: str, mention: Mention) -> Quantity | None:
    value, start, end = mention
    if rate := _RATE.search(text, start + 1, end):
        end = rate.start()
    written, before = text[start:end], text[max(0, start - 40) : start]
    if _GLUED_BEFORE.search(before) or _GLUED_AFTER.match(text, end) or _NO_AMOUNT.fullmatch(written):
        return None
    if re.match("an? ", written, re.I) and not before.endswith(("within ", "at least ", "up to ", "after ")):
        return None
    kind, unit = _kind(value, written), ""
    if age := re.match(" (?:old|of age)", text[end : end + 7]) if kind == "duration" else None:
        kind, end = "age", end + age.end()
    elif kind in ("duration", "measure") and isinstance(value, Amount) and value.unit:
        unit = re.sub(r"^.*\d\)? ?|^\S+ ", "", written)
        unit = _UNIT_NAMES.get(unit, unit + "s" * bool(kind == "duration" and re.search(f"{_PERIOD}$", unit)))
    elif kind in ("number", "year") and before.endswith("port "):
        kind, start = "port", start - len("port ")
    elif kind == "number" and before.endswith(("age ", "age of ", "aged ")) and re.search(r"\bage\w? (of )?$", before):
        kind = "age"
    elif kind == "number" and _is_name(before):
        return None
    elif kind == "number" and (things := _counted(text, end)):
        kind, unit, end = "duration" if re.search(f" {_PERIOD}s$", things) else "count", things[1:], end + len(things)
    if kind == "time" and text[end - 2 : end + 1] == ".m.":
        end += 1
    several_units = kind == "duration" and len(re.findall(rf"{_PERIOD}s?\b", written)) > 1
    asking = "how long" if several_units else _ASKING.get(kind) or f"how many {unit}"
    return Quantity(kind, written, start, end, asking) if kind else None


def _kind(value: Amount | Date | Code, written: str) -> str:
    if isinstance(value, Date):
        return "date" if value.day else "month" if value.month else "year"
    if isinstance(value, Code):
        return (
            value.kind
            if value.kind in ("time", "phone")
            else "email"
            if re.search(r"@[\w.-]+\.[a-z]+$", written)
            else ""
        )
    if not value.unit or written.replace(",", "").isdecimal():
        return "year" if value.is_year and written.isdecimal() else "number"
    if value.unit.measure == "time":
        # In "a 90-day trial" and "a 90 day trial", the length describes something.
        describes = re.search(f"-{_PERIOD}$", written) or (value.number != 1 and re.search(f"{_PERIOD}$", written))
        return "period" if describes else "duration"
    return {"money": "money", "ratio": "percent"}.get(value.unit.measure, "measure")


def _is_name(before: str) -> bool:
    """Whether the number that follows belongs to a name, as in "Windows 10" or "version 3"."""
    *earlier, word = ["", *before.split()]
    if not word[-1:].isalpha() or word.lower() in FUNCTION_WORDS:
        return False
    if len(earlier) == 1:
        return not is_command(word.lower()) and word.lower() not in ("only", "about", "roughly")
    return not word.islower() or not (is_plural(word) or is_a(word, "VERB") or is_a(word, "ADV") or is_a(word, "ADJ"))


def _counted(text: str, start: int) -> str:
    """The words after a number, up to the plural noun that it counts."""
    following = _COUNTED.match(text, start)
    words = following[0].split() if following else []
    for index, word in enumerate(words):
        if word.lower() in FUNCTION_WORDS:
            break
        if is_plural(word):
            return " " + " ".join(words[: index + 1])
    return ""
