from collections.abc import Hashable, Iterable, Sequence
from typing import Any, Literal, Protocol

from ..model import Metric


class Agreement(Protocol):
    """How far raters agree. A unit is one item's labels."""

    def cohen_kappa(self, pairs: Iterable[tuple[Hashable, Hashable]]) -> Metric: ...

    def fleiss_kappa(self, units: Iterable[Sequence[Hashable]]) -> Metric: ...

    def krippendorff_alpha(
        self, units: Iterable[Sequence[Any]], level: Literal["nominal", "ordinal", "interval"] = "nominal"
    ) -> Metric: ...

    def corrected_rate(
        self, labelled: Iterable[tuple[Hashable, float, float]], judged_only: Iterable[tuple[Hashable, float]]
    ) -> Metric:
        """A pass rate from `(cluster, human, judge)` of a random sample, and `(cluster, judge)` of the other cases."""
