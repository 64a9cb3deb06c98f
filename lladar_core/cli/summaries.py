"""The few lines that a command ends with."""

from __future__ import annotations

from collections import Counter

from ..files.evaluations import Evaluation, Figure
from ..files.runs import RunRecord
from ..model import Json

_FINDINGS_SHOWN = 3
_CHANGES_SHOWN = 5
_HOST_METRICS = {"accuracy", "coverage", "unsure_rate", "refusal_rate"}


def percent(metric: Figure) -> str:
    if metric["value"] is None:
        return f"undefined ({metric['reason']})"
    interval = "" if metric["low"] is None else f" (95% interval {metric['low']:.1%} to {metric['high']:.1%})"
    return f"{metric['value']:.1%}{interval}"


def spending(usage: Json) -> str:
    if not usage["calls"] and not usage["cached"]:
        return ""
    tokens = "unknown" if usage["input_tokens"] is None else f"{usage['input_tokens'] + usage['output_tokens']:,}"
    return f"\nModel {usage['model']}: {usage['calls']} call(s), {usage['cached']} from the cache; tokens: {tokens}."


def of_generation(counts: Json) -> str:
    groups = f" in {counts['groups']} groups" if counts["groups"] != counts["cases"] else ""
    skipped = sum(counts["skipped"].values())
    return f"{counts['cases']} question(s){groups}" + (f" ({skipped} candidate(s) skipped)" if skipped else "")


def of_run(record: RunRecord) -> str:
    counts = record["counts"]
    text = (
        f"{counts['ok']} of {counts['scheduled_trials']} trial(s) answered, on {counts['scheduled_records']} case(s)."
    )
    if counts["execution_error"]:
        text += f"\nFirst error: {' '.join(str(record['first_error']).split())}\nAdd --retry-errors to ask those again."
    return text + spending(record["usage"])


def of_evaluation(evaluation: Evaluation) -> str:
    summary, metrics = evaluation["summary"], evaluation["metrics"]
    lines = [f"Accuracy: {percent(metrics['accuracy'])}"]
    if metrics["accuracy"]["value"] is not None:
        unsure = metrics["unsure_rate"]["value"]
        lines[0] += f" on {metrics['accuracy']['denominator']} case(s); {unsure:.1%} of the verdicts are unsure."
    elif metrics.keys() - _HOST_METRICS:
        lines.clear()  # The method has measures of its own in place of accuracy.
    lines.append(
        f"Coverage: {summary['coverage']:.1%}, {summary['evaluated']} of {summary['scheduled_trials']} trial(s) judged;"
        f" {summary['execution_error']} target error(s), {summary['judge_error']} judge error(s)."
    )
    if summary["accuracy_range"]:
        lines.append("With the unjudged trials, accuracy could be {:.1%} to {:.1%}.".format(*summary["accuracy_range"]))
    quiet = [name for name, metric in metrics.items() if name.endswith("error_rate") and not metric["value"]]
    lines += [
        f"  {name}: {percent(metric)}" for name, metric in metrics.items() if name not in (*_HOST_METRICS, *quiet)
    ]
    if metrics["accuracy"]["value"] is None:
        lines += [f"  {name}: {percent(a['rate'])}" for name, a in evaluation["aggregates"].items() if "rate" in a]
    if findings := evaluation["findings"]:
        kinds = Counter(finding["kind"] for finding in findings)
        lines.append("Findings: " + ", ".join(f"{count} {kind}" for kind, count in kinds.items()) + ".")
        lines += [f"  - {' '.join(finding['summary'].split())}" for finding in findings[:_FINDINGS_SHOWN]]
    return "\n".join(lines) + spending(evaluation["usage"])


def of_comparison(comparison: Json) -> str:
    lines = [comparison["summary"], *(f"Warning: {warning}" for warning in comparison["warnings"])]
    for kind in ("broken", "fixed"):
        changes = comparison[kind]
        more = f", of which the first {_CHANGES_SHOWN}" if len(changes) > _CHANGES_SHOWN else ""
        lines += [f"{kind.capitalize()}: {len(changes)} case(s){more}"] if changes else []
        for change in changes[:_CHANGES_SHOWN]:
            now = f"(error) {change['candidate_error']}" if change["candidate_error"] else change["candidate_answer"]
            lines.append(f"  - {one_line(change['question'])}\n    expected:  {one_line(change['expected_answer'])}")
            lines.append(f"    baseline:  {one_line(change['baseline_answer'])}\n    candidate: {one_line(now)}")
    return "\n".join(lines)


def one_line(text: str) -> str:
    line = " ".join(text.split())
    return line if len(line) <= 110 else line[:109] + "…"
