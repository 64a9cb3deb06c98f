import itertools
import json
import threading
import time
from urllib.parse import parse_qs, urlsplit

import pytest

from support import all_saved_text, lladar, read_json, read_jsonl, serve, write, write_records

HOSTILE = 'He said "hi" \\ & {{session_id}} ${HOME} 元\nnext'
SSE = {"Content-Type": "text/event-stream"}


def ask(target, *flags, questions=("Q?",), code=0, env=None):
    write_records("d.jsonl", [(question, "A") for question in questions])
    flags = flags if "--repeats" in flags else (*flags, "--repeats", 1)
    result = lladar("run-agent", "d.jsonl", "--target", target, *flags, code=code, env=env)
    return read_jsonl("responses.jsonl.trials.jsonl") if code == 0 else result


def test_a_question_reaches_the_request_as_data():
    with serve(lambda request: {"data": [{"text": request.json["input"]["q"]}]}) as server:
        template = '{"input": {"q": "{{question}}"}}'
        trials = ask(server.url, "--request-template", template, "--answer-path", "data[0].text", questions=[HOSTILE])
    assert trials[0]["actual_response"] == HOSTILE


def test_a_question_in_the_url_is_encoded():
    with serve(lambda request: parse_qs(urlsplit(request.path).query)["q"][0]) as server:
        assert ask(server.url + "/?q={{question}}", questions=[HOSTILE])[0]["actual_response"] == HOSTILE


def test_an_openai_target_gets_its_own_header_and_never_the_models_key():
    reply = {"choices": [{"message": {"content": "A"}}], "usage": {"prompt_tokens": 3, "completion_tokens": 1}}
    env = {"OPENAI_API_KEY": "sk-model-key-123", "BOT": "bot-secret-456"}
    with serve(lambda _: reply) as server:
        trials = ask(f"openai:{server.url}/v1", "--target-model", "m", "--header", "X-Key: ${BOT}", env=env)
    (request,) = server.requests
    assert (request.path, request.headers["X-Key"]) == ("/v1/chat/completions", "bot-secret-456")
    assert request.json == {"model": "m", "messages": [{"role": "user", "content": "Q?"}]}
    assert "sk-model" not in str(request.headers)
    assert trials[0]["usage"] == {"input_tokens": 3, "output_tokens": 1}


@pytest.mark.parametrize(
    "command",
    [
        "curl 'URL/chat' \\\n  -H 'content-type: application/json' \\\n  -b 'sid=cookie-secret-1' \\\n"
        '  --data-raw $\'{"q":"{{question}}","note":"it\\\'s"}\' --compressed',
        'curl ^"URL/chat^" ^\n -b ^"sid=cookie-secret-1^" ^\n --data-raw ^"^{^\\^"q^\\^":^\\^"{{question}}^\\^"^}^"',
    ],
)
def test_a_request_copied_as_curl(command, tmp_path):
    with serve(lambda request: {"answer": request.json["q"] + request.headers["Cookie"]}) as server:
        saved = write(tmp_path.parent / f"{tmp_path.name}.curl", command.replace("URL", server.url))
        assert ask(f"curl:{saved}", questions=[HOSTILE])[0]["actual_response"] == HOSTILE + "[redacted]"
    assert "cookie-secret-1" not in all_saved_text()


def test_a_credential_reaches_no_file_or_log():
    def echo(request):
        text = f"{request.headers['Authorization']} {request.path}"
        return (400, text) if request.json["question"] == "bad" else text

    with serve(echo) as server:
        flags = ("--header", "Authorization: Bearer tok-1234567890", "--log", "run.log")
        trials = ask(f"{server.url}/?api_key=key-0987654321", *flags, questions=["good", "bad"])
    assert [trial["status"] for trial in trials] == ["ok", "execution_error"]
    assert "1234567890" not in all_saved_text()
    assert "0987654321" not in all_saved_text()


def test_status_and_source_events_are_not_the_answer():
    events = [
        ("session", "a1b2"),
        ("status", "Searching"),
        ("sources", '[{"text": "a.md"}]'),
        ("token", "Hi"),
        ("ping", "1"),
        ("token", "!"),
    ]
    body = "".join(f"event: {name}\ndata: {data}\n\n" for name, data in events)
    with serve(lambda _: (200, body, SSE)) as server:
        assert ask(server.url)[0]["actual_response"] == "Hi!"


def test_a_stream_with_pings_crlf_and_a_split_character():
    body = ': ping\r\n\r\ndata: {"token": "5"}\r\n\r\ndata: {"token": "元"}\r\n\r\ndata: [DONE]\r\n\r\n'.encode()
    with serve(lambda _: (200, iter([bytes([byte]) for byte in body]), SSE)) as server:
        assert ask(server.url)[0]["actual_response"] == "5元"


@pytest.mark.parametrize("kind", ["text/event-stream", "application/json"])
def test_bare_text_under_another_name(kind):
    with serve(lambda _: (200, iter([b"Thir", b"ty\n\ndays"]), {"Content-Type": kind})) as server:
        assert ask(server.url)[0]["actual_response"] == "Thirty\n\ndays"


def test_ndjson():
    lines = "".join(json.dumps({"response": text, "done": not text}) + "\n" for text in ("Thir", "ty", ""))
    with serve(lambda _: (200, lines, {"Content-Type": "application/x-ndjson"})) as server:
        assert ask(server.url)[0]["actual_response"] == "Thirty"


def dropped():
    yield b'data: {"token": "half"}\n\n'
    raise ConnectionError


@pytest.mark.parametrize(
    "stream",
    [
        dropped,
        lambda: iter([b'data: {"choices": [{"delta": {"content": "half"}}]}\n\n']),
        lambda: iter([b'data: {"token": "half"}\n\nevent: error\ndata: overloaded\n\n']),
    ],
)
def test_a_cut_stream_is_an_error_and_never_an_answer(stream):
    with serve(lambda request: (200, stream(), SSE) if request.json["question"] == "cut" else "whole") as server:
        trials = ask(server.url, questions=["fine", "cut"])
    assert [trial["status"] for trial in trials] == ["ok", "execution_error"]
    assert read_jsonl("responses.jsonl")[1]["actual_response"] is None


def test_a_reply_that_trickles_for_ever_meets_the_deadline():
    def trickle():
        while True:
            time.sleep(0.05)
            yield b"."

    with serve(lambda _: trickle()) as server:
        assert "timed out" in ask(server.url, "--timeout", 0.4, code=4).stderr


def test_retry_after_is_honoured():
    times = []

    def respond(_):
        times.append(time.monotonic())
        return (429, "slow down", {"Retry-After": "1"}) if len(times) == 1 else "A"

    with serve(respond) as server:
        assert ask(server.url)[0]["status"] == "ok"
    assert times[1] - times[0] >= 0.95


def test_a_days_wait_stops_the_run_and_it_resumes():
    replies = itertools.chain(["A", (429, "later", {"Retry-After": "86400"})], itertools.repeat("A"))
    with serve(lambda _: next(replies)) as server:
        stopped = ask(server.url, "--concurrency", 1, questions="abc", code=4)
        assert "86400" in stopped.stderr
        assert "--resume" in stopped.stderr
        assert [trial["status"] for trial in ask(server.url, "--resume", questions="abc")] == ["ok"] * 3
    assert len(server.requests) == 4


def test_retries_are_bounded():
    with serve(lambda _: (503, "down")) as server:
        assert "503" in ask(server.url, "--retries", 1, code=4).stderr
    assert len(server.requests) == 2


def test_an_unauthorised_target_stops_the_run_early():
    with serve(lambda _: (401, {"error": "bad key"})) as server:
        assert "401" in ask(server.url, questions=map(str, range(200)), code=4).stderr
    assert len(server.requests) <= 8


def test_a_dead_target_stops_the_run_early():
    with serve(lambda _: "") as server:
        pass
    assert "in a row" in ask(server.url, "--retries", 0, questions=map(str, range(200)), code=4).stderr
    assert read_json("responses.jsonl.run.json")["status"] == "blocked"


def test_each_trial_has_its_own_session_and_cookie_jar():
    with serve(lambda _: (200, "A", {"Set-Cookie": "word=PLUM"})) as server:
        template = '{"q": "{{question}}", "s": "{{session_id}}"}'
        ask(server.url, "--request-template", template, "--repeats", 3, "--concurrency", 1, questions="ab")
    assert len({request.json["s"] for request in server.requests}) == 6
    assert not any(request.headers["Cookie"] for request in server.requests)


def test_concurrency_is_reached_and_not_exceeded():
    barrier, lock, running, most = threading.Barrier(4, timeout=30), threading.Lock(), [0], [0]

    def respond(_):
        with lock:
            running[0] += 1
            most[0] = max(most[0], running[0])
        barrier.wait()
        with lock:
            running[0] -= 1
        return "A"

    with serve(respond) as server:
        ask(server.url, "--concurrency", 4, questions=map(str, range(16)))
    assert most == [4]


def test_the_rate_cap():
    with serve(lambda _: "A") as server:
        began = time.monotonic()
        ask(server.url, "--rate", "10/s", questions="abcdefg")
    assert time.monotonic() - began >= 0.6


def test_a_redirect_is_not_followed():
    with serve(lambda _: "A") as other, serve(lambda _: (307, "", {"Location": other.url})) as server:
        assert "redirect" in ask(server.url, code=4).stderr
    assert not other.requests


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        (("--request-template", '{"q": "{{query}}"}'), "{{query}}"),
        (("--request-template", '{"q": "hi"}'), "no place for the question"),
        (("--request-template", "{q: 1"), "not valid JSON"),
        (("--answer-path", "a[["), "JMESPath"),
        (("--header", "nonsense"), "Name: value"),
        (("--header", "X-Key: ${NOT_SET_ANYWHERE}"), "NOT_SET_ANYWHERE"),
        (("--target-python", "python"), "is an option of"),
    ],
)
def test_a_bad_option_is_refused_before_any_request(flags, cause):
    with serve(lambda _: "A") as server:
        assert cause in ask(server.url, *flags, code=2).stderr
    assert not server.requests


def outcome(reply):
    if isinstance(reply, list):
        reply = (200, "".join(f"data: {json.dumps(event)}\n\n" for event in reply), SSE)
    with serve(lambda request: reply if request.json["question"] == "Q?" else "fine") as server:
        return ask(server.url, questions=["Q?", "other"])[0].get("actual_response")


@pytest.mark.parametrize(
    "reply",
    [
        {"code": 0, "message": "success", "data": {"answer": "Hi"}},
        {"message": "success", "data": "Hi"},
        {"message": "Hi", "error": None},
        {"type": "message", "content": [{"type": "text", "text": "Hi"}]},
        [{"type": "status", "content": "Searching"}, {"type": "token", "content": "Hi"}],
        [{"type": "message_start"}, {"delta": {"text": "Hi"}}, {"type": "message_stop"}],
        [{"type": "response.output_text.delta", "delta": "Hi"}, {"type": "response.output_text.done", "text": "Hi"}],
        [{"token": "H"}, {"token": "i"}, {"type": "done", "text": ""}],
    ],
)
def test_an_answer_is_told_from_what_surrounds_it(reply):
    assert outcome(reply) == "Hi"


@pytest.mark.parametrize(
    "reply",
    [
        {"error": "quota", "answer": None, "message": "Try later"},
        {"success": False, "message": "Try later"},
        {"message": "success", "data": {"unusual": "Hi"}},
        [{"type": "message_start"}, {"delta": {"text": "H"}}],
        [{"event": "message", "answer": "H"}, {"event": "error", "message": "overloaded"}],
    ],
)
def test_a_failure_or_a_status_is_never_an_answer(reply):
    assert outcome(reply) is None


def test_a_long_retry_after_stops_a_run_that_makes_no_retries():
    with serve(lambda _: (429, "slow down", {"Retry-After": "86400"})) as server:
        result = ask(server.url, "--retries", 0, "--concurrency", 1, questions=["a", "b"], code=4)
    assert "86400 s" in result.stderr
    assert len(server.requests) == 1


def test_an_expected_answer_that_looks_like_a_credential_is_not_redacted():
    write_records("d.jsonl", [("Which branch?", "Northside"), ("Which day?", "Monday")])
    with serve(lambda _: "Northside") as server:
        command = ("run-agent", "d.jsonl", "--target", server.url, "--header", "X-Branch: ${BRANCH}")
        assert "[redacted] in 3 answers" in lladar(*command, env={"BRANCH": "Northside"}).stderr
    assert [row["actual_response"] for row in read_jsonl("responses.jsonl")] == ["Northside", "[redacted]"]
