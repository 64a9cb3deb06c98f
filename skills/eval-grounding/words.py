"""Reads a text as the terms that carry its meaning."""

import re
import unicodedata
from functools import lru_cache
from itertools import chain

HAN = "\u3040-\u30ff\u3400-\u9fff\uf900-\ufaff"
NOT = "not"
TOKEN = re.compile(rf"\d+(?:[.,]\d+)*|[{HAN}]|[^\W\d_{HAN}]+(?:['’][a-z]{{1,2}}\b)?")
_HAS_HAN = re.compile(f"[{HAN}]")
_SMALL = """a an the of in on at by for from with as into onto is are was were be been being am it its this that these
those there their they them he she his her him you your we our us i my me do does did has have had will would shall
should can could may might must which who whom whose what when where why how if then so than also just very about and or
but to such some any other each both either while because however although though additionally furthermore moreover
therefore thus overall generally typically usually specifically yes per up out etc e g s here well include including
includes like through need needs according based document documents provided source sources context mention mentioned
mentions says states stated please note indeed course certainly sure
的 了 是 在 為 为 之 其 於 于 嗎 吗 呢 吧 啊 喔 這 这 那 就 都 也 請 请 你 您 我 們 们 和 與 与 及 或 而 並 并"""
_DENIALS = "no not never cannot nor unable fail fails failed failure 不 沒 没 未 無 无 非 勿"
_SAME = dict.fromkeys(_SMALL.split(), "") | dict.fromkeys(_DENIALS.split(), NOT)
_ENDING = re.compile(r"(?:ies|ied|ily|y|ing|ed|es|(?<!s)s|e|ly)$")
_ROOT = 6


@lru_cache(2**16)
def term(token: str) -> str:
    """The same for the forms of a word, and empty for a word that says little."""
    word = unicodedata.normalize("NFKC", token).casefold().replace("’", "'")
    if word.endswith("n't"):
        return NOT
    word = word.partition("'")[0]
    if word in _SAME:
        return _SAME[word]
    if word[:1].isdigit():
        return word.replace(",", "")
    root = _ENDING.sub("", word)
    root = root if len(root) > 2 and root != NOT else word
    return (root[:-1] if len(root) > 3 and root[-1] == root[-2] else root)[:_ROOT]


@lru_cache(2**15)
def _terms_of_word(word: str) -> tuple[str, ...]:
    return tuple(filter(None, map(term, TOKEN.findall(word))))


def terms(text: str) -> list[str]:
    return list(chain.from_iterable(map(_terms_of_word, text.split())))


def is_han(text: str) -> bool:
    return _HAS_HAN.match(text) is not None


def script(text: str) -> str:
    """The script of most of a text's start. A Chinese character says as much as several letters."""
    han = 0 if (sample := text[:2000]).isascii() else len(_HAS_HAN.findall(sample))
    return "han" if han and 4 * han >= len(re.findall("[a-z]", sample)) else "latin"
