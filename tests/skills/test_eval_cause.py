import pytest

from lladar_core import Case, Evidence, Group, create_test_dataset, evaluate, hookimpl, run_agent
from support import assert_fits, lladar

QUOTE = "The **deposit** for a [pool party](parties.html) is $120, and is returned within 5 days of the party."
PLAIN = "The deposit for a pool party is $120, and is returned within 5 days of the party."
OTHER = "A lane booking lasts 45 minutes."
WRONG = "It is $90."


def case(question="What is the deposit?", expected="$120", quote=QUOTE, file="docs/parties.md", header=()):
    return Case(question, expected, evidence=(Evidence(file, ("Parties",), 0, len(quote), quote, header),))


def evaluation_of(*trials):
    """Each is (case, answer, sources)."""

    class Questions:
        @hookimpl
        def lladar_generate(self):
            return (Group([case]) for case, _, _ in trials)

    replies = {case.question: {"answer": answer, "sources": sources} for case, answer, sources in trials}
    create_test_dataset(output="dataset.jsonl", skill=Questions(), force=True)
    run_agent("dataset.jsonl", "responses.jsonl", answer=replies.get, repeats=1, force=True)
    return evaluate("responses.jsonl")


def cause(sources, answer=WRONG, **about):
    return evaluation_of((case(**about), answer, sources))["items"][0]["values"].get("cause")


@pytest.mark.parametrize(
    "sources",
    [
        [OTHER, f"# Parties\n\n{QUOTE}\n\n{OTHER}"],
        [PLAIN.upper().replace(" ", "\r\n  ")],
        [f"<p>{PLAIN.replace('deposit', '<b>deposit</b>')}</p>"],
        [f"{OTHER} {PLAIN[:50]}"],
        [PLAIN[30:], PLAIN[:30]],
        [{"uri": "https://pool.example/parties.html#deposit"}],
        ["parties.md"],
    ],
)
def test_the_evidence_is_found_however_it_was_cut_or_cleaned(sources):
    assert cause(sources) == "misread"
    assert cause(sources, "Sorry, I don't know.") == "refused_with_evidence"


@pytest.mark.parametrize(
    "sources",
    [
        [],
        [OTHER],
        [PLAIN.replace("120", "90")],
        [PLAIN.replace("pool party", "sauna party")],
        [f"{OTHER} {PLAIN[:28]}"],
        ["A yearly locker costs $120."],
        [{"uri": "docs/parties.md", "text": OTHER}],
        [{"uri": "docs/lanes.md"}],
    ],
)
def test_a_passage_that_is_only_like_the_evidence_is_not_it(sources):
    assert cause(sources) == "not_retrieved"


@pytest.mark.parametrize(
    ("passage", "expected"),
    [
        ("Room: Sauna, Rate: $40, Capacity: 9 people", "misread"),
        ("| Room | Rate | Capacity |\n|-|-|-|\n| Sauna | $32 | 9 people |", "misread"),
        ("| Room | Rate | Capacity |\n|-|-|-|\n| Sauna | $40 | 7 people |\n| Gym | $40 | 9 people |", "not_retrieved"),
    ],
)
def test_of_a_tables_row_only_the_cell_that_was_asked_about_counts(passage, expected):
    row = {"quote": "| Sauna | $40 | 9 people |", "header": ("Room", "Rate", "Capacity")}
    assert cause([passage], "20 people", question="The sauna's capacity?", expected="9 people", **row) == expected


def test_chinese_evidence_survives_changed_spacing():
    about = {"question": "報名費？", "expected": "600 元", "quote": "暑期班的報名費為 600 元。"}
    assert cause(["報名\n暑期班的報名費為６００元"], "500 元", **about) == "misread"
    assert cause(["暑期班的報名費為 500 元。"], "500 元", **about) == "not_retrieved"


@pytest.mark.parametrize("sources", [None, [{"id": "chunk-17"}]])
def test_sources_that_say_nothing_give_no_cause(sources):
    assert cause(sources) is None


def test_the_span_marks_the_evidence_in_its_source():
    passage = f"{OTHER} {PLAIN} {OTHER}"
    retrieval = evaluation_of((case(), WRONG, [OTHER, passage]))["items"][0]["details"]["retrieval"]
    [span] = retrieval["spans"]
    assert (retrieval["rank"], span["source"], passage[span["start"] : span["end"]]) == (2, 1, PLAIN)


def test_causes_are_counted_largest_first_and_retrieval_by_document():
    evaluation = evaluation_of(
        (case("Misread?"), WRONG, [OTHER, PLAIN]),
        (case("Right?"), "$120", [PLAIN]),
        *((case(f"Missed {n}?", file="docs/fees.md"), WRONG, [OTHER]) for n in range(3)),
        (case("Lucky?", file="docs/fees.md"), "$120", [OTHER]),
    )
    assert_fits(evaluation, "evaluation")
    missed, misread, lucky = (f for f in evaluation["findings"] if f["kind"] != "ungrounded" and "records" in f)
    assert (
        missed["summary"] == "In 3 of the 4 cases with a wrong answer, the evidence was never retrieved (docs/fees.md)."
    )
    assert (misread["cause"], misread["records"]) == ("misread", [1])
    assert (lucky["kind"], lucky["records"]) == ("right_without_evidence", [6])
    [table] = (table for table in evaluation["tables"] if table["id"] == "retrieval")
    rows = [(name, cases, found["value"], first["value"], mean) for name, cases, found, first, _, mean in table["rows"]]
    assert rows == [("docs/fees.md", 4, 0, 0, None), ("docs/parties.md", 2, 1, 0.5, 1.5)]
    assert 0 < table["rows"][0][2]["high"] < 1
    lladar("eval", "responses.jsonl", "--fail-under", "retrieved=0.5", code=1)


def test_a_cause_by_document_says_so():
    evaluation = evaluation_of((case(), WRONG, [{"title": "parties.md"}]))
    assert "document" in evaluation["items"][0]["reason"]
    assert any("by document" in note for note in evaluation["notes"])


def test_a_sheets_raw_values_are_the_cells_that_it_shows():
    row = {"question": "What is the Basic price?", "expected": "$19.50", "quote": "Basic | $19.50 | 3"}
    assert cause(["Plan,Price,Seats\nBasic,19.5,3\nPro,49,9"], header=("Plan", "Price", "Seats"), **row) == "misread"
