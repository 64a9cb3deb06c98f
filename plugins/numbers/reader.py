"""Finds the values in a text, with their places."""

import re
from dataclasses import replace

from lladar_core.services.numbers import Amount, Code, Mention

from . import numerals, units, values

_SCRIPTS = "萬万 億亿 兩两 個个 週周 歲岁 時时 鐘钟 點点 號号 圓圆 塊块 幣币 臺台 歐欧 鎊镑 負负 貳贰 參叁 陸陆"
_SCRIPTS += " 曆历 頭头 禮礼 紀纪 噸吨 釐厘 樣样 統统 學学"
# One character for one, so that places in the folded text are places in the original.
_FOLD = str.maketrans(
    {pair[0]: pair[1] for pair in _SCRIPTS.split()}
    | {chr(code + 0xFEE0): chr(code) for code in range(0x21, 0x7F)}
    | dict.fromkeys("‐‑‒–−", "-")
    | dict.fromkeys("\u00a0\u2009\u202f\u3000", " ")
    | {"İ": "i", "’": "'", "⁄": "/", "μ": "µ"}
)
_SPACED_THOUSANDS = re.compile(r"(?<![\w.,:/-])[1-9]\d{0,2}(?: \d{3})+(?![\w-]|,\d{3})")
_DECIMAL_COMMA = re.compile(r"(?<![\d,])\d{1,9},\d\d?(?!,?\d)")
_STARTS = re.compile(
    r"(?P<address>https?://[^\s<>\"()\[\]\u3000-\u9fff]{1,500}[a-z\d/]|(?<![a-z\d_.+/-])[a-z\d_+][a-z\d_.+/-]{0,80}"
    r"(?:@[a-z\d-]{1,64}(?:\.[a-z\d-]{1,64}){1,5}|\.(?:md|pdf|html?|txt|docx?|rst)\b))"
    r"|(?P<idiom>\b(?:no one|one of|or the other)\b|一(?:般|定|些|律|起|直|旦|样|切|下|共|毛)|[之唯统同万]一|千万不"
    r"|十分(?![钟之])|(?:星期|礼拜|周)[一二三四五六](?![日天次小个十百]))"
    r"|\d{1,40}|(?<![a-z\d%):年日天元])-|(?<![a-z\d])\.(?=\d)"
    rf"|(?<![a-zß-ž'])(?:(?:{'|'.join([*numerals.FIRST_WORDS, *values.MONTHS])}|noon|midnight|once|twice)(?![a-zß-ž'])"
    rf"|(?=[a-z]){units.PREFIX.pattern}(?=\d)|(?P<name>[a-z]{{1,6}}-?\d{{1,6}}(?:[a-z]{{1,3}}\d{{0,3}})?)\b(?![.,/-]\d))"
    rf"|(?![a-z]){units.PREFIX.pattern}|[{numerals.HAN_NUMERALS}{numerals.FRACTIONS}半负上早下晚中凌]"
)
_IDENTIFIER = re.compile(r"[A-Z]+-?\d.*|[a-uwyz]\d.*|[A-Za-z]*[A-Z][a-z]?\d.*")
_GLUED_LETTERS = re.compile(r"(?!(?:or|to|and|in|on|of|at|is|was|for|by|x)\b)[a-z]{1,3}\b")
_PARTS = re.compile(r" ?(?:and |又 ?)?")
_EACH = re.compile(r"\w+-(?:minute|hour|day|week) (?:work ?)?(?:day|week|shift|period)s\b")
_LIST = re.compile(r" ?(?:[,、~/-]|,? ?(?:or|and|to|through)|或者?|至|到|和|及) ?")


class Reader:
    agrees = staticmethod(values.agrees)
    same_kind = staticmethod(values.same_kind)

    def find(self, text: str) -> list[Mention]:
        cased = text if text.isascii() else text.translate(_FOLD)
        cased = _DECIMAL_COMMA.sub(lambda number: number[0].replace(",", "."), cased)
        cased = _SPACED_THOUSANDS.sub(lambda number: number[0].replace(" ", ","), cased)
        text = cased.lower()
        found: list[Mention] = []
        position = 0
        while start := _STARTS.search(text, position):
            mention = _read(text, cased, start)
            # A word that only looked like an identifier, such as `mid-2020`, may hold a number.
            position = mention.end if mention else start.start() + 1 if start["name"] else start.end()
            if mention and found and _PARTS.fullmatch(text, found[-1].end, mention.start):
                whole = values.joined(found[-1].value, mention.value, bool(_EACH.match(text, mention.start)))
                mention = Mention(whole, found.pop().start, mention.end) if whole else mention
            found += [mention] if mention else []
        _share_units(text, found)
        return found


def _read(text: str, cased: str, start: re.Match[str]) -> Mention | None:
    if start["address"]:
        return Mention(Code("address", re.sub(r"^https?://(?:www\.)?|/$", "", start[0])), *start.span())
    if start["name"]:  # B12, USB3, W-2
        named = _IDENTIFIER.fullmatch(cased, *start.span())
        return Mention(Code("code", start[0].replace("-", "")), *start.span()) if named else None
    if start["idiom"] or not (read := values.read_value(text, cased, start.start())):
        return None
    value, end = read
    bare = isinstance(value, Amount) and not value.unit and start[0].isdecimal()
    if letters := bare and _GLUED_LETTERS.match(text, end):  # 10EZ, 221b
        value, end = Code("code", text[start.start() : letters.end()]), letters.end()
    return Mention(value, start.start(), end - (text[end - 1] == " "))


def _share_units(text: str, found: list[Mention]) -> None:
    """In `30, 60 or 90 days`, each number is a number of days."""
    for index in range(len(found) - 1, 0, -1):
        (bare, start, end), (last, following, _) = found[index - 1 : index + 1]
        if not (isinstance(bare, Amount) and isinstance(last, Amount)) or bare.is_year or last.is_year:
            continue
        if last.unit and not bare.unit and _LIST.fullmatch(text, end, following):
            found[index - 1] = Mention(replace(last, number=bare.number), start, end)
