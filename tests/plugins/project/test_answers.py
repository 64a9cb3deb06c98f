"""Only the agent's answer is recorded: not what surrounds it, and not a failure in its place."""

import json
import re
from pathlib import Path

import pytest

from lladar_core.testing import load_module
from support import ROOT, read_json, serve

PLUGIN = ROOT / "plugins/project"
ANSWER = "Refunds take 30 days.\n\nSources of delay: holidays."
SERVICE = "from flask import Flask, request\napp = Flask(__name__)\nsaid = {}\n@app.post('/chat')\ndef chat():\n"


def adapter(kind):
    return load_module(PLUGIN, "adapter").Adapter("bot", kind)


@pytest.mark.parametrize(
    "layout",
    [
        "Thinking...\n\nHelpBot: {answer}\n[tokens used: {number}]",
        "Searching…\n{answer}",
        "Model: small\nResponse: {answer}\nSources: ['a.md']",
        "> Question:\n{question}\n\n> Answer (took {number}.5 s.):\n{answer}\n\n> refunds.md:\nIt was 60 days.",
        "> Entering new chain...\nHuman: {question}\nAI:\n\n> Finished chain.\nAI: {answer}",
        "INFO:httpx:POST /v1 {number}\n2030-01-01 10:00:00,{number} - INFO - done\n{answer}",
        "Desk v1\nLoaded {number} documents\nQuestion: {question}\n{answer}",
    ],
)
def test_what_a_program_prints_around_its_answer_is_left_out(layout):
    probe = layout.format(question="Hello?", answer="I know about refunds.", number=1)
    learnt = load_module(PLUGIN, "printed").with_answer_pattern(adapter("command"), "Hello?", probe, layout)
    later = layout.format(question="How long?", answer=ANSWER, number=22)
    assert re.search(learnt.answer_pattern, later, re.DOTALL)[1].strip() == ANSWER
    assert re.search(learnt.answer_pattern, "No match.", re.DOTALL)[1] == "No match."


def test_a_loop_is_told_a_name_and_its_panel_is_unframed(project, ask):
    source = """
from rich.console import Console
from rich.panel import Panel
name = input("What should I call you? ")
while True:
    Console().print(Panel(f"{name} asked: {input('You: ')}", title="Assistant"))
"""
    project(files={"bot.py": source})
    question = "Why " * 40 + "not?"
    assert ask(questions=[question]).answers == [f"Alex asked: {question}"]


def test_a_question_is_not_typed_into_a_menu(project, ask):
    source = "while True:\n    print(input('You: ') if input('Select an option: ') == '1' else 'Invalid choice')"
    project(files={"bot.py": source})
    assert "asks 'Select an option:', and not for a question" in ask(code=4).stderr


@pytest.mark.parametrize(
    "events",
    [
        [{"message": "Query processed successfully", "data": ANSWER}],
        [{"results": [{"content": "It was 60 days."}], "summary": ANSWER, "message": "ok"}],
        [{"event": "status", "data": "Searching now"}, {"event": "token", "data": ANSWER}],
        [ANSWER.replace("\n", " "), "[END]"],
    ],
)
def test_the_answer_is_told_from_the_rest_of_a_reply(project, ask, events):
    project("plain_server")
    body = "".join(f"data: {event if isinstance(event, str) else json.dumps(event)}\n\n" for event in events)
    with serve(lambda request: (200, body, {"Content-Type": "text/event-stream"})) as server:
        assert ask("--service-url", server.url).answers[0].split() == ANSWER.split()


def test_a_page_with_a_form_is_no_answer(project, ask):
    project("plain_server")
    with serve(lambda request: "<h1>Bot</h1><form></form><p>Hi</p>") as server:
        assert "web page" in ask("--service-url", server.url, code=4).stderr


@pytest.mark.parametrize(
    "body",
    [
        "context = 'It was 60 days.'\n    return context, str(q)",
        "return {'messages': [{'content': 'earlier'}, {'content': [{'type': 'text', 'text': q}]}]}",
        "return N(choices=[N(message=N(content=q))])",
        "return (N(object='chat.completion.chunk', choices=[N(delta=N(content=c))]) for c in [*q, None])",
    ],
)
def test_the_answer_is_found_in_what_a_function_returns(project, ask, body):
    project(files={"bot.py": f"from types import SimpleNamespace as N\ndef answer(q):\n    {body}"})
    assert ask().answers == ["Why?"]


def test_a_failure_that_a_service_catches_is_an_error_and_its_session_header_is_filled(project, ask):
    handler = """
    turns = said.setdefault(request.headers.get("X-Session-Id"), [])
    turns.append(request.json["message"])
    return {
        "Long": {"reply": "An error occurred: context too long"},
        "Busy": {"reply": "Try later", "status": "error"},
        "Which error is 17?": {"reply": "Error 17: no paper"},
        "Unknown": {"reply": "No idea", "success": False, "error": None},
    }.get(turns[-1], {"reply": "Heard " + " + ".join(turns)})
"""
    project(files={"app.py": SERVICE + handler})
    result = ask(questions=["Why?", "Long", "Busy", "Which error is 17?", "Unknown"])
    assert result.answers == ["Heard Why?", None, None, "Error 17: no paper", "No idea"]
    assert "context too long" in result.errors[1]
    assert "leaks" not in result.stderr


def test_one_history_for_all_callers_is_reported_by_a_plain_run(project, ask):
    project(files={"app.py": SERVICE + "    said[request.json['message']] = 1\n    return {'reply': ' '.join(said)}"})
    ask()
    assert "POST /chat leaks between sessions" in read_json(Path("responses.jsonl.run.json"))["warnings"][0]
