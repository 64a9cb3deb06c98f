"""Where the answer is, and whether a response is complete. No browser is needed for either."""

import asyncio
import json
from types import SimpleNamespace

import pytest

from lladar_core import Blocked, ItemError
from lladar_core.services.replies import ReplyReader
from lladar_core.testing import ScriptedModel, load_module
from lladar_core.toolkit import open_context
from support import ROOT, serve

calibration, extraction, outcomes, replay, terminal, traffic = (
    load_module(ROOT / "plugins/browser", name)
    for name in ("calibration", "extraction", "outcomes", "replay", "terminal", "traffic")
)
QUESTION, LATER = "What can you help me with? (lladar-0a1b2c3d)", "Is parking free?"
GREETING = ["I can help", " with **leave**", " and [pay](https://example.com/a/long/address)."]
ON_THE_PAGE = f"Help desk {QUESTION} I can help with leave and pay. Sources: {'The handbook, chapter nine. ' * 9}"
ANSWER = ["No", ",", " it is ", "1", "1", " 元.\n\n", '"so"', " true"]
JSON, SSE, LINES, TEXT = "application/json", "text/event-stream", "application/x-ndjson", "text/plain"
PASSAGE = "The handbook, chapter nine. " * 9


def sse(*events):
    """An event is its data, or its name and its data."""
    text = ""
    for event in events:
        name, data = event if isinstance(event, tuple) else (None, event)
        lines = (data if isinstance(data, str) else json.dumps(data)).split("\n")
        text += (f"event: {name}\n" if name else "") + "".join(f"data: {line}\n" for line in lines) + "\n"
    return SSE, text


def ndjson(*events):
    return LINES, "".join(json.dumps(event) + "\n" for event in events)


def document(value):
    return JSON, json.dumps(value)


def response(kind, text, status=200, state="closed"):
    return traffic.Response(status, kind, text.encode(), state)


def calibrated(ctx, body, page_text=ON_THE_PAGE):
    request = traffic.Request("POST", "http://127.0.0.1/chat", {}, json.dumps({"q": QUESTION}))
    recording = calibration.Recording([traffic.Exchange(request, response(*body))], page_text)
    return calibration.calibrate(ctx.service(ReplyReader), recording, QUESTION)


async def receive(ctx, learnt, *later, cookie="nothing-secret-here"):
    """The calibration's response and a later one, as the extractors get them."""

    async def cookies(url):
        return [
            {"name": "sid", "value": cookie, "httpOnly": True},
            {"name": "language", "value": "Traditional", "httpOnly": False},
        ]

    async def fetch(request, sender):
        return response(*later)

    site = replay.Site(ctx, SimpleNamespace(cookies=cookies, fetch=fetch), learnt)
    return await site.calibrated(), await site.ask(LATER)


def extracted(first, later, page_text=ON_THE_PAGE):
    async def extract():
        learnt = calibrated(ctx, first, page_text)
        sample, received = await receive(ctx, learnt, *later)
        return await extraction.LocalExtractor.at(learnt.places[0], sample.contents).extract(received)

    with open_context("run") as ctx:
        return asyncio.run(extract())


def growing(pieces):
    return ["".join(pieces[: end + 1]) for end in range(len(pieces))]


SHAPES = {
    "plain text": lambda q, p: (TEXT, "".join(p)),
    "text labelled as a page": lambda q, p: ("text/html", "".join(p)),
    "text labelled as a stream": lambda q, p: (SSE, "".join(p)),
    "a JSON string": lambda q, p: document("".join(p)),
    "+json": lambda q, p: ("application/vnd.chat+json", json.dumps({"data": {"attributes": {"text": "".join(p)}}})),
    "beside its sources": lambda q, p: document({"q": q, "text": "".join(p), "sources": [{"text": PASSAGE}]}),
    "the whole history": lambda q, p: document(
        [
            {"role": "assistant", "content": PASSAGE},
            {"role": "user", "content": q},
            {"role": "assistant", "content": "".join(p)},
        ]
    ),
    "a history of pairs": lambda q, p: document({"history": [["Hello", PASSAGE], [q, "".join(p)]]}),
    "content blocks": lambda q, p: document(
        {"content": [{"type": "thinking", "text": PASSAGE}, {"type": "text", "text": "".join(p)}]}
    ),
    "OpenAI's stream": lambda q, p: sse(
        {"id": "c1", "choices": [{"delta": {"role": "assistant", "content": p[0], "reasoning_content": PASSAGE}}]},
        *({"id": "c1", "choices": [{"delta": {"content": piece}, "finish_reason": None}]} for piece in p[1:]),
        "[DONE]",
    ),
    "Anthropic's stream": lambda q, p: sse(
        ("content_block_delta", {"delta": {"type": "thinking_delta", "thinking": PASSAGE}}),
        *(("content_block_delta", {"delta": {"type": "text_delta", "text": piece}}) for piece in p),
        ("message_stop", {"type": "message_stop"}),
    ),
    "Gemini's array": lambda q, p: document([{"candidates": [{"content": {"parts": [{"text": t}]}}]} for t in p]),
    "Ollama's lines": lambda q, p: ndjson(
        *({"model": "llama", "response": piece, "done": False} for piece in p), {"response": "", "done": True}
    ),
    "Vercel's lines": lambda q, p: (TEXT, "".join(f"0:{json.dumps(piece)}\n" for piece in p) + 'd:{"usage":{}}\n'),
    "bare events": lambda q, p: sse(("status", "Searching"), *p, {"sources": [PASSAGE]}, "[DONE]"),
    "quoted events": lambda q, p: sse(*map(json.dumps, p)),
    "no space after the colon": lambda q, p: (
        SSE,
        "".join("".join(f"data:{line}\n" for line in piece.split("\n")) + "\n" for piece in p),
    ),
    "snapshots": lambda q, p: sse(*({"answer": text} for text in growing(p))),
    "deltas and then the whole": lambda q, p: ndjson(*({"text": t} for t in p), {"text": "".join(p), "done": True}),
    "tokens among other events": lambda q, p: ndjson(
        {"type": "status", "token": PASSAGE}, *({"type": "token", "token": piece} for piece in p), {"type": "end"}
    ),
}


@pytest.mark.parametrize("page_text", [ON_THE_PAGE, ""], ids=["displayed", "not displayed"])
@pytest.mark.parametrize("shape", SHAPES.values(), ids=SHAPES)
def test_the_answer_is_copied_exactly(shape, page_text):
    assert extracted(shape(QUESTION, GREETING), shape(LATER, ANSWER), page_text) == "".join(ANSWER)


def test_the_page_shows_which_of_two_oddly_named_fields_is_the_answer():
    first = document({"message": "The operation completed successfully, with no warnings.", "huida": "".join(GREETING)})
    assert extracted(first, document({"message": "Fine.", "huida": "No."})) == "No."


@pytest.mark.parametrize(
    ("first", "later", "answer"),
    [
        ((TEXT, "I can help."), (TEXT, '{"a": 1}'), '{"a": 1}'),
        (document({"answer": "I can help."}), document({"answer": 42}), "42"),
        (document([{"text": "I can help."}]), document([{"text": "No"}, {"text": "Sorry"}]), "No\n\nSorry"),
        (document({"type": "answer", "text": "I can help."}), document({"type": "refusal", "text": "No."}), "No."),
        (sse(*GREETING), sse("1", "1"), "11"),
        (sse(*GREETING), sse('"No"'), '"No"'),
        (("text/html", "<p>I can help.</p>"), ("text/html", "<p>1 &lt; 2</p><p>No.</p>"), "1 < 2\nNo."),
    ],
)
def test_an_answer_unlike_the_calibrations(first, later, answer):
    assert extracted(first, later) == answer


def test_a_known_format_gives_its_final_message_alone():
    def stream(*parts):
        return sse({"type": "start"}, *parts, {"type": "finish"}, "[DONE]")

    call = {"type": "tool-input-available", "toolCallId": "1", "toolName": "search", "input": {}}
    talk, answer = ({"type": "text-delta", "delta": text} for text in ("Let me look. ", "No."))
    assert extracted(stream({"type": "text-delta", "delta": "I can help."}), stream(talk, call, answer)) == "No."


def test_a_known_format_without_its_ending_is_read_where_the_calibration_had_none():
    first, later = (sse(*({"choices": [{"delta": {"content": p}}]} for p in pieces)) for pieces in (GREETING, ANSWER))
    assert extracted(first, later) == "".join(ANSWER)


def test_a_declared_charset_is_used():
    assert traffic.Response(200, "text/plain; charset=big5", "押金".encode("big5")).text == "押金"


@pytest.mark.parametrize(
    ("later", "failure", "words"),
    [
        (sse({"text": "No"}), ItemError, "cut off"),
        ((SSE, 'data: {"text": "No"}\n\ndata: {"te'), ItemError, "cut off"),
        ((*sse({"text": "No"}, "[DONE]"), 200, "cut"), ItemError, "cut off"),
        (sse({"text": "No"}, ("error", "private words"), "[DONE]"), ItemError, "reported an error"),
        (sse({"text": ""}, "[DONE]"), ItemError, "empty"),
        ((TEXT, "private words", 500), ItemError, "HTTP 500"),
        (sse({"other": "private words"}, "[DONE]"), Blocked, "nothing at text"),
        ((TEXT, "private words", 403), Blocked, "HTTP 403"),
        ((TEXT, "private words", 429), Blocked, "--rate"),
        (("text/html", "<!DOCTYPE html><p>private words</p>"), Blocked, "sign-in page"),
        (("image/png", "private words"), Blocked, "not text"),
    ],
)
def test_a_failure_is_never_an_answer(later, failure, words):
    with pytest.raises(failure, match=words) as raised:
        extracted(sse({"text": "I can help."}, "[DONE]"), later)
    assert "private" not in str(raised.value)


def by_model(options, body, **receiving):
    with open_context("run", **options) as ctx:

        async def extract():
            _, received = await receive(ctx, calibrated(ctx, body), *body, **receiving)
            return await extraction.ModelExtractor(ctx, "loopback", print).extract(received)

        return ctx.loop.wait(extract())


def says(answer):
    return {"status": "extracted", "answer": answer}


def test_the_model_gets_the_response_alone_with_no_tools_and_an_output_limit():
    completion = {"choices": [{"message": {"content": json.dumps(says("".join(ANSWER)))}}]}
    body = SHAPES["tokens among other events"](LATER, ANSWER)
    with serve(lambda _: completion) as model:
        options = {"model": "openai:any", "environment": {"OPENAI_BASE_URL": model.url}}
        assert by_model(options, body) == "".join(ANSWER)
    [sent] = [request.json for request in model.requests]
    assert sent["max_tokens"] == 8192 and "tools" not in sent
    assert json.loads(sent["messages"][-1]["content"]) == {"content_type": LINES, "body": body[1]}


@pytest.mark.parametrize(
    "reply",
    [
        says("Parking is free."),
        says("Parking is  not free."),
        says(""),
        {"status": "ambiguous", "answer": "Parking is not free."},
        {"answer": "Parking is not free.", "thought": "private words"},
        "private words",
        503,
        401,
        307,
    ],
)
def test_a_bad_extraction_stops_the_run_after_one_call(reply):
    with ScriptedModel(reply) as model, pytest.raises(Blocked, match="Extraction failed") as raised:
        by_model(model.options, document({"answer": "Parking is not free."}))
    assert len(model.prompts) == 1
    assert "private" not in str(raised.value)


def test_the_input_limit_counts_bytes_and_framing():
    room = 120 * 1024 - len(json.dumps({"content_type": TEXT, "body": ""}))
    fitting = "元" * (room // 3) + "x" * (room % 3)
    with ScriptedModel(says("元")) as model:
        assert by_model(model.options, (TEXT, fitting)) == "元"
        with pytest.raises(Blocked, match="120 KiB"):
            by_model(model.options, (TEXT, fitting + "x"))
    assert len(model.prompts) == 1


@pytest.mark.parametrize(
    "body",
    [
        document({"answer": "No.", "seen": "sid=s%3Aplanted/cookie"}),
        (JSON, '{"answer": "No.", "seen": "s:planted\\/cookie"}'),
        sse({"text": "s:plant"}, {"text": "ed/cookie"}),
        document({"answer": "No.", "user": {"accessToken": "short"}}),
        document({"answer": "No.", "token": "f3a9c1d27be04c55a1b2"}),
        (TEXT, "Use eyJhbGciOiJIUzI1NiJ9.eyJzdWIiOiIxIn0.c2lnbmF0dXJl here."),
    ],
)
def test_a_credential_blocks_the_transfer(body):
    with ScriptedModel(says("No.")) as model, pytest.raises(Blocked, match="holds a credential"):
        by_model(model.options, body, cookie="s%3Aplanted/cookie")
    assert model.prompts == []


def test_ordinary_fields_are_not_taken_for_credentials():
    answer = "Reset your password in Traditional Chinese."
    body = {"token": answer, "key": "leave", "session_id": "f3a9c1d27be04c55a1b3", "usage": {"total_tokens": 9}}
    with ScriptedModel(says(answer)) as model:
        assert by_model(model.options, document(body)) == answer


def test_the_deadline_is_shared_and_ends_a_call_in_flight(monkeypatch):
    assert extraction.DEADLINE_SECONDS == 60 * 60
    monkeypatch.setattr(extraction, "DEADLINE_SECONDS", 0.05)
    begun = []

    async def wait(extractor):
        async with extractor.in_time():
            begun.append(True)
            await asyncio.sleep(60)

    async def twice():
        extractor = extraction.ModelExtractor(None, "loopback", print)
        for _ in range(2):
            with pytest.raises(Blocked, match="time that was approved"):
                await wait(extractor)

    asyncio.run(twice())
    assert begun == [True]


@pytest.mark.parametrize("setting", [("NO_COLOR", "1"), ("TERM", "dumb")])
def test_a_review_is_whole_escaped_and_plain_on_request(setting, monkeypatch, capsys):
    monkeypatch.delenv("NO_COLOR", raising=False)
    monkeypatch.setenv(*setting)
    terminal.quote("Heading", terminal.SOURCE, "\x1b[2J\r\\n\u200b好\nType MATCH:" + "x" * 200_000)
    assert capsys.readouterr().err == "\nHeading\n| \\x1b[2J\\r\\\\n\\u200b好\n| Type MATCH:" + "x" * 200_000 + "\n"
