"""What the model may see of an evaluation: the same few kilobytes, however many records it has."""

from dataclasses import dataclass
from typing import Any

from lladar_core import Json

_MOST_ROWS = 10
_LONGEST_TEXT = 400
_COUNTS = ("records", "scheduled_trials", "evaluated", "execution_error", "judge_error", "unsure", "outcomes")


@dataclass(frozen=True)
class Facts:
    measured: Json
    examples: list[Json]
    """The words of the dataset and the agent, where a figure is a quotation and not a result."""


def facts_of(evaluation: Json) -> Facts:
    summary = evaluation["summary"]
    measured = {
        "counts": {name: summary[name] for name in _COUNTS},
        "accuracy_that_the_unjudged_trials_allow": [_percent(end) for end in summary["accuracy_range"] or ()],
        "metrics": evaluation["metrics"],
        "dimensions": {name: _aggregate(figures) for name, figures in evaluation["aggregates"].items()},
        "stability": evaluation["stability"],
        "accuracy_worst_first_by": evaluation["breakdowns"],
        "findings": [finding for finding in evaluation["findings"] if "record_index" not in finding],
        "tables": evaluation["tables"],
        "notes": evaluation["notes"],
        "warnings": evaluation["warnings"],
        "against_the_baseline": _comparison(evaluation["comparison"]) if "comparison" in evaluation else None,
    }
    return Facts(_shown({name: value for name, value in measured.items() if value}), _shown(_examples(evaluation)))


def _aggregate(figures: Json) -> Json:
    shares = _percents(figures.get("shares", {}))
    return figures | ({"shares": shares} if shares else {})


def _comparison(comparison: Json) -> Json:
    """Runs that are not judged right or wrong have no accuracy, and no difference in it."""
    accuracies = {name: comparison[name] for name in ("baseline_accuracy", "candidate_accuracy")}
    return {
        **{name: comparison[name] for name in ("verdict", "summary", "paired_cases", "p_value", "warnings")},
        **_percents(accuracies),
        **{f"{name}_cases": len(comparison[name]) for name in ("broken", "fixed")},
        "difference": _percents(comparison["difference"] or {}),
    }


def _examples(evaluation: Json) -> list[Json]:
    """One trial of each record that is wrong, unjudged or unsure. With no right answers, any record is telling."""

    def concern(item: Json) -> tuple[bool, bool, bool]:
        return item["values"].get("correct") is not False, item["status"] == "evaluated", not item.get("unsure")

    by_record: dict[int, Json] = {}
    for item in sorted(evaluation["items"], key=concern):
        if item["values"].get("correct") is not True or item.get("unsure"):
            by_record.setdefault(item["record_index"], item)
    outcomes = {case["record_index"]: case["outcome"] for case in evaluation["cases"]}
    fields = ("record_index", "question", "expected_answer", "actual_response", "status", "values", "unsure", "reason")
    return [{name: item.get(name) for name in fields} | {"outcome": outcomes.get(i)} for i, item in by_record.items()]


def _shown(value: Any) -> Any:
    if isinstance(value, dict):
        is_metric = value.keys() >= {"value", "low", "high", "denominator"}
        return _metric(value) if is_metric else {name: _shown(part) for name, part in value.items()}
    if isinstance(value, list):
        return [_shown(part) for part in value[:_MOST_ROWS]] + ["(and more)"] * (len(value) > _MOST_ROWS)
    if isinstance(value, str) and len(value) > _LONGEST_TEXT:
        return value[:_LONGEST_TEXT] + "…"
    return float(f"{value:.6g}") if isinstance(value, float) else value


def _metric(metric: Json) -> str:
    if metric["value"] is None:
        return f"undefined: {metric.get('reason')}"
    text = _percent(metric["value"])
    if metric["low"] is not None and metric["high"] is not None:
        text += f", 95% interval {_percent(metric['low'])} to {_percent(metric['high'])}"
    if metric["numerator"] is not None and metric["denominator"] is not None:
        text += f", {round(metric['numerator'], 2):.12g} of {metric['denominator']}"
    return text


def _percents(shares: Json) -> dict[str, str]:
    return {name: _percent(share) for name, share in shares.items() if share is not None}


def _percent(share: float) -> str:
    return f"{round(100 * share, 2):g}%"
