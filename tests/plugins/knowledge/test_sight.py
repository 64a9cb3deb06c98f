"""Every format is read as a person sees it."""

import subprocess
import sys
from pathlib import Path

import docx
import openpyxl
import pptx
import pytest
from docx.enum.style import WD_STYLE_TYPE
from docx.oxml import parse_xml
from docx.oxml.ns import nsdecls
from knowledge_support import load, only, outline, write_pdf
from openpyxl.styles import Font
from pptx.util import Inches

from lladar_core import create_test_dataset
from support import write

SAMPLES = Path(__file__).with_name("samples")
FEE, NOTICE, LIMIT = "The annual fee is $40.", "The notice period is 45 days.", "The upload limit is 10⁶ bytes."


def prose(path):
    return [passage.plain for passage in only(path).passages if passage.kind != "heading"]


def tables(path):
    return [passage.rows for passage in only(path).passages if passage.rows]


@pytest.mark.parametrize(
    ("name", "seen"),
    [
        ("sup.html", [FEE, "The locker deposit is $15.", "The guest fee is $8.", LIMIT]),
        ("sup.md", [FEE, "The guest fee is $8.", "The locker deposit is $15."]),
        ("sup.pdf", [FEE, LIMIT]),
        ("strike.html", [NOTICE, "The annual fee is $60.", "The guest fee is $7."]),
        ("strike.md", [NOTICE, "The annual fee is $60."]),
        ("hidden.html", [FEE]),
    ],
)
def test_marks_and_struck_or_hidden_text_are_not_part_of_a_sentence(name, seen):
    assert prose(SAMPLES / name) == seen


def test_the_expected_answer_is_the_amount_without_its_footnote_mark():
    rows = create_test_dataset(SAMPLES / "sup.pdf", model="none", verbose=False)
    assert "$40" in [row["expected_answer"] for row in rows]


@pytest.mark.parametrize(
    ("written", "seen"),
    [
        ("年費為~~$50~~$60。", "年費為$60。"),
        ("It is ~$50~ $60, or ~5 to ~10 a month.", "It is $60, or ~5 to ~10 a month."),
        ("It is $40^1^ for 9 m<sup>2</sup>.", "It is $40 for 9 m²."),
        ('It is $4<span class="footnote">2</span>.', "It is $4."),
        ("It is $4[^a-b].\n\n[^a-b]:\n", "It is $4."),
        ("{% comment %}\nIt was $9.\n\n{% endcomment %}\n\n{/* $8 */} {# $7 #} %% $6 %% It is $4.", "It is $4."),
        ('!!! note "Fees"\n\n    It is $4.\n', "It is $4."),
        ("Use `<del>` and `</del>`.", "Use <del> and </del>."),
        ("<div hidden>\n\nIt was $9.\n\n</div>\n\nIt is $4.", "It is $4."),
        ('It is $4<a href="#fn1">1</a>; see part <a href="#p">3</a>.', "It is $4; see part 3."),
    ],
)
def test_other_ways_to_strike_raise_and_hide_in_markdown(written, seen):
    assert prose(write("a.md", written)) == [seen]


def test_a_style_sheet_hides_and_strikes_but_an_accordion_is_read():
    page = """<style>/* a{b:c} */ .c1, .x{text-decoration: line-through} .c2{vertical-align:super} #old{display:none}
    @media print{p{display:none}} a:hover::after{display:none} .collapse:not(.show){display:none}</style>
    <p>The notice period is <span class=c1>30</span>45 days.<p>The annual fee is $40<span class=c2>1</span>.
    <div id=old><div>It was $9.</div> And $8.</div><p hidden>Staff pay $1.<p class="sr-only">Skip 3 links.
    <h3><button aria-controls=a1>Can I pay by card?</button></h3><div id=a1 hidden>Cards are welcome.</div>
    <div class=collapse>Cash too.</div><details><summary>Is there a sauna?</summary>There are two.</details>"""
    assert prose(write("a.html", page)) == [NOTICE, FEE, "Cards are welcome.", "Cash too.", "There are two."]
    assert only("a.html").passages[-1].heading[-1] == "Is there a sauna?"


def test_a_cell_of_a_web_page_spans_any_number_of_rows():
    rows = "".join(f"<tr><td>{n}" for n in range(1, 80))
    assert tables(write("a.html", f"<table><tr><td rowspan=80>A<td>0{rows}</table>"))[0][-1] == ("A", "79")


def test_a_header_of_two_rows_names_each_column_once():
    header = "<tr><th rowspan=2>Plan<th colspan=2>Price<tr><th>Month<th>Year"
    page = f"<table>{header}<tr><td>Gold<td>$40<td>$400</table>"
    assert tables(write("a.html", page)) == [(("Plan", "Price (Month)", "Price (Year)"), ("Gold", "$40", "$400"))]
    page = "<table><tr><th><th colspan=2>Price<tr><td>Gold<td>$40<td>$400<tr><td>Tin<td>$4<td>$40</table>"
    assert tables(write("a.html", page))[0][1] == ("Gold", "$40", "$400")


def test_a_table_in_a_cell_of_a_web_page_loses_neither_table():
    inner = "<table><tr><th>Size<th>Fee<tr><td>Small<td>$5</table>"
    page = f"<table><tr><th>Item<th>Fee<tr><td>Locker<td>{inner}<tr><td>Mat<td><table><tr><td>$2</table></table>"
    for name in ("a.html", "a.md"):
        assert tables(write(name, page)) == [
            (("Item", "Fee"), ("Locker", ""), ("Mat", "$2")),
            (("Size", "Fee"), ("Small", "$5")),
        ]


def test_plain_text_tells_a_ruled_table_from_a_list_with_wide_bullets():
    text = "+------+-----+\n| Plan | Fee |\n+======+=====+\n| Gold | $40 |\n| Tin  | $4  |\n\n-   a\n-   b\n-   c\n"
    assert tables(write("a.txt", text)) == [(("Plan", "Fee"), ("Gold", "$40"), ("Tin", "$4"))]
    assert prose("a.txt")[1:] == ["a", "b", "c"]


def test_a_role_of_restructured_text_strikes_by_its_class():
    text = ".. role:: old\n   :class: line-through\n\nThe notice period is :old:`30`\\ 45 days.\n"
    assert prose(write("a.rst", text)) == [NOTICE]


def test_a_pdf_has_lists_whose_bullets_are_drawn_and_no_cells_where_words_are_struck():
    page = [(10, 50, 700, "The notice period is thirty or sixty 45 days."), "139 703 m 198 703 l S"]
    page += ["50 662 3 3 re f", (10, 60, 660, "a towel"), "50 650 3 3 re f", (10, 60, 648, "a card")]
    assert outline(only(write_pdf("a.pdf", page, faces=("Helvetica",)))) == [
        ("paragraph", NOTICE),
        ("list_item", "a towel"),
        ("list_item", "a card"),
    ]


def test_word_runs_are_struck_hidden_or_raised_directly_or_by_a_style():
    document = docx.Document()
    document.styles.add_style("Old", WD_STYLE_TYPE.CHARACTER).font.strike = True
    document.styles.add_style("Internal", WD_STYLE_TYPE.PARAGRAPH).font.hidden = True
    paragraph = document.add_paragraph("The notice period is ")
    paragraph.add_run("30", "Old")
    paragraph.add_run("20").font.double_strike = True
    paragraph.add_run("45 days.", "Old").font.strike = False
    paragraph = document.add_paragraph("The annual fee is $40")
    paragraph.add_run("1").font.superscript = True
    paragraph.add_run(".")
    paragraph.add_run(" Staff pay $1.").font.hidden = True
    paragraph.add_run(" Cost: $2.").font.color.rgb = docx.shared.RGBColor(255, 255, 255)
    document.add_paragraph("The margin is 35%.", "Internal")
    box = f"<w:pict {nsdecls('w')}><w:txbxContent><w:p><w:r><w:t>Open daily.</w:t></w:r></w:p></w:txbxContent></w:pict>"
    paragraph.add_run()._r.append(parse_xml(box))
    document.save("a.docx")
    assert prose("a.docx") == [NOTICE, FEE, "Open daily."]


@pytest.mark.parametrize("name", ["sdt-cell.docx", "gridbefore.docx", "nested.docx"])
def test_a_word_table_keeps_every_price_under_its_column(name):
    ((header, *rows),) = tables(SAMPLES / name)
    assert header[1:] == ("Joining fee", "Monthly fee", "Deposit")
    assert rows == [("Gold", "$90", "$40", "$200"), ("Silver", "$70", "$25", "$150")]


def test_a_word_table_with_a_long_vertical_merge():
    def row(merge, *texts):
        first, second = (f"<w:p><w:r><w:t>{text}</w:t></w:r></w:p>" for text in texts)
        return f"<w:tr><w:tc><w:tcPr>{merge}</w:tcPr>{first}</w:tc><w:tc>{second}</w:tc></w:tr>"

    rows = row('<w:vMerge w:val="restart"/>', "A", 0) + "".join(row("<w:vMerge/>", "", n) for n in range(1, 1200))
    document = docx.Document()
    document.element.body.insert(0, parse_xml(f"<w:tbl {nsdecls('w')}>{rows}</w:tbl>"))
    document.save("a.docx")
    assert tables("a.docx") == [tuple(("A", str(n)) for n in range(1200))]


def test_the_first_question_or_section_is_not_the_title_of_the_others():
    source = only(SAMPLES / "faq-title.docx")
    assert source.title == "faq title"
    assert [p.heading for p in source.passages[1::2]] == [("Why did we start the club?",), ("Can I bring a guest?",)]
    assert only(write("spa.md", "## Sauna\n\nIt is $4.\n\n## Pool\n\nIt is $5.")).title == "spa"


def test_restructured_text_loses_its_comments_and_keeps_its_tables():
    assert outline(only(SAMPLES / "code.rst"))[2:] == [
        ("code", "version: 2\n\nbuild:\n  os: linux"),
        ("paragraph", "The timeout defaults to 30 seconds."),
        ("table", "Plan | Price\nGold | $40\nSilver | $25"),
    ]


def test_restructured_text_opens_no_other_file():
    write("other.txt", "Private,text")
    text = "Open.\n\n.. include:: other.txt\n\n.. csv-table::\n   :file: other.txt\n\n.. raw:: html\n\n   <p>Raw</p>\n"
    assert prose(write("a.rst", text)) == ["Open."]


def test_a_pdf_that_is_protected_but_needs_no_password():
    assert prose(write_pdf("a.pdf", [(10, 50, 700, FEE)], password="")) == [FEE]


def test_a_pdf_loses_what_is_struck_white_or_a_watermark():
    notice = ["BT /F1 10 Tf 50 700 Td (The notice period is 3045 days.) Tj ET", "176 703 m 188 703 l S"]
    underline, white = "50 658 m 150 658 l S", "q 1 g BT /F0 10 Tf 50 600 Td (Staff pay $1.) Tj ET Q"
    watermark = "BT /F0 60 Tf .7 .7 -.7 .7 100 300 Tm (DRAFT) Tj ET"
    page = [*notice, (10, 50, 660, FEE), underline, white, watermark]
    assert prose(write_pdf("a.pdf", page, faces=("Helvetica", "Courier"))) == [NOTICE, FEE]


@pytest.mark.parametrize("ruled", [True, False])
def test_a_pdf_table_whose_cells_wrap(ruled):
    cells = [(50, 700, "Plan"), (200, 700, "Covers"), (350, 700, "Fee"), (50, 670, "Gold with"), (50, 658, "sauna")]
    cells += [(200, 670, "Pool and"), (200, 658, "gym"), (350, 670, "$40"), (50, 630, "Silver"), (200, 630, "Pool")]
    rules = [f"{x} {y} 150 {high} re S" for x in (45, 195, 345) for y, high in ((690, 25), (650, 40), (620, 30))]
    page = [*((10, *cell) for cell in [*cells, (350, 630, "$25")]), *(rules if ruled else ())]
    rows = (("Plan", "Covers", "Fee"), ("Gold with sauna", "Pool and gym", "$40"), ("Silver", "Pool", "$25"))
    assert tables(write_pdf("a.pdf", page)) == [rows]


def test_slides_are_read_as_they_are_shown():
    deck = pptx.Presentation()
    cover, fees, hidden, plans = (deck.slides.add_slide(deck.slide_layouts[n]) for n in (0, 1, 1, 5))
    for slide, title in ((cover, "Alder Club"), (fees, "Fees"), (hidden, "Margins"), (plans, "Plans")):
        slide.shapes.title.text = title
    hidden.element.set("show", "0")
    fees.notes_slide.notes_text_frame.text = "Do not mention the $9 surcharge."
    paragraph = fees.placeholders[1].text_frame.paragraphs[0]
    for text, look in (
        ("The annual fee is ", {}),
        ("$50", {"strike": "sngStrike"}),
        ("$40", {}),
        ("1", {"baseline": "30000"}),
        (".", {}),
    ):
        run = paragraph.add_run()
        run.text = text
        run.font._rPr.attrib.update(look)
    fees.shapes.add_textbox(Inches(-5), 0, Inches(2), Inches(1)).text = "Parked beside the slide."
    fees.shapes.add_group_shape().shapes.add_textbox(0, Inches(6), Inches(2), Inches(1)).text = NOTICE
    grid = plans.shapes.add_table(3, 2, 0, Inches(2), Inches(4), Inches(2)).table
    for cell, text in zip(grid.iter_cells(), ("Plan", "Fee", "Gold", "$9", "Silver", ""), strict=True):
        cell.text = text
    grid.cell(1, 1).merge(grid.cell(2, 1))
    deck.save("a.pptx")
    assert [(p.heading, p.kind, p.plain) for p in only("a.pptx").passages if p.kind != "heading"] == [
        (("Alder Club", "Fees"), "list_item", FEE),
        (("Alder Club", "Fees"), "paragraph", NOTICE),
        (("Alder Club", "Plans"), "table", "Plan | Fee\nGold | $9\nSilver | $9"),
    ]


@pytest.mark.parametrize("separator", ",;\t")
def test_an_faq_sheet_is_an_faq(separator):
    rows = ["Club FAQ", "", "ID|Category|Question|Answer", '1|Fees|How much is a year?|"It is $40, paid ahead."']
    rows += ["", "2||Is there a discount?|", "3|Visits|Can I bring a guest?|Yes."]
    source = only(write("a.csv", "\n".join(rows).replace("|", separator)))
    assert source.title == "Club FAQ"
    assert [(p.heading[1:], p.plain) for p in source.passages if p.kind != "heading"] == [
        (("Fees", "How much is a year?"), "It is $40, paid ahead."),
        (("Visits", "Can I bring a guest?"), "Yes."),
    ]
    asked = {row["question"].lower(): row["expected_answer"] for row in create_test_dataset("a.csv", verbose=False)}
    assert any("how much is a year?" in question and "$40" in answer for question, answer in asked.items())


def test_a_price_workbook_is_read_as_it_is_shown():
    book = openpyxl.Workbook()
    sheet = book.active
    rows = [["Club prices"], [], ["Plan", "Fee", "Margin"], ["Gold", 40, 9], ["Old", 1, 1], ["Trial", 2, 2], []]
    for row in [*rows, ["Extra", "Deposit"], ["Locker", "$15"], [], ["Prices include tax."]]:
        sheet.append(row)
    sheet.merge_cells("A1:C1")
    sheet["B4"].number_format = "[$€-2]0.00"
    sheet["A5"].font = sheet["B5"].font = Font(strike=True)
    sheet.column_dimensions["C"].hidden = sheet.row_dimensions[6].hidden = True
    book.create_sheet("Costs").append(["Rent", 900])
    book["Costs"].sheet_state = "hidden"
    book.save("a.xlsx")
    assert outline(only("a.xlsx")) == [
        ("heading", "Club prices"),
        ("table", "Plan | Fee\nGold | €40.00"),
        ("table", "Extra | Deposit\nLocker | $15"),
        ("paragraph", "Prices include tax."),
    ]


def test_a_sheet_of_names_and_values_has_no_header():
    assert prose(write("a.csv", "Annual fee,$40\nNotice,45 days\n")) == ["Annual fee: $40", "Notice: 45 days"]


def test_a_workbook_of_test_questions_is_not_knowledge():
    book = openpyxl.Workbook()
    for row in (["Question", "Expected answer"], ["Fee?", "$40"]):
        book.active.append(row)
    book.save(write("kb/a.md", FEE).with_name("tests.xlsx"))
    corpus, (warning,) = load("kb")
    assert [source.file for source in corpus.documents] == ["kb/a.md"] and "test questions" in warning


def test_neither_questions_nor_chunks_import_llama_index():
    write("a.md", FEE)
    program = """import sys, pathlib, lladar_core.toolkit as toolkit, lladar_core
lladar_core.create_test_dataset("a.md")
with toolkit.open_context() as ctx:
    assert ctx.plugin("loaders", "knowledge")([pathlib.Path("a.md")], ctx).chunks()
assert "llama_index" not in sys.modules"""
    subprocess.run([sys.executable, "-c", program], check=True)
