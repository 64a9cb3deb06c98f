"""Looks for a claim's amounts, dates and codes in the sources, and in their right place there."""

import re
from collections.abc import Iterable, Iterator, Sequence
from decimal import Decimal
from functools import lru_cache
from typing import NamedTuple

from lladar_core.services.numbers import Amount, Date, Mention, Numbers

from .claims import Claim
from .material import Statement
from .words import terms

_ROUGHLY = re.compile(r"(?:about|around|approximately|roughly|nearly|almost|over|約|约|近)\W{0,3}$", re.I)
_IN_A_WORD = re.compile(r"[A-Za-z]\d$")
_NEIGHBOURS = 3
_MOST_OF_CLAIM = 0.7


class _Rival(NamedTuple):
    """A statement with another figure of the claimed one's kind."""

    statement: Statement
    neighbours: int
    """How many of the terms beside its figure are also beside the claim's."""
    shared: set[str]


class Figures:
    def __init__(self, numbers: Numbers) -> None:
        self._numbers = numbers
        self.of = lru_cache(64)(numbers.find)

    def _in(self, statement: Statement) -> list[Mention]:
        if statement.figures is None:
            statement.figures = self._numbers.find(statement.text)
        return statement.figures

    def is_stated(self, claim: Claim, mention: Mention, statements: Sequence[Statement], whole: str) -> bool:
        """A count of things that are listed, such as `three ways`, needs no source."""
        text, value = claim.plain[mention.start : mention.end], mention.value
        if "24/7" in claim.plain[max(mention.start - 3, 0) : mention.end + 2] or (len(text) > 9 and text in whole):
            return True
        is_spelt = not any(map(str.isdigit, text))
        if is_spelt and isinstance(value, Amount) and (value.number == 1 or (not value.unit and value.number <= 10)):
            return True
        if _IN_A_WORD.search(claim.plain[max(mention.start - 3, 0) : mention.start + 1]):
            return set(terms(text)) <= {term for statement in statements for term in statement.terms}
        own = set(terms(text))
        literal = re.compile(rf"(?<!\d)(?<!\d[.,]){re.escape(text)}(?![.,]?\d)", re.I)
        likely = [statement for statement in statements if not own.isdisjoint(statement.terms)]
        if any(literal.search(statement.text) for statement in likely):
            return True
        rough = bool(_ROUGHLY.search(claim.plain[max(mention.start - 20, 0) : mention.start]))
        return any(
            self._gives(other, mention) or (rough and _rounds_to(other, mention))
            for statement in (*likely, *statements)
            for other in self._in(statement)
        )

    def _gives(self, source: Mention, claimed: Mention) -> bool:
        """`2020` is no source for `5 May 2020`."""
        given, value = source.value, claimed.value
        if isinstance(value, Date) and value.month:
            is_as_exact = isinstance(given, Date) and given.month and (given.day or not value.day)
            return bool(is_as_exact) and self._numbers.agrees(given, value)
        return self._numbers.agrees(given, value)

    def rival(
        self, claim: Claim, mention: Mention, near: Sequence[Statement], every: Sequence[Statement]
    ) -> Statement | None:
        """A statement that has another figure in this one's place, and fits the claim better than any that has it."""
        text, value = claim.plain[mention.start : mention.end], mention.value
        if text.lower() == "one" or (text.isdigit() and claim.plain[mention.end :].lstrip("*").startswith(":")):
            return None
        claimed = [other.value for other in self.of(claim.plain) if other.value != value]
        own = set(terms(text))
        about, around = set(claim.terms) - own, _around(claim.plain, mention)
        # One word in common is enough where it is the claim's only one, and no source has the figure.
        least = 1 if len(about) == 1 and all(own.isdisjoint(statement.terms) for statement in every) else 2
        rivals = [
            _Rival(statement, len(around & _around(statement.text, other)), about.intersection(statement.terms))
            for statement in near
            if len(about.intersection(statement.terms)) >= least
            for other in self._in(statement)
            if self._competes(other, mention)
            # A claim may gather the figures of several statements that are alike.
            if own <= set(statement.terms) or not any(self._numbers.agrees(other.value, one) for one in claimed)
        ]
        enough = _MOST_OF_CLAIM * len(about)
        rivals = [rival for rival in rivals if rival.neighbours >= _NEIGHBOURS or len(rival.shared) >= enough]
        if not rivals:
            return None
        homes = list(self._homes(mention, (s for s in every if s in near or not own.isdisjoint(s.terms))))

        def fits_better(rival: _Rival, home: Statement, there: Mention) -> bool:
            """By the words beside its figure, or by having all of the claim's words that the home has, and more."""
            closer = rival.neighbours >= len(around & _around(home.text, there)) + _NEIGHBOURS
            if closer and len(rival.shared) >= len(about.intersection(home.terms)):
                return True
            at_home = about.intersection((*home.terms, *home.setting))
            return len(rival.shared) >= enough and at_home < rival.shared | about.intersection(rival.statement.setting)

        return next((rival.statement for rival in rivals if all(fits_better(rival, *home) for home in homes)), None)

    def _homes(self, mention: Mention, statements: Iterable[Statement]) -> Iterator[tuple[Statement, Mention]]:
        """The places that do have the claimed figure."""
        return ((s, other) for s in statements for other in self._in(s) if self._gives(other, mention))

    def _competes(self, other: Mention, mention: Mention) -> bool:
        one, value = other.value, mention.value
        if isinstance(one, Amount) and isinstance(value, Amount) and bool(one.unit) != bool(value.unit):
            return False
        return self._numbers.same_kind(one, value) and not self._numbers.agrees(one, value)


def _around(text: str, mention: Mention) -> set[tuple[bool, str]]:
    before, after = terms(text[max(mention.start - 80, 0) : mention.start]), terms(text[mention.end : mention.end + 80])
    return {(False, term) for term in before[-_NEIGHBOURS:]} | {(True, term) for term in after[:_NEIGHBOURS]}


def _rounds_to(source: Mention, claimed: Mention) -> bool:
    given, value = source.value, claimed.value
    if not (isinstance(given, Amount) and isinstance(value, Amount)) or given.unit != value.unit or value.is_year:
        return False
    step = Decimal(10) ** int(value.number.normalize().as_tuple().exponent)
    return abs(given.number - value.number) <= min(step / 2, abs(value.number) / 10)
