"""The reasons why a comparison could have missed a regression. Any of them keeps it from passing."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from lladar_core import Json
from lladar_core.toolkit import HEADLINE, counted

from .measures import CUE_EFFECT, SIGNIFICANT, Measure, Shared, direction, mean
from .paired import paired_test, trial_level_p
from .runs import Run

_LEAST_OVERLAP = 0.5
_ENOUGH_SHARED = 20
_LARGE_FALL = 0.1
_COLLAPSE = 0.4
_ONE_WAY = 0.7
_PER_CASE_KINDS = ("wrong", "unstable", "stale", "constant_answer")


def _doubt(code: str, text: str, advice: str, **figures: object) -> Json:
    return {"code": code, "text": text, "advice": advice, **figures}


def of_runs(baseline: Run, candidate: Run, shared: Shared, measures: Sequence[Measure]) -> Iterator[Json]:
    # Where one run is a sample that the user asked for, only that sample has to be found in the other.
    sizes = [len(run.cases) for run in (baseline, candidate)]
    due = min(sizes) if baseline.sampled or candidate.sampled else sizes[0]
    mostly_new = not baseline.sampled and len(shared) < min(_LEAST_OVERLAP * sizes[1], _ENOUGH_SHARED)
    if len(shared) < _LEAST_OVERLAP * due or mostly_new:
        text = f"the runs share only {counted(len(shared), 'case')}, of {sizes[0]:,} and {sizes[1]:,}"
        advice = "Run both agents on one dataset; for a sample, give both the same --seed."
        yield _doubt("little_overlap", text, advice, shared=len(shared), baseline=sizes[0], candidate=sizes[1])

    compared = {measure.dimension: len(measure.pairs) for measure in measures}
    for name, dimension in baseline.dimensions.items():
        before = sum(bool(old.scores(name)) for old, _ in shared) if direction(name, baseline, candidate) else 0
        lost = compared.get(name, 0) < _LEAST_OVERLAP * before and not any(new.unjudged(name) for _, new in shared)
        if dimension["count"] and (name not in candidate.dimensions or lost):
            text = f"the baseline measured {name}, and the candidate did not"
            advice = "Judge both runs the same way, and check that the agent still reports what that takes."
            yield _doubt("not_measured", text, advice, name=name)
        after = sum(bool(new.scores(name)) and old.unjudged(name) == len(old.trials) for old, new in shared)
        if direction(name, baseline, candidate) and dimension["count"] and after > before:
            text = f"the baseline has no verdict on {name} for {after:,} of the {counted(after + before, 'case')}"
            yield _doubt("baseline_errors", text, "Retry the baseline's errors, or make a new one.", name=name)
    for kind in baseline.tested:
        if kind not in (*candidate.tested, *_PER_CASE_KINDS) and (kind == CUE_EFFECT or kind in baseline.finding_kinds):
            found = "found" if kind in baseline.finding_kinds else "was tested for"
            text = f"the baseline {found} {kind}, and the candidate was not tested for it"
            yield _doubt("not_tested", text, "Ask the candidate the same probes, as often.", kind=kind)
    for run in (baseline, candidate):
        if run.vetoes.unsure:
            cause, _, advice = run.vetoes.unsure.partition(". ")
            yield _doubt("unsure", f"in {run.name}, {cause}", advice)
    for text in candidate.vetoes.unknown:
        yield _doubt("must_pass", text.partition(". Retry")[0].replace("The", "the", 1), "Retry the errors.")


def of_measure(measure: Measure, shared: Shared, min_coverage: float, tests: int) -> Json | None:
    if measure.kind == CUE_EFFECT:
        return None
    return _errors(measure, shared, min_coverage, tests) or _few_clusters(measure, tests)


def _errors(measure: Measure, shared: Shared, min_coverage: float, tests: int) -> Json | None:
    """An error is not a wrong answer, but an agent that fails where it would have been wrong must not pass."""
    name = measure.dimension
    scored = [(old, new) for old, new in shared if old.scores(name)]
    trials, unjudged = sum(len(new.trials) for _, new in scored), sum(new.unjudged(name) for _, new in scored)
    if not unjudged:
        return None
    hidden = False
    stale = [new for _, new in scored if new.stale]
    if measure.kind == "rate" and len(stale) < len(scored):
        good = float(measure.better == "higher")
        strict = paired_test(
            (
                old.cluster,
                sum(sign * case.scores(name).count(good) / len(case.trials) for sign, case in ((1, new), (-1, old))),
            )
            for old, new in scored
            if not new.stale
        )
        hidden = strict.difference < 0 and strict.p_value <= SIGNIFICANT / (1 if name == HEADLINE else tests)
    if not hidden and 1 - unjudged / trials < min_coverage and 2 * sum(len(c.trials) for c in stale) > unjudged:
        text = f"{counted(len(stale), 'case is', 'cases are')} stale, enough to hide a regression"
        advice = "Update the dataset with `create test-dataset --update`, and run both agents on it."
        return _doubt("stale", text, advice, cases=len(stale))
    if hidden or 1 - unjudged / trials < min_coverage:
        about = "" if name == HEADLINE else f" for {name}"
        text = f"{unjudged:,} of the candidate's {trials:,} trials went unjudged{about}, enough to hide a regression"
        return _doubt(
            "errors", text, "Retry its errors, and compare again.", name=measure.name, unjudged=unjudged, trials=trials
        )
    return None


def _few_clusters(measure: Measure, tests: int) -> Json | None:
    """Only clusters that changed can move the test, so a large fall in a few of them escapes it."""
    scores = [score for pair in measure.pairs for score in (*pair.before, *pair.after)]
    fall = measure.fall / (measure.span or max(scores) - min(scores) or 1) + 1e-9
    if fall < _LARGE_FALL or measure.test.agreement < _ONE_WAY:
        return None
    if fall < _COLLAPSE and trial_level_p((pair.before, pair.after) for pair in measure.pairs) > SIGNIFICANT / tests:
        return None
    sign = 1 if measure.better == "lower" else -1
    worse = [pair for pair in measure.pairs if (mean(pair.after) - mean(pair.before)) * sign > 0]
    clusters = len({pair.cluster for pair in worse})
    text = (
        f"{measure.name} got much worse in {counted(len(worse), 'case')}, but they come from only "
        f"{counted(clusters, 'passage or group', 'passages or groups')}, too few to test"
    )
    advice = "Read what broke, or use questions from more passages."
    return _doubt("few_clusters", text, advice, name=measure.name, cases=len(worse), clusters=clusters)
