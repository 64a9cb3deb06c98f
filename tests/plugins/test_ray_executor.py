import ipaddress
import threading
from pathlib import Path

import psutil
import pytest

from support import read_json, read_jsonl, serve, spawn, wait_until, write, write_records

pytest.importorskip("ray")


def files(folder):
    trials = [row | {"duration_seconds": 0} for row in read_jsonl(f"{folder}/r.jsonl.trials.jsonl")]
    return trials, Path(folder, "r.jsonl").read_bytes(), read_json(f"{folder}/r.jsonl.run.json")


def test_ray_gives_the_default_executors_files_though_a_worker_is_killed():
    write_records("d.jsonl", [(f"q{number}", "A") for number in range(12)])
    hold, go_on = threading.Event(), threading.Event()

    def respond(request):
        if hold.is_set() and len(server.requests) > 46:
            go_on.wait(120)
        question = request.json["question"]
        return (400, "refused") if question == "q5" else f"{question} {request.headers['X-Key']}"

    with serve(respond) as server:
        command = ("run-agent", "d.jsonl", "--target", server.url, "--header", "X-Key: ${BOT}", "--concurrency", 4)
        env = {"BOT": "bot-secret-123"}
        spawn(*command, "--output", "here/r.jsonl", env=env).communicate()
        hold.set()
        process = spawn(*command, "--output", "ray/r.jsonl", "--executor", "ray", env=env)
        wait_until(lambda: len(server.requests) >= 50 or process.poll() is not None, 180)
        family = psutil.Process(process.pid).children(recursive=True)
        lines = {member: " ".join(member.cmdline()) for member in family}
        listening = [c.laddr.ip for member in family for c in member.net_connections() if c.status == "LISTEN"]
        next(member for member, line in lines.items() if line.startswith("ray::Worker")).kill()
        go_on.set()
        messages = process.communicate()[1]

    assert process.returncode == 0, messages
    assert files("ray") == files("here")
    assert 72 < len(server.requests) <= 74
    assert not [line for line in lines.values() if "dashboard.py" in line], "it would ask cloud metadata addresses"
    assert listening
    assert all(ipaddress.ip_address(address.removeprefix("::ffff:")).is_loopback for address in listening), listening
    wait_until(lambda: all(not member.is_running() or member.status() == "zombie" for member in family))


def test_sources_calls_and_failures_come_back_from_a_worker_without_its_secrets():
    source = """
import os
os.environ["VAULT_TOKEN"] = "DETNALP"[::-1] * 2
heard = []
def answer(q):
    heard.append(q)
    call = {"name": "search", "arguments": {"token": os.environ["VAULT_TOKEN"]}, "result": "found"}
    said = "Error: rate limit exceeded" if q == "limited" else " ".join(heard)
    return {"answer": said, "sources": ["A passage."], "tool_calls": [call]}
"""
    write("bot.py", source)
    write_records("d.jsonl", [("one", "A"), ("two", "A"), ("limited", "A")])
    command = ("run-agent", "d.jsonl", "--target", "python:bot.py:answer", "--repeats", 1, "--concurrency", 1)
    spawn(*command, "--output", "here/r.jsonl").communicate()
    messages = spawn(*command, "--output", "ray/r.jsonl", "--executor", "ray").communicate()[1]
    assert files("ray") == files("here"), messages
    _, two, limited = files("ray")[0]
    assert (two["actual_response"], two["sources"]) == ("two", [{"text": "A passage."}])
    assert two["tool_calls"] == [{"name": "search", "arguments": {"token": "[redacted]"}, "result": "found"}]
    assert limited["status"] == "execution_error"
