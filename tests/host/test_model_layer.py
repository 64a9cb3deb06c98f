"""The model layer as a user meets it, through a small generator that asks once for each of three topics."""

import re
import threading
from pathlib import Path

import pytest
from vendors import KEY, OPENAI

from support import all_saved_text, assert_fits, lladar, read_json, read_jsonl, serve, spawn, wait_until, write

SKILL = """
from lladar_core import Case, Group, hookimpl

SCHEMA = {"type": "object", "required": ["answer"], "properties": {"answer": {"type": "string"}}}

class Method:
    @hookimpl
    def lladar_generate(self, ctx):
        for number, topic in enumerate(["fees", "hours", "押金"], 1):
            reply = ctx.model.ask(f"Tell me about {topic}.", SCHEMA, label=f"question-generation-group-{number}")
            yield Group([Case(f"What about {topic}?", reply["answer"])])
"""
GOOD = {"answer": "eight"}
GENERATE = ["create", "test-dataset", "--skill", "./topics", "--output", "dataset.jsonl"]


@pytest.fixture(autouse=True)
def _skill(_isolated):
    write("topics/SKILL.md", "---\nname: topics\ndescription: Three questions.\n---\n")
    write("topics/skill.py", SKILL)


def generate(*options, **expected):
    return lladar(*GENERATE, *options, **expected)


def usage():
    return read_json("dataset.jsonl.generation.json")["usage"]


def answers():
    return [row["expected_answer"] for row in read_jsonl("dataset.jsonl")]


def calls():
    return sorted(Path(".lladar/runs").glob("*/calls/*"))


def test_totals_are_saved_and_nothing_is_cached_or_traced_unasked(scripted):
    scripted("not JSON", GOOD)
    generate()
    assert usage() | {"calls": 4, "input_tokens": 40, "output_tokens": 20} == usage()
    assert not Path(".lladar").exists()


def test_max_model_calls_stops_and_resume_pays_only_for_the_rest(scripted):
    model = scripted(GOOD)
    assert "--max-model-calls 2" in generate("--max-model-calls", 2, code=4).stderr
    assert len(model.prompts) == 2 and not Path("dataset.jsonl").exists()
    generate("--max-model-calls", 2, "--resume")
    assert len(model.prompts) == usage()["calls"] == 3


def test_max_model_calls_counts_retries(scripted):
    model = scripted(500, "not JSON", GOOD)
    generate("--max-model-calls", 2, code=4)
    assert len(model.prompts) == 2


def test_the_cache_is_reused_until_it_is_refreshed(scripted):
    model = scripted(GOOD, GOOD, GOOD, {"answer": "nine"})
    generate("--cache")
    generate("--cache", "--force")
    assert (len(model.prompts), usage()["calls"], usage()["cached"], answers()) == (3, 0, 3, ["eight"] * 3)
    generate("--refresh-cache", "--force")
    generate("--cache", "--force")
    assert (len(model.prompts), answers()) == (6, ["nine"] * 3)
    for entry in Path(".lladar/cache").iterdir():
        assert_fits(read_json(entry), "cache")


def test_the_cache_is_not_shared_between_models_or_servers(scripted):
    first = scripted(GOOD)
    generate("--cache")
    generate("--cache", "--force", "--model", "openai:other")
    second = scripted(GOOD)
    generate("--cache", "--force")
    assert (len(first.prompts), len(second.prompts)) == (6, 3)


def test_a_damaged_or_unfit_cache_entry_is_asked_again(scripted):
    model = scripted(GOOD)
    generate("--cache")
    torn, unfit, _ = Path(".lladar/cache").iterdir()
    write(torn, '{"schema_version": 1, "rep')
    write(unfit, '{"schema_version": 1, "reply": {"answer": 8}}')
    generate("--cache", "--force")
    assert (len(model.prompts), answers()) == (5, ["eight"] * 3)


def test_a_trace_names_each_outcome_and_keeps_the_exact_strings(scripted):
    scripted("Sure!", {"answer": 8}, '```json\n{"answer": "八"}\n```')
    stderr = generate("--trace").stderr
    assert [call.name for call in calls()] == [
        "0001-question-generation-group-1-attempt-1-FAIL",
        "0002-question-generation-group-1-attempt-2-FAIL",
        "0003-question-generation-group-1-attempt-3-OK",
        "0004-question-generation-group-2-attempt-1-OK",
        "0005-question-generation-group-3-attempt-1-OK",
    ]
    unparsed, unfit, _, _, good = calls()
    assert {file.name for file in unparsed.iterdir()} == {"prompt.txt", "response.txt", "failure.json"}
    assert {file.name for file in unfit.iterdir()} == {"prompt.txt", "response.txt", "parsed.json", "failure.json"}
    assert {file.name for file in good.iterdir()} == {"prompt.txt", "response.txt", "parsed.json", "validation.json"}
    assert (good / "prompt.txt").read_text("utf-8") == "Tell me about 押金."
    assert (good / "response.txt").read_text("utf-8") == '```json\n{"answer": "八"}\n```'
    assert "answer" in read_json(unfit / "failure.json")["reason"]
    events = read_jsonl(good.parent.parent / "events.jsonl")
    assert [event["status"] for event in events if event["status"] != "INCOMPLETE"] == ["FAIL"] * 2 + ["OK"] * 3
    for event in events:
        assert_fits(event, "trace")
    assert "Tell me about" not in stderr


def test_two_traces_in_one_second_do_not_collide(scripted):
    scripted(GOOD)
    generate("--trace")
    generate("--trace", "--force")
    assert len(list(Path(".lladar/runs").iterdir())) == 2 and len(calls()) == 6


def test_a_call_that_is_killed_stays_incomplete():
    over = threading.Event()
    with serve(lambda _: over.wait(60) and "") as server:
        with spawn(*GENERATE, "--trace", "--model", "openai:small", env={"OPENAI_BASE_URL": server.url}) as process:
            wait_until(lambda: server.requests)
            process.kill()
        over.set()
    assert [call.name for call in calls()] == ["0001-question-generation-group-1-attempt-1-INCOMPLETE"]


def test_trace_console_prints_to_stderr_and_needs_trace(scripted):
    model = scripted(GOOD)
    assert "requires --trace" in generate("--trace-console", code=2).stderr
    assert not model.prompts
    result = generate("--trace", "--trace-console")
    assert "Tell me about hours." in result.stderr and '{"answer": "eight"}' in result.stderr
    assert "Tell me about" not in result.stdout


def test_a_key_that_the_server_echoes_reaches_no_trace_or_message():
    with serve(lambda _: (401, OPENAI.error(f"Incorrect API key: {KEY}"))) as server:
        write(".env", f"OPENAI_BASE_URL={server.url}\nOPENAI_API_KEY={KEY}\nLLADAR_MODEL=openai:small\n")
        result = generate("--trace", "--trace-console", code=4)
    assert [call.name[-4:] for call in calls()] == ["FAIL"]
    assert "OPENAI_API_KEY" in result.stderr
    assert KEY not in result.output + all_saved_text(".lladar")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_dotenv_is_read_as_people_save_it(encoding):
    with serve(lambda _: OPENAI.reply('{"answer": "eight"}')) as server:
        lines = [
            f'OPENAI_API_KEY="{KEY}"',
            "",
            "# mine",
            f"export OPENAI_BASE_URL={server.url}",
            "LLADAR_MODEL=openai:a",
        ]
        Path(".env").write_bytes("\r\n".join(lines).encode(encoding))
        generate()
    assert server.requests[0].headers["Authorization"] == f"Bearer {KEY}"


def test_the_process_beats_env_file_which_replaces_dotenv():
    with serve(lambda _: OPENAI.reply('{"answer": "eight"}')) as server:
        write(".env", f"OPENAI_BASE_URL={server.url}/wrong\nOPENAI_API_KEY=from-dotenv\n")
        write("team.env", f"OPENAI_BASE_URL={server.url}\nLLADAR_MODEL=openai:from-file\n")
        generate("--env-file", "team.env", env={"LLADAR_MODEL": "openai:from-process"})
    request = server.requests[0]
    assert (request.path, request.json["model"]) == ("/chat/completions", "from-process")
    assert "Authorization" not in request.headers


def test_a_missing_env_file_is_an_error():
    assert "absent.env" in generate("--env-file", "absent.env", code=2).stderr


@pytest.mark.parametrize(
    ("model", "message"),
    [("gemnii:flash", "'gemnii'.*anthropic, azure, gemini, ollama, openai"), ("gpt-4o", "PROVIDER:NAME")],
)
def test_an_unknown_or_missing_prefix_is_an_error(scripted, model, message):
    fallback = scripted(GOOD)
    assert re.search(message, generate("--model", model, code=2).stderr)
    assert not fallback.prompts


@pytest.mark.parametrize(
    "reply",
    [
        '{"answer": "eight",}',
        '{"notes": ["a, ]", "b",], "why": "it\\\'s \\\\", "answer": "eight"}',
        '[THINK]Perhaps {"answer": "nine"}[/THINK]{"answer": "eight"}',
        '<thought>{"answer": "nine"} or {"answer":</thought>\n{"answer": "eight"}',
        '<|channel|>analysis<|message|>{"answer": "nine"}<|end|><|channel|>final<|message|>{"answer": "eight"}',
        'analysisWe could say {"answer": "nine"}.assistantfinal{"answer": "eight"}',
    ],
)
def test_the_final_object_is_read_past_drafts_and_slips(scripted, reply):
    model = scripted(reply)
    generate()
    assert (answers(), len(model.prompts)) == (["eight"] * 3, 3)


@pytest.mark.parametrize(
    "reply",
    [
        '{"answer": "nine"',
        '{"answer": "nine",',
        '{"draft": {"answer": "nine"}, "answer": "ni',
        '[THINK]{"answer": "nine"}',
        '<|channel|>analysis<|message|>{"answer": "nine"}',
    ],
)
def test_what_was_cut_short_is_never_completed_and_a_draft_is_never_used(scripted, reply):
    scripted(reply, GOOD)
    generate()
    assert answers() == ["eight"] * 3
