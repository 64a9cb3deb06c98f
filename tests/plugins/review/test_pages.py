"""The pages, as raters and the owner use them."""

import io
import json
import re

import pytest

from support import lladar, read_json, write, write_jsonl, write_records

PAIRS = [
    {"question": f"Q{n}", "answer_a": f"old {n}", "answer_b": f"new {n}", "model_a": "tiny-x", "model_b": "huge-y"}
    for n in range(12)
]


def test_sides_are_shuffled_for_each_rater_and_labels_follow_the_answer(review):
    review.create("--file", write_jsonl("pairs.jsonl", PAIRS), raters=["alice", "bob"])
    sides = {"alice": [], "bob": []}
    for name, picked in sides.items():
        rater = review.rater(name)
        while not rater.finished:
            picked.append("A" if rater.answers[0].startswith("new") else "B")
            rater.submit(pick=picked[-1])
    assert set(sides["alice"]) == set(sides["bob"]) == {"A", "B"}
    assert sides["alice"] != sides["bob"]
    assert {row["label"] for row in review.labels()} == {"B"}
    assert review.results()["rows"]["wins"][0][:4] == ["huge-y", 24, 0, 0]


def test_a_page_is_the_same_whatever_the_producer_the_gold_and_the_verdict(review):
    def page(*source):
        review.create(*source)
        return re.sub(r'/r/[\w-]+|name="csrf_token" value="[^"]+"', "", review.rater().response.text)

    first = write_jsonl("first.jsonl", [PAIRS[0] | {"gold": "A"}])
    second = write_jsonl("second.jsonl", [PAIRS[0] | {"gold": "B", "model_a": "other", "id": "b-wins"}])
    assert page("--file", first) == page("--file", second)

    lladar("eval", write_records("responses.jsonl", [("Q", "7", "7")]), "--output", "passed.json")
    evaluation = read_json("passed.json")
    evaluation["items"][0] |= {"values": {"correct": False}, "reason": "Another number."}
    write("failed.json", json.dumps(evaluation))
    assert page("--evaluation", "passed.json") == page("--evaluation", "failed.json")
    assert [review.labels(number)[0]["label"] for number in (3, 4)] == ["correct", "incorrect"]


def test_going_back_shows_the_label_and_the_note_and_can_change_them(review):
    review.create("--sample", "--type", "comparison")
    rater = review.rater()
    rater.submit(pick="B", note="second is\r\nkinder")
    assert rater.texts(".saved, .count") == ["Saved item 1", "1 of 6"]
    rater.submit(go="back", note="come back to this")
    assert rater.page.select_one("[aria-pressed=true]")["value"] == "B"
    assert rater.texts("textarea") == ["second is\nkinder"]
    rater.submit(pick="tie", note="")
    assert rater.texts("textarea") == ["come back to this"]
    assert [(row["label"], row["note"]) for row in review.labels()] == [("tie", ""), (None, "come back to this")]


def test_a_skipped_item_is_offered_again(review):
    review.create("--sample", "--type", "rating", "--count", 2)
    rater = review.rater()
    rater.submit(go="skip")
    rater.submit(pick="4")
    assert "1 of 2 still needs your label" in rater.response.text
    assert review.rater().response.request.path.endswith("/1")


@pytest.mark.parametrize(
    ("kind", "fields"),
    [
        ("rating", {"pick": "6"}),
        ("labeling", {}),
        ("ranking", {"pick-0": "1", "pick-1": "1", "pick-2": "2"}),
        ("ranking", {"pick-0": "1", "pick-1": "2"}),
    ],
)
def test_an_impossible_label_is_refused_and_the_note_stays_on_the_page(review, kind, fields):
    review.create("--sample", "--type", kind)
    rater = review.rater()
    assert rater.submit(**fields, note="my note").status_code == 400
    assert rater.texts("textarea") == ["my note"]
    assert review.labels() == []


def test_buckets_may_hold_several_answers(review):
    rows = write_jsonl("rows.jsonl", [{"question": "Q", "answers": ["fine", "bad", "also fine"]}])
    review.create("--file", rows, "--preset", "buckets")
    review.rater().review(lambda _, answers: ["poor" if answer == "bad" else "good" for answer in answers])
    assert review.labels()[0]["label"] == "A=good, B=poor, C=good"


def test_markup_stays_text_on_every_page(review):
    text = '</textarea><script>alert(1)</script><img src="p.png"> {{ 7*7 }}'
    rows = write_jsonl("rows.jsonl", [{"question": text, "answer": text, "producer": text, "reference": text}])
    review.create("--file", rows, "--name", text, "--question", text, "--label", text, "--label", "b", raters=[text])
    rater = review.rater(text)
    rater.submit(pick=text, note=text)
    rater.open(f"{review.links[text]}/1")
    for visitor in [rater, *map(review.owner, ["/", "/scenarios/1", "/scenarios/1/results"])]:
        assert text in visitor.page.get_text()
        assert not visitor.page.select("body script, img[src='p.png']")


def test_the_wizard_makes_what_the_command_line_makes(review):
    owner = review.owner("/new")
    content = write_jsonl("pairs.jsonl", PAIRS).read_bytes()
    owner.submit("#file", file=(io.BytesIO(content), "pairs.jsonl"), seed="3")
    owner.submit(question="Which is kinder?", count="5")
    assert "needs a rater" in owner.submit(raters=" ", name="").text
    owner.submit(raters="alice\r\n\r\nbob", name="Kindness")
    made = owner.page.select_one(".link input")["value"].removeprefix("http://localhost")
    review.create("--file", "pairs.jsonl", "--seed", 3, "--count", 5, "--question", "Which is kinder?")
    review.links["wizard"] = made
    assert review.rater("wizard").texts(".text") == review.rater().texts(".text")
    assert "alice 0, bob 0" in lladar("scenario", "list").stdout


@pytest.mark.parametrize(
    ("form", "fields", "message"),
    [
        ("#file", {}, "我的 rows.jsonl, line 2: not valid JSON"),
        ("#evaluation", {"source": "evaluation"}, "我的 rows.jsonl, line 2: not valid JSON"),
        ("#runs", {}, "Give from 2 to 8 runs"),
    ],
)
def test_a_bad_upload_is_explained_under_its_own_name(review, form, fields, message):
    owner = review.owner("/new")
    upload = (io.BytesIO(b'{"text": "a"}\n{"text": '), "我的 rows.jsonl")
    assert owner.submit(form, file=upload, **fields).status_code == 400
    assert owner.texts("[role=alert]")[0].startswith(message)


def test_the_owner_adds_a_rater_and_deletes_the_scenario(review):
    review.create("--sample")
    owner = review.owner("/scenarios/1")
    owner.submit("form[action$=raters]", name="bob")
    assert len(owner.page.select(".link")) == 2
    assert "already a rater" in owner.submit("form[action$=raters]", name="Bob").text
    owner.submit("form[action$=delete]")
    assert "No scenarios yet" in owner.response.text
    assert review.rater().response.status_code == 404
