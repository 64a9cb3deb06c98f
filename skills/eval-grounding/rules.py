"""Judges a claim by its words, figures and names."""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

from . import copies
from .claims import Claim
from .figures import Figures
from .material import Document, Statement
from .words import NOT, is_han, script

Problem = Literal["contradicted", "figure", "name", "invented"]
_NEAREST = 4
_COPIED = 0.75
_INVENTED = 0.4
_BY_CHANCE, _TO_FULL_SUPPORT = 0.15, 0.65
"""The overlap that any claim has, and how much more makes its support 1."""


@dataclass(frozen=True, slots=True)
class Finding:
    """What a judge made of a claim. `support` is None where it could not tell."""

    support: float | None
    problem: Problem | None = None
    lacks: Sequence[str] = ()
    nearest: Sequence[str] = ()
    """The statements that are most like the claim, best first."""
    settled: bool = False
    """It is copied word for word, or with a figure or name changed, so that no other judge need be asked."""


@dataclass(frozen=True)
class Ground:
    """`given` is what the user said: an answer may repeat it, but it shows nothing to be true."""

    sources: Sequence[Document]
    given: Sequence[Document]

    @cached_property
    def statements(self) -> list[Statement]:
        return [statement for document in self.sources for statement in document.statements]

    @cached_property
    def with_given(self) -> list[Statement]:
        return [*self.statements, *(statement for document in self.given for statement in document.statements)]

    @cached_property
    def _terms_of_each(self) -> list[Sequence[str]]:
        return [statement.terms for statement in self.statements]

    @cached_property
    def terms(self) -> set[str]:
        return set[str]().union(*self._terms_of_each)

    @cached_property
    def known(self) -> set[str]:
        return self.terms.union(*(statement.terms for document in self.given for statement in document.statements))

    @cached_property
    def phrases(self) -> str:
        """A line for each statement, with a space on both sides of each term."""
        return " {} ".format(" \n ".join(map(" ".join, self._terms_of_each)))

    @cached_property
    def text(self) -> str:
        return "\n".join(document.text for document in (*self.sources, *self.given))

    def nearest(self, claim: Claim) -> list[Statement]:
        """Those that share most terms with it; of equals, the shortest."""
        shared = list(map(len, map(set(claim.terms).intersection, self._terms_of_each)))
        least = max(min(sorted(shared)[-_NEAREST:], default=0), 1)
        best = sorted((-count, len(self._terms_of_each[n]), n) for n, count in enumerate(shared) if count >= least)
        return [self.statements[n] for _, _, n in best[:_NEAREST]]


def judge(claim: Claim, ground: Ground, figures: Figures) -> Finding:
    near = ground.nearest(claim)
    nearest = [statement.text for statement in near]
    if any(_is_quoted(claim, statement) for statement in near):
        return Finding(1.0, settled=True)
    wanted = set(claim.terms) - {NOT}
    worded = {term for term in wanted if not term[0].isdigit()}
    copied = [s for s in near if len(worded.intersection(s.terms)) >= max(_COPIED * len(worded), 2)]
    overlap = _overlap(claim, ground)
    support = min(max((overlap - _BY_CHANCE) / _TO_FULL_SUPPORT, 0.0), 1.0)

    def faulty(problem: Problem, lacks: Sequence[str], first: Statement | None = None) -> Finding:
        shown = [first.text, *nearest] if first else nearest
        settled = bool(copied) and problem != "contradicted"
        return Finding(0.0 if copied else support / 2, problem, lacks, list(dict.fromkeys(shown)), settled)

    mentions = figures.of(claim.plain)
    if absent := [m for m in mentions if not figures.is_stated(claim, m, ground.with_given, ground.text)]:
        return faulty("figure", [claim.plain[m.start : m.end] for m in absent])
    if ground.sources and len(worded) > 2 and script(claim.plain) not in {source.script for source in ground.sources}:
        return Finding(None, nearest=nearest)
    if names := list(copies.unknown_names(claim, ground.known, ground.text)):
        return faulty("name", names)
    for mention in mentions:
        if rival := figures.rival(claim, mention, near, ground.statements):
            return faulty("contradicted", [claim.plain[mention.start : mention.end]], rival)
    changes = [copies.change(claim, statement) for statement in _best(copied, wanted)]
    if changes and None not in changes:
        return faulty("contradicted", list(filter(None, changes[:1])), copied[0])
    novel = worded - ground.terms
    is_invented = overlap < _INVENTED and (len(novel) >= 3 or novel == wanted)
    return Finding(support, "invented" if is_invented else None, nearest=nearest)


def _best(statements: Sequence[Statement], wanted: set[str]) -> list[Statement]:
    most = max((len(wanted.intersection(s.terms)) for s in statements), default=0)
    return [statement for statement in statements if len(wanted.intersection(statement.terms)) == most]


def _is_quoted(claim: Claim, statement: Statement) -> bool:
    return claim.terms == statement.terms and claim.plain.lower().split() == statement.text.lower().split()


def _overlap(claim: Claim, ground: Ground) -> float:
    """Of its terms, and of their pairs. A term that only the user said counts half."""
    wanted = [term for term in claim.terms if term != NOT]
    words = sum(1 if term in ground.terms else 0.5 * (term in ground.known) for term in wanted) / len(wanted)
    pairs = [f" {one} {other} " for one, other in itertools.pairwise(claim.terms)]
    if not pairs:
        return words
    found = sum(pair in ground.phrases for pair in pairs) / len(pairs)
    # Any long Chinese text has most of the common characters, so there the pairs say more.
    weight = 0.5 if is_han(wanted[-1]) or is_han(wanted[0]) else 0.3
    return (1 - weight) * words + weight * found
