"""What every format shows of the bundled graders' results."""

import csv
import io
import re
from pathlib import Path
from xml.etree import ElementTree

import pytest
from bs4 import BeautifulSoup
from markdown_it import MarkdownIt
from report_support import HOSTILE, QUIET, RULES, SHOP, evaluation_of, rag_evaluation, report

from lladar_core import create_test_dataset
from support import lladar, read_jsonl, write


def test_every_format_shows_causes_claims_checks_calls_stale_cases_and_corrections():
    evaluation = rag_evaluation()
    for suffix in (".md", ".html", ".xml", ".csv"):
        text = report(evaluation, suffix).replace("\\", "").replace("_", " ").lower()
        wanted = ["misread", "not retrieved", "the sources lack this figure", "no other tools", "has changed where"]
        wanted += ["a person marked this answer as right", "support", "grounded", "delete({})", "opening hours"]
        wanted += [] if suffix == ".csv" else ["1 of 2 documents", "a reranker"]
        assert [words for words in wanted if words not in text] == [], suffix


def test_the_html_opens_its_advice_with_the_causes_and_holds_each_passage_once():
    page = report(rag_evaluation(), ".html")
    parsed = BeautifulSoup(page, "html.parser")
    assert parsed.select_one("#attention h3").text == "Why answers were wrong"
    assert "history.md" in parsed.select_one("#breakdowns").text
    assert page.count("Opening hours. Plain text") == 1


def test_junit_has_times_a_failure_for_a_check_and_no_pass_for_a_stale_case():
    root = ElementTree.fromstring(report(rag_evaluation(), ".xml"))
    assert all(float(element.get("time")) >= 0 for name in ("testsuite", "testcase") for element in root.iter(name))
    assert sorted(failure.get("type") for failure in root.iter("failure")) == ["failed_check", "wrong", "wrong"]
    assert [skipped.get("message")[:5] for skipped in root.iter("skipped")] == ["Stale"]
    assert (root.get("tests"), root.get("failures")) == ("6", "3")


def test_hostile_sources_and_tool_results_stay_text():
    def structure(evaluation):
        markdown = MarkdownIt("commonmark").enable(["table", "strikethrough"]).render(report(evaluation, ".md"))
        pages = [BeautifulSoup(page, "html.parser") for page in (markdown, report(evaluation, ".html"))]
        rows = list(csv.reader(io.StringIO(report(evaluation, ".csv"), newline="")))
        assert not any(cell.startswith("=") for row in rows for cell in row)
        tags = [[tag.name for tag in page() if tag.name != "br"] for page in pages]
        return tags, [e.tag for e in ElementTree.fromstring(report(evaluation, ".xml")).iter()], list(map(len, rows))

    assert structure(rag_evaluation(f"={HOSTILE}")) == structure(rag_evaluation())


def test_the_graders_sentences_are_translated():
    text = report(rag_evaluation(), ".md", lang="zh-TW")
    assert "未通過檢查 no_other_tools：呼叫了不該呼叫的 book。" in text
    assert re.findall(r"\b(?:It|Its|The (?:evidence|sources|check|case)|No claim|stale|changed) .{20}", text) == []


def test_an_error_is_not_worded_like_a_wrong_answer_in_chinese():
    legend = BeautifulSoup(report(evaluation_of(), ".html", lang="zh-TW"), "html.parser").select(".legend span")
    assert [span.text for span in legend] == ["答對", "不穩定", "答錯", "執行錯誤"]


def test_the_right_cell_of_a_row_is_marked_under_its_header():
    write(
        "plans.md",
        "# Plans\n\n| Plan | Monthly fee | Guest passes |\n|---|---|---|\n| Senior | $26 | 6 |\n| Adult | $42 | 4 |",
    )
    answer = write(
        "agent.py", "def answer(question):\n    return '99' if 'passes' in question and 'Senior' in question else 1 / 0"
    )
    flags = ("--target", f"python:{answer}:answer", "--repeats", 1, "--output", "out")
    lladar("check", "--knowledge", "plans.md", *flags)
    table = BeautifulSoup(Path("out/report.html").read_text("utf-8"), "html.parser").select_one(
        ".concern.wrong .quoted"
    )
    cells = zip(table.select("th"), table.select("td"), strict=True)
    assert [(name.text, cell.mark.text) for name, cell in cells if cell.mark] == [("Guest passes", "6")]


def test_a_fall_with_no_errors_is_not_blamed_on_errors():
    def evaluation(answer, **more):
        rows = [(f"What is the fee of plan {n}?", "$5", "fees.md", [answer] * 3) for n in range(12)]
        return evaluation_of(rows, cluster="one passage", **more)

    evaluation("$5", output="baseline.json")
    text = report(evaluation("$6"), ".md", baseline="baseline.json")
    assert "Accuracy fell from 100% to 0%." in text and "Retry" not in text


def test_the_first_screen_explains_itself():
    evaluation_of(output="last-week.json")
    overview = BeautifulSoup(
        report(evaluation_of(SHOP), ".html", baseline="last-week.json"), "html.parser"
    ).main.section
    assert "1 + 0.67 out of 3" in overview.text
    assert re.search(r"\d{4}-\d\d-\d\d · Against last-week", overview.text)


@pytest.mark.parametrize("lang", ["en", "zh-TW"])
def test_a_report_is_never_knowledge(lang):
    evaluation = evaluation_of()
    write("kb/rules.md", "# Rules\n\n" + RULES["loan"])
    for suffix in (".md", ".html", ".xml", ".csv"):
        write(f"kb/moved/notes{suffix}", report(evaluation, suffix, lang=lang))
    create_test_dataset("kb", output="again.jsonl", **QUIET)
    assert [row["expected_answer"] for row in read_jsonl("again.jsonl")] == ["21 days"]
