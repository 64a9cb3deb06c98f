"""The few lines that a command ends with."""

from __future__ import annotations

from ..files.runs import RunRecord
from ..model import Json
from ..runtime.console import counted


def spending(usage: Json) -> str:
    if not usage["calls"] and not usage["cached"]:
        return ""
    tokens = "unknown" if usage["input_tokens"] is None else f"{usage['input_tokens'] + usage['output_tokens']:,}"
    calls = counted(usage["calls"], "call")
    return f"\nModel {usage['model']}: {calls}, {usage['cached']} from the cache; tokens: {tokens}."


def of_generation(counts: Json) -> str:
    groups = f" in {counts['groups']} groups" if counts["groups"] != counts["cases"] else ""
    skipped = sum(counts["skipped"].values())
    return f"{counted(counts['cases'], 'question')}{groups}" + (
        f" ({counted(skipped, 'candidate')} skipped)" if skipped else ""
    )


def of_run(record: RunRecord) -> str:
    counts = record["counts"]
    trials, cases = counted(counts["scheduled_trials"], "trial"), counted(counts["scheduled_records"], "case")
    text = f"{counts['ok']:,} of {trials} answered, on {cases}."
    if counts["execution_error"]:
        text += f"\nFirst error: {' '.join(str(record['first_error']).split())}\nAdd --retry-errors to ask those again."
    return text + spending(record["usage"])
