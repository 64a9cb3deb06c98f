"""The lines that say what a command made, asked and spent."""

import json

from lladar_core import Json
from lladar_core.services.tabulation import RunRecord
from lladar_core.toolkit import counted, shortened

_QUESTIONS_SHOWN = 5


def spending(usage: Json) -> str:
    if not usage["calls"] and not usage["cached"]:
        return ""
    tokens = "unknown" if usage["input_tokens"] is None else f"{usage['input_tokens'] + usage['output_tokens']:,}"
    calls = counted(usage["calls"], "call")
    return f"\nModel {usage['model']}: {calls}, {usage['cached']} from the cache; tokens: {tokens}."


def of_generation(counts: Json) -> str:
    groups = f" in {counts['groups']} groups" if counts["groups"] != counts["cases"] else ""
    skipped = sum(counts["skipped"].values())
    left_out = f" ({counted(skipped, 'candidate')} skipped)" if skipped else ""
    return counted(counts["cases"], "question") + groups + left_out


def of_run(record: RunRecord) -> str:
    counts = record["counts"]
    trials, cases = counted(counts["scheduled_trials"], "trial"), counted(counts["scheduled_records"], "case")
    text = f"{counts['ok']:,} of {trials} answered, on {cases}."
    if counts["execution_error"]:
        text += f"\nFirst error: {' '.join(str(record['first_error']).split())}\nAdd --retry-errors to ask those again."
    return text + spending(record["usage"])


def of_plan(record: RunRecord) -> str:
    counts = record["counts"]
    questions = list(dict.fromkeys(record["questions"]))[:_QUESTIONS_SHOWN]
    return "\n".join(
        [
            f"Would ask {counted(counts['scheduled_trials'], 'trial')} on {counts['scheduled_records']:,} of "
            f"{counted(counts['records'], 'case')} in the first round. Nothing was asked or written.",
            f"Target: {json.dumps(record['target'], ensure_ascii=False)}",
            *(f"  - {shortened(question)}" for question in questions),
            "Next: the same command without --dry-run",
        ]
    )
