"""A project that leaks between sessions is isolated, or not measured."""

import json
from pathlib import Path

import pytest

from support import serve, write

QUESTIONS = ["One", "Two", "Three"]
APART = ["Heard One", "Heard Two", "Heard Three"]
SERVICE = """
import json, os
from http.server import BaseHTTPRequestHandler, HTTPServer
{setup}
class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        if self.path == "/chat":
            body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            self.send_response(200)
            self.end_headers()
            self.wfile.write(json.dumps(dict(answer=reply(body["message"]))).encode())
HTTPServer(("", 8000), Handler).serve_forever()
"""
IN_MEMORY = "said = []\ndef reply(q):\n    said.append(q)\n    return 'Heard ' + ' + '.join(said)"
IN_A_FILE = """
def reply(q):
    with open({file}, "a") as notes:
        print(q, file=notes)
    return "Heard " + " + ".join(open({file}).read().splitlines())
"""
IN_THE_COPY, OUTSIDE = IN_A_FILE.format(file="'notes.txt'"), IN_A_FILE.format(file="os.environ['EVENTS']")
NEVER_TELLS = """
chat_history = []
def reply(q):
    chat_history.append(q)
    return "Heard " + q if len(chat_history) == 1 else "As I said before."
"""


@pytest.mark.parametrize(
    ("setup", "remedy"),
    [
        (IN_MEMORY, "a newly started service"),
        (NEVER_TELLS, "app.py:5"),
        ("from desk import reply", "desk.py:2"),
        (IN_THE_COPY, "a new copy of the project"),
    ],
    ids=["memory", "never tells", "in a module", "file"],
)
def test_a_service_with_one_history_is_started_anew_for_each_trial(project, ask, setup, remedy):
    project(files={"app.py": SERVICE.format(setup=setup), "desk.py": NEVER_TELLS})
    result = ask("--interface", "/chat", questions=QUESTIONS)
    assert result.answers == APART
    assert remedy in result.stderr


def test_a_history_outside_the_copy_stops_the_run(project, ask):
    project(files={"app.py": SERVICE.format(setup=OUTSIDE)})
    assert "cannot be isolated" in ask(code=4).stderr
    assert not Path("responses.jsonl").exists()


def test_a_running_service_that_leaks_stops_the_run(project, ask):
    project("plain_server")
    with serve(lambda _: {"answer": " ".join(asked.json["question"] for asked in server.requests)}) as server:
        assert "cannot restart its service" in ask("--service-url", server.url, code=4).stderr


def test_a_function_is_isolated_though_it_takes_a_session_id(project, ask):
    project(files={"bot.py": f"{NEVER_TELLS}\ndef chat(message, session_id):\n    return reply(message)"})
    assert ask(questions=QUESTIONS).answers == APART


def test_a_users_own_way_in_is_isolated_too(project, ask, monkeypatch):
    files = {"app.py": SERVICE.format(setup=IN_MEMORY), "main.py": f"{IN_THE_COPY}\nprint(reply(input()))"}
    project("session_script", files)
    monkeypatch.setenv("LEAK", "1")
    adapter = {"kind": "http", "command": ["python", "app.py"], "path": "/chat", "body": {"message": "{{question}}"}}
    write("mine.json", json.dumps({"schema_version": 1, "name": "mine", **adapter}))
    for way in ([], ["--entrypoint", "main.py"], ["--adapt", "mine.json"]):
        assert ask(*way, questions=QUESTIONS).answers == APART
