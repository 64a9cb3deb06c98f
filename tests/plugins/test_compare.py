import shutil

import pytest

from lladar_core import evaluate
from support import ROOT, assert_fits, lladar, read_json, write, write_records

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
