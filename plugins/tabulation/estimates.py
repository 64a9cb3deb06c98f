"""Estimates beyond a plain rate."""

import math
from collections.abc import Hashable, Iterable

from lladar_core import Metric
from lladar_core.toolkit import by_cluster, clustered_variance, student_t


def clustered_mean(scores: Iterable[tuple[Hashable, float]], least: float | None, most: float | None) -> Metric:
    """The mean of `(cluster, number)` pairs, with a t interval that stays within the range, if there is one."""
    clusters = by_cluster(scores)
    if not clusters:
        return Metric(None, reason="there is nothing to count")
    n, count = sum(map(len, clusters)), len(clusters)
    mean = math.fsum(map(math.fsum, clusters)) / n
    if count == 1:
        return Metric(mean, least, most, denominator=n)
    # Where there is a range, one imagined outlier keeps values that happen to agree from claiming no width.
    outlier = 0.0 if least is None or most is None else ((most - least) / count) ** 2
    half = student_t(count - 1) * math.sqrt(clustered_variance(clusters) * count / (count - 1) + outlier)
    low, high = mean - half, mean + half
    return Metric(mean, low if least is None else max(low, least), high if most is None else min(high, most), None, n)


def all_pass_chance(right: int, judged: int, k: int) -> float:
    """The chance that k trials drawn from a case's judged ones are all right: pass^k (arXiv:2406.12045)."""
    return math.comb(right, k) / math.comb(judged, k)
