"""Sets a judge's verdicts beside people's, and counts."""

import random
import statistics
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import chain, islice

from lladar_core import Json, Metric, clustered_rate, rate
from lladar_core.services.agreement import Agreement

from .labels import Labelled

_RESAMPLES = 500
_FEWEST_QUESTIONS = 10


@dataclass(frozen=True)
class Judged:
    entry: Labelled
    verdict: bool | None
    """None if the judge failed, or passed the answer over."""
    reason: str
    unsure: bool = False
    failed: bool = False


def combine(labelled: Sequence[Labelled], items: Iterable[Json], dimension: str) -> Iterator[Judged]:
    """`items` has one judgment for each reference of each answer, in order. A pass on any reference is a pass."""
    remaining = iter(items)
    for entry in labelled:
        own = list(islice(remaining, len(entry.references)))
        passes, fails = ([item for item in own if item["values"].get(dimension) is value] for value in (True, False))
        errors = [item for item in own if item["status"] != "evaluated"]
        if passes:
            best = min(passes, key=_unsure)
            yield Judged(entry, True, best["reason"], _unsure(best))
        elif errors or not fails:  # The reference that went unjudged might have been the one to pass.
            yield Judged(entry, None, (errors or own)[0]["reason"], failed=bool(errors))
        else:
            yield Judged(entry, False, fails[0]["reason"], any(map(_unsure, fails)))


def _unsure(item: Json) -> bool:
    return bool(item.get("unsure"))


def measure(results: Sequence[Judged], raters: Agreement, seed: int) -> dict[str, Metric]:
    """Answers to one question are not independent, so every interval treats them as a cluster."""
    judged = [result for result in results if result.verdict is not None]

    def agreement(among: Iterable[Judged], undefined: str, agreeing: bool = True) -> Metric:
        scores = ((r.entry.cluster, float((r.verdict == r.entry.human) is agreeing)) for r in among)
        return clustered_rate(scores, undefined)

    return {
        "accuracy": agreement(judged, "no answer was judged"),
        "kappa": _kappa(judged, raters, seed),
        "false_pass_rate": agreement((r for r in judged if not r.entry.human), "none is labelled wrong", False),
        "false_fail_rate": agreement((r for r in judged if r.entry.human), "none is labelled right", False),
        "unsure_rate": clustered_rate(((r.entry.cluster, float(r.unsure)) for r in judged), "no answer was judged"),
        "accuracy_when_sure": agreement((r for r in judged if not r.unsure), "no verdict was sure"),
        "accuracy_when_unsure": agreement((r for r in judged if r.unsure), "no verdict was unsure"),
        "coverage": rate(len(judged), len(results)),
    }


def _kappa(judged: Sequence[Judged], raters: Agreement, seed: int) -> Metric:
    """With a percentile bootstrap over questions, where there are enough of them for it to mean something."""
    by_question: dict[str, list[tuple[bool | None, bool]]] = {}
    for result in judged:
        by_question.setdefault(result.entry.cluster, []).append((result.verdict, result.entry.human))
    clusters, rng = list(by_question.values()), random.Random(seed)
    kappa = raters.cohen_kappa(chain(*clusters))
    if kappa.value is None or len(clusters) < _FEWEST_QUESTIONS:
        return kappa
    resampled = (raters.cohen_kappa(chain(*rng.choices(clusters, k=len(clusters)))).value for _ in range(_RESAMPLES))
    low, *_, high = statistics.quantiles((value for value in resampled if value is not None), n=40)
    # With no disagreement every resample gives 1, which would claim a certainty that the sample does not give.
    return replace(kappa, low=low, high=high) if low < high else kappa


def confusion(results: Sequence[Judged]) -> Json:
    cells = {
        "true_passes": (True, True),
        "false_passes": (True, False),
        "false_fails": (False, True),
        "true_fails": (False, False),
    }
    return {name: sum((r.verdict, r.entry.human) == cell for r in results) for name, cell in cells.items()}


def worst_cases(results: Sequence[Judged]) -> list[Json]:
    """Every disagreement: those that the judge was sure of first, and false passes before false fails."""
    wrong = [result for result in results if result.verdict not in (None, result.entry.human)]
    return [
        {
            "kind": "false_pass" if result.verdict else "false_fail",
            "line": result.entry.line,
            "question": result.entry.question,
            "expected_answer": result.entry.references[0],
            "also_accepted": result.entry.references[1:],
            "actual_response": result.entry.answer,
            "reason": result.reason,
            "unsure": result.unsure,
        }
        for result in sorted(wrong, key=lambda result: (result.unsure, not result.verdict))
    ]
