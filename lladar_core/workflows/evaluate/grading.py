"""Runs graders over items: each value is checked against a frozen rubric, and a failure stays with its item."""

from __future__ import annotations

import itertools
import math
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from ...context import Context
from ...discovery.importing import describe_failure
from ...errors import Blocked, ItemError, LladarError, Outage
from ...model import HEADLINE, Analysis, Case, Dimension, Item, Judgment, Result, Value, Verdict
from ...runtime.secrets import redact
from ...services.grading import Grader

_OUTAGES_IN_A_ROW = 10
_NO_REFERENCE = Verdict({}, "It has no right answer.")


def value_problem(value: object, dimension: Dimension) -> str | None:
    if dimension.type == "boolean":
        return None if isinstance(value, bool) else "is not true or false"
    if dimension.type == "categorical":
        fits = isinstance(value, str) and (value in dimension.labels or not dimension.labels)
        return None if fits else f"is not one of {', '.join(dimension.labels)}"
    if isinstance(value, bool) or not isinstance(value, int | float) or not math.isfinite(value):
        return "is not a number"
    too_low = dimension.minimum is not None and value < dimension.minimum
    too_high = dimension.maximum is not None and value > dimension.maximum
    return "is out of range" if too_low or too_high else None


@dataclass
class Seat:
    """A grader on the panel. `rubric` maps its own names to the dimensions as the evaluation has them."""

    name: str
    grader: Grader
    rubric: dict[str, Dimension]
    finding_kinds: Sequence[str]

    @cached_property
    def dimensions(self) -> list[str]:
        return [dimension.name for dimension in self.rubric.values()]

    @property
    def final(self) -> bool:
        return getattr(self.grader, "final", False)

    def takes(self, case: Case) -> bool:
        return not hasattr(self.grader, "takes") or self.grader.takes(case)


class Panel:
    """All the graders of one evaluation. Where two declare the same dimension, the later one's becomes `NAME_2`."""

    def __init__(self, graders: Sequence[tuple[str, Grader, Sequence[str]]]) -> None:
        """Each grader comes with its skill's name, and the kinds of finding that the skill declares."""
        self.dimensions: dict[str, Dimension] = {}
        self.seats: list[Seat] = []
        for skill, grader, kinds in sorted(graders, key=lambda entry: getattr(entry[1], "final", False)):
            seat = Seat(_unused(skill, [seat.name for seat in self.seats]), grader, {}, kinds)
            for dimension in grader.rubric:
                name = dimension.name if seat.final else _unused(dimension.name, self.dimensions)
                seat.rubric[dimension.name] = self.dimensions.setdefault(name, replace(dimension, name=name))
            self.seats.append(seat)
        self._settled: dict[int, tuple[Result, ...]] = {}
        self._ordinary = [seat for seat in self.seats if not seat.final]

    def judge_all(self, items: Sequence[Item], ctx: Context, strict: bool) -> list[Judgment]:
        judgments, outages = list[Judgment](), 0
        for grader in (seat.grader for seat in self.seats if seat.final):
            items = [item for item in items if not grader.leaves_out(item.case)]
        self._prepare([item for item in items if item.trial.ok and not item.case.stale])
        order = _repeats_last(items) if ctx.model else range(len(items))
        with ctx.console.progress("Judging", len(items)) as step:
            for judgment, outage in ctx.map(self._judge, (items[index] for index in order)):
                failure = next((result.error for result in judgment.results if result.error), judgment.error)
                outages = outages + 1 if outage else 0 if judgment.status == "evaluated" else outages
                if outages >= _OUTAGES_IN_A_ROW:
                    raise Outage(failure)
                if strict and failure and judgment.status in ("evaluated", "judge_error"):
                    raise Blocked(
                        f"Record {judgment.item.case.record_index} could not be judged: {failure}. "
                        "Try again, or leave out --strict."
                    )
                if (
                    judgments
                    and judgment.results == (last := judgments[-1]).results
                    and judgment.verdict == last.verdict
                ):
                    # Trials that came out alike share their verdict, in memory and then in the evaluation.
                    judgment = Judgment(judgment.item, judgment.status, last.verdict, judgment.error, last.results)
                judgments.append(judgment)
                step()
        return [judgment for _, judgment in sorted(zip(order, judgments, strict=True))] if ctx.model else judgments

    def _prepare(self, items: list[Item]) -> None:
        for seat in sorted(self.seats, key=lambda seat: not seat.final):
            if hasattr(seat.grader, "prepare"):
                seat.grader.prepare(
                    [item for item in items if not self._spared(seat, item)] if self._settled else items
                )
            for item in items if seat.final else ():
                if result := _result(seat, item)[0]:
                    self._settled[id(item)] = (*self._settled.get(id(item), ()), result)

    def _spared(self, seat: Seat, item: Item) -> bool:
        return bool(seat.dimensions) and _values(self._settled.get(id(item), ())).keys() >= set(seat.dimensions)

    def _judge(self, item: Item) -> tuple[Judgment, bool]:
        if item.case.stale:
            return Judgment(item, "stale", error=item.case.stale), False
        if not item.trial.ok:
            return Judgment(item, "execution_error", error=item.trial.error or ""), False
        settled = self._settled.get(id(item), ())
        results, unjudged, outage = list(settled), dict[str, str](), False
        for seat in self._ordinary:
            if settled and self._spared(seat, item):
                continue
            result, down = _result(seat, Item(item.case, item.trial, _values(results)) if results else item)
            results += [result] if result else []
            unjudged |= dict.fromkeys(seat.dimensions, result.error) if result and result.error else {}
            outage = outage or down
        verdict = _merged(results, unjudged)
        error = next((result.error for result in results if result.error), "")
        if item.case.reference is not None:
            if not results:
                return Judgment(item, "judge_error", error="no grader took this item"), False
            error = verdict.unjudged.get(HEADLINE, "") if verdict else error
        elif verdict:
            error = ""
        if error:
            return Judgment(item, "judge_error", verdict, error, tuple(results)), outage
        return Judgment(item, "evaluated", verdict or _NO_REFERENCE, "", tuple(results)), outage

    def analyze(self, judgments: Sequence[Judgment]) -> list[Analysis]:
        """To each grader, an item has failed only if its own result did."""

        def seen_by(seat: Seat, judgment: Judgment) -> Judgment:
            if len(judgment.results) < 2:
                return judgment
            own = next((result for result in judgment.results if result.grader == seat.name), None)
            if own and own.verdict:
                return judgment if judgment.status == "evaluated" else replace(judgment, status="evaluated", error="")
            error = own.error if own else judgment.error
            return Judgment(judgment.item, "judge_error", None, error) if error else judgment

        def analysis(seat: Seat) -> Analysis:
            analyze = getattr(seat.grader, "analyze", None)
            return analyze([seen_by(seat, judgment) for judgment in judgments]) if analyze else Analysis()

        return [analysis(seat) for seat in self.seats]


def _unused(name: str, taken: Collection[str]) -> str:
    return next(n for n in itertools.chain([name], (f"{name}_{k}" for k in itertools.count(2))) if n not in taken)


def _result(seat: Seat, item: Item) -> tuple[Result | None, bool]:
    """The grader's result, unless the item is not for it; and whether the model's provider was down."""
    try:
        verdict = seat.grader.grade(item)
        return None if verdict is None else Result(seat.name, _checked(verdict, seat.rubric)), False
    except (ItemError, Outage) as error:
        return Result(seat.name, None, redact(str(error)) or "failed"), isinstance(error, Outage)
    except LladarError:
        raise
    except (Exception, SystemExit) as error:
        return Result(seat.name, None, redact(describe_failure(error))), False


def _repeats_last(items: Sequence[Item]) -> list[int]:
    """A repeated answer waits for the verdict on its first occurrence, and would hold up a thread meanwhile."""
    first: dict[object, int] = {}
    keys = ((item.case.question, item.case.expected_answer, item.trial.answer) for item in items)
    repeated = [first.setdefault(key, index) != index for index, key in enumerate(keys)]
    return sorted(range(len(items)), key=repeated.__getitem__)


def _checked(verdict: Verdict, rubric: dict[str, Dimension]) -> Verdict:
    if rubric and not (verdict.values or verdict.unjudged):
        raise ItemError("the verdict has no value")
    for name, value in verdict.values.items():
        if problem := "is not in the rubric" if name not in rubric else value_problem(value, rubric[name]):
            raise ItemError(f"{name} = {value!r} {problem}")
    if not verdict.unjudged and all(rubric[name].name == name for name in verdict.values):
        return verdict
    values = {rubric[name].name: value for name, value in verdict.values.items()}
    return replace(verdict, values=values, unjudged={rubric[name].name: why for name, why in verdict.unjudged.items()})


def _values(results: Sequence[Result]) -> dict[str, Value]:
    """The first value of a dimension stands, since final graders come first."""
    values: dict[str, Value] = {}
    for result in results:
        values |= {n: v for n, v in result.verdict.values.items() if n not in values} if result.verdict else {}
    return values


def _merged(results: Sequence[Result], failed: dict[str, str]) -> Verdict | None:
    verdicts = [result.verdict for result in results if result.verdict]
    if len(verdicts) < 2 and not (verdicts and failed):
        return verdicts[0] if verdicts else None
    values = _values(results)
    unjudged = failed | {name: why for verdict in verdicts for name, why in verdict.unjudged.items()}
    deciding = [verdict for verdict in verdicts if HEADLINE in verdict.values][:1] or verdicts
    return Verdict(
        values,
        " ".join(verdict.reason for verdict in verdicts if verdict.reason),
        any(verdict.unsure for verdict in deciding),
        {name: value for verdict in verdicts for name, value in verdict.details.items()},
        {name: why for name, why in unjudged.items() if name not in values},
    )
