"""Everything that two runs both measured, each with its paired test."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from statistics import fmean
from typing import NamedTuple

from lladar_core import Json
from lladar_core.toolkit import HEADLINE

from .paired import PairedTest, paired_test
from .runs import LATENCY, TOKENS, Asked, Run

SIGNIFICANT = 0.05
_MOST_LABELS = 20
ACCURACY, CUE_EFFECT = "accuracy", "cue_effect"
Shared = Sequence[tuple[Asked, Asked]]


class Pair(NamedTuple):
    cluster: str
    before: Sequence[float]
    after: Sequence[float]


@dataclass
class Measure:
    name: str
    kind: str
    """`rate`, `mean`, `share` (of one label), `cue_effect` or `cost`."""
    better: str | None
    span: float | None
    pairs: Sequence[Pair]
    test: PairedTest
    p_value: float
    adjusted_p_value: float | None = None
    inconclusive: bool = False

    @classmethod
    def of(cls, name: str, kind: str, better: str | None, pairs: Sequence[Pair], span: float | None = 1.0) -> Measure:
        test = paired_test(((cluster, mean(after) - mean(before)) for cluster, before, after in pairs), span)
        return cls(name, kind, better, span, pairs, test, test.p_value)

    @property
    def dimension(self) -> str:
        return HEADLINE if self.name == ACCURACY else self.name

    @property
    def fall(self) -> float:
        """How much worse it got."""
        return self.test.difference * (1 if self.better == "lower" else -1)

    @property
    def verdict(self) -> str:
        real = (self.p_value if self.adjusted_p_value is None else self.adjusted_p_value) <= SIGNIFICANT
        if not self.better:
            return ("higher" if self.test.difference > 0 else "lower") if real else "no_detectable_change"
        if real and self.fall > 0:
            return "regression"
        return "inconclusive" if self.inconclusive else "improvement" if real else "no_detectable_change"

    def saved(self) -> Json:
        test = self.test
        return {
            "name": self.name,
            "kind": self.kind,
            "better": self.better,
            "paired": len(self.pairs),
            "baseline": fmean(mean(pair.before) for pair in self.pairs),
            "candidate": fmean(mean(pair.after) for pair in self.pairs),
            "difference": {
                "value": test.difference,
                "low": test.low,
                "high": test.high,
                "standard_error": test.standard_error,
            },
            "p_value": self.p_value,
            "adjusted_p_value": self.adjusted_p_value,
            "verdict": self.verdict,
        }


def mean(scores: Sequence[float]) -> float:
    return sum(scores) / len(scores)


def direction(name: str, *runs: Run) -> str | None:
    stated = (run.dimensions[name].get("better") for run in runs if name in run.dimensions)
    return "higher" if name == HEADLINE else next(filter(None, stated), None)


def measures_of(baseline: Run, candidate: Run, shared: Shared) -> Iterator[Measure]:
    def measured(
        name: str, kind: str, better: str | None, score: Callable[[Asked], list[float]], span: float | None
    ) -> Iterator[Measure]:
        pairs = [Pair(old.cluster, a, b) for old, new in shared if (a := score(old)) and (b := score(new))]
        if pairs:
            yield Measure.of(name, kind, better, pairs, span)

    def scores(name: str) -> Callable[[Asked], list[float]]:
        return lambda case: case.scores(name)

    def shares(name: str, label: str) -> Callable[[Asked], list[float]]:
        return lambda case: [float(trial.values.get(name) == label) for trial in case.trials if trial.answered]

    for name, dimension in sorted(baseline.dimensions.items(), key=lambda entry: entry[0] != HEADLINE):
        better = direction(name, candidate, baseline)
        if candidate.dimensions.get(name, {}).get("type") != dimension["type"]:
            continue
        if dimension["type"] == "categorical":
            # Of all answers, and not of those that have a label: a cause that got rarer should show as rarer.
            labels = {
                trial.values[name] for pair in shared for case in pair for trial in case.trials if name in trial.values
            }
            for label in sorted(map(str, labels))[:_MOST_LABELS]:
                yield from measured(f"{name}: {label}", "share", None, shares(name, label), 1.0)
        elif dimension["type"] == "boolean":
            yield from measured(ACCURACY if name == HEADLINE else name, "rate", better, scores(name), 1.0)
        else:
            least, most = dimension.get("minimum"), dimension.get("maximum")
            yield from measured(
                name, "mean", better, scores(name), None if least is None or most is None else most - least
            )
    yield from _cue_effects(baseline, candidate)
    for name in (LATENCY, TOKENS):
        yield from measured(name, "cost", None, scores(name), None)


def _cue_effects(baseline: Run, candidate: Run) -> Iterator[Measure]:
    if CUE_EFFECT not in baseline.tested or CUE_EFFECT not in candidate.tested:
        return
    found = [{f["dimension"]: f for f in run.findings if f["kind"] == CUE_EFFECT} for run in (baseline, candidate)]
    for dimension in sorted({*baseline.matched_sets, *candidate.matched_sets, *found[0], *found[1]}):
        before, after = (run.matched_sets.get(dimension, {}) for run in (baseline, candidate))
        old, new = (findings.get(dimension) for findings in found)
        pairs = [Pair(name, [before[name]], [effect]) for name, effect in after.items() if name in before]
        if not pairs and (old or new):  # Other probes, or a run that saved only its findings.
            pairs = [Pair("", [old["effect"] if old else 0.0], [new["effect"] if new else 0.0])]
        if not pairs:
            continue
        measure = Measure.of(f"{CUE_EFFECT}: {dimension}", CUE_EFFECT, "lower", pairs)
        # A few sets cannot move the paired test, though their repeats prove an effect. So one that appeared, or went,
        # brings its own p-value, unless the other run had most of that effect too.
        finding, moved = (new, measure.fall) if new else (old, -measure.fall)
        if finding and not (old and new) and moved >= finding["effect"] / 2:
            measure.p_value = min(measure.p_value, finding["p_value"])
        yield measure
