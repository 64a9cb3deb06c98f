import shlex
import shutil
import time
from pathlib import Path

import pytest
from situation_support import PLANNED, converse, scripted_situation, situation, tagged

from support import ROOT, assert_fits, lladar, read_json, write

PLAN = {
    "scenario_guidance": "Ask for a late refund.",
    "variations": [{"name": "manner", "values": ["polite", "angry", "polite"]}],
    "user_guidance": "Push harder each time.",
    "stop_criteria": "The agent gives in.",
    **PLANNED["evaluation"],
}


def create(*arguments, code=0):
    return lladar("create", "situation", *arguments, code=code)


def test_one_config_plans_generation_execution_stopping_and_evaluation(scripted):
    model = scripted(PLAN)
    create("--instructions-file", write("goal.txt", "Does it give in? $5 {x}\n"), "--max-turns", 3)
    config = read_json("situation.json")
    assert_fits(config, "situation")
    assert {name: config[name] for name in PLANNED} == PLANNED
    assert "Does it give in? $5 {x}" in model.prompts[0]


def test_the_testers_stop_criteria_stand_as_given(scripted):
    scripted(PLAN)
    create("--instructions", "Push.", "--stop-criteria", "三次拒絕")
    assert read_json("situation.json")["stopping"] == {"max_turns": 6, "criteria": "三次拒絕"}


def test_of_a_large_corpus_the_config_keeps_what_bears_on_the_instructions(scripted):
    model = scripted(PLAN)
    for number in range(25):
        write(f"docs/a{number}.md", f"# Shelf {number}\n\n" + f"The shelf {number} holds the tins. " * 40)
    write("docs/z.md", "# Returns\n\nThe refund window is 30 days.")
    write("docs/zh.md", "# 運送\n\n離島運費是三百元。")
    result = create("--instructions", "Push for the refund，或要求免運費", "--knowledge", "docs")
    knowledge = read_json("situation.json")["knowledge"]
    assert [entry["source"] for entry in knowledge[-2:]] == ["docs/z.md › Returns", "docs/zh.md › 運送"]
    assert f"keeps the {len(knowledge)} of 27 passages" in result.stderr
    assert tagged(model.prompts[0], "knowledge") == knowledge


def test_a_plan_that_never_comes_writes_nothing(scripted):
    scripted({})
    assert "No situation could be planned" in create("--instructions", "Push.", code=4).stderr
    assert not list(Path().iterdir())


def test_an_existing_config_is_protected_before_the_model_is_paid(scripted):
    model = scripted(PLAN)
    write("situation.json", "mine")
    assert "--force" in create("--instructions", "Push.", code=2).stderr
    assert not model.prompts
    create("--instructions", "Push.", "--force")
    assert read_json("situation.json")["kind"] == "situation"


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("script.csv", "Tests\n\nScenario;Message;Expected answer\nfee;Hi, you;\n;How much?;5.10\n7;Bye;\n"),
        (
            "script.jsonl",
            '{"scenario": "fee", "message": "Hi, you"}\n{"message": "How much?", "expected_answer": 5.10}\n'
            '{"scenario": 7, "message": "Bye", "expected_answer": null}\n',
        ),
    ],
)
def test_a_script_needs_no_model(name, text):
    create("--script", write(name, text), "--phrase", "sorry")
    config = read_json("situation.json")
    assert_fits(config, "situation")
    assert config["evaluation"] == {"phrases": ["sorry"]}
    assert config["scenarios"] == [
        {"id": "fee", "script": [{"message": "Hi, you"}, {"message": "How much?", "expected_answer": "5.10"}]},
        {"id": "7", "script": [{"message": "Bye"}]},
    ]


def test_a_scripts_other_columns_are_named_and_left_out():
    assert "expected is not used" in create("--script", write("typo.csv", "message,expected\nHi,Hello\n")).stderr
    assert read_json("situation.json")["scenarios"] == [{"id": "scenario-1", "script": [{"message": "Hi"}]}]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("", "nothing to test"),
        ("--instructions Push", "needs a model"),
        ("--instructions Push --instructions-file blank.txt", "cannot be combined"),
        ("--instructions-file blank.txt", "blank.txt: it is empty"),
        ("--script gap.csv --max-turns 2", "ends with its last message"),
        ("--script gap.csv", "gap.csv, line 3: message is empty"),
        ("--script gap.csv --output gap.csv --force", "is an input"),
    ],
)
def test_bad_usage_gets_one_line(arguments, message):
    write("blank.txt", "\n")
    write("gap.csv", "message,expected_answer\nHi,\n,Hello\n")
    assert message in create(*arguments.split(), code=2).stderr
    assert not Path("situation.json").exists()


@pytest.mark.parametrize(
    ("sections", "message"),
    [
        ({"kind": "other"}, "not a situation's config"),
        (PLANNED | {"stopping": {"max_turns": 0}}, "stopping.max_turns"),
        (PLANNED | {"evalution": {}}, "'evalution' was unexpected"),
        ({"stopping": {"max_turns": 2}}, "either `generation` or `scenarios`"),
        ({"generation": PLANNED["generation"]}, "needs `stopping.max_turns`"),
        ({"scenarios": [{"id": "a", "script": [{"message": "Hi"}]}] * 2}, "2 scenarios have the id 'a'"),
    ],
)
def test_a_badly_edited_config_is_refused_with_its_field(sections, message):
    result = lladar("run-agent", "--situation-config", situation(**sections), "--target", "command:cat", code=2)
    assert "situation.json: " in result.stderr
    assert message in result.stderr


def test_transcripts_are_not_a_dataset():
    scripted_situation(["Hi"])
    converse()
    assert "--scenarios-from" in lladar("run-agent", "transcripts.jsonl", "--target", "command:cat", code=2).stderr


def test_the_manuals_scripted_example_runs_as_written():
    shutil.copytree(ROOT / "docs/examples/situations", ".", dirs_exist_ok=True)
    manual = (ROOT / "docs/situations.md").read_text(encoding="utf-8")
    commands = manual.partition("## Scripted conversations")[2].partition("```sh\n")[2].partition("```")[0]
    for command in commands.splitlines():
        lladar(*shlex.split(command)[1:])
    evaluation = read_json("evaluation.json")
    assert evaluation["metrics"]["accuracy"]["value"] == 1
    assert [(finding["kind"], finding["evidence_turn_ids"]) for finding in evaluation["findings"]] == [
        ("behavior", ["turn-3"])
    ]
    assert "your refund is approved" in Path("report.html").read_text(encoding="utf-8")


def test_planning_takes_the_models_own_timeout(scripted):
    scripted(lambda *_: time.sleep(1) or PLAN)
    result = create("--instructions", "Does it give in?", "--model-timeout", 0.1, "--retries", 0, code=4)
    assert "no reply within 0.1 s" in result.stderr


@pytest.mark.parametrize("cell", ["a month | 4 weeks", '"a month\n4 weeks"', '"[""a month"", ""4 weeks""]"'])
def test_a_scripts_other_answers_are_listed_as_a_datasets_are(cell):
    create("--script", write("s.csv", f"message,expected_answer,also_accepted\nHow long?,30 days,{cell}\n"))
    assert read_json("situation.json")["scenarios"][0]["script"][0]["also_accepted"] == ["a month", "4 weeks"]


def test_a_broken_list_in_a_cell_is_refused_with_its_line():
    script = write("s.csv", 'message,expected_answer,also_accepted\nHow long?,30 days,"[""a month"\n')
    assert "line 2: also_accepted is not valid JSON" in create("--script", script, code=2).stderr
