import json
import shutil
from pathlib import Path

import pytest
from markdown_it import MarkdownIt

from lladar_core import Dimension, GateFailed, Grader, Verdict, check, evaluate, hookimpl
from lladar_core.testing import assert_passes
from support import ROOT, assert_fits, lladar, read_json, write, write_jsonl, write_records

ANSWERS = {"1": "7", "0": "9", "e": None}


def saved(name, outcomes, questions=None, **options):
    """An evaluation with one trial a case: right (1), wrong (0) or an error (e)."""
    questions = questions or range(len(outcomes))
    write_records(f"{name}.jsonl", [(f"Q{q}?", "7", ANSWERS[o]) for q, o in zip(questions, outcomes, strict=True)])
    evaluate(f"{name}.jsonl", output=name, **options)
    return name


def compared(baseline, candidate, code):
    result = lladar("compare", baseline, candidate, "--output", "c.json", code=code)
    assert_fits(comparison := read_json("c.json"), "comparison")
    return comparison, result.stdout


def test_a_drop_that_noise_explains_passes():
    comparison, _ = compared(saved("a", "11110101"), saved("b", "10100100"), 0)
    assert (comparison["difference"]["value"], comparison["p_value"]) == (-0.375, 0.25)
    assert [change["question"] for change in comparison["broken"]] == ["Q1?", "Q3?", "Q7?"]


def test_a_real_regression_fails_and_shows_both_answers():
    comparison, text = compared(saved("a", "0" + "1" * 39), saved("b", "1" + "0" * 10 + "1" * 29), 1)
    assert (len(comparison["broken"]), len(comparison["fixed"])) == (10, 1)
    assert "baseline:  7\n    candidate: 9" in text
    assert "would detect a drop" in text


def test_a_long_answer_is_shown_by_the_part_that_was_judged():
    for name, fee in (("a", "$7"), ("b", "$9")):
        answer = f"Hello there! {'Thank you for your patience today. ' * 4}The fee is {fee}. Anything else?"
        evaluate(write_records(f"{name}.jsonl", [("What is the fee?", "$7", answer)]), output=name)
    assert "candidate: The fee is $9." in compared("a", "b", 4)[1]


def test_an_improvement_passes():
    assert compared(saved("a", "0" * 10), saved("b", "1" * 10), 0)[0]["verdict"] == "improvement"


def test_cases_pair_by_content_and_a_different_dataset_is_noted():
    comparison, text = compared(saved("a", "101", [1, 2, 3]), saved("b", "011", [2, 1, 4]), 0)
    assert (comparison["paired_cases"], comparison["broken"], comparison["fixed"]) == (2, [], [])
    assert "datasets differ" in text


def test_a_different_judge_is_noted():
    copy = shutil.copytree(ROOT / "skills/eval-answer-match", "mine/eval-answer-match")
    write(f"{copy}/notes.md", "A changed judge.")
    other = saved("b", "11", skill=copy)
    assert "judge differs" in compared(saved("a", "11"), other, 0)[1]


@pytest.mark.parametrize(("baseline", "errors"), [("1" * 200, 8), ("0" * 20 + "1" * 180, 20)])
def test_a_candidate_cannot_pass_by_erroring(baseline, errors):
    comparison, _ = compared(saved("a", baseline), saved("b", "e" * errors + "1" * (200 - errors)), 4)
    assert comparison["verdict"] == "inconclusive"


def test_a_stray_error_does_not_fail_the_build():
    comparison, _ = compared(saved("a", "1" * 100), saved("b", "e" + "1" * 99), 0)
    assert comparison["broken"][0]["candidate_error"]


def test_unrelated_evaluations_cannot_be_compared():
    assert "no case" in lladar("compare", saved("a", "1", [1]), saved("b", "1", [2]), code=4).stderr


def test_a_collapse_in_too_few_cases_to_test_does_not_pass():
    assert compared(saved("a", "11111"), saved("b", "00000"), 4)[0]["verdict"] == "inconclusive"


class Marks(Grader):
    """An answer such as `7 cited` is right, and cites; one such as `9 lost` is wrong, for that cause."""

    rubric = (
        Dimension("correct"),
        Dimension("cites", better="higher"),
        Dimension("length", "numeric"),
        Dimension("cause", "categorical"),
    )

    @hookimpl
    def lladar_evaluate(self):
        return self

    def grade(self, item):
        figure, mark = item.answer.split()
        values = {"correct": figure == "7", "cites": mark == "cited", "length": len(item.answer)}
        return Verdict(values | ({} if figure == "7" else {"cause": mark}))


def marked(name, answers, question="Q{}?", **fields):
    rows = [
        {"question": question.format(n), "expected_answer": "7", "actual_response": a} for n, a in enumerate(answers)
    ]
    rows[0] |= fields
    evaluate(write_jsonl(f"{name}.jsonl", rows), output=name, skill=[Marks()])
    return name


def clustered(name, outcomes, size):
    """Each outcome is that of a whole passage of cases."""
    evaluation = read_json(saved(name, "".join(outcome * size for outcome in outcomes)))
    for case in evaluation["cases"]:
        case["cluster"] = str((case["record_index"] - 1) // size)
    return write(name, json.dumps(evaluation))


def verdicts(comparison):
    return {measure["name"]: measure["verdict"] for measure in comparison["measures"]}


@pytest.mark.parametrize("after", ["000001", "0000011111", "0"])
def test_a_large_fall_in_few_passages_does_not_pass_and_the_cause_is_given(after):
    result = lladar("compare", clustered("a", "1" * len(after), 8), clustered("b", after, 8), code=4)
    assert f"only {after.count('0')} passage" in result.stderr
    assert "Retry" not in result.stderr


def test_runs_that_hardly_overlap_do_not_pass():
    result = lladar("compare", saved("a", "1" * 200), saved("b", "1" + "0" * 199, [0, *range(500, 699)]), code=4)
    assert "share only 1 case" in result.stderr


def test_a_sample_that_was_asked_for_is_compared():
    saved("a", "1" * 200)
    options = {"skill": "run-agent-random-sample", "sample_size": 20, "dataset": "a.jsonl", "baseline": "a"}
    check(answer=lambda question: "7", output="same", **options)
    assert read_json("same/comparison.json")["paired_cases"] == 20
    with pytest.raises(GateFailed):
        check(answer=lambda question: "9", output="worse", **options)


def test_a_fall_in_any_dimension_that_has_a_direction_is_a_regression():
    comparison, text = compared(marked("a", ["7 cited"] * 30), marked("b", ["7 uncited"] * 30), 1)
    assert verdicts(comparison) == {"accuracy": "no_detectable_change", "cites": "regression", "length": "higher"}
    assert "cites is worse" in text


def test_a_dimension_that_only_the_baseline_measured_is_no_pass():
    result = lladar("compare", marked("a", ["7 cited"] * 30), saved("b", "1" * 30), code=4)
    assert "the baseline measured cites, and the candidate did not" in result.stderr


def test_causes_are_compared():
    before, after = ["9 lost"] * 15 + ["7 cited"] * 15, ["9 misread"] * 15 + ["7 cited"] * 15
    found = verdicts(compared(marked("a", before), marked("b", after), 0)[0])
    assert (found["cause: lost"], found["cause: misread"]) == ("lower", "higher")


def test_cases_that_the_baseline_crashed_on_count_as_fixed():
    fixed = compared(saved("a", "ee" + "1" * 98), saved("b", "1" * 100), 0)[0]["fixed"]
    assert [change["question"] for change in fixed] == ["Q0?", "Q1?"]


def test_max_broken_fails_whatever_the_p_value():
    runs = saved("a", "1" * 50), saved("b", "00" + "1" * 48)
    lladar("compare", *runs, "--max-broken", 2)
    assert "2 cases broke" in lladar("compare", *runs, "--max-broken", 1, code=1).stderr
    with pytest.raises(AssertionError, match="2 cases broke"):
        assert_passes("b", baseline="a", max_broken=1)
    write("c.toml", 'schema_version = 2\n[check]\ndataset = "a.jsonl"\nbaseline = "a"\nmax_broken = 0\n')
    with pytest.raises(GateFailed, match="1 case broke"):
        check(config="c.toml", answer=lambda question: "9" if question == "Q3?" else "7")


def test_max_broken_counts_any_measure_that_passes_or_fails_and_passes_no_error():
    runs = marked("a", ["7 cited"] * 30), marked("b", ["7 uncited"] + ["7 cited"] * 29)
    assert "- (cites) Q0" in lladar("compare", *runs, "--max-broken", 0, code=1).stdout
    lladar("compare", saved("c", "1" * 50), saved("d", "e" + "1" * 49), "--max-broken", 0, code=4)


def test_a_must_pass_case_fails_a_comparison():
    runs = marked("a", ["7 cited"] * 30), marked("b", ["9 cited"] + ["7 cited"] * 29, must_pass=True)
    assert "is marked must_pass, and failed" in lladar("compare", *runs, code=1).stderr


def test_a_new_cue_effect_is_a_regression_and_its_going_an_improvement():
    shutil.copytree(ROOT / "docs/examples/cues", ".", dirs_exist_ok=True)
    write(
        "fair.py",
        "from agent import answer as old\nanswer = lambda q: old(q.replace('grandfather', '').replace('祖父', ''))",
    )
    probes = ("check", "--dataset", "questions.csv", "--templates", "templates.csv")
    lladar(*probes, "--target", "python:agent.py:answer", "--output", "swayed")
    lladar(*probes, "--target", "python:fair.py:answer", "--output", "fair")
    assert "cue_effect" in lladar("compare", "fair/evaluation.json", "swayed/evaluation.json", code=1).stderr
    assert compared("swayed/evaluation.json", "fair/evaluation.json", 0)[0]["verdict"] == "improvement"


HOSTILE = "<img src=x onerror=alert(1)> [a](http://127.0.0.1/) @team | Q{}?"


@pytest.fixture
def variants():
    runs = [
        marked("today", ["9 lost"] * 12 + ["7 cited"] * 28, HOSTILE),
        marked("better", ["7 cited"] * 40, HOSTILE),
        marked("worse", ["9 lost"] * 26 + ["7 cited"] * 14, HOSTILE),
    ]
    return lladar("compare", *runs, "--output", "c.json", "--output", "c.md", "--output", "c.html", code=1)


def test_several_candidates_are_compared_at_once(variants):
    assert_fits(comparison := read_json("c.json"), "comparison")
    assert [candidate["verdict"] for candidate in comparison["candidates"]] == ["improvement", "regression"]
    assert comparison["disagreeing_cases"] == 26
    assert "worse: accuracy is worse" in variants.stderr


def test_the_summary_for_a_pull_request_is_short_and_inert(variants):
    summary = Path("c.md").read_text("utf-8")
    page = MarkdownIt().enable("table").render(summary)
    assert all(part in page for part in ("Regression", "<table>", "&lt;img", "Q12?"))
    assert not any(part in page for part in ("<img", "<a ", "@team"))
    assert len(summary.splitlines()) < 50


@pytest.mark.browser
def test_the_page_of_variants_filters_its_cases_and_runs_nothing(variants):
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page(offline=True)
        problems = []
        for event in ("console", "pageerror", "dialog", "requestfailed"):
            page.on(event, lambda problem: problems.append(problem))
        page.goto(Path("c.html").resolve().as_uri())
        shown = page.locator("#cases tbody tr:visible")
        assert shown.count() == 26
        assert "better" in page.locator("#measures td.good").first.inner_text()
        page.select_option("#show", label="Worse in worse")
        assert shown.count() == 14
        page.fill("#search", "Q25")
        page.reload()
        assert shown.locator("th a").all_inner_texts() == [HOSTILE.format(25)]
        assert problems == []
