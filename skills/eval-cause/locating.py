"""Finds a quote in retrieved passages, however they were cut, spaced or stripped of markup."""

import html
import re
import unicodedata
from collections.abc import Iterator, Sequence
from difflib import Match, SequenceMatcher
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

from lladar_core import Case, Evidence

_HAN = "\u3040-\u30ff\u3400-\u9fff\uf900-\ufaff"
_MARKUP = (
    r"</?[a-zA-Z][^<>]{0,500}>|\]\([^()\s]{0,500}(?: \"[^\"]{0,200}\")?\)|\]\[[^\[\]]{0,80}\]|\[\^\w{1,9}\]|&#?\w{2,8};"
    r"|\{[{%][^{}]{0,200}[%}]\}|:[\w:-]{1,40}:(?=`)"
    r"|(?m:^[ \t]*(?:\.\. [\w-]{1,40}::|:[\w-]{1,40}:(?: \w+)?$|\d{1,2}[.)] ))"
)
_TOKEN = re.compile(rf"{_MARKUP}|(\d+(?:,\d{{3}}(?!\d)|\.\d+)*|[{_HAN}]|[^\W\d_{_HAN}]+)")
_CURRENCIES, _CLOSING = tuple("$€£¥"), tuple("%.。")
_MOST_OF_QUOTE = 0.8
_LONGEST_GAP = 6
_SHORT = 4
_CONTEXT = 8
_TITLE = 16


class Span(NamedTuple):
    source: int
    start: int
    end: int


class Quote(NamedTuple):
    words: tuple[str, ...]
    answers: tuple[range, ...]
    """The places of the expected answer among the words."""
    setting: frozenset[str]
    """The words of its heading or its table's header."""
    spare: frozenset[int]
    """In a table's row, the places of the cells that were not asked about."""


@lru_cache(4096)
def words_of(text: str) -> tuple[str, ...]:
    text = " ".join(filter(None, _TOKEN.findall(text))).casefold()
    return tuple(map(_shared, text.split()))


@lru_cache(2**16)
def _shared(word: str) -> str:
    """A sheet that shows 1,900.00 holds 1900."""
    return re.sub(r"^(\d+)(?:\.0+|(\.\d*[1-9])0+)$", r"\1\2", unicodedata.normalize("NFKC", word).replace(",", ""))


def quote_of(evidence: Evidence, case: Case) -> Quote:
    words, answer = words_of(html.unescape(evidence.quote)), words_of(case.expected_answer)
    places = tuple(range(start, start + len(answer)) for start in _occurrences(answer, words))
    asked = {*words[:1], *answer, *words_of(case.question)} if evidence.header and places else words
    spare = frozenset(place for place, word in enumerate(words) if word not in asked)
    return Quote(words, places, frozenset(words_of(" ".join(evidence.header or evidence.heading[-1:]))), spare)


def _occurrences(part: tuple[str, ...], whole: tuple[str, ...]) -> Iterator[int]:
    return (n for n, word in enumerate(whole) if part and word == part[0] and whole[n : n + len(part)] == part)


def locate(quote: Quote, passages: Sequence[str], named: Sequence[bool]) -> list[Span]:
    """Where the passages hold the quote; the first span has its answer. `named` marks those from its document."""
    pieces: list[tuple[set[int], Span]] = []
    wanted = set(quote.words)
    for index, passage in enumerate(passages):
        words = words_of(passage)
        if len(wanted.intersection(words)) < min(len(wanted), 2) or not (runs := _runs(quote.words, words)):
            continue
        covered = {place for run in runs for place in range(run.a, run.a + run.size)}
        if not _is_same_text(quote, words, runs, covered):
            continue
        places = [found.span() for found in _TOKEN.finditer(passage) if found[1]]
        span = Span(index, places[runs[0].b][0], places[runs[-1].b + runs[-1].size - 1][1])
        if len(quote.words) < _SHORT and not (named[index] or _is_set_apart(quote, passage, span)):
            continue
        if len(covered) == len(quote.words) and not any(_suffices(quote, piece) for piece, _ in pieces):
            return [_widened(span, passage)]
        pieces.append((covered, _widened(span, passage)))
    if not pieces or not _suffices(quote, set[int]().union(*(covered for covered, _ in pieces))):
        return []
    pieces.sort(key=lambda piece: bool(quote.answers) and not _has_answer(quote, piece[0]))
    return [span for _, span in pieces]


def _runs(quote: tuple[str, ...], words: tuple[str, ...]) -> list[Match]:
    """The longest run of words that the two share, and those that continue it."""
    if (start := next(_occurrences(quote, words), None)) is not None:
        return [Match(0, start, len(quote))]
    runs = [SequenceMatcher(None, quote, words, autojunk=False).find_longest_match()]
    if not runs[0].size:
        return []

    def shared(in_quote: range, in_words: range) -> list[Match]:
        return [Match(a, b, 1) for a in in_quote for b in in_words if quote[a] == words[b]]

    def after(run: Match) -> list[Match]:
        a, b = run.a + run.size, run.b + run.size
        return shared(range(a, len(quote))[:_LONGEST_GAP], range(b, len(words))[:_LONGEST_GAP])

    while near := after(runs[-1]):
        runs.append(min(near, key=sum))
    while near := shared(range(runs[0].a)[-_LONGEST_GAP:], range(runs[0].b)[-_LONGEST_GAP:]):
        runs.insert(0, max(near, key=sum))
    return runs


def _is_same_text(quote: Quote, words: Sequence[str], runs: Sequence[Match], covered: set[int]) -> bool:
    """Whether all that differs was cut off or may be markup. A word in another's place makes it another passage."""
    first, last, total = runs[0], runs[-1], len(quote.words)
    # A chunk may open with its title, and open or end with half a word.
    if first.a and first.b > (_TITLE if len(covered) >= _CONTEXT else 1):
        return False
    rest = set(range(last.a + last.size, total)) - quote.spare
    if len(words) - last.b - last.size > 1 and len(rest) > total // (2 * _CONTEXT):
        return False
    between = [(range(a.a + a.size, b.a), words[a.b + a.size : b.b]) for a, b in pairwise(runs)]
    gaps = [
        (quote.words[places.start : places.stop], added)
        for places, added in between
        if not quote.spare.issuperset(places) or len(added) > 2 * len(places)
    ]
    # Markup inside a word, or a hyphen at a line's end, splits it on one side only.
    gaps = [(lost, added) for lost, added in gaps if "".join(lost) != "".join(added)]
    differing = [word for lost, added in gaps for word in (*lost, *added) if word not in quote.setting]
    if any(lost and set(added) - quote.setting for lost, added in gaps) or any(map(_is_figure, differing)):
        return False
    return len(covered) >= min(total, 2) and len(differing) <= len(covered) // _CONTEXT


def _is_figure(word: str) -> bool:
    return word[:1].isnumeric()


def _is_set_apart(quote: Quote, passage: str, span: Span) -> bool:
    """A few words may occur anywhere by chance. They count on a line of their own, or beneath their heading."""
    line = passage[passage.rfind("\n", 0, span.start) + 1 :].partition("\n")[0]
    if (figures := sum(map(_is_figure, quote.words))) and figures + len(quote.words) >= _SHORT:
        return True
    return quote.setting <= set(words_of(passage)) if quote.setting else words_of(line) == quote.words


def _has_answer(quote: Quote, covered: set[int]) -> bool:
    return any(covered.issuperset(place) for place in quote.answers)


def _suffices(quote: Quote, covered: set[int]) -> bool:
    if not quote.answers:
        return len(covered) >= _MOST_OF_QUOTE * len(quote.words)
    return _has_answer(quote, covered) and len(covered) >= min(len(quote.words) / 2, _CONTEXT)


def _widened(span: Span, passage: str) -> Span:
    """With the currency sign before it, and the percent sign or full stop after it."""
    sign, mark = passage.endswith(_CURRENCIES, 0, span.start), passage.startswith(_CLOSING, span.end)
    return Span(span.source, span.start - sign, span.end + mark)
