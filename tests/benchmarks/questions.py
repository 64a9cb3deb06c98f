"""Measures key-free generation on folders of documents: how many questions, and how four plain agents score on them.

python tests/benchmarks/questions.py FOLDER... [--show 30 --seed N]
"""

import random
import tempfile
from pathlib import Path

import click

from lladar_core import create_test_dataset, evaluate
from lladar_core.toolkit import json_lines, publish


def in_a_sentence(row):
    template = "根據文件，答案是{}。" if row["question"].endswith("？") else "According to the documents, it is {}."
    return template.format(row["expected_answer"])


AGENTS = {
    "knows": lambda row: row["expected_answer"],
    "in a sentence": in_a_sentence,
    "does not know": lambda row: "I don't know.",
    "echoes": lambda row: row["question"],
}


def accuracy(rows, agent):
    with tempfile.TemporaryDirectory() as folder:
        responses = Path(folder, "responses.jsonl")
        publish({responses: json_lines(row | {"actual_response": agent(row)} for row in rows)})
        return evaluate(responses, model="none", verbose=False)["metrics"]["accuracy"]["value"]


@click.command(help=__doc__)
@click.argument("folders", nargs=-1)
@click.option("--show", default=0, help="Print this many questions from each folder, drawn at random, to be read.")
@click.option("--seed", default=0)
def main(folders, show, seed):
    for folder in folders:
        rows = create_test_dataset(folder, model="none", verbose=False, count=100, seed=seed)
        scores = ", ".join(f"{name} {accuracy(rows, agent):.0%}" for name, agent in AGENTS.items())
        click.echo(f"{Path(folder).name}: {len(rows)} questions; {scores}")
        for row in random.Random(seed).sample(rows, min(show, len(rows))):
            click.echo(f"  {row['question']} -> {row['expected_answer']}")


if __name__ == "__main__":
    main()
