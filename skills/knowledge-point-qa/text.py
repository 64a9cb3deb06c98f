"""The terms and figures of English and Chinese text, and where a quote stands in its source."""

import re
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Self

from lladar_core import Context
from lladar_core.services.numbers import Code, Date, Mention, Numbers, Quantity
from lladar_core.services.sentences import Sentences

from .language import FUNCTION_WORDS, HAN, KANA

_MARKUP = r"\]\([^)\s]*\)|</?[a-zA-Z][^<>\n]*>"
_SIGNIFICANT = re.compile(rf"{_MARKUP}|([^\W_]|(?<=\d)[.．](?=\d))")
_SMALL_WORDS = FUNCTION_WORDS["en"] | set("s的了是在為为之與与和及或者其於于得可以有要需須须應应會会請请嗎吗呢每共")
_WORD = re.compile(rf"[{HAN}{KANA}\u0e00-\u0e7f]|[^\W\d_{HAN}{KANA}]+|\d+")


@dataclass(frozen=True)
class Reader:
    sentences: Sentences
    numbers: Numbers

    @classmethod
    def of(cls, ctx: Context) -> Self:
        return cls(ctx.service(Sentences), ctx.service(Numbers))

    def tokens(self, text: str, *, small_words: bool = True, figures: bool = True) -> list[str]:
        """Figures by their value, words by their stem, and Chinese and Japanese by the character."""
        text, found, start = _plain(text), list[str](), 0
        for mention in (*self.numbers.find(text), None):
            for word in _WORD.finditer(text, start, mention.start if mention else len(text)):
                is_label = word[0] == "A" and re.search(r"[^.!?\s]\s*$", text[: word.start()])  # as in Plan A
                if small_words or is_label or word[0].casefold() not in _SMALL_WORDS:
                    found.append(_stem(word[0]))
            if mention:
                found += _spelt(mention.value) if figures else ()
                start = mention.end
        return found

    def terms(self, text: str, *, figures: bool = True) -> frozenset[str]:
        """The tokens that carry meaning."""
        return frozenset(self.tokens(text, small_words=False, figures=figures))

    def new_figures(self, claim: str, source: str) -> list[str]:
        """Those of a claim that agree with none of the source's. "One" and "一" are also articles."""
        claim, known = _plain(claim), [mention.value for mention in self.numbers.find(_plain(source))]

        def is_new(mention: Mention) -> bool:
            is_article = claim[mention.start : mention.end].lower() in ("one", "一") and len(claim) > 12
            return not is_article and not any(self.numbers.agrees(mention.value, other) for other in known)

        return [claim[mention.start : mention.end] for mention in filter(is_new, self.numbers.find(claim))]

    def locate(self, quote: str, text: str) -> tuple[int, int] | None:
        """The whole sentences that hold a quote, so that a clipped quote cannot lose its "not" or its condition."""
        quote = quote.strip()
        if not (wanted := bare(quote)):
            return None
        start = text.find(quote)
        end = start + len(quote)
        if start < 0:
            letters = list(_letters(text))
            if (at := "".join(letter for letter, _ in letters).find(wanted)) < 0:
                return None
            start, end = letters[at][1], letters[at + len(wanted) - 1][1] + 1
        touched = [span for span in self.sentences.spans(text, wrapped=True) if span[0] < end and span[1] > start]
        return (touched[0][0], touched[-1][1]) if touched else None


def bare(text: str) -> str:
    """The letters and digits alone: what is left when case, width, spacing and markup are set aside."""
    return "".join(letter for letter, _ in _letters(text))


def is_number(token: str) -> bool:
    return re.fullmatch(r"-?\d+(?:\.\d+)?", token) is not None


def _plain(text: str) -> str:
    return re.sub(_MARKUP, " ", unicodedata.normalize("NFKC", text)).strip()


def _letters(text: str) -> Iterator[tuple[str, int]]:
    for match in _SIGNIFICANT.finditer(text):
        for letter in unicodedata.normalize("NFKC", match[1] or "").casefold():
            yield letter, match.start()


def _stem(word: str) -> str:
    return re.sub(r"(?<=\w{3})(?:ies|ied|ing|ed|es|ly|(?<!s)s|e|y)$", "", word.casefold())


def _spelt(value: Quantity) -> list[str]:
    if isinstance(value, Code):
        return [value.text]
    if isinstance(value, Date):
        return [f"{value.year}/{value.month}/{value.day}"]
    units = (value.unit.name if value.unit else "", value.period)
    return [f"{value.number.normalize():f}", *map(_stem, filter(None, units))]
