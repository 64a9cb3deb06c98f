"""Tests the per-case differences between two runs."""

from __future__ import annotations

import math
import operator
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass

from lladar_core.toolkit import Z_95, by_cluster, clustered_variance, student_t

_Z_POWER = 0.8416212335729143  # 80%
_COMMON_DENOMINATOR = 720_720  # of every share of up to 16 trials
_EXACT_STEPS = 500_000


@dataclass(frozen=True)
class PairedTest:
    difference: float
    low: float
    high: float
    standard_error: float
    p_value: float
    detectable_drop: float | None
    """What this many cases would show four times in five; None if no drop would."""
    agreement: float
    """The share of all movement, by cluster, that is in the overall direction and not cancelled out."""


def paired_test(differences: Iterable[tuple[Hashable, float]], span: float | None = 1.0) -> PairedTest:
    """Of at least one `(cluster, difference)`, between scores that lie within `span` if that is known. Two-sided."""
    clusters = by_cluster(differences)
    count, sums = len(clusters), [math.fsum(cluster) for cluster in clusters]
    mean = math.fsum(sums) / sum(map(len, clusters))
    variance = clustered_variance(clusters) * count / max(count - 1, 1)
    # One imagined flip (Agresti and Min) keeps runs that happen to agree from claiming an interval of no width.
    half = student_t(count - 1) * math.sqrt(variance + ((span or 0) / count) ** 2)
    # A drop d brings variance d/count of its own, so solve d = z * sqrt(variance + d/count).
    z_squared = (Z_95 + _Z_POWER) ** 2
    drop = (z_squared / count + math.sqrt((z_squared / count) ** 2 + 4 * z_squared * variance)) / 2
    low, high = max(-(span or math.inf), mean - half), min(span or math.inf, mean + half)
    agreement = abs(math.fsum(sums)) / (math.fsum(map(abs, sums)) or 1)
    return PairedTest(mean, low, high, math.sqrt(variance), _sign_flip_p(sums), drop if drop <= 1 else None, agreement)


def trial_level_p(pairs: Iterable[tuple[Sequence[float], Sequence[float]]]) -> float:
    """The two-sided p of each case's scores before and after, if every trial were independent (Cochran's test)."""
    total = variance = 0.0
    for before, after in pairs:
        both = [*before, *after]
        mean = sum(both) / len(both)
        total += sum(after) / len(after) - sum(before) / len(before)
        variance += sum((score - mean) ** 2 for score in both) / (len(both) - 1) * (1 / len(before) + 1 / len(after))
    return math.erfc(abs(total) / math.sqrt(2 * variance)) if variance else 1.0


def holm(p_values: Sequence[float]) -> list[float]:
    """Adjusted so that all the tests together have a 5% chance of a false alarm."""
    adjusted, highest = [1.0] * len(p_values), 0.0
    for rank, index in enumerate(sorted(range(len(p_values)), key=p_values.__getitem__)):
        adjusted[index] = highest = max(highest, min(1.0, p_values[index] * (len(p_values) - rank)))
    return adjusted


def _sign_flip_p(sums: Sequence[float]) -> float:
    """The chance of a total this far from zero if each cluster's sign were a coin toss."""
    units = [unit for total in sums if (unit := round(total * _COMMON_DENOMINATOR))]
    if not units:
        return 1.0
    divisor = math.gcd(*units)
    units = [unit // divisor for unit in units]
    smaller_side = (sum(map(abs, units)) - abs(sum(units))) // 2
    if len(units) * smaller_side > _EXACT_STEPS:
        return math.erfc(abs(sum(units)) / math.sqrt(2 * sum(unit**2 for unit in units)))
    chances = [1.0] + [0.0] * smaller_side  # of each total that the flipped clusters can have
    for size in map(abs, units):
        shifted = [0.0] * min(size, len(chances)) + chances
        chances = [chance / 2 for chance in map(operator.add, chances, shifted)]
    return min(1.0, 2 * math.fsum(chances))
