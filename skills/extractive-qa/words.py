"""What the rules know about words, in both languages."""

from __future__ import annotations

import re
import unicodedata
from functools import lru_cache


def word_set(text: str) -> frozenset[str]:
    return frozenset(text.split())


DETERMINERS = word_set("a an the each every all any some no your our their its his her my both most either")
PREPOSITIONS = word_set(
    "about above across after against among around as at before behind below between beyond by during for from in "
    "including inside into near of off on onto outside over per prior since than through throughout to toward "
    "towards under until up upon via with within without"
)
AUXILIARIES = word_set(
    "is are was were am has have had do does did can cannot could may might must shall should will would"
)
PRONOUNS = word_set("i you we they he she it there")
CONNECTIVES = word_set(
    "and or but nor so if when whenever unless because while whereas although though once where that which who whom "
    "whose whether what how why"
)
FUNCTION_WORDS = DETERMINERS | PREPOSITIONS | AUXILIARIES | PRONOUNS | CONNECTIVES | word_set("be been me us them")

DEPENDENT = re.compile(
    r"\b(?:this|these|those(?! who| with)|such(?! as)|the (?:following|same(?! time)|given|former|latter|other|rest"
    r"|above)|as follows"
    r"|here|there(?:after|of|in)|(?<=\w )(?<!and )then|otherwise|instead|again|respectively|aforementioned"
    r"|(?:before|after)$|(?:listed|noted|shown|described) (?:above|below)"
    r"|(?:above|below)(?! [\d$€£]| (?:the|an?|your|sea|age) )"
    r"|(?:in|at|by|of|for|after|before|during|from|on|to|do|with) that|that (?:in|as|to|on)|in other|(?:later"
    r"|earlier)(?! than)"
    r"|(?:paragraph|subparagraph|subsection|section|clause|step|figure|table)(?= [\d(]|,|$| (?:shall|may|is|are|of)))\b"
    r"|^(?:its|they|their|he|his|she|her|that|however|but|and|or|so|then|thus|therefore|hence|another|others?|both|now"
    r"|it(?! (?:\w+ )?(?:takes?|costs?) .* to )|next|similarly|likewise|meanwhile|afterwards?|if (?:so|not|it|they"
    r"|true|false|set|needed|possible))\b",
    re.I,
)
"""English words that lean on text which a question would not have."""
NARRATION = re.compile(r"\b(?:(?:you|we) (?:\w+ )?(?:see|notice|assume|say|think)|outputs?|prints?|I|my)\b| [=+<>] ")
"""Marks of a story or a calculation, whose figures are not facts."""
NOTICE = re.compile(r"(?:please |important )?notes?|important|tip|warning|caution|remember|reminder", re.I)
"""A label that only draws the eye."""

_PRONOUN = re.compile(r"\b(?:it|its|they|them|their|he|she|him|his|her)\b")
_HAN = re.compile("[\u4e00-\u9fff]")
_TOKEN = re.compile(r"[\u4e00-\u9fff]|\d+(?:[.,]\d+)*|[^\W\u4e00-\u9fff]+")
_NUMBER_WORDS = "zero one two three four five six seven eight nine ten eleven twelve"
_SAME = {word: str(value) for value, word in enumerate(_NUMBER_WORDS.split())} | {w: w for w in FUNCTION_WORDS}


def dangles(question: str) -> bool:
    """Whether it has a pronoun with no noun before it to stand for."""
    pronoun = _PRONOUN.search(question.replace("is it OK", ""))
    if not pronoun:
        return False
    before = pronoun.string[: pronoun.start()]
    if pronoun[0] in ("it", "its"):
        return not re.search(r"\b(?:an?|the|your|my) \w+ ", before)
    return not any(is_plural(word) and word not in FUNCTION_WORDS | {"happens"} for word in before.split())


def is_chinese(text: str) -> bool:
    return 6 * len(_HAN.findall(text)) > len(text)


def is_simplified(text: str) -> bool:
    return len(text.encode("gb2312", "ignore")) > len(text.encode("big5", "ignore"))


def tokens(text: str) -> list[str]:
    """Words and Chinese characters, in a form that ignores case, plurals and how small numbers are spelt."""
    found = _TOKEN.findall(unicodedata.normalize("NFKC", text).casefold())
    return [_SAME.get(token) or (token if token[:-1] in _SAME else token.removesuffix("s")) or token for token in found]


@lru_cache(maxsize=2**10)
def content(text: str) -> frozenset[str]:
    return frozenset(tokens(text)) - FUNCTION_WORDS


def length(text: str) -> float:
    """In words; a Chinese word has about two characters."""
    return len(_HAN.sub(" ", text).split()) + len(_HAN.findall(text)) / 2


def contains(text: str, phrase: str) -> bool:
    return f" {' '.join(tokens(phrase))} " in f" {' '.join(tokens(text))} "


def is_plural(word: str) -> bool:
    return bool(re.search(r"[^su'’i]s$|^(?:people|children|staff|men|women|personnel|feet)$", word, re.I))


def decapitalize(text: str) -> str:
    """Lower the first letter, if the first word is one that is never a name."""
    first = re.split(r"[ ,'’]", text, maxsplit=1)[0]
    return text[0].lower() + text[1:] if first != "I" and first.istitle() and first.lower() in FUNCTION_WORDS else text
