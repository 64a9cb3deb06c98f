import signal
import sys
import venv
from pathlib import Path

import psutil
import pytest

from lladar_core import Session
from lladar_core.toolkit import open_context, open_target
from support import spawn, wait_until, write, write_records


@pytest.mark.parametrize("kind", ["def", "async def"])
def test_printing_does_not_change_a_functions_answer(ask, kind):
    write("my agents/C:bot.py", f"print('loading')\n{kind} answer(q):\n    print('thinking')\n    return q + ' 好'")
    assert ask("python:my agents/C:bot.py:answer") == ["Q? 好"]


def test_a_failure_stays_with_its_trial(ask):
    source = """
import os, time
def answer(q):
    if q == "raise": raise ValueError("no index")
    if q == "die": os._exit(3)
    if q == "hang": time.sleep(600)
    return None if q == "none" else q
"""
    write("bot.py", source)
    none, raised, died, hung, fine = ask(
        "python:bot.py:answer", "--timeout", 4, questions=["none", "raise", "die", "hang", "fine"]
    )
    assert "NoneType" in none
    assert "no index (bot.py, line 4)" in raised
    assert "code 3" in died
    assert "timed out" in hung
    assert fine == "fine"


def test_the_projects_own_interpreter_is_found(ask):
    venv.create("project/.venv", symlinks=sys.platform != "win32")
    write("project/src/bot.py", "import sys\ndef answer(q): return sys.prefix")
    assert ask("python:project/src/bot.py:answer") == [str(Path("project/.venv").absolute())]


def test_a_fresh_process_forgets(ask):
    write("bot.py", "heard = []\ndef answer(q):\n    heard.append(q)\n    return ' '.join(heard)")
    assert ask("python:bot.py:answer", "--fresh-process", questions=["PLUM", "Which?"]) == ["PLUM", "Which?"]


@pytest.mark.parametrize(
    ("target", "cause"),
    [
        ("python:bot.py", "names no function"),
        ("python:other.py:answer", "no such file"),
        ("python:bot.py:answer", "No module named 'absent'"),
        ("ftp:bot", "must begin with one of"),
    ],
)
def test_a_bad_target_names_its_cause(ask, target, cause):
    write("bot.py", "import absent")
    assert cause in ask(target, code=2)


def test_a_command_gets_the_question_on_stdin_and_in_a_variable(ask):
    write("bot.py", "import os, sys\nprint(' ', sys.stdin.read(), '|', os.environ['LLADAR_QUESTION'], '\\n')")
    question = '$(touch made) `touch made` "; 元'
    assert ask(f'command:"{sys.executable}" bot.py', questions=[question]) == [f"{question} | {question}"]
    assert not Path("made").exists()


def test_a_failing_or_missing_command(ask):
    assert "code 7: boom" in ask("command:echo boom >&2; exit 7", code=4)
    assert "cannot be run" in ask("command:no-such-program-here", "--force", code=4)


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM])
def test_an_interrupt_leaves_no_child_and_the_trial_runs_on_resume(ask, stop):
    source = """
import pathlib, subprocess, sys
def answer(q):
    if q == "slow" and not pathlib.Path("pid").exists():
        child = subprocess.Popen([sys.executable, "-c", "import time; time.sleep(600)"])
        pathlib.Path("pid").write_text(str(child.pid))
        child.wait()
    return q
"""
    write("bot.py", source)
    write_records("d.jsonl", [("quick", "A"), ("slow", "A")])
    process = spawn("run-agent", "d.jsonl", "--target", "python:bot.py:answer", "--repeats", 1, "--concurrency", 1)
    wait_until(lambda: Path("pid").exists() and Path("pid").read_text())
    children = psutil.Process(process.pid).children(recursive=True)
    process.send_signal(stop)
    assert "--resume" in process.communicate()[1]
    assert process.returncode == 130
    assert len(children) == 4, "the guard, the loaded agent, its copy, and the helper"
    wait_until(lambda: all(not c.is_running() or c.status() == psutil.STATUS_ZOMBIE for c in children), 10)
    assert ask("python:bot.py:answer", "--resume", questions=["quick", "slow"]) == ["quick", "slow"]


def test_loading_a_function_is_not_on_a_trials_clock(ask):
    write("bot.py", "import argparse, time\nargparse.ArgumentParser().parse_args()\ntime.sleep(2.2)\nanswer = str")
    assert ask("python:bot.py:answer", "--fresh-process", "--timeout", 2, questions=["a", "b"]) == ["a", "b"]


def test_a_namesake_in_another_folder_is_another_target(ask):
    for folder in ("v1", "v2"):
        write(f"{folder}/bot.py", "answer = str")
    ask("python:v1/bot.py:answer")
    assert "changed: target" in ask("python:v2/bot.py:answer", "--resume", code=2)


def test_a_function_answers_a_caller_that_only_sends():
    async def talk(ctx):
        target, session = open_target(ctx), Session("session", "trial")
        await target.start(ctx, 1)
        try:
            return await target.send(session, "Q?")
        finally:
            await target.end(session)
            await target.stop()

    write("bot.py", "answer = str.lower")
    with open_context("run", target="python:bot.py:answer") as ctx:
        assert ctx.loop.wait(talk(ctx)).text == "q?"
