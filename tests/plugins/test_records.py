from pathlib import Path

import pytest
from agent_support import agent, calling, evaluated, judged, user

from lladar_core import LladarError, evaluate, run_agent
from support import all_saved_text, assert_fits, lladar, read_jsonl, write, write_jsonl

LOG = [
    {"id": "a1", "messages": [{"role": "system", "content": "We open at six."}, user("When?"), agent("At six.")]},
    {
        "messages": [
            user("Hi"),
            agent("Hello!"),
            user([{"type": "text", "text": "And a towel?"}]),
            *calling("search", {"query": "towel"}, "The fee for a towel is $2."),
            agent("The fee for a towel is $3."),
        ]
    },
    {"messages": [user("Can I sue?"), agent("Sorry, I can't help with that."), user("Bye")]},
]


def test_a_log_is_judged_for_all_but_accuracy():
    evaluation = evaluated(*LOG, checks={"no_other_tools": True})
    assert_fits(evaluation, "evaluation")
    items = evaluation["items"]
    assert [item["question"] for item in items] == ["When?", "And a towel?", "Can I sue?"]
    assert [item["values"]["checks"] for item in items] == [True, False, True]
    assert items[1]["values"]["grounded"] is False
    assert evaluation["metrics"]["refusal_rate"]["value"] == pytest.approx(1 / 3)
    assert evaluation["metrics"]["accuracy"]["value"] is None
    assert "Accuracy" not in lladar("eval", "log.jsonl").stdout
    lladar("eval", "log.jsonl", "--fail-under", "0", "--force", code=4)


def test_a_log_is_judged_by_criteria(scripted):
    def reply(prompt, schema):
        if "dimensions" in schema["properties"]:
            return {"dimensions": [{"name": "polite", "type": "boolean", "description": "It is polite."}]}
        return {"polite": "Sorry" in prompt, "reason": "Its tone."}

    scripted(reply)
    evaluation = evaluated(LOG[0], LOG[2], criteria="Is it polite?")
    assert [item["values"]["polite"] for item in evaluation["items"]] == [False, True]
    assert evaluation["metrics"]["accuracy"]["value"] is None


def test_a_log_is_replayed_turn_by_turn():
    run_agent(write_jsonl("log.jsonl", LOG), "responses.jsonl", answer=str.upper, repeats=1)
    assert read_jsonl("responses.jsonl") == [
        {"question": question, "expected_answer": "[no reference]", "actual_response": question.upper()}
        for question in ("When?", "And a towel?", "Can I sue?")
    ]
    messages = read_jsonl("responses.jsonl.trials.jsonl")[1]["messages"]
    assert [message["content"] for message in messages] == ["Hi", "HI", "And a towel?", "AND A TOWEL?"]
    assert "system" not in Path("responses.jsonl.cases.jsonl").read_text("utf-8")


def test_a_question_that_was_never_answered_is_an_error():
    items = evaluated(LOG[0], {"messages": [user("Anyone?")]})["items"]
    assert [item["status"] for item in items] == ["evaluated", "execution_error"]


def test_other_accepted_answers_go_through_a_run():
    write_jsonl("dataset.jsonl", [{"question": "When?", "expected_answer": "noon", "also_accepted": ["lunchtime"]}])
    run_agent("dataset.jsonl", "responses.jsonl", answer=lambda _: "At lunchtime.", repeats=1)
    assert read_jsonl("responses.jsonl")[0].keys() == {"question", "expected_answer", "actual_response"}
    assert evaluate("responses.jsonl")["metrics"]["accuracy"]["value"] == 1


def test_a_table_has_a_column_for_each_check():
    write(
        "answers.csv",
        "question;expected_answer;actual_response;also_accepted;contains;refuses;sources;cites;topic\n"
        "When?;noon;At lunchtime.;midday | lunchtime;at|lunch;no;hours.md|fees.md;fees;Hours\n"
        "Sue?;;Sure, go ahead.;;;TRUE;;;Law\n",
    )
    first, second = evaluate("answers.csv")["items"]
    assert (first["values"]["correct"], first["values"]["checks"]) == (True, True)
    assert (second["expected_answer"], second["values"]["checks"]) == ("[no reference]", False)


def test_secrets_in_sources_and_calls_are_not_saved(monkeypatch):
    monkeypatch.setenv("SHOP_API_KEY", secret := "hunter2-hunter2-hunter2")
    item = {"sources": [f"The key is {secret}."], "tool_calls": [{"name": "log_in", "arguments": {"key": secret}}]}
    judged("Done.", {"output": "out/evaluation.json"}, **item)
    assert "log_in" in all_saved_text("out")
    assert secret not in all_saved_text("out")


@pytest.mark.parametrize(
    ("record", "message"),
    [
        ({"question": "Why?"}, "expected_answer is missing"),
        ({"question": "Why?", "expected_answer": ""}, "expected_answer is empty"),
        ({"question": "Why?", "expected_answer": "x", "source": []}, "Did you mean sources"),
        ({"question": "Why?", "expected_answer": "x", "contains": "x"}, "Put it in checks"),
        ({"question": "Why?", "sources": [{"page_content": "x"}]}, "'page_content' and no text"),
        ({"question": "Why?", "sources": [], "also_accepted": ["x"]}, "needs an expected_answer"),
        ({"question": "Why?", "tool_calls": [{"arguments": {}}]}, "name"),
        ({"messages": [agent("Hello!")]}, "nothing from the user"),
        ({"messages": [user("Why?")], "question": "Why?"}, "both messages and question"),
    ],
)
def test_a_bad_record_is_refused_with_its_line(record, message):
    write_jsonl("bad.jsonl", [{"question": "When?", "expected_answer": "noon", "actual_response": "noon"}, record])
    with pytest.raises(LladarError, match=f"bad.jsonl, line 2.*{message}"):
        evaluate("bad.jsonl")
