"""Amounts, dates, times and codes: read from folded, lower-case text, and compared."""

import re
from dataclasses import replace
from decimal import Decimal

from lladar_core.services.numbers import Amount, Code, Date, Quantity

from . import units
from .numerals import WHOLE, chinese, read_number
from .units import UNITS

Found = tuple[Quantity, int]

_MONTHS = "january february march april may june july august september october november december"
MONTHS = {name: n for n, month in enumerate(_MONTHS.split(), 1) for name in (month, month[:3])} | {"sept": 9}
_MONTH = rf"(?P<month>{'|'.join(MONTHS)})\b\.?"
_DAY = r"(?P<day>[0-3]?\d)(?:st|nd|rd|th)?(?![\d:])"
_YEAR = r"(?: ?,? {0,2}(?:of )?(?P<year>[12]\d{3}))"
_DATES = [
    re.compile(pattern)
    for pattern in (
        r"(?P<year>[12]\d{3})([-/.])(?P<month>[01]?\d)\2(?P<day>[0-3]?\d)(?!\d)",
        r"(?P<month>[0-3]?\d)([-/.])(?P<day>[0-3]?\d)\2(?P<year>[12]\d{3})(?!\d)(?P<swappable>)",
        rf"{_DAY}[ -](?:of )?{_MONTH}{_YEAR}?",
        rf"{_MONTH} {{1,2}}(?:the )?{_DAY}{_YEAR}?",
        rf"{_MONTH}{_YEAR}",
        r"(?:(?<=\bon )|(?<=\bby )|(?<=\bdue )|(?<=until )|(?=\d\d?/(?!16|20|25)[1-3]\d)(?!\d/1[0-2]))"
        r"(?P<month>0?[1-9]|1[0-2])/(?P<day>3[01]|[0-2]?\d)(?![\d/]| of\b|%)(?P<swappable>)",
        r"(?<=\bin )(?P<year>1[5-9]\d\d|20\d\d)[1-9](?=\.(?!\d))",  # a footnote's number, run into a year
        rf"(?:(?P<year>{WHOLE}) ?年 ?)?(?P<month>{WHOLE}) ?月份? ?(?:(?P<day>{WHOLE}) ?[日号])?",
    )
]
_SPELT_DAY = re.compile(rf"{_MONTH} (?:the )?(?=[a-z-]{{3,12}}(?:st|nd|rd|th)\b)")
_TIMES = [
    re.compile(pattern)
    for pattern in (
        r"(?P<hour>[012]?\d)(?:[:.](?P<minute>[0-5]\d))? ?(?P<part>[ap])\.?m\b",
        rf"(?P<part>[上早下晚中凌])[午上晨] ?(?P<hour>{WHOLE}) ?[点时:] ?(?:(?P<minute>{WHOLE}|半) ?分?)?",
        r"(?P<hour>[012]?\d)(?::(?P<minute>[0-5]\d)(?::00)?(?!\d)| o'clock)",
    )
]
_NAMED_TIMES = {"noon": "12:00", "midnight": "00:00"}
_CODES = {
    "phone": re.compile(r"(?:\+?1[-. ])?(\d{3}(?:\) ?|[-. ])\d{3}[-.]\d{4})(?!\d)|(0\d{1,3}[-)] ?\d{3,4}-?\d{3,4})\b"),
    "decade": re.compile(r"([12]\d\d0)'?s\b"),
    "version": re.compile(r"(\d{1,9}(?:\.\d{1,9}){2,6})"),
    "code": re.compile(
        r"(\d{1,9}(?:-\d{1,9}){2,6}|(?<=form )\d{1,3}-\d{1,6}\b|[1-9]\d-\d{4,5}\b(?![,.]\d)"
        r"|24/7|(?<=[a-z]-)\d\d?/\d\d?|(?<=√)[\d.]{0,9}\d)"
    ),
}
_MAYBE_NOT_AN_AMOUNT = re.compile(r"\d{1,9}(?:[-/.:)]|'?s|[a-z ]{0,6}[ap]\.?m|[a-z]{0,2} [adfjmnos]| \d| ?[年月])|\D")
_FREQUENCY = re.compile(
    r"(once|twice)(?: (?:per|an?|each|every) (hour|day|week|month|year)\b|(?<=twice)|(?<=only once|just once))"
)
_REPEATED = re.compile(r" ?\(\d{1,9}\)")
_SIGN = re.compile(r"(?:-|minus |negative |负|零下)?")


def read_value(text: str, cased: str, start: int) -> Found | None:
    """The value that begins at `start`, and where it ends. `cased` is the text with its capitals."""
    if often := _FREQUENCY.match(text, start):
        return Amount(Decimal(1 if often[1] == "once" else 2), UNITS["time"], often[2] or ""), often.end()
    special = _MAYBE_NOT_AN_AMOUNT.match(text, start) and (_date(text, start) or _time(text, start))
    return special or _code(text, start) or _amount(text, cased, start)


def _date(text: str, start: int) -> Found | None:
    if (spelt := _SPELT_DAY.match(text, start)) and (ordinal := read_number(text, spelt.end())):
        return Date(None, MONTHS[spelt["month"]], int(ordinal[0])), ordinal[1]
    found = next(filter(None, (pattern.match(text, start) for pattern in _DATES)), None)
    if not found:
        return None
    parts = found.groupdict()
    year, month, day = (
        (MONTHS.get(part) or int(chinese(part))) if (part := parts.get(name)) else None
        for name in ("year", "month", "day")
    )
    if not (year or month):
        return None
    if year and year < 200:
        year += 1911  # Taiwan counts years from 1912.
    return Date(year, month, day, "swappable" in parts), found.end()


def _time(text: str, start: int) -> Found | None:
    for name, time in _NAMED_TIMES.items():
        if text.startswith(name, start):
            return Code("time", time), start + len(name)
    found = next(filter(None, (pattern.match(text, start) for pattern in _TIMES)), None)
    if not found:
        return None
    hour, minute = int(chinese(found["hour"])), 30 if found["minute"] == "半" else int(chinese(found["minute"] or "0"))
    if part := found.groupdict().get("part"):
        hour = hour % 12 + (12 if part in "p下晚中" else 0)
    return Code("time", f"{hour:02}:{minute:02}"), found.end()


def _code(text: str, start: int) -> Found | None:
    for kind, pattern in _CODES.items():
        if found := pattern.match(text, start):
            spelt = found[found.lastindex or 0]
            return Code(kind, re.sub(r"\D", "", spelt) if kind == "phone" else spelt), found.end()
    return None


def _amount(text: str, cased: str, start: int) -> Found | None:
    sign = _SIGN.match(text, start)
    position = sign.end() if sign else start
    currency = units.PREFIX.match(text, position)
    read = read_number(text, currency.end() if currency else position)
    article = not read and text.startswith(("a ", "an "), start)
    if not read and not article:
        return None
    number, end = read or (Decimal(1), text.index(" ", start))
    if repeated := text[start].isalpha() and _REPEATED.match(text, end):  # thirty (30) days
        end = repeated.end()
    unit, basis = UNITS[currency[1]] if currency else None, ""
    if text.startswith("百分之", start):
        number, unit = number * 100, UNITS["%"]
    elif currency and text.startswith("m", end) and not text[end + 1 : end + 2].isalpha():
        number, end = number * 10**6, end + 1
    elif suffix := units.SUFFIX.match(text, end):
        named = UNITS.get(cased[slice(*suffix.span("unit"))]) or UNITS.get(suffix["unit"], UNITS["month"])
        if not unit or unit.bases & named.bases:
            unit, end = unit if unit and len(unit.bases) == 1 else named, suffix.end()
            number += Decimal("0.5") if suffix["half"] or suffix["and_a_half"] else 0
            words = suffix["basis"] or suffix["unit"]
            basis = "calendar" if re.search("calendar|日历", words) else "business" if suffix["basis"] else ""
            basis = "business" if "工作" in words else basis
    if article and not (unit and unit.measure == "time" and unit.size >= 1 and unit.name != "seconds"):
        return None
    period = ""
    if per := units.PERIOD.match(text, end):
        period, end = {"dai": "day", "annual": "year"}.get(per[2], per[1] or per[2]), per.end()
    return Amount(-number if position > start else number, unit, period, basis), end


def same_kind(expected: Quantity, given: Quantity) -> bool:
    """Whether `given` could be an answer, right or wrong, to a question whose answer is `expected`."""
    if isinstance(expected, Code) or isinstance(given, Code):
        return isinstance(expected, Code) and isinstance(given, Code) and expected.kind == given.kind
    dates = _as_date(expected), _as_date(given)
    if any(dates):
        return all(dates)
    assert isinstance(expected, Amount) and isinstance(given, Amount)
    return (
        not expected.unit
        or not given.unit
        or (expected.unit.measure == given.unit.measure or bool(expected.unit.bases & given.unit.bases))
    )


def _as_date(value: Quantity) -> Date | None:
    if isinstance(value, Amount) and value.is_year:
        return Date(int(value.number))
    return value if isinstance(value, Date) else None


def agrees(expected: Quantity, given: Quantity) -> bool:
    """Whether they say the same, as far as both go: `30` agrees with `30 days`, and `2020` with `May 2020`."""
    if isinstance(expected, Amount) and isinstance(given, Amount):
        if {expected.period, given.period} == {"month", "year"} and expected.unit and expected.unit.measure == "money":
            monthly, yearly = sorted((expected, given), key=lambda amount: amount.period)
            return agrees(replace(monthly, number=monthly.number * 12, period="year"), yearly)
        if any(a and b and a != b for a, b in ((expected.period, given.period), (expected.basis, given.basis))):
            return False
        if expected.unit and given.unit:
            comparable = bool(expected.unit.bases & given.unit.bases)
            return comparable and any(a == b for a, b in zip(_sizes(expected), _sizes(given), strict=False))
        return expected.number == given.number or (
            expected.number != int(expected.number) and _ratio(expected) == _ratio(given)
        )
    one, other = _as_date(expected), _as_date(given)
    if isinstance(expected, Code) and expected.kind == "decade" and other and other.year:
        return other.year // 10 == int(expected.text) // 10
    if not (one and other):
        return expected == given
    if (one.swappable or other.swappable) and (one.year, one.month, one.day) == (other.year, other.day, other.month):
        return True
    shared = [(a, b) for a, b in ((one.year, other.year), (one.month, other.month), (one.day, other.day)) if a and b]
    return bool(shared) and all(a == b for a, b in shared)


def _sizes(amount: Amount) -> list[Decimal]:
    """In its base. A kilobyte may be 1,000 bytes or 1,024."""
    assert amount.unit
    size = amount.number * amount.unit.size
    binary = amount.unit.measure == "data"
    return [size, size * Decimal("1.024") ** (amount.unit.size.adjusted() // 3)] if binary else [size]


def _ratio(amount: Amount) -> Decimal:
    return amount.number * amount.unit.size if amount.unit and amount.unit.measure == "ratio" else amount.number


def joined(larger: Quantity, smaller: Quantity, each: bool) -> Amount | None:
    """`1 hour` and `30 minutes` as one amount; or, if the second is the size of `each`, `five 8-hour days`."""
    if each and isinstance(larger, Amount) and isinstance(smaller, Amount) and not larger.unit:
        return replace(smaller, number=larger.number * smaller.number)
    if not (isinstance(larger, Amount) and isinstance(smaller, Amount) and larger.unit and smaller.unit):
        return None
    part = smaller.number * smaller.unit.size
    if larger.unit.bases & smaller.unit.bases and part < larger.unit.size > smaller.unit.size and not larger.is_year:
        return replace(smaller, number=(larger.number * larger.unit.size + part) / smaller.unit.size)
    return None
