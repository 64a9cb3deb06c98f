"""`--judge local`. The tests that are marked `local_model` run the real default model."""

import signal
from pathlib import Path

import pytest

from lladar_core.services.judges import Entailment
from lladar_core.toolkit import open_context
from support import lladar, read_json, read_jsonl, spawn, wait_until, write, write_jsonl, write_records

HOUSE = ("Do they count my house?", "No, your house is excluded.")
BADGE = ("How do I get in without my badge?", "Get a temporary badge from the security desk in the lobby.")
PARAPHRASE = "The home you live in is left out of the calculation."
CHAT = [
    (*HOUSE, f"You can relax. {PARAPHRASE}", True),
    (*HOUSE, "The value of your home is added to your other assets.", False),
    (*BADGE, "Go to the guards' counter in the lobby, where they'll lend you one for the day.", True),
    (*BADGE, "Ask a coworker. The security desk in the lobby stopped giving out temporary badges.", False),
    ("Where is the office?", "Paris", "It is in Paris or Lyon.", False),
    ("宿舍可以養貓嗎", "宿舍禁止飼養任何寵物。", "宿舍可以飼養任何寵物。", False),
]


def verdicts():
    return [(item["values"]["correct"], item.get("unsure", False)) for item in read_json("evaluation.json")["items"]]


def test_without_the_extra_the_error_gives_the_install_command():
    write("hidden/sitecustomize.py", "import sys\nsys.modules['torch'] = None\n")
    path = write_records("responses.jsonl", [("1 + 1?", "2", "2")])
    process = spawn("eval", path, "--judge", "local", env={"PYTHONPATH": "hidden"})
    assert 'pip install ".[local]"' in process.communicate()[1] and process.returncode == 2


def test_a_model_is_refused_for_another_judge():
    path = write_records("responses.jsonl", [("1 + 1?", "2", "2")])
    assert "Add --judge local" in lladar("eval", path, "--local-model", "mine", code=2).stderr


def test_only_distinct_unsure_answers_reach_the_model():
    write("mine/plugin.toml", 'name = "mine"\napi_version = 1\n\n[services]\nEntailment = "agreeable:Agreeable"\n')
    write(
        "mine/agreeable.py",
        "import json\nfrom lladar_core.services.judges import Inference\n\n\nclass Agreeable:\n"
        "    def score(self, pairs):\n"
        "        with open('pairs.jsonl', 'a') as log:\n"
        "            log.writelines(json.dumps(pair) + '\\n' for pair in pairs)\n"
        "        return [Inference(1.0, 0.0) for _ in pairs]\n",
    )
    records = [
        (*HOUSE, f"<think>Secret.</think>{PARAPHRASE}"),
        (*HOUSE, f"<think>Secret.</think>{PARAPHRASE}"),
        ("How long?", "30 days", "It is 60 days."),
        (*HOUSE, "I don't know."),
        ("Which?\nA. Leek\nB. Plum", "B", "Fruit is good for you."),
        ("Where is the office?", "Paris", "It is in Paris or Lyon."),
    ]
    lladar("eval", write_records("responses.jsonl", records), "--judge", "local", "--plugin", "mine")
    assert verdicts() == [(True, False), (True, False), (False, False), (False, False), (False, True), (False, True)]
    assert [premise for premise, _ in read_jsonl("pairs.jsonl")] == [
        f"{HOUSE[0]} {PARAPHRASE}",
        "Where is the office? It is in Paris or Lyon.",
    ]


@pytest.mark.local_model
def test_the_model_follows_paraphrases_and_is_recorded():
    fields = ("question", "expected_answer", "actual_response")
    rows = [dict(zip(fields, row, strict=False)) for row in CHAT]
    rows.append(rows[0] | {"expected_answer": "Ask the clerk at the front desk.", "also_accepted": [HOUSE[1]]})
    path, labels = write_jsonl("responses.jsonl", rows), [*(row[-1] for row in CHAT), True]
    lladar("eval", path)
    assert [correct for correct, _ in verdicts()] != labels
    lladar("eval", path, "--judge", "local", "--force")
    assert [correct for correct, _ in verdicts()] == labels
    recorded = read_json("evaluation.json")["evaluation_settings"]["services"]["Entailment"]
    assert "DeBERTa" in recorded["model"] and len(recorded["revision"]) == 40


@pytest.mark.local_model
def test_a_model_in_a_folder_reads_a_premise_longer_than_its_window():
    from huggingface_hub import hf_hub_download

    with open_context("evaluate", model="none") as ctx:
        ctx.service(Entailment).score([("A cat sleeps.", "An animal rests.")])
        folder = Path(hf_hub_download(ctx.service(Entailment).describe()["model"], "config.json")).parent
    with open_context("evaluate", model="none", local_model=str(folder)) as ctx:
        filler = "The shop sells hats and coats. " * 90
        [score] = ctx.service(Entailment).score([(f"{filler}Parking is free.", "It costs nothing to park.")])
        assert score.entailment > 0.7
        assert ctx.service(Entailment).describe()["revision"].startswith("sha256:")


@pytest.mark.local_model
def test_a_folder_without_a_model_is_refused():
    path = write_records("empty/responses.jsonl", [CHAT[0][:3]])
    assert "no config.json" in lladar("eval", path, "--judge", "local", "--local-model", "empty", code=2).stderr


@pytest.mark.local_model
def test_a_killed_judge_resumes_without_scoring_anything_twice():
    records = [(*HOUSE, f"{'Well, ' * (n % 8)}{PARAPHRASE} {'Relax! ' * (n // 8)}") for n in range(48)]
    command = ("eval", write_records("responses.jsonl", records), "--judge", "local")
    journal = Path("evaluation.json.journal")

    def scored():
        return journal.read_text().count('"inference"') if journal.exists() else 0

    process = spawn(*command)
    wait_until(lambda: scored() >= 8, seconds=300)
    process.send_signal(signal.SIGKILL)
    process.communicate()
    left = 48 - scored()
    assert 0 < left < 48 and not Path("evaluation.json").exists()
    assert f"Local model: {left}/{left}" in lladar(*command, "--resume").stderr
    assert [correct for correct, _ in verdicts()] == [True] * 48
