import zipfile
from datetime import datetime, time, timedelta
from pathlib import Path

import openpyxl
import pytest
from openpyxl.cell.rich_text import CellRichText, TextBlock
from openpyxl.cell.text import InlineFont

from lladar_core import LladarError, evaluate, read_rows
from support import lladar, write

FIELDS = ["question", "expected_answer", "actual_response"]
ACCOUNTING = '_("$"* #,##0.00_);_("$"* \\(#,##0.00\\);_("$"* "-"??_);_(@_)'
SHOWN = [
    (0.075, "0.0%", "7.5%"),
    (2 / 3, "0%", "67%"),
    (15, '0"%"', "15%"),
    (15, "0\\%", "15%"),
    (1250.5, '"$"#,##0.00', "$1,250.50"),
    (-1250.5, '"$"#,##0.00', "-$1,250.50"),
    (40, "[$€-2] #,##0", "€ 40"),
    (1234567, "#,##0\\ [$kr-414]", "1,234,567 kr"),
    (300, '"NT$"#,##0_);[Red]\\("NT$"#,##0\\)', "NT$300"),
    (-300, "#,##0_);[Red](#,##0)", "(300)"),
    (12, ACCOUNTING, "$12.00"),
    (0, ACCOUNTING, "$-"),
    ("free", ACCOUNTING, "free"),
    (0, '0;-0;"none"', "none"),
    (2500000, '0.0,,"M"', "2.5M"),
    (45200, '#,##0,"k"', "45k"),
    (1500, '[>=1000000]0.0,,"M";[>=1000]0.0,"K";0', "1.5K"),
    (1.1, "0.00", "1.10"),
    (2.675, "0.00", "2.68"),
    (2.5, "0", "3"),
    (-0.001, "0.0", "0.0"),
    (0.5, "#.##", ".5"),
    (7, '0.## "days"', "7 days"),
    (7, 'General" kg"', "7 kg"),
    (0.1 + 0.2, "General", "0.3"),
    (1200000, "General", "1200000"),
    (1.25, "@", "1.25"),
    (2134, "00000", "02134"),
    (2025550143, "[<=9999999]###-####;(###) ###-####", "(202) 555-0143"),
    (12345, "0.00E+00", "1.23E+04"),
    (1.5, "# ?/?", "1 1/2"),
    (0.375, "# ?/8", "3/8"),
    (2, "# ??/??", "2"),
    (True, "General", "TRUE"),
    (datetime(2027, 3, 4), "d mmm yyyy", "4 Mar 2027"),
    (datetime(2027, 3, 1), "mmm yyyy", "Mar 2027"),
    (datetime(2027, 3, 4), "[$-F800]dddd\\,\\ mmmm\\ dd\\,\\ yyyy", "Thursday, March 04, 2027"),
    (datetime(2027, 3, 4), "mm-dd-yy", "2027-03-04"),
    (datetime(2027, 3, 4, 14, 5), "DD/MM/YYYY HH:MM", "04/03/2027 14:05"),
    (datetime(2027, 3, 4), 'yyyy"年"m"月"d"日";@', "2027年3月4日"),
    (datetime(2027, 3, 4), '[$-404]e"年"m"月"d"日"', "116年3月4日"),
    (time(9, 30), "h:mm AM/PM", "9:30 AM"),
    (time(12, 0), "h AM/PM", "12 PM"),
    (time(0, 4, 5), "mm:ss", "04:05"),
    (timedelta(hours=36), "[h]:mm", "36:00"),
]


def workbook(rows, formats=()):
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append(row)
    for number, code in enumerate(formats, 2):
        book.active.cell(number, 2).number_format = code
    book.save("r.xlsx")
    return book


def test_each_cell_reads_as_it_is_shown():
    workbook([FIELDS, *([code, value] for value, code, _ in SHOWN)], [code for _, code, _ in SHOWN])
    assert [tuple(row.fields.values())[:2] for row in read_rows("r.xlsx")] == [row[1:] for row in SHOWN]


def test_only_the_wrong_currency_fails():
    cells = [
        (2 / 3, "0%", "67%"),
        (15, '0"%"', "15%"),
        (datetime(2027, 3, 4), "d mmm yyyy", "4 March 2027"),
        (timedelta(hours=36), "[h]:mm", "36:00"),
        (2500000, '0.0,,"M"', "2.5M"),
        (True, "General", "Yes"),
        (40, "[$€-2] #,##0", "$40"),
    ]
    workbook([FIELDS, *([f"Q{n}?", c[0], c[2]] for n, c in enumerate(cells))], [code for _, code, _ in cells])
    assert [item["values"]["correct"] for item in evaluate("r.xlsx", verbose=False)["items"]] == [True] * 6 + [False]


def test_a_merged_cell_belongs_to_each_of_its_rows():
    book = workbook([["Spring test"], [*FIELDS, "Topic"], ["A?", 1, "1", "Fees"], ["B?", 2, "2"], ["C?", 3, "3"]])
    book.active.merge_cells("A1:D1")
    book.active.merge_cells("D3:D4")
    book.save("r.xlsx")
    assert [row.fields["topic"] for row in read_rows("r.xlsx", FIELDS)] == ["Fees", "Fees", ""]


def test_a_formula_with_no_saved_value_is_named():
    workbook([FIELDS, ["A?", "=6*7", "42"]])
    assert "line 2: expected_answer is a formula with no saved value" in lladar("eval", "r.xlsx", code=2).stderr


def test_struck_and_raised_digits_do_not_join_a_number():
    struck, raised = InlineFont(strike=True), InlineFont(vertAlign="superscript")
    workbook([["a", "b"], [CellRichText(TextBlock(struck, "30"), "45"), CellRichText("10", TextBlock(raised, "6"))]])
    assert next(read_rows("r.xlsx")).fields == {"a": "45", "b": "10⁶"}


def test_a_workbook_that_is_damaged_inside_is_one_clear_error():
    workbook([FIELDS, *[["A?", 1, "1"]] * 900])
    with zipfile.ZipFile("r.xlsx") as whole, zipfile.ZipFile("cut.xlsx", "w") as cut:
        for name in whole.namelist():
            cut.writestr(name, whole.read(name)[: -200 if "sheet1" in name else None])
    with pytest.raises(LladarError, match="not a readable workbook"):
        list(read_rows("cut.xlsx"))


def test_a_plugin_adds_a_kind_of_table():
    manifest = 'name = "pairs"\napi_version = 1\n[loaders]\npairs = { factory = "pairs:read", match = [".pairs"] }'
    write("pairs/plugin.toml", manifest)
    code = "from lladar_core import Row\ndef read(path, columns):\n"
    write("pairs/pairs.py", code + f"    yield Row(dict(zip({FIELDS}, path.read_text().split())), path.name, 1)")
    Path("r.pairs").write_text("Fee? $4 $4")
    assert evaluate("r.pairs", plugin="pairs", verbose=False)["metrics"]["accuracy"]["value"] == 1


def with_rows(xml):
    workbook([FIELDS])
    with zipfile.ZipFile("r.xlsx") as plain, zipfile.ZipFile("more.xlsx", "w") as more:
        for name in plain.namelist():
            more.writestr(name, plain.read(name).replace(b"</sheetData>", f"{xml}</sheetData>".encode()))
    return "more.xlsx"


def test_a_cell_is_read_up_to_its_limit_and_refused_past_it():
    longest, header = "x" * 2**24, ",".join(FIELDS)
    assert next(read_rows(write("r.csv", f"{header}\nA?,1,{longest}\n"), FIELDS)).fields["actual_response"] == longest
    cell = f'<row><c t="inlineStr"><is><t>{longest}x</t></is></c></row>'
    for path in (write("r.csv", f"{header}\nA?,1,{longest}x\n"), with_rows(cell)):
        with pytest.raises(LladarError, match="2: a cell is over the limit of 16,777,216 characters"):
            list(read_rows(path, FIELDS))


def test_a_sheet_with_more_rows_than_a_spreadsheet_program_holds_is_refused():
    with pytest.raises(LladarError, match="over the limit of 1,048,576 rows"):
        list(read_rows(with_rows("<row/>" * 2**20)))


def test_thirty_rows_of_titles_do_not_hide_the_separator():
    path = write("r.csv", "Title\n" * 30 + ";".join(FIELDS) + "\nA?;1;2\n")
    assert [row.fields["actual_response"] for row in read_rows(path, FIELDS)] == ["2"]
