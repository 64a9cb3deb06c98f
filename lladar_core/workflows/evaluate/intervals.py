"""Rates and their 95% intervals."""

from __future__ import annotations

import math
from collections.abc import Hashable, Iterable, Sequence

from ...model import Metric

Z_95 = 1.959963984540054


_FIRST_T = (12.7062, 4.3027, 3.1824, 2.7764)


def student_t(degrees: int) -> float:
    """The two-sided 95% point of Student's t: tabulated, then by Fisher's expansion, which is good to 0.001."""
    if degrees <= len(_FIRST_T):
        return _FIRST_T[max(degrees, 1) - 1]
    z = Z_95
    terms = (
        (z**3 + z) / 4,
        (5 * z**5 + 16 * z**3 + 3 * z) / 96,
        (3 * z**7 + 19 * z**5 + 17 * z**3 - 15 * z) / 384,
        1.59,
    )
    return z + sum(term / degrees**power for power, term in enumerate(terms, 1))


def wilson(share: float, n: float) -> tuple[float, float]:
    spread = Z_95**2 / n
    centre = (share + spread / 2) / (1 + spread)
    half = math.sqrt(spread * share * (1 - share) + spread**2 / 4) / (1 + spread)
    return 0.0 if share == 0 else max(0.0, centre - half), 1.0 if share == 1 else min(1.0, centre + half)


def rate(hits: int, total: int, undefined: str = "there is nothing to count") -> Metric:
    """A share of independent observations. `undefined` is the reason given when there are none."""
    if total == 0:
        return Metric(None, numerator=0, denominator=0, reason=undefined)
    return Metric(hits / total, *wilson(hits / total, total), hits, total)


def clustered_variance(clusters: Sequence[Sequence[float]]) -> float:
    """The variance of the overall mean (Miller, arXiv:2411.00640, appendix A)."""
    n = sum(map(len, clusters))
    mean = math.fsum(map(math.fsum, clusters)) / n
    return math.fsum((math.fsum(scores) - mean * len(scores)) ** 2 for scores in clusters) / n**2


def by_cluster(scores: Iterable[tuple[Hashable, float]]) -> list[list[float]]:
    clusters: dict[Hashable, list[float]] = {}
    for cluster, score in scores:
        clusters.setdefault(cluster, []).append(score)
    return list(clusters.values())


def clustered_rate(scores: Iterable[tuple[Hashable, float]], undefined: str = "there is nothing to count") -> Metric:
    """The mean of `(cluster, score)` pairs, with Wilson's interval on the effective sample size."""
    clusters = by_cluster(scores)
    if not clusters:
        return rate(0, 0, undefined)
    n, count = sum(map(len, clusters)), len(clusters)
    total = math.fsum(map(math.fsum, clusters))
    share = total / n
    variance = clustered_variance(clusters)
    effective: float = count
    if variance > 1e-18:  # not merely rounding error
        effective = min(max(share * (1 - share) / (variance * count / (count - 1)), 1), n)
        # With few clusters the variance is itself uncertain (Korn and Graubard). But each cluster is at least one
        # observation, so that unclustered cases keep the plain Wilson interval.
        fewest = min(effective, n**2 / sum(len(cluster) ** 2 for cluster in clusters))
        effective = max(effective * (Z_95 / student_t(count - 1)) ** 2, fewest)
    return Metric(share, *wilson(share, effective), int(total) if total.is_integer() else total, n)
