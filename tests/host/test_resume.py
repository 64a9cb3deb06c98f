"""No finished work is lost, and no output is half written."""

import asyncio
import json
import random
import resource
import threading
from collections import Counter
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from lladar_core import LladarError, run_agent
from lladar_core.files.journal import Journal
from support import assert_fits, lladar, read_json, read_jsonl, serve, spawn, wait_until, write, write_records


def dataset(count):
    return write_records("d.jsonl", [(f"q{number}", "A") for number in range(count)])


def files(folder):
    trials = [row | {"duration_seconds": 0} for row in read_jsonl(f"{folder}/r.jsonl.trials.jsonl")]
    others = {path.name: path.read_bytes() for path in Path(folder).iterdir() if "trials" not in path.name}
    return trials, others


def test_a_run_killed_twice_gives_the_files_of_an_unbroken_one():
    dataset(60)
    victim, kill_at = [], random.Random(5).sample(range(190, 340), 2)

    def respond(request):
        if len(server.requests) >= min(kill_at, default=10**6) and victim:
            kill_at.remove(min(kill_at))
            victim.pop().kill()
        return request.json["question"].upper()

    with serve(respond) as server:
        command = ("run-agent", "d.jsonl", "--target", server.url, "--concurrency", 4, "--output")
        lladar(*command, "whole/r.jsonl")
        for flags in [(), ("--resume",)]:
            victim.append(process := spawn(*command, "broken/r.jsonl", *flags))
            process.communicate()
            assert process.returncode == -9
            assert not Path("broken/r.jsonl").exists()
            for line in Path("broken/r.jsonl.journal").read_text().split("\n")[:3]:
                assert_fits(json.loads(line), "journal")
            with Path("broken/r.jsonl.journal").open("a") as journal:
                journal.write('{"kind":"tri')
        assert "--resume" in lladar(*command, "broken/r.jsonl", code=2).stderr
        lladar(*command, "broken/r.jsonl", "--resume", "--concurrency", 9)
    assert files("broken") == files("whole")
    assert len(server.requests) <= 2 * 180 + 2 * 4


def test_an_evaluation_killed_midway_pays_again_only_for_what_was_in_flight(scripted):
    write_records("r.jsonl", [(f"Why {n}?", "it is closed", f"nobody works there {n}") for n in range(30)])
    victim = []

    def judge(prompt, schema):
        if len(model.prompts) >= 12 and victim:
            victim.pop().kill()
        return {name: {"boolean": False}.get(field.get("type"), "x") for name, field in schema["properties"].items()}

    model = scripted(judge)
    victim.append(process := spawn("eval", "r.jsonl", "--concurrency", 2))
    process.communicate()
    assert not Path("evaluation.json").exists()
    lladar("eval", "r.jsonl", "--resume")
    assert read_json("evaluation.json")["summary"]["evaluated"] == 30
    assert len(model.prompts) <= 32


def test_a_changed_input_is_refused_by_name():
    dataset(3)
    replies = iter(["A", (429, "", {"Retry-After": "9999"})])
    with serve(lambda _: next(replies)) as server:
        command = ("run-agent", "d.jsonl", "--target", server.url, "--concurrency", 1)
        lladar(*command, code=4)
        assert "repeats" in lladar(*command, "--resume", "--repeats", 2, code=2).stderr
        dataset(4)
        assert "dataset" in lladar(*command, "--resume", code=2).stderr


def test_retry_errors_asks_the_failed_trials_alone():
    dataset(5)
    heard = Counter()

    def flaky(question):
        heard[question] += 1
        if question == "q2" and heard[question] <= 2:
            raise RuntimeError("hiccup")
        return "A"

    assert run_agent("d.jsonl", "r.jsonl", answer=flaky, concurrency=1)["counts"]["execution_error"] == 2
    assert run_agent("d.jsonl", "r.jsonl", answer=flaky, retry_errors=True)["counts"]["ok"] == 15
    assert heard == {"q0": 3, "q1": 3, "q2": 5, "q3": 3, "q4": 3}


def test_two_runs_cannot_share_an_output():
    dataset(1)
    release = threading.Event()
    with serve(lambda _: release.wait(60) and "A") as server:
        first = spawn("run-agent", "d.jsonl", "--target", server.url)
        wait_until(lambda: server.requests)
        assert "Another command" in lladar("run-agent", "d.jsonl", "--target", server.url, "--force", code=2).stderr
        release.set()
        first.communicate()
    assert (first.returncode, len(server.requests)) == (0, 3)


@pytest.mark.parametrize("room", [3000, 9000])
def test_a_full_disk_loses_nothing(room):
    write_records("d.jsonl", [(f"q{number} " + "long " * 40, "A") for number in range(40)])
    with serve(lambda _: "A") as server:
        command = ("run-agent", "d.jsonl", "--target", server.url, "--repeats", 1, "--concurrency", 1)
        process = spawn(*command, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (room, room)))
        message = process.communicate()[1]
        assert process.returncode == 4
        assert "Free some space" in message
        assert "--resume" in message
        assert {path.name for path in Path().iterdir()} == {"d.jsonl", "responses.jsonl.journal"}
        lladar(*command, "--resume")
    assert len(read_jsonl("responses.jsonl")) == 40
    assert len(server.requests) <= 41


def test_a_dry_run_asks_and_writes_nothing():
    dataset(4)
    with serve(lambda _: "A") as server:
        assert "12 trials" in lladar("run-agent", "d.jsonl", "--target", server.url, "--dry-run").stdout
    assert not server.requests
    assert [path.name for path in Path().iterdir()] == ["d.jsonl"]


def test_the_api_works_inside_a_running_event_loop():
    async def answer(question):
        await asyncio.sleep(0)
        return question

    async def notebook():
        return run_agent(dataset(2), "r.jsonl", answer=answer)

    assert asyncio.run(notebook())["counts"]["ok"] == 6


@settings(derandomize=True, database=None, deadline=None, max_examples=80)
@given(values=st.lists(st.text(), min_size=1, max_size=6), share=st.floats(0, 1))
def test_a_journal_cut_anywhere_gives_back_every_whole_entry(tmp_path_factory, values, share):
    path = tmp_path_factory.mktemp("journal") / "j"

    def reopened(*added):
        journal = Journal(path)
        journal.begin({"seed": 0}, resume=True)
        for value in added:
            journal.append("entry", "", value)
        journal.close()
        return [value for _, value in journal.take("entry")]

    reopened(*values)
    kept = path.read_bytes()[: int(share * path.stat().st_size)]
    path.write_bytes(kept)
    whole = values[: max(kept.count(b"\n") - 1, 0)]
    assert reopened("more") == whole
    assert reopened() == [*whole, "more"]


def finished_run():
    run_agent(dataset(2), "r.jsonl", answer=str, verbose=False)


def test_continuing_a_run_does_not_undo_an_edit():
    finished_run()
    edited = write_records("r.jsonl", [("q0", "A", "mine"), ("q1", "A", "q1")]).read_text()
    with pytest.raises(LladarError, match="were edited"):
        run_agent("d.jsonl", "r.jsonl", answer=str, retry_errors=True)
    assert Path("r.jsonl").read_text() == edited


def test_resuming_does_not_replace_a_dataset_that_was_not_generated():
    mine = dataset(1).read_text()
    write("kb.md", "# Rooms\n\nThe deposit for the oak room is $19.")
    lladar("create", "test-dataset", "--knowledge", "kb.md", "--output", "d.jsonl", "--resume", code=2)
    assert Path("d.jsonl").read_text() == mine


def test_a_forced_command_with_bad_input_leaves_the_finished_output_finished():
    finished_run()
    before = sorted(Path().glob("r.*"))
    write("bot.py", "import absent")
    lladar("run-agent", "d.jsonl", "--target", "python:bot.py:answer", "--output", "r.jsonl", "--force", code=2)
    assert sorted(Path().glob("r.*")) == before


@pytest.mark.parametrize(("output", "cause"), [("r.jsonl.trials.jsonl", "is an input"), (".", "is a directory")])
def test_an_impossible_output(output, cause):
    finished_run()
    assert cause in lladar("eval", "r.jsonl", "--output", output, "--force", code=2).stderr


def test_a_damaged_sidecar_is_named():
    finished_run()
    write("r.jsonl.run.json", json.dumps(read_json("r.jsonl.run.json") | {"warnings": None}))
    assert "run.json: warnings" in lladar("eval", "r.jsonl", code=2).stderr
    write("d.jsonl.generation.json", '{"schema_version": 1, "records": null}')
    assert "generation.json" in lladar("run-agent", "d.jsonl", "--target", "command:echo A", code=2).stderr


@pytest.mark.parametrize("failure", [SystemExit, asyncio.CancelledError, TimeoutError])
@pytest.mark.parametrize("asynchronous", [False, True])
def test_whatever_a_function_raises_fails_its_trial_alone(failure, asynchronous):
    def answer(question):
        if question == "q1":
            raise failure
        return question

    async def answer_later(question):
        return answer(question)

    record = run_agent(dataset(2), "r.jsonl", answer=answer_later if asynchronous else answer, repeats=1, timeout=20)
    assert record["counts"]["ok"] == 1
    assert failure.__name__ in record["first_error"]
