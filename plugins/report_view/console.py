"""The lines that `eval` and `check` end with."""

from collections import Counter
from collections.abc import Iterator

from lladar_core import Evaluation, Json
from lladar_core.toolkit import counted

from .text import shortened
from .wording import Wording

_FINDINGS_SHOWN = 3
_LABELS_SHOWN = 6
_MANY_UNSURE = 0.25
_BETTER_JUDGES = {"rules": "with no key, add --judge local", "local": "use --judge model --model PROVIDER:NAME"}
_HOST_METRICS = {"accuracy", "coverage", "unsure_rate", "refusal_rate"}


def summary(evaluation: Evaluation, say: Wording) -> str:
    measures = list(_measures(evaluation, say))
    return "\n".join([*_headline(evaluation, say, bool(measures)), *measures, *_findings(evaluation["findings"])])


def _headline(evaluation: Evaluation, say: Wording, has_measures: bool) -> Iterator[str]:
    counts, metrics = evaluation["summary"], evaluation["metrics"]
    accuracy = f"Accuracy: {say.metric(metrics['accuracy'])}"
    if metrics["accuracy"]["value"] is not None:
        cases = counted(metrics["accuracy"]["denominator"] or 0, "case")
        yield f"{accuracy} on {cases}; {say.percent(metrics['unsure_rate']['value'] or 0)} of the verdicts are unsure."
    elif not has_measures:
        yield accuracy
    lost = [counted(counts["execution_error"], "agent error"), counted(counts["judge_error"], "judge error")]
    lost += [f"{counted(stale, 'trial')} of stale cases"] if (stale := counts.get("stale")) else []
    yield (
        f"Coverage: {say.percent(counts['coverage'])}, {counts['evaluated']:,} of "
        f"{counted(counts['scheduled_trials'], 'trial')} judged; {', '.join(lost)}."
    )
    if counts["accuracy_range"]:
        low, high = map(say.percent, counts["accuracy_range"])
        yield f"With the unjudged trials, accuracy could be {low} to {high}."
    judge = evaluation["evaluation_settings"].get("services", {}).get("Judges", {}).get("judge")
    if (metrics["unsure_rate"]["value"] or 0) > _MANY_UNSURE and judge in _BETTER_JUDGES:
        yield f"Many verdicts are unsure. For a better judge, {_BETTER_JUDGES[judge]}."
    if corrected := sum(bool(item.get("details", {}).get("corrected")) for item in evaluation["items"]):
        yield say("corrected_count", count=corrected)


def _measures(evaluation: Evaluation, say: Wording) -> Iterator[str]:
    """Under the names that `--fail-under` takes."""
    metrics = evaluation["metrics"]
    for name, figures in evaluation["aggregates"].items():
        coverage = figures.get("coverage") or {}
        in_headline = name in ("correct", "refused") and metrics["accuracy"]["value"] is not None
        if (figures["count"] or coverage.get("denominator")) and not in_headline:
            judged = f"; {say('own_coverage', counted=say.counted(figures['coverage']))}" if coverage else ""
            yield f"  {name}: {_aggregate(figures, say)}{judged}"
    for name, metric in metrics.items():
        if name not in _HOST_METRICS and (metric["value"] or not name.endswith("error_rate")):
            yield f"  {name}: {say.metric(metric)}"


def _aggregate(figures: Json, say: Wording) -> str:
    if not figures["count"]:
        return say("not_measured")
    if "rate" in figures:
        return say.metric(figures["rate"])
    if "distribution" in figures:
        labels = Counter[str](figures["distribution"]).most_common(_LABELS_SHOWN)
        return ", ".join(f"{count:,} {shortened(label, 40)}" for label, count in labels if count)
    mean = say.metric(figures["estimate"], share=False) if "estimate" in figures else say.value(figures["mean"])
    return f"mean {mean}"


def _findings(findings: list[Json]) -> Iterator[str]:
    causes = [finding for finding in findings if finding["kind"] == "cause"]
    if causes:
        yield "Causes:"
    for cause in causes:
        yield f"  - {cause['summary']}"
        if cause.get("advice"):
            yield f"    {cause['advice']}"
    if others := [finding for finding in findings if finding["kind"] != "cause"]:
        kinds = Counter(finding["kind"] for finding in others)
        yield "Findings: " + ", ".join(f"{count:,} {kind}" for kind, count in kinds.items()) + "."
        # What concerns the whole run comes first, and then one of each kind before a second of any.
        seen: Counter[str] = Counter()
        ranked = []
        for finding in others:
            seen[finding["kind"]] += 1
            if seen[finding["kind"]] <= _FINDINGS_SHOWN:
                ranked.append(("record_index" in finding, seen[finding["kind"]], " ".join(finding["summary"].split())))
        ranked.sort(key=lambda entry: entry[:2])
        yield from (f"  - {text}" for *_, text in ranked[: max(_FINDINGS_SHOWN, len(kinds))])
