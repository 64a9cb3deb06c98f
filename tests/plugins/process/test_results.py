"""What a function returns or a command prints: its answer, its sources and its tool calls."""

import json
import sys
from pathlib import Path

import pytest
from situation_support import scripted_situation

from lladar_core import Reply, run_agent
from lladar_core.services.fallbacks import Fallbacks
from lladar_core.toolkit import open_context
from support import lladar, read_json, read_jsonl, serve, write, write_records

AGENT = "python:bot.py:answer"
PASSAGE = "Refunds take 30 days."
CALL = {"name": "search", "arguments": {"query": "refunds"}, "result": PASSAGE}
WHOLE = {"answer": "30 days.", "sources": [PASSAGE], "tool_calls": [CALL]}


@pytest.mark.parametrize("result", [repr(WHOLE), f"__import__('types').SimpleNamespace(**{WHOLE})"])
def test_a_function_may_return_a_mapping_or_an_object(trials, result):
    write("bot.py", f"def answer(q): return {result}")
    [trial] = trials(AGENT)
    assert (trial["actual_response"], trial["sources"], trial["tool_calls"]) == (
        "30 days.",
        [{"text": PASSAGE}],
        [CALL],
    )


@pytest.mark.parametrize("kind", ["def", "async def"])
def test_a_stream_is_joined_and_one_that_fails_or_never_ends_is_an_error(ask, kind):
    source = """ answer(q):
    yield "30 "
    while q == "endless":
        yield "and " * 100
    yield "days." if q == "whole" else 1 / 0
"""
    write("bot.py", kind + source)
    whole, broken, endless = ask(AGENT, questions=["whole", "broken", "endless"])
    assert whole == "30 days."
    assert broken.startswith("error: ZeroDivisionError")
    assert "over the limit" in endless


def test_a_commands_output_is_json_only_when_a_path_is_given(trials):
    printed = json.dumps({"said": "30 days.", "hits": [PASSAGE], "steps": [CALL]})
    write("bot.py", f"print({printed!r})")
    command = f'command:"{sys.executable}" bot.py'
    [plain] = trials(command)
    assert plain["actual_response"] == printed
    assert "sources" not in plain
    [read] = trials(command, "--force", "--answer-path", "said", "--sources-path", "hits", "--tools-path", "steps")
    assert (read["actual_response"], read["sources"], read["tool_calls"]) == ("30 days.", [{"text": PASSAGE}], [CALL])


def test_the_text_of_an_error_handler_is_an_error_and_a_refusal_is_an_answer(ask):
    source = """
def model(q):
    raise {"down": ConnectionError, "unknown": KeyError}[q]
def answer(q):
    try:
        return "Error: rate limit exceeded" if q == "limited" else model(q)
    except KeyError:
        return "I do not know that."
    except Exception:
        return "Our elves are napping. Do come back soon!"
"""
    write("bot.py", source)
    down, limited, unknown = ask(AGENT, questions=["down", "limited", "unknown"])
    assert "error handler (bot.py, line 10)" in down
    assert limited.startswith("error: ")
    assert unknown == "I do not know that."


def model(request):
    """Calls the tool, and then answers."""
    if request.json["messages"][-1]["role"] == "tool":
        message, reason = {"content": "30 days."}, "stop"
    else:
        call = {"id": "c1", "type": "function", "function": {"name": "search", "arguments": '{"query": "refunds"}'}}
        message, reason = {"content": "Let me look.", "tool_calls": [call]}, "tool_calls"
    choice = {"index": 0, "message": {"role": "assistant", **message}, "finish_reason": reason}
    return {"id": "1", "object": "chat.completion", "created": 1, "model": "loopback", "choices": [choice]}


LANGGRAPH = '''
from langchain.agents import create_agent
from langchain_core.documents import Document
from langchain_core.tools import tool
from langchain_openai import ChatOpenAI

@tool(response_format="content_and_artifact")
def search(query: str):
    """Searches the policies."""
    return PASSAGE, [Document(PASSAGE, metadata={"source": "refunds.md"})]

graph = create_agent(ChatOpenAI(model="loopback", base_url=URL, api_key="none"), [search])

def answer(q):
    asked = {"messages": [{"role": "user", "content": q}]}
    return graph.stream(asked, stream_mode=q) if q in ("values", "updates") else graph.invoke(asked)
'''
LLAMA_INDEX = """
import json, urllib.request
from llama_index.core import Document, MockEmbedding, VectorStoreIndex
from llama_index.core.agent.workflow import ReActAgent
from llama_index.core.llms import CompletionResponse, CustomLLM, LLMMetadata
from llama_index.core.tools import QueryEngineTool

class Loopback(CustomLLM):
    @property
    def metadata(self):
        return LLMMetadata()
    def complete(self, prompt, formatted=False, **options):
        return CompletionResponse(text=urllib.request.urlopen(URL, prompt.encode()).read().decode())
    def stream_complete(self, prompt, formatted=False, **options):
        text = self.complete(prompt).text
        yield CompletionResponse(text=text, delta=text)

index = VectorStoreIndex.from_documents([Document(text=PASSAGE)], embed_model=MockEmbedding(embed_dim=2))
engine = index.as_query_engine(llm=Loopback())
agent = ReActAgent(tools=[QueryEngineTool.from_defaults(engine, "search", "Searches the policies.")], llm=Loopback())

async def answer(q):
    if q == "agent":
        return await agent.run(q)
    return index.as_query_engine(llm=Loopback(), streaming=q == "stream").query(q)
"""


def test_a_langgraph_agent_gives_its_sources_and_calls(trials, monkeypatch):
    pytest.importorskip("langgraph")
    monkeypatch.setenv("LANGSMITH_TRACING", "false")
    with serve(model) as server:
        write("bot.py", f"URL, PASSAGE = {server.url!r}, {PASSAGE!r}{LANGGRAPH}")
        found = trials(AGENT, questions=["whole", "values", "updates"])
    expected = ("30 days.", [{"text": PASSAGE, "uri": "refunds.md"}], [CALL])
    assert [(t.get("actual_response", t.get("error")), t.get("sources"), t.get("tool_calls")) for t in found] == [
        expected
    ] * 3


def test_a_llamaindex_agent_gives_its_sources_and_calls(trials):
    def reason(request):
        if b"Action Input" not in request.body:
            return "30 days."
        if b"Observation: 30 days." in request.body:
            return "Thought: I can answer.\nAnswer: 30 days."
        return 'Thought: I need the tool.\nAction: search\nAction Input: {"input": "refunds"}'

    with serve(reason) as server:
        write("bot.py", f"URL, PASSAGE = {server.url!r}, {PASSAGE!r}{LLAMA_INDEX}")
        found = trials(AGENT, questions=["query", "stream", "agent"])
    assert [trial.get("actual_response") or trial["error"] for trial in found] == ["30 days."] * 3
    assert [[source["text"] for source in trial["sources"]] for trial in found] == [[PASSAGE]] * 3
    assert found[2]["tool_calls"] == [{"name": "search", "arguments": {"input": "refunds"}, "result": "30 days."}]


def test_in_a_conversation_sources_and_calls_belong_to_their_turn():
    source = "heard = []\ndef answer(q):\n    heard.append(q)\n    return WHOLE if q == 'Refunds?' else ' '.join(heard)"
    write("bot.py", f"WHOLE = {WHOLE}\n{source}")
    config = scripted_situation(["Hello.", ("Refunds?", "30 days"), "Thanks."], evaluation={})
    lladar("run-agent", "--situation-config", config, "--target", AGENT, "--output", "t.jsonl")
    turns = read_jsonl("t.jsonl")[0]["turns"]
    details = [(turn.get("sources"), turn.get("tool_calls")) for turn in turns]
    assert details == [(None, None), ([{"text": PASSAGE}], [CALL]), (None, None)]
    lladar("eval", "t.jsonl", "--situation-config", config)
    assert read_json("evaluation.json")["items"][0]["tool_calls"] == [CALL]


def test_a_function_given_to_the_api_is_read_like_any_other():
    async def answer(question):
        return WHOLE if question == "Q?" else "Error: rate limit exceeded"

    run_agent(write_records("d.jsonl", [("Q?", "A"), ("Limited?", "A")]), "r.jsonl", answer=answer, repeats=1)
    whole, limited = read_jsonl("r.jsonl.trials.jsonl")
    assert (whole["actual_response"], whole["sources"]) == ("30 days.", [{"text": PASSAGE}])
    assert (whole["tool_calls"], limited["status"]) == ([CALL], "execution_error")


@pytest.mark.parametrize(
    "handler",
    [
        "Exception: return TEXTS['down']",
        "Exception as e: return f'Could not reach model: {e}'",
        "ValueError: return 'The model is unavailable.'",
    ],
)
def test_other_ways_to_give_an_error_handlers_text(ask, handler):
    texts = "TEXTS = {'down': 'We are on a break.', 'up': 'Hello there.'}"
    write("bot.py", f"{texts}\ndef answer(q):\n try: return TEXTS['up'] * int(q)\n except {handler}")
    down, up = ask(AGENT, questions=["down", "1"])
    assert ("error handler" in down, up) == (True, "Hello there.")


@pytest.mark.parametrize(
    ("body", "text", "is_error"),
    [
        ("try: return model(q)\n except Exception: pass\n return TEXT", "Our elves are napping.", True),
        ("for n in range(3):\n  try: return model(q)\n  except OSError: pass\n return TEXT", "We are napping.", True),
        ("for n in range(3):\n  try: return model(q)\n  except OSError: pass\n else: return TEXT", "Not today.", True),
        ("for m in [model]:\n  try: return m(q)\n  except OSError: pass\n return TEXT", "Do try again later.", True),
        ("for m in []:\n  try: return m(q)\n  except OSError: pass\n return TEXT", "I do not know.", False),
        ("try: return {}[q]\n except KeyError: pass\n return TEXT", "I do not know.", False),
        ("try: print(q)\n except Exception: pass\n return TEXT", "I do not know.", False),
    ],
)
def test_what_an_agent_says_once_every_attempt_has_failed_is_an_error(ask, body, text, is_error):
    write("bot.py", f"def model(q): raise ConnectionError\ndef answer(q):\n {body.replace('TEXT', repr(text))}")
    said = ask(AGENT, code=4 if is_error else 0)
    assert "error handler" in said if is_error else said == [text]


@pytest.mark.parametrize(
    ("rest", "text", "is_error"),
    [
        ("catch (e) { return TEXT; }", "Our elves are napping.", True),
        ("catch (e) { log(e); }\n return TEXT;", "Something went wrong.", True),
        ("catch { }\n return TEXT;", "I do not know.", False),
    ],
)
def test_a_scripts_text_for_a_failure_is_an_error(rest, text, is_error):
    write("bot.js", f"function answer(q) {{\n try {{ return model(q); }} {rest.replace('TEXT', repr(text))}\n}}")
    with open_context() as ctx:
        marked = ctx.service(Fallbacks).marker([Path("bot.js")])
    assert bool(marked(Reply(text)).failure) == is_error
