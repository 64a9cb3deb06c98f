"""An owner's mistakes can be undone from the command line, and what an earlier release stored stays whole."""

import re
import shutil
from pathlib import Path

import httpx
import pytest

from support import ROOT, lladar, read_json, read_jsonl, write_jsonl

PAIRS = [{"question": f"Q{n}", "answer_a": "x", "answer_b": "y"} for n in range(8)]


def test_a_renamed_rater_keeps_their_link_labels_and_order(review):
    review.create("--file", write_jsonl("pairs.jsonl", PAIRS), "--name", "Tset", raters=["alcie"])
    review.rater("alcie").review(lambda *_: "A")
    before = review.labels()
    lladar("scenario", "rename", "Tset", "Test")
    lladar("scenario", "rename-rater", "Test", "ALCIE", "alicia")
    lladar("scenario", "rename-rater", "Test", "alicia", "alice")
    assert review.labels() == [row | {"rater": "alice"} for row in before]
    assert review.rater("alcie").texts(".brand") == ["alice"]


def test_replacing_a_link_ends_the_old_one_even_in_an_open_tab(review):
    review.create("--sample")
    rater = review.rater()
    rater.submit(pick="A")
    review.links["new"] = re.search(r"/r/\S+", lladar("scenario", "replace-link", 1, "alice").stdout)[0]
    assert rater.submit(pick="B").status_code == 404
    assert review.rater("new").texts(".count") == ["1 of 6"]


def test_the_owners_link_can_be_replaced_too(review, server):
    review.create("--sample")
    owner, old = review.owner(), review.site.owner_token
    process = server("--new-link")
    assert owner.open("/scenarios/1").status_code == owner.open(f"/?token={old}").status_code == 403
    assert httpx.get(process.link, trust_env=False, timeout=60).status_code == 302


def test_a_cleared_label_is_asked_again_and_keeps_its_note(review):
    review.create("--sample")
    rater = review.rater()
    for note in ("mine", ""):
        rater.submit(pick="A", note=note)
    lladar("scenario", "clear-label", 1, "alice", 1)
    assert review.rater().texts("textarea") == ["mine"]
    rater.submit(go="back")
    rater.submit(go="clear")
    assert [(row["label"], row["note"]) for row in review.labels()] == [(None, "mine")]


def test_labels_are_deleted_only_with_force(review):
    review.create("--sample", raters=["alice", "bob", "carol"])
    for name in ("alice", "bob"):
        review.rater(name).submit(pick="A")
    lladar("scenario", "remove-rater", 1, "carol")
    assert "would delete 1 label" in lladar("scenario", "remove-rater", 1, "bob", code=2).stderr
    assert "would delete 2 labels" in lladar("scenario", "delete", 1, code=2).stderr
    lladar("scenario", "remove-rater", 1, "bob", "--force")
    assert [row["rater"] for row in review.labels()] == ["alice"]
    assert review.rater("bob").response.status_code == 404
    lladar("scenario", "delete", 1, "--force")
    assert "no scenarios yet" in lladar("scenario", "list").stdout


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["rename-rater", 1, "alice", "BOB"], "already a rater called"),
        (["rename-rater", 1, "alice", "Judge"], "is kept for"),
        (["rename", 1, " "], "name must be from 1"),
        (["replace-link", 1, "carol"], "Its raters are: alice, bob"),
        (["clear-label", 1, "alice", 1, 2], "no label on item 2"),
    ],
)
def test_a_mistaken_undo_changes_nothing(review, words, message):
    review.create("--sample", raters=["alice", "bob"])
    review.rater().submit(pick="A")
    before = review.results(), review.labels()
    assert message in lladar("scenario", *words, code=2).stderr
    assert (review.results(), review.labels()) == before


def test_only_the_owner_can_undo(review):
    review.create("--sample")
    rater = review.rater()
    form = {"csrf_token": rater.page.select_one("[name=csrf_token]")["value"], "name": "x", "position": "1"}
    for action in ("rename", "delete", *(f"raters/1/{action}" for action in ("rename", "link", "remove", "clear"))):
        assert rater.client.post(f"/scenarios/1/{action}", data=form).status_code == 403
    assert rater.open("/scenarios/1/raters/1").status_code == 403


def test_a_database_of_the_first_release_opens_with_every_label_note_and_link(review):
    released = ROOT / "tests/released/review"
    Path(".lladar").mkdir()
    shutil.copyfile(released / "review.db", ".lladar/review.db")
    labels = [row for number in (1, 2, 3) for row in review.labels(number)]
    assert [{n: row[n] for n in row if n != "note_key"} for row in labels] == read_jsonl(released / "labels.jsonl")

    review.links = read_json(released / "links.json")
    owner = review.rater("owner")
    assert [owner.open(f"/scenarios/{number}/results").status_code for number in (1, 2, 3)] == [200] * 3
    assert [review.rater(name).texts(".brand") for name in review.links if name != "owner"] == [["alice"], ["小明"]] * 3
    assert review.rater("1/小明").texts("textarea") == ["再看看"]
    assert review.results()["metrics"]["corrected_accuracy"]["value"] == 1
    lladar("scenario", "export", 1, "--as", "corrections")
    assert [row["human_correct"] for row in read_jsonl("corrections.jsonl")] == [True] * 3
