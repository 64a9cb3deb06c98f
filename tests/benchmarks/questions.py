"""Measures key-free generation on folders of documents, by the first 100 questions of each.

python tests/benchmarks/questions.py FOLDER... [--draw DIR --seed N]

With --draw, it also writes 30 questions from each folder, at random and with the text around their evidence, for a
person or a model to label.
"""

import json
import random
import shutil
import tempfile
from pathlib import Path

import click

from lladar_core import create_test_dataset, evaluate
from lladar_core.toolkit import json_lines, open_context, publish

AROUND = 600


def in_a_sentence(row):
    if row["question"].endswith("？"):
        return f"根據文件，答案是{row['expected_answer']}。"
    return f"According to the documents, the answer is: {row['expected_answer']}"


AGENTS = {
    "knows": lambda row: row["expected_answer"],
    "knows, in a sentence": in_a_sentence,
    "always yes": lambda row: "可以" if row["question"].endswith("？") else "Yes",
    "always no": lambda row: "不可以" if row["question"].endswith("？") else "No",
    "does not know": lambda row: "I don't know.",
    "echoes": lambda row: row["question"],
}


def generated(folder, seed, count=100):
    """Each row, with its record of evidence."""
    with tempfile.TemporaryDirectory() as scratch:
        output = Path(scratch, "d.jsonl")
        rows = create_test_dataset(folder, output=output, model="none", verbose=False, count=count, seed=seed)
        return list(zip(rows, json.loads(Path(f"{output}.generation.json").read_bytes())["records"], strict=True))


def accuracy(rows, agent):
    with tempfile.TemporaryDirectory() as scratch:
        responses = Path(scratch, "responses.jsonl")
        publish({responses: json_lines(row | {"actual_response": agent(row)} for row in rows)})
        return evaluate(responses, model="none", verbose=False)["metrics"]["accuracy"]["value"]


def recites(question, source, evidence):
    """Whether it has a whole title that its own evidence does not."""
    return source.title.lower() in question.lower() and source.title.lower() not in evidence["quote"].lower()


def replaced_by_a_new_file(folder, seed):
    with tempfile.TemporaryDirectory() as scratch:
        copy = shutil.copytree(folder, Path(scratch, "knowledge"))
        before = {row["question"] for row, _ in generated(copy, seed, count=50)}
        Path(copy, "sauna.md").write_text("# Sauna\n\nA sauna visit costs $4. Towel hire costs $2.\n")
        return len(before - {row["question"] for row, _ in generated(copy, seed, count=50)})


def for_labelling(row, record, sources):
    evidence = record["evidence"][0]
    source = sources[evidence["file"]]
    return {
        "question": row["question"],
        "expected_answer": row["expected_answer"],
        "document": source.title,
        "heading": evidence["heading"],
        "evidence": evidence["quote"],
        "context": source.text[max(0, evidence["start"] - AROUND) : evidence["end"] + AROUND],
    }


@click.command(help=__doc__)
@click.argument("folders", nargs=-1, type=click.Path(exists=True, path_type=Path))
@click.option("--draw", type=click.Path(path_type=Path))
@click.option("--seed", default=0)
def main(folders, draw, seed):
    for folder in folders:
        with open_context() as ctx:
            sources = {source.file: source for source in ctx.plugin("loaders", "knowledge")([folder], ctx).documents}
        made = generated(folder, seed)
        rows, quoted = [row for row, _ in made], [record["evidence"][0] for _, record in made]
        long = {file for file, source in sources.items() if len(source.text.split()) > 200}
        titled = sum(recites(row["question"], sources[e["file"]], e) for row, e in zip(rows, quoted, strict=True))
        figures = {
            "questions in all": len(generated(folder, seed, count=0)),
            "files over 200 words with a question": f"{len(long & {e['file'] for e in quoted})} of {len(long)}",
            "recite a title": f"{titled / len(rows):.0%}",
            "table cells": f"{sum(record['data']['rule'] == 'table' for _, record in made) / len(rows):.0%}",
            "of the first 50, replaced by a new file": replaced_by_a_new_file(folder, seed),
            **{name: f"{accuracy(rows, agent):.0%}" for name, agent in AGENTS.items()},
        }
        click.echo("\n  ".join([folder.name, *(f"{name}: {figure}" for name, figure in figures.items())]))
        if draw:
            drawn = random.Random(seed).sample(made, min(30, len(made)))
            publish({draw / f"draw-{folder.name}.jsonl": json_lines(for_labelling(*pair, sources) for pair in drawn)})


if __name__ == "__main__":
    main()
