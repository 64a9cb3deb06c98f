"""Which recorded requests are replayed, and what changes in them. No browser is needed."""

import asyncio
import itertools
import json
import re
from types import SimpleNamespace
from urllib.parse import parse_qs, quote, unquote, urlencode, urlsplit

import pytest

from lladar_core import Blocked
from lladar_core.services.replies import ReplyReader
from lladar_core.testing import load_module
from lladar_core.toolkit import open_context
from support import ROOT

calibration, replay, traffic = (load_module(ROOT / "plugins/browser", n) for n in ("calibration", "replay", "traffic"))
QUESTION, ANSWER = "What can you help me with? (lladar-0a1b2c3d)", "I can help with leave and pay."
AWKWARD = '"}, "admin": true, \\1 a&b=c+d #/?% 好\n[1]'
SITE, UUID = "http://127.0.0.1", "0b0e7d0c-5f0a-4c7e-9d55-3a1f6a2b9c11"
FORM = {"content-type": "application/x-www-form-urlencoded; charset=UTF-8"}


def response(body, status=200):
    kind = "text/html" if isinstance(body, str) else "application/json"
    return traffic.Response(status, kind, (body if isinstance(body, str) else json.dumps(body)).encode())


def exchange(path, body=None, gives=None, headers=None, status=200):
    text = body if isinstance(body, str) else "" if body is None else json.dumps(body)
    request = traffic.Request("GET" if body is None else "POST", SITE + path, headers or {}, text)
    return traffic.Exchange(request, response(gives or {"answer": ANSWER}, status), SITE)


def replayed(*exchanges, gives=lambda request: None, cookies=lambda: [], keep=False):
    """The site after two questions, and the requests that they took."""
    sent = []

    async def fetch(request, sender):
        sent.append(request)
        return response(gives(request) or {"answer": "No."})

    async def jar(url):
        return cookies()

    async def ask():
        await site.calibrated()
        for _ in range(2):
            await site.ask(AWKWARD)

    with open_context("run") as ctx:
        recording = calibration.Recording(exchanges, ANSWER)
        learnt = calibration.calibrate(ctx.service(ReplyReader), recording, QUESTION, keep)
        site = replay.Site(ctx, SimpleNamespace(cookies=jar, fetch=fetch), learnt)
        asyncio.run(ask())
    return site, sent


def bodies(requests):
    return [json.loads(request.body) for request in requests]


@pytest.mark.parametrize(
    "body",
    [
        lambda q: {"a": [{"text": q}], "n": 12345678901234567890, "on": True, "title": q},
        lambda q: {"prompt": f"User: {q}\nAssistant:"},
        lambda q: {"query": f"mutation {{ ask(text: {json.dumps(q, ensure_ascii=False)}) }}"},
        lambda q: q,
    ],
)
def test_a_question_stays_one_json_string(body):
    _, sent = replayed(exchange("/chat", json.dumps(body(QUESTION)), headers=FORM))
    assert bodies(sent)[0] == body(AWKWARD)


def test_a_question_in_a_form_a_query_a_path_or_plain_text():
    form = urlencode({"csrf": "a b+c", "data": json.dumps({"q": QUESTION})})
    _, [sent, _] = replayed(exchange(f"/ask/{quote(QUESTION)}?x=%7e&flag&q={quote(QUESTION)}", form, headers=FORM))
    url = urlsplit(sent.url)
    assert [unquote(segment) for segment in url.path.split("/")] == ["", "ask", AWKWARD]
    assert url.query.startswith("x=%7e&flag&q=") and parse_qs(url.query)["q"] == [AWKWARD]
    assert parse_qs(sent.body)["csrf"] == ["a b+c"] and json.loads(parse_qs(sent.body)["data"][0]) == {"q": AWKWARD}
    assert replayed(exchange("/chat", QUESTION, headers={"content-type": "text/plain"}))[1][0].body == AWKWARD


def test_the_request_that_gets_the_answer_is_the_one_replayed():
    _, sent = replayed(
        exchange("/analytics", {"typed": QUESTION}, {"message": "Your event has been recorded for later analysis."}),
        exchange("/chat", {"q": QUESTION}, {"error": "expired"}, status=401),
        exchange("/chat", {"q": QUESTION}),
        exchange("/title", {"q": QUESTION}, {"title": ANSWER + " More."}),
        exchange("/save", {"q": QUESTION, "a": ANSWER}, {"answer": ANSWER}),
    )
    assert {request.url for request in sent} == {f"{SITE}/chat"}


@pytest.mark.parametrize(
    ("name", "old", "shape"),
    [
        ("conversation_id", UUID, r"[0-9a-f-]{36}"),
        ("sessionId", "web-k3j4h5g6f7", r"web-\w{10}"),
        ("chat_id", 1735689600000, r"1\d{12}"),
        ("thread", "default", r"default-\w+|d\w{6}"),
        ("id", "Zx81Kq0pLm3NvB7c", r"\w{16}"),
        ("message_id", UUID, r"[0-9a-f-]{36}"),
    ],
)
def test_an_id_that_the_page_made_up_is_made_up_again(name, old, shape):
    _, sent = replayed(exchange("/chat", {name: old, "q": QUESTION, "user_id": "alice-123456", "mode": "default"}))
    first, second = bodies(sent)
    assert len({old, first[name], second[name]}) == 3
    assert type(first[name]) is type(old) and re.fullmatch(shape, str(first[name]))
    assert (first["user_id"], first["mode"]) == ("alice-123456", "default")


def test_an_id_in_a_header_or_a_path_is_renewed_everywhere():
    site, sent = replayed(exchange(f"/threads/{UUID}/runs", {"q": QUESTION}, headers={"x-session-id": UUID}))
    assert site.isolated
    assert [request.url.split("/")[4] for request in sent] == [request.headers["x-session-id"] for request in sent]
    assert len({UUID, *(request.headers["x-session-id"] for request in sent)}) == 3


@pytest.mark.parametrize("renews", [True, False])
def test_an_id_in_the_page_is_read_from_the_page_again(renews):
    numbers = itertools.count(2) if renews else itertools.repeat(1)
    page = '<!doctype html><input value="x"><input name="c" value="conv-0000{}">'.format
    site, sent = replayed(
        exchange("/", gives=page(1)),
        exchange("/chat", {"q": QUESTION, "conversation": "conv-00001"}),
        gives=lambda request: page(next(numbers)) if request.method == "GET" else None,
    )
    assert [body["conversation"][-1] for body in bodies(sent[1::2])] == (["2", "3"] if renews else ["1", "1"])
    assert site.isolated == renews


def test_an_id_that_the_page_registers_is_registered_again():
    _, sent = replayed(exchange("/chats", {"id": UUID}, {"ok": 1}), exchange("/ask", {"chatId": UUID, "q": QUESTION}))
    assert bodies(sent)[0]["id"] == bodies(sent)[1]["chatId"] != UUID


def test_a_chat_that_was_begun_before_calibration_is_not_continued():
    system, hello = {"role": "system", "content": "Be brief."}, {"role": "user", "content": "Hello"}
    turns = [system, hello, {"role": "assistant", "content": "Hi"}, {"role": "user", "content": QUESTION}]
    site, sent = replayed(
        exchange("/chat", {"conversation_id": None, "messages": [hello]}, {"conversation_id": UUID}),
        exchange("/chat", {"conversation_id": UUID, "messages": turns, "history": [["Hello", "Hi"]]}),
    )
    expected = {"conversation_id": None, "messages": [system, {"role": "user", "content": AWKWARD}], "history": []}
    assert bodies(sent) == [expected] * 2 and site.isolated


@pytest.mark.parametrize(
    ("earlier", "ids", "keep"),
    [
        ([], {}, False),
        ([], {"chat_id": 12}, False),
        ([], {"chat_id": UUID}, True),
        ([exchange("/session", {"password": "x"}, {"session_id": UUID})], {"session_id": UUID}, False),
        ([exchange("/conversations", gives=[{"id": UUID}])], {"conversation_id": UUID}, False),
    ],
    ids=["no id", "a small number", "--keep-conversation", "from signing in", "from a list"],
)
def test_a_conversation_that_cannot_be_renewed_is_reported(earlier, ids, keep):
    site, sent = replayed(*earlier, exchange("/chat", {"q": QUESTION, **ids}), keep=keep)
    assert not site.isolated
    assert bodies(sent) == [{"q": AWKWARD, **ids}] * 2


def test_a_csrf_header_follows_its_cookie():
    tokens = ["first-csrf-value-0001%3D"]
    _, sent = replayed(
        exchange("/chat", {"q": QUESTION}, headers={"x-xsrf-token": "first-csrf-value-0001="}),
        gives=lambda _: tokens.append("later-csrf-value-0002%3D"),
        cookies=lambda: [{"name": "XSRF-TOKEN", "value": tokens[-1], "httpOnly": False}],
    )
    assert [request.headers["x-xsrf-token"] for request in sent] == ["first-csrf-value-0001=", "later-csrf-value-0002="]


def test_an_answer_is_fetched_under_the_id_of_its_own_question():
    _, sent = replayed(
        exchange("/queue/join", {"data": [QUESTION], "session_hash": "k3j4h5g6f7"}, {"event_id": UUID}),
        exchange("/messages"),
        exchange("/queue/data?session_hash=k3j4h5g6f7"),
    )
    assert [request.url for request in sent[1::2]] == [
        f"{SITE}/queue/data?session_hash={body['session_hash']}" for body in bodies(sent[::2])
    ]


@pytest.mark.parametrize(
    ("exchanges", "words"),
    [
        ([exchange("/chat", {"q": "Something else"})], "exactly as shown"),
        ([exchange("/chat", f"<q>{QUESTION}</q>", headers={"content-type": "text/xml"})], "as JSON, a form"),
        ([exchange("/chat", {"q": QUESTION}, status=401)], "HTTP 401"),
        ([exchange("/socket.io/?EIO=4", f'42["ask","{QUESTION}"]')], "Socket.IO"),
        (
            [
                exchange("/jobs", {"q": QUESTION}, {"id": UUID}),
                exchange(f"/jobs/{UUID}", gives={"answer": ANSWER[:9]}),
                exchange(f"/jobs/{UUID}"),
            ],
            "polls",
        ),
    ],
)
def test_a_page_that_cannot_be_replayed_is_told_why(exchanges, words):
    with pytest.raises(Blocked, match=words):
        replayed(*exchanges)
