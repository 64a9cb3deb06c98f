"""The one place where text is split into sentences. Each decision looks at a few characters, so time is linear."""

import re
from collections.abc import Iterator

_MARKER = r"(?:[-*+•]|#{1,6}|\d{1,3}[.)]|[a-z][.)]|\(\w{1,3}\))[ \t]"
_OPENING = re.compile(rf"(?:[\s>]|{_MARKER})*+")
_LINE = re.compile(r"[^\n]+")
# A line goes on if it stops at a Latin word, a number or a comma, and the next is neither blank nor a new block.
_WRAPPED_LINE = re.compile(
    rf"[ \t]*[#|][^\n]*|(?:[^\n]*[!-~’”](?<![:|])[ \t\r]?\n(?![ \t]*(?:{_MARKER}|[|>]))(?=[ \t]*[!-~“]))*+[^\n]+"
)
_STOP = re.compile(r"(?P<stop>[.!?。！？]++)(?:[\"'”’)\]*_」』”）]|\[\^?\w{1,8}\])*+(?P<space>\s*+)")
_WORD_BEFORE = re.compile(r"(?<![\w.°'’/-])[A-Za-z]+(?:\.[A-Za-z]{1,2})*$")

_NEVER_LAST = re.compile(r"mrs?|ms|dr|prof|sen|rep|gov|rev|mt|vs|cf|e\.?g|i\.?e|approx|incl|excl|viz")
_BEFORE_A_NUMBER = re.compile(
    r"nos?|pp?|sec|art|fig|ch|vol|para|ext|tel|max|min|est|ca|rs|jan|feb|mar|apr|ju[nl]|aug|sept?|oct|nov|dec"
)
_MAYBE_LAST = re.compile(r"etc|inc|ltd|co|corp|jr|sr|st|ave|rd|blvd|dept|al|mon|tue|wed|thu|fri|[a-z]|\w\w?\..+")
_OPENER = re.compile(
    r"[\"“(*_]{0,3}(?:An?|After|All|Also|And|Any|A[st]|Before|But|Call|Contact|Each|For|He|However|I[fnt]?|Its|No|Note"
    r"|On|Our|Please|See|She|So|Th(?:at|e|eir|en|ere|ese|ey|is|ose)|To|We|What|When|Yes|Your?)\b(?!\.)"
)
_LABELLED = re.compile(
    r"\b(?:plan|option|part|type|grade|class|tier|zone|level|group|form|appendix|vitamin|room|answer(?: is|:)) $", re.I
)


class Splitter:
    def spans(self, text: str, *, wrapped: bool = False) -> list[tuple[int, int]]:
        lines = (_WRAPPED_LINE if wrapped else _LINE).finditer(text)
        return [span for line in lines for span in _within(text, *line.span())]

    def split(self, text: str, *, wrapped: bool = False) -> list[str]:
        return [text[start:end] for start, end in self.spans(text, wrapped=wrapped)]


def _within(text: str, start: int, end: int) -> Iterator[tuple[int, int]]:
    opening = _OPENING.match(text, start, end)
    start = opening.end() if opening else start
    for stop in _STOP.finditer(text, start, end):
        if stop.end() < end and _ends_sentence(text, start, stop):
            yield start, stop.start("space")
            start = stop.end()
    if rest := text[start:end].rstrip():
        yield start, start + len(rest)


def _ends_sentence(text: str, start: int, stop: re.Match[str]) -> bool:
    following = text[stop.end()]
    if not stop["stop"].isascii():
        return following not in "，、；,"
    if not stop["space"]:
        # Chinese that was typed, or normalized, with ASCII punctuation.
        return "\u4e00" <= following <= "\u9fff" and (stop["stop"] != "." or not text[stop.start() - 1].isascii())
    if stop["stop"] != "." or stop.end("stop") < stop.start("space"):
        return not following.islower()
    before = _WORD_BEFORE.search(text, max(start, stop.start() - 12), stop.start())
    word = before[0].lower() if before else ""
    if _NEVER_LAST.fullmatch(word) or (
        _BEFORE_A_NUMBER.fullmatch(word) and (following.isdigit() or following in "$€£")
    ):
        return False
    if before and len(word) == 1 and _LABELLED.search(text, max(start, before.start() - 10), before.start()):
        return not following.islower()
    if _MAYBE_LAST.fullmatch(word):
        return _OPENER.match(text, stop.end()) is not None
    # Chat replies and technical prose start sentences in lower case, but a short word may be an unlisted abbreviation.
    return not following.islower() or before is None or len(word) > 3
