"""The lines that `eval`, `check` and `compare` end with."""

from collections import Counter

from lladar_core import Evaluation, Json

from .wording import Wording

_FINDINGS_SHOWN = 3
_CHANGES_SHOWN = 5
_HOST_METRICS = {"accuracy", "coverage", "unsure_rate", "refusal_rate"}


def of_evaluation(evaluation: Evaluation, say: Wording) -> str:
    summary, metrics = evaluation["summary"], evaluation["metrics"]
    lines = [f"Accuracy: {say.metric(metrics['accuracy'])}"]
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
        f"  {name}: {say.metric(metric)}" for name, metric in metrics.items() if name not in (*_HOST_METRICS, *quiet)
    ]
    if metrics["accuracy"]["value"] is None:
        lines += [f"  {name}: {say.metric(a['rate'])}" for name, a in evaluation["aggregates"].items() if "rate" in a]
    if findings := evaluation["findings"]:
        kinds = Counter(finding["kind"] for finding in findings)
        lines.append("Findings: " + ", ".join(f"{count} {kind}" for kind, count in kinds.items()) + ".")
        lines += [f"  - {' '.join(finding['summary'].split())}" for finding in findings[:_FINDINGS_SHOWN]]
    return "\n".join(lines)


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
