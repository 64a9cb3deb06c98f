"""In Chromium: the app stores only what a person meant, and loses nothing that they typed."""

import json
import threading

import pytest

from support import lladar, read_json, write, write_jsonl, write_records

pytestmark = pytest.mark.browser

PHONE = {"viewport": {"width": 320, "height": 600}, "is_mobile": True, "has_touch": True}
TRIPLES = [{"question": f"Q{n}", "answers": ["x", "y", "z"]} for n in range(3)]


def as_shown(row):
    """A ranking, in the letters that the rater saw."""
    return "".join("ABC"[row["shown_order"].index(letter)] for letter in row["label"].split(">"))


def owner_of(review, visitor, address, **options):
    return visitor(f"{address}/?token={review.site.owner_token}", **options)


def test_a_doubtful_verdict_is_corrected_for_good_and_for_that_answer_alone(review, address, visitor, press):
    cases = {"Who signs a refund?": "the duty manager", "Who opens the shop?": "the duty manager", "Floor?": "3"}
    write_records("dataset.jsonl", [*cases.items(), ("Days?", "21")])
    answers = dict.fromkeys(cases, "Whoever is in charge of that shift.") | {"Floor?": "4", "Days?": "21"}
    write("agent.py", "import json\ndef answer(question):\n    return json.load(open('answers.json'))[question]\n")
    write("answers.json", json.dumps(answers))
    check = ("check", "--dataset", "dataset.jsonl", "--target", "python:agent.py:answer", "--repeats", 2, "--output")
    lladar(*check, "first")
    assert read_json("first/evaluation.json")["summary"]["unsure"] == 4

    owner = owner_of(review, visitor, address())
    owner.get_by_role("link", name="New scenario").click()
    owner.get_by_label("evaluation.json").set_input_files("first/evaluation.json")
    owner.get_by_label("What to review").select_option("doubtful")
    owner.get_by_role("button", name="Use this evaluation").click()
    owner.get_by_role("button", name="Continue").click()
    owner.get_by_label("Raters, one name to a line").fill("alice")
    owner.get_by_role("button", name="Create scenario").click()
    page = visitor(owner.get_by_label("Link for alice").input_value())
    for _ in cases:
        press(page, "3" if page.inner_text(".turn.user .text") == "Floor?" else "1")
    assert "All done" in page.inner_text("h1")
    owner.get_by_role("link", name="Results").click()
    with owner.expect_download() as download:
        owner.get_by_role("link", name="Download the corrections").click()
    download.value.save_as("corrections.jsonl")

    write("answers.json", json.dumps(answers | {"Who opens the shop?": "Whoever is in charge of the keys."}))
    result = lladar(*check, "second", "--corrections", "corrections.jsonl")
    items = read_json("second/evaluation.json")["items"]
    assert [
        (item["question"], item["values"]["correct"], "corrected" in item.get("details", ())) for item in items
    ] == [
        *[("Who signs a refund?", True, True)] * 2,
        *[("Who opens the shop?", False, False)] * 2,
        *[("Days?", True, False)] * 2,
    ]
    assert "1 of 3 corrections no longer matches" in result.stderr


@pytest.mark.parametrize(("arrival", "again"), [(0.05, 0.25), (0.05, 0.35), (2, 2.1)])
@pytest.mark.parametrize("by", ["tap", "key"])
def test_a_double_tap_gives_one_label(review, address, visitor, by, arrival, again):
    """The times are seconds after the first tap, by the page's clock, which moves only when it is set."""
    review.create("--sample", "--type", "rating")
    page = visitor(address() + review.links["alice"], **PHONE)

    def set_clock(seconds):
        page.clock.set_fixed_time(1_800_000_000 + seconds)

    def choose(label, seconds):
        set_clock(seconds)
        page.get_by_role("button", name=label).tap() if by == "tap" else page.keyboard.press(label)

    page.route(page.url, lambda route: (set_clock(arrival), route.continue_()))
    with page.expect_navigation():
        choose("4", 0)
    choose("4", again)
    choose("2", again + 0.6)
    page.wait_for_url("**/3?saved=2")
    assert [(row["position"], row["label"]) for row in review.labels()] == [(1, 4), (2, 2)]


def test_a_ranking_can_be_given_again_by_letters(review, address, visitor, press):
    review.create("--file", write_jsonl("rows.jsonl", TRIPLES))
    page = visitor(address() + review.links["alice"])
    press(page, "a b c Enter")
    assert as_shown(review.labels()[0]) == "ABC"
    press(page, "ArrowLeft")
    press(page, "c a b Enter")
    assert as_shown(review.labels()[0]) == "CAB"


def test_a_changed_ranking_is_saved_on_leaving_or_the_page_says_that_it_was_not(review, address, visitor, press):
    review.create("--file", write_jsonl("rows.jsonl", TRIPLES))
    page = visitor(address() + review.links["alice"])
    press(page, "a b Enter")
    for answer, place in enumerate("231"):
        page.locator(f"[name=pick-{answer}][value='{place}']").click()
    press(page, "ArrowLeft")
    assert (page.inner_text(".saved"), as_shown(review.labels()[1])) == ("Saved item 2", "CAB")

    page.locator("[name=pick-2][value='1']").click()
    with page.expect_navigation():
        page.get_by_role("button", name="Next").click()
    assert (page.inner_text(".saved"), as_shown(review.labels()[0])) == ("Saved item 1", "CBA")

    press(page, "b ArrowRight")
    assert "item 2 were not saved" in page.get_by_role("alert").inner_text()
    assert (page.inner_text(".saved"), as_shown(review.labels()[1])) == ("", "CAB")


def test_the_results_say_what_the_letters_in_a_note_mean(review, address, visitor, press):
    review.create("--file", write_jsonl("rows.jsonl", [{"answer_a": "x", "answer_b": "y"}] * 6))
    site = address()
    page = visitor(site + review.links["alice"])
    while page.inner_text(".answer .text") == "x":
        press(page, "ArrowRight")
    page.get_by_label("Note").fill("A is better")
    press(page, "Escape a")
    owner = owner_of(review, visitor, site)
    owner.get_by_role("link", name="Results").click()
    owner.locator(".dispute summary").click()
    assert owner.locator(".dispute .answer .text").all_inner_texts() == ["x", "y"]
    key = "alice saw the answers in another order: their A is B, their B is A here."
    assert owner.inner_text(".dispute p") == f"alice: A is better ({key})"
    assert [(row["label"], row["note_key"]) for row in review.labels()] == [("B", key)]


@pytest.mark.parametrize(("labels", "stored"), [("0 1", "1"), ("-1 0 +1", "+1"), ("3★ 2★ 1★", "1★"), ("10 1", "1")])
def test_a_digit_picks_the_label_with_that_number(review, address, visitor, press, labels, stored):
    review.create("--sample", "--type", "labeling", *(f"--label={label}" for label in labels.split()))
    press(visitor(address() + review.links["alice"]), "1")
    assert review.labels()[0]["label"] == stored


def test_an_old_tab_erases_no_note(review, address, visitor, press):
    review.create("--sample", "--type", "rating")
    page = visitor(address() + review.links["alice"])
    old, older = page.context.new_page(), page.context.new_page()
    for tab in (old, older):
        tab.goto(page.url)
    page.get_by_label("Note").fill("first")
    press(page, "Escape 5")
    press(old, "ArrowRight")
    assert [(row["label"], row["note"]) for row in review.labels()] == [(5, "first")]
    older.get_by_label("Note").fill("second")
    press(older, "Escape ArrowRight")
    assert [(row["label"], row["note"]) for row in review.labels()] == [(5, "first\nsecond")]


def test_a_note_outlives_a_lost_network_and_a_reload(review, address, visitor, press):
    review.create("--sample", "--type", "rating")
    page = visitor(address() + review.links["alice"], expected=["ERR_INTERNET_DISCONNECTED"])
    page.get_by_label("Note").fill("a long thought")
    page.context.set_offline(True)
    page.get_by_role("button", name="4").click()
    assert page.get_by_role("alert").inner_text().startswith("Not saved.")
    assert (page.get_by_label("Note").input_value(), review.labels()) == ("a long thought", [])
    page.context.set_offline(False)
    page.reload()
    press(page, "4")
    press(page, "ArrowLeft")
    page.get_by_label("Note").fill("a better thought")
    page.reload()
    press(page, "ArrowRight")
    assert [(row["label"], row["note"]) for row in review.labels()] == [(4, "a better thought")]
    assert page.evaluate("localStorage.length") == 0


def test_the_wizard_keeps_its_input_and_the_question_follows_the_scale(review, address, visitor):
    page = owner_of(review, visitor, address())
    page.get_by_role("link", name="New scenario").click()
    page.get_by_label("Dataset").select_option("rating")
    page.get_by_label("Number of items").fill("3")
    page.get_by_role("button", name="Use sample data").click()
    question = page.get_by_label("Question for the raters")
    question.fill("Kind? 1 is rude, and 5 is warm.")
    page.get_by_label("Scale", exact=True).fill("")
    page.get_by_label("Scale", exact=True).press_sequentially("1-10")
    assert question.input_value() == "Kind? 1 is rude, and 10 is warm."
    page.get_by_role("link", name="Back").click()
    assert [page.get_by_label(name).input_value() for name in ("Dataset", "Number of items")] == ["rating", "3"]
    page.get_by_role("button", name="Use sample data").click()
    page.get_by_role("button", name="Continue").click()
    page.get_by_label("Raters, one name to a line").fill("alice")
    page.get_by_role("link", name="Back").click()
    page.get_by_role("button", name="Continue").click()
    page.get_by_label("Name of the scenario").fill("Kindness")
    page.go_back()
    page.go_forward()
    page.get_by_role("button", name="Create scenario").click()
    assert page.inner_text("h1") == "Kindness"
    page.get_by_role("link", name="Open").click()
    page.wait_for_url("**/r/*/1")
    assert (page.inner_text("h1"), page.locator("[name=pick]").count()) == ("Kind? 1 is rude, and 10 is warm.", 10)
    assert page.inner_text(".count") == "0 of 3"


def test_the_owner_picks_the_columns_of_an_upload(review, address, visitor):
    write("tickets.csv", "Tickets of March;;\nKunde schreibt;Bot sagt;Note\nHallo, wann?;Um 9, morgen;4,5\n")
    page = owner_of(review, visitor, address())
    page.get_by_role("link", name="New scenario").click()
    page.locator("#file [type=file]").set_input_files("tickets.csv")
    page.get_by_role("button", name="Upload this file").click()
    for role, column in {"question": "Kunde schreibt", "answer": "Bot sagt", "gold": "Note"}.items():
        page.locator(f"[name={role}]").select_option(label=column)
    page.get_by_role("button", name="Continue").click()
    assert page.get_by_label("Scale", exact=True).input_value() == "1-5"
    assert page.locator(".preview .text").all_inner_texts() == ["Hallo, wann?", "Um 9, morgen"]


def test_the_owner_can_type_while_the_wizards_model_rates(review, address, visitor, scripted):
    typed = threading.Event()
    model = scripted(lambda *_: typed.wait(90) and {"reason": "Plausible.", "picks": ["authentic"]})
    page = owner_of(review, visitor, address(model=model.name))
    page.get_by_role("link", name="New scenario").click()
    page.get_by_label("Dataset").select_option("authenticity")
    page.get_by_label("Number of items").fill("2")
    page.get_by_role("button", name="Use sample data").click()
    page.get_by_role("button", name="Continue").click()
    page.get_by_role("checkbox").check()
    page.get_by_role("button", name="Create scenario").click()
    page.get_by_text("The model is rating").wait_for()
    page.get_by_label("Another rater's name").press_sequentially("car")
    typed.set()
    page.get_by_text("A model", exact=True).wait_for()
    page.keyboard.type("ol")
    assert (page.get_by_label("Another rater's name").input_value(), page.inner_text(".count")) == ("carol", "2 of 2")
    assert [(row["rater"], row["label"]) for row in review.labels()] == [(model.name, "authentic")] * 2


def test_a_long_name_pushes_nothing_off_a_phone(review, address, visitor, press):
    name = "alexandra.konstantinopoulou@research.university.example.org"
    review.create("--file", write_jsonl("rows.jsonl", TRIPLES), raters=[name])
    site = address()
    page = visitor(site + review.links[name], **PHONE)
    press(page, "a b Enter")
    for button in ("Back", "Skip", "Save"):
        box = page.get_by_role("button", name=button).bounding_box()
        assert 0 <= box["x"] <= 320 - box["width"] and 0 <= box["y"] <= 600 - box["height"], button
    owner = owner_of(review, visitor, site, **PHONE)
    for path in ("/", "/scenarios/1", "/scenarios/1/raters/1", "/scenarios/1/results"):
        owner.goto(site + path)
        assert owner.evaluate("document.documentElement.scrollWidth") == 320, path


def test_the_owner_undoes_their_mistakes_in_the_app(review, address, visitor):
    review.create("--sample", "--name", "Tset", raters=["alcie", "nobody"])
    review.rater("alcie").submit(pick="A", note="kept")
    page = owner_of(review, visitor, address())
    page.get_by_role("link", name="Tset").click()

    def edit(place, button):
        page.get_by_role("link", name="Edit").nth(place).click()
        page.get_by_text("Remove this rater").click()
        page.get_by_label("Name of the rater").fill("alice")
        with page.expect_navigation():
            page.get_by_role("button", name=button).click()

    page.get_by_text("Rename this scenario").click()
    page.get_by_label("Name of the scenario").fill("Test")
    with page.expect_navigation():
        page.get_by_role("button", name="Rename").click()
    edit(1, "Remove them")
    edit(0, "Rename")
    edit(0, "Replace the link")
    assert review.rater("alcie").response.status_code == 404
    assert "1 of 6" in visitor(page.get_by_label("Link for alice").input_value()).inner_text(".count")
    edit(0, "Clear the label on item 1")
    scenario = review.results()["scenario"]
    assert (scenario["name"], [rater["name"] for rater in scenario["raters"]]) == ("Test", ["alice"])
    assert [(row["label"], row["note"]) for row in review.labels()] == [(None, "kept")]
