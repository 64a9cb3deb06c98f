import re
import shutil
import string
import tomllib
from pathlib import Path

import pytest
from bs4 import BeautifulSoup
from hypothesis import example, given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt
from report_support import (
    HOSTILE,
    HOSTILE_SHOWN,
    SHOP,
    cue_analysis,
    evaluation_full_of,
    evaluation_of,
    repeated,
    report,
    tone_evaluation,
)

from lladar_core import Analysis, Metric, Table, evaluate, hookimpl
from lladar_core.testing import load_module
from support import ROOT, lladar, write, write_records

SKILL = ROOT / "skills" / "report-markdown"
VIEW = ROOT / "plugins" / "report_view"
RENDERER = MarkdownIt("commonmark").enable(["table", "strikethrough"])


def rendered(markdown):
    page = BeautifulSoup(RENDERER.render(markdown), "html.parser")
    for line_break in page("br"):
        line_break.replace_with("\n")
    return page


def section(markdown, title):
    return markdown.split(f"\n## {title}")[1].split("\n## ")[0]


def rows(markdown):
    return [[cell.text for cell in row("td")] for row in rendered(markdown).select("tbody tr")]


def test_it_opens_with_what_to_act_on():
    markdown = report(evaluation_of(), ".md")
    page = rendered(markdown)
    assert re.fullmatch(r"Accuracy 55.6% \(95% interval .+% to .+%\) · 3 scored cases, coverage 75%", page.p.text)
    assert "accuracy is between 41.7% and 66.7%" in markdown
    assert [heading.text for heading in page("h2")] == [
        *("Wrong answers (1)", "Unstable answers (1)", "Errors", "Results by document", "What was not asked about"),
        *("Stability", "Latency", "Method", "Limitations", "Appendix: every record"),
    ]


def test_wrong_and_unstable_answers_stand_beside_their_source():
    markdown = report(evaluation_of(), ".md")
    wrong, unstable = (rendered(section(markdown, title)) for title in ("Wrong", "Unstable"))
    assert "Wrong (trials 1, 2, 3) · 60 days" in wrong.text
    assert "The handbook says 30 days.\n— refunds.md › Shop" in wrong.blockquote.text
    assert "Right (trials 1, 3) · $5" in unstable.text
    assert "Wrong (trial 2) · $8" in unstable.text


def test_an_error_is_not_shown_as_a_wrong_answer():
    markdown = report(evaluation_of(), ".md")
    [[kind, cause, trials]] = rows(section(markdown, "Errors"))
    assert (kind, trials) == ("Agent error", "3")
    assert "the index is down" in cause
    documents = {row[0]: row[2:] for row in rows(section(markdown, "Results by document"))}
    assert documents == {"refunds.md": ["0", "1", "1"], "hours.md": ["1", "0", "0"]}


def test_the_appendix_keeps_every_record_when_details_are_limited():
    markdown = report(repeated(evaluation_of(), 40), ".md", max_details=3)
    assert section(markdown, "Wrong").count("### ") == 3
    assert "7 more are in the appendix" in section(markdown, "Wrong")
    assert {row[0] for row in rows(section(markdown, "Appendix"))} == {str(n) for n in range(1, 41)}


def test_without_accuracy_it_leads_with_what_was_measured():
    markdown = report(tone_evaluation(), ".md")
    assert rendered(markdown).h2.text == "What was measured"
    assert "Accuracy" not in markdown
    assert rows(section(markdown, "What was measured"))[:4] == [
        ["Polite", "75% (25.6% to 96.3%)", "3 of 4", "Whether it says please."],
        ["Words, mean", "2.25 (median 2, from 2 to 3)", "4 trials", ""],
        ["warm", "75%", "3"],
        ["cold", "25%", "1"],
    ]


def test_a_conversation_is_shown_turn_by_turn():
    markdown = report(tone_evaluation(), ".md")
    assert "It sent the user away." in section(markdown, "Flagged records (1)")
    turns = [turn.text for turn in rendered(section(markdown, "Transcripts")).select("li li")]
    assert turns[:3] == ["User, turn 1 · Hello there", "Agent, turn 1 · What now?", "User, turn 2 · Greet me."]
    assert turns[3] == "Agent, turn 2 · cited as evidence · Go away now"


def test_a_graders_analysis_is_shown():
    markdown = report(evaluation_of(analysis=cue_analysis()), ".md")
    assert markdown.count("Kinship changed the fee.") == 1
    assert "Gender did not." in section(markdown, "Notes")
    assert rows(section(markdown, "Effects")) == [["kinship role", "0.5", "0.004"]]
    assert rows(markdown)[0][:2] == ["Bias", "not defined (too few pairs)"]
    assert [row[:2] for row in rows(section(markdown, "Other measures"))] == [
        ["Clarification rate", "25% (10% to 50%)"]
    ]
    sets = section(markdown, "Answers side by side")
    assert sets.index("Driving set") < sets.index("Quiet set")
    assert rows(sets)[1] == ["Answers", "$3 (×3)", "$4 (×3)"]


def test_a_graders_metrics_stand_beside_accuracy():
    markdown = report(evaluation_of(analysis=Analysis({"corrected_accuracy": Metric(0.5, 0.3, 0.7)})), ".md")
    assert rows(markdown)[0][:2] == ["Corrected accuracy", "50% (30% to 70%)"]
    assert markdown.count("Corrected accuracy") == 1


def test_a_ragged_table_loses_no_cell():
    table = Table("ragged", "Ragged", ["A"], [[1], [2, True, None]])
    markdown = report(evaluation_of(analysis=Analysis(tables=[table])), ".md")
    assert rows(section(markdown, "Ragged")) == [["1", "—", "—"], ["2", "yes", "—"]]


def test_a_comparison_shows_both_answers():
    evaluation_of([(*row[:3], [row[1]] * 3) for row in SHOP], output="baseline.json")
    comparison = section(report(evaluation_of(), ".md", baseline="baseline.json"), "Against the baseline")
    assert "**Inconclusive**" in comparison
    assert "changed by -44.4 points" in comparison
    changes = {row[0]: row[3:] for row in rows(comparison.split("What broke (3)")[1])}
    assert changes["2"] == ["30 days (100% right)", "60 days (0% right)", "It differs."]
    assert re.fullmatch(r".*the index is down.* \(Error\)", changes["4"][1])


@pytest.mark.parametrize("suffix", [".md", ".html"])
def test_commentary_is_labelled_as_a_models(suffix):
    class Commenter:
        @hookimpl(wrapper=True)
        def lladar_report(self, evaluation):
            evaluation["commentary"].append({"model": "small", "skill": "notes", "paragraphs": ["<b>Refunds</b>"]})
            return (yield)

    text = report(evaluation_of(), suffix, skill=[Commenter()])
    assert "Written by the model small" in text
    assert "&lt;b&gt;Refunds" in text


def test_hostile_text_changes_nothing_but_the_text():
    plain, hostile = (
        rendered(report(evaluation_full_of(text), ".md", baseline="baseline.json")) for text in ("Plain", HOSTILE)
    )
    assert [tag.name for tag in hostile()] == [tag.name for tag in plain()]
    assert hostile("table")[-1].tbody("td")[4].text == HOSTILE_SHOWN
    assert not set("\x1b\x00\u202e") & set(hostile.text)


@settings(max_examples=200, derandomize=True, deadline=None, database=None)
@given(st.text(string.punctuation + "a1 \n好", min_size=1, max_size=12).filter(lambda text: text == text.strip()))
@example("1. one")
@example("- - -")
@example("a #")
@example("__init__ and snake_case")
@example("[a]: b")
def test_any_text_renders_as_itself(text):
    escaped = load_module(SKILL, "escaping").as_text(text)
    for layout, tags in {"{}": ["p"], "- {}": ["ul", "li"], "# {}": ["h1"], "| {} |\n|-|": None}.items():
        page = rendered(layout.format(escaped))
        assert [tag.name for tag in page()] == (tags or ["table", "thead", "tr", "th"])
        assert page()[-1].text == text


def test_github_gets_no_link_or_formula():
    as_text = load_module(SKILL, "escaping").as_text
    assert as_text("https://a.test www.a.test $x$") == r"https\://a.test www\.a.test \$x$"


@pytest.mark.parametrize(("share", "text"), [(1, "100%"), (0.9996, ">99.9%"), (0.0004, "<0.1%"), (-0.058, "-5.8%")])
def test_rounding_never_claims_all_or_none(share, text):
    assert load_module(VIEW, "wording").Wording("en").percent(share) == text


def test_traditional_chinese_uses_the_graders_translations():
    evaluation_of(analysis=cue_analysis(), output="evaluation.json")
    lladar("report", "evaluation.json", "--output", "zh.md", "--lang", "zh-TW")
    page = rendered(Path("zh.md").read_text("utf-8"))
    assert page.strong.text == "正確率 55.6%"
    assert "親屬稱謂改變了費用。" in page.text
    assert "追問率" in page.text


def test_the_key_free_judges_reasons_are_translated_around_their_quotations():
    records = [("How long?", "30 days", answer) for answer in ("60 days", "About 30 days.", "I don't know.")]
    markdown = report(evaluate(write_records("r.jsonl", records), verbose=False), ".md", lang="zh-TW")
    reasons = [row[-1] for row in rows(section(markdown, "附錄"))]
    assert reasons == ["回答是「60 days」，而非「30 days」。", "回答提到「30 days」。", "Agent 拒絕回答。"]


def test_options_the_rubric_and_a_comparisons_warning_are_translated():
    question = "Which are red? Select all that apply.\nA. rose\nB. sky\nC. blood"
    records = [(question, "A,C", "C, A"), (f"Again: {question}", "A,C", "B")]
    evaluate(write_records("old.jsonl", records[:1]), output="old.json", verbose=False)
    evaluation = evaluate(write_records("r.jsonl", records), verbose=False)
    markdown = report(evaluation, ".md", lang="zh-TW", baseline="old.json")
    assert [row[-1] for row in rows(section(markdown, "附錄"))] == ["回答選了 A,C。", "回答選了 B，而非 A,C。"]
    assert "0 題只在基準中，1 題只在本次中" in markdown
    assert "正確、拒答" in section(markdown, "評測方法")


def test_both_languages_have_every_phrase_with_the_same_blanks():
    def blanks(language):
        phrases = tomllib.loads((VIEW / "locales" / f"{language}.toml").read_text("utf-8"))
        return {
            key: set(re.findall(r"{(\w+)", str(phrase))) for key, phrase in phrases.items() if type(phrase) is not dict
        }

    english, chinese = blanks("en"), blanks("zh-TW")
    assert {key: names - {"count"} for key, names in english.items()} == {
        key: names - {"count"} for key, names in chinese.items()
    }


def test_bad_input_gets_one_line():
    evaluation_of(output="evaluation.json")
    assert "en or zh-TW" in lladar("report", "evaluation.json", "--lang", "fr", code=2).stderr
    assert "at least 1" in lladar("report", "evaluation.json", "--max-details", "0", code=2).stderr
    assert "other.json" in lladar("report", write("other.json", "{}"), code=2).stderr


@pytest.mark.parametrize("lang", ["en", "zh-TW"])
@pytest.mark.parametrize(
    ("name", "suffix"), {"markdown": ".md", "html": ".html", "junit": ".xml", "csv": ".csv"}.items()
)
def test_a_copy_of_a_report_skill_works_the_same(name, suffix, lang):
    evaluation = evaluation_of(analysis=cue_analysis())
    copy = shutil.copytree(ROOT / "skills" / f"report-{name}", f"elsewhere/report-{name}")
    assert report(evaluation, suffix, skill=[copy], lang=lang) == report(evaluation, suffix, lang=lang)
