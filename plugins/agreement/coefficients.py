"""How far raters agree, and what a few human labels say about a judge's many."""

from __future__ import annotations

import itertools
import math
from collections import Counter
from collections.abc import Hashable, Iterable, Sequence
from statistics import fmean, pvariance
from typing import Any, Literal

from lladar_core import Metric, clustered_rate
from lladar_core.toolkit import Z_95

_ONE_LABEL = "every label is the same, so agreement cannot be told from chance"
_NO_OVERLAP = "no item has labels from two raters"


def cohen_kappa(pairs: Iterable[tuple[Hashable, Hashable]]) -> Metric:
    """Of two raters' labels for each item. The numerator counts the items on which they agree."""
    pairs = list(pairs)
    if not pairs:
        return Metric(None, numerator=0, denominator=0, reason=_NO_OVERLAP)
    first, second = (Counter(labels) for labels in zip(*pairs, strict=True))
    agreed, n = sum(a == b for a, b in pairs), len(pairs)
    chance = sum(count * second[label] for label, count in first.items()) / n**2
    if chance == 1:
        return Metric(None, numerator=agreed, denominator=n, reason=_ONE_LABEL)
    return Metric((agreed / n - chance) / (1 - chance), numerator=agreed, denominator=n)


def fleiss_kappa(units: Iterable[Sequence[Hashable]]) -> Metric:
    """A unit is one item's labels. It needs equal numbers of labels, so only the most fully labelled units count."""
    units = list(units)
    raters = max(map(len, units), default=0)
    if raters < 2:
        return Metric(None, denominator=0, reason=_NO_OVERLAP)
    full = [unit for unit in units if len(unit) == raters]
    observed = fmean(sum(n * (n - 1) for n in Counter(unit).values()) / (raters * (raters - 1)) for unit in full)
    chance = sum(n**2 for n in Counter(itertools.chain(*full)).values()) / (raters * len(full)) ** 2
    if chance == 1:
        return Metric(None, denominator=len(full), reason=_ONE_LABEL)
    return Metric((observed - chance) / (1 - chance), denominator=len(full))


def krippendorff_alpha(
    units: Iterable[Sequence[Any]], level: Literal["nominal", "ordinal", "interval"] = "nominal"
) -> Metric:
    """A unit is one item's labels, however many it has."""
    shared = [unit for unit in units if len(unit) > 1]
    totals = Counter(itertools.chain(*shared))
    if len(totals) < 2:
        return Metric(None, denominator=len(shared), reason=_ONE_LABEL if shared else _NO_OVERLAP)
    place = {label: label for label in totals}
    if level == "ordinal":  # The ordinal distance is the interval distance between mid-ranks.
        ordered = sorted(totals)
        below = itertools.accumulate(totals[label] for label in ordered)
        place = {label: rank - totals[label] / 2 for label, rank in zip(ordered, below, strict=True)}

    def disagreement(counts: Counter[Any]) -> float:
        pairs = itertools.combinations(counts, 2)
        total = sum(counts[a] * counts[b] * (level == "nominal" or (place[a] - place[b]) ** 2) for a, b in pairs)
        return float(total / (counts.total() - 1))

    return Metric(1 - sum(disagreement(Counter(u)) for u in shared) / disagreement(totals), denominator=len(shared))


def prediction_powered(
    labelled: Sequence[tuple[float, float]], judged_only: Sequence[float], weight: float
) -> tuple[float, float]:
    """The estimate and its standard error, with the judge given this weight (arXiv:2311.01453)."""
    residuals = [human - weight * judge for human, judge in labelled]
    estimate, variance = fmean(residuals), pvariance(residuals) / len(residuals)
    if judged_only:
        estimate += weight * fmean(judged_only)
        variance += weight**2 * pvariance(judged_only) / len(judged_only)
    return estimate, math.sqrt(variance)


def corrected_rate(
    labelled: Iterable[tuple[Hashable, float, float]], judged_only: Iterable[tuple[Hashable, float]]
) -> Metric:
    labelled, judged_only = list(labelled), list(judged_only)
    if not labelled:
        return Metric(None, denominator=0, reason="no case has a human label")
    pairs, others = [(float(h), float(j)) for _, h, j in labelled], [float(judge) for _, judge in judged_only]
    humans, judges = zip(*pairs, strict=True)
    weight = 0.0
    if others and (spread := pvariance([*judges, *others])):
        covariance = fmean(human * judge for human, judge in pairs) - fmean(humans) * fmean(judges)
        weight = _clipped(covariance / ((1 + len(pairs) / len(others)) * spread))
    estimate = _clipped(prediction_powered(pairs, others, weight)[0])
    # A few labels that all agree would give too narrow an interval. As Agresti and Coull do for a rate, the interval
    # is computed as if each of the four outcomes had been seen once more.
    centre, error = prediction_powered([*pairs, (0, 0), (0, 1), (1, 0), (1, 1)], others, weight)
    below, above = estimate - min(estimate, centre - Z_95 * error), max(estimate, centre + Z_95 * error) - estimate
    # That takes the cases as independent. Clusters add what they add to the plain interval of either set of scores.
    extras = [
        _clustering([(cluster, human) for cluster, human, _ in labelled]),
        _clustering([*((cluster, judge) for cluster, _, judge in labelled), *judged_only]),
    ]
    more_below, more_above = map(max, zip(*extras, strict=True))
    low, high = estimate - math.sqrt(below**2 + more_below), estimate + math.sqrt(above**2 + more_above)
    return Metric(estimate, _clipped(low), _clipped(high), denominator=len(pairs) + len(others))


def _clustering(scores: Sequence[tuple[Hashable, float]]) -> tuple[float, float]:
    """How much longer the squared arms of the interval are for the clusters: the lower, and the upper."""

    def arms(metric: Metric) -> tuple[float, float]:
        assert metric.value is not None and metric.low is not None and metric.high is not None
        return (metric.value - metric.low) ** 2, (metric.high - metric.value) ** 2

    clustered, plain = arms(clustered_rate(scores)), arms(clustered_rate(enumerate(score for _, score in scores)))
    return max(clustered[0] - plain[0], 0), max(clustered[1] - plain[1], 0)


def _clipped(share: float) -> float:
    return min(1.0, max(0.0, share))


class Statistics:
    cohen_kappa = staticmethod(cohen_kappa)
    fleiss_kappa = staticmethod(fleiss_kappa)
    krippendorff_alpha = staticmethod(krippendorff_alpha)
    corrected_rate = staticmethod(corrected_rate)
