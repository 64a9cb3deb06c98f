"""Compares runs case by case, and decides."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

from lladar_core import Blocked, Json
from lladar_core.services.comparisons import Limits
from lladar_core.services.gates import DEFAULT_MIN_COVERAGE
from lladar_core.toolkit import counted

from . import doubts
from .measures import ACCURACY, Measure, Shared, mean, measures_of
from .paired import holm
from .runs import Asked, Run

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
    disagreements = _disagreements([baseline, *candidates], main.dimension, main.better == "higher")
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
    broken, fixed = _changes(shared, tested)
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
        **{"verdict": verdict, "summary": "", "baseline_name": baseline.name, "candidate_name": candidate.name},
        **{"failures": failures, "doubts": found, "paired_cases": main.get("paired", 0)},
        **{"baseline_accuracy": accuracy.get("baseline"), "candidate_accuracy": accuracy.get("candidate")},
        **{"difference": accuracy.get("difference"), "p_value": accuracy.get("p_value")},
        "detectable_drop": tested[0].test.detectable_drop if accuracy else None,
        "only_in_baseline": len(baseline.cases) - len(shared),
        "only_in_candidate": len(candidate.cases) - len(shared),
        "warnings": _warnings(baseline, candidate, len(shared)),
        "measures": [measure.saved() for measure in measures],
        **{"broken": broken, "fixed": fixed},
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


def _score(case: Asked, name: str) -> float | None:
    return mean(scores) if (scores := case.scores(name)) else None


def _changes(shared: Shared, tested: Sequence[Measure]) -> tuple[list[Json], list[Json]]:
    """What broke and what was fixed, by the first measure or by any that passes or fails. A case is listed once."""
    broken: dict[int, Json] = {}
    fixed: dict[int, Json] = {}
    for measure in (measure for measure in tested if measure is tested[0] or measure.kind == "rate"):
        for listed, changes in zip((broken, fixed), _changes_in(shared, measure), strict=True):
            for change in changes:
                if measure is tested[0] or None not in (change["baseline_score"], change["candidate_score"]):
                    listed.setdefault(change["record_index"], change | {"measure": measure.name})
    return list(broken.values()), [change for index, change in fixed.items() if index not in broken]


def _changes_in(shared: Shared, measure: Measure) -> tuple[list[Json], list[Json]]:
    """Largest first, each with a trial from either side that shows the change."""
    name, good = measure.dimension, measure.better == "higher"
    changes: dict[bool, list[tuple[float, Json]]] = {False: [], True: []}
    for old, new in shared:
        before, after = _score(old, name), _score(new, name)
        sides = ((before, old), (after, new))
        if before == after or any(s is None and (c.stale or not c.unjudged(name)) for s, c in sides):
            continue
        # To be listed, a case that went unjudged counts as having had the bad value.
        gain = ((float(not good) if after is None else after) - (float(not good) if before is None else before)) * (
            1 if good else -1
        )
        if gain:
            was, now = old.showing(name, good == (gain < 0)), new.showing(name, good == (gain > 0))
            change = {
                "record_index": new.record_index,
                "question": new.question,
                "expected_answer": new.expected_answer,
            }
            for side, case, score, said in (("baseline", old, before, was), ("candidate", new, after, now)):
                answer, error = (None, said) if score is None else (said, None)
                change |= {f"{side}_score": score, f"{side}_answer": answer, f"{side}_error": error}
                change |= {f"{side}_part": part} if (part := case.part_of(answer)) else {}
            changes[gain > 0].append((-abs(gain), change))
    broken, fixed = ([change for _, change in sorted(changes[side], key=lambda p: p[0])] for side in (False, True))
    return broken, fixed


def _disagreements(runs: Sequence[Run], name: str, good: bool) -> list[Json]:
    """The cases on which the variants do not all score alike, widest gap first."""
    rows = []
    for key, case in runs[0].cases.items():
        cases = [run.cases.get(key) for run in runs]
        scores = [_score(other, name) if other else None for other in cases]
        if len({score for score, other in zip(scores, cases, strict=True) if other and not other.stale}) > 1:
            known = [score for score in scores if score is not None]
            answers = [
                other.showing(name, good == ((score == max(known)) == good)) if other else None
                for score, other in zip(scores, cases, strict=True)
            ]
            parts = [other and other.part_of(said) for other, said in zip(cases, answers, strict=True)]
            row = {"question": case.question, "expected_answer": case.expected_answer, "parts": parts}
            rows.append((min(known) - max(known), row | {"scores": scores, "answers": answers}))
    return [row for _, row in sorted(rows, key=lambda pair: pair[0])]
