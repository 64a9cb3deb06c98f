import shutil
from pathlib import Path

import pytest
from upkeep_support import checked, generate, save, stale

from lladar_core import LladarError, run_agent
from support import assert_fits, lladar, read_json, read_jsonl, write, write_jsonl, write_records

GOLD, SILVER = "## Gold\n\nThe fee is $40. Pay at the desk.\n\n", "## Silver\n\nA locker costs $5 a month.\n\n"
CLUB = f"# Club\n\n{GOLD}{SILVER}"
TABLE = "| Plan | Monthly | Note |\n|---|---|---|\n| Gold | $40 | new |\n| Silver | $20 | old |\n"
TWINS = "## Gold\n\nThe fee is $40.\n\n## Silver\n\nThe fee is $40.\n"
LABELLED = TWINS.replace("## ", "Plan ")
PLANS = "## Gold\n\nThe fee is {}.\n\n## Silver\n\nThe fee is {}.\n"


@pytest.mark.parametrize(
    ("before", "after", "expected"),
    [
        (CLUB, CLUB.replace("$40", "$45"), ["$40"]),
        (CLUB, CLUB.replace("$40", "$400"), ["$40"]),
        (CLUB, CLUB.replace("a month", "a year"), ["$5"]),
        (CLUB, CLUB.replace("The fee is $40.", "~~The fee is $40.~~"), ["$40"]),
        (CLUB, CLUB.replace("The fee is $40.", "<!-- The fee is $40. -->\n"), ["$40"]),
        (CLUB, CLUB.replace(SILVER, ""), ["$5"]),
        (CLUB, CLUB.replace("Gold", "Platinum"), ["$40"]),
        ("## Hiring a bike\n\nJust $9.\n", "## Hiring a car\n\nJust $9.\n", ["$9"]),
        (TABLE, TABLE.replace("$20", "$25"), ["$20"]),
        (TABLE, TABLE.replace("Monthly", "Yearly"), ["$40", "$20"]),
        (TWINS, TWINS.replace("$40", "$45", 1), ["$40"]),
        (TWINS, TWINS.partition("\n\n## Silver")[0], ["$40"]),
        (LABELLED, LABELLED.replace("$40", "$45", 1), ["$40"]),
        (PLANS.format("$40", "$20"), PLANS.format("$20", "$40"), ["$40", "$20"]),
        ("We refund:\n\n- towels $3\n", "We never refund:\n\n- towels $3\n", ["$3"]),
        ("## What is a day?\n\nJust $9.\n", "## What is a week?\n\nJust $9.\n", ["$9"]),
        (
            "## Rates for 2024\n\nJust $9.\n\n## B\n\n2024.\n",
            "## Rates for 2025\n\nJust $9.\n\n## B\n\n2024.\n",
            ["$9"],
        ),
    ],
)
def test_a_case_is_stale_when_what_it_rests_on_has_changed(before, after, expected):
    generate({"a.md": before})
    save({"a.md": after})
    assert stale() == expected


@pytest.mark.parametrize(
    ("before", "after"),
    [
        (CLUB, {"a.md": CLUB.replace("# Club", "# Club handbook\n\nWelcome.")}),
        (CLUB, {"a.md": f"# Club\n\n{SILVER}{GOLD}"}),
        (CLUB, {"a.md": CLUB.replace("Pay at the desk.", "Pay online.")}),
        (CLUB, {"a.md": CLUB.replace("fee is $40", "*fee*\r\nis **$40**")}),
        (CLUB, {"a.md": CLUB.replace("## Gold", "## The Gold plan")}),
        (CLUB, {"a.md": CLUB.replace("The fee is $40. ", "").replace("month.", "month. The fee is $40.")}),
        (CLUB, {"a.md": f"# Club\n\n{GOLD}", "lockers.md": SILVER}),
        (CLUB, {"a.md": None, "new/b.md": CLUB}),
        (CLUB, {"a.md": None, "a.html": "<h2>Gold</h2><p>The fee is $40.<h2>Silver</h2><p>A locker costs $5 a month."}),
        (TABLE, {"a.md": "Note|Plan|Monthly\n-|-|-\nx|Tin|$1\nold|Silver|$20\nnew|Gold|$40\n"}),
        (TWINS, {"a.md": None, "b.md": f"Welcome.\n\n{TWINS}"}),
        (LABELLED, {"a.md": f"Welcome.\n\n{LABELLED}"}),
    ],
)
def test_text_that_has_only_moved_is_fine_and_its_evidence_follows_it(before, after):
    generate({"a.md": before})
    save(after)
    record, cases = checked()
    assert record["warnings"] == []
    for case in cases:
        (evidence,) = case["evidence"]
        assert "stale" not in case
        assert case["expected_answer"] in evidence["quote"]
        if evidence["file"].endswith(".md"):
            assert Path(evidence["file"]).read_text()[evidence["start"] : evidence["end"]] == evidence["quote"]


def test_the_same_page_in_another_file_does_not_stand_in_for_one_that_is_gone():
    generate({"a.md": GOLD, "b.md": GOLD})
    save({"a.md": None})
    assert [case.get("stale") for case in checked()[1]] == ["docs/a.md is gone. It said: “is $40”", None]


def test_a_file_that_can_no_longer_be_read_passes_none_of_its_cases():
    generate({"a.md": GOLD, "b.md": SILVER})
    save({"a.md": "%PDF-1.4"})
    record, cases = checked()
    assert ["stale" in case for case in cases] == [True, False]
    assert "not a text file" in record["warnings"][0]


def test_an_agent_that_gives_the_old_answer_is_not_scored_and_passes_no_gate():
    save({"a.md": "# Library\n\nMembers may borrow up to 12 books.\n\nA loan lasts 21 days.\n"})
    write("agent.py", "def answer(question):\n    return '12 books' if 'borrow' in question else '21 days'\n")
    check = ("check", "--target", "python:agent.py:answer", "--repeats", 1, "--fail-under", 0.9)
    lladar(*check, "--knowledge", "docs")
    save({"a.md": "# Library\n\nMembers may borrow up to 5 books.\n\nA loan lasts 21 days.\n"})
    result = lladar(*check, "--dataset", "lladar-check/dataset.jsonl", "--output", "runs/second", code=4)
    assert "--update lladar-check/dataset.jsonl" in result.stderr
    evaluation = read_json("runs/second/evaluation.json")
    statuses = {item["expected_answer"]: item["status"] for item in evaluation["items"]}
    assert (statuses["12 books"], statuses["21 days"]) == ("stale", "evaluated")
    assert evaluation["summary"]["coverage"] < 0.95
    assert "Members may borrow up to 12 books" in Path("runs/second/report.md").read_text()
    assert read_json("runs/second/dataset.jsonl.generation.json")["knowledge"][0][0] == "../../docs"
    lladar("compare", "lladar-check/evaluation.json", "runs/second/evaluation.json", "--output", "c.json", code=4)
    comparison = read_json("c.json")
    assert_fits(comparison, "comparison")
    assert (comparison["broken"], [doubt["code"] for doubt in comparison["doubts"]]) == ([], ["stale"])


def test_documents_beside_a_dataset_also_ground_the_answers_of_a_check():
    save({"a.md": CLUB})
    write_records("d.jsonl", [("What is the Gold fee?", "$40")])
    write("agent.py", "def answer(question):\n    return 'The fee is $40. A locker costs $9 a month.'\n")
    lladar("check", "--dataset", "d.jsonl", "--knowledge", "docs", "--target", "python:agent.py:answer")
    assert read_json("lladar-check/evaluation.json")["items"][0]["values"]["grounded"] is False


def test_the_documents_are_found_after_the_project_or_the_dataset_has_moved(monkeypatch):
    generate({"a.md": CLUB})
    save({"a.md": CLUB.replace("$40", "$45")})
    for folder in ("kept/deep", "project"):
        Path(folder).mkdir(parents=True)
        for file in Path().glob("d.jsonl*"):
            shutil.copy(file, folder)
    assert stale("kept/deep/d.jsonl") == ["$40"]
    shutil.move("docs", "project/docs")
    monkeypatch.chdir("kept")
    assert stale("../project/d.jsonl") == ["$40"]


def test_documents_that_are_not_there_are_not_checked_until_they_are_given():
    generate({"a.md": CLUB, "b.md": TABLE})
    save({"a.md": CLUB.replace("$40", "$45")})
    shutil.move("docs", "handbook")
    record, cases = checked()
    assert "Freshness was not checked" in record["warnings"][0]
    assert not any("stale" in case for case in cases)
    assert stale(knowledge="handbook") == ["$40"]
    with pytest.raises(LladarError, match="no such file or folder"):
        checked(knowledge="handbok")


def test_a_dataset_with_no_evidence_is_only_remarked_on_when_documents_are_given():
    save({"a.md": CLUB})
    write_records("d.jsonl", [("Fee?", "$40")])
    assert checked()[0]["warnings"] == []
    assert "Freshness was not checked" in checked(knowledge="docs")[0]["warnings"][0]


def test_a_finished_run_is_not_resumed_over_a_changed_document():
    generate({"a.md": CLUB})
    checked()
    save({"a.md": CLUB.replace("$40", "$45")})
    with pytest.raises(LladarError, match="changed: documents"):
        run_agent("d.jsonl", "r.jsonl", answer=lambda _: "$40", repeats=1, resume=True)


def test_no_output_replaces_a_document_that_was_read_for_freshness():
    generate({"report.md": CLUB})
    write("agent.py", "def answer(question):\n    return '$40'\n")
    agent = ("--target", "python:agent.py:answer", "--force", "--output")
    assert "is an input" in lladar("run-agent", "d.jsonl", *agent, "docs/report.md", code=2).stderr
    assert "is an input" in lladar("check", "--dataset", "d.jsonl", *agent, "docs", code=2).stderr
    assert Path("docs/report.md").read_text() == CLUB


def test_a_damaged_record_is_named():
    generate({"a.md": CLUB})
    record = Path("d.jsonl.generation.json")
    record.write_text(record.read_text().replace('"keys":', '"key":'))
    with pytest.raises(LladarError, match=r"generation.json: sources.*'keys' is a required"):
        checked()


def test_coverage_is_printed_saved_and_follows_the_cases_that_were_asked():
    save({"a.md": "# Library\n\n## Loans\n\nA loan lasts 21 days.\n\n## Hello\n\nWelcome!\n", "b.md": "Thanks!\n"})
    printed = lladar("create", "test-dataset", "--knowledge", "docs", "--output", "d.jsonl").stdout
    assert "1 of 2 documents, and 1 of 3 sections" in printed
    assert "Documents with no question: docs/b.md\n  Sections with no question: Hello (docs/a.md)\n" in printed
    assert_fits(read_json("d.jsonl.generation.json"), "generation")
    save({"c.md": "Bye!\n"})
    assert checked()[0]["documents"]["gaps"] == [
        {"file": "docs/b.md", "questions": 0, "unasked": ["b"]},
        {"file": "docs/c.md", "questions": 0, "unasked": ["c"]},
        {"file": "docs/a.md", "questions": len(read_jsonl("d.jsonl")), "unasked": ["Hello"]},
    ]
    lladar("eval", "r.jsonl")
    lladar("report", "evaluation.json")
    assert "1 of 3 documents" in Path("report.md").read_text()


@pytest.mark.parametrize(
    ("edit", "quotes"),
    [
        (lambda rows: [rows[0] | {"question": "Price?"}, *rows[1:]], ["is $40", "costs $5", "towel $5"]),
        (lambda rows: [rows[1], rows[0] | {"question": "What do Gold members pay?"}], ["costs $5", "is $40"]),
        (
            lambda rows: [rows[2] | {"question": "A towel?"}, rows[1] | {"question": "Silver?"}],
            ["towel $5", "costs $5"],
        ),
        (lambda rows: [rows[0] | {"expected_answer": "40"}], ["is $40"]),
        (lambda rows: [rows[0] | {"expected_answer": "forty dollars"}], ["is $40"]),
        (lambda rows: [rows[0] | {"expected_answer": "$4"}], [None]),
        (lambda rows: [rows[0], rows[1] | {"question": "Which price?"}], ["is $40", None]),
        (lambda rows: [*rows[1:], rows[0] | {"question": "What does parking cost?"}], ["costs $5", "towel $5", None]),
    ],
)
def test_an_edited_line_keeps_its_evidence_only_where_there_is_no_doubt(edit, quotes):
    write_jsonl("d.jsonl", edit(generate({"a.md": CLUB + "## Pool\n\nOne towel $5.\n"})))
    assert [case.get("evidence", [{}])[0].get("quote") for case in checked()[1]] == quotes


def test_a_reworded_question_goes_stale_too():
    rows = generate({"a.md": CLUB})
    write_jsonl("d.jsonl", [rows[0] | {"question": "What do I pay?"}, rows[1]])
    assert checked()[0]["warnings"] == []
    save({"a.md": CLUB.replace("$40", "$45")})
    assert stale() == ["$40"]
