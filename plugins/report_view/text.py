"""Users' text, with the stretches of it that a report marks."""

import re
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from lladar_core import printable, toolkit

_SHORT = 120
_LEAD, _LENGTH = 50, 280
_DECORATION = re.compile(r"\*\*|`+|^ *(?:#+|[-*>]) +", re.MULTILINE)
_WORD = re.compile(r"[a-z0-9]{4,}|[^\W\x00-\x7f]{2}")


class Span(NamedTuple):
    start: int
    end: int
    kind: str
    """`judged`, `unsupported` or `evidence`."""


Pieces = list[tuple[str, str]]
"""Consecutive stretches of a text, each with the kind of its mark, or with none."""


def visible(text: str) -> str:
    """Text for any format: no credential, and each character that a viewer would obey or XML refuse is spelt out."""
    return printable(text.replace("\r\n", "\n")).replace("\ufffe", "\\ufffe").replace("\uffff", "\\uffff")


def shown(text: str, spans: Sequence[Span]) -> tuple[str, Sequence[Span]]:
    """The visible text, and where the spans are in that."""
    if (whole := visible(text)) == text:
        return text, spans
    return whole, [Span(len(visible(text[:start])), len(visible(text[:end])), kind) for start, end, kind in spans]


def shortened(text: str, most: int = _SHORT) -> str:
    return toolkit.shortened(visible(text), most)


def occurrences(phrase: str, text: str) -> Iterator[tuple[int, int]]:
    """Where a phrase stands by itself: `6` is not in `$26`, `$6` or `6.5`."""
    start = text.find(phrase) if phrase else -1
    while start >= 0:
        end = start + len(phrase)
        before, after = text[max(start - 2, 0) : start], text[end : end + 2]
        joined = re.search(r"[A-Za-z0-9] [A-Za-z0-9]|(?:\d[.,]|[$€£¥]) \d", f"{before} {phrase[0]}")
        if not (joined or re.match(r"[A-Za-z] [A-Za-z]|\d (?:[.,]?\d|%)", f"{phrase[-1]} {after}")):
            yield start, end
        start = text.find(phrase, end)


def excerpt(text: str, span: Span | None, lead: int = _LEAD) -> Pieces:
    """A span with a little of its line on either side, or else the text's opening."""
    text, [(start, end, kind)] = shown(text, [span or Span(0, 0, "")])
    if len(text) <= _SHORT:
        return _filled([(text[:start], ""), (text[start:end], kind), (text[end:], "")])
    line_start, line_end = text.rfind("\n", 0, start) + 1, text.find("\n", end) if span else -1
    first = line_start if start - line_start <= lead else text.find(" ", start - lead, start) + 1 or start - lead
    last = min(len(text) if line_end < 0 else line_end, max(first + _LENGTH, min(end, first + 2 * _LENGTH)))
    parts = [text[first:start], text[start : min(end, last)], text[end:last]]
    before, middle, after = (re.sub(r"\s+", " ", _DECORATION.sub("", part)) for part in parts)
    before, after = "… " * (first > 0) + before.lstrip(), after.rstrip() + " …" * bool(text[last:].strip())
    return _filled([(before, ""), (middle, kind), (after, "")])


def preview(answer: str, span: Span | None, question: str, phrases: Iterable[str]) -> Pieces:
    """What to show of an answer in a line or two. With no span, the likeliest place stands in for it, unmarked."""
    if span or len(answer) <= _SHORT:
        return excerpt(answer, span)
    place = next((place for phrase in phrases for place in occurrences(phrase, answer)), None)
    if place is None:
        words = set(_WORD.findall(question.lower()))

        def relevance(sentence: re.Match[str]) -> int:
            text = sentence[0].lower()
            return sum(word in text for word in words) + 2 * bool(re.search(r"\d", text))

        sentences = re.finditer(r"\S(?:[^\n.!?。！？]|[.!?](?=\S))*", answer[:20_000])
        best = max(sentences, key=relevance, default=None)
        place = best.span() if best else (0, 0)
    return excerpt(answer, Span(*place, ""))


def joined(pieces: Pieces) -> str:
    return "".join(text for text, _ in pieces)


def _filled(pieces: Pieces) -> Pieces:
    return [piece for piece in pieces if piece[0]]
