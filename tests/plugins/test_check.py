from pathlib import Path

import pytest

import lladar_core
from lladar_core.testing import assert_passes
from support import assert_fits, lladar, read_json, read_jsonl, serve, write, write_records

PRICES = dict(
    zip(
        ["apple", "birch", "cedar", "elm", "fig", "hazel", "larch", "maple", "oak", "pine", "rowan", "yew"],
        range(11, 23),
        strict=True,
    )
)


@pytest.fixture
def agent():
    """Right about every room, until a test changes `agent.reply`."""
    for name, price in PRICES.items():
        write(f"kb/{name}.md", f"# Meeting rooms\n\nThe deposit for the {name} room is ${price}.")

    def right(question):
        return next(f"${price}" for name, price in PRICES.items() if f"{name} room" in question)

    with serve(lambda request: server.reply(request.json["question"])) as server:
        server.reply = server.right = right
        yield server


def test_check_writes_every_file_to_its_schema_and_leaves_no_litter(agent):
    result = lladar("check", "--knowledge", "kb", "--target", agent.url, "--output", "out")
    assert "Accuracy: 100.0%" in result.stdout
    assert "Next" in result.stdout
    documents = {"dataset.jsonl.generation.json": "generation", "responses.jsonl.run.json": "run"}
    documents["evaluation.json"] = "evaluation"
    lines = {"dataset.jsonl": "record", "responses.jsonl": "record", "responses.jsonl.trials.jsonl": "trial"}
    lines["responses.jsonl.cases.jsonl"] = "case"
    assert {path.name for path in Path("out").iterdir()} == {*documents, *lines, "report.md", "report.html"}
    for name, schema in documents.items():
        assert_fits(read_json(f"out/{name}"), schema)
    for name, schema in lines.items():
        for row in read_jsonl(f"out/{name}"):
            assert_fits(row, schema)


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        (("--fail-on", "wrnog"), "no skill reports that kind"),
        (("--fail-under", "90"), "write 0.9"),
        (("--baseline", "absent.json"), "absent.json"),
        (("--dataset", "d.jsonl"), "d.jsonl: cannot read it"),
        (("--sample-size", "2"), "run-agent-random-sample"),
        (("--set", "repaets=2"), "Did you mean repeats?"),
        (("--criteria", "Be polite"), "model"),
        (("--lang", "fr"), "--lang"),
    ],
)
def test_a_mistake_is_refused_before_any_work(agent, flags, cause):
    assert cause in lladar("check", "--knowledge", "kb", "--target", agent.url, *flags, code=2).stderr
    assert not Path("lladar-check").exists()


def test_earlier_results_are_kept_without_force(agent):
    write("lladar-check/report.md", "mine")
    assert "--force" in lladar("check", "--knowledge", "kb", "--target", agent.url, code=2).stderr
    assert [path.read_text() for path in Path("lladar-check").iterdir()] == ["mine"]


def test_skills_and_options_reach_their_own_stage(agent):
    skills = ("--skill", "run-agent-random-sample", "--skill", "extractive-qa", "--skill", "eval-answer-match")
    lladar("check", "--knowledge", "kb", "--target", agent.url, *skills, "--sample-size", 3, "--count", 5)
    assert (len(read_jsonl("lladar-check/dataset.jsonl")), len(agent.requests)) == (5, 3)


def test_a_config_file_is_a_whole_ci_step(agent):
    agent.reply = lambda question: "$1"
    config = f"""schema_version = 2
[test_dataset]
knowledge = ["../kb"]
count = 4
[run]
target = "{agent.url}"
repeats = 2
[eval]
fail_under = 0.9
[check]
output = "results"
"""
    write("ci/lladar.toml", config)
    assert "under 90.0%" in lladar("check", "--config", "ci/lladar.toml", code=1).stderr
    assert len(agent.requests) == 8
    assert Path("ci/results/report.md").exists()


def test_a_regression_against_the_baseline_fails_and_is_reported(agent):
    lladar("check", "--knowledge", "kb", "--target", agent.url, "--output", "old")
    again = ("check", "--dataset", "old/dataset.jsonl", "--baseline", "old/evaluation.json", "--target", agent.url)
    lladar(*again, "--output", "same")
    agent.reply = lambda question: "$999"
    assert "Regression" in lladar(*again, "--output", "new", code=1).stdout
    assert read_json("new/comparison.json")["verdict"] == "regression"
    assert "baseline" in Path("new/report.md").read_text().lower()
    assert read_jsonl("new/dataset.jsonl") == read_jsonl("old/dataset.jsonl")
    assert "is an input" in lladar(*again, "--output", "old", "--force", code=2).stderr


def test_a_collapse_within_one_passage_does_not_pass_for_no_change(agent):
    rows = "".join(f"| {name} room | ${price} |\n" for name, price in PRICES.items())
    write("table.md", f"# Meeting rooms\n\n| Room | Deposit |\n|---|---|\n{rows}")
    command = ("check", "--knowledge", "table.md", "--target", agent.url)
    lladar(*command, "--output", "old")
    agent.reply = lambda question: "$999"
    assert "too few to test" in lladar(*command, "--baseline", "old/evaluation.json", code=4).stdout


def test_a_forced_check_that_stopped_resumes_without_the_old_results(agent):
    command = ("check", "--knowledge", "kb", "--target", agent.url, "--repeats", 1, "--concurrency", 1)
    lladar(*command)
    agent.reply = lambda question: "$999" if len(agent.requests) < 16 else (401, "expired")
    lladar(*command, "--force", code=4)
    agent.reply = lambda question: "$999"
    assert "Accuracy: 0.0%" in lladar(*command, "--resume").stdout
    assert len(agent.requests) == 12 + 12 + 1
    lladar(*command, "--resume")
    assert len(agent.requests) == 25


def test_retry_errors_updates_the_evaluation(agent):
    command = ("check", "--knowledge", "kb", "--target", agent.url, "--fail-under", 0.5)
    agent.reply = lambda question: (400, "no") if "cedar" in question else agent.right(question)
    assert "91.7%" in lladar(*command, code=4).stderr
    agent.reply = agent.right
    assert "Coverage: 100.0%" in lladar(*command, "--retry-errors").stdout
    assert len(agent.requests) == 36 + 3


def test_a_spreadsheet_dataset_keeps_its_facets():
    write("d.csv", "Question;Expected answer;Team\nOne?;1;red\nTwo?;2;blue\n")
    evaluation = lladar_core.check(dataset="d.csv", answer=lambda question: "1", output="out")
    assert {row["value"]: row["accuracy"]["value"] for row in evaluation["breakdowns"]["team"]} == {"red": 1, "blue": 0}
    assert len(read_jsonl("out/dataset.jsonl")) == 2


def test_the_pytest_helper():
    write_records("d.jsonl", [("One?", "1"), ("Two?", "2")])
    evaluation = lladar_core.check(dataset="d.jsonl", answer=lambda question: "1")
    assert_passes(evaluation, fail_under=0.5)
    with pytest.raises(AssertionError, match=r"Two\?"):
        assert_passes("lladar-check/evaluation.json")
    with pytest.raises(AssertionError, match=r"Two\?"):
        assert_passes(evaluation, fail_under={})
    checked = lladar_core.evaluate(write_records("r.jsonl", [("One?", "1", "1")]), checks={"contains": ["source"]})
    with pytest.raises(AssertionError, match="failed_check"):
        assert_passes(checked)


def test_a_forced_check_deletes_no_file_of_the_users(agent):
    own = [write(f"out/{name}", "mine") for name in (".previous/keep.txt", "comparison.md", "cue-dataset.jsonl")]
    write_records("d.jsonl", [("One?", "1")])
    for _ in range(2):
        lladar_core.check(dataset="d.jsonl", answer=lambda question: "1", output="out", force=True)
    assert [path.read_text() for path in own] == ["mine"] * 3


def test_a_forced_check_that_stopped_before_any_answer_resumes_without_the_old_results(agent):
    write_records("d.jsonl", [("The oak room?", "$19")])
    command = ("check", "--dataset", "d.jsonl", "--target", agent.url)
    lladar(*command, "--fail-on", "wrong,unstable")
    agent.reply = lambda question: (401, "expired")
    lladar(*command, "--force", code=4)
    agent.reply = lambda question: "$999"
    assert "Accuracy: 0.0%" in lladar(*command, "--resume").stdout
    assert not list(Path("lladar-check").glob("*.journal"))


@pytest.mark.parametrize("name", ["report.md", "dataset.jsonl"])
def test_resuming_what_never_began_replaces_nothing(agent, name):
    mine = write(f"lladar-check/{name}", "mine")
    assert "--force" in lladar("check", "--knowledge", "kb", "--target", agent.url, "--resume", code=2).stderr
    assert mine.read_text() == "mine"


def test_resuming_with_another_dataset_keeps_the_saved_one(agent):
    for name in ("oak", "elm"):
        write_records(f"{name}.jsonl", [(f"The {name} room?", "$19")])
    lladar("check", "--dataset", "oak.jsonl", "--target", agent.url)
    assert "dataset" in lladar("check", "--dataset", "elm.jsonl", "--target", agent.url, "--resume", code=2).stderr
    assert read_jsonl("lladar-check/dataset.jsonl") == read_jsonl("oak.jsonl")
