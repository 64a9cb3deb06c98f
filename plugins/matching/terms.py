"""Reads a text as a row of terms: words, values, and the small words that deny, limit or join them."""

import re
from collections.abc import Iterator
from dataclasses import astuple, dataclass
from typing import Literal, cast

from lladar_core.services.numbers import Amount, Code, Numbers, Quantity, Unit

from .text import HAN, stem

Role = Literal["word", "value", "filler", "not", "or", "and", "to", "at_most", "at_least", "pause", "stop"]


@dataclass(slots=True, eq=False)
class Term:
    role: Role
    key: str
    """The same for every spelling of the term."""
    text: str
    value: Quantity | None = None
    numbers: Numbers | None = None
    """What read the value, and so can compare it."""
    statement: int = 0
    bold: bool = False

    @property
    def unit(self) -> Unit | None:
        return self.value.unit if isinstance(self.value, Amount) else None

    @property
    def figure(self) -> str:
        """Of a value: its key without its unit."""
        return self.key.split()[0]

    @property
    def is_amount(self) -> bool:
        return isinstance(self.value, Amount) and not self.value.is_year

    @property
    def is_han(self) -> bool:
        return "\u3040" <= self.key[:1] <= "\u9fff"

    def agrees(self, other: "Term") -> bool:
        return bool(self.numbers and self.value and other.value and self.numbers.agrees(self.value, other.value))

    def same_kind(self, other: "Term") -> bool:
        return bool(self.numbers and self.value and other.value and self.numbers.same_kind(self.value, other.value))


_FILLERS = """a an the of in on at by for from with as into onto is are was were be been being am it its it's this that
that's these those there there's their they them he she his her him you your you're you'll we our us i i'm my me do does
did has have had will would shall should can could may might must which who whom whose what when where why how if then
so than also just very about approximately around roughly please s mr mrs ms dr sir you'd you've they'll i've we're
的 了 是 在 为 之 其 于 吗 呢 吧 啊 喔 这 那 共 约 就 都 也 请 你 您 我 们 应 须 需 要 该 得 可 会 有 者"""
_ROLES: dict[Role, str] = {
    "filler": _FILLERS,
    "not": "not no never neither nor cannot non none nothing 不 没 非 无 未 勿",
    "or": "or / 或",
    "and": "and & plus 和 与 及 跟",
    "to": "to - ~ through until 至 到",
    "pause": ', ( ) : [ ] | "',
    "stop": ". ; ! ? = but however although though whereas while because 但 而 却",
}
_ROLE = {word: role for role, words in _ROLES.items() for word in words.split()} | {"\n": "stop"}
_WEEKDAYS = dict(zip("一二三四五六日天", "mon tues wednes thurs fri satur sun sun".split(), strict=True))  # noqa: SIM905
_SAME_WORD = {"st": "saint", "mt": "mount", "jr": "junior", "uk": "united kingdom"}
_SAME_WORD |= dict.fromkeys(("us", "usa"), "united states")
_SAME_WORD |= {short: f"{day}day" for day in ("mon", "tues", "thurs", "fri") for short in (day, day[:3])}
_SAME_WORD |= {"ii": "2", "iii": "3", "iv": "4", "vi": "6", "vii": "7", "viii": "8", "ix": "9"}

_TOKEN = re.compile(
    r"(?! )(?:(?P<at_most>(?:(?:up to|at most|less than|fewer than|earlier than|within|maximum(?: of)?)\b"
    r"|(?:no|not) (?:(?:more|later|[a-z]{3,6}(?<!few|ort)(?<!earli)er) than|(?:to )?exceed(?:ing)?)\b"
    r"|不得?(?:超过|多于|高于|逾)|最[多高长]|至多|未满|不到(?= ?$)|少于|低于))"
    r"|(?P<at_least>(?:(?:at least|more than|greater than|longer than|later than|exceeds?|minimum(?: of)?)\b"
    r"|(?:no|not) (?:less|fewer|earlier|shorter) than\b|不得?(?:少于|低于)|至少|最[少低短]|超过))"
    r"|(?P<filler>(?:not (?:only|just|until)|no (?:one|problem|worries|matter)|one of|feel free"
    r"|or (?:more|less|so|fewer|older|later|longer))\b|no\. ?$(?<=\bno\. )"
    r"|答案|可以|没问题|不[但仅只论]|无论|非常|一(?:般|定|些|律|起|直|旦|样|切|下|共)|[之唯统同]一|万一|十分)"
    r"|(?P<not>(?:rather than|instead of|other than|as opposed to|unlike|[a-z]{2,6}n't)\b)"
    r"|(?P<or>或者|或是|还是|也可能是?)"
    r"|(?:星期|礼拜|周)(?P<weekday>[一二三四五六日天])(?![日天次小个十百])"
    r"|(?P<initials>(?:[a-z]\. ?){1,5}[a-z]\.|(?:mr|mrs|ms|dr|st|mt|jr|sr|vs|approx)\.)"
    rf"|(?P<word>[^\W\d_{HAN}]+(?:'[a-z]{{1,2}}\b|\+\+|#)?)|[^ \t])"
)


def read_terms(text: str, numbers: Numbers) -> list[Term]:
    """`text` is normalized."""
    lower = text.lower()
    terms: list[Term] = []
    position = 0
    for value, start, end in numbers.find(text):
        terms += _words(text, lower, position, start)
        terms.append(Term("value", spell(value), text[start:end], value, numbers))
        position = end
    return [*terms, *_words(text, lower, position, len(text))]


def _words(text: str, lower: str, start: int, end: int) -> Iterator[Term]:
    for found in _TOKEN.finditer(lower, start, end):
        token, group, written = found[0], found.lastgroup, text[found.start() : found.end()]
        if group == "weekday":
            yield Term("word", stem(f"{_WEEKDAYS[found['weekday']]}day"), token)
        elif group in ("at_most", "at_least", "filler", "not", "or"):
            yield Term(cast(Role, group), token, written)
        elif token in _ROLE and written != "US":
            yield Term(cast(Role, _ROLE[token]), token, written)
        elif token[0].isalpha():
            word = token.replace(".", "").replace(" ", "")
            role: Role = "filler" if _ROLE.get(word) == "filler" and word != "us" else "word"
            yield from (Term(role, stem(part), written) for part in _SAME_WORD.get(word, word).split())


def spell(value: Quantity) -> str:
    if isinstance(value, Amount):
        words = (f"{value.number.normalize():f}", value.basis, value.unit.name if value.unit else "")
        return " ".join(filter(None, (*words, value.period and f"per {value.period}")))
    return value.text if isinstance(value, Code) else "-".join(f"{part:02}" for part in astuple(value)[:3] if part)


def content(terms: list[Term]) -> list[Term]:
    return [term for term in terms if term.role in ("word", "value")]


def length(terms: list[Term]) -> float:
    """In words. A Chinese word has about two characters."""
    return sum(0.5 if term.is_han else 1 for term in terms)
