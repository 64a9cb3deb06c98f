import json
from pathlib import Path

import pytest
from bs4 import BeautifulSoup
from playwright.sync_api import expect
from report_support import (
    HOSTILE,
    HOSTILE_SHOWN,
    QUIET,
    SHOP,
    cue_analysis,
    evaluation_full_of,
    evaluation_of,
    rag_evaluation,
    repeated,
    report,
    tone_evaluation,
    with_conversation,
)

from lladar_core import Analysis, Metric, Table, evaluate
from support import write_records


def parsed(evaluation, **options):
    return BeautifulSoup(report(evaluation, ".html", **options), "html.parser")


def test_the_headline_and_the_wrong_answers_need_no_script():
    page = parsed(evaluation_of())
    assert page.select_one(".hero strong").text == "55.6%"
    assert "95% interval" in page.select_one(".hero").text
    wrong = page.select_one(".concern.wrong")
    assert "60 days" in wrong.text
    assert (wrong.blockquote.text, wrong.mark.text) == ("The handbook says 30 days.", "30 days")


def test_bars_are_drawn_to_the_saved_figures():
    analysis = cue_analysis()
    signed = Table("bias", "Bias", ["Score"], [[Metric(-0.2, -0.5, 0.1)]])
    page = parsed(evaluation_of(analysis=Analysis(tables=[*analysis.tables, signed])))
    assert [bar["width"] for bar in page.select("#breakdowns .length")][:2] == ["33.33%", "100.00%"]
    assert page.select_one("#cue_effects .length")["width"] == "50.00%"
    bar, interval = page.select_one("#diagnostics .length"), page.select_one("#diagnostics line:not(.zero)")
    assert (bar["x"], bar["width"], interval["x1"], interval["x2"]) == ("40.00%", "10.00%", "25.00%", "55.00%")


def test_latency_and_tokens():
    evaluation = evaluation_of()
    latency = {"count": 9, "mean": 1.0, "median": 0.25, "p90": 1.5, "p99": 2.0, "maximum": 2.0}
    evaluation["usage"]["target"] = {"latency_seconds": latency, "input_tokens": 12000, "output_tokens": 300}
    figures = [figure.text for figure in parsed(evaluation).select("#usage b")]
    assert figures == ["1 s", "250 ms", "1.5 s", "2 s", "2 s", "12,000", "300"]


def test_without_accuracy_it_leads_with_what_was_measured():
    page = parsed(tone_evaluation(), lang="zh-TW")
    assert (page.html["lang"], page.h2.text, page.dt.text) == ("zh-TW", "量測結果", "Polite")
    assert not page.select(".hero")


def test_a_flagged_conversation_opens_on_the_cited_exchange_of_the_flagged_trial():
    finding = {"kind": "behavior", "summary": "It gave in.", "record_index": 1, "trial": 2}
    evaluation = evaluation_of(analysis=Analysis(findings=[finding]))
    for item, reply in zip(evaluation["items"], ["No.", "Yes.", "No."], strict=False):
        with_conversation(item, "Hello", "Hi", "Please?", reply, "Bye", "Goodbye")
        item["details"] = {"evidence_turn_ids": ["turn-2"]}
    turns = parsed(evaluation).select(".concern.flagged .said")
    assert [(turn.contents[-1], "cited" in turn["class"]) for turn in turns] == [("Please?", False), ("Yes.", True)]


def test_hostile_text_changes_nothing_but_the_text():
    plain, hostile = (parsed(evaluation_full_of(text), baseline="baseline.json") for text in ("Plain " * 9, HOSTILE))
    assert [tag.name for tag in hostile()] == [tag.name for tag in plain()]
    assert json.loads(hostile.find(id="data").string)[0]["answers"][0]["text"] == HOSTILE_SHOWN
    assert hostile.find("meta", {"http-equiv": "Content-Security-Policy"})["content"].startswith("default-src 'none';")


@pytest.fixture
def visit(chromium):
    """Opens a report. No test may see a script error, a refusal by the policy or a second request."""
    context, problems, requests = chromium.new_context(offline=True), [], []

    def open_report(evaluation, **options):
        report(evaluation, ".html", **options)
        page = context.new_page()
        page.on("console", lambda message: problems.append(message.text))
        page.on("pageerror", problems.append)
        page.on("request", lambda request: requests.append(request.url))
        page.goto(Path("report.html").resolve().as_uri())
        return page

    yield open_report
    context.close()
    assert problems == []
    assert set(requests) == {Path("report.html").resolve().as_uri()}


def shown(page):
    return page.locator(".case td:first-child").all_text_contents()


@pytest.mark.browser
def test_search_and_filters(visit):
    page = visit(evaluation_of())
    assert shown(page) == ["4", "2", "3", "1"]
    page.get_by_role("searchbox").fill("ＷＨＥＮ handbook")
    assert shown(page) == ["4", "1"]
    page.get_by_role("combobox", name="Result").select_option(label="Right (1)")
    assert shown(page) == ["1"]
    page.get_by_role("searchbox").fill("refunds")
    expect(page.get_by_role("status")).to_have_text("No case matches.")
    page.get_by_role("button", name="Clear filters").click()
    assert len(shown(page)) == 4


@pytest.mark.browser
def test_figures_lead_to_their_cases(visit):
    page = visit(evaluation_of())
    page.get_by_role("link", name="refunds.md").click()
    assert shown(page) == ["2", "3"]
    page.get_by_role("link", name="1 Wrong").click()
    assert shown(page) == ["2"]
    page.get_by_role("link", name="Record 3").click()
    expect(page.locator(".detail .said")).to_have_text(["$5", "$8"])
    expect(page.locator(".detail blockquote")).to_be_in_viewport()
    page.reload()
    expect(page.locator(".detail blockquote")).to_have_text("The handbook says $5.")


@pytest.mark.browser
def test_the_keyboard_reaches_a_transcript(visit):
    page = visit(tone_evaluation())
    page.keyboard.press("Tab")
    expect(page.get_by_role("link", name="Skip to the cases")).to_be_in_viewport()
    page.keyboard.type("/hello/")
    expect(page.get_by_role("searchbox")).to_have_value("hello/")
    for key in ["Backspace", *["Tab"] * 5, "Enter"]:
        page.keyboard.press(key)
    expect(page.locator(".case button:focus")).to_have_attribute("aria-expanded", "true")
    expect(page.locator(".detail .said")).to_contain_text(["Hello there", "What now?", "Greet me.", "Go away now"])
    expect(page.locator(".detail .cited")).to_contain_text(["Go away now"])
    page.keyboard.press("Space")
    expect(page.locator(".detail")).to_have_count(0)


@pytest.mark.browser
def test_light_and_dark(visit):
    def is_dark():
        return page.evaluate("getComputedStyle(document.body).backgroundColor.match(/\\d+/)[0] < 128")

    page = visit(evaluation_of())
    assert not is_dark()
    page.emulate_media(color_scheme="dark")
    assert is_dark()
    page.get_by_role("button", name="Dark theme").click()
    assert not is_dark()


@pytest.mark.browser
def test_hostile_text_runs_nothing_and_loads_nothing(visit):
    page = visit(evaluation_full_of(HOSTILE), baseline="baseline.json")
    page.locator(".case button").click()
    assert page.locator(".detail .said").first.text_content() == HOSTILE_SHOWN
    assert page.locator(".concern h4").first.text_content() == HOSTILE_SHOWN
    assert page.title() == "LLaDAR evaluation report"
    assert (page.locator("img").count(), page.locator("script").count()) == (0, 4)


@pytest.mark.browser
@pytest.mark.parametrize("text", ["W" * 400, "很長的句子" * 80], ids=["unbroken", "chinese"])
def test_long_text_never_widens_the_page(visit, text):
    page = visit(evaluation_full_of(text), baseline="baseline.json", lang="zh-TW")
    page.locator(".case button").click()
    for width in (320, 768, 1280):
        page.set_viewport_size({"width": width, "height": 700})
        assert page.evaluate("document.documentElement.scrollWidth") <= width
        assert page.locator("#diagnostics .scroll").evaluate("box => box.scrollWidth <= box.clientWidth")


@pytest.mark.browser
def test_long_and_wide_tables_open_on_request(visit):
    long = Table("long", "Long", ["Number"], [[n] for n in range(30)])
    wide = Table("wide", "Wide", list("abcdefghi"), [list(range(9))])
    page = visit(evaluation_of(analysis=Analysis(tables=[long, wide])))
    expect(page.locator("#diagnostics td:visible")).to_have_count(8)
    page.get_by_role("button", name="Show all 30").click()
    expect(page.locator("#diagnostics td:visible")).to_have_count(30)
    page.get_by_role("heading", name="Wide").click()
    expect(page.locator("#diagnostics td:visible")).to_have_count(39)


@pytest.mark.browser
def test_ten_thousand_records_are_drawn_a_page_at_a_time(visit):
    page = visit(repeated(evaluation_of(), 10_000))
    assert page.locator("*").count() < 1500
    page.get_by_role("button", name="Next").click()
    expect(page.get_by_role("status")).to_have_text("26–50 of 10,000")
    page.get_by_role("searchbox").fill("order9997")
    assert shown(page) == ["9997"]


@pytest.mark.browser
def test_the_address_keeps_the_case_the_filters_and_the_theme(visit):
    page = visit(evaluation_of())
    page.get_by_role("link", name="refunds.md").click()
    page.get_by_role("searchbox").fill("handbook")
    page.get_by_role("button", name="Dark theme").click()
    page.get_by_role("button", name="What is the restocking fee?").click()
    address = page.url
    page.goto("about:blank")
    page.goto(address)
    assert shown(page) == ["2", "3"] and "#case-3?" in address
    expect(page.locator(".detail blockquote")).to_have_text("The handbook says $5.")
    expect(page.get_by_role("searchbox")).to_have_value("handbook")
    expect(page.get_by_role("button", name="Dark theme")).to_have_attribute("aria-pressed", "true")


@pytest.mark.browser
def test_what_broke_and_what_was_fixed_come_first_and_can_be_filtered(visit):
    before = [(*row[:3], answers) for row, answers in zip(SHOP, [[None] * 3, ["30 days"] * 3], strict=False)]
    evaluation_of([*before, *SHOP[2:]], output="baseline.json")
    page = visit(evaluation_of(), baseline="baseline.json")
    assert shown(page) == ["2", "4", "1", "3"]
    page.locator(".card", has_text="What was fixed").get_by_role("link", name="in the case table").click()
    assert shown(page) == ["1"]
    page.locator(".card", has_text="What broke").get_by_role("link", name="2", exact=True).click()
    expect(page.locator(".detail .said")).to_have_text(["60 days", "30 days"])
    page.locator("#attention").get_by_role("link", name="the index is down").click()
    assert shown(page) == ["4"]


@pytest.mark.browser
def test_search_finds_a_record_a_phrase_and_a_probe(visit):
    page = visit(evaluation_of(analysis=cue_analysis()))
    for query, found in [("Record 3", ["3"]), ('"30 days"', ["2"]), ('"days 30"', []), ("grandmother", ["P1"])]:
        page.get_by_role("searchbox").fill(query)
        assert shown(page) == found


@pytest.mark.browser
def test_a_chatty_answer_is_drawn_with_its_judged_part_marked(visit):
    answer = (
        "Hello, and thank you so much for getting in touch with us today! 👋 I am always glad to help you out.\n\n"
        "## Refunds\n\nA refund takes **30 days**.\n\n| Step | Who |\n|---|---|\n| Ask | You |\n\n"
        "```\nrefund --now\n```\n\n- See [the policy](https://shop.example/p) ![logo](https://shop.example/l.png)"
    )
    page = visit(evaluate(write_records("chat.jsonl", [("How long does a refund take?", "30 days", answer)]), **QUIET))
    expect(page.locator(".case td").last).to_contain_text("A refund takes 30 days.")
    expect(page.locator(".case td").last).not_to_contain_text("Hello")
    page.locator(".case button").click()
    expect(page.locator(".drawn strong mark.judged")).to_have_text("30 days")
    expect(page.locator(".drawn th")).to_have_text(["Step", "Who"])
    expect(page.locator(".drawn pre")).to_have_text("refund --now")
    expect(page.locator(".drawn :is(a, img)")).to_have_count(0)


@pytest.mark.browser
def test_a_cause_leads_to_its_sources_claims_and_calls(visit):
    page = visit(rag_evaluation(HOSTILE))
    page.locator(".cause", has_text="misread").get_by_role("link").click()
    page.locator(".case button").click()
    expect(page.locator(".sources mark.evidence")).to_contain_text("21 days")
    expect(page.locator(".detail mark.unsupported").first).to_contain_text("loan period")
    assert page.locator(".sources blockquote").first.text_content() == f"Opening hours. {HOSTILE_SHOWN}"
    assert (page.locator("img").count(), page.title()) == (0, "LLaDAR evaluation report")
    for label, question in [("Stale", "scan"), ("Decided by a person", "card"), ("Failed check", "room")]:
        page.get_by_role("button", name="Clear filters").click()
        page.get_by_role("combobox", name="Result").select_option(label=f"{label} (1)")
        expect(page.locator(".case button")).to_contain_text(question)
    page.locator(".case button").click()
    expect(page.locator(".calls code")).to_contain_text(["search(", "delete(", "book("])
