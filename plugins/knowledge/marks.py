"""Tells a footnote mark from an exponent. Both are raised, and neither may join the number before it."""

from __future__ import annotations

import re

UP, DOWN = "\x02", "\x03"
"""A reader puts these around superscript. `settled` decides later, when the words around it are known."""
_LEVEL, _RAISED = "0123456789+-()n", "⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻⁽⁾ⁿ"
_LOWER = str.maketrans(_RAISED + "−–", _LEVEL + "--", UP + DOWN)
_RAISE = str.maketrans(_LEVEL, _RAISED)
_ANY = re.compile(f"[{UP}{DOWN}{_RAISED}]")
_RUN = re.compile(f"(?:{UP}[^{UP}{DOWN}]*{DOWN}?)+|[{_RAISED}]+(?:[,˒][{_RAISED}]+)*|{DOWN}")
_SUFFIX = re.compile(r"st|nd|rd|th|er|re|ème|TM|SM|[®™©°º+]", re.I)
_SMALL_PRINT = re.compile(r"(?![\[(]|(?:foot)?note ?\d).*(?:[^\W\d]{4}|\w \w+ \w)", re.I)
_PRICE = re.compile(r"[$€£] ?[\d,]+$")
_CENTS = re.compile(r"00|25|[4-9][059]")
_UNIT = re.compile(r"(?:(?<![A-Za-z'’])(?:[kcdmµμn]?m|ft|yd|mi|mc|s)|\d ?in)$")
_BASE = re.compile(r"(?<![A-Za-z\d$€£¥.,:/'’-])(?<![$€£¥] )(?:10|2|[b-z]|[NRO])$")
_OPERAND = re.compile(r"[\d)]$|\b\w$")
_OPERATOR = re.compile(r" ?[=×+÷] ?\S")


def settled(text: str) -> str:
    """The text with no footnote marks, and with each exponent in raised digits."""
    return _RUN.sub(_meaning, text) if _ANY.search(text) else text


def _meaning(run: re.Match[str]) -> str:
    written = run[0].translate(_LOWER)
    mark, gap = written.strip(), " " * written.endswith(" ")
    before, after = run.string[max(0, run.start() - 20) : run.start()], run.string[run.end() : run.end() + 4]
    if _SUFFIX.fullmatch(mark) or _SMALL_PRINT.match(mark):
        return written if len(mark) < 4 else f" {written}"
    if mark == "o" and before[-1:].isdigit():
        return "°" + gap
    if mark.isdecimal() and re.match(r"[/⁄][\d₀-₉]", after):
        return " " * before[-1:].isdigit() + mark
    if _CENTS.fullmatch(mark) and _PRICE.search(before):
        return f".{mark}{gap}"
    if _is_exponent(before, mark, after):
        return (mark.translate(_RAISE) if set(mark) <= set(_LEVEL) else f"^({mark})") + gap
    # Without its mark, `$15.²Guests` would be one word.
    return gap or " " * (after[:1].isascii() and after[:1].isalnum())


def _is_exponent(before: str, mark: str, after: str) -> bool:
    if not re.fullmatch(r"-?(?:\d+(?:\.\d+)?|[nkx])(?: ?[-+/] ?\w+)?", mark) or mark == "1":
        return False
    if _UNIT.search(before):
        return mark in ("2", "3") or mark.startswith("-")
    is_sum = _OPERAND.search(before) and _OPERATOR.match(after) and not _PRICE.search(before)
    return bool(_BASE.search(before) or is_sum or (mark.startswith("-") and before[-1:].isalnum()))
