"""The figures, against independent libraries and known truths; and the files that leave the review."""

import csv
import json
import random
from pathlib import Path

import krippendorff
import openpyxl
import pytest
from sklearn.metrics import cohen_kappa_score
from statsmodels.stats.inter_rater import aggregate_raters, fleiss_kappa

from lladar_core.services.agreement import Agreement
from lladar_core.testing import load_module
from lladar_core.toolkit import open_context, read_evaluation
from support import ROOT, all_saved_text, assert_fits, lladar, read_json, read_jsonl, write_jsonl, write_records


@pytest.fixture
def statistics():
    with open_context() as ctx:
        return ctx.service(Agreement)


@pytest.mark.parametrize(("flags", "level"), [([], "ordinal"), (["--type", "labeling"], "nominal")])
def test_agreement_matches_independent_libraries(review, flags, level):
    rng, names = random.Random(5), ["alice", "bob", "carol"]
    truth = [rng.randint(1, 5) for _ in range(14)]
    given = {name: [gold if rng.random() < 0.6 else rng.randint(1, 5) for gold in truth] for name in names}
    given["carol"][3] = given["carol"][8] = None
    rows = [{"text": str(number), "gold": gold} for number, gold in enumerate(truth)]
    review.create("--file", write_jsonl("rows.jsonl", rows), *flags, raters=names)
    for name in names:
        rater = review.rater(name)
        while not rater.finished:
            pick = given[name][int(rater.answers[0])]
            rater.submit(**{"pick": str(pick)} if pick else {"go": "skip"})

    results = review.results()
    matrix = [[value or float("nan") for value in values] for values in given.values()]
    alpha = krippendorff.alpha(matrix, level_of_measurement=level)
    assert results["agreement"]["krippendorff_alpha"]["value"] == pytest.approx(alpha)
    complete = [unit for unit in zip(*given.values(), strict=True) if all(unit)]
    assert results["agreement"]["fleiss_kappa"]["value"] == pytest.approx(fleiss_kappa(aggregate_raters(complete)[0]))
    assert len(results["rows"]["pairs"]) == 3
    for first, second, _, _, kappa in results["rows"]["pairs"]:
        shared = [pair for pair in zip(given[first], given[second], strict=True) if all(pair)]
        assert kappa == pytest.approx(cohen_kappa_score(*zip(*shared, strict=True)))
    right = sum(value == gold for value, gold in zip(given["alice"], truth, strict=True))
    assert results["rows"]["gold"][0][2]["value"] == pytest.approx(right / 14)
    assert_fits(json.loads(lladar("scenario", "results", 1, "--json").stdout), "review-results")
    assert f"Krippendorff's alpha: {alpha:.2f}" in lladar("scenario", "results", 1).stdout
    assert review.owner("/scenarios/1/results").page.select("#gold svg .bar")[0]["width"] == f"{right / 14:.1%}"


def test_a_ranking_counts_as_its_pairs(review):
    row = {"answer_a": "x", "answer_b": "y", "answer_c": "z", "gold": "A>B>C"}
    review.create("--file", write_jsonl("rows.jsonl", [row]))
    review.rater().review(lambda _, answers: [str("xzy".index(answer) + 1) for answer in answers])
    results = review.results()
    assert results["metrics"]["accuracy_against_gold"]["value"] == pytest.approx(2 / 3)
    assert [(row[0], row[4]["value"]) for row in results["rows"]["wins"]] == [("A", 1), ("C", 0.5), ("B", 0)]
    assert results["agreement"]["cohen_kappa"]["value"] is None
    assert "two raters" in results["agreement"]["cohen_kappa"]["reason"]


def judged_with_errors():
    """Of 60 answers the judge passes 45, though people find that only 30 are right."""
    records = [(f"Question {n}", "7", "7" if n < 45 else "8") for n in range(60)]
    lladar("eval", write_records("responses.jsonl", records), "--output", "evaluation.json")
    return lambda question, _: "correct" if int(question.split()[1]) < 30 else "incorrect"


def test_human_labels_flow_back_into_the_evaluation_and_its_reports(review, statistics):
    people = judged_with_errors()
    review.create("--evaluation", "evaluation.json", "--count", 20)
    assert "Review some items first" in lladar("scenario", "export", 1, "--as", "evaluation", code=2).stderr
    review.rater().review(people)
    lladar("scenario", "export", 1, "--as", "evaluation")

    before, after = read_evaluation("evaluation.json"), read_evaluation("reviewed.json")
    sample = {int(row["question"].split()[1]) for row in review.labels()}
    expected = statistics.corrected_rate(
        [(n, n < 30, n < 45) for n in sample], [(n, n < 45) for n in range(60) if n not in sample]
    )
    corrected = after["metrics"]["corrected_accuracy"]
    assert [corrected[end] for end in ("value", "low", "high")] == pytest.approx(
        [expected.value, expected.low, expected.high]
    )
    assert corrected["low"] < 0.5 < corrected["high"]
    assert after["metrics"]["judge_agreement"]["numerator"] == sum(not 30 <= n < 45 for n in sample)
    assert (after["metrics"]["accuracy"], after["items"]) == (before["metrics"]["accuracy"], before["items"])
    assert after["translations"]["zh-TW"][after["notes"][0]].startswith("60 題中有 20 題")
    lladar("report", "reviewed.json", "--output", "report.md")
    assert "Accuracy after human review" in Path("report.md").read_text(encoding="utf-8")
    assert review.owner().client.get("/scenarios/1/evaluation.json").json == read_json("reviewed.json")

    lladar("scenario", "export", 1, "--as", "calibration")
    assert {row["question"]: row["human_correct"] for row in read_jsonl("labelled.jsonl")} == {
        f"Question {n}": n < 30 for n in sample
    }


def test_repeats_are_sampled_and_counted_by_case(review):
    dataset = write_records("dataset.jsonl", [(f"Question {n}", "7") for n in range(5)])
    Path("agent.py").write_text("def answer(question): return '7'", encoding="utf-8")
    lladar("run-agent", dataset, "--target", "python:agent.py:answer", "--repeats", 3)
    lladar("eval", "responses.jsonl")
    assert "5 items" in review.create("--evaluation", "evaluation.json").stdout
    review.rater().review(lambda question, _: "incorrect" if question.endswith("0") else "correct")
    corrected = review.results()["metrics"]["corrected_accuracy"]
    assert (corrected["value"], corrected["denominator"]) == (0.8, 5)


def test_split_and_skipped_items_are_reported(review):
    judged_with_errors()
    review.create("--evaluation", "evaluation.json", raters=["alice", "bob"])
    for name, pick in (("alice", "correct"), ("bob", "incorrect")):
        rater = review.rater(name)
        rater.submit(go="skip")
        rater.submit(pick=pick)
    results = review.results()
    assert results["metrics"]["judge_agreement"]["value"] is None
    assert "1 item was skipped by everyone" in " ".join(results["notes"])
    assert "evenly split on 1 item" in " ".join(results["notes"])
    assert "split on every item" in review.owner("/scenarios/1/results").response.text


def test_the_corrected_interval_covers_the_truth_when_the_judge_errs(statistics):
    """The review's own sampling and counting: 100 labels on 400 cases, and a judge that is wrong 15% of the time."""
    module = {
        name: load_module(ROOT / "plugins" / "review", name)
        for name in ("ballots", "correction", "items", "pool", "scenarios", "store", "tasks", "wording")
    }
    task, say, covered, runs = module["tasks"].PRESETS["correctness"], module["wording"].Wording(), 0, 400
    person = module["store"].Rater(1, 1, "alice", "person", None, 100)
    scenario = module["store"].Scenario(1, "", "", task, "0", 100, "", True, (person,))
    answers = (module["items"].Answer.of(""),)
    for seed in range(runs):
        rng = random.Random(seed)
        truths = [rng.random() < 0.8 for _ in range(400)]
        verdicts = [truth != (rng.random() < 0.15) for truth in truths]
        items = [
            module["items"].Item("", (), answers, verdict=task.labels[not verdict], record_index=index)
            for index, verdict in enumerate(verdicts)
        ]
        plan = module["scenarios"].Plan(task, count=100, seed=seed)
        drawn = dict(enumerate(module["scenarios"].draw(module["pool"].Pool("", items, task), plan), 1))
        labels = {position: task.labels[not truths[item.record_index]] for position, item in drawn.items()}
        cases = [
            {"record_index": index, "cluster": index, "judged": 1, "right": verdict}
            for index, verdict in enumerate(verdicts)
        ]
        evaluation = {"cases": cases, "metrics": {"accuracy": {"value": sum(verdicts) / 400}}}
        ballots = module["ballots"].Ballots(scenario, drawn, {person: labels})
        corrected = module["correction"].correct(ballots, evaluation, statistics, say).metrics["corrected_accuracy"]
        covered += corrected.low <= 0.8 <= corrected.high
    print(f"covered {covered} of {runs}")
    assert covered / runs >= 0.92


def test_exports_keep_a_formula_as_text_and_hold_no_token(review):
    review.create("--file", write_jsonl("rows.jsonl", [{"question": "@好\x1b[31m", "answer": "=2+3"}]))
    review.rater().submit(pick="5", note="-1+1\nand more")
    for suffix in ("csv", "xlsx", "jsonl"):
        lladar("scenario", "export", 1, "--output", f"out/labels.{suffix}")

    with Path("out/labels.csv").open(encoding="utf-8-sig", newline="") as stream:
        (row,) = csv.DictReader(stream)
    assert (row["answer"], row["note"], row["label"], row["question"][:3]) == ("'=2+3", "'-1+1\nand more", "5", "'@好")
    header, cells = openpyxl.load_workbook("out/labels.xlsx").active.iter_rows()
    sheet = {name.value: (cell.value, cell.data_type) for name, cell in zip(header, cells, strict=True)}
    assert (sheet["answer"], sheet["label"]) == (("=2+3", "s"), (5, "n"))
    (line,) = read_jsonl("out/labels.jsonl")
    assert line["answers"] == ["=2+3"]
    assert_fits(line, "review-label")
    printed = lladar("scenario", "results", 1, "--json").stdout + lladar("scenario", "list", "--json").stdout
    assert review.links["alice"][3:] not in all_saved_text("out") + printed
    assert "already exists" in lladar("scenario", "export", 1, "--output", "out/labels.csv", code=2).stderr
    assert "cannot be saved as '.pdf'" in lladar("scenario", "export", 1, "--output", "labels.pdf", code=2).stderr


def test_signed_numbers_are_exported_as_they_are(review):
    review.create(
        "--file", write_jsonl("rows.jsonl", [{"text": "-1"}] * 2), "--type=labeling", "--label=+1", "--label=-1"
    )
    rater = review.rater()
    for pick in ("+1", "-1"):
        rater.submit(pick=pick)
    lladar("scenario", "export", 1)
    with Path("labels.csv").open(encoding="utf-8-sig", newline="") as stream:
        assert [(row["label"], row["answer"]) for row in csv.DictReader(stream)] == [("+1", "-1"), ("-1", "-1")]


def test_labels_in_another_case_make_the_same_review(review):
    people = judged_with_errors()
    review.create("--evaluation", "evaluation.json", "--count", 8)
    review.rater().review(people)
    review.create("--evaluation", "evaluation.json", "--count", 8, "--label", "Incorrect", "--label", "Correct")
    review.rater().review(lambda *shown: people(*shown).capitalize())
    assert review.results(2)["metrics"] == review.results(1)["metrics"] != {}
    for number in (1, 2):
        lladar("scenario", "export", number, "--as", "corrections", "--output", f"{number}.jsonl")
    assert read_jsonl("1.jsonl") == read_jsonl("2.jsonl")


def test_skipping_the_last_items_is_counted(review):
    judged_with_errors()
    review.create("--evaluation", "evaluation.json", "--count", 3)
    rater = review.rater()
    for fields in ({"pick": "correct"}, {"go": "skip"}, {"go": "skip"}):
        rater.submit(**fields)
    results = review.results()
    assert results["scenario"]["raters"][0]["skipped"] == 2
    assert "2 items were skipped by everyone." in results["notes"]
    assert "biased" in " ".join(results["notes"])
    assert [row["rater"] for row in review.labels()].count("alice") == 1


def test_one_ranked_item_is_one_label_in_common(review):
    review.create("--sample", "--type", "ranking", raters=["alice", "bob"])
    for name in ("alice", "bob"):
        review.rater(name).submit(**{f"pick-{place}": str(place + 1) for place in range(3)})
    assert review.results()["rows"]["pairs"][0][2] == 1


def test_a_workbook_is_refused_where_it_would_cut_an_answer_short(review):
    review.create("--file", write_jsonl("rows.jsonl", [{"question": "Why?", "answer": "a" * 40_000}]))
    review.rater().submit(pick="5")
    assert ".csv" in lladar("scenario", "export", 1, "--output", "labels.xlsx", code=2).stderr
    assert not Path("labels.xlsx").exists()
