"""Removes what an answer does not assert, and the differences of spelling that never change what it says."""

import html
import re
import unicodedata
from contextlib import suppress
from functools import lru_cache
from pathlib import Path

from lladar_core.toolkit import shortened

HAN = "\u3040-\u30ff\u3400-\u9fff"

_LONGEST_QUOTE = 60
_THOUGHT = "(?:think|thinking|thought|reasoning|analysis|scratchpad)"
_REASONING = re.compile(
    rf"[<\[]{_THOUGHT}(?:>|(?-i:(?<=[A-Z]))\]).*?(?:[<\[]/{_THOUGHT}[>\]]|\Z)"
    r"|<\|channel\|>(?:analysis|commentary).*?(?:<\|channel\|>final|\Z)"
    r"|<\|(?:channel\|>final|\w{1,20}\|>(?:assistant)?)",
    re.I | re.S,
)
_STRUCK = re.compile(r"~~[^~\n]{1,300}~~|<(del|s|strike)>[^<]{0,300}</\1>")
# All that comes before one of these is a draft.
_RESTART = re.compile(
    rf"[<\[]/{_THOUGHT}[>\]]|\b(?:actually,? no|no,? wait|wait,? (?:no|actually)|scratch that|on second thoughts?"
    r"|correction(?=:))[,:.!] (?=\w)"
    r"|(?=\b(?:final answer\W{0,2}(?::|is)|(?:so|therefore|thus),? the answer is)\W{0,8}\w)"
    r"|(?=最[終终]答案|所以答案是)|更正[:：]|不[對对]，[應应][該该]是",
    re.I,
)
_SOURCES = (
    r"(?:sources?|references?|citations?|learn more|(?:[資资]料)?(?:[來来]源|出[處处])|[參参]考(?:[資资]料|文件))"
)
_CITATIONS = re.compile(
    rf"(?:^|(?<=[.。!]))[ #*_>]{{0,8}}{_SOURCES}[ *_]{{0,3}}(?:[:：].*|\r?$)(?:\n\s{{0,4}}(?:[-*•\[]|\d\d?[.)]).*)*"
    rf"|[(（\[](?:{_SOURCES}[:：]|see |cf\. )[^()（）\n]{{1,200}}[)）\]]",
    re.I | re.M,
)

_PAIRS = Path(__file__).with_name("simplified.txt").read_text(encoding="utf-8").split()
_CHARACTERS = str.maketrans(
    {pair[0]: pair[1] for pair in _PAIRS}
    | dict.fromkeys("‘’ʼ´", "'")
    | dict.fromkeys("“”「」『』《》", '"')
    | dict.fromkeys("‐‑‒–−", "-")
    | dict.fromkeys([*map(chr, range(0x300, 0x370)), *"\u200b\u200c\u200d\ufeff\u00ad"], "")
    | {"—": ", ", "⁄": "/", "。": ". ", "、": ", ", "ß": "ss", "ø": "o", "ł": "l"}
)
_REWRITES = [
    (re.compile(pattern), replacement)
    for pattern, replacement in (
        (r"\$(?=[^$\s]{0,40}\\|[\d.]{1,20}\$|[^$\n]{1,40}\\times)([^$\n]{1,200})(?<! )\$(?!\d)", r"\1"),
        (r"\\[dt]?frac\{(\d{1,9})\}\{(\d{1,9})\}", r"\1/\2"),
        (r"\\sqrt\{", "√"),
        (r"\\(?:times|cdot)\b", "x"),
        (r"\\(?:boxed|text|math[a-z]{2})\b|\\[()\[\]!]|\\(?=[$%])|[{}]", ""),
        (r"(?<![$€£\d.,])10<sup>(-?\d\d?)</sup>", r"10^\1"),
        (r"(?<![$€£\d.,])10(?=[⁰¹²³⁴-⁹⁻])", "10^"),
        (r"(?<![m^⁰¹²³⁴-⁹⁻])[¹²³⁰⁴-⁹]+|<sup>[^<]{0,20}</sup>", ""),  # footnotes
        ("[¼-¾⅐-⅞]", r" \g<0>"),
        (r"(?<!\d)，|，(?!\d{3})", ", "),
    )
]
_MAY_NEED_REWRITING = re.compile(r"[\\{<¹²³¼-¾⁰-⁻⅐-⅞，]|\d\$")
_MARKUP = re.compile(
    r"(?<=\S)(?<!\bis)(?<!:) ?\[\^?\d{1,2}\^?\]|【[^】\n]{0,40}†[^】\n]{0,40}】"  # citations
    r"|</?(?:a|b|i|u|p|br|em|strong|span|div|li|ul|ol|code)\b[^<>]{0,300}>|[*`]+|(?<!\w)_+|_(?!\w)"
)
_LIST_MARK = re.compile(r"^[ \t]{0,8}(?:\d{1,2}[.)]|[-•])[ \t]+", re.MULTILINE)
# Text taken from a web page loses the spaces round bold words: `sung byGladys Knight`.
_LOST_SPACE = re.compile(r"\b(?:[a-z]{2,20}|The)(?=[A-Z](?:[a-z]{2}|\.))")
_PLAIN = re.compile(r"(?:[a-z\d .,?!%'-]++|(?<![a-z])[A-Z]|(?<!\d)\$)*+")
_ENDING = re.compile(r"(?:ies|ied|y|ing|ed|es|(?<!s)s|e)$")


def asserted(answer: str, with_sources: bool = False) -> str:
    """The answer with spaces in place of reasoning, drafts, struck text and sources, so that offsets still hold."""

    def blank(found: re.Match[str]) -> str:
        return " " * len(found[0])

    text = _STRUCK.sub(blank, _REASONING.sub(blank, answer))
    start = max((found.end() for found in _RESTART.finditer(text)), default=0)
    if (boxed := text.find("\\boxed", start)) > 0:
        start = max(start, boxed - text.endswith("$", 0, boxed))
    text = " " * start + text[start:]
    return text if with_sources or (uncited := _CITATIONS.sub(blank, text)).isspace() else uncited


@lru_cache(maxsize=256)
def normalize(text: str) -> str:
    """Plain text in one width and one Chinese script, without accents or markup. Case is kept."""
    if _PLAIN.fullmatch(text):
        return text.strip()
    text = html.unescape(text).replace("\r", "")
    with suppress(UnicodeError):
        text = text.encode("cp1252").decode()  # UTF-8 that was once read as Windows text
    for pattern, replacement in _REWRITES if _MAY_NEED_REWRITING.search(text) else ():
        text = pattern.sub(replacement, text)
    if not text.isascii():
        text = unicodedata.normalize("NFC", unicodedata.normalize("NFKD", text).translate(_CHARACTERS))
    text = _LOST_SPACE.sub(r"\g<0> ", _MARKUP.sub("", text))
    listed, marks = _LIST_MARK.subn("", text)
    return (listed if marks > 1 else text).strip()


@lru_cache(maxsize=2**14)
def stem(word: str) -> str:
    """Enough to make `membranes` and `membrane`, or `approved` and `approves`, the same."""
    word = word.removesuffix("'s").replace("'", "")
    root = _ENDING.sub("", word)
    return root if len(root) > 2 and root != "not" else word


def stems(words: str) -> frozenset[str]:
    return frozenset(map(stem, words.split()))


def shorten(text: str) -> str:
    """For quoting in a reason."""
    return f"“{shortened(text[: 4 * _LONGEST_QUOTE], _LONGEST_QUOTE)}”"
