"""No trial sees what another left behind, and no process outlives the run."""

import os
import sys
from pathlib import Path

import psutil
import pytest

from support import all_saved_text, lladar, serve, spawn, wait_until, write, write_records

AGENT = "python:bot.py:answer"
PYTHON = f'"{sys.executable}"'
REMEMBERS = "heard = []\ndef answer(q):\n    heard.append(q)\n    return ' '.join(heard)"
SLOW_PART = "with open('loads.txt', 'a') as log:\n    log.write('x')\n"
linux_only = pytest.mark.skipif(sys.platform != "linux", reason="elsewhere each trial loads the agent")
posix_only = pytest.mark.skipif(os.name == "nt", reason="needs a POSIX shell")


def test_a_global_history_stays_in_its_trial_unless_the_user_shares_it(ask):
    write("bot.py", REMEMBERS)
    assert ask(AGENT, questions=["PLUM", "Which?"]) == ["PLUM", "Which?"]
    assert ask(AGENT, "--no-fresh-process", "--force", questions=["PLUM", "Which?"]) == ["PLUM", "PLUM Which?"]


@pytest.mark.parametrize(
    "coin", ["import random as coin", "import random\ncoin = random.Random()", "from numpy import random as coin"]
)
def test_a_cached_coin_toss_is_unstable(coin):
    write("bot.py", f"{coin}\nimport functools\n@functools.cache\ndef answer(q): return str(coin.choice(['7', '8']))")
    write_records("d.jsonl", [("How many?", "7")])
    lladar("run-agent", "d.jsonl", "--target", AGENT, "--repeats", 25, "--concurrency", 1)
    lladar("eval", "responses.jsonl", "--fail-on", "unstable", code=1)


@linux_only
@pytest.mark.parametrize(
    ("setup", "said"),
    [
        ("", "q"),
        (
            "from concurrent.futures import ThreadPoolExecutor as Pool\npool = Pool(1)\npool.submit(str).result()",
            "pool.submit(str, q).result()",
        ),
        (
            "import asyncio, threading\nloop = asyncio.new_event_loop()\n"
            "threading.Thread(target=loop.run_forever).start()",
            "asyncio.run_coroutine_threadsafe(asyncio.sleep(0, q), loop).result()",
        ),
        (
            "import asyncio\nloop = asyncio.get_event_loop()",
            "loop.run_until_complete(loop.run_in_executor(None, str, q))",
        ),
        (
            "import sqlite3\ndb = sqlite3.connect('notes.db')\ndb.execute('select * from sqlite_master')",
            "db.execute('select ?', [q]).fetchone()[0]",
        ),
        (
            "import subprocess\ncat = subprocess.Popen(['cat'], stdin=-1, stdout=-1, text=True, bufsize=1)",
            "cat.stdin.write(q + '\\n') and cat.stdout.readline().strip()",
        ),
        ("import multiprocessing as m\npool = m.get_context('fork').Pool(1)", "pool.apply(str, [q])"),
        ("notes = open('bot.py')", "notes.read(4).replace('with', q)"),
    ],
    ids=["stateless", "thread", "loop in a thread", "loop", "database", "helper", "process pool", "open file"],
)
def test_an_agent_loads_once_and_what_it_opened_works_in_every_trial(ask, setup, said):
    write("bot.py", f"{SLOW_PART}{setup}\n{REMEMBERS.replace('append(q)', f'append({said})')}")
    assert ask(AGENT, "--concurrency", 3, "--timeout", 20, questions="abcdef") == [*"abcdef"]
    # The first load of an agent that opens something only finds the place where it does.
    assert Path("loads.txt").read_text() in (["x", "xx"] if setup else ["x"])


def test_trials_do_not_share_a_connection(ask):
    source = """
import http.client, json
connection = http.client.HTTPConnection("127.0.0.1", {port})
def answer(q):
    connection.request("POST", "/", json.dumps(q))
    return connection.getresponse().read().decode() + f" {{connection.sock.getsockname()[1]}}"
answer("warm up")
"""
    with serve(lambda request: request.json) as server:
        write("bot.py", source.format(port=server.server_port))
        said, ports = zip(*map(str.split, ask(AGENT, "--concurrency", 4, questions="abcdef")), strict=True)
    assert said == (*"abcdef",)
    assert len(set(ports)) == 6


@pytest.mark.parametrize(
    "made",
    ["THREAD_ID = uuid.uuid4().hex", "def start():\n    return {'thread_id': uuid.uuid4().hex}\nTHREAD_ID = start()"],
)
def test_a_session_id_that_is_made_on_import_is_new_in_each_trial(ask, made):
    write("bot.py", f"import uuid\n{made}\ndef answer(q): return f'In {{THREAD_ID}}'")
    assert len(set(ask(AGENT, questions="abc"))) == 3


def test_an_agents_files_are_saved_once_and_its_temporary_folder_lasts(ask):
    source = """
import os, tempfile
index = tempfile.TemporaryDirectory()
log = open("log.txt", "w")
log.write("loaded ")
def answer(q):
    log.write(q)
    return str(os.path.isdir(index.name))
"""
    write("bot.py", source.replace('"w"', '"a"'))
    assert ask(AGENT, questions="ab") == ["True", "True"]
    assert Path("log.txt").read_text() == ("loaded ab" if sys.platform == "linux" else "loaded aloaded b")


def test_an_import_that_hangs_meets_the_startup_deadline(ask):
    write("bot.py", "import time\ntime.sleep(600)")
    assert "did not load within 0.5 s (see --startup-timeout)" in ask(AGENT, "--startup-timeout", 0.5, code=2)


@posix_only
@pytest.mark.parametrize("target", [AGENT, f"command:{PYTHON} -c 'import bot; bot.answer(1)'"])
def test_children_end_when_lladar_is_killed(target):
    source = """
import pathlib, subprocess
def answer(q):
    helper = subprocess.Popen(["sleep", "600"], start_new_session=True)
    pathlib.Path("began").touch()
    helper.wait()
"""
    write("bot.py", source)
    process = spawn("run-agent", write_records("d.jsonl", [("Q?", "A")]), "--target", target, "--repeats", 1)
    wait_until(Path("began").exists)
    children = psutil.Process(process.pid).children(recursive=True)
    process.kill()
    process.communicate()
    assert len(children) >= 3
    wait_until(lambda: all(not c.is_running() or c.status() == psutil.STATUS_ZOMBIE for c in children), 20)


@posix_only
@pytest.mark.parametrize("helper", ["sleep 600 >/dev/null", "sleep 600"])
def test_a_command_answers_though_its_helper_holds_a_pipe(ask, helper):
    assert ask(f"command:{helper} & echo At nine.", "--timeout", 20) == ["At nine."]


@pytest.mark.parametrize("target", [AGENT, f"command:{PYTHON} bot/main.py"])
def test_secrets_in_an_agents_errors_are_removed_before_the_text_is_cut(ask, monkeypatch, target):
    source = """
import os, pathlib
def answer(q):
    own = (pathlib.Path(__file__).parent / ".env").read_text().split("=")[1].strip()
    secret = own if q == "own" else os.environ[q]
    raise RuntimeError("x" * (int(os.environ["PADDING"]) if q == "own" else 0) + f" no access with {secret}")
if __name__ == "__main__":
    answer(input())
"""
    write("bot/main.py", source)
    keys = write("bot/.env", "SEARCH_KEY=planted-own-value-that-is-long-enough-to-be-cut")
    variables = {"DATABASE_URL": "postgres://desk:planted-a@db/desk", "DB_PASS": "planted-b", "PGPASSWORD": "planted-c"}
    for name, value in (variables | {"PADDING": "935"}).items():
        monkeypatch.setenv(name, value)
    said = ask(target.replace("bot.py", "bot/main.py"), questions=["own", *variables], code=4)
    keys.unlink()
    assert all_saved_text().count("no access with") > 4
    assert "planted" not in all_saved_text() + said


def test_a_secret_that_an_agent_loads_into_its_environment_is_removed(ask):
    source = "import os\nos.environ['VAULT_TOKEN'] = 'DETNALP'[::-1] * 2\ndef answer(q): return os.environ[q]"
    write("bot.py", source)
    assert ask(AGENT, questions=["VAULT_TOKEN"]) == ["[redacted]"]


@pytest.mark.parametrize("target", [AGENT, f"command:{PYTHON} bot.py", f"command:{PYTHON} -m bot"])
def test_a_changed_agent_is_not_resumed_and_no_output_replaces_it(ask, target):
    source = "from desk.rules import PROMPT\nopen('calls.txt', 'a').write('x')\nanswer = str\nprint(PROMPT)"
    files = {"bot.py": source, "desk/rules.py": "PROMPT = open('system_prompt.txt').read()", "system_prompt.txt": "Hi"}
    files |= {"desk/rules.py": files["desk/rules.py"] + "\nopen('prices.json')", "prices.json": "{}"}
    for file, text in files.items():
        write(file, text)
    ask(target)
    ask(target, "--resume")
    for file, text in files.items():
        assert file in ask(target, "--output", file, "--force", code=2)
        assert Path(file).read_text() == text
        write(file, f"{text}\n# edited")
        assert file in ask(target, "--retry-errors", code=2)
        write(file, text)


def test_no_output_replaces_an_agents_env_file_or_a_script_with_no_extension(ask):
    write("desk/bot", "print('Hi')")
    write("desk/.env", "COLOUR=red")
    for file in ("desk/bot", "desk/.env"):
        assert "is an input" in ask(f"command:{PYTHON} desk/bot", "--output", file, "--force", code=2)
