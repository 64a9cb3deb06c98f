"""The words and number formats of one language."""

import re
import tomllib
from collections.abc import Collection, Iterable, Mapping
from dataclasses import asdict
from functools import cache, lru_cache
from pathlib import Path
from typing import Any, cast

from lladar_core import Json, Metric
from lladar_core.services.reports import Figure

NOTHING = "—"
# What varies in a sentence: a quotation, an aside in brackets, a count, or the letters of options.
_BLANK = re.compile(r"(?<=“).*?(?=”)|(?<= \()[^)]+|\b(?:\d+(?:,\d{3})*|[A-Z](?:[,>] ?[A-Z])*)\b", re.DOTALL)
_NEXT_CHECK = re.compile(r"(?<=\.) (?=The check )")
_LONGEST_MATCHED = 1000


@cache
def _phrases(lang: str) -> Json:
    return tomllib.loads((Path(__file__).parent / "locales" / f"{lang}.toml").read_text("utf-8"))


@cache
def _patterns(lang: str) -> list[tuple[re.Pattern[str], str]]:
    forms = _phrases(lang)["patterns"].items()
    return [(re.compile("(.+?)".join(map(re.escape, english.split("…"))), re.DOTALL), form) for english, form in forms]


def _saved(metric: Metric | Mapping[str, Any]) -> Figure:
    return cast(Figure, asdict(metric) if isinstance(metric, Metric) else metric)


class Wording:
    def __init__(
        self, lang: str, translations: Mapping[str, str] = {}, ids: Collection[str] = (), fixed: bool = False
    ) -> None:
        """`translations` are those that the graders gave for their own texts. `ids` are values to be shown as words."""
        self.lang = lang
        self._phrases = _phrases(lang)
        self._terms: dict[str, str] = self._phrases["terms"]
        self._sentences: dict[str, str] = self._phrases["sentences"]
        self._translations = translations
        self._ids = ids
        self._fixed = fixed
        self._translated = lru_cache(4096)(self._translation)

    def __call__(self, key: str, /, **values: object) -> str:
        """One of the reports' own phrases. A phrase with two forms takes the first when `count` is 1."""
        phrase = self._phrases[key]
        form: str = phrase if isinstance(phrase, str) else phrase[values["count"] != 1]
        return form.format_map(values) if values else form

    def translated(self, sentence: str) -> str:
        """A sentence, title or label of the evaluation, in this language if its grader or the locale has it."""
        return self._translated(sentence)

    def _translation(self, sentence: str) -> str:
        if sentence in self._translations:
            return self._translations[sentence]
        form = self._sentences.get(_BLANK.sub("…", sentence))
        if form or not self._phrases["patterns"] or len(sentence) > _LONGEST_MATCHED:
            return form.format(*_BLANK.findall(sentence)) if form else sentence
        if len(parts := _NEXT_CHECK.split(sentence)) > 1:
            return self("space").join(map(self.translated, parts))
        for pattern, form in _patterns(self.lang):
            if match := pattern.fullmatch(sentence):
                return form.format(*map(self.translated, match.groups()))
        return sentence

    def term(self, name: str) -> str:
        """What to call a metric, a dimension, a facet or a kind of finding."""
        spaced = name.replace("_", " ")
        return self._translations.get(name) or self._terms.get(name) or spaced[:1].upper() + spaced[1:]

    def label(self, name: str) -> str:
        """A grader's id, within a sentence or a cell."""
        return self._translations.get(name) or self._phrases["labels"].get(name) or name.replace("_", " ")

    def doubt(self, doubt: Json) -> str:
        """A comparison's doubt, if this language words it otherwise than the comparison does."""
        return str(self._phrases["doubts"].get(doubt["code"], "").format_map(doubt))

    def listed(self, texts: Iterable[object]) -> str:
        return self("comma").join(map(str, texts))

    def value(self, value: object) -> str:
        if isinstance(value, bool):
            return self("yes" if value else "no")
        if isinstance(value, int | float):
            return _number(value)
        if value is None:
            return NOTHING
        return self.label(text) if (text := str(value)) in self._ids else self.translated(text)

    def percent(self, share: float) -> str:
        """Only all is shown as 100%, and only none as 0%."""
        if 0.999 < share < 1:
            return ">99.9%"
        if 0 < share < 0.001:
            return "<0.1%"
        digits = f"{round(share * 100, 1) or 0:.1f}"
        return (digits if self._fixed else digits.removesuffix(".0")) + "%"

    def points(self, difference: float) -> str:
        """A difference of two shares, in percentage points, with its sign."""
        return f"{round(difference * 100, 1) or 0:+.1f}"

    def p_value(self, p: float) -> str:
        return "p < 0.001" if p < 0.001 else f"p = {_number(p)}"

    def duration(self, seconds: float) -> str:
        if abs(seconds) < 1:
            return self("milliseconds", number=_number(round(seconds * 1000, 1)))
        return self("seconds", number=_number(round(seconds, 2)))

    def interval(self, metric: Metric | Mapping[str, Any], share: bool = True) -> str:
        saved, shown = _saved(metric), self.percent if share else _number
        if saved["low"] is None or saved["high"] is None:
            return ""
        return self("range", low=shown(saved["low"]), high=shown(saved["high"]))

    def counted(self, metric: Metric | Mapping[str, Any]) -> str:
        saved = _saved(metric)
        if saved["numerator"] is None or not saved["denominator"]:
            return ""
        return self("out_of", part=_number(saved["numerator"]), whole=_number(saved["denominator"]))

    def metric(self, metric: Metric | Mapping[str, Any], share: bool = True) -> str:
        """The figure with its interval, or why there is none."""
        saved = _saved(metric)
        if saved["value"] is None:
            text, aside = self("undefined"), self.translated(saved.get("reason") or "")
        else:
            text = self.percent(saved["value"]) if share else _number(saved["value"])
            aside = (interval := self.interval(saved, share)) and self("interval", range=interval)
        return self("aside", text=text, aside=aside) if aside else text


def _number(value: float) -> str:
    if 0 < value < 0.0001:
        return "<0.0001"
    if 0 < abs(value) < 1:
        return f"{value:.3g}"
    return f"{value or 0:,.2f}".rstrip("0").rstrip(".")
