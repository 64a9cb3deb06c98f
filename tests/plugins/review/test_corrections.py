"""Reviews of doubtful verdicts and of grounding, and the corrections that come of them."""

import json

import pytest

import lladar_core
from support import assert_fits, lladar, read_json, read_jsonl, write, write_jsonl, write_records

BAD = "bad question or reference"
VAGUE = ("Who signs?", "the duty manager", "Whoever is in charge of that shift.")
RECORDS = [VAGUE, VAGUE, ("Days?", "21", "21"), ("Floor?", "3", "4"), ("Fee?", "7", "-8 or so\r\n"), ("Up?", "1", None)]
SOURCED = {
    "question": "How long is a loan?",
    "expected_answer": "21 days",
    "also_accepted": ["three weeks"],
    "actual_response": "A loan lasts 21 days.",
    "sources": [{"text": "A loan lasts 14 days. <b>", "title": "Loans"}],
    "tool_calls": [
        {"name": "search", "arguments": {"q": "借書"}, "result": "1 hit"},
        {"name": "ping", "error": "down"},
    ],
}


def doubtful(review, *flags, records=RECORDS, **options):
    lladar_core.evaluate(write_records("responses.jsonl", records), output="evaluation.json", force=True, **options)
    return review.create("--evaluation", "evaluation.json", "--doubtful", *flags, raters=["alice", "bob"])


def asked(review, name="alice", picks={}):  # noqa: B006
    seen = []
    review.rater(name).review(lambda question, _: seen.append(question) or picks.get(question, "correct"))
    return sorted(seen)


def test_each_doubtful_answer_is_asked_once_and_the_unsure_ones_come_first(review):
    doubtful(review)
    assert asked(review) == ["Fee?", "Floor?", "Who signs?"]
    for seed in range(3):
        doubtful(review, "--count", 1, "--seed", seed, records=[*RECORDS[:4], ("Room?", "5", "6")])
        assert asked(review) == ["Who signs?"]


def test_an_answer_that_the_judge_failed_on_is_reviewed_and_then_scored(review, scripted):
    scripted("no verdict")
    doubtful(review, records=RECORDS[1:3])
    assert asked(review) == ["Who signs?"]
    lladar("scenario", "export", 1, "--as", "corrections")
    assert lladar_core.evaluate("responses.jsonl", corrections="corrections.jsonl")["summary"]["coverage"] == 1


def test_doubtful_labels_feed_no_estimate(review):
    doubtful(review)
    asked(review, picks={"Floor?": BAD, "Fee?": "incorrect"})
    results = review.results()
    assert (results["metrics"], "pairs" in results["rows"]) == ({}, False)
    assert [(row[1], *row[4:]) for row in results["rows"]["changed"]] == [
        ("Who signs?", "incorrect", "correct"),
        ("Floor?", "incorrect", BAD),
    ]
    lladar("scenario", "export", 1, "--as", "evaluation")
    assert read_json("reviewed.json")["metrics"] == read_json("evaluation.json")["metrics"]
    assert "--as corrections" in lladar("scenario", "results", 1).stdout


@pytest.mark.parametrize("name", ["fixes.jsonl", "fixes.csv", "fixes.xlsx"])
def test_corrections_come_back_from_each_format_and_a_second_review_adds_to_them(review, name):
    export = ("--as", "corrections", "--output", name)
    doubtful(review)
    asked(review, picks={"Floor?": BAD})
    asked(review, "bob", {"Floor?": BAD, "Who signs?": "incorrect"})
    assert "Left out 1 item on which the people are split" in lladar("scenario", "export", 1, *export).stderr

    doubtful(review, corrections=name)
    assert asked(review) == ["Who signs?"]
    assert "already exists" in lladar("scenario", "export", 2, *export, code=2).stderr
    assert "beside 2 earlier rows" in lladar("scenario", "export", 2, *export, "--force").stdout
    evaluation = lladar_core.evaluate("responses.jsonl", corrections=name)
    assert [item["values"].get("correct") for item in evaluation["items"]] == [True] * 4 + [None]
    assert evaluation["warnings"] == ["Left out 1 case that a person marked as bad."]
    for row in read_jsonl(name) if name.endswith("jsonl") else ():
        assert_fits(row, "correction")


def test_a_file_that_a_person_wrote_keeps_its_rows_and_columns(review):
    write("fixes.csv", "question;expected_answer;actual_response;label;who\nDays?;21;21;no;Ann\nFloor?;3;4;no;Bo\n")
    doubtful(review, records=RECORDS[2:4])
    asked(review)
    lladar("scenario", "export", 1, "--as", "corrections", "--output", "fixes.csv", "--force")
    assert [row.fields["who"] for row in lladar_core.read_rows("fixes.csv")] == ["Ann", "Bo"]
    evaluation = lladar_core.evaluate("responses.jsonl", corrections="fixes.csv")
    assert [item["values"]["correct"] for item in evaluation["items"]] == [False, True]


def test_the_answer_that_ends_a_conversation_is_corrected(review):
    said = [("user", "Hello"), ("assistant", "Hi"), ("user", "Floor?"), ("assistant", "4")]
    log = {"messages": [{"role": role, "content": text} for role, text in said], "expected_answer": "3"}
    lladar("eval", write_jsonl("log.jsonl", [log]))
    review.create("--evaluation", "evaluation.json", "--doubtful")
    asked(review)
    lladar("scenario", "export", 1, "--as", "corrections")
    assert lladar_core.evaluate("log.jsonl", corrections="corrections.jsonl")["metrics"]["accuracy"]["value"] == 1


def test_an_earlier_correction_does_not_count_as_the_judges_agreement(review):
    row = dict(zip(("question", "expected_answer", "actual_response"), RECORDS[3], strict=True), human_correct=True)
    lladar("eval", write_records("responses.jsonl", RECORDS[2:4]), "--corrections", write_jsonl("c.jsonl", [row]))
    assert (
        "no verdict on 'correct' is unsure"
        in review.create("--evaluation", "evaluation.json", "--doubtful", code=2).stderr
    )
    review.create("--evaluation", "evaluation.json")
    asked(review)
    metrics = review.results()["metrics"]
    assert (metrics["judge_agreement"]["denominator"], metrics["corrected_accuracy"]["denominator"]) == (1, 2)


@pytest.mark.parametrize("source", [["--evaluation", "evaluation.json"], ["--file", "responses.jsonl"]])
def test_raters_and_the_model_see_sources_and_tool_calls(review, scripted, source):
    lladar("eval", write_jsonl("responses.jsonl", [SOURCED]))
    model = scripted({"reason": "Fine.", "picks": ["correct"]})
    review.create(*source, "--judge")
    shown = [" ".join(text.split()) for text in review.rater().texts(".trace li")]
    assert shown == ['search({"q": "借書"}) 1 hit', "ping() Failed: down", "Loans A loan lasts 14 days. <b>"]
    assert "three weeks" in review.rater().texts(".reference")[0]
    (turn,) = json.loads(model.prompts[0][model.prompts[0].index('{\n "task"') :])["answers"]["A"]
    assert (turn["sources"], turn["tool_calls"][0]) == (SOURCED["sources"], SOURCED["tool_calls"][0])


@pytest.mark.parametrize("flags", [[], ["--doubtful"]])
def test_grounded_is_reviewed_against_the_sources_and_corrects_no_accuracy(review, flags):
    lladar("eval", write_jsonl("responses.jsonl", [SOURCED]))
    review.create("--evaluation", "evaluation.json", "--dimension", "grounded", *flags)
    rater = review.rater()
    assert (rater.texts(".reference"), len(rater.texts(".trace li"))) == ([], 3)
    rater.submit(pick="no")
    metrics = {name: metric["value"] for name, metric in review.results()["metrics"].items()}
    assert metrics == ({} if flags else {"judge_agreement": 1})
    assert "does not label answers correct" in lladar("scenario", "export", 1, "--as", "corrections", code=2).stderr


def test_calibrate_reads_an_exported_answer_as_it_was_given(review):
    row = {"question": "@desk How cold?", "expected_answer": "-5 degrees", "answer": "- 9 degrees"}
    review.create("--file", write_jsonl("rows.jsonl", [row]))
    review.rater().submit(pick="correct")
    lladar("scenario", "export", 1, "--as", "calibration", "--output", "labelled.csv")
    lladar("calibrate", "labelled.csv", "--output", "calibration.json")
    [case] = read_json("calibration.json")["worst_cases"]
    assert [case[name] for name in ("question", "expected_answer", "actual_response")] == list(row.values())
