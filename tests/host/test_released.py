"""tests/released holds files as release 0.1.0 wrote them. Each must open, whole, for ever: never regenerate them."""

import os
import shutil
import subprocess
import sys
import tarfile
from pathlib import Path

import pytest

import lladar_core
from lladar_core.toolkit import digest, read_evaluation
from support import ROOT, assert_fits, lladar, read_json, read_jsonl, write, write_records


@pytest.fixture(autouse=True)
def _released(_isolated):
    shutil.copytree(ROOT / "tests/released", ".", dirs_exist_ok=True)
    with tarfile.open("demo.tar.xz") as archive:
        for member in filter(tarfile.TarInfo.isfile, archive):
            write(member.name, archive.extractfile(member).read().decode())


def said(evaluation):
    return [
        (item["record_index"], item["trial"], item["question"], item["actual_response"]) for item in evaluation["items"]
    ]


@pytest.mark.parametrize("prefix", ["", "cue-"])
def test_the_demos_answers_are_judged_again_with_all_their_trials_and_evidence(prefix):
    old = read_json(f"demo/{prefix}evaluation.json")
    assert read_evaluation(f"demo/{prefix}evaluation.json") == old
    new = lladar_core.evaluate(f"demo/{prefix}responses.jsonl")
    assert said(new) == said(old)
    for name in ("id", "cluster", "evidence", "facets", "outcome"):
        assert [case.get(name) for case in new["cases"]] == [case.get(name) for case in old["cases"]]
    assert {finding["kind"] for finding in new["findings"]} <= {finding["kind"] for finding in old["findings"]}
    assert ("cue_effect" in {finding["kind"] for finding in new["findings"]}) == bool(prefix)


@pytest.mark.parametrize("suffix", ["md", "html", "xml", "csv"])
def test_the_demos_evaluation_is_reported(suffix):
    lladar("report", "demo/evaluation.json", "--baseline", "demo/evaluation.json", "--output", f"report.{suffix}")
    assert "notice period for cancelling" in Path(f"report.{suffix}").read_text("utf-8")


def test_the_demos_dataset_and_probes_are_asked_again_and_compared_with_its_evaluation():
    agent = ("--target", "python:demo/agent.py:answer", "--concurrency", 1, "--repeats", 1)
    lladar("run-agent", "demo/dataset.jsonl", *agent)
    assert read_jsonl("responses.jsonl.cases.jsonl") == read_jsonl("demo/responses.jsonl.cases.jsonl")
    lladar("run-agent", "demo/cue-dataset.jsonl", *agent, "--output", "cues.jsonl")
    assert len(read_jsonl("cues.jsonl")) == len(read_jsonl("demo/cue-responses.jsonl"))

    lladar("eval", "demo/responses.jsonl")
    result = lladar("compare", "demo/evaluation.json", "evaluation.json", "--output", "new.json", code=4)
    assert "cue_effect, and the candidate was not tested for it" in result.stderr
    assert (read_json("new.json")["paired_cases"], read_json("new.json")["broken"]) == (33, [])


def test_a_comparison_fits_its_schema_and_is_reported():
    assert_fits(comparison := read_json("comparison.json"), "comparison")
    for name in ("report.md", "report.html"):
        lladar_core.create_report(read_json("demo/evaluation.json") | {"comparison": comparison}, name)
        assert "No detectable change" in Path(name).read_text("utf-8")


def test_a_half_finished_run_is_resumed():
    os.chdir("unfinished")
    lladar("run-agent", "dataset.jsonl", "--target", "python:agent.py:answer", "--repeats", 1, "--resume")
    assert sorted(Path("asked.txt").read_text().splitlines()) == [f"What is {n} + 1?" for n in (3, 4, 5)]
    assert [row["actual_response"] for row in read_jsonl("responses.jsonl")] == list("123456")


def test_a_config():
    write("knowledge/fees.md", "# Riverside Library\n\nA book loan lasts 21 days.\n")
    lladar("create", "test-dataset", "--config", "config.toml", "--skill", "extractive-qa", "--output", "d.jsonl")
    assert "21 days" in [row["expected_answer"] for row in read_jsonl("d.jsonl")]


def test_a_situation_and_its_transcripts():
    os.chdir("situation")
    old = read_jsonl("transcripts.jsonl")
    situation = ("--situation-config", "situation.json")
    lladar("eval", "transcripts.jsonl", *situation)
    assert [[message["content"] for message in item["messages"]] for item in read_json("evaluation.json")["items"]] == [
        [text for turn in row["turns"] for text in (turn["message"], turn["output"])] for row in old
    ]
    lladar("run-agent", *situation, "--target", "python:../project/bot/app.py:answer", "--no-require-memory")
    assert [row["turns"] for row in read_jsonl("responses.jsonl")] == [row["turns"] for row in old]


def test_an_adapter():
    os.chdir("project")
    [saved] = Path(".lladar/adapters").iterdir()
    saved = saved.rename(saved.with_name(f"bot-{digest(str(Path('bot').resolve()))[:8]}.json"))  # named by its place
    adapter = read_json(saved)
    assert "Saved the adapter" not in lladar("run-agent", "dataset.jsonl", "--project", "bot", "--repeats", 1).stderr
    assert read_jsonl("responses.jsonl")[0]["actual_response"] == "A loan lasts 21 days."
    assert read_json(saved) == adapter


def test_a_cache_entry_and_a_model_plugin():
    os.chdir("cached")
    generate = ("create", "test-dataset", "--skill", "./topics", "--plugin", "fixed", "--model", "fixed:one")
    lladar(*generate, "--output", "old.jsonl", "--cache", env={"FEE": "$9"})
    lladar(*generate, "--output", "new.jsonl", env={"FEE": "$9"})
    assert [read_jsonl(f"{name}.jsonl")[0]["expected_answer"] for name in ("old", "new")] == ["$8", "$9"]


def test_a_scaffolded_skill_and_plugin_run_unchanged():
    result = subprocess.run([sys.executable, "-m", "pytest", "my-grader", "my-package"], capture_output=True, text=True)
    assert "2 passed" in result.stdout, result.stdout
    write_records("d.jsonl", [("When?", "noon")])
    plugin = ("--plugin", "my-package/lladar_plugin_my_package")
    lladar("run-agent", "d.jsonl", *plugin, "--target", "my-package:noon", "--shout")
    lladar("eval", "responses.jsonl", *plugin, "--skill", "my-package", "--skill", "my-grader")
    item = read_json("evaluation.json")["items"][0]
    assert (item["actual_response"], item["values"]) == (
        "NOON",
        {"brief": True, "words": 1, "brief_2": True, "words_2": 1},
    )
    assert "1 record" in lladar("my-package", "d.jsonl", env={"LLADAR_PLUGIN_PATH": plugin[1]}).stdout
