"""Finds the figures in a text, and those of a commentary that the saved facts do not hold."""

import re
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass
from decimal import Decimal
from typing import Any

from lladar_core.services.numbers import Amount, Numbers

from .facts import Facts

_HAN = "[一二兩三四五六七八九十]"
_FIGURE = re.compile(
    # Neither the level of an interval nor the digits of a hash are a figure.
    r"(?P<other>95 ?% ?(?:的 ?)?(?:confidence|interval|CI\b|信賴|信心|置信|區間)|\b(?=\d*[a-f])[\da-f]{8,}\b)"
    # A fraction in words cannot be told from a calculation, so it never matches a saved figure.
    r"|(?P<spelt>\b(?:half|twice|thirds|quarters|fifths|(?:a|one)[ -](?:third|quarter|fifth)(?= of)"
    rf"|hundreds|thousands)\b|{_HAN}+分之{_HAN}+|{_HAN}成(?![功為本立])|一半)"
    r"|(?P<prefix>百分之 ?)?(?P<digits>(?:\d+(?:,\d{3}(?!\d))*(?:\.\d+)?|(?<!\w)\.\d+)(?:e-\d+)?)"
    r"(?P<percent> ?(?:%|per ?cent|個?百分點))?",
    re.IGNORECASE | re.ASCII,
)
_ORDINAL = re.compile(r"(?:first|second|third|\w+th)\b", re.IGNORECASE)
_QUOTATION = re.compile(r'"[^"]*"|“[^”]*”|「[^」]*」|『[^』]*』')


@dataclass(frozen=True)
class Figure:
    text: str
    value: Decimal | None
    is_percent: bool = False

    def restates(self, saved: "Figure") -> bool:
        """Whether this is `saved`, or a fair rounding of it. A share may be written as a decimal."""
        if self.value is None or saved.value is None:
            return self.text.casefold() == saved.text.casefold()
        if self.is_percent and not saved.is_percent:
            return False
        step = Decimal(1).scaleb(int(self.value.as_tuple().exponent))
        if step >= 1 and not self.is_percent:
            return self.value == saved.value and not saved.is_percent
        scale = 100 if saved.is_percent and not self.is_percent and self.value <= 1 else 1
        # To round to none or to all would claim too much.
        exact = self.value * scale in (0, 100)
        return abs(self.value * scale - saved.value) <= (0 if exact else step * scale / 2)


def figures_in(value: Any, numbers: Numbers) -> Iterator[Figure]:
    """The figures of a text, or of every text and number in a JSON value."""
    if isinstance(value, dict | list):
        for part in [*value, *value.values()] if isinstance(value, dict) else value:
            yield from figures_in(part, numbers)
        return
    text = unicodedata.normalize("NFKC", str(value))
    for match in _FIGURE.finditer(text):
        if match["spelt"]:
            yield Figure(match[0], None)
        elif match["digits"]:
            number = Decimal(match["digits"].replace(",", ""))
            yield Figure(match[0], number, bool(match["percent"] or match["prefix"]))
    yield from _in_words(_FIGURE.sub(";", text), numbers)


def _in_words(text: str, numbers: Numbers) -> Iterator[Figure]:
    for amount, start, end in numbers.find(text):
        if isinstance(amount, Amount) and not (text.endswith("第", 0, start) or _ORDINAL.match(text, start)):
            is_percent = bool(amount.unit and amount.unit.name == "%")
            if is_percent or amount.number != 1:  # "One" and "一" are far more often an article than a count.
                yield Figure(text[start:end], Decimal(f"{amount.number.normalize():f}"), is_percent)


def unsaved_figures(text: str, facts: Facts, numbers: Numbers) -> list[str]:
    """An agent that answers "accuracy is 99%" must not lend that figure to the commentary, except as a quotation."""
    measured, quoted = list(figures_in(facts.measured, numbers)), list(figures_in(facts.examples, numbers))
    plain = [figure for figure in quoted if not figure.is_percent]
    parts = [(_QUOTATION.sub(" ", text), measured + plain), (_QUOTATION.findall(text), measured + quoted)]
    return [
        figure.text
        for part, saved in parts
        for figure in figures_in(part, numbers)
        if not any(map(figure.restates, saved))
    ]
