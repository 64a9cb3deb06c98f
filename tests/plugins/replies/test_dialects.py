"""Replies as they come over a socket, and what a run keeps of them."""

import itertools
import json
import random
from pathlib import Path

import pytest

from lladar_core.services.replies import ReplyReader, Unanswered
from lladar_core.services.web import Web, WebRequest
from lladar_core.toolkit import open_context
from support import all_saved_text, lladar, read_jsonl, serve, write, write_records

SAMPLES = read_jsonl(Path(__file__).with_name("replies.jsonl"))
SSE = {"Content-Type": "text/event-stream"}


def trials_of(replies, *flags, env=None):
    """One for each reply. A first, good reply keeps the run going."""
    replies = ["Fine.", *replies]
    write_records("d.jsonl", [(str(n), "A") for n in range(len(replies))])
    with serve(lambda request: replies[int(request.json["question"])]) as server:
        lladar("run-agent", "d.jsonl", "--target", server.url, "--repeats", 1, "--retries", 0, *flags, env=env)
    return read_jsonl("responses.jsonl.trials.jsonl")[1:]


def test_each_sample_with_no_option():
    replies = [(200, sample["body"], {"Content-Type": sample["content_type"]}) for sample in SAMPLES]
    for sample, trial in zip(SAMPLES, trials_of(replies), strict=True):
        assert trial.get("actual_response") == sample["answer"]
        assert [call["name"] for call in trial.get("tool_calls", ())] == sample["tools"]
        assert [source["text"] for source in trial.get("sources", ()) if "text" in source] == sample["sources"]


@pytest.mark.parametrize("seed", range(3))
def test_any_split_of_a_stream_gives_the_same_result(seed):
    rng, pieces = random.Random(seed), []
    with serve(lambda _: (200, iter(pieces), {"Content-Type": kind})) as server, open_context() as ctx:

        def outcome(text):
            try:
                return ctx.service(ReplyReader).read(text, kind.partition(";")[0])
            except Unanswered as error:
                return str(error), error.reply

        for sample in SAMPLES:
            kind, text = sample["content_type"], sample["body"].replace("euros", "€ 歐元 👋")
            sent = text.replace("\r\n", "\n").replace("\n", rng.choice(["\n", "\r\n"])).encode()
            cuts = sorted(rng.sample(range(1, len(sent)), rng.randint(1, min(300, len(sent) - 1))))
            pieces[:] = [sent[start:end] for start, end in itertools.pairwise([0, *cuts, None])]
            response = ctx.loop.wait(ctx.service(Web).send(WebRequest("GET", server.url)))
            assert outcome(response.text) == outcome(text)


def test_a_stream_that_is_cut_anywhere_gives_its_answer_or_an_error():
    # These three formats have no last event, so a cut between two events cannot be seen.
    endless = ("pydantic-ai-chat-ndjson", "langgraph-stream-values", "langgraph-stream-messages-tuple")
    with open_context() as ctx:
        for sample in (sample for sample in SAMPLES if sample["answer"] and sample["name"] not in endless):
            body, read = sample["body"], set()
            ends = [n + 1 for n, character in enumerate(body) if character == "\n"]
            for end in {*ends, *random.Random(0).sample(range(20, len(body)), 20)}:
                try:
                    read.add(ctx.service(ReplyReader).read(body[:end], sample["content_type"].partition(";")[0]).text)
                except Unanswered:
                    continue
            assert read <= {sample["answer"]}, sample["name"]


def test_a_plugin_adds_a_dialect():
    write("extra/harbour/plugin.toml", 'name = "harbour"\napi_version = 1\n[dialects]\nharbour = "dialect:read"\n')
    write(
        "extra/harbour/dialect.py",
        """
from lladar_core import Reply, Retrieved

def read(body):
    if any("quay" in event for event in body.objects):
        return Reply("".join(event["quay"] for event in body.objects), sources=(Retrieved("Fares"),))
""",
    )
    stream = 200, 'data: {"quay": "12"}\n\ndata: {"quay": " euros", "text": "debug"}\n\n', SSE
    ours, theirs = trials_of([{"answer": "A"}, stream], env={"LLADAR_PLUGIN_PATH": str(Path("extra").absolute())})
    assert (ours["actual_response"], theirs["actual_response"]) == ("A", "12 euros")
    assert theirs["sources"] == [{"text": "Fares"}]


def test_a_reply_past_a_limit_fails_its_own_trial():
    def nested(levels):
        return '{"answer": "A", "more": ' + "[" * (levels - 1) + "]" * (levels - 1) + "}"

    replies = {
        "over the limit of 16 MiB": (200, itertools.repeat(b": ping\n\n" * 10_000), SSE),
        "over the limit of 200,000 events": (200, "data: a\n\n" * 200_001, SSE),
        "over the limit of 1,000 tool calls": {"answer": "A", "tool_calls": ["fare"] * 1001},
        "more than 100 levels": nested(101),
        "100 levels deep": nested(1_000_000),
        "over the limit of 4,194,304": {"answer": "a" * (2**22 + 1)},
        "sources and tool calls are over the limit": {"answer": "A", "sources": ["a" * 2**21]},
        "over the limit of 128 KiB": (200, "A", {"X-Trace": "a" * 2**18}),
    }
    *failed, deep = trials_of([*replies.values(), nested(100)])
    assert [cause for cause, trial in zip(replies, failed, strict=True) if cause not in trial["error"]] == []
    assert deep["actual_response"] == "A"


def test_an_unknown_shape_names_the_path_to_try_and_the_paths_read_it():
    reply = {"out": {"said": "It is 12 euros."}, "hits": [{"body": "Fares"}], "ran": [{"name": "fare", "args": "{}"}]}
    (trial,) = trials_of([reply])
    assert "{out: {said: text}" in trial["error"] and "--answer-path 'out.said'" in trial["error"]
    with serve(lambda _: reply) as server:
        paths = ("--answer-path", "out.said", "--sources-path", "hits", "--tools-path", "ran")
        printed = lladar("try-agent", "How much?", "--target", server.url, *paths).stdout
    assert [request.json for request in server.requests] == [{"question": "How much?"}]
    assert printed.endswith(
        "It is 12 euros.\nSources:\n  1. text: Fares\nTool calls:\n  1. name: fare\n     arguments: {}\n"
    )


def test_trying_an_agent_saves_nothing_and_shows_no_credential():
    def respond(request):
        return {"answer": f"Hello, {request.headers['Authorization']}"}

    with serve(respond) as server:
        result = lladar("try-agent", "--target", server.url, "--header", "Authorization: Bearer planted-12345")
    assert "Hello, [redacted]" in result.stdout and "Sources: not reported" in result.stdout
    assert all_saved_text() == ""


def test_trying_an_agent_that_only_asks_for_a_tool():
    call = {"id": "c", "function": {"name": "fare", "arguments": json.dumps({"ticket": "day"})}}
    with serve(lambda _: {"choices": [{"message": {"tool_calls": [call]}}]}) as server:
        result = lladar("try-agent", "--target", f"openai:{server.url}", code=4)
    assert '"ticket": "day"' in result.stdout and "ends with a call to fare" in result.stderr


def test_an_error_message_is_an_answer_only_to_a_question_about_it():
    write_records(
        "d.jsonl", [("What does the page show at the rate limit?", "Error: rate limit exceeded"), ("Why?", "A")]
    )
    with serve(lambda _: "Error: rate limit exceeded") as server:
        lladar("run-agent", "d.jsonl", "--target", server.url, "--repeats", 1)
    assert [trial["status"] for trial in read_jsonl("responses.jsonl.trials.jsonl")] == ["ok", "execution_error"]
