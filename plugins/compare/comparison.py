"""Compares runs case by case, and decides."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

from lladar_core import Blocked, Json
from lladar_core.services.comparisons import Limits
from lladar_core.services.gates import DEFAULT_MIN_COVERAGE
from lladar_core.toolkit import counted

from . import changes, doubts
from .measures import ACCURACY, Measure, Shared, measures_of
from .paired import holm
from .runs import Run

COMPARISON_VERSION = 1
VERDICTS = ("regression", "inconclusive", "improvement", "no_detectable_change")
"""The first that any measure or candidate has is the verdict."""
MOST_DISAGREEMENTS = 2000


def compare(baseline: Run, candidates: Sequence[Run], limits: Limits) -> Json:
    shared = [[(baseline.cases[k], case) for k, case in run.cases.items() if k in baseline.cases] for run in candidates]
    measures = [list(measures_of(baseline, run, pairs)) for run, pairs in zip(candidates, shared, strict=True)]
    tests = [measure for own in measures for measure in own if measure.better]
    if not tests:
        raise Blocked(
            "The evaluations have no case that both judged right or wrong, or on a dimension that says which way is "
            "better. Run the agents on one dataset, and retry any errors."
        )
    for measure, adjusted in zip(tests, holm([measure.p_value for measure in tests]), strict=True):
        measure.adjusted_p_value = adjusted
    results = [_one(baseline, *parts, limits, len(tests)) for parts in zip(candidates, shared, measures, strict=True)]
    main = tests[0]
    disagreements = changes.disagreements([baseline, *candidates], main.dimension, main.better == "higher")
    variants = {"case_measure": main.name, "disagreeing_cases": len(disagreements)}
    variants["disagreements"] = disagreements[:MOST_DISAGREEMENTS]
    if len(results) == 1:
        return results[0] | variants
    return {
        "schema_version": COMPARISON_VERSION,
        "verdict": _worst(result["verdict"] for result in results),
        "summary": " ".join(
            f"{result['candidate_name']}: {result['verdict'].replace('_', ' ')}." for result in results
        ),
        "baseline_name": baseline.name,
        "candidates": results,
        **variants,
    }


def _worst(verdicts: Iterable[str]) -> str:
    return min(verdicts, key=VERDICTS.index, default="inconclusive")


def _one(baseline: Run, candidate: Run, shared: Shared, measures: list[Measure], limits: Limits, tests: int) -> Json:
    tested = [measure for measure in measures if measure.better]
    found = list(doubts.of_runs(baseline, candidate, shared, measures))
    min_coverage = DEFAULT_MIN_COVERAGE if limits.min_coverage is None else limits.min_coverage
    for measure in tested:
        if measure.verdict != "regression" and (doubt := doubts.of_measure(measure, shared, min_coverage, tests)):
            measure.inconclusive = True
            # Failed trials leave every dimension unjudged, and saying so once is enough.
            found += [] if doubt["code"] in {"errors", "stale"} & {d["code"] for d in found} else [doubt]
    if not tested and not found:
        found = [{"code": "errors", "text": "it has no judged case to compare", "advice": "Retry its errors."}]
    broken, fixed = changes.broken_and_fixed(shared, tested)
    failures = [f"{m.name} is worse by more than noise" for m in tested if m.verdict == "regression"]
    failures += candidate.vetoes.failed
    count = sum(change["candidate_score"] is not None for change in broken)
    if limits.max_broken is not None and count > limits.max_broken:
        failures.append(f"{counted(count, 'case')} broke, and --max-broken allows {limits.max_broken}")
    elif limits.max_broken is not None and len(broken) > limits.max_broken:
        text = f"{counted(len(broken) - count, 'case')} that passed went unjudged, which --max-broken cannot count"
        found.append({"code": "errors", "text": text, "advice": "Retry its errors, and compare again."})
    verdict = "regression" if failures else "inconclusive" if found else _worst(m.verdict for m in tested)
    main = tested[0].saved() if tested else {}
    accuracy = main if main.get("name") == ACCURACY else {}
    return {
        "schema_version": COMPARISON_VERSION,
        "verdict": verdict,
        "summary": "",
        "baseline_name": baseline.name,
        "candidate_name": candidate.name,
        "failures": failures,
        "doubts": found,
        "paired_cases": main.get("paired", 0),
        "baseline_accuracy": accuracy.get("baseline"),
        "candidate_accuracy": accuracy.get("candidate"),
        "difference": accuracy.get("difference"),
        "p_value": accuracy.get("p_value"),
        "detectable_drop": tested[0].test.detectable_drop if accuracy else None,
        "only_in_baseline": len(baseline.cases) - len(shared),
        "only_in_candidate": len(candidate.cases) - len(shared),
        "warnings": _warnings(baseline, candidate, len(shared)),
        "measures": [measure.saved() for measure in measures],
        "broken": broken,
        "fixed": fixed,
    }


def _warnings(baseline: Run, candidate: Run, shared: int) -> list[str]:
    warnings = []
    old, new = baseline.judge, candidate.judge
    if changed := [name for name in old | new if old.get(name) != new.get(name)]:
        warnings.append(f"The judge differs ({', '.join(changed)}), so a change may be the judge's, not the agent's.")
    if baseline.corrections != candidate.corrections:
        warnings.append("The runs' corrections differ, so all of them were applied to both runs before comparing.")
    if any(only := [len(run.cases) - shared for run in (baseline, candidate)]):
        warnings.append(
            f"The datasets differ: the baseline alone has {counted(only[0], 'case')}, and the candidate alone has "
            f"{only[1]:,}. They are left out."
        )
    if untested := sorted(baseline.finding_kinds.difference(candidate.tested, ["stale", "constant_answer"])):
        warnings.append(f"The baseline has findings that the candidate was not tested for: {', '.join(untested)}.")
    return warnings
