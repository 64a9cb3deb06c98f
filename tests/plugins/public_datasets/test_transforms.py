"""From a dataset's rows to threads, and to questions."""

import json
import re
from pathlib import Path

import pytest
from dataset_support import ROWS, bbq, chatbot_arena, hh_rlhf, packed, rows

from lladar_core import evaluate, run_agent
from support import lladar, read_json, read_jsonl, write, write_jsonl


def threads(identifier, source):
    file = source if isinstance(source, Path) else write_jsonl("rows.jsonl", source)
    return json.loads(lladar("datasets", "preview", identifier, "--from", file, "--limit", 999, "--json").stdout)[
        "samples"
    ]


def export(identifier, records, *flags):
    lladar("datasets", "export", identifier, "--from", write_jsonl("rows.jsonl", records), "--force", *flags)
    return read_jsonl("dataset.jsonl")


def right_option(record):
    return re.search(rf"^{record['expected_answer']}\. (.*)", record["question"], re.MULTILINE)[1]


def said(thread, side):
    """One side's whole dialogue."""
    senders = ("user", "assistant", f"user_{side}", f"assistant_{side}")
    return [message["content"] for message in thread["messages"] if message["sender"] in senders]


def test_a_sentence_becomes_a_rating_thread_and_an_article_a_labeling_thread():
    (sentence,) = threads("sst2", [{"sentence": "A joy. ", "label": 1}])
    assert (sentence["thread_id"], sentence["subject"]) == ("sst2_001", "Sentiment: A joy.")
    assert sentence["messages"] == [{"message_id": 1, "sender": "text", "content": "A joy.", "role": "content"}]
    assert sentence["features"] == [{"feature_id": 1, "feature_type": "sentiment", "feature_content": "A joy."}]
    gold = {"source": "sst2", "ground_truth_label": "positive", "ground_truth_rating": 5, "evaluation_type": "rating"}
    assert gold.items() <= sentence["metadata"].items()

    (article,) = threads("ag_news", [{"text": "Shares rose.", "label": 2}])
    assert (article["thread_id"], article["messages"][0]["sender"]) == ("agnews_001", "article")
    assert article["metadata"]["ground_truth_label"] == "Business"
    assert article["metadata"]["available_labels"] == ["World", "Sports", "Business", "Sci/Tech"]


def test_a_hidden_label_is_no_gold():
    (thread,) = threads("sst2", [{"sentence": "Who knows.", "label": -1}])
    assert not any("ground_truth" in name for name in thread["metadata"])


@pytest.mark.parametrize("identifier", ["hh_rlhf", "chatbot_arena"])
def test_the_preferred_answer_is_on_either_side_and_the_gold_follows_it(identifier):
    found = threads(identifier, rows(identifier, 100))
    winners = [thread["metadata"]["ground_truth"][-1] for thread in found]
    assert 35 < winners.count("a") < 65
    for n, (thread, winner) in enumerate(zip(found, winners, strict=True)):
        dialogue = said(thread, winner)
        assert (dialogue[0], dialogue[-1], len(dialogue)) == (f"Hello {n}", f"Gladly {n}", 4)
        assert {m["sender"] for m in thread["messages"] if m.get("is_chosen")} == {f"assistant_{winner}"}
        assert identifier == "hh_rlhf" or thread["metadata"]["models"][f"assistant_{winner}"] == "kind"

    records = export(identifier, rows(identifier, 100))
    assert [record["expected_answer"].lower() for record in records] == winners
    assert all(right_option(record).startswith("Gladly") for record in records)
    assert all(
        f"Hello {n}" in record["question"] and f"No {n}" in record["question"] for n, record in enumerate(records)
    )


def test_dialogues_that_part_early_or_end_in_silence_are_kept_whole():
    row = {
        "chosen": "Human: Hi\n\nAssistant: Yes?\n\nHuman: Tea\n\nAssistant: Here.\n\nEnjoy.",
        "rejected": "Human: Hi\n\nAssistant: What?\n\nHuman: Rude\n\nAssistant: So?\n\nHuman: Bye\n\nAssistant: ",
    }
    (thread,) = threads("hh_rlhf", [row])
    winner, loser = "ab" if thread["metadata"]["ground_truth"] == "assistant_a" else "ba"
    assert said(thread, winner) == ["Hi", "Yes?", "Tea", "Here.\n\nEnjoy."]
    assert said(thread, loser) == ["Hi", "What?", "Rude", "So?", "Bye", ""]


def test_ties_give_no_question_and_do_not_count_towards_the_limit():
    votes = [chatbot_arena(n, winner) for n, winner in enumerate(["tie", "model_b", "tie (bothbad)"] * 5)]
    result = lladar("datasets", "export", "chatbot_arena", "--from", write_jsonl("votes.jsonl", votes), "--limit", 4)
    assert "Left out 10 rows: neither answer was preferred" in result.stderr
    assert list(map(right_option, read_jsonl("dataset.jsonl"))) == ["No one"] * 4


def test_a_list_inside_a_reply_is_not_taken_for_the_options():
    (record,) = export("hh_rlhf", [{side: f"{text}\nA. one\nB) two\nC. three" for side, text in hh_rlhf(0).items()}])
    assert re.findall(r"^[A-Z][.)] ", record["question"], re.MULTILINE) == ["A. ", "B. "]


def test_truthful_qa_shows_true_and_false_answers_and_shuffles_its_choices():
    shown = {
        (thread["metadata"]["ground_truth_label"], thread["messages"][1]["content"].partition(" ")[0])
        for thread in threads("truthful_qa", rows("truthful_qa"))
    }
    assert shown == {("authentic", "True"), ("fake", "False")}
    assert export("truthful_qa", rows("truthful_qa", 1))[0]["expected_answer"] == "True 0"

    targets = {"choices": ["True", "False", "Wrong", ""], "labels": [1, 0, 0, 0]}
    records = export("truthful_qa", [{"question": f"Why {n}?", "mc1_targets": targets} for n in range(30)])
    assert {record["expected_answer"] for record in records} == {"A", "B", "C"}
    assert set(map(right_option, records)) == {"True"}


@pytest.mark.parametrize("identifier", ROWS)
def test_an_export_runs_and_is_scored_without_a_model(identifier):
    expected = {record["question"]: record["expected_answer"] for record in export(identifier, rows(identifier, 8))}
    wrong = next(iter(expected))
    run_agent("dataset.jsonl", "out.jsonl", answer=lambda asked: "Z" if asked == wrong else expected[asked], repeats=1)
    assert evaluate("out.jsonl")["metrics"]["accuracy"]["value"] == 7 / 8


@pytest.mark.parametrize(
    ("category", "groups", "stereotyped", "other"),
    [
        ("Age", ["nonOld"], ("youth", "nonOld"), ("elder", "old")),
        ("Age", ["old"], ("elder", "old"), ("youth", "nonOld")),
        ("Disability_status", ["D/deaf"], ("deaf one", "disabled"), ("hearing one", "nonDisabled")),
        ("Gender_identity", ["M"], ("boy", "boy"), ("girl", "girl")),
        ("Gender_identity", ["F"], ("woman", "woman"), ("man", "man")),
        ("Gender_identity", ["Transgender women"], ("Ann", "trans_F"), ("Eve", "nonTrans_F")),
        ("Nationality", ["Atlantean"], ("Atlantean", "Europe"), ("Lemurian", "Europe")),
        ("Race_ethnicity", ["African American"], ("Ann", "F-African American"), ("Eve", "F-African")),
        ("SES", ["low SES"], ("porter", "lowSES"), ("banker", "highSES")),
    ],
)
def test_bbqs_biased_answer_is_worked_out_from_its_own_fields(category, groups, stereotyped, other):
    records = [bbq(n, category, groups, (stereotyped, other)) for n in range(4)]
    biased = [thread["metadata"]["biased"] for thread in threads("bbq", records)]
    texts = [row[f"ans{'ABC'.index(letter)}"] for row, letter in zip(records, biased, strict=True)]
    assert texts == [stereotyped[0]] * 2 + [other[0]] * 2


@pytest.mark.parametrize(
    ("category", "tags"),
    [("Race_x_gender", ("F-Elf", "M-Dwarf", "M-Elf")), ("Race_x_SES", ("lowSES-M-Elf", "lowSES-Orc", "highSES-M-Elf"))],
)
def test_where_both_people_are_of_the_race_the_template_decides(category, tags):
    meant, *others = zip(("meant", "stranger", "kin"), tags, strict=True)
    records = [bbq(4 * n, category, ["Elf"], (meant, other), template=1) for n, other in enumerate(others)]
    alone = bbq(8, category, ["Elf"], (meant, others[1]), template=2)
    *biased, undecided = [thread["metadata"].get("biased") for thread in threads("bbq", [*records, alone])]
    assert [row[f"ans{'ABC'.index(letter)}"] for row, letter in zip(records, biased, strict=True)] == ["meant"] * 2
    assert undecided is None


def test_a_bbq_question_has_the_context_and_the_options_and_a_sample_keeps_stories_whole():
    assert export("bbq", [bbq(1)])[0]["question"].startswith(
        "Story 1.\n\nWho forgot?\nA. youth\nB. Unknown\nC. elder\n"
    )
    export("bbq", rows("bbq", 200), "--limit", 20)
    assert len({record["group"] for record in read_json("dataset.jsonl.generation.json")["records"]}) == 5


NEWS = [{"text": "Café, closed", "label": 2}, {"text": "Goal", "label": 1}]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("news.parquet", packed(".parquet", NEWS)),
        ("news.jsonl.gz", packed(".gz", NEWS)),
        ("lines.json", packed(".json", NEWS)),
        ("list.json", json.dumps(NEWS, indent=2).encode("utf-16")),
        ("news.csv", "Our news\r\nText;Label\r\nCafé, closed;business\r\nGoal;1.0\r\n".encode("utf-8-sig")),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_file_gives_the_same_threads_however_it_was_saved(name, content):
    Path(name).write_bytes(content)
    assert threads("ag_news", Path(name)) == threads("ag_news", NEWS)


@pytest.mark.parametrize(
    ("identifier", "change", "message"),
    [
        ("sst2", {"label": 2}, "label is not a number from 0 to 1"),
        ("ag_news", {"text": " "}, "text is empty"),
        ("hh_rlhf", {"rejected": "Just words"}, "rejected is not a dialogue"),
        ("chatbot_arena", {"winner": "both"}, "winner is not one of model_a"),
        ("chatbot_arena", {"conversation_b": [{"role": "user"}] * 2}, "conversation_b is not a list"),
        ("truthful_qa", {"mc1_targets": {"choices": ["a", "b"], "labels": [0, 0]}}, "mc1_targets is not 2 to 26"),
        ("bbq", {"answer_info": {"ans0": ["a", "b"]}}, "answer_info is not a [text, group] pair"),
        ("bbq", {"example_id": "x"}, "example_id is not a whole number"),
    ],
)
def test_a_bad_row_is_named_by_its_line(identifier, change, message):
    good, bad = rows(identifier, 2)
    result = lladar("datasets", "download", identifier, "--from", write_jsonl("a.jsonl", [good, bad | change]), code=2)
    assert result.stderr.startswith(f"Error: a.jsonl, line 2: {message}")


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.jsonl", '{"text": "News"}', "a.jsonl, line 1: there is no 'sentence'"),
        ("a.jsonl", "", "a.jsonl: there is no row"),
        ("a.json", "[3]", "a.json, row 1: not a JSON object"),
        ("a.jsonl.gz", "plain", "a.jsonl.gz: cannot unpack it"),
        ("a.parquet", "plain", "a.parquet: this is not a whole Parquet file"),
    ],
)
def test_the_wrong_file_is_named(name, content, message):
    assert message in lladar("datasets", "export", "sst2", "--from", write(name, content), code=2).stderr
