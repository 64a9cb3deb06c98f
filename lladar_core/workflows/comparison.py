"""Compares two evaluations case by case."""

from __future__ import annotations

from collections import Counter
from statistics import fmean

from ..errors import Blocked, GateFailed
from ..model import Json
from .evaluate.gates import DEFAULT_MIN_COVERAGE
from .paired import PairedTest, paired_test

COMPARISON_VERSION = 1
_SIGNIFICANT = 0.05
_COLLAPSE = 0.5

Pair = tuple[Json, Json]


def compare(baseline: Json, candidate: Json, min_coverage: float | None = None) -> Json:
    before, after = _by_fingerprint(baseline), _by_fingerprint(candidate)
    shared = [(before[key], case) for key, case in after.items() if key in before]
    pairs = [(old, new) for old, new in shared if old["judged"] and new["judged"]]
    if not pairs:
        raise Blocked(
            "The two evaluations have no case that both judged right or wrong. "
            "Run both agents on one dataset, and retry any errors."
        )
    test = paired_test((old["cluster"], _score(new) - _score(old)) for old, new in pairs)
    scores = [fmean(map(_score, side)) for side in zip(*pairs, strict=True)]
    doubt = _errors(shared, DEFAULT_MIN_COVERAGE if min_coverage is None else min_coverage) or _few_clusters(pairs)
    verdict = "regression" if _fell(test) else "inconclusive" if doubt else "no_detectable_change"
    if verdict == "no_detectable_change" and test.p_value <= _SIGNIFICANT:
        verdict = "improvement"
    broken = [(old, new) for old, new in shared if old["judged"] and _score(new) < _score(old)]
    fixed = [(old, new) for old, new in pairs if _score(new) > _score(old)]
    trials = _trials(baseline), _trials(candidate)
    return {
        "schema_version": COMPARISON_VERSION,
        "verdict": verdict,
        "summary": _summary(verdict, doubt, test, scores, len(pairs)),
        "paired_cases": len(pairs),
        "baseline_accuracy": scores[0],
        "candidate_accuracy": scores[1],
        "difference": {"value": test.difference, "low": test.low, "high": test.high}
        | {"standard_error": test.standard_error},
        "p_value": test.p_value,
        "detectable_drop": test.detectable_drop,
        "only_in_baseline": len(before) - len(shared),
        "only_in_candidate": len(after) - len(shared),
        "warnings": _warnings(baseline, candidate, len(shared)),
        "broken": _changes(broken, *trials),
        "fixed": _changes(fixed, *trials),
    }


def require_no_regression(comparison: Json) -> None:
    if comparison["verdict"] == "regression":
        raise GateFailed("The candidate is worse than the baseline by more than noise.")
    if comparison["verdict"] == "inconclusive":
        raise Blocked("A regression cannot be ruled out. Retry any errors, or use more questions, and compare again.")


def _by_fingerprint(evaluation: Json) -> dict[tuple[str, int], Json]:
    """The k-th copy of a repeated record pairs with the other run's k-th."""
    seen: Counter[str] = Counter()
    keyed = {}
    for case in evaluation["cases"]:
        seen[case["fingerprint"]] += 1
        keyed[case["fingerprint"], seen[case["fingerprint"]]] = case
    return keyed


def _score(case: Json) -> float:
    return float(case["right"] / max(case["judged"], 1))


def _fell(test: PairedTest) -> bool:
    return test.difference < 0 and test.p_value <= _SIGNIFICANT


def _errors(shared: list[Pair], min_coverage: float) -> str | None:
    """An error is not a wrong answer, but an agent that fails where it would have been wrong must not pass."""
    scored = [(old, new) for old, new in shared if old["judged"]]
    trials = sum(new["trials"] for _, new in scored)
    unjudged = trials - sum(new["judged"] for _, new in scored)
    if not unjudged:
        return None
    strict = ((old["cluster"], new["right"] / new["trials"] - old["right"] / old["trials"]) for old, new in scored)
    if 1 - unjudged / trials < min_coverage or _fell(paired_test(strict)):
        return f"{unjudged} of the candidate's {trials} trials went unjudged, enough to hide a regression"
    return None


def _few_clusters(pairs: list[Pair]) -> str | None:
    """With so few clusters the test cannot fire at all, which must not pass for "no change" when many cases fell."""
    clusters = len({old["cluster"] for old, _ in pairs})
    if 2 / 2**clusters <= _SIGNIFICANT:
        return None
    by_case = paired_test(enumerate(_score(new) - _score(old) for old, new in pairs))
    if _fell(by_case) or by_case.difference <= -_COLLAPSE:
        return f"many cases broke, but they come from only {clusters} passage(s) or group(s), too few to test"
    return None


def _summary(verdict: str, doubt: str | None, test: PairedTest, scores: list[float], paired: int) -> str:
    heading = f"Inconclusive: {doubt}" if verdict == "inconclusive" else verdict.replace("_", " ").capitalize()
    reach = "These cases are too few to detect any drop."
    if test.detectable_drop is not None:
        reach = f"These cases would detect a drop of {test.detectable_drop * 100:.1f} points four times in five."
    return (
        f"{heading}. On {paired} paired case(s), accuracy went from {scores[0]:.1%} to {scores[1]:.1%}: "
        f"{test.difference * 100:+.1f} points (95% interval {test.low * 100:+.1f} to {test.high * 100:+.1f}, "
        f"p = {test.p_value:.2g}). {reach}"
    )


def _warnings(baseline: Json, candidate: Json, shared: int) -> list[str]:
    def judge(evaluation: Json) -> Json:
        settings = evaluation["evaluation_settings"]
        skills = [(skill["name"], skill.get("sha256"), skill.get("options")) for skill in settings["skills"]]
        return {"model": settings["model"], "criteria": settings["criteria"], "skills": skills}

    warnings = []
    old, new = judge(baseline), judge(candidate)
    if changed := [name for name in old if old[name] != new[name]]:
        warnings.append(f"The judge differs ({', '.join(changed)}), so a change may be the judge's, not the agent's.")
    only = [len(evaluation["cases"]) - shared for evaluation in (baseline, candidate)]
    if any(only):
        warnings.append(
            f"The datasets differ: {only[0]} case(s) are only in the baseline and {only[1]} only in the candidate. "
            "They are left out."
        )
    return warnings


def _trials(evaluation: Json) -> dict[int, list[Json]]:
    trials: dict[int, list[Json]] = {}
    for item in evaluation["items"]:
        trials.setdefault(item["record_index"], []).append(item)
    return trials


def _changes(pairs: list[Pair], before: dict[int, list[Json]], after: dict[int, list[Json]]) -> list[Json]:
    """Largest first, each with a trial from either side that shows the change."""

    def showing(items: list[Json], correct: bool) -> Json:
        return next((item for item in items if item["values"].get("correct") is correct), items[0])

    def change(old: Json, new: Json) -> Json:
        fixed = _score(new) > _score(old)
        was, now = showing(before[old["record_index"]], not fixed), showing(after[new["record_index"]], fixed)
        return {
            **{name: now[name] for name in ("record_index", "question", "expected_answer")},
            "baseline_score": _score(old),
            "candidate_score": _score(new) if new["judged"] else None,
            "baseline_answer": was["actual_response"],
            "candidate_answer": now["actual_response"],
            "candidate_error": None if new["judged"] else now["reason"],
        }

    return [change(*pair) for pair in sorted(pairs, key=lambda pair: -abs(_score(pair[0]) - _score(pair[1])))]
