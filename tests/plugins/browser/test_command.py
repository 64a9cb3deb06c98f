"""What the command settles before any browser opens."""

import asyncio
import shlex
import subprocess
from pathlib import Path

import pytest

from lladar_core import LladarError
from lladar_core.testing import load_module
from lladar_core.toolkit import open_context, open_target
from support import LLADAR, ROOT, lladar, write_records

PLUGIN = ROOT / "plugins/browser"
URL = "http://127.0.0.1:9/chat"
RUN = ["run-agent", "dataset.jsonl", "--page-url", URL]


@pytest.fixture(autouse=True)
def _dataset():
    write_records("dataset.jsonl", [("When?", "noon")])


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        (["--project", "."], "--page-url and --project cannot be combined"),
        (["--service-url", URL], "--page-url and --service-url cannot be combined"),
        (["--interactive"], "--page-url and --interactive cannot be combined"),
        (["--no-interactive"], "--page-url and --no-interactive cannot be combined"),
        (["--page-url", "example.com/chat"], "not the address of a web page"),
        (["--calibration-question", "Hi"], "too short"),
        (["--confirm-browser-run", "--allow-response-model-transfer"], "needs a terminal"),
    ],
)
def test_flags_are_checked_and_then_the_terminal(flags, words):
    assert words in lladar(*RUN, *flags, code=2).stderr
    assert [path.name for path in Path().iterdir()] == ["dataset.jsonl"]


@pytest.mark.parametrize("redirection", ["< /dev/null", "2> errors.txt; status=$?; cat errors.txt; exit $status"])
def test_either_stream_off_the_terminal_is_refused(redirection):
    pexpect = pytest.importorskip("pexpect")
    command = f"{shlex.join([*LLADAR, *RUN])} {redirection}"
    printed, code = pexpect.run(shlex.join(["sh", "-c", command]), withexitstatus=True, timeout=120)
    assert (code, b"needs a terminal" in printed) == (2, True)


def test_a_situation_is_refused():
    with open_context("run", page_url=URL) as ctx:
        target, ctx.conversations = open_target(ctx), True
        with pytest.raises(LladarError, match="single questions"):
            ctx.loop.wait(target.start(ctx, 1))


def test_a_dry_run_needs_no_terminal_and_shows_no_credential():
    printed = lladar(
        *RUN, "--page-url", "http://me:planted-1@127.0.0.1:9/chat?t=planted-2#planted-3", "--dry-run"
    ).stdout
    assert URL in printed and "planted" not in printed


@pytest.mark.parametrize("variable", ["GEMINI_API_KEY", "GOOGLE_API_KEY"])
def test_the_defaults_and_a_destination_that_is_named_without_the_key(variable):
    with open_context("run", page_url=URL, environment={variable: "planted-gemini-key"}) as ctx:
        assert (ctx.model.name, open_target(ctx).default_timeout) == ("gemini:gemini-3.8-flash", 3600)
        assert load_module(PLUGIN, "target").destination_of(ctx) == "https://generativelanguage.googleapis.com"
        assert "_provider" not in vars(ctx.model)


def test_a_profile_is_private_and_serves_one_run_at_a_time():
    profile_for = load_module(PLUGIN, "profiles").profile_for
    subprocess.run(["git", "init", "--quiet"], check=True)
    with profile_for(URL, fresh=False) as folder:
        assert folder.stat().st_mode & 0o077 == 0
        assert subprocess.run(["git", "check-ignore", "--quiet", folder]).returncode == 0
        with pytest.raises(LladarError, match="Another run is using"), profile_for(URL, fresh=False):
            pass


@pytest.mark.parametrize(("display", "words"), [("", "xvfb-run"), (":0", "no-such-browser: there is no such program")])
def test_a_missing_screen_or_browser_is_named(display, words, monkeypatch):
    monkeypatch.setenv("DISPLAY", display)
    monkeypatch.delenv("WAYLAND_DISPLAY", raising=False)

    async def start():
        async with load_module(PLUGIN, "window").open_window(Path(), "no-such-browser", (), "Question", str.isupper):
            pass

    with pytest.raises(LladarError, match=words):
        asyncio.run(start())
