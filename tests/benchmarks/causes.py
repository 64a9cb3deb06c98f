"""Plants faults in a BM25 retriever over folders of documents, and counts the causes that come out right.

    python tests/benchmarks/causes.py FOLDER...

What was retrieved is known from each chunk's place in its document, which the evaluation never sees. A trial that
got only a part of its evidence has no one right cause, and is left out.
"""

import json
import math
import random
import re
import sys
import tempfile
from collections import Counter
from pathlib import Path

from markdown_it import MarkdownIt

import lladar_core
from lladar_core import Reply, Retrieved, Target
from lladar_core.toolkit import open_context


def rendered(text):
    return re.sub(r"<[^>]*>", " ", MarkdownIt().enable("table").render(text)).replace("&quot;", '"')


STYLES = {
    "as written": lambda file, text: Retrieved(text),
    "rendered": lambda file, text: Retrieved(rendered(text)),
    "one line": lambda file, text: Retrieved(" ".join(re.sub(r"[*_`#|>]", "", text).lower().split())),
    "titled": lambda file, text: Retrieved(f"Source: {Path(file).stem}\n{text}"),
}
ANSWERS = {"misread": "It is 98,765 zebras.", "refused_with_evidence": "Sorry, I don't know."}


def words(text):
    return re.findall(r"[a-z]+|\d+", text.lower()) + re.findall(r"(?=([\u4e00-\u9fff]{2}))", text)


class Agent(Target):
    def __init__(self, documents, evidence, size, style):
        self.evidence, self.style, self.planted = evidence, style, {}
        step = size * 9 // 10
        self.chunks = [(d.file, n, d.text[n : n + size]) for d in documents for n in range(0, len(d.text), step)]
        self.counts = [Counter(words(text)) for _, _, text in self.chunks]
        self.holders = Counter(word for counts in self.counts for word in counts)

    def ranked(self, question):
        weights = {word: math.log(len(self.chunks) / n) for word in words(question) if (n := self.holders[word])}
        scores = [sum(w * c[word] / (c[word] + 1.2) for word, w in weights.items() if word in c) for c in self.counts]
        return [chunk for _, chunk in sorted(zip(scores, self.chunks, strict=True), reverse=True)]

    async def send(self, session, question):
        rng, (evidence, expected) = random.Random(question), self.evidence[question]
        fault = rng.choice(["unindexed", "outdated", *ANSWERS, *ANSWERS])

        def shared(chunk):
            file, start, text = chunk
            return file == evidence["file"] and max(
                min(start + len(text), evidence["end"]) - max(start, evidence["start"]), 0
            )

        chunks = [chunk for chunk in self.ranked(question) if not (fault == "unindexed" and shared(chunk))][:5]
        if fault == "outdated":
            chunks = [(file, start, text.replace(expected, "4321")) for file, start, text in chunks]
        answer = fault if fault in ANSWERS else "misread"
        if any(evidence["quote"] in text for _, _, text in chunks):
            self.planted[question] = answer
        elif not any(map(shared, chunks)) or any(evidence["quote"].replace(expected, "4321") in c[2] for c in chunks):
            self.planted[question] = "not_retrieved"
        return Reply(ANSWERS[answer], sources=tuple(self.style(file, text) for file, _, text in chunks))


def mistakes(folder, work):
    """For each trial with a known cause: None, or what went wrong."""
    dataset, responses = work / "dataset.jsonl", work / "responses.jsonl"
    quiet = {"model": "none", "force": True, "verbose": False}
    lladar_core.create_test_dataset(knowledge=folder, output=dataset, count=100, **quiet)
    entries = json.loads(Path(f"{dataset}.generation.json").read_text("utf-8"))["records"]
    records = (row.fields for row in lladar_core.read_rows(dataset))
    evidence = {r["question"]: (e["evidence"][0], r["expected_answer"]) for r, e in zip(records, entries, strict=True)}
    with open_context() as ctx:
        documents = ctx.plugin("loaders", "knowledge")([folder], ctx).documents
    for size in (300, 1000, 3000):
        for name, style in STYLES.items():
            agent = Agent(documents, evidence, size, style)
            lladar_core.run_agent(dataset, output=responses, answer=agent, repeats=1, **quiet)
            for item in lladar_core.evaluate(responses, **quiet)["items"]:
                if planted := agent.planted.get(item["question"]):
                    found = item["values"].get("cause")
                    yield (
                        None
                        if found == planted
                        else (size, name, planted, found, evidence[item["question"]][0]["quote"][:150])
                    )


if __name__ == "__main__":
    for folder in map(Path, sys.argv[1:]):
        with tempfile.TemporaryDirectory() as work:
            results = list(mistakes(folder, Path(work)))
        print(f"{folder.name}: {results.count(None) / len(results):.1%} of {len(results):,} causes are right")
        for mistake in list({mistake[-1]: mistake for mistake in results if mistake}.values())[:8]:
            print("   ", *map(repr, mistake))
