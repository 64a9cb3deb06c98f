"""Files as people save them give the clean file's result, or a message that names the cause."""

import csv
import io
import json
import sys
from pathlib import Path

import openpyxl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from lladar_core import ItemError, evaluate, read_rows, run_agent
from lladar_core.testing import load_module
from support import ROOT, lladar, read_jsonl, spawn, write, write_records

parse_reply = load_module(ROOT / "plugins/model_client", "replies").parse_reply
seeded = settings(derandomize=True, database=None, deadline=None, max_examples=40)
FIELDS = ["question", "expected_answer", "actual_response"]
RECORDS = [["圖書館每週哪一天休館？", "每週二", "星期二休館"], ["The code, in full; please?", "007", '"007"\nis it']]
JSONL = "".join(json.dumps(dict(zip(FIELDS, record, strict=True)), ensure_ascii=False) + "\n" for record in RECORDS)


def table(rows, delimiter=","):
    stream = io.StringIO()
    csv.writer(stream, delimiter=delimiter).writerows(rows)
    return stream.getvalue()


def read(path):
    return [[item[name] for name in FIELDS] for item in evaluate(path, verbose=False)["items"]]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "big5"])
@pytest.mark.parametrize(
    ("name", "text"), [("r.jsonl", "\r\n" + JSONL.replace("\n", "\r\n\r\n")), ("r.csv", table([FIELDS, *RECORDS]))]
)
def test_encodings_and_line_ends(name, text, encoding):
    Path(name).write_bytes(text.encode(encoding))
    assert read(name) == RECORDS


UNTIDY = [
    ["Support questions, March"],
    [],
    [" Question", "Expected Answer ", "ACTUAL_RESPONSE"],
    RECORDS[0],
    ["", "", ""],
    RECORDS[1],
]


@pytest.mark.parametrize("delimiter", ",;\t")
def test_an_untidy_table(delimiter):
    Path("r.csv").write_bytes(table(UNTIDY, delimiter).encode())
    assert read("r.csv") == RECORDS


def test_a_workbook():
    workbook = openpyxl.Workbook()
    for row in [*UNTIDY, ["How many?", 30, 30.5]]:
        workbook.active.append(row)
    workbook.save("r.xlsx")
    assert read("r.xlsx") == [*RECORDS, ["How many?", "30", "30.5"]]


def test_other_columns_are_facets_however_their_values_are_typed():
    rows = [[f"Q{n}?", "1", "1", topic] for n, topic in enumerate(["Fees", "fees.", "ＦＥＥＳ", "Hours", ""])]
    Path("r.csv").write_bytes(table([[*FIELDS, "Topic"], *rows]).encode())
    topics = evaluate("r.csv", verbose=False)["breakdowns"]["topic"]
    assert {topic["value"]: topic["right"] for topic in topics} == {"Fees": 3, "Hours": 1}


def test_a_numeric_expected_answer_is_the_text_as_written():
    write("r.jsonl", '{"question": "Version?", "expected_answer": 5.10, "actual_response": "x"}')
    assert read("r.jsonl")[0][1] == "5.10"


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ('{"question": "Q"', "not valid JSON"),
        ('{"question": "Q"}', "expected_answer is missing"),
        ('{"question": " ", "expected_answer": "A"}', "question is empty"),
        ('{"question": "Q", "expected_answer": "A", "extra": 1}', "unknown field 'extra'"),
        ('{"question": "Q", "question": "R", "expected_answer": "A"}', "appears twice"),
        ('{"question": "Q", "expected_answer": NaN}', "NaN"),
        ('{"question": "\\ud800", "expected_answer": "A"}', "half of a character"),
        ("[1]", "not a JSON object"),
        pytest.param("[" * 100_000, "nested too deeply", id="nesting"),
    ],
)
def test_a_bad_line_gets_one_line_that_names_it_and_nothing_is_touched(line, cause):
    write("r.jsonl", JSONL + line)
    write("evaluation.json", "earlier")
    (message,) = lladar("eval", "r.jsonl", "--force", code=2).stderr.splitlines()
    assert "r.jsonl, line 3" in message
    assert cause in message
    assert Path("evaluation.json").read_text() == "earlier"
    assert len(list(Path().iterdir())) == 2


def test_a_row_with_an_unquoted_separator_is_not_misread():
    write("r.csv", "question,expected_answer\nHow much?,1,200\n")
    assert "line 2" in lladar("eval", "r.csv", code=2).stderr


def test_a_narrow_console_does_not_crash_and_files_stay_utf8():
    write_records("r.jsonl", [("好嗎 ✅ \x1b[31m", "不好", "好 ✅")])
    process = spawn("eval", "r.jsonl", env={"PYTHONIOENCODING": "cp1252"})
    assert "\x1b" not in process.communicate()[0]
    assert process.returncode == 0
    assert "好 ✅" in Path("evaluation.json").read_text("utf-8")


@seeded
@given(texts=st.lists(st.text().filter(str.strip), min_size=1, max_size=4))
def test_any_text_survives_a_run(tmp_path_factory, texts):
    folder = tmp_path_factory.mktemp("codec")
    write_records(folder / "d.jsonl", [(text, text) for text in texts])
    run_agent(folder / "d.jsonl", folder / "r.jsonl", answer=str, repeats=1, verbose=False)
    assert read_jsonl(folder / "r.jsonl") == [dict.fromkeys(FIELDS, text) for text in texts]
    assert read(folder / "r.jsonl") == [[text] * 3 for text in texts]


cell = st.text("ab1 ,;\t\"'\n=元", min_size=1).map(str.strip).filter(bool)


@seeded
@given(rows=st.lists(st.tuples(cell, cell), min_size=1), delimiter=st.sampled_from(",;\t"))
def test_any_cells_survive_a_table(tmp_path_factory, rows, delimiter):
    path = tmp_path_factory.mktemp("table") / "d.csv"
    path.write_bytes(table([FIELDS[:2], *rows], delimiter).encode())
    assert [tuple(row.fields.values()) for row in read_rows(path, FIELDS[:2])] == rows


values = st.recursive(st.booleans() | st.integers() | st.text(), lambda inner: st.dictionaries(st.text(), inner))
objects = st.dictionaries(st.text(), values, min_size=1, max_size=3)


@seeded
@given(objects, st.sampled_from(["%s", "Sure:\n```json\n%s\n```\nDone.", '<think>{"a": 1}</think>%s']))
def test_the_reply_parser_finds_the_object(reply, wrapping):
    assert parse_reply(wrapping % json.dumps(reply)) == reply


@seeded
@given(st.dictionaries(st.text("ab"), st.dictionaries(st.text("ab"), st.booleans()), min_size=1), st.floats(0, 0.999))
def test_a_cut_reply_is_never_taken_for_a_whole_one(reply, share):
    text = json.dumps(reply)
    with pytest.raises(ItemError):
        parse_reply(text[: int(len(text) * share)])


def test_a_workbook_is_read_as_it_is_shown():
    workbook = openpyxl.Workbook()
    for row in (FIELDS, ["Which postcode?", 2134, "02134"]):
        workbook.active.append(row)
    workbook.active["B2"].number_format = "00000"
    draft = workbook.create_sheet("Draft")
    draft.append(FIELDS)
    workbook.save("r.xlsx")
    assert "'Sheet' and 'Draft'" in lladar("eval", "r.xlsx", code=2).stderr
    draft.sheet_state = "hidden"
    workbook.save("r.xlsx")
    assert read("r.xlsx") == [["Which postcode?", "02134", "02134"]]


@pytest.mark.skipif(sys.platform != "linux", reason="the cap on memory is Linux's")
def test_running_out_of_memory_is_a_clear_error_and_no_failed_gate():
    import resource

    with write("r.jsonl", "").open("wb") as stream:
        stream.truncate(2**30)
    process = spawn("eval", "r.jsonl", preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_AS, (2**30, 2**30)))
    assert process.communicate()[1].startswith("Error: There is not enough memory")
    assert process.returncode == 4
