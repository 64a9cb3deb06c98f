"""A run with sources loses nothing when it is killed."""

import os
import random
from pathlib import Path

import pytest

from support import lladar, read_jsonl, spawn, wait_until, write, write_records

AGENT = """
def answer(q):
    with open("asked.txt", "a") as log:
        log.write(".")
    passages = [{"text": f"Passage {n} on {q}: 押金 " * 400, "uri": f"{q}.md", "score": 1 / n} for n in (1, 2, 3)]
    return {"answer": f"On {q}.", "sources": passages, "tool_calls": [{"name": "search", "arguments": {"q": q}}]}
"""


def files(folder):
    trials = [row | {"duration_seconds": 0} for row in read_jsonl(f"{folder}/r.jsonl.trials.jsonl")]
    return trials, {path.name: path.read_bytes() for path in Path(folder).iterdir() if "trials" not in path.name}


@pytest.mark.skipif(os.name == "nt", reason="each trial loads the agent, which is slow")
def test_a_run_with_sources_that_is_killed_at_random_gives_the_files_of_an_unbroken_one():
    write("bot.py", AGENT)
    write_records("d.jsonl", [(f"q{number}", "A") for number in range(30)])
    command = ("run-agent", "d.jsonl", "--target", "python:bot.py:answer", "--concurrency", 2, "--output")
    lladar(*command, "whole/r.jsonl")
    asked = write("asked.txt", "")
    for count in sorted(random.Random(20).sample(range(5, 60), 3)):
        process = spawn(*command, "broken/r.jsonl", *["--resume"] * bool(asked.read_text()))
        wait_until(lambda count=count: asked.stat().st_size >= count)
        process.kill()
        process.communicate()
        assert not Path("broken/r.jsonl").exists()
    lladar(*command, "broken/r.jsonl", "--resume")
    assert files("broken") == files("whole")
    assert len(files("broken")[0][-1]["sources"]) == 3
    assert 90 <= asked.stat().st_size <= 90 + 3 * 2
