"""The wizard and the keyboard, in Chromium against the real server."""

import pytest

from support import write_jsonl

pytestmark = pytest.mark.browser

KEYS = {"labeling": "1", "authenticity": "2", "rating": "4", "comparison": "t", "ranking": "c b Enter"}


def test_two_raters_review_each_type_made_in_the_wizard(review, server, visitor, press):
    process = server()
    owner, raters = visitor(process.link), [visitor(process.address) for _ in range(2)]
    for number, (kind, keys) in enumerate(KEYS.items(), 1):
        owner.goto(process.address)
        owner.get_by_role("link", name="New scenario").click()
        owner.get_by_label("Dataset").select_option(kind)
        owner.get_by_label("Number of items").fill("2")
        owner.get_by_role("button", name="Use sample data").click()
        owner.get_by_role("button", name="Continue").click()
        owner.get_by_label("Raters, one name to a line").fill("alice\n小明")
        owner.get_by_role("button", name="Create scenario").click()
        for page, name in zip(raters, ("alice", "小明"), strict=True):
            page.goto(owner.get_by_label(f"Link for {name}").input_value())
        for page in raters * 2:
            press(page, keys)
        assert all("All done" in page.inner_text("h1") for page in raters)
        owner.get_by_role("link", name="Results").click()
        owner.locator("#gold svg").first.wait_for()

        labels = review.labels(number)
        expected = {"labeling": "billing", "authenticity": "fake", "rating": 4, "comparison": "tie"}
        assert [row["label"] for row in labels] == [
            expected.get(kind) or ">".join(reversed(row["shown_order"])) for row in labels
        ]
        assert len(labels) == 4


def test_shortcuts_wait_while_a_person_types(review, server, visitor, press):
    review.create("--sample", "--type", "rating")
    page = visitor(server().address + review.links["alice"])
    page.evaluate("addEventListener('submit', () => window.submitted = true)")
    for composing in ({"isComposing": True}, {"keyCode": 229}, {"repeat": True}):
        page.dispatch_event("body", "keydown", {"key": "1", "bubbles": True, **composing})
    page.keyboard.type("n1 or 2")
    page.keyboard.press("ArrowRight")
    assert page.evaluate("window.submitted") is None
    assert page.get_by_label("Note").input_value() == "1 or 2"

    press(page, "Escape 3")
    press(page, "ArrowLeft")
    assert page.locator("[aria-pressed=true]").inner_text() == "3"
    assert [(row["label"], row["note"]) for row in review.labels()] == [(3, "1 or 2")]


def test_buckets_are_filled_in_turn_and_backspace_undoes(review, server, visitor, press):
    review.create("--sample", "--preset", "buckets")
    press(visitor(server().address + review.links["alice"]), "1 2 Backspace 3 3 Enter")
    (row,) = review.labels()
    buckets = dict(entry.split("=") for entry in row["label"].split(", "))
    assert [buckets[letter] for letter in row["shown_order"]] == ["good", "poor", "poor"]


def test_a_long_conversation_opens_at_its_answer_and_a_lettered_label_takes_its_letter(review, server, visitor, press):
    rows = write_jsonl("rows.jsonl", [{"question": "Line\n" * 100, "answer": "At last"}])
    review.create("--file", rows, "--type", "labeling", "--label", "A", "--label", "B")
    page = visitor(server().address + review.links["alice"])
    assert 0 < page.locator(".answer").bounding_box()["y"] < page.locator(".ballot").bounding_box()["y"]
    press(page, "b")
    assert review.labels()[0]["label"] == "B"
