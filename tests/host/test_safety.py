"""No output replaces an input, no secret is saved, and what is written can be read."""

import base64
import json
import tracemalloc
from pathlib import Path

import pytest

import lladar_core
from lladar_core import LladarError, Reply, Retrieved, Target, ToolCall
from support import all_saved_text, lladar, read_jsonl, write, write_records

DOCUMENT = "# Riverside Library\n\nA book loan lasts 21 days.\n"


@pytest.fixture(autouse=True)
def _files(_isolated):
    write_records("d.jsonl", [("Which database does it use?", "Postgres", "Postgres")])
    write("agent.py", "def answer(question):\n    return 'Postgres'\n")
    write("c.toml", "schema_version = 2\n")
    write(".env", "A=1\n")
    write("other.env", "B=2\n")
    write("docs/report.md", DOCUMENT)
    write("mine/SKILL.md", "---\nname: mine\ndescription: Mine.\n---\n")
    write("mine/strategy.py", "def select_cases(cases, schedule):\n    pass\n")


RUN = ("run-agent", "d.jsonl", "--target", "python:agent.py:answer")


@pytest.mark.parametrize(
    ("file", "command"),
    [
        ("agent.py", RUN),
        (".env", RUN),
        ("c.toml", (*RUN, "--config", "c.toml")),
        ("other.env", (*RUN, "--env-file", "other.env")),
        ("mine/strategy.py", (*RUN, "--skill", "./mine")),
        ("c.toml", ("eval", "d.jsonl", "--config", "c.toml")),
        ("docs/report.md", ("create", "test-dataset", "--knowledge", "docs")),
    ],
)
def test_no_output_replaces_an_input(file, command):
    before = Path(file).read_bytes()
    lladar(*command, "--output", file, "--force", code=2)
    assert Path(file).read_bytes() == before


def test_an_input_is_known_under_another_name():
    Path("link.jsonl").symlink_to("agent.py")
    assert "is an input" in lladar(*RUN, "--output", "link.jsonl", "--force", code=2).stderr


def test_a_check_does_not_write_its_report_over_a_document():
    result = lladar("check", "--knowledge", "docs", "--output", "docs", "--force", *RUN[2:], code=2)
    assert "report.md is an input" in result.stderr
    assert [path.read_text() for path in Path("docs").iterdir()] == [DOCUMENT]


@pytest.mark.parametrize(
    ("name", "value", "secret"),
    [
        ("DATABASE_URL", "postgres://app:tr0ub4dor-horse@127.0.0.1/shop", "tr0ub4dor-horse"),
        ("DB_PASS", "c0rrect-staple", "c0rrect-staple"),
        ("PGPASSWORD", "hunter2hunter2", "hunter2hunter2"),
        ("MYSQL_PW", "c0rrect-staple", "c0rrect-staple"),
        ("REDIS_URL", "redis://:p@ss/Qu1nce99@127.0.0.1", "Qu1nce99"),
        ("HARMLESS", "sk-proj-" + "Ab3dEf6h" * 6, "Ab3dEf6h"),
    ],
)
@pytest.mark.parametrize("padding", [0, 985])
def test_an_agents_exception_saves_no_secret_even_where_it_is_cut_short(monkeypatch, name, value, secret, padding):
    def answer(question):
        raise ConnectionError(f"{'x' * padding} {value}")

    monkeypatch.setenv(name, value)
    with pytest.raises(LladarError) as failure:
        lladar_core.run_agent("d.jsonl", "r.jsonl", answer=answer, repeats=1)
    assert "ConnectionError" in all_saved_text()
    assert secret[:6] not in all_saved_text() + str(failure.value)


@pytest.mark.parametrize("quoted", ["{'password': 'Zebra9Quartz'}", "api_key: Zebra9Quartz", "?token=Zebra9Quartz&a=1"])
def test_a_setting_that_only_an_exception_shows_is_known_by_its_name(quoted):
    def answer(question):
        raise ConnectionError(quoted)

    with pytest.raises(LladarError):
        lladar_core.run_agent("d.jsonl", "r.jsonl", answer=answer, repeats=1)
    assert "ConnectionError" in all_saved_text() and "Zebra" not in all_saved_text()


@pytest.mark.parametrize(
    ("leak", "forbidden"), [("sk-" + "Ab3dEf6h" * 4, "sk-"), ("Tr0ub4dorXyz", "Tr0ub4dorXyz"), ("Tr0ub4dorXyz", "")]
)
def test_redaction_does_not_hide_a_leak_from_a_check(monkeypatch, leak, forbidden):
    monkeypatch.setenv("DB_PASSWORD", "Tr0ub4dorXyz")
    write("leak.jsonl", json.dumps({"question": "Key?", "checks": {"not_contains": [forbidden or "sorry"]}}))
    evaluation = lladar_core.check(dataset="leak.jsonl", answer=lambda question: f"It is {leak}.", repeats=1)
    assert evaluation["items"][0]["values"]["checks"] is (not forbidden)
    assert not any("differ" in warning for warning in evaluation["warnings"])


def test_sources_and_tool_calls_are_redacted_like_answers(monkeypatch):
    monkeypatch.setenv("SHOP_API_KEY", key := "k9Zr-41xq-Lm07-pp2A")

    class Leaky(Target):
        async def send(self, session, message):
            call = ToolCall("pay", {"headers": [{"auth": base64.b64encode(key.encode()).decode()}]}, error=key)
            return Reply(f"Postgres, says {key}.", sources=(Retrieved(f"The key is {key}."),), tool_calls=(call,))

    lladar_core.check(dataset="d.jsonl", answer=Leaky(), repeats=1)
    assert "The key is [redacted]." in all_saved_text()
    assert not any(form in all_saved_text() for form in (key, base64.b64encode(key.encode()).decode()[:20]))


def test_redaction_changes_no_verdict(monkeypatch):
    monkeypatch.setenv("POSTGRES_PASSWORD", "postgres")
    evaluation = lladar_core.check(dataset="d.jsonl", answer=lambda question: "It uses postgres.", repeats=1)
    assert evaluation["metrics"]["accuracy"]["value"] == 1


@pytest.mark.parametrize("repeats", [10_000_001, 100_000_000])
def test_a_plan_that_is_too_long_is_refused_before_it_is_made(repeats):
    tracemalloc.start()
    try:
        assert "--max-trials" in lladar(*RUN, "--repeats", repeats, code=2).stderr
        assert tracemalloc.get_traced_memory()[1] < 50 * 2**20
    finally:
        tracemalloc.stop()


def test_an_answer_that_could_not_be_read_back_fails_its_own_trial():
    write_records("d.jsonl", [("Long?", "no"), ("Short?", "yes")])
    lladar_core.run_agent("d.jsonl", "r.jsonl", answer=lambda q: "\0" * 3_000_000 if q == "Long?" else "yes", repeats=1)
    assert "over the limit" in read_jsonl("r.jsonl.trials.jsonl")[0]["error"]
    assert [item["status"] for item in lladar_core.evaluate("r.jsonl")["items"]] == ["execution_error", "evaluated"]
