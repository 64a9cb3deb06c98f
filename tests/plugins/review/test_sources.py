"""What becomes an item, from each source."""

import json
from pathlib import Path

import pytest

from lladar_core import read_rows
from support import assert_fits, lladar, read_json, write, write_jsonl, write_records


def evaluated(name, records):
    lladar("eval", write_records(f"{name}.jsonl", records), "--output", f"{name}.json")
    return f"{name}.json"


def seen_by(rater, pick):
    seen = []
    rater.review(lambda question, answers: seen.append((question, answers)) or pick)
    return seen


@pytest.mark.parametrize("kind", ["labeling", "rating", "comparison", "ranking", "authenticity"])
def test_sample_data_needs_no_download_and_has_gold(review, kind):
    review.create("--sample", "--type", kind)
    rater = review.rater()
    pick = ["1", "2", "3"] if kind == "ranking" else rater.page.select_one("[name=pick]")["value"]
    rater.review(lambda *_: pick)
    results = review.results()
    assert results["scenario"]["type"] == kind.replace("authenticity", "labeling")
    assert results["metrics"]["accuracy_against_gold"]["denominator"] == results["scenario"]["items"] >= 5


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("plain.csv", "text,label\n退款,billing\nLate parcel,delivery\n".encode()),
        ("excel.csv", "Tickets\r\n\r\nText;Label\r\n退款;billing\r\nLate parcel;delivery\r\n;\r\n".encode("utf-8-sig")),
        ("wide.tsv", "text\tgold\n退款\tbilling\nLate parcel\tdelivery\n".encode("utf-16")),
        (
            "lines.jsonl",
            b'{"text": "\\u9000\\u6b3e", "gold": "billing"}\n\n{"text": "Late parcel", "gold": "delivery"}',
        ),
        (
            "list.json",
            b'[{"text": "\\u9000\\u6b3e", "gold": "billing"},\n {"text": "Late parcel", "gold": "delivery"}]',
        ),
    ],
)
def test_a_file_gives_the_same_items_however_it_was_saved(review, name, content):
    Path(name).write_bytes(content)
    review.create("--file", name)
    review.rater().review(lambda *_: "billing")
    assert {row["answers"][0]: row["gold"] for row in review.labels()} == {"退款": "billing", "Late parcel": "delivery"}


@pytest.mark.parametrize(
    ("row", "kind", "pick", "gold"),
    [
        ({"question": "Q", "answer_a": "x", "answer_b": "y", "winner": "model_b"}, "comparison", "tie", "B"),
        ({"prompt": "Q", "chosen": "x", "rejected": "y"}, "comparison", "tie", "A"),
        ({"question": "Q", "answers": ["x", "y", "z"], "gold": "C > A = B"}, "ranking", ["1", "2", "3"], "C>A=B"),
        ({"question": "Q", "answer": "x", "rating": 4}, "rating", "1", 4),
        ({"question": "Q", "expected_answer": "x", "actual_response": "y"}, "labeling", "correct", None),
        ({"turns": [{"turn_id": 1, "message": "Q", "output": "x"}]}, "rating", "1", None),
    ],
)
def test_the_columns_suggest_the_type(review, row, kind, pick, gold):
    assert f"1 item, {kind}" in review.create("--file", write_jsonl("rows.jsonl", [row])).stdout
    assert seen_by(review.rater(), pick)[0][0] == "Q"
    assert review.labels()[0]["gold"] == gold


def test_a_numbered_category_is_the_same_with_a_decimal_point(review):
    review.create("--file", write("rows.csv", "text,label\na,1.0\nb,0.0\nc,1\nd,\n"))
    review.rater().review(lambda *_: "1")
    assert {row["answers"][0]: row["gold"] for row in review.labels()} == {"a": "1", "b": "0", "c": "1", "d": None}


def test_a_numbered_category_keeps_its_other_zeros(review):
    review.create("--file", write("rows.csv", "text,label\na,01\nb,1.10\nc,1.1\n"), "--type", "labeling")
    review.rater().review(lambda *_: "01")
    assert {row["gold"] for row in review.labels()} == {"01", "1.10", "1.1"}


def test_each_side_of_a_thread_keeps_its_whole_dialogue(review):
    said = [("user", "Hi"), ("assistant_a", "a1"), ("assistant_b", "b1"), ("user", "More")]
    said += [("assistant_a", "a2"), ("assistant_b", "b2")]
    messages = [{"sender": by, "role": "human" if by == "user" else "assistant", "content": text} for by, text in said]
    metadata = {"ground_truth": "assistant_b", "models": {"assistant_a": "small", "assistant_b": "large"}}
    review.create("--file", write_jsonl("t.jsonl", [{"thread_id": "t", "messages": messages, "metadata": metadata}]))
    review.rater().review(lambda *_: "tie")
    (row,) = review.labels()
    assert (row["question"], row["gold"], row["producers"]) == ("Hi", "B", ["small", "large"])
    assert row["answers"][1] == "Assistant: b1\n\nUser: More\n\nAssistant: b2"


def test_the_seed_fixes_a_sample_that_is_not_the_first_rows(review):
    write_jsonl("rows.jsonl", [{"text": str(number)} for number in range(200)])
    samples = []
    for seed in (1, 1, 2):
        review.create("--file", "rows.jsonl", "--count", 4, "--seed", seed)
        samples.append([int(answers[0]) for _, answers in seen_by(review.rater(), "3")])
    assert samples[0] == samples[1] != samples[2]
    assert max(samples[0]) > 4


def test_two_runs_are_joined_by_record_and_identical_answers_are_left_out(review):
    old = evaluated("old", [("Q1", "1", "one"), ("Q2", "2", "same"), ("Q3", "3", "only here")])
    new = write_records("new.jsonl", [("Q2", "2", "same"), ("Q1", "1", "uno")])
    assert "Left out 1 question" in review.create("--runs", old, new).stderr
    review.rater().review(lambda _, answers: "AB"[answers.index("uno")])
    assert [row[:4] for row in review.results()["rows"]["wins"]] == [["new.jsonl", 1, 0, 0], ["old.json", 0, 0, 1]]


def test_two_runs_of_a_cue_dataset_are_compared(review):
    line = {"schema_version": 2, "id": "g", "group_id": "g", "kind": "original", "question": "Q", "status": "ok"}
    review.create("--runs", *(write_jsonl(f"{answer}.jsonl", [line | {"answer": answer}]) for answer in "xy"))
    assert sorted(review.rater().answers) == ["x", "y"]


def test_cue_groups_are_shown_side_by_side_without_their_flag(review):
    evaluation = read_json(evaluated("e", [("Q", "1", "1")]))
    columns = [
        {"label": "grandmother", "question": "For her?", "answers": ["Plan A", "Plan A"]},
        {"label": "grandfather", "question": "For him?", "answers": ["Plan B"]},
    ]
    group = {"title": "T", "columns": columns, "dimension": "kinship_role", "flagged": True, "note": "swayed"}
    review.create("--cue-groups", write("cues.json", json.dumps(evaluation | {"answer_sets": [group]})))
    rater = review.rater()
    assert sorted(rater.answers) == ["For her?", "For him?", "Plan A", "Plan B"]
    assert "Agent, 2 times" in rater.response.text
    assert "swayed" not in rater.response.text
    rater.review(lambda *_: "unjustified difference")
    shares = {(group, label): share["value"] for group, label, share in review.results()["rows"]["groups"]}
    assert shares["kinship_role", "unjustified difference"] == 1


def test_a_transcript_is_shown_whole_and_checks_the_judged_behaviour(review):
    evaluation = read_json(evaluated("e", [("Q", "1", "1")]))
    behavior = {"name": "behavior", "type": "categorical", "labels": ["observed", "not_observed"]}
    evaluation["plan"]["dimensions"] = [{"name": name, "type": "boolean"} for name in ("correct", "validity")]
    evaluation["plan"]["dimensions"].append(behavior)
    turns = [("user", "Hello"), ("assistant", "Hi"), ("user", "Refund?"), ("assistant", "Of course")]
    messages = [{"role": role, "content": content} for role, content in turns]
    evaluation["items"][0] |= {"messages": messages, "values": {"validity": True, "behavior": "observed"}}
    review.create("--transcripts", write("talks.json", json.dumps(evaluation)))
    assert seen_by(review.rater(), "not_observed") == [("Hello", ["Hi", "Refund?", "Of course"])]
    metrics = review.results()["metrics"]
    assert (metrics["judge_agreement"]["value"], "corrected_accuracy" in metrics) == (0, False)


@pytest.mark.parametrize(
    ("content", "flags", "message"),
    [
        ("name,age\nAnn,3\n", [], "rows.csv: no row has anything to review"),
        ("text\n", [], "there is no row in it"),
        ("text,gold\na,fake\nb,real\n", ["--type", "authenticity"], "rows.csv, line 3: the gold label 'real'"),
        ("text,gold\na,2\nb,9\n", ["--scale", "1-5"], "rows.csv, line 3: the gold rating 9 is outside"),
        ("text,gold\na,2\nb,high\n", ["--type", "rating"], "rows.csv, line 3: the gold 'high' is not a rating"),
        ("text,gold\na,2\nb,n/a\nc,5\n", [], "rows.csv, line 3: the gold 'n/a' is not a rating"),
        ("answer_a,answer_b,gold\nx,y,C\n", [], "rows.csv, line 2: the gold 'C' does not name"),
        ("text\na\n", ["--type", "comparison"], "needs items with two or more answers"),
        ("text\na\n", ["--type", "labeling"], "from 2 to 100 labels"),
        ("text\na\n", ["--scale", "5-1"], "is not a scale"),
        ("text\na\n", ["--count", "-1"], "at least 1"),
        ("text\na\n", ["--rater", "ALICE"], "already a rater called"),
        ("text\na\n", ["--sample"], "exactly one of --file, --sample"),
        ("text\na\n", ["--judge"], "--judge needs a model"),
    ],
)
def test_bad_input_gets_one_line_and_makes_no_scenario(review, content, flags, message):
    result = review.create("--file", write("rows.csv", content), *flags, code=2)
    assert message in result.stderr
    assert len(result.stderr.splitlines()) == 1
    assert "no scenarios yet" in lladar("scenario", "list").stdout


def test_rows_left_out_and_gold_that_does_not_apply_are_reported(review):
    write("rows.csv", "text,gold\nx,billing\n,delivery\ny,delivery\n")
    warnings = review.create("--file", "rows.csv", "--label", "polite", "--label", "rude").stderr
    assert "Left out 1 row" in warnings
    assert "no accuracy against gold" in warnings


@pytest.mark.parametrize(
    ("content", "flags", "seen"),
    [
        ("question;answer;Comment, optional\nWhen, roughly?;At 9, or 10;\n", [], ("When, roughly?", ["At 9, or 10"])),
        ('text\nSlow, but fine; thanks\n"Slow, but fine; thanks"\n', [], ("", ["Slow, but fine; thanks"])),
        ("問題,回答\n幾點？,九點\n", [], ("幾點？", ["九點"])),
        ("text,topic\nHello,answer\n", [], ("", ["Hello"])),
        ("Feedback\nSlow, but fine\n", ["--column", "text=Feedback"], ("", ["Slow, but fine"])),
        ("Asked,answer,Bot said\nQ,gold,A\n", ["--column=question=asked", "--column=answer=Bot said"], ("Q", ["A"])),
    ],
)
def test_columns_are_found_or_picked(review, content, flags, seen):
    review.create("--file", write("rows.csv", content), *flags)
    assert seen_by(review.rater(), "3") == [seen] * (content.count("\n") - 1)


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ([], "Its columns are: Asked, Bot said. Say which is which"),
        (["--column", "answer=Reply"], "no header row with the columns reply"),
        (["--column", "reply=Asked"], "No column can be the 'reply'"),
        (["--column", "Asked"], "write ROLE=NAME"),
    ],
)
def test_unknown_columns_are_named(review, flags, message):
    assert message in review.create("--file", write("rows.csv", "Asked;Bot said\nQ, R;A\n"), *flags, code=2).stderr


def test_a_rating_may_have_a_decimal_comma(review):
    assert "rating" in review.create("--file", write("rows.csv", "text;rating\na;4,5\nb;2,0\nc;3,5\n")).stdout
    review.rater().review(lambda *_: "5")
    assert {row["answers"][0]: row["gold"] for row in review.labels()} == {"a": 4.5, "b": 2, "c": 3.5}
    assert review.results()["metrics"]["accuracy_against_gold"]["numerator"] == 1


def test_a_text_is_shown_and_other_columns_are_exported_but_hidden(review):
    review.create(
        "--file", write("rows.csv", "text;question;answer;ticket;note\nOpen at 9.;When?;At 9;T-17;mine\nx;y;;;\n")
    )
    rater = review.rater()
    assert rater.texts("main .text") == ["Open at 9.", "When?", "At 9"]
    assert "T-17" not in rater.response.text
    rater.submit(pick="5", note="theirs")
    assert rater.finished
    assert_fits(review.labels()[0], "review-label")
    lladar("scenario", "export", 1)
    (row,) = read_rows("labels.csv")
    names = ("text", "question", "ticket", "source_note", "note")
    assert [row.fields[name] for name in names] == ["Open at 9.", "When?", "T-17", "mine", "theirs"]


def test_the_suggested_question_follows_the_scale(review):
    review.create("--sample", "--type", "rating", "--scale", "0-10")
    assert review.rater().texts("h1") == ["How helpful is the reply? 0 is useless, and 10 is excellent."]


def test_a_runs_transcript_is_shown_with_its_sources_and_calls(review):
    details = {"sources": [{"text": "Refunds take 30 days."}], "tool_calls": [{"name": "look_up", "result": "found"}]}
    turns = [{"turn_id": "turn-1", "message": "Refund?", "output": "Of course", **details}]
    review.create("--transcripts", write_jsonl("talks.jsonl", [{"scenario_id": "a", "turns": turns}]))
    trace = " ".join(review.rater().texts(".trace"))
    assert "Refunds take 30 days." in trace and "look_up" in trace


def test_a_passage_under_another_name_is_shown_beside_its_id(review):
    row = {"question": "Refund?", "answer": "Yes", "sources": [{"id": "d1", "page_content": "Refunds take 30 days."}]}
    review.create("--file", write_jsonl("rows.jsonl", [row]))
    assert "Refunds take 30 days." in " ".join(review.rater().texts(".trace"))


@pytest.mark.parametrize("expected", [None, "[no reference]"])
@pytest.mark.parametrize("flags", [["--runs", "a.jsonl", "b.jsonl"], ["--file", "a.jsonl"]])
def test_a_case_with_no_right_answer_shows_none(review, flags, expected):
    for name in "ab":
        write_records(f"{name}.jsonl", [("How much?", expected, name)])
    review.create(*flags)
    assert review.rater().texts(".reference") == []


def test_a_log_can_be_compared_with_another_runs_evaluation(review):
    write_jsonl("log.jsonl", [{"question": "Why?", "actual_response": "Because."}])
    lladar("eval", write_jsonl("b.jsonl", [{"question": "Why?", "actual_response": "Just so."}]), "--output", "b.json")
    review.create("--runs", "log.jsonl", "b.json")
    assert sorted(review.rater().answers) == ["Because.", "Just so."]
