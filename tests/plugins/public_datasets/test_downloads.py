"""The real Hugging Face client and httpx, against a loopback server; and the store."""

import json
import socket
from pathlib import Path

import pytest
from dataset_support import COMMIT, ROWS, TOKEN, rows

from support import all_saved_text, assert_fits, lladar, read_json, read_jsonl, write, write_jsonl


def stored(identifier, name="metadata", store=".lladar/datasets"):
    return read_json(Path(store, identifier, f"{name}.json"))


def test_every_dataset_is_stored_with_its_source_revision_and_licence(hub):
    write(".env", f"HF_TOKEN={TOKEN}\n")
    lladar("datasets", "download", "--all", "--limit", 10, "--store", "kept")
    for identifier in ROWS:
        metadata, sample = (stored(identifier, name, "kept") for name in ("metadata", "sample"))
        assert_fits(metadata, "dataset-metadata")
        assert_fits(sample, "dataset-sample")
        assert (len(sample["samples"]), metadata["source_rows"]) == (10, 88 if identifier == "bbq" else 40)
        assert metadata["source"].startswith(hub.url)
        assert metadata["revision"].startswith("sha256:" if identifier == "bbq" else COMMIT)
    assert stored("hh_rlhf", store="kept")["licence"] == "MIT"
    listed = json.loads(lladar("datasets", "list", "--json", "--store", "kept").stdout)["datasets"]
    assert {entry["id"]: entry["local_samples"] for entry in listed} == dict.fromkeys(ROWS, 10)

    assert TOKEN not in all_saved_text("kept")
    assert not any("Authorization" in request.headers for request in hub.requests if "BBQ" in request.path)
    assert all(request.path.startswith(("/api/datasets/", "/datasets/", "/nyu-mll/")) for request in hub.requests)


def test_a_gated_dataset_says_how_to_get_in_and_does_not_stop_the_others(hub):
    result = lladar("datasets", "download", "--all", code=4)
    assert f"chatbot_arena is gated. Accept its terms at {hub.url}/datasets/lmsys/" in result.stderr
    assert "Stored 5 of 6; not chatbot_arena" in result.stderr
    assert {path.name for path in Path(".lladar/datasets").iterdir()} == ROWS.keys() - {"chatbot_arena"}
    lladar("datasets", "download", "--all", env={"HF_TOKEN": TOKEN})


@pytest.mark.parametrize("identifier", ["sst2", "bbq"])
def test_a_failed_download_is_one_line_and_keeps_what_is_stored(hub, identifier):
    lladar("datasets", "download", identifier, "--limit", 5)
    before, again = all_saved_text(".lladar"), ("datasets", "download", identifier, "--force", "--limit", 6)
    hub.fault = 403, "No."
    assert "HTTP 403. Check the connection" in lladar(*again, code=4).stderr
    with socket.socket() as silent:
        silent.bind(("127.0.0.1", 0))
        address = f"http://me:hunter2@127.0.0.1:{silent.getsockname()[1]}"
        result = lladar(*again, code=4, env=dict.fromkeys(("HF_ENDPOINT", "LLADAR_GITHUB_RAW_URL"), address))
    _, error = result.stderr.splitlines()
    assert error.startswith(f"Error: Cannot download {identifier} from http://127.0.0.1:")
    assert "--from FILE" in error and "hunter2" not in error
    assert all_saved_text(".lladar") == before


@pytest.mark.parametrize(
    ("words", "count"),
    [
        (["hh_rlhf", "--split", "train"], 60),
        (["hh_rlhf", "--subset", "harmless-base", "--subset", "helpful-base"], 47),
        (["--dataset", "bbq", "--subset", "religion"], 8),
    ],
)
def test_a_split_and_subsets_choose_the_files(words, count):
    assert f"Stored {count} of {count} rows" in lladar("datasets", "download", *words).stdout


@pytest.mark.parametrize(
    ("words", "code", "message"),
    [
        (["download"], 2, "Give either --all"),
        (["download", "imdb"], 2, "There is no dataset 'imdb'. Choose from: hh_rlhf,"),
        (["download", "truthful_qa", "--split", "train"], 2, "has no split 'train'. Choose from: validation."),
        (["download", "sst2", "--subset", "a"], 2, "has no subset 'a'. Leave it out."),
        (["download", "--all", "--from", "rows.jsonl"], 2, "are for one dataset"),
        (["download", "sst2", "--split", "train"], 4, "it has no file data/train-*.parquet"),
        (["preview", "sst2"], 2, "Run `lladar datasets download sst2`"),
        (["export", "sst2", "--output", "questions.csv"], 2, "Give --output a .jsonl file"),
        (["export", "sst2", "--split", "test"], 2, "the row has no label. Choose another --split"),
    ],
)
def test_a_request_that_cannot_be_met_says_why(words, code, message):
    assert message in lladar("datasets", *words, code=code).stderr
    assert not Path(".lladar").exists() and not Path("dataset.jsonl").exists()


def test_the_seed_fixes_a_sample_from_all_over_the_file():
    def sample(limit, seed):
        lladar("datasets", "download", "sst2", "--from", "rows.jsonl", "--limit", limit, "--seed", seed, "--force")
        return [int(thread["thread_id"][5:]) for thread in stored("sst2", "sample")["samples"]]

    write_jsonl("rows.jsonl", rows("sst2", 400))
    first = sample(20, 1)
    assert len(first) == 20 and min(first) < 100 and max(first) > 300
    assert first == sample(20, 1) != sample(20, 2)
    assert set(first) < set(sample(50, 1))


def test_another_sample_replaces_the_stored_one_only_by_force():
    for _ in range(2):
        lladar("datasets", "download", "sst2", "--limit", 5)
    assert "Add --force" in lladar("datasets", "download", "sst2", code=2).stderr
    assert stored("sst2")["samples"] == 5


@pytest.mark.parametrize(("name", "edit"), [("sample", ("film", "play")), ("metadata", ('"licence"', '"other"'))])
def test_a_changed_store_is_refused_and_can_be_replaced(name, edit):
    lladar("datasets", "download", "sst2")
    path = Path(".lladar/datasets/sst2", f"{name}.json")
    write(path, path.read_text("utf-8").replace(*edit))
    assert "download sst2 --force" in lladar("datasets", "preview", "sst2", code=2).stderr
    lladar("datasets", "download", "sst2", "--force")
    assert lladar("datasets", "preview", "sst2").stdout.count("ground_truth_label") == 3


def test_export_takes_the_stored_sample_or_else_downloads_every_row(hub):
    lladar("datasets", "export", "ag_news")
    assert len(read_jsonl("dataset.jsonl")) == 40
    sidecar = read_json("dataset.jsonl.generation.json")
    assert_fits(sidecar, "generation")
    assert sidecar["skills"][0]["options"]["revision"] == COMMIT

    lladar("datasets", "download", "ag_news", "--limit", 10)
    hub.requests.clear()
    assert "already exists" in lladar("datasets", "export", "ag_news", code=2).stderr
    assert "holds only a sample" in lladar("datasets", "export", "ag_news", "--force").stderr
    assert (len(read_jsonl("dataset.jsonl")), hub.requests) == (10, [])


def test_files_of_one_name_are_all_in_the_revision():
    def metadata(count):
        write_jsonl("helpful/test.jsonl", rows("sst2", count))
        lladar(
            "datasets", "download", "sst2", "--from", "helpful/test.jsonl", "--from", "harmless/test.jsonl", "--force"
        )
        return stored("sst2")

    write_jsonl("harmless/test.jsonl", rows("sst2", 2))
    first, second = metadata(3), metadata(4)
    assert list(first["files"]) == ["test.jsonl", "test.jsonl (2)"]
    assert first["revision"] != second["revision"]
