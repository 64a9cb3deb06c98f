"""Every provider, through its real client, against a loopback server that counts requests."""

import json
import sys
import threading
from importlib.util import find_spec

import pytest
from vendors import ANTHROPIC, AZURE, COMPATIBLE, GEMINI, KEY, OLLAMA, OPENAI, VENDORS

from lladar_core import Blocked, ItemError, LladarError, evaluate
from lladar_core.toolkit import open_context
from support import serve, write, write_records

SCHEMA = {"type": "object", "required": ["correct"], "properties": {"correct": {"type": "boolean"}}}
GOOD = '{"correct": true}'


def for_each(*vendors):
    return pytest.mark.parametrize("vendor", vendors, ids=lambda vendor: vendor.name + "-plain" * vendor.without_akasha)


every_vendor = for_each(*VENDORS, *COMPATIBLE)


@pytest.fixture(autouse=True)
def _akasha(request, monkeypatch):
    vendor = request.node.callspec.params.get("vendor", OPENAI) if hasattr(request.node, "callspec") else OPENAI
    if vendor.without_akasha:
        monkeypatch.setitem(sys.modules, "akasha", None)
    elif vendor is not OPENAI and not find_spec("akasha"):
        pytest.skip("Akasha needs Python 3.11 or 3.12")


def context(vendor, server, **options):
    return open_context(**vendor.options(server), verbose=False, **options)


def in_turn(*replies):
    replies = iter(replies)
    return lambda request: next(replies)


@every_vendor
def test_one_request_carries_the_key_and_the_schema_and_is_counted(vendor):
    with serve(lambda _: vendor.reply('{"correct": true, "why": "简体"}')) as server, context(vendor, server) as ctx:
        assert ctx.model.ask("押金多少？", SCHEMA, system="Be fair.") == {"correct": True, "why": "简体"}
        usage = ctx.model.usage()
    (request,) = server.requests
    assert request.path == vendor.path
    assert KEY in str(request.headers)
    body = json.dumps(request.json, ensure_ascii=False)
    assert "押金多少？" in body and "Be fair." in body
    assert '"correct": {"type": "boolean"}' in body
    assert "tools" not in request.json or not request.json["tools"]
    assert (usage["calls"], usage["input_tokens"], usage["output_tokens"]) == (1, 11, 7)


@every_vendor
def test_a_401_stops_at_once_and_names_the_provider_and_the_variable(vendor):
    refusal = (401, vendor.error(f"bad key {KEY}"))
    with serve(lambda _: refusal) as server, pytest.raises(Blocked) as caught, context(vendor, server) as ctx:
        with pytest.raises(Blocked):
            ctx.model.ask("first", SCHEMA)
        ctx.model.ask("second", SCHEMA)
    assert len(server.requests) == 1
    assert vendor.name in str(caught.value) and vendor.key_variable in str(caught.value)
    assert KEY not in str(caught.value)


@every_vendor
@pytest.mark.parametrize("status", [429, 500])
@pytest.mark.parametrize("retries", [0, 2])
def test_only_the_host_retries(vendor, status, retries):
    failure = (status, vendor.error("busy"), {"Retry-After": "0"})
    with serve(lambda _: failure) as server, context(vendor, server, retries=retries) as ctx:
        with pytest.raises(Blocked, match=f"HTTP {status}.*busy"):
            ctx.model.ask("question", SCHEMA)
        assert len(server.requests) == ctx.model.usage()["calls"] == retries + 1


@every_vendor
def test_a_passing_failure_is_outlived_and_a_long_wait_is_not(vendor):
    replies = in_turn((500, "oops"), vendor.reply(GOOD), (429, vendor.error("slow down"), {"Retry-After": "86400"}))
    with serve(replies) as server, context(vendor, server) as ctx:
        assert ctx.model.ask("first", SCHEMA) == {"correct": True}
        with pytest.raises(Blocked, match="86400 s"):
            ctx.model.ask("second", SCHEMA)
    assert len(server.requests) == 3


@every_vendor
def test_a_timeout_is_one_request(vendor):
    over = threading.Event()
    with serve(lambda _: over.wait(60) and vendor.reply(GOOD)) as server:
        for seconds in (0.3, 3, 30):  # On a busy machine, a short deadline can pass before anything is sent.
            with context(vendor, server, timeout=seconds, retries=0) as ctx, pytest.raises(Blocked, match="no reply"):
                ctx.model.ask(f"deadline {seconds}.", SCHEMA)
            if sent := sum(f"deadline {seconds}.".encode() in request.body for request in server.requests):
                break
        over.set()
    assert sent == 1


@every_vendor
@pytest.mark.parametrize("status", [302, 307])
def test_a_redirect_is_not_followed(vendor, status):
    with (
        serve(lambda _: vendor.reply(GOOD)) as elsewhere,
        serve(lambda request: (status, "", {"Location": elsewhere.url + request.path})) as server,
        context(vendor, server) as ctx,
        pytest.raises(Blocked, match=f"{vendor.url_variable} .redirects are not followed"),
    ):
        ctx.model.ask("question", SCHEMA)
    assert (len(server.requests), len(elsewhere.requests)) == (1, 0)


@every_vendor
def test_a_dropped_connection_is_retried_by_the_host(vendor):
    def drop(request):
        raise ConnectionError

    with serve(drop) as server, context(vendor, server, retries=1) as ctx, pytest.raises(Blocked, match="connection"):
        ctx.model.ask("question", SCHEMA)
    assert len(server.requests) == 2


@every_vendor
def test_a_truncated_reply_is_never_used_and_the_limit_is_sent(vendor):
    cut = vendor.reply(GOOD, truncated=True)
    with serve(lambda _: cut) as server, context(vendor, server) as ctx, pytest.raises(ItemError, match="truncated"):
        ctx.model.ask("question", SCHEMA, attempts=2, max_output_tokens=4321)
    assert [b"4321" in request.body for request in server.requests] == [True, True]


@every_vendor
def test_a_filtered_empty_or_garbled_reply_fails_that_item_alone(vendor):
    def respond(request):
        replies = {b"filtered": (400, vendor.error("content filter")), b"empty": vendor.reply(""), b"garbled": "<html>"}
        return next((reply for word, reply in replies.items() if word in request.body), vendor.reply(GOOD))

    with serve(respond) as server, context(vendor, server) as ctx:
        for prompt in ("filtered", "empty", "garbled"):
            with pytest.raises(ItemError):
                ctx.model.ask(prompt, SCHEMA, attempts=1)
        assert ctx.model.ask("plain", SCHEMA) == {"correct": True}
    assert len(server.requests) == 4


@pytest.mark.parametrize(
    ("vendor", "setting"),
    [
        (OPENAI, "temperature"),
        (AZURE, "temperature"),
        (OPENAI, "response_format"),
        (AZURE, "response_format"),
        (GEMINI, "responseJsonSchema"),
        (ANTHROPIC, "output_config"),
    ],
    ids=lambda value: getattr(value, "name", value),
)
def test_a_refused_setting_is_dropped_once(vendor, setting):
    def respond(request):
        return (
            (400, vendor.error(f"{setting} is unsupported")) if setting.encode() in request.body else vendor.reply(GOOD)
        )

    with serve(respond) as server, context(vendor, server) as ctx:
        assert ctx.model.ask("first", SCHEMA) == ctx.model.ask("second", SCHEMA) == {"correct": True}
    assert len(server.requests) == 3
    assert b"boolean" in server.requests[-1].body


@every_vendor
def test_the_key_and_the_gateway_may_come_from_dotenv(vendor):
    with serve(lambda _: vendor.reply(GOOD)) as server:
        write(".env", f"{vendor.key_variable}={KEY}\n{vendor.url_variable}={server.url}\n")
        with open_context(model=f"{vendor.name}:small") as ctx:
            assert ctx.model.provider.destination == server.url
            ctx.model.ask("question", SCHEMA)
    assert KEY in str(server.requests[0].headers)


@pytest.mark.parametrize(
    ("vendor", "destination"),
    [
        (OPENAI, "https://api.openai.com"),
        (GEMINI, "https://generativelanguage.googleapis.com"),
        (ANTHROPIC, "https://api.anthropic.com"),
        (OLLAMA, "http://localhost:11434"),
    ],
)
def test_the_destination_needs_no_key(vendor, destination):
    with open_context(model=f"{vendor.name}:small") as ctx:
        assert ctx.model.provider.destination == destination


@pytest.mark.parametrize("vendor", [AZURE, GEMINI, ANTHROPIC], ids=lambda vendor: vendor.name)
def test_a_missing_key_is_named_and_nothing_is_sent(vendor):
    with (
        serve(lambda _: vendor.reply(GOOD)) as server,
        open_context(model=f"{vendor.name}:small", environment={vendor.url_variable: server.url}) as ctx,
        pytest.raises(LladarError, match=f"needs {vendor.key_variable}"),
    ):
        ctx.model.ask("question", SCHEMA)
    assert not server.requests


def test_azure_needs_its_url():
    with open_context(model="azure:small") as ctx, pytest.raises(LladarError, match="AZURE_OPENAI_BASE_URL must be"):
        ctx.model.ask("question", SCHEMA)


@for_each(GEMINI, COMPATIBLE[1])
def test_gemini_reports_a_bad_key_as_a_400_and_its_wait_in_the_body(vendor):
    bad_key = {"error": {"code": 400, "message": "API key not valid.", "details": [{"reason": "API_KEY_INVALID"}]}}
    busy = {"error": {"code": 429, "message": "Quota exceeded.", "details": [{"retryDelay": "3600s"}]}}
    with serve(in_turn((400, bad_key), (429, busy))) as server:
        environment = {"GOOGLE_API_KEY": KEY, GEMINI.url_variable: server.url}
        for expected in ("Check GOOGLE_API_KEY", "wait 3600 s"):
            with open_context(model="gemini:a", environment=environment) as ctx, pytest.raises(Blocked, match=expected):
                ctx.model.ask("question", SCHEMA)
    header, value = ("Authorization", f"Bearer {KEY}") if vendor.without_akasha else ("x-goog-api-key", KEY)
    assert [request.headers[header] for request in server.requests] == [value, value]


@every_vendor
def test_the_schema_is_in_the_prompt_too(vendor):
    with serve(lambda _: vendor.reply(GOOD)) as server, context(vendor, server) as ctx:
        ctx.model.ask("What is {{question}}?", SCHEMA)
    assert json.dumps(json.dumps(SCHEMA, separators=(",", ":")))[1:-1] in json.dumps(server.requests[0].json)
    assert b"What is {{question}}?" in server.requests[0].body


@for_each(OPENAI, AZURE)
def test_a_flagged_input_fails_its_item_and_any_other_403_stops(vendor):
    flagged = {"error": {"code": 403, "message": "Not allowed", "metadata": {"flagged_input": "insufficient_quota"}}}
    replies = in_turn((403, flagged), vendor.reply(GOOD), (403, vendor.error("This key is disabled")))
    with serve(replies) as server, context(vendor, server) as ctx:
        with pytest.raises(ItemError, match=r"HTTP 403.*Not allowed"):
            ctx.model.ask("first", SCHEMA)
        assert ctx.model.ask("second", SCHEMA) == {"correct": True}
        with pytest.raises(Blocked, match=vendor.key_variable):
            ctx.model.ask("third", SCHEMA)


@for_each(OPENAI, AZURE)
def test_a_failure_inside_a_200_is_retried(vendor):
    limited = (200, {"error": {"code": 429, "message": "Rate limited upstream"}}, {"retry-after-ms": "10"})
    broken = vendor.reply("{")
    broken["choices"][0] |= {"finish_reason": "error", "error": {"code": 502, "message": "Provider disconnected"}}
    with serve(in_turn(limited, broken, vendor.reply(GOOD))) as server, context(vendor, server) as ctx:
        assert ctx.model.ask("question", SCHEMA, attempts=1) == {"correct": True}


@every_vendor
def test_a_wait_in_milliseconds_is_read(vendor):
    busy = (429, vendor.error("busy"), {"retry-after-ms": "600000"})
    with serve(lambda _: busy) as server, context(vendor, server) as ctx, pytest.raises(Blocked, match="wait 600 s"):
        ctx.model.ask("question", SCHEMA)


def test_content_may_be_a_list_of_parts():
    draft = {"type": "thinking", "thinking": [{"type": "text", "text": '{"correct": false}'}]}
    parts = [draft, {"type": "text", "text": GOOD[:5]}, {"type": "text", "text": GOOD[5:]}]
    with serve(lambda _: OPENAI.reply(parts)) as server, context(OPENAI, server) as ctx:
        assert ctx.model.ask("question", SCHEMA, attempts=1) == {"correct": True}


def test_a_key_across_the_cut_in_a_message_is_hidden_whole():
    with serve(lambda _: (400, OPENAI.error("x" * 285 + f" {KEY}"))) as server, context(OPENAI, server) as ctx:
        with pytest.raises(ItemError) as caught:
            ctx.model.ask("question", SCHEMA)
        assert KEY[:10] not in str(caught.value)


@for_each(OLLAMA)
def test_ollama_is_given_a_context_that_holds_the_prompt(vendor):
    with serve(lambda _: vendor.reply(GOOD)) as server, context(vendor, server) as ctx:
        for prompt in ("short", "押金" * 10_000, "short again"):
            ctx.model.ask(prompt, SCHEMA)
    assert [request.json["options"]["num_ctx"] for request in server.requests] == [8192, 32768, 32768]


@for_each(OLLAMA, COMPATIBLE[-1])
def test_a_prompt_that_ollama_cut_is_an_error(vendor):
    def counting(tokens):
        return json.loads(json.dumps(vendor.reply(GOOD)).replace(": 11", f": {tokens}"))

    with serve(in_turn(*map(counting, (4096, 2050, 4098, 5000)))) as server, context(vendor, server) as ctx:
        for salt in ("to the window", "to half of it"):
            with pytest.raises(ItemError, match=r"cut the prompt.*OLLAMA_CONTEXT_LENGTH"):
                ctx.model.ask("word " * 3600, SCHEMA, salt=salt)
        for salt in ("near a window by chance", "whole"):
            assert ctx.model.ask("word " * 3600, SCHEMA, salt=salt) == {"correct": True}


@for_each(COMPATIBLE[1])
def test_without_akasha_its_runtime_names_the_way_out(vendor):
    write("polite/SKILL.md", "---\nname: polite\ndescription: Judges manners.\n---\nIs it polite?")
    responses = write_records("responses.jsonl", [("Q?", "8", "Eight.")])
    with serve(lambda _: vendor.reply(GOOD)) as server, pytest.raises(LladarError, match="--skill-runtime direct"):
        evaluate(responses, skill=["./polite"], skill_runtime="akasha", **vendor.options(server))
