"""Gives all the runs of a comparison the same corrections, so that a person's verdict is not taken for a change."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping

from lladar_core import Evaluation
from lladar_core.services.corrections import Corrections
from lladar_core.toolkit import HEADLINE

SERVICE, SKILL = "Corrections", "eval-corrections"
Verdicts = Mapping[str, bool | None]
"""By key. None takes a case out of the score."""


def verdicts_of(evaluation: Evaluation) -> Verdicts:
    verdicts: Verdicts = evaluation["evaluation_settings"].get("services", {}).get(SERVICE, {}).get("verdicts", {})
    return verdicts


def corrected(evaluation: Evaluation, verdicts: Verdicts, corrections: Corrections) -> Evaluation:
    """A copy, in which what a comparison reads is as it would be had it been judged with these corrections."""
    scorable = evaluation["aggregates"].get(HEADLINE, {}).get("type") == "boolean"
    seconds = evaluation["usage"]["target"].get("item_seconds") or [None] * len(evaluation["items"])
    items, durations, gained = [], [], Counter[int]()
    for item, duration in zip(evaluation["items"], seconds, strict=False):
        case, answer = (item["question"], item["expected_answer"]), item["actual_response"]
        if corrections.key(*case) in verdicts:
            continue
        answered = item["status"] in ("evaluated", "judge_error") and answer is not None
        verdict = verdicts.get(corrections.key(*case, answer)) if scorable and answered else None
        if verdict is not None and (HEADLINE in item["values"] or item["status"] == "judge_error"):
            gained[item["record_index"]] += HEADLINE not in item["values"]
            item = item.copy()
            item.update({"status": "evaluated", "values": item["values"] | {HEADLINE: verdict}, "unsure": False})
        items.append(item)
        durations.append(duration)
    kept, copy = {item["record_index"] for item in items}, evaluation.copy()
    copy["items"], copy["cases"] = items, [case.copy() for case in evaluation["cases"] if case["record_index"] in kept]
    for entry in copy["cases"]:
        entry["judged"] += gained[entry["record_index"]]
    copy["usage"] = evaluation["usage"] | {"target": {"item_seconds": durations}}
    if judged := [item for item in items if HEADLINE in item["values"]]:
        unsure = evaluation["metrics"]["unsure_rate"].copy()
        unsure["value"] = sum(bool(item.get("unsure")) for item in judged) / len(judged)
        copy["metrics"] = evaluation["metrics"] | {"unsure_rate": unsure}
    return copy
