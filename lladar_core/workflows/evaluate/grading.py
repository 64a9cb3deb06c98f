"""Runs graders over items: each value is checked against a frozen rubric, and a failure stays with its item."""

from __future__ import annotations

import dataclasses
import itertools
import math
from collections.abc import Sequence

from ...context import Context
from ...discovery.importing import describe_failure
from ...errors import Blocked, ItemError, LladarError, Outage
from ...model import Analysis, Dimension, Item, Judgment, Verdict
from ...protocols import Grader
from ...runtime.secrets import redact

_OUTAGES_IN_A_ROW = 10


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


class Panel:
    """All the graders of one evaluation. Where two declare the same dimension, the later one's becomes `NAME_2`."""

    def __init__(self, graders: Sequence[Grader]) -> None:
        self.dimensions: dict[str, Dimension] = {}
        self._seats: list[tuple[Grader, dict[str, Dimension]]] = []
        for grader in graders:
            rubric = {}
            for dimension in grader.rubric:
                names = itertools.chain([dimension.name], (f"{dimension.name}_{n}" for n in itertools.count(2)))
                name = next(name for name in names if name not in self.dimensions)
                rubric[dimension.name] = self.dimensions[name] = dataclasses.replace(dimension, name=name)
            self._seats.append((grader, rubric))

    def judge_all(self, items: Sequence[Item], ctx: Context, strict: bool) -> list[Judgment]:
        judgments, outages = [], 0
        for grader, _ in self._seats:
            if hasattr(grader, "prepare"):
                grader.prepare([item for item in items if item.trial.ok])
        order = _repeats_last(items) if ctx.model else range(len(items))
        with ctx.console.progress("Judging", len(items)) as step:
            for judgment, outage in ctx.map(self._judge, (items[index] for index in order)):
                outages = outages + 1 if outage else 0 if judgment.status == "evaluated" else outages
                if outages >= _OUTAGES_IN_A_ROW:
                    raise Outage(judgment.error)
                if strict and judgment.status == "judge_error":
                    raise Blocked(
                        f"Record {judgment.item.case.record_index} could not be judged: {judgment.error}. "
                        "Try again, or leave out --strict."
                    )
                judgments.append(judgment)
                step()
        return [judgment for _, judgment in sorted(zip(order, judgments, strict=True))]

    def _judge(self, item: Item) -> tuple[Judgment, bool]:
        if not item.trial.ok:
            return Judgment(item, "execution_error", error=item.trial.error or ""), False
        try:
            verdicts = [_checked(v, rubric) for grader, rubric in self._seats if (v := grader.grade(item)) is not None]
            if not verdicts and item.case.reference is not None:
                raise ItemError("no grader took this item")
            return Judgment(item, "evaluated", _merged(verdicts)), False
        except (ItemError, Outage) as error:
            return Judgment(item, "judge_error", error=redact(str(error))), isinstance(error, Outage)
        except LladarError:
            raise
        except (Exception, SystemExit) as error:
            return Judgment(item, "judge_error", error=redact(describe_failure(error))), False

    def analyze(self, judgments: Sequence[Judgment]) -> list[Analysis]:
        return [grader.analyze(judgments) for grader, _ in self._seats if hasattr(grader, "analyze")]


def _repeats_last(items: Sequence[Item]) -> list[int]:
    """A repeated answer waits for the verdict on its first occurrence, and would hold up a thread meanwhile."""
    first: dict[object, int] = {}
    keys = ((item.case.question, item.case.expected_answer, item.trial.answer) for item in items)
    repeated = [first.setdefault(key, index) != index for index, key in enumerate(keys)]
    return sorted(range(len(items)), key=repeated.__getitem__)


def _checked(verdict: Verdict, rubric: dict[str, Dimension]) -> Verdict:
    if rubric and not verdict.values:
        raise ItemError("the verdict has no value")
    for name, value in verdict.values.items():
        if problem := "is not in the rubric" if name not in rubric else value_problem(value, rubric[name]):
            raise ItemError(f"{name} = {value!r} {problem}")
    if all(rubric[name].name == name for name in verdict.values):
        return verdict
    return dataclasses.replace(verdict, values={rubric[name].name: value for name, value in verdict.values.items()})


def _merged(verdicts: Sequence[Verdict]) -> Verdict:
    if len(verdicts) == 1:
        return verdicts[0]
    return Verdict(
        {name: value for verdict in verdicts for name, value in verdict.values.items()},
        " ".join(verdict.reason for verdict in verdicts if verdict.reason) if verdicts else "It has no right answer.",
        any(verdict.unsure for verdict in verdicts),
        {name: value for verdict in verdicts for name, value in verdict.details.items()},
    )
