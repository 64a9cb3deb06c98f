"""What is particular to `--skill-runtime akasha`: loading on demand, the tools, and the limits."""

import json
import logging
import os
from importlib.util import find_spec
from pathlib import Path

import pytest
from vendors import KEY, OPENAI, VENDORS

from lladar_core import Blocked, ItemError, create_test_dataset, evaluate, run_agent
from support import serve, spawn, write, write_records

pytestmark = pytest.mark.skipif(not find_spec("akasha"), reason="Akasha needs Python 3.11 or 3.12")

METHOD = "Ask the last case twice."
LOAD = ("load_skill", {"reference": "mine"})
SUBMIT = ("submit_schedule", {"selections": [{"record_indexes": [150], "repeats": 2}]})


@pytest.fixture(autouse=True)
def _inputs(_isolated):
    # As PowerShell saves it, which Akasha's own loader cannot read.
    write("mine/SKILL.md", "").write_text(f"---\nname: mine\ndescription: My method.\n---\n{METHOD}\n", "utf-16")
    write_records("dataset.jsonl", [(f"What is item {number}?", "x") for number in range(1, 151)])


def turns(*turns, vendor=OPENAI):
    """A server whose model makes these tool calls, or says these texts, in turn. The last repeats."""
    waiting = list(turns)

    def respond(request):
        turn = waiting.pop(0) if waiting[1:] else waiting[0]
        if isinstance(turn, list):
            return vendor.reply(calls=turn)
        return vendor.reply(turn) if isinstance(turn, str) else turn

    return serve(respond)


def options(server, vendor=OPENAI):
    return vendor.options(server) | {"skill": ["./mine"], "skill_runtime": "akasha", "verbose": False}


def run(server, vendor=OPENAI, **more):
    return run_agent("dataset.jsonl", "responses.jsonl", answer=str, **options(server, vendor), **more)


def tools_of(request):
    return {tool["function"]["name"] for tool in request.json["tools"]}


@pytest.mark.parametrize("vendor", VENDORS, ids=lambda vendor: vendor.name)
def test_the_text_is_loaded_on_demand_and_every_request_is_counted(vendor):
    handlers = list(logging.root.handlers)
    with turns([LOAD], [("read_dataset", {"offset": 100})], [SUBMIT], vendor=vendor) as server:
        record = run(server, vendor)
    before, after, last = (request.body.decode() for request in server.requests)
    assert "My method." in before and METHOD not in before and METHOD in after
    assert "item 150" not in after and "item 150" in last
    assert "python_execute" not in last
    assert (record["schedule"], record["warnings"]) == ([{"record_index": 150, "repeats": 2}], [])
    assert (record["usage"]["calls"], record["usage"]["input_tokens"]) == (3, 33)
    assert logging.root.handlers == handlers


@pytest.mark.parametrize("vendor", VENDORS, ids=lambda vendor: vendor.name)
def test_every_client_can_carry_a_plan_and_a_judgment(vendor):
    plan = {"dimensions": [{"name": "warmth", "type": "numeric", "description": "Warm.", "minimum": 1, "maximum": 5}]}
    judgment = {"reason": "It is warm.", "warmth": 4, "unsure": False}
    with turns([LOAD], [("submit_plan", plan)], [LOAD], [("submit_judgment", judgment)], vendor=vendor) as server:
        evaluation = evaluate(write_records("r.jsonl", [("Fee?", "$5", "Gladly: $5.")]), **options(server, vendor))
    assert (evaluation["aggregates"]["warmth"]["mean"], len(server.requests)) == (4, 4)
    assert b"labels" in server.requests[1].body


def test_a_model_cannot_execute_code():
    code = ("python_execute", {"skill": "mine", "source": "open('ran.txt', 'w')"})
    with turns([LOAD], [code], [SUBMIT]) as server:
        run(server)
    assert tools_of(server.requests[1]) == {"load_skill", "read_dataset", "submit_schedule"}
    assert "Rejected" in server.requests[2].json["messages"][-1]["content"]
    assert not Path("ran.txt").exists()


@pytest.mark.parametrize("first", [[SUBMIT], [LOAD, SUBMIT], [("load_skill", {"reference": "theirs"})], "All done."])
def test_nothing_is_accepted_from_a_model_that_has_not_read_the_skill(first):
    with turns(first, [LOAD], [SUBMIT]) as server:
        run(server)
    assert len(server.requests) == 3
    assert "Rejected" in server.requests[1].json["messages"][-1]["content"]


@pytest.mark.parametrize(
    ("turn", "requests", "problem"),
    [
        ("I would rather not.", 4, "submit_schedule was not called"),
        ([("read_dataset", {})], 12, "submit_schedule was not called"),
        (OPENAI.reply(calls=[SUBMIT], truncated=True), 4, "truncated"),
    ],
)
def test_a_model_that_never_submits_is_given_up_on(turn, requests, problem):
    with turns([LOAD], turn) as server, pytest.raises(ItemError, match=problem):
        run(server)
    assert len(server.requests) == requests


def test_the_call_limit_the_cache_and_the_trace_apply():
    with turns([LOAD], [LOAD], [SUBMIT]) as server:
        with pytest.raises(Blocked, match="--max-model-calls 1"):
            run(server, max_model_calls=1)
        run(server, force=True, cache=True, trace=True)
        assert run(server, force=True, cache=True)["usage"]["cached"] == 1
    assert len(server.requests) == 3
    first, second = sorted(Path(".lladar/runs").glob("*/calls/*"))
    assert (first.name, second.name) == ("0001-run-schedule-turn-1-OK", "0002-run-schedule-turn-2-OK")
    assert "submit_schedule" in (second / "response.txt").read_text("utf-8")


def test_a_generator_can_read_the_knowledge_and_no_other_file():
    write("private.txt", "the combination is 4711")
    write("knowledge/loans.md", "A book loan lasts 21 days.\n")
    question = {"quote": "A book loan lasts 21 days.", "question": "How long is a book loan?", "answer": "21 days"}
    reads = [("list_sources", {}), ("read_source", {"file": "../private.txt"})]
    with turns([LOAD], reads, [("submit_qa", {"questions": [question]})], "Done.") as server:
        assert len(create_test_dataset("knowledge", **options(server))) == 1
    listed, refused = (json.loads(message["content"]) for message in server.requests[2].json["messages"][-2:])
    assert listed["sources"][0]["file"].endswith("loans.md") and "no such source" in refused["error"]
    submitting = {"submit_knowledge_points", "submit_qa", "submit_semantic_graph", "submit_test_plans"}
    assert tools_of(server.requests[0]) == {"load_skill", "list_sources", "read_source", *submitting}


def test_questions_may_be_handed_in_one_at_a_time():
    loan = {"quote": "A book loan lasts 21 days.", "question": "How long is a book loan?", "answer": "21 days"}
    card = {"quote": "A new card costs 3 dollars.", "question": "What does a new card cost?", "answer": "3 dollars"}
    write("library.md", f"{loan['quote']}\n\n{card['quote']}\n")
    with turns([LOAD], *([("submit_qa", {"questions": [one]})] for one in (loan, card)), "") as server:
        rows = create_test_dataset("library.md", **options(server))
    assert [row["expected_answer"] for row in rows] == ["21 days", "3 dollars"]


@pytest.mark.parametrize("runtime", ["direct", "akasha"])
def test_nothing_but_the_provider_is_contacted(runtime):
    """The watcher is the proxy for every other host, and the endpoint of a LangSmith that is switched on."""
    script = [[LOAD], [SUBMIT]] if runtime == "akasha" else [json.dumps(SUBMIT[1])]
    write("agent.py", "def answer(question):\n    return 'x'\n")
    with turns(*script) as server, serve(lambda _: {}) as watcher:
        watcher.connections = []
        watcher.verify_request = lambda _, address: watcher.connections.append(address) or True
        environment = {name: "" for name in os.environ if name.lower().endswith("_proxy")}
        environment |= dict.fromkeys(["http_proxy", "https_proxy", "LANGSMITH_ENDPOINT"], watcher.url)
        environment |= {"LANGSMITH_TRACING": "true", "LANGSMITH_API_KEY": KEY}
        environment |= {"LLADAR_MODEL": "azure:a", "AZURE_OPENAI_API_KEY": KEY, "AZURE_OPENAI_BASE_URL": server.url}
        flags = ["--target", "python:agent.py:answer", "--skill", "./mine", "--skill-runtime", runtime]
        with spawn("run-agent", "dataset.jsonl", *flags, env=environment) as process:
            _, stderr = process.communicate(timeout=300)
    assert process.returncode == 0, stderr
    assert (len(server.requests), watcher.connections) == (len(script), [])
