"""A generator that asks about every figure, so that these tests do not depend on how a bundled one words things."""

import re

from lladar_core import Case, Evidence, Group, create_test_dataset, hookimpl, run_agent
from support import read_jsonl, write


class Figures:
    """Its quote is the figure and the word before it, which is less than the sentence."""

    @hookimpl
    def lladar_generate(self, sources):
        for source in sources.documents:
            for passage in source.passages:
                for found in re.finditer(r"(\w+) (?:\| )?(\$\d+)", passage.text):
                    start, end = (passage.start + offset for offset in found.span())
                    evidence = Evidence(source.file, passage.heading, start, end, found[0])
                    question = f"How much, under {' '.join(passage.heading[-1:])}, after {found[1]}?"
                    yield Group([Case(question, found[2], evidence=(evidence,))])


def save(files):
    for name, text in files.items():
        write(f"docs/{name}", text) if text is not None else write(f"docs/{name}", "").unlink()


def generate(files, **options):
    save(files)
    return create_test_dataset("docs", output="d.jsonl", skill=Figures(), verbose=False, **options)


def checked(dataset="d.jsonl", **options):
    """The run record, and each case's metadata with its expected answer."""
    record = run_agent(dataset, "r.jsonl", answer=lambda _: "$40", repeats=1, force=True, verbose=False, **options)
    pairs = zip(read_jsonl("r.jsonl"), read_jsonl("r.jsonl.cases.jsonl"), strict=True)
    return record, [row | case for row, case in pairs]


def stale(dataset="d.jsonl", **options):
    return [case["expected_answer"] for case in checked(dataset, **options)[1] if "stale" in case]
