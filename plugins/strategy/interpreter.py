"""Runs a skill's `strategy.py` as one more layer of the plan."""

from __future__ import annotations

import random
import runpy
from collections.abc import Callable, Generator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from types import MappingProxyType

from lladar_core import Attempt, Context, LladarError, Skill, hookimpl


@dataclass(frozen=True)
class CaseView:
    record_index: int
    question: str
    expected_answer: str
    facets: Mapping[str, str] = field(compare=False)


Schedule = list[tuple[CaseView, int]]


def _select_cases_in(path: Path) -> Callable[..., object]:
    select: object = runpy.run_path(str(path), {"random": random}).get("select_cases")
    if not callable(select):
        raise LladarError(f"{path}: it has no function select_cases(cases, schedule). Add one.")
    return select


@dataclass(frozen=True)
class Strategy:
    path: Path
    # The host asks for the plan in every round, and the strategy's answer must not change between them.
    _schedules: dict[tuple[CaseView, ...], Schedule] = field(default_factory=dict)

    @hookimpl(wrapper=True)
    def lladar_run(self, ctx: Context) -> Generator[None, Sequence[Attempt], list[Attempt]]:
        attempts: dict[CaseView, list[Attempt]] = {}
        for attempt in (yield):
            case = attempt.case
            view = CaseView(case.record_index, case.question, case.expected_answer, MappingProxyType(case.facets))
            attempts.setdefault(view, []).append(attempt)
        cases = tuple(attempts)
        if cases not in self._schedules:
            self._schedules[cases] = self._select(cases, ctx.settings.seed)
        ctx.require_room(sum(len(attempts[case]) * repeats for case, repeats in self._schedules[cases]))
        return [attempt for case, repeats in self._schedules[cases] for attempt in attempts[case] * repeats]

    def _select(self, cases: tuple[CaseView, ...], seed: int) -> Schedule:
        chosen: Schedule = []
        known = set(cases)

        def schedule(case: CaseView, repeats: int = 1) -> None:
            if not isinstance(case, CaseView) or case not in known:
                raise LladarError(f"{self.path}: schedule() was given something other than one of `cases`. Pass one.")
            if isinstance(repeats, bool) or not isinstance(repeats, int) or repeats < 1:
                raise LladarError(f"{self.path}: repeats must be a whole number from 1, not {repeats!r}.")
            chosen.append((case, repeats))

        # The module itself is seeded, so that a strategy is repeatable whether or not it says `import random`.
        state = random.getstate()
        random.seed(seed)
        try:
            _select_cases_in(self.path)(list(cases), schedule)
        finally:
            random.setstate(state)
        return chosen


class StrategyInterpreter:
    def load(self, skill: Skill, ctx: Context) -> Strategy:
        return Strategy(skill.folder / "strategy.py")

    @staticmethod
    def validate(skill: Skill) -> None:
        _select_cases_in(skill.folder / "strategy.py")
