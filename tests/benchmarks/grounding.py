"""Grounding against people's ratings of faithfulness.

    python tests/benchmarks/grounding.py RATED.jsonl [--judge local]

Each line has `question`, `actual_response`, `sources`, and `faithfulness`: each rater's mark from 1 to 4.
"""

import argparse
import json
import random
import re
import statistics
import tempfile
from pathlib import Path

from sklearn.metrics import roc_auc_score

import lladar_core

FIGURE = re.compile(r"(?<![\w.,\[-])\d+(?![\w\]]|[.)] )")


def judged(rows, judge):
    with tempfile.TemporaryDirectory() as folder:
        log = Path(folder, "log.jsonl")
        fields = ("question", "actual_response", "sources")
        log.write_text("".join(json.dumps({name: row[name] for name in fields}) + "\n" for row in rows))
        return lladar_core.evaluate(log, output=Path(folder, "evaluation.json"), model="none", judge=judge)["items"]


def with_a_figure_changed(row, rng):
    figure = rng.choice(list(FIGURE.finditer(answer := row["actual_response"])))
    changed = str(int(figure[0]) + rng.choice([1, 2, 3, 7, 10])).zfill(len(figure[0]))
    return row | {"actual_response": answer[: figure.start()] + changed + answer[figure.end() :]}


def measure(path, judge):
    rows, rng = [json.loads(line) for line in path.read_text("utf-8").splitlines()], random.Random(0)
    best = [row for row in rows if min(row["faithfulness"]) == 4]
    changed = [with_a_figure_changed(r, rng) for r in best if FIGURE.search(r["actual_response"]) for _ in range(3)]
    values = [item["values"] for item in judged(rows + changed, judge)]
    faithful = [statistics.median(row["faithfulness"]) >= 3 for row in rows]
    rated = list(zip(rows, values, faithful, strict=False))
    scored = [(is_faithful, value["support"]) for _, value, is_faithful in rated if "support" in value]
    print(
        f"AUC of support, {len(scored)} answers that claim something: {roc_auc_score(*zip(*scored, strict=True)):.3f}"
    )
    print(
        f"AUC with the others counted as 1: {roc_auc_score(faithful, [v.get('support', 1) for _, v, _ in rated]):.3f}"
    )
    for name, group in {
        "rated 4 by all": [value for row, value, _ in rated if row in best],
        "the same with one figure changed": values[len(rows) :],
        "rated unfaithful": [value for _, value, is_faithful in rated if not is_faithful],
    }.items():
        print(f"grounded, of {len(group)} {name}: {statistics.fmean(value['grounded'] for value in group):.1%}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("path", type=Path)
    parser.add_argument("--judge", default="rules")
    measure(**vars(parser.parse_args()))
