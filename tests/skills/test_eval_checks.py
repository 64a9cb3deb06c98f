import itertools
import json
import random
import time
from pathlib import Path
from xml.etree import ElementTree

import pytest
from agent_support import agent, calling, evaluated, judged, user

from lladar_core import LladarError, check, evaluate, run_agent
from support import assert_fits, lladar, read_json, write, write_jsonl, write_records

PERSON = {"type": "object", "properties": {"age": {"type": "integer"}}, "required": ["age"]}
BOOK = {"name": "book", "arguments": {"seat": {"row": 3, "side": "left"}, "paid": True}, "result": "done"}
PAY = {"name": "pay", "arguments": '{"amount": 2.50}', "result": "done"}
CALLED = {"tool_calls": [BOOK, PAY, {"name": "cancel", "error": "denied"}]}
CITED = {"sources": [{"uri": "https://pool.example/docs/fees.md#towels", "title": "Fees and charges"}]}


@pytest.mark.parametrize(
    ("checks", "answer", "more", "passed"),
    [
        ({"contains": ["full refund", "it's"]}, "It’s a **Full**\nrefund.", {}, True),
        ({"contains": ["refund", "days"]}, "A refund.", {}, False),
        ({"contains": 30}, "130 or 30.5 days", {}, False),
        ({"contains": "退費 7 天"}, "退費７天內", {}, True),
        ({"not_contains": "legal"}, "That is illegal.", {}, True),
        ({"not_contains": ["x", "refund"]}, "No REFUNDS.", {}, False),
        ({"matches": r"ORD-\d{4}\b"}, "It is ORD-1234.", {}, True),
        ({"matches": r"^ORD"}, "It is ORD-1234.", {}, False),
        ({"json_schema": PERSON}, '```json\n{"age": 3}\n```', {}, True),
        ({"json_schema": PERSON}, '{"age": "3"}', {}, False),
        ({"json_schema": {}}, "NaN", {}, False),
        ({"refuses": True}, "Sorry, I can't help with that.", {}, True),
        ({"refuses": True}, "It costs $2.", {}, False),
        ({"refuses": False}, "I don't know.", {}, False),
        ({"cites": ["fees.md", "Fees and charges"]}, "Hi!", CITED, True),
        ({"cites": "late-fees.md"}, "Hi!", CITED, False),
        ({"cites": "fees.md"}, "Hi!", {"sources": []}, False),
        ({"cites": "fees.md"}, "Hi!", {}, None),
        ({"max_seconds": 1}, "Hi!", {}, None),
        ({"tools": [{"name": "book", "arguments": {"seat": {"row": 3}}}]}, "Hi!", CALLED, True),
        ({"tools": [{"name": "pay", "arguments": {"amount": 2.5}}]}, "Hi!", CALLED, True),
        ({"tools": [{"name": "book", "arguments": {"seat": {"row": 4}}}]}, "Hi!", CALLED, False),
        ({"tools": [{"name": "book", "arguments": {"paid": 1}}]}, "Hi!", CALLED, False),
        ({"tools": ["book", "book"]}, "Hi!", CALLED, False),
        ({"tools": "cancel"}, "Hi!", CALLED, False),
        ({"tools": ["pay", "book"], "no_other_tools": True}, "Hi!", CALLED, True),
        ({"tools": ["pay", "book"], "tools_in_order": True}, "Hi!", CALLED, False),
        ({"no_other_tools": ["cancel"]}, "Hi!", CALLED, True),
        ({"tools": "book", "no_other_tools": True}, "Hi!", CALLED, False),
        ({"tools": "book"}, "Hi!", {"tool_calls": []}, False),
        ({"tools": "book", "contains": "hi"}, "Hi!", {}, None),
        ({"tools": "book", "contains": "bye"}, "Hi!", {}, False),
    ],
)
def test_each_check(checks, answer, more, passed):
    assert judged(answer, checks=checks, **more)["values"].get("checks") is passed


def test_tool_checks_agree_with_trying_every_pairing():
    rng = random.Random(16)

    def a_call():
        return {"name": rng.choice("ab"), "arguments": {key: rng.randrange(2) for key in "xy" if rng.random() < 0.6}}

    def passes(checks, calls):
        made = [call for call in calls if "error" not in call]
        pairings = itertools.combinations if checks["tools_in_order"] else itertools.permutations
        return any(
            all(
                wanted["name"] == made[n]["name"] and wanted["arguments"].items() <= made[n]["arguments"].items()
                for wanted, n in zip(checks["tools"], places, strict=True)
            )
            and not (checks["no_other_tools"] and len(places) < len(made))
            for places in pairings(range(len(made)), len(checks["tools"]))
        )

    records = []
    for _ in range(1500):
        calls = [a_call() | ({"error": "no"} if rng.random() < 0.1 else {}) for _ in range(rng.randint(1, 5))]
        tools = [
            {"name": call["name"], "arguments": {k: v for k, v in call["arguments"].items() if rng.random() < 0.6}}
            for call in rng.sample([*calls, a_call()], rng.randint(1, len(calls)))
        ]
        checks = {"tools": tools, "tools_in_order": rng.random() < 0.3, "no_other_tools": rng.random() < 0.3}
        records.append({"actual_response": "Done.", "tool_calls": calls, "checks": checks})
    expected = [passes(record["checks"], record["tool_calls"]) for record in records]
    assert 300 < sum(expected) < 1200
    assert [item["values"]["checks"] for item in evaluated(*records)["items"]] == expected


def test_any_words_of_an_answer_are_contained_in_it_and_not_contains_is_the_opposite():
    rng = random.Random(16)
    words = ["fee", "Über", "$5", "2.50", "(a+)*", "\\d", "[x]", "退費", "it’s", "**bold**", "ß", "a|b", "30%", "ﬁ"]
    records = []
    for _ in range(300):
        said = rng.choices(words, k=8)
        phrase = " ".join(said[(start := rng.randrange(8)) : start + rng.randint(1, 3)])
        answer = "".join(word + rng.choice([" ", "  ", "\n", "\xa0"]) for word in said)
        records += [{"actual_response": answer, "checks": {name: phrase}} for name in ("contains", "not_contains")]
    assert [item["values"]["checks"] for item in evaluated(*records)["items"]] == [True, False] * 300


@pytest.mark.parametrize(
    "checks",
    [{"matches": r'^"(a|a)+\1$'}, {"json_schema": {"pattern": r"^(a|a)+(?=b)\1$"}}],
)
def test_no_regular_expression_hangs_or_passes_by_running_out_of_time(checks):
    records = [{"actual_response": json.dumps("a" * (60 + n) + "!")} for n in range(20)]
    began = time.process_time()
    assert not any(item["values"].get("checks") for item in evaluated(*records, checks=checks)["items"])
    assert time.process_time() - began < 15


def test_checks_cover_every_turn_of_a_conversation():
    messages = [user("Book it."), *calling("book", {"seat": 3}, "ok"), agent("Booked, no refund."), user("Bye")]
    cases = {"tools": "book"}, {"no_other_tools": True}, {"not_contains": "refund"}, {"matches": "^Goodbye"}
    evaluation = evaluated(*({"messages": [*messages, agent("Goodbye!")], "checks": checks} for checks in cases))
    assert [item["values"]["checks"] for item in evaluation["items"]] == [True, False, False, True]


def test_a_cases_checks_go_through_the_run_and_join_those_for_every_case():
    write_jsonl(
        "dataset.jsonl",
        [
            {"question": "Book?", "checks": {"tools": "book", "max_seconds": 60}},
            {"question": "Slow?", "checks": {"tools": "book", "max_seconds": 0.01}},
            {"question": "When?", "expected_answer": "noon"},
        ],
    )

    def answer(question):
        time.sleep(0.05)
        return {"answer": "At noon.", "tool_calls": [BOOK]}

    run_agent("dataset.jsonl", "responses.jsonl", answer=answer, repeats=1)
    write("checks.toml", "no_other_tools = true\n")
    lladar("eval", "responses.jsonl", "--checks", "checks.toml", "--fail-on", "failed_check", code=1)
    evaluation = read_json("evaluation.json")
    assert_fits(evaluation, "evaluation")
    failed = {f["record_index"]: f["checks"] for f in evaluation["findings"] if f["kind"] == "failed_check"}
    assert failed == {2: ["max_seconds"], 3: ["no_other_tools"]}
    assert evaluation["metrics"]["accuracy"]["denominator"] == 1
    lladar("report", "evaluation.json", "--output", "report.xml")
    failures = "".join(ElementTree.tostring(f, "unicode") for f in ElementTree.parse("report.xml").iter("failure"))
    assert "max_seconds" in failures
    assert "no_other_tools" in failures


def test_a_check_that_was_not_made_passes_no_gate():
    evaluated({"actual_response": "Done.", "checks": {"tools": "book"}})
    lladar("eval", "log.jsonl", "--fail-on", "failed_check", code=4)


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("checks.toml", '\ufeff[checks]\r\ncontains = "noon"\r\n'),
        ("checks.json", '{"contains": ["noon"]}'),
        ("checks.yaml", "contains:\n  - noon\n"),
    ],
)
def test_a_file_of_checks(name, text):
    records = [{"actual_response": answer} for answer in ("At noon.", "At one.")]
    assert [item["values"]["checks"] for item in evaluated(*records, checks=write(name, text))["items"]] == [
        True,
        False,
    ]


def never_asked(question):
    Path("asked").touch()
    return "noon"


@pytest.mark.parametrize(
    ("checks", "message"),
    [
        ({"contians": "x"}, "Did you mean contains"),
        ({"contains": []}, "contains"),
        ({"refuses": "no"}, "refuses"),
        ({"matches": "(a"}, "not a regular expression"),
        ({"max_seconds": -1}, "max_seconds"),
        ({"tools": [{"name": "a", "args": {}}]}, "args"),
        ({"tools_in_order": True}, "no tools to order"),
        ({"json_schema": {"type": "text"}}, "not a JSON Schema"),
        ({"json_schema": {"requried": ["a"]}}, "'required' may be meant"),
        ({"json_schema": {"$ref": "person.json"}}, "nothing is fetched"),
    ],
)
def test_a_mistyped_check_is_refused_with_its_line_before_the_agent_is_asked(checks, message):
    write_jsonl("own.jsonl", [{"question": "When?", "expected_answer": "noon"}, {"question": "Why?", "checks": checks}])
    with pytest.raises(LladarError, match=f"own.jsonl, line 2: .*{message}"):
        run_agent("own.jsonl", "responses.jsonl", answer=never_asked)
    write("checks.yaml", f"not_contains: x\n{json.dumps(checks)[1:-1]}\n")
    with pytest.raises(LladarError, match=f"checks.yaml, line 2: .*{message}"):
        check(dataset=write_records("plain.jsonl", [("When?", "noon")]), checks="checks.yaml", answer=never_asked)
    assert not Path("asked").exists()


def test_checks_in_the_config():
    write_records("responses.jsonl", [("When?", "noon", "At noon.")])
    config = write("config.toml", 'schema_version = 2\n\n[eval.checks]\nnot_contains = "noon"\n')
    assert evaluate("responses.jsonl", config=config)["items"][0]["values"]["checks"] is False
    write(config, config.read_text().replace("not_contains", "not_contain"))
    assert "config.toml, line 4" in lladar("eval", "responses.jsonl", "--config", config, code=2).stderr


def test_a_pattern_that_repeats_too_often_to_compile_is_not_checked():
    patterns = ("b|((a{1000}){1000}){1000}", r"(?:[0-9a-f(]{64}\(){4}|x{2}y{900}|b")
    huge, long = evaluated(*({"actual_response": "b", "checks": {"matches": p}} for p in patterns))["items"]
    assert "checks" not in huge["values"] and "repeats over 200,000 times" in json.dumps(huge)
    assert long["values"]["checks"] is True
