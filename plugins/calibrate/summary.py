"""A calibration, for the terminal."""

from lladar_core import Json, Metric
from lladar_core.toolkit import counted

_CASES_OF_A_KIND = 3
_ROWS = {
    "accuracy": ("Accuracy", "verdicts agree with the label"),
    "false_pass_rate": ("False passes", "answers labelled wrong"),
    "false_fail_rate": ("False fails", "answers labelled right"),
    "unsure_rate": ("Unsure", "verdicts"),
    "accuracy_when_sure": ("  when sure", "agree"),
    "accuracy_when_unsure": ("  when unsure", "agree"),
}


def summarize(calibration: Json) -> str:
    counts, settings, metrics = calibration["summary"], calibration["evaluation_settings"], calibration["metrics"]
    judge = " + ".join(skill["name"] for skill in settings["skills"] if not skill.get("borrowed"))
    model = settings["services"].get("Entailment", {}).get("model") or settings["model"]
    lines = [
        f"{judge} (model: {model}) judged {counts['judged']:,} of {counted(counts['labelled'], 'labelled answer')}."
    ]
    lines += [f"  {'Kappa':14}{_figure(metrics['kappa'], '.3f')}"]
    lines += [f"  {title:14}{_figure(metrics[name], '.1%', of)}" for name, (title, of) in _ROWS.items()]
    apart = {
        "judge_error": counted(counts["judge_error"], "judge error"),
        "unscored": f"{counts['unscored']:,} not scored by this judge",
        "unlabelled": f"{counted(counts['unlabelled'], 'row')} with no label or answer",
    }
    if left_out := [words for name, words in apart.items() if counts[name]]:
        lines.append(f"Left out of the figures: {', '.join(left_out)}.")
    lines += [
        f"First judge error, line {error['line']}: {error['reason']}" for error in calibration["judge_errors"][:1]
    ]
    for kind, title in (("false_pass", "Worst false passes:"), ("false_fail", "Worst false fails:")):
        cases = [case for case in calibration["worst_cases"] if case["kind"] == kind][:_CASES_OF_A_KIND]
        lines += ["", title, *map(_case, cases)] if cases else []
    return "\n".join(lines)


def _figure(metric: Metric, style: str, of: str = "") -> str:
    if metric.value is None:
        return f"undefined: {metric.reason}"
    interval = "" if metric.low is None else f"(95% interval {metric.low:{style}} to {metric.high:{style}})"
    count = f"{metric.numerator:,} of {metric.denominator:,} {of}" if of else ""
    return f"{metric.value:>6{style}}  {interval:32}{count}".rstrip()


def _case(case: Json) -> str:
    parts = {
        f"line {case['line']}": case["question"],
        "  expected": " | ".join([case["expected_answer"], *case["also_accepted"]]),
        "  answer": case["actual_response"],
        "  judge": case["reason"],
    }
    flat = {name: " ".join(text.split()) for name, text in parts.items()}
    return "\n".join(f"  {name:12}{text[:100]}{'...' if text[100:] else ''}" for name, text in flat.items())
