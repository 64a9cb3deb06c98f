"""Shows a cell's value as its number format does (ECMA-376, 18.8.31), with English names and separators."""

from __future__ import annotations

import datetime
import re
from decimal import ROUND_HALF_UP, Context, Decimal
from fractions import Fraction
from functools import cache
from operator import eq, ge, gt, le, lt, ne

Tokens = tuple[str, ...]
_TOKEN = re.compile(r'"[^"]*"|\[[^\]]*\]|[\\_*].|General|AM/PM|A/P|上午/下午|E[+-]|([ymdhsa])\1*|.', re.I | re.S)
_CONDITION = re.compile(r"\[(<=|>=|<>|[<>=]) *(-?\d+(?:\.\d+)?)\]")
_TESTS = {"<": lt, "<=": le, "=": eq, "<>": ne, ">=": ge, ">": gt}
_DIGITS = ("0", "#", "?")
# Excel shows these two in the order of the reader's country, which the file does not know.
_LOCAL_DATES = {"mm-dd-yy": "yyyy-mm-dd", "m/d/yy h:mm": "yyyy-mm-dd h:mm"}
_EPOCH = datetime.datetime(1899, 12, 30)
_MONTHS = "January February March April May June July August September October November December"
_DAYS = "Monday Tuesday Wednesday Thursday Friday Saturday Sunday"
_EXACT = Context(prec=400, rounding=ROUND_HALF_UP)


def shown(value: object, code: str) -> str:
    if isinstance(value, bool):
        return str(value).upper()
    sections = _sections(_LOCAL_DATES.get(code, code))
    if isinstance(value, int | float):
        return " ".join(_number(Decimal(f"{value:.15g}" if isinstance(value, float) else value), sections).split())
    if isinstance(value, datetime.timedelta):
        return _moment(_EPOCH + value, sections[0]) if value.days >= 0 else "-" + shown(-value, code)
    if isinstance(value, datetime.time):
        value = datetime.datetime.combine(_EPOCH, value)
    if isinstance(value, datetime.datetime) and code != "General":
        return _moment(value, sections[0], "[$-404]" in code)
    if "@" in sections[-1]:
        return "".join(str(value) if token == "@" else _literal(token) for token in sections[-1]).strip()
    return str(value)


@cache
def _sections(code: str) -> list[Tokens]:
    sections: list[Tokens] = [()]
    for token in _TOKEN.finditer(code):
        sections[-1:] = [sections[-1], ()] if token[0] == ";" else [(*sections[-1], token[0])]
    return sections


def _literal(token: str) -> str:
    if token.startswith("[$"):
        return token[2:-1].partition("-")[0]
    return {'"': token[1:-1], "\\": token[1:], "_": " ", "*": "", "[": ""}.get(token[0], token)


def _number(value: Decimal, sections: list[Tokens]) -> str:
    sections = [section for section in sections[:3] if "@" not in section] or [("General",)]
    conditions = [next(filter(None, map(_CONDITION.fullmatch, section)), None) for section in sections]
    if any(conditions):
        fits = (not found or _TESTS[found[1]](value, Decimal(found[2])) for found in conditions)
        index, signed = next((index for index, fit in enumerate(fits) if fit), -1), True
    else:
        index = 1 if value < 0 and sections[1:] else 2 if value == 0 and sections[2:] else 0
        signed = index == 0
    text = _unsigned(abs(value), list(sections[index]))
    return "-" + text.lstrip() if signed and value < 0 and re.search("[1-9]", text) else text


def _unsigned(value: Decimal, tokens: list[str]) -> str:
    value *= 100 ** tokens.count("%")
    places = [index for index, token in enumerate(tokens) if token in _DIGITS]
    if not places:
        general = f"{value.normalize(_EXACT):f}" if value == int(value) else f"{float(value):.10g}"
        return "".join(general if token.lower() == "general" else _literal(token) for token in tokens)
    if fraction := re.search(r"[#0?]+/(?:([1-9]\d*)|([#0?]+))", "".join(t if len(t) == 1 else " " for t in tokens)):
        return _fraction(value, tokens, fraction)
    if mark := next((index for index, token in enumerate(tokens) if token.upper() in ("E+", "E-")), 0):
        step = max(1, sum(index < (tokens.index(".") if "." in tokens else mark) for index in places))
        power = value.adjusted() // step * step if value else 0
        sign = "-" if power < 0 else "+" * tokens[mark].endswith("+")
        exponent = _unsigned(Decimal(abs(power)), tokens[mark + 1 :])
        return f"{_unsigned(value.scaleb(-power), tokens[:mark])}E{sign}{exponent}"
    return _decimal(value, tokens, places)


def _decimal(value: Decimal, tokens: list[str], places: list[int]) -> str:
    texts = list(map(_literal, tokens))
    point = tokens.index(".") if "." in tokens[: places[-1] + 1] else places[-1] + 1
    whole, part = [index for index in places if index < point], [index for index in places if index > point]
    grouped = False
    for index in (index for index, token in enumerate(tokens) if token == "," and index > places[0]):
        if whole and index < whole[-1]:
            grouped, texts[index] = True, ""
        elif tokens[index - 1] in (*_DIGITS, ",") and tokens[index + 1 : index + 2] not in (["0"], ["#"]):
            value, texts[index] = value / 1000, ""
    before, _, after = f"{_EXACT.quantize(value, Decimal(1).scaleb(-len(part))):f}".partition(".")
    before = before.lstrip("0").zfill(sum(tokens[index] == "0" for index in whole))
    before = re.sub(r"(?<=\d)(?=(?:\d{3})+$)", ",", before) if grouped else before
    after = after.rstrip("0").ljust(sum(tokens[index] == "0" for index in part), "0")
    # The digits fill their places from the point outwards, and the first place takes what is left.
    for index in reversed(whole[1:]):
        before, texts[index] = before[:-1], before[-1:]
    for position, index in enumerate(part):
        texts[index] = after[position : position + 1]
    if part and not after:
        texts[point] = ""
    texts[whole[0] if whole else point] = before + ("" if whole else texts[point])
    return "".join(texts)


def _fraction(value: Decimal, tokens: list[str], found: re.Match[str]) -> str:
    opening, closing = tokens[: found.start()], "".join(map(_literal, tokens[found.end() :]))
    below = int(found[1] or Fraction(value).limit_denominator(10 ** len(found[2]) - 1).denominator)
    above = int(_EXACT.to_integral_value(value * below))
    whole, above = divmod(above, below) if any(token in _DIGITS for token in opening) else (0, above)
    lead = _unsigned(Decimal(whole), opening)
    return (f"{lead}{above}/{below}" if above else lead.strip() or "0") + closing


def _moment(moment: datetime.datetime, tokens: Tokens, in_taiwan: bool = False) -> str:
    codes = [token.lower() for token in tokens]
    if "0" not in codes and moment.year < 9999:
        moment += datetime.timedelta(milliseconds=500)
    elapsed = int((moment - _EPOCH).total_seconds())
    half = next((code for code in codes if code in ("am/pm", "a/p", "上午/下午")), "")
    month, day = _MONTHS.split()[moment.month - 1], _DAYS.split()[moment.weekday()]
    numbers = {"d": moment.day, "m": moment.month, "h": (moment.hour - 1) % 12 + 1 if half else moment.hour}
    numbers |= {"s": moment.second, "[h": elapsed // 3600, "[m": elapsed // 60, "[s": elapsed}
    names = {"mmm": month[:3], "mmmm": month, "mmmmm": month[0], "ddd": day[:3], "dddd": day}
    names |= {"y": f"{moment:%y}", "yy": f"{moment:%y}", "yyy": str(moment.year), "yyyy": str(moment.year)}
    names |= {"e": str(moment.year - 1911 * in_taiwan), "g": "", half: half.upper().split("/")[-(moment.hour > 11)]}
    names |= {"aaa": "週" + "一二三四五六日"[moment.weekday()], "aaaa": "星期" + "一二三四五六日"[moment.weekday()]}
    units = [unit[1] if (unit := re.fullmatch(r"\[?([ymdhs])\1*\]?", code)) else "" for code in codes]
    decimals, texts = iter(f"{moment.microsecond:06}"), []
    for index, code in enumerate(codes):
        if code in names:
            texts.append(names[code])
        elif unit_of := units[index]:
            # An m is the minutes after hours or before seconds, and otherwise the month.
            timed = "".join(units[:index]).endswith("h") or "".join(units[index + 1 :]).startswith("s")
            number = (
                moment.minute if code[0] == "m" and timed else numbers.get(code[: code.find(unit_of) + 1], moment.year)
            )
            texts.append(str(number).zfill(min(2, code.count(unit_of))))
        else:
            texts.append(next(decimals, "0") if code == "0" else _literal(tokens[index]))
    return " ".join("".join(texts).split())
