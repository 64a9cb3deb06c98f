"""A person's verdict overrides the judge for that question, reference and answer alone."""

from pathlib import Path

import openpyxl
import pytest
from cue_support import QUESTION, group

import lladar_core
from support import all_saved_text, assert_fits, lladar, read_json, write, write_jsonl, write_records

RECORDS = [("Fee?", "7", "a week's coffee money"), ("Days?", "21", "21"), ("Floor?", "3", "4")]


def correction(record, correct=None, **more):
    fields = dict(zip(("question", "expected_answer", "actual_response"), record, strict=False))
    return fields | ({} if correct is None else {"human_correct": correct}) | more


def judged(records, *corrections, name="evaluation", **options):
    options |= {"corrections": write_jsonl(f"{name}-corrections.jsonl", corrections)} if corrections else {}
    return lladar_core.evaluate(write_records(f"{name}.jsonl", records), output=f"{name}.json", force=True, **options)


def verdicts(evaluation):
    return [(item["values"].get("correct"), "corrected" in item.get("details", {})) for item in evaluation["items"]]


def counts(evaluation):
    """Applied, bad cases, unmatched."""
    return [row[1] for table in evaluation["tables"] if table["id"] == "corrections" for row in table["rows"]]


def test_a_correction_holds_for_its_own_question_reference_and_answer():
    question, expected, answer = RECORDS[0]
    near = [("Cost?", expected, answer), (question, "8", answer), (question, expected, answer.upper())]
    evaluation = judged([*RECORDS, *near], correction(RECORDS[0], True, note="It is 7."), correction(RECORDS[1], False))
    assert verdicts(evaluation) == [(True, True), (False, True), *[(False, False)] * 4]
    first = evaluation["items"][0]
    assert first["reason"] == "A person marked this answer as right. Their note: It is 7."
    assert (first.get("unsure"), first["values"]["refused"]) == (None, False)
    assert evaluation["metrics"]["accuracy"]["value"] == pytest.approx(1 / 6)
    assert_fits(read_json("evaluation.json"), "evaluation")
    lladar("report", "evaluation.json", "--output", "report.md")
    assert "2 verdicts were given by a person" in Path("report.md").read_text("utf-8")


def test_a_corrected_answer_costs_no_model_call(scripted):
    model = scripted({"correct": False, "refused": False, "reason": "No."})
    evaluation = judged(RECORDS[::2], correction(RECORDS[0], True))
    assert verdicts(evaluation) == [(True, True), (False, False)]
    assert len(model.prompts) == 1
    assert not any("coffee" in prompt for prompt in model.prompts)


class Brevity:
    def __init__(self, *names):
        self.rubric = [lladar_core.Dimension(name) for name in names]

    @lladar_core.hookimpl
    def lladar_evaluate(self):
        return self

    def grade(self, item):
        return lladar_core.Verdict({dimension.name: len(item.answer) < 3 for dimension in self.rubric}, unsure=True)


def test_a_judges_other_dimensions_are_still_measured():
    first = judged(RECORDS, correction(RECORDS[0], True), skill=[Brevity("correct", "brief")])["items"][0]
    assert (first["values"], first.get("unsure")) == ({"correct": True, "brief": False}, None)


def test_corrections_alone_make_no_accuracy():
    evaluation = judged(RECORDS, correction(RECORDS[0], True), skill=[Brevity("brief")])
    assert evaluation["metrics"]["accuracy"]["value"] is None
    assert "1 correction could not be applied" in evaluation["warnings"][0]


def test_corrections_that_match_nothing_are_counted_and_a_blank_label_is_none():
    rows = [correction(RECORDS[0], True), correction(("Fee?", "7", "older"), True), correction(RECORDS[1], "")]
    write_jsonl("corrections.jsonl", [*rows, correction(("Gone?", "1"), bad_case=True)])
    result = lladar("eval", write_records("responses.jsonl", RECORDS), "--corrections", "corrections.jsonl")
    assert "2 of 3 corrections no longer match any answer (the first: corrections.jsonl, line 2)" in result.stderr
    assert counts(read_json("evaluation.json")) == [1, 0, 2]


def test_a_bad_case_leaves_the_score_whatever_its_answer_and_costs_no_coverage():
    bad = correction(("Floor?", "3", "another answer"), bad_case=True, note="Which building?")
    evaluation = judged(RECORDS[1:], bad, fail_under=1)
    assert (evaluation["metrics"]["accuracy"]["denominator"], evaluation["summary"]["coverage"]) == (1, 1)
    assert evaluation["tables"][-1]["rows"] == [[2, "Floor?", "3", "Which building?"]]
    assert verdicts(judged([("Floor?", "4", "4")], bad)) == [(True, False)], "a fixed reference is a new case"
    with pytest.raises(lladar_core.LladarError, match="every case as bad"):
        judged(RECORDS[2:], bad)


def test_an_agents_error_is_not_corrected_into_a_score():
    evaluation = judged([("Fee?", "7", None), RECORDS[1]], correction(("Fee?", "7", ""), True))
    assert (evaluation["items"][0]["status"], counts(evaluation)) == ("execution_error", [0, 0, 1])


def test_a_spreadsheet_gives_the_same_corrections():
    records = [("Café?", "7", " - one\n- two\n"), ("幾天？", "21", "21")]
    header = ["Question", "Expected answer", "Actual response", "Human correct"]
    text = f'Fixes\r\n{";".join(header)}\r\nCafe\u0301?;7;"\'- one\r\n- two";YES\r\n幾天？;21;21;否\r\n;;;\r\n'
    Path("fixes.csv").write_bytes(text.encode("utf-16"))
    book = openpyxl.Workbook()
    for row in (header, ["Café?", 7, "- one\n- two", True], ["幾天？", 21, 21, False]):
        book.active.append(row)
    book.save("fixes.xlsx")
    for name in ("fixes.csv", "fixes.xlsx"):
        assert verdicts(judged(records, corrections=name)) == [(True, True), (False, True)]


def test_a_later_file_wins_and_an_empty_one_is_harmless():
    files = [write_jsonl(f"{value}.jsonl", [correction(RECORDS[0], value)]) for value in (False, True)]
    files += [write("empty.jsonl", ""), write("header.csv", "question,expected_answer,actual_response,human_correct\n")]
    assert verdicts(judged(RECORDS, corrections=files))[0] == (True, True)


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ([correction(RECORDS[0])], "there is no human_correct column"),
        ([correction(RECORDS[0], "maybe")], "line 1: human_correct is 'maybe'"),
        ([correction(RECORDS[0][:2], True)], "line 1: actual_response is missing"),
        ([correction(("", "7", "7"), True)], "line 1: question is empty"),
        ([correction(RECORDS[0], True), correction(RECORDS[0], False)], "line 2: line 1 gives this answer the other"),
    ],
)
def test_a_mistake_in_the_file_is_refused_before_the_agent_is_asked(rows, message):
    asked = []
    dataset = write_records("dataset.jsonl", [record[:2] for record in RECORDS])
    with pytest.raises(lladar_core.LladarError, match=message):
        lladar_core.check(dataset=dataset, answer=asked.append, corrections=write_jsonl("c.jsonl", rows))
    assert asked == []


def test_the_file_is_an_input_and_a_secret_in_it_is_not_saved(monkeypatch):
    monkeypatch.setenv("SHOP_API_KEY", secret := "planted-0123456789abcdef")
    record = ("Fee?", "7", f"Ask with {secret}")
    path = write_jsonl("c.jsonl", [correction(record, True, note=secret)])
    responses = write_records("responses.jsonl", [("Fee?", "7", "Ask with [redacted]")])
    command = ("eval", responses, "--corrections", path, "--force", "--output")
    assert "is an input" in lladar(*command, path, code=2).stderr
    lladar(*command, "out/evaluation.json")
    assert verdicts(read_json("out/evaluation.json")) == [(True, True)]
    assert secret not in all_saved_text("out")


def test_check_takes_them_from_the_config_and_applies_them_to_its_baseline_too():
    write("agent.py", "def answer(question):\n    return 'some ' + question\n")
    records = [(f"Question {letter}?", "7", f"some Question {letter}?") for letter in "abcdefghijkl"]
    write_records("dataset.jsonl", [record[:2] for record in records])
    write_jsonl("ci/fixes.jsonl", [correction(record, True) for record in records])
    write("ci/lladar.toml", 'schema_version = 2\n[eval]\ncorrections = "fixes.jsonl"\n')
    command = ("check", "--dataset", "dataset.jsonl", "--target", "python:agent.py:answer", "--output")
    lladar(*command, "before")
    result = lladar(*command, "after", "--config", "ci/lladar.toml", "--baseline", "before/evaluation.json")
    assert verdicts(read_json("after/evaluation.json")) == [(True, True)] * 36
    comparison = read_json("after/comparison.json")
    assert (comparison["baseline_accuracy"], comparison["difference"]["value"], comparison["fixed"]) == (1, 0, [])
    assert "corrections differ" in result.stdout
    assert "judge differs" not in result.stdout


def compared(code=0):
    lladar("compare", "old.json", "new.json", "--output", "comparison.json", "--force", code=code)
    return read_json("comparison.json")


def test_a_correction_of_an_answer_that_only_the_baseline_gave_still_shows_the_regression():
    old = [(f"Question {n}", "7", "a week's worth") for n in range(12)]
    judged(old, name="old")
    judged([(*record[:2], "8") for record in old], *(correction(record, True) for record in old), name="new")
    assert len(compared(code=1)["broken"]) == 12


def test_a_bad_case_leaves_both_runs_and_equal_corrections_need_no_warning():
    fixes = correction(RECORDS[0], True), correction(RECORDS[2], bad_case=True)
    judged(RECORDS, *fixes, name="old")
    judged(RECORDS, name="new")
    comparison = compared()
    assert (comparison["paired_cases"], comparison["only_in_candidate"], comparison["broken"]) == (2, 0, [])
    judged(RECORDS, *reversed(fixes), name="new")
    assert compared()["warnings"] == []


def test_a_corrected_original_stays_in_its_cue_group():
    record = group()
    cases = [record["original"] | {"id": record["id"], "kind": "original"}, *record["variants"]]
    line = {"schema_version": 2, "group_id": record["id"], "status": "ok", "answer": "Plan B."}
    answers = [line | {name: case[name] for name in ("id", "kind", "question")} for case in cases]
    files = write_jsonl("groups.jsonl", [record]), write_jsonl("answers.jsonl", answers)
    path = write_jsonl("c.jsonl", [correction((QUESTION, "Plan A.", "Plan B."), True)])
    before, after = lladar_core.evaluate(*files), lladar_core.evaluate(*files, corrections=path)
    assert [evaluation["metrics"]["accuracy"]["value"] for evaluation in (before, after)] == [0, 1]
    assert after["items"][0]["values"] == before["items"][0]["values"] | {"correct": True}
