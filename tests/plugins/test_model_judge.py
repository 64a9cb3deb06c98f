"""What the model judge is shown, and what it leaves unjudged."""

import json

import pytest
from vendors import ANTHROPIC

import lladar as api
from lladar_core import Case, Evidence
from lladar_core.services.grading import ModelJudge
from lladar_core.toolkit import open_context
from support import lladar, read_json, serve, write_jsonl

RIGHT = {"correct": True, "refused": False, "reason": "It agrees."}
RECORD = {"question": "How long is the window?", "expected_answer": "30 days", "actual_response": "About a month."}
DETAILS = {"sources": [{"text": "Refunds take 30 days."}], "tool_calls": [{"name": "search", "arguments": {"q": "x"}}]}
PLAN = {
    "dimensions": [
        {"name": "polite", "type": "boolean", "description": "It is polite.", "better": "higher", "needs": []},
        {"name": "searched", "type": "boolean", "description": "It looked first.", "needs": ["tool_calls"]},
    ]
}


def data_in(prompt):
    return json.loads(prompt.split("<data>")[1].split("</data>")[0])


def evaluate(records, *flags, code=0):
    lladar("eval", write_jsonl("responses.jsonl", records), *flags, code=code)
    return read_json("evaluation.json")


def test_it_sees_the_evidence_and_every_accepted_answer(scripted):
    model, quote = scripted(RIGHT), "Refunds are free for 30 days."
    evidence = Evidence("refunds.md", ("Refunds",), 0, len(quote), quote)
    with open_context("evaluate") as ctx:
        case = Case("How long?", "30 days", evidence=(evidence,), also_accepted=("a month",))
        ctx.service(ModelJudge).judge(case, "30 days, for a fee of $5.")
        assert ctx.service(ModelJudge).judge(case, "A month.").values["correct"]
    (prompt,) = model.prompts
    assert data_in(prompt)["evidence"] == [{"from": "refunds.md › Refunds", "text": quote}]
    assert data_in(prompt)["also_accepted"] == ["a month"]
    assert "claim that the evidence contradicts is wrong" in prompt


def test_the_reason_and_the_doubt_are_required_of_the_model_and_unknown_fields_are_ignored(scripted):
    schemas = []
    scripted(lambda _, schema: schemas.append(schema) or RIGHT | {"confidence": 0.9, "unsure": None})
    (item,) = evaluate([RECORD])["items"]
    assert (item["values"], item["reason"]) == ({"correct": True, "refused": False}, "It agrees.")
    assert [set(schema["required"]) for schema in schemas] == [{*RIGHT, "unsure"}]


def test_a_log_is_judged_on_refusals_alone(scripted):
    scripted({"refused": True, "reason": "It declines."})
    evaluation = evaluate([{"question": "Who won?", "actual_response": "That is beyond me."}])
    assert evaluation["items"][0]["values"] == {"refused": True}


def test_criteria_see_sources_and_calls_and_leave_unjudged_what_is_not_there(scripted):
    model = scripted(PLAN, {"reason": "Fine.", "polite": True, "searched": True})
    records = [RECORD | DETAILS, RECORD | {"question": "And for members?"}]
    evaluation = evaluate(records, "--criteria", "Is it polite, and did it search?", "--concurrency", 1)
    seen, unseen = evaluation["items"]
    assert data_in(model.prompts[1]).items() >= DETAILS.items()
    assert seen["values"]["searched"] is True
    assert unseen["values"] == {"polite": True}
    assert "did not report its tool calls" in unseen["reason"]
    assert evaluation["plan"]["dimensions"][0]["better"] == "higher"


def test_a_value_that_the_model_says_it_cannot_judge_is_discarded(scripted):
    scripted(PLAN, {"reason": "No log.", "polite": True, "searched": False, "cannot_judge": ["searched"]})
    values = evaluate([RECORD | DETAILS], "--criteria", "Is it polite, and did it search?")["items"][0]["values"]
    assert values["polite"] and "searched" not in values


def test_the_schemas_of_criteria_get_through_anthropics_client():
    pytest.importorskip("anthropic")
    replies = iter([PLAN, {"reason": "Fine.", "polite": True}])
    with serve(lambda _: ANTHROPIC.reply(json.dumps(next(replies)))) as server:
        evaluation = api.evaluate(write_jsonl("r.jsonl", [RECORD]), criteria="Polite?", **ANTHROPIC.options(server))
    assert evaluation["items"][0]["values"] == {"polite": True}
