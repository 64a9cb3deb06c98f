"""Removes the differences of spelling that never change what a text says."""

import html
import re
import unicodedata
from contextlib import suppress
from functools import lru_cache
from itertools import islice
from pathlib import Path

HAN = "\u3040-\u30ff\u3400-\u9fff"

_PAIRS = Path(__file__).with_name("simplified.txt").read_text(encoding="utf-8").split()
_CHARACTERS = str.maketrans(
    {pair[0]: pair[1] for pair in _PAIRS}
    | dict.fromkeys("‘’ʼ´", "'")
    | dict.fromkeys("“”「」『』《》", '"')
    | dict.fromkeys("‐‑‒–−", "-")
    | dict.fromkeys([*map(chr, range(0x300, 0x370)), *"\u200b\u200c\u200d\ufeff\u00ad"], "")
    | {"—": ", ", "⁄": "/", "。": ". ", "、": ", ", "ß": "ss", "ø": "o", "ł": "l"}
)
_FRACTION = re.compile("[¼-¾⅐-⅞]")
_FOOTNOTE = re.compile(r"(?<!m)[¹²³⁰⁴-⁹]")
_MARKUP = re.compile(
    r"(?<=\S)(?<!\bis)(?<!:) ?\[\^?\d{1,2}\^?\]|【[^】\n]{0,40}†[^】\n]{0,40}】"  # citations
    r"|</?(?:a|b|i|u|p|br|em|strong|span|div|li|ul|ol|code)\b[^<>]{0,300}>|[*`]+|\\(?=[$%])|(?<!\w)_+|_(?!\w)"
)
_LIST_MARK = re.compile(r"^[ \t]{0,8}(?:\d{1,2}[.)]|[-•])[ \t]+", re.MULTILINE)
# Text taken from a web page loses the spaces round bold words: `sung byGladys Knight`.
_LOST_SPACE = re.compile(r"\b(?:[a-z]{2,20}|The)(?=[A-Z](?:[a-z]{2}|\.))")
_REASONING_END = re.compile(r"</think(?:ing)?>")
_THOUSANDS_SPACE = re.compile(r"(?<=\d)[\u00a0\u2009\u202f](?=\d{3}\b)")
_DECIMAL_COMMA = re.compile(r"(?<=\d),(?=\d\d?\s?€)")
_PLAIN = re.compile(r"(?:[a-z\d .,?!$%'-]++|(?<![a-z])[A-Z])*+")
_END = 6000
_ENDING = re.compile(r"(?:ies|ied|y|ing|ed|es|(?<!s)s|e)$")


@lru_cache(maxsize=64)
def normalize(text: str) -> str:
    """Plain text in one width and one Chinese script, without accents, markup or reasoning. Case is kept."""
    if _PLAIN.fullmatch(text):
        return text.strip()
    text = html.unescape(_REASONING_END.split(text)[-1]).replace("\r", "")
    if not text.isascii():
        with suppress(UnicodeError):
            text = text.encode("cp1252").decode()  # UTF-8 that was once read as Windows text
        text = _DECIMAL_COMMA.sub(".", _THOUSANDS_SPACE.sub(",", text))
        text = _FRACTION.sub(r" \g<0>", _FOOTNOTE.sub("", text))
        text = unicodedata.normalize("NFC", unicodedata.normalize("NFKD", text).translate(_CHARACTERS))
    text = _LOST_SPACE.sub(r"\g<0> ", _MARKUP.sub("", text))
    listed, marks = _LIST_MARK.subn("", text)
    return (listed if marks > 1 else text).strip()


def excerpt(answer: str, expected: str = "") -> str:
    """Of a huge answer: its two ends, and the first places between them that quote the expected answer."""
    if len(answer) <= 3 * _END:
        return answer
    quotes = re.compile(re.escape(expected.strip()[:200]), re.IGNORECASE).finditer(answer, _END, len(answer) - _END)
    middle = [answer[found.start() - 200 : found.end() + 200] for found in islice(quotes, 5 if expected else 0)]
    return "\n".join([answer[:_END], *middle, answer[-_END:]])


@lru_cache(maxsize=2**14)
def stem(word: str) -> str:
    """Enough to make `membranes` and `membrane`, or `approved` and `approves`, the same."""
    word = word.removesuffix("'s").replace("'", "")
    root = _ENDING.sub("", word)
    return root if len(root) > 2 and root != "not" else word


def shorten(text: str, limit: int = 60) -> str:
    """For quoting in a reason."""
    text = " ".join(text[: limit * 4].split())
    return f"“{text if len(text) <= limit else text[: limit - 1] + '…'}”"
