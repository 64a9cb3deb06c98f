"""Tool checks against a benchmark's own reward.

    python tests/benchmarks/tool_checks.py TRACES.jsonl

Each line has `messages`, `reward` and `expected_calls`. Any other call of a tool that some line expects is a failure.
"""

import json
import sys
import tempfile
from pathlib import Path

import lladar_core

if __name__ == "__main__":
    rows = [json.loads(line) for line in Path(sys.argv[1]).read_text("utf-8").splitlines()]
    writing = sorted({call["name"] for row in rows for call in row["expected_calls"]})
    with tempfile.TemporaryDirectory() as folder:
        log = Path(folder, "log.jsonl")
        log.write_text("".join(json.dumps(row | {"checks": {"tools": row["expected_calls"]}}) + "\n" for row in rows))
        items = lladar_core.evaluate(log, model="none", checks={"no_other_tools": writing})["items"]
    agreed = sum(item["values"].get("checks") == bool(row["reward"]) for row, item in zip(rows, items, strict=True))
    print(f"The checks agree with the reward on {agreed} of {len(rows)} conversations.")
