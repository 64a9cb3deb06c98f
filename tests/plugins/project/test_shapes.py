"""Shapes of real chatbots, and what their replies hold beside the answer."""

import os
import time
import venv
from pathlib import Path

import pytest

from support import all_saved_text, lladar, read_jsonl, serve, spawn, wait_until, write, write_records

FLASK = "from flask import Flask, Response, request\napp = Flask(__name__)\n"
FASTAPI = """
from fastapi import FastAPI
from pydantic import BaseModel
app = FastAPI()
USUAL = "helper"
class Asked(BaseModel):
    message: str
@app.post("/{agent_id}/invoke")
"""
INVOKE = """def invoke(asked: Asked, agent_id: str = USUAL):
    return {"content": {"helper": "Heard "}[agent_id] + asked.message}
"""
CALL = {"name": "search", "arguments": {"query": "refunds"}, "result": "found"}
DETAILS = {"sources": ["A passage."], "tool_calls": [CALL]}
posix_only = pytest.mark.skipif(os.name == "nt", reason="needs POSIX signals or links")


@pytest.mark.parametrize("plain", ['@app.post("/invoke")\n', ""])
def test_a_routes_parameter_is_left_out_or_given_its_default(project, ask, plain):
    project(files={"app.py": FASTAPI + plain + INVOKE})
    assert ask().answers == ["Heard Why?"]


@pytest.mark.parametrize(
    ("receipt", "route", "key"),
    [
        ("dict(success=True)", "/stream", "-1"),
        ("dict(message='Message received', job_id=len(said) - 1)", "/stream/<int:job_id>", "job_id"),
        ("dict(reply='Heard ' + said[-1])", "/stream", "'never asked'"),
    ],
)
def test_a_message_is_posted_and_its_answer_is_streamed(project, ask, receipt, route, key):
    source = f"""
said = []
@app.post("/chat")
def chat():
    said.append(request.json["message"])
    return {receipt}
@app.get("{route}")
def stream(job_id=None):
    return Response((f"data: {{part}}\\n\\n" for part in ("Heard ", said[{key}])), mimetype="text/event-stream")
"""
    project(files={"app.py": FLASK + source})
    questions = [f"number {number}" for number in range(6)]
    assert ask("--concurrency", 6, questions=questions).answers == [f"Heard {question}" for question in questions]


def test_an_apps_fixed_text_for_a_failure_is_an_error_and_fails_the_probe(project, ask, monkeypatch):
    source = """
import os
def chat(message):
    try:
        return {"Long": None}.get(message, "Heard ") + message + os.environ["READY"]
    except Exception:
        return "Our owls are asleep. Do call again!"
"""
    project(files={"bot.py": source})
    assert "error handler (bot.py, line 7)" in ask(code=4).stderr
    monkeypatch.setenv("READY", ".")
    result = ask(questions=["Why?", "Long"])
    assert result.answers == ["Heard Why?.", None]
    assert "error handler" in result.errors[1]


def test_a_rate_limit_slows_the_probes_and_the_run_and_loses_nothing(project, ask):
    project("plain_server")
    admitted = []

    def respond(request):
        if len([moment for moment in admitted if moment > time.monotonic() - 0.3]) >= 2:
            return 429, "slow down", {"retry-after-ms": "300"}
        admitted.append(time.monotonic())
        return {"answer": "At nine."}

    with serve(respond) as server:
        assert ask("--service-url", server.url, "--concurrency", 8, questions="abcdefghij").answers == ["At nine."] * 10


@posix_only
def test_an_environments_bytecode_is_cached_outside_the_project(project, ask, monkeypatch, tmp_path):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    folder = project(files={"main.py": "import heavy, own\nprint('At nine.')", "own.py": ""})
    venv.create(folder / ".venv", symlinks=True)
    write(next(folder.glob(".venv/lib/*/site-packages")) / "heavy.py", "")
    ask("--entrypoint", "main.py")
    assert list(folder.rglob("*.pyc")) == []
    assert [len(list(Path("cache").rglob(f"{name}.*.pyc"))) for name in ("heavy", "own")] == [1, 0]


@pytest.mark.parametrize("way", [FLASK + "@app.post('/chat')\ndef chat(): return request.json['message']", ""])
def test_the_first_error_of_a_failed_start_is_the_headline(project, ask, way):
    source = "try:\n    raise OSError('no index')\nfinally:\n    pool.close()\ndef answer(question): ...\n"
    project(files={"app.py": source + way})
    headline = ask(code=4).stderr.rpartition("\nError: ")[2]
    assert "OSError: no index" in headline.partition("NameError")[0]


def test_sources_and_calls_come_through_every_way_in(project, ask):
    session = f"""
import json, sys
for line in sys.stdin:
    asked = json.loads(line)
    print(json.dumps({{"session_id": "s", "request_id": asked.get("request_id"), "output": "At nine.", **{DETAILS}}}))
"""
    service = f"@app.post('/chat')\ndef chat(): return dict(answer='At nine.', asked=request.json['q'], **{DETAILS})"
    function = f"def answer(question): return dict(answer='At nine.', **{DETAILS})"
    project(files={"lladar_session.py": session, "app.py": FLASK + service, "bot.py": function})
    for way in ([], ["--adapt", "lladar_session.py"], ["--interface", "/chat"], ["--interface", "bot.py:answer"]):
        assert ask(*way).answers == ["At nine."]
        [trial] = read_jsonl("responses.jsonl.trials.jsonl")
        assert (trial["sources"], trial["tool_calls"]) == ([{"text": "A passage."}], [CALL])


def test_a_changed_project_or_adapter_is_not_resumed_and_no_output_replaces_it(project):
    project("library", {"prompts/desk.md": "Be brief."})
    glue = "import json\nprint(json.dumps({'request_id': json.loads(input())['request_id'], 'output': 'At nine.'}))"
    run = (
        "run-agent",
        write_records("d.jsonl", [("Q?", "A")]),
        "--project",
        "agent",
        "--adapt",
        write("glue.py", glue),
    )
    lladar(*run, "--repeats", 1, "--output", "agent/responses.jsonl")
    again = (*run, "--repeats", 1, "--output", "agent/responses.jsonl", "--resume")
    lladar(*again)
    for file in map(Path, ("agent/helpdesk.py", "agent/prompts/desk.md", "glue.py")):
        text = file.read_text()
        assert file.name in lladar(*run, "--output", file, "--force", code=2).stderr
        write(file, f"{text}\n# edited")
        assert file.name in lladar(*again, code=2).stderr
        write(file, text)


def test_a_key_from_the_projects_env_file_is_removed_before_an_error_is_cut(project, ask):
    keys = Path("agent/.env").absolute()
    source = f"""
def answer(question):
    key = open({str(keys)!r}).read().partition("=")[2]
    return "Error: " + "x" * 180 + " " + key if question == "Why?" else "At nine."
"""
    project(files={"bot.py": source, ".env": "SEARCH_KEY=plantedandlongenoughtobecut"})
    result = ask(questions=["Why?", "When?"])
    keys.unlink()
    assert result.answers == [None, "At nine."]
    assert "planted" not in all_saved_text() + result.output


@posix_only
def test_the_service_and_the_copy_go_when_lladar_is_killed(project):
    project("fastapi_json")
    process = spawn("run-agent", write_records("dataset.jsonl", [("Hang", "-")]), "--project", "agent")
    wait_until(lambda: Path("events.txt").exists() and "hanging" in Path("events.txt").read_text())
    process.kill()
    process.communicate()
    wait_until(lambda: not list(Path("temporary").glob("lladar-*")), 20)
