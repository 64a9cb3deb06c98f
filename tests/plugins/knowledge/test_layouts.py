"""Tables and slides, as people lay them out, give the right answer to each question."""

import csv

import docx
import openpyxl
import pptx
import pytest
from knowledge_support import only, outline, write_pdf
from pptx.util import Inches, Pt

from lladar_core import create_test_dataset
from support import read_json, write

ANCHOR = "The locker deposit is $77."
BY_PERIOD = {
    "What is the price (monthly) for the Gold plan?": "$10",
    "What is the price (yearly) for the Gold plan?": "$90",
}
GOLD = {"What is the price for the Gold plan?": "$10"}


def asked(path):
    rows = create_test_dataset(path, model="none", verbose=False, output="d.jsonl", force=True)
    return {row["question"]: row["expected_answer"] for row in rows if row["expected_answer"] != "$77"}


def grid(text):
    return [line.split("|") for line in text.split(" / ")]


def sheet(suffix, text, merges=""):
    """A CSV file is the workbook as it is exported: a merged cell has its text in the first place only."""
    book = openpyxl.Workbook()
    for row in grid(text):
        book.active.append([cell or None for cell in row])
    for merge in merges.split():
        book.active.merge_cells(merge)
    book.save("a.xlsx")
    with write("a.csv", "").open("w", encoding="utf-8", newline="") as stream:
        csv.writer(stream).writerows(grid(text))
    return f"a.{suffix}"


@pytest.mark.parametrize("suffix", ["xlsx", "csv"])
@pytest.mark.parametrize(
    ("text", "merges", "expected"),
    [
        ("Plan|Price| / |Monthly|Yearly / Gold|$10|$90", "A1:A2 B1:C1", BY_PERIOD),
        ("Plan|Price| / |Monthly|Yearly / Gold|$10|$90", "", BY_PERIOD),
        ("Our prices /  / |Price| / Plan|Monthly|Yearly / Gold|$10|$90", "A1:C1 B3:C3", BY_PERIOD),
        ("Details|Price| / Plan|Monthly|Yearly / Gold|$10|$90", "B1:C1", BY_PERIOD),
        (
            "|Fee||Deposit| / Room|2025|2026|2025|2026 / Loft|$1|$2|$3|$4",
            "B1:C1 D1:E1",
            {
                "What is the fee (2025) for the Loft room?": "$1",
                "What is the fee (2026) for the Loft room?": "$2",
                "What is the deposit (2025) for the Loft room?": "$3",
                "What is the deposit (2026) for the Loft room?": "$4",
            },
        ),
        (
            "Room|Fee|| / |Day||Night / |Adult|Child| / Loft|$4|$2|$9",
            "A1:A3 B1:D1 B2:C2 D2:D3",
            {
                "What is the fee (day, adult) for the Loft room?": "$4",
                "What is the fee (day, child) for the Loft room?": "$2",
                "What is the fee (night) for the Loft room?": "$9",
            },
        ),
        ("Model|Weight / |(kg) / City|18", "", {"What is the weight (kg) for the City model?": "18"}),
        (
            "Zone|Size|Fee / North|Small|$2 / |Large|$3 / South|Small|$4",
            "A2:A3",
            {
                "What is the fee for the Small size (zone: North)?": "$2",
                "What is the fee for the Large size (zone: North)?": "$3",
                "What is the fee for the Small size (zone: South)?": "$4",
            },
        ),
        (
            "類別|品項|價格 / 飲料|紅茶|30元 / |咖啡|60元",
            "A2:A3",
            {"品項「紅茶」的價格是多少（類別：飲料）？": "30元", "品項「咖啡」的價格是多少（類別：飲料）？": "60元"},
        ),
        ("Prices / Prepared by:|Jo Smith / Updated|3 March 2026 / Plan|Price / Gold|$10", "", GOLD),
        ("# Source: the office / Plan|Price / Gold|**$10** / Tin|ditto", "", GOLD),
        ("Plan|Price / Gold|$10 / Subtotal|$10 / Total|$12", "", GOLD | {"What is the price in total?": "$12"}),
        ("Plan|Price||Locker|Fee / Gold|$10||Small|$3", "", GOLD | {"What is the fee for the Small locker?": "$3"}),
        ("Plan||Price / Gold||$10", "", GOLD),
        ("Plan|Price / Gold|$10 / Locker|Fee / Small|$3", "", GOLD | {"What is the fee for the Small locker?": "$3"}),
        ("Plan|Price / Tin|$2 /  / Trial|n/a / Gold|$10", "", GOLD | {"What is the price for the Tin plan?": "$2"}),
        (
            "Branch|Manager / North|Ann Lee /  / Plan|Price / Gold|$10",
            "",
            GOLD | {"Who is the manager for the North branch?": "Ann Lee"},
        ),
        (
            "Plan|Notes|Price / Tin|old|$2 /  / Iron|soon| / Gold|new|$10",
            "",
            GOLD | {"What is the price for the Tin plan?": "$2"},
        ),
        ("Manager|Ann Lee / Annual fee|$40", "", {"What is the manager?": "Ann Lee", "What is the annual fee?": "$40"}),
        (
            "Annual fee:|$40 / Guest fee:|$8",
            "",
            {"How much is the annual fee?": "$40", "How much is the guest fee?": "$8"},
        ),
        (
            "Budgets (in thousands) / Team|Budget / Red|40",
            "",
            {"What is the budget for the Red team (in thousands)?": "40"},
        ),
        (f"Tin|$2|5 GB / Gold|$10|50 GB /  / {ANCHOR}", "", {}),
        ("Question|Answer / Can I swim?|Yes. / Can I bring a dog?\nIt is small.|No.", "", {"Can I swim?": "Yes"}),
    ],
)
def test_a_sheet(suffix, text, merges, expected):
    assert asked(sheet(suffix, text, merges)) == expected


def test_the_evidence_for_a_grouped_row_is_that_row():
    asked(sheet("xlsx", "Zone|Size|Fee / North|Small|$2 / |Large|$3 / South|Small|$2 / |Large|$5", "A2:A3 A4:A5"))
    assert "South | Small | $2" in str(read_json("d.jsonl.generation.json"))


def test_a_row_that_goes_on_in_the_next_is_not_the_whole_answer():
    text = "| Branch | Price |\n|-|-|\n| North | $4 |\n| | $9 |\n| South | $5 |\n"
    assert asked(write("a.md", text)) == {"What is the price for the South branch?": "$5"}


def test_rows_across_a_word_table_are_its_title_and_its_parts():
    document = docx.Document()
    for text in (
        "Luggage| / Bag|Fee / Small|$2",
        "Cabin|Price|Notes / Summer|| / Inner|$50|a / Winter|| / Inner|$30|b",
    ):
        rows = grid(text)
        for row, texts in zip(document.add_table(len(rows), len(rows[0])).rows, rows, strict=True):
            cells = row.cells if texts[1] else [row.cells[0].merge(row.cells[-1])]
            for cell, written in zip(cells, texts, strict=False):
                cell.text = written
    document.save("a.docx")
    assert asked("a.docx") == {
        "What is the fee for the Small bag (Luggage)?": "$2",
        "What is the price for the Inner cabin (Summer)?": "$50",
        "What is the price for the Inner cabin (Winter)?": "$30",
    }


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Plan|Price||Notes| / |Monthly|Yearly|Old|New / Gold|$10|$90|x|x", BY_PERIOD),
        ("Plan|Price|Deposit / Tin||$2 / Gold|$10|", GOLD | {"What is the deposit for the Tin plan?": "$2"}),
    ],
)
def test_a_pdf_table_with_no_rules_and_empty_cells(text, expected):
    rows = enumerate(grid(text))
    cells = [(10, 50 + 150 * x, 700 - 14 * y, cell) for y, row in rows for x, cell in enumerate(row) if cell]
    assert asked(write_pdf("a.pdf", cells)) == expected


def box(parent, text, left, top, width=3, size=18):
    frame = parent.shapes.add_textbox(Inches(left), Inches(top), Inches(width), Inches(0.4)).text_frame
    frame.text = text
    frame.paragraphs[0].runs[0].font.size = Pt(size)


def slide(deck, title, body="", layout=5):
    added = deck.slides.add_slide(deck.slide_layouts[1 if body else layout])
    added.shapes.title.text = title
    if body:
        added.placeholders[1].text = body
    return added


def test_text_boxes_make_titles_headers_footers_and_slide_numbers():
    deck, rentals = pptx.Presentation(), {"Kayaks": "It lasts 3 hours.", "Bikes": "It lasts 5 hours."}
    for number, (title, text) in enumerate(rentals.items(), 1):
        added = deck.slides.add_slide(deck.slide_layouts[6])
        box(added, "This deck is valid for 30 days.", 0.5, 7, size=9)
        box(added, str(number), 9, 7, 0.5)
        box(added, f"{text}\n{ANCHOR}", 0.5, 3)
        box(added, title, 0.5, 1.2, size=32)
        box(added, f"Part {number}", 0.5, 0.7, size=12)
        box(added, "ACME", 0.2, 0.1)
    deck.save("a.pptx")
    assert [(p.heading, p.plain) for p in only("a.pptx").passages if p.kind != "heading"] == [
        ((title,), line)
        for number, (title, text) in enumerate(rentals.items(), 1)
        for line in (f"Part {number}", text, ANCHOR)
    ]


def test_text_belongs_to_the_label_above_it_or_beside_it():
    deck = pptx.Presentation()
    rooms, beside, above = (slide(deck, title) for title in ("Rooms", "Help", "More help"))
    for left, name, rate in ((1, "Studio room", 40), (5, "Garden room", 65)):
        group = rooms.shapes.add_group_shape()
        box(group, name, 1, 2)
        box(group, f"The nightly rate is ${rate}.", 1, 3)
        group.left = Inches(left)
    box(rooms, ANCHOR, 1, 5, 7)
    for top, question, answer in ((2, "Can I smoke?", "No. Never."), (3, "Can I park?", "Yes. Always.")):
        box(beside, question, 1, top + 0.05)
        box(beside, answer, 5, top)
    for left, question, answer in ((1, "Can I swim?", "Yes. Always."), (5, "Can I cook?", "No. Never.")):
        box(above, question, left, 2)
        box(above, answer, left, 3)
    deck.save("a.pptx")
    assert asked("a.pptx") == {
        "What is the nightly rate for the studio room?": "$40",
        "What is the nightly rate for the garden room?": "$65",
        **{"Can I smoke?": "No", "Can I park?": "Yes", "Can I swim?": "Yes", "Can I cook?": "No"},
    }
    assert next(p.heading for p in only("a.pptx").passages if p.plain == ANCHOR) == ("Rooms",)


def test_a_bullet_may_be_a_question_or_its_answer():
    deck = pptx.Presentation()
    slide(deck, "Can I bring a dog?", "No. Pets stay outside.")
    slide(deck, "Returns", "Can I return a gift?\nYes.\nHow long does a refund take?\nA refund takes 5 days.")
    deck.save("a.pptx")
    expected = {"Can I bring a dog?": "No", "Can I return a gift?": "Yes", "How long does a refund take?": "5 days"}
    assert asked("a.pptx") == expected


def test_a_soft_break_parts_two_facts_but_not_one_sentence():
    deck = pptx.Presentation()
    slide(deck, "Lockers\vand towels", "A locker costs\v$15.\nGuests pay $8\vChildren pay $4\nIt is $2 for\vZone 1")
    deck.save("a.pptx")
    assert [text for _, text in outline(only("a.pptx"))] == [
        "Lockers and towels",
        "A locker costs $15.",
        "Guests pay $8\nChildren pay $4",
        "It is $2 for Zone 1",
    ]
