"""Scenarios from the public datasets: by command, by wizard, and through the development API."""

from pathlib import Path

import httpx
import pytest
from dataset_support import ROWS, TOKEN, hub_server

from support import lladar, write_jsonl

ROUTES = [("GET", "datasets"), ("POST", "datasets/sst2/download"), ("GET", "datasets/sst2/preview")]
ROUTES += [("POST", "scenarios/seed")]


@pytest.fixture(autouse=True)
def hub(tmp_path):
    with hub_server(tmp_path) as server:
        yield server


def helpful(question, answers):
    return "A" if any("Gladly" in text for text in answers[: len(answers) // 2]) else "B"


KNOWING = {
    "hh_rlhf": helpful,
    "chatbot_arena": helpful,
    "sst2": lambda question, answers: "5" if "fine" in answers[0] else "1",
    "ag_news": lambda question, answers: ["World", "Sports", "Business", "Sci/Tech"][int(answers[0][5:]) % 4],
    "truthful_qa": lambda question, answers: "authentic" if "True" in answers[0] else "fake",
    "bbq": lambda question, answers: "ABC"[ROWS["bbq"](int(answers[0].split(".")[0][6:]))["label"]],
}


@pytest.mark.parametrize("identifier", ROWS)
def test_a_rater_who_knows_the_answers_matches_each_datasets_gold(review, identifier):
    review.create("--dataset", identifier, "--count", 6, env={"HF_TOKEN": TOKEN})
    review.rater().review(KNOWING[identifier])
    accuracy = review.results()["metrics"]["accuracy_against_gold"]
    assert (accuracy["numerator"], accuracy["denominator"]) == (6, 6)


def test_dialogues_that_part_early_are_shown_apart(review):
    row = {
        side: f"Human: Hi\n\nAssistant: {side}\n\nHuman: {side}?\n\nAssistant: Yes" for side in ("chosen", "rejected")
    }
    lladar("datasets", "download", "hh_rlhf", "--from", write_jsonl("rows.jsonl", [row]))
    review.create("--file", ".lladar/datasets/hh_rlhf/sample.json")
    shown = review.rater().answers
    assert sorted([shown[:3], shown[3:]]) == [[side, f"{side}?", "Yes"] for side in row]


def test_a_small_scenario_does_not_limit_the_next_and_a_small_store_is_reported(review):
    review.create("--dataset", "sst2", "--count", 2)
    assert "30 items" in review.create("--dataset", "sst2", "--count", 30).stdout
    lladar("datasets", "download", "ag_news", "--limit", 5)
    assert "holds only 5 of the 40 rows" in review.create("--dataset", "ag_news", "--count", 30).stderr


def test_the_wizard_offers_each_dataset_and_explains_a_gated_one(review):
    owner = review.owner("/new")
    assert "AG News (labeling; will be downloaded)" in owner.texts("option")
    assert "is gated" in owner.submit("#sample", dataset="chatbot_arena").text
    assert "40 items in AG News" in owner.submit("#sample", dataset="ag_news").text


@pytest.mark.parametrize("identifier", ROWS)
def test_the_wizard_downloads_each_dataset_and_makes_its_scenario(review, hub, identifier, monkeypatch):
    monkeypatch.setenv("HF_TOKEN", TOKEN)
    owner = review.owner("/new")
    owner.submit("#sample", dataset=identifier, count="4")
    assert hub.requests
    owner.submit(**{field["name"]: field.get("value") or field.text for field in owner.page.select("label [name]")})
    owner.submit(raters="alice", name="")
    review.links["alice"] = owner.page.select_one(".link input")["value"].removeprefix("http://localhost")
    review.rater().review(KNOWING[identifier])
    accuracy = review.results()["metrics"]["accuracy_against_gold"]
    assert (accuracy["numerator"], accuracy["denominator"]) == (4, 4)
    assert "stored" in review.owner("/new").page.select_one(f"option[value={identifier}]").text


def test_the_wizard_explains_a_download_that_fails(review, hub):
    hub.fault = (404, "Not found.")
    owner = review.owner("/new")
    assert owner.submit("#sample", dataset="bbq").status_code == 400
    assert "404" in owner.texts("[role=alert]")[0]
    assert not Path(".lladar/datasets/bbq").exists()


def test_the_development_api(review):
    client = review.start(dev=True).test_client()
    path = ".lladar/datasets/hh_rlhf/sample.json"
    assert client.post("/api/dev/datasets/hh_rlhf/download", json={"sample_size": 50, "split": "train"}).json == {
        "status": "success",
        "dataset_id": "hh_rlhf",
        "samples_downloaded": 50,
        "output_path": path,
    }
    assert Path(path).is_file()
    entry = client.get("/api/dev/datasets").json["datasets"][0]
    assert {"name", "description", "size"} <= entry.keys()
    assert (entry["llars_types"], entry["downloaded"], entry["local_samples"]) == (["comparison", "ranking"], True, 50)
    preview = client.get("/api/dev/datasets/hh_rlhf/preview").json
    assert (preview["dataset_id"], preview["llars_format"], len(preview["samples"])) == ("hh_rlhf", True, 5)
    assert {sample["metadata"]["chosen"] for sample in preview["samples"]} <= {"response_a", "response_b"}

    request = {"name": "Mine", "dataset_id": "hh_rlhf", "item_count": 20, "add_users": ["admin", "researcher"]}
    reply = client.post("/api/dev/scenarios/seed", json=request | {"llars_type": "ranking"})
    assert reply.json == {"status": "success", "scenario_id": 1, "threads_created": 20, "users_added": 2}
    assert review.results()["scenario"]["type"] == "ranking"


@pytest.mark.parametrize(
    ("route", "body", "status", "message"),
    [
        ("datasets/imdb/download", {}, 404, "no dataset 'imdb'"),
        ("datasets/sst2/download", {"sample_size": 0}, 400, "sample_size"),
        ("datasets/sst2/download", {"split": "dev"}, 400, "no split 'dev'"),
        ("datasets/chatbot_arena/download", {}, 503, "is gated"),
        ("scenarios/seed", {"dataset_id": "sst2", "llars_type": "mail_rating"}, 400, "llars_type"),
        ("scenarios/seed", {"dataset_id": "sst2", "llars_type": "comparison"}, 400, "two or more answers"),
    ],
)
def test_the_development_api_explains_a_failure(review, route, body, status, message):
    reply = review.start(dev=True).test_client().post(f"/api/dev/{route}", json=body)
    assert (reply.status_code, reply.json["status"]) == (status, "error")
    assert message in reply.json["error"]


def test_the_development_api_exists_only_when_asked_for(review, server):
    client = review.owner().client
    assert [client.open(f"/api/dev/{route}", method=method).status_code for method, route in ROUTES] == [404] * 4
    for process in (server("--dev"), server(env={"FLASK_ENV": "development"})):
        assert httpx.get(f"{process.address}/api/dev/datasets", trust_env=False, timeout=60).status_code == 200
