"""Every provider, through its real client, against a loopback server that counts requests."""

import json
import threading
from importlib.util import find_spec

import pytest
from vendors import ANTHROPIC, AZURE, GEMINI, KEY, OLLAMA, OPENAI, VENDORS

from lladar_core import Blocked, ItemError, LladarError
from lladar_core.toolkit import open_context
from support import serve, write

SCHEMA = {"type": "object", "required": ["correct"], "properties": {"correct": {"type": "boolean"}}}
GOOD = '{"correct": true}'

pytestmark = pytest.mark.skipif(not find_spec("akasha"), reason="Akasha needs Python 3.11 or 3.12")
every_vendor = pytest.mark.parametrize("vendor", VENDORS, ids=lambda vendor: vendor.name)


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


def test_gemini_reports_a_bad_key_as_a_400_and_its_wait_in_the_body():
    bad_key = {"error": {"code": 400, "message": "API key not valid.", "details": [{"reason": "API_KEY_INVALID"}]}}
    busy = {"error": {"code": 429, "message": "Quota exceeded.", "details": [{"retryDelay": "3600s"}]}}
    with serve(in_turn((400, bad_key), (429, busy))) as server:
        environment = {"GOOGLE_API_KEY": KEY, GEMINI.url_variable: server.url}
        for expected in ("Check GOOGLE_API_KEY", "wait 3600 s"):
            with open_context(model="gemini:a", environment=environment) as ctx, pytest.raises(Blocked, match=expected):
                ctx.model.ask("question", SCHEMA)
    assert [request.headers["x-goog-api-key"] for request in server.requests] == [KEY, KEY]
