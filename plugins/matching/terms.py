"""Reads a text as a row of terms: words, values, and the small words that deny, limit or join them."""

import re
from dataclasses import dataclass, replace
from typing import Literal

from . import numerals, units
from .text import HAN, stem
from .values import MONTHS, Amount, Code, Value, joined, read_value

Role = Literal["word", "value", "filler", "not", "or", "and", "to", "at_most", "at_least", "pause", "stop"]


@dataclass(slots=True)
class Term:
    role: Role
    key: str
    """The same for every spelling of the term."""
    text: str
    value: Value | None = None


_FILLERS = """a an the of in on at by for from with as into onto is are was were be been being am it its it's this that
that's these those there there's their they them he she his her him you your you're you'll we our us i i'm my me do does
did has have had will would shall should can could may might must which who whom whose what when where why how if then
so than also just very about approximately around roughly please s mr mrs ms dr sir
的 了 是 在 为 之 其 于 吗 呢 吧 啊 这 那 共 约 就 都 也 请 你 您 我 们 应 须 需 要 该 得 可 会 有 者"""
_ROLES: dict[Role, str] = {
    "filler": _FILLERS,
    "not": "not no never neither nor cannot non none 不 没 非 无 未 勿",
    "or": "or / 或",
    "and": "and & plus 和 与 及 跟",
    "to": "to - ~ through until 至 到",
    "pause": ', ( ) : [ ] | "',
    "stop": ". ; ! ? but however although though whereas while because 但 而 却",
}
_ROLE = {word: role for role, words in _ROLES.items() for word in words.split()} | {"\n": "stop"}
_WEEKDAYS = dict(zip("一二三四五六日天", "mon tues wednes thurs fri satur sun sun".split(), strict=True))  # noqa: SIM905
_SAME_WORD = {"st": "saint", "mt": "mount", "jr": "junior", "uk": "united kingdom"}
_SAME_WORD |= dict.fromkeys(("us", "usa"), "united states")
_SAME_WORD |= {short: f"{day}day" for day in ("mon", "tues", "thurs", "fri") for short in (day, day[:3])}
_SAME_WORD |= {"ii": "2", "iii": "3", "iv": "4", "vi": "6", "vii": "7", "viii": "8", "ix": "9"}

_TOKEN = re.compile(
    r"(?! )(?:(?P<address>https?://[^\s<>\"()\[\]]{1,500}[\w/]|(?<![\w.+-])[\w.+-]{1,64}@[a-z\d-]{1,64}(?:\.[a-z\d-]{1,64}){1,5})"
    r"|(?P<at_most>(?:(?:up to|at most|less than|fewer than|earlier than|within|maximum(?: of)?)\b"
    r"|(?:no|not) (?:(?:more|later|longer|greater) than|(?:to )?exceed(?:ing)?)\b"
    r"|不得?(?:超过|多于|高于|逾)|最[多高长]|至多|未满|不到(?= ?\d)|少于|低于))"
    r"|(?P<at_least>(?:(?:at least|more than|greater than|longer than|later than|exceeds?|minimum(?: of)?)\b"
    r"|(?:no|not) (?:less|fewer|earlier|shorter) than\b|不得?(?:少于|低于)|至少|最[少低短]|超过))"
    r"|(?P<filler>(?:not (?:only|just|until)|no\. ?(?=\d)|no one|one of|feel free"
    r"|or (?:more|less|so|fewer|older|later|longer))\b"
    r"|答案|不[但仅只论]|无论|非常|一(?:般|定|些|律|起|直|旦|样|切|下|共)|[之唯统同]一|万一|千万不|十分(?![钟之]))"
    r"|(?P<not>(?:rather than|instead of|other than|as opposed to|unlike|[a-z]{2,6}n't)\b)"
    r"|(?P<or>或者|或是|还是|也可能是?)"
    r"|(?:星期|礼拜|周)(?P<weekday>[一二三四五六日天])(?![日天次小个十百])"
    r"|(?P<initials>(?:[a-z]\. ?){1,5}[a-z]\.|(?:mr|mrs|ms|dr|st|mt|jr|sr|vs|approx)\.)"
    rf"|(?P<word>[^\W\d_{HAN}]+(?:'[a-z]{{1,2}}\b|\+\+|#)?)|\d{{1,40}}|[^ \t])"
)
_VALUE_STARTS = frozenset(
    (*numerals.FIRST_WORDS, *MONTHS, *numerals.HAN_NUMERALS, *"半负上早下晚中凌-.", "noon", "midnight", "once", "twice")
) | {re.split(r"(?<=[a-z])\$|(?<=[^a-z])", prefix)[0] for prefix in units.CURRENCY_PREFIXES}
_GLUED_LETTERS = re.compile(r"[a-z]{1,3}\b")


def read_terms(text: str) -> list[Term]:
    """`text` is normalized."""
    lower = text.lower()
    terms: list[Term] = []
    position = 0
    while found := _TOKEN.search(lower, position):
        start, position = found.span()
        token, group = found[0], found.lastgroup
        if group in (None, "word") and (read := _value_at(lower, start, token)):
            value, position = read
            _add_value(terms, value, text[start:position])
        elif group == "address":
            address = re.sub(r"^https?://(?:www\.)?|/$", "", token)
            terms.append(Term("value", address, token, Code("address", address)))
        elif group == "weekday":
            terms.append(Term("word", stem(f"{_WEEKDAYS[found['weekday']]}day"), token))
        elif group in ("at_most", "at_least", "filler", "not", "or"):
            terms.append(Term(group, token, text[start:position]))  # type: ignore[arg-type]
        elif token in _ROLE and text[start:position] != "US":
            terms.append(Term(_ROLE[token], token, text[start:position]))  # type: ignore[arg-type]
        elif token[0].isalpha():
            word = token.replace(".", "").replace(" ", "")
            role: Role = "filler" if _ROLE.get(word) == "filler" and word != "us" else "word"
            terms += [Term(role, stem(part), text[start:position]) for part in _SAME_WORD.get(word, word).split()]
    _share_units(terms)
    return terms


def _value_at(text: str, start: int, token: str) -> tuple[Value, int] | None:
    if not (token in _VALUE_STARTS or token.isdecimal()):
        return None
    if token in "-." and (text[start - 1 : start].isalnum() and text[start - 1].isascii()):
        return None  # a hyphen or a full stop, not a sign or a decimal point
    if token == "-" and text[start - 1 : start] in ("%", ")", ":", "年", "日", "天", "元"):
        return None
    read = read_value(text, start)
    if read and isinstance(read[0], Amount) and not read[0].unit and token.isdecimal():
        letters = _GLUED_LETTERS.match(text, read[1])
        if letters and (len(letters[0]) == 1 or letters[0] not in _ROLE):
            return Code("code", text[start : letters.end()]), letters.end()  # 10EZ, 221b
    return read


def _add_value(terms: list[Term], value: Value, text: str) -> None:
    before = len(terms) - (2 if terms and terms[-1].key in ("and", "又") else 1)
    if before >= 0 and (larger := terms[before].value) and (whole := joined(larger, value)):
        value, text = whole, f"{terms[before].text} {text}"
        del terms[before:]
    terms.append(Term("value", str(value), text, value))


def _share_units(terms: list[Term]) -> None:
    """In `30, 60 or 90 days`, each number is a number of days."""
    last: Amount | None = None
    for term in reversed(terms):
        if isinstance(term.value, Amount) and not term.value.is_year:
            if last and last.unit and not term.value.unit:
                term.value = replace(last, number=term.value.number)
                term.key = str(term.value)
            last = term.value
        elif term.role not in ("or", "and", "to") and term.key != ",":
            last = None


def is_han(term: Term) -> bool:
    return "\u3040" <= term.key[:1] <= "\u9fff"


def content(terms: list[Term]) -> list[Term]:
    return [term for term in terms if term.role in ("word", "value")]
