"""The words and number formats of one language."""

import re
from collections.abc import Iterable, Mapping
from pathlib import Path

from lladar_core import Json
from lladar_core.toolkit import read_toml

NOTHING = "—"
# What varies in a sentence: a quotation, an aside in brackets, a count, or the letters of options.
_BLANK = re.compile(r"(?<=“).*?(?=”)|(?<= \()[^)]+|\b(?:\d+|[A-Z](?:[,>] ?[A-Z])*)\b", re.DOTALL)


class Wording:
    def __init__(self, lang: str, translations: Mapping[str, str]) -> None:
        """`translations` are those that the evaluation's graders gave for their own texts."""
        self.lang = lang
        self._phrases = read_toml(Path(__file__).parent / "locales" / f"{lang}.toml")
        self._terms: dict[str, str] = self._phrases["terms"]
        self._sentences: dict[str, str] = self._phrases["sentences"]
        self._translations = translations

    def __call__(self, key: str, /, **values: object) -> str:
        """One of the reports' own phrases. A phrase with two forms takes the first when `count` is 1."""
        phrase = self._phrases[key]
        form: str = phrase if isinstance(phrase, str) else phrase[values["count"] != 1]
        return form.format_map(values) if values else form

    def translated(self, text: str) -> str:
        """A sentence, title or label of the evaluation, in this language if its grader or the locale has it."""
        if text in self._translations:
            return self._translations[text]
        form = self._sentences.get(_BLANK.sub("…", text))
        return form.format(*_BLANK.findall(text)) if form else text

    def term(self, name: str) -> str:
        """What to call a metric, a dimension, a facet or a kind of finding."""
        spaced = name.replace("_", " ")
        return self._translations.get(name) or self._terms.get(name) or spaced[:1].upper() + spaced[1:]

    def listed(self, texts: Iterable[object]) -> str:
        return self("comma").join(map(str, texts))

    def value(self, value: object) -> str:
        if isinstance(value, bool):
            return self("yes" if value else "no")
        if isinstance(value, int | float):
            return number(value)
        return NOTHING if value is None else self.translated(str(value))

    def interval(self, metric: Json) -> str:
        if metric["low"] is None or metric["high"] is None:
            return ""
        return self("range", low=percent(metric["low"]), high=percent(metric["high"]))

    def counted(self, metric: Json) -> str:
        if metric["numerator"] is None or not metric["denominator"]:
            return ""
        return self("out_of", part=number(metric["numerator"]), whole=number(metric["denominator"]))

    def why_undefined(self, metric: Json) -> str:
        return self.translated(metric.get("reason") or "")

    def duration(self, seconds: float) -> str:
        if seconds < 1:
            return self("milliseconds", number=number(round(seconds * 1000, 1)))
        return self("seconds", number=number(round(seconds, 2)))


def percent(share: float) -> str:
    """Only all is shown as 100%, and only none as 0%."""
    if 0.999 < share < 1:
        return ">99.9%"
    if 0 < share < 0.001:
        return "<0.1%"
    return f"{round(share * 100, 1) or 0:.1f}".removesuffix(".0") + "%"


def number(value: float) -> str:
    if 0 < value < 0.0001:
        return "<0.0001"
    if 0 < abs(value) < 1:
        return f"{value:.3g}"
    return f"{value:,.2f}".rstrip("0").rstrip(".")
