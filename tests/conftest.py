import os
import re
import shutil
import signal
from contextlib import ExitStack

import pytest

from lladar_core.testing import ScriptedModel

pytest.register_assert_rewrite("support")

_MODEL_SETTING = re.compile(r"(OPENAI|AZURE_OPENAI|ANTHROPIC|GEMINI|GOOGLE|OLLAMA)_.*|LLADAR_(MODEL|.*_PATH|DEBUG)")

# A shell's background job ignores Ctrl-C, and so would the commands that the tests interrupt.
signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture(autouse=True)
def _isolated(tmp_path, monkeypatch):
    """Every test runs in an empty folder, with no way to reach a real model."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("PYTEST_ADDOPTS", raising=False)  # Some tests start a pytest of their own.
    for name in filter(_MODEL_SETTING.fullmatch, list(os.environ)):
        monkeypatch.delenv(name)


@pytest.fixture(scope="module")
def chromium():
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"))


@pytest.fixture
def scripted(monkeypatch):
    """`scripted(*replies)` starts a ScriptedModel, and makes it the model of every command that follows."""
    with ExitStack() as stack:

        def start(*replies):
            model = stack.enter_context(ScriptedModel(*replies))
            for name, value in {"LLADAR_MODEL": model.name, **model.options["environment"]}.items():
                monkeypatch.setenv(name, value)
            return model

        yield start
