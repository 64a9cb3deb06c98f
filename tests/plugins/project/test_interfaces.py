"""Each sample project answers with all that it has heard in the session, so memory and leaks both show."""

import json
import shutil
from importlib.util import find_spec
from pathlib import Path

import pytest

from lladar_core import Message, Session
from lladar_core.context import invocation
from lladar_core.toolkit import open_target
from support import assert_fits, read_json, write

AWKWARD = '-r 退款 "50%" & $(date)\n{{session_id}} `x`'
PHRASES = {"node_modules/phrases/index.js": 'exports.heard = (turns) => "Heard " + turns.join(" + ");'}
needs_node = pytest.mark.skipif(not shutil.which("npm"), reason="Node is not installed")


def needs(package):
    return pytest.mark.skipif(not find_spec(package), reason=f"{package} is not installed")


def converse(*conversations):
    """The last answer of each conversation."""

    async def talk(ctx):
        target, answers = open_target(ctx), []
        ctx.conversations = True
        try:
            await target.start(ctx, 1)
            for number, messages in enumerate(conversations):
                session = Session(f"session-{number}", f"trial-{number}")
                for message in messages:
                    session.messages.append(Message("user", message))
                    said = await target.send(session, message)
                    session.messages.append(Message("assistant", getattr(said, "text", said)))
                await target.end(session)
                answers.append(session.messages[-1].content.replace("\r\n", "\n"))
        finally:
            await target.stop()
        return answers

    with invocation("run", {"project": "agent"}) as ctx:
        return ctx.loop.wait(talk(ctx))


@pytest.mark.parametrize(
    ("name", "files"),
    [
        *((name, {}) for name in ("fastapi_json", "flask_sse", "flask_form", "stdin_cli", "library", "chat_class")),
        ("session_script", {}),
        ("plain_server", {}),
        pytest.param("django_site", {}, marks=needs("django")),
        pytest.param("gradio_chat", {}, marks=needs("gradio")),
        pytest.param("gradio_blocks", {}, marks=needs("gradio")),
        pytest.param("node_readline", {}, marks=needs_node),
        pytest.param("node_server", PHRASES, marks=needs_node),
    ],
)
def test_a_project_is_found_with_no_model_and_holds_separate_sessions(project, name, files):
    project(name, files)
    assert converse(["One", "Two"], [AWKWARD]) == ["Heard One + Two", f"Heard {AWKWARD}"]
    for saved in Path(".lladar/adapters").glob("*.json"):
        assert_fits(read_json(saved), "adapter")


@needs("streamlit")
def test_a_streamlit_page_is_given_its_key_and_its_greeting_is_no_answer(project, ask, monkeypatch):
    project("streamlit_page")
    assert "Please add your key" in ask(code=4).stderr
    monkeypatch.setenv("DESK_API_KEY", "desk-key-4711")
    assert converse(["One", "Two"], ["Three"]) == ["Heard One + Two", "Heard Three"]


def test_a_page_that_cannot_be_asked_gives_way_to_the_function_behind_it(project, ask):
    page = "import streamlit as st\nfrom helpdesk import answer\nst.write(answer(st.chat_input()))"
    project("library", {"app.py": page, "streamlit.py": "raise ImportError('not here')"})
    result = ask()
    assert result.answers == ["Heard Why?"]
    assert "Testing helpdesk.py:answer, which it builds on, instead" in result.stderr


def test_a_published_graph_gets_the_messages_inside_its_input(project):
    graph = """
class Graph:
    async def ainvoke(self, input, config):
        return {"messages": [{"content": " + ".join(turn["content"] for turn in input["messages"][::2])}]}
def chatbot(message): ...
graph = Graph()
"""
    project(files={"src/graph.py": graph, "langgraph.json": '{"graphs": {"agent": "./src/graph.py:graph"}}'})
    assert converse(["One", "Two"], ["Three"]) == ["One + Two", "Three"]


def test_a_function_that_takes_a_session_id_is_not_spared_its_leak(project):
    source = "turns = []\ndef chat(message, session_id):\n    turns.append(message)\n    return ' + '.join(turns[-2:])"
    project(files={"bot.py": source})
    assert converse(["One"], ["Two"])[1] == "One + Two"


def test_a_console_script_gets_the_question_as_one_argument(project, ask):
    project("console_script")
    assert ask(questions=[AWKWARD]).answers == [f"Heard {AWKWARD}"]


def test_a_function_that_remembers_in_a_global_gets_a_process_for_each_session(project):
    source = "turns = []\ndef chat(message):\n    turns.append(message)\n    return ' + '.join(turns)\n"
    project(files={"bot.py": source})
    assert converse(["One", "Two"], ["Three"]) == ["One + Two", "Three"]


def test_a_conversation_is_created_first_where_the_route_needs_one(project):
    source = """
from flask import Flask, request
app = Flask(__name__)
said = []
@app.post("/sessions")
def create():
    said.append([])
    return {"id": len(said) - 1}
@app.post("/sessions/<int:number>/messages")
def post_message(number):
    said[number].append(request.json["content"])
    return {"messages": [{"content": request.json["content"]}, {"content": "Heard " + " + ".join(said[number])}]}
"""
    project(files={"app.py": source})
    assert converse(["One", "Two"], ["Three"]) == ["Heard One + Two", "Heard Three"]


def test_a_leak_in_a_session_script_is_not_hidden(project, monkeypatch):
    project("session_script")
    monkeypatch.setenv("LEAK", "1")
    assert converse(["One"], ["Two"]) == ["Heard One", "Heard One + Two"]


def test_a_session_script_that_admits_a_leak_stops_the_run(project, ask, monkeypatch):
    project("session_script")
    monkeypatch.setenv("ADMIT_LEAK", "1")
    assert "not isolated" in ask(code=4).stderr


def test_a_session_scripts_error_fails_that_trial_alone(project, ask):
    project("session_script")
    result = ask(questions=["Fail", "Why?"])
    assert (result.errors, result.answers) == (["the index is offline", None], [None, "Heard Why?"])


@pytest.mark.parametrize("written", ["bin/main.py", "agent/bin/main.py", ".\\agent\\bin\\main.py"])
def test_an_entrypoint_is_named_from_the_project_or_from_here(project, ask, written):
    project(files={"bin/main.py": "import os\nprint('', 'Heard', os.environ['LLADAR_QUESTION'], '')"})
    assert ask("--entrypoint", written).answers == ["Heard Why?"]


def test_an_entrypoint_outside_the_project_is_refused(project, ask):
    project("library")
    write("other.py", "print('not the agent')")
    assert "is outside agent" in ask("--entrypoint", "other.py", code=2).stderr
    assert "no such file" in ask("--entrypoint", "missing.py", code=2).stderr


def test_an_adapt_script_exchanges_json_and_must_repeat_the_request_id(project, ask):
    project("library")
    script = """
import json, sys
from helpdesk import answer
request = json.load(sys.stdin)
request_id = "stale" if request["message"] == "Stale" else request["request_id"]
print(json.dumps({"request_id": request_id, "output": answer(request["message"])["answer"], "observation": "called"}))
"""
    result = ask("--adapt", write("glue.py", script), questions=["Why?", "Stale"])
    assert result.answers == ["Heard Why?", None]
    assert "request_id" in result.errors[1]


def test_two_plausible_interfaces_are_a_choice_for_a_person(project, ask):
    project("two_interfaces")
    error = ask("--no-interactive", code=3).stderr
    assert "1. POST /sales/chat (app.py:6); 2. POST /support/chat (app.py:11)" in error
    assert "Starting" not in error
    assert "not one interface" in ask("--interface", "/billing", code=2).stderr
    assert ask("--interface", "/support/chat").answers == ["Support heard Why?"]


def test_the_choice_can_be_asked_and_is_remembered(project, ask, monkeypatch):
    project("two_interfaces")
    monkeypatch.setattr("builtins.input", lambda: "2")
    assert "Which interface" in ask("--interactive").stderr
    assert ask("--no-interactive").answers == ["Support heard Why?"]


def test_a_saved_adapter_is_dropped_when_the_lines_that_it_cites_are_gone(project, ask):
    project(files={"bot.py": "def answer(question):\n    return 'old'"})
    ask()
    project(files={"bot.py": "def answer(text, index):\n    return 'inner'\ndef chat(message):\n    return 'new'"})
    assert ask().answers == ["new"]


def test_a_broken_adapter_file_is_named_with_its_fault(project, ask):
    project("library")
    write("mine.json", json.dumps({"schema_version": 1, "name": "mine", "kind": "function"}))
    assert "mine.json: 'function' is a required property" in ask("--adapt", "mine.json", code=2).stderr


def test_an_adapters_folder_must_be_in_the_project(project, ask):
    project("library")
    adapter = {"schema_version": 1, "name": "mine", "kind": "function", "function": "glue.py:ask", "folder": "gone"}
    write("mine.json", json.dumps(adapter | {"files": {"glue.py": ["ask = str"]}}))
    assert "the project has no folder gone" in ask("--adapt", "mine.json", code=4).stderr


def test_with_no_interface_and_no_model_the_ways_forward_are_named(project, ask):
    project("obscure")
    error = ask(code=3).stderr
    assert "--model" in error
    assert "--entrypoint" in error


@pytest.mark.parametrize("said", ["Error: no key", "Sorry, something went wrong."])
def test_a_failure_that_is_dressed_as_an_answer_does_not_pass_the_probe(project, ask, said):
    project(files={"bot.py": f"def answer(question):\n    return {said!r}", ".env": "KEY=1"})
    assert "--env-file" in ask(code=4).stderr
    assert not Path("responses.jsonl").exists()
