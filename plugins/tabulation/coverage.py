"""How much of what should have been judged was: for each dimension, and for each grader."""

from __future__ import annotations

from collections.abc import Callable, Sequence

from lladar_core import Judgment, Metric, rate
from lladar_core.services.tabulation import Seat
from lladar_core.toolkit import HEADLINE

from .aggregation import Tally

State = Callable[[Judgment], bool | None]
"""Whether an answered item was judged; None where there was nothing to judge."""


def of_dimension(name: str, seat: Seat, tallies: Sequence[Tally]) -> Metric:
    def state(judgment: Judgment) -> bool | None:
        verdict, case = judgment.verdict, judgment.item.case
        if verdict and name in verdict.values:
            return True
        if name == HEADLINE and (case.reference is None or case.role == "record"):
            return None if case.reference is None else False
        failed = any(result.error and result.grader == seat.name for result in judgment.results)
        return False if failed or (verdict and name in verdict.unjudged) else None

    scored = [entry for entry in tallies if entry.case.reference is not None] if name == HEADLINE else tallies
    return _coverage(state, seat, scored)


def of_grader(seat: Seat, tallies: Sequence[Tally]) -> tuple[Metric, str | None]:
    """Its coverage, and the first reason why it is short."""
    reasons: list[str] = []

    def state(judgment: Judgment) -> bool | None:
        for result in judgment.results:
            if result.grader == seat.name:
                short = [*result.verdict.unjudged.values()] if result.verdict else [result.error]
                reasons.extend(() if reasons else short)
                return not short
        return None

    return _coverage(state, seat, tallies), next(iter(reasons), None)


def _coverage(state: State, seat: Seat, tallies: Sequence[Tally]) -> Metric:
    judged = due = 0
    for entry in tallies:
        states = [state(judgment) for judgment in entry.judgments if judgment.status in ("evaluated", "judge_error")]
        judged += states.count(True)
        due += (applies := len(states) - states.count(None))
        # A trial with no answer is due as well, unless the case's other trials show that this is not for it.
        if len(states) < len(entry.judgments) and (applies or (not states and seat.takes(entry.case))):
            due += len(entry.judgments) - len(states)
    return rate(judged, due, "it applies to no trial")
