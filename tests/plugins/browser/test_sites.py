"""The real command, in a pseudo-terminal, with real Chromium, against the kinds of chat page that people write."""

import base64
import gzip
import hashlib
import itertools
import json
import threading
from pathlib import Path
from urllib.parse import parse_qs, urlsplit

import pytest

from support import all_saved_text, assert_fits, read_json, read_jsonl, serve, wait_until, write

pytestmark = pytest.mark.browser
AWKWARD = 'Is "a&b=c" \\ 100% 好?\nSecond line {{question}}'
SSE, HTML = {"Content-Type": "text/event-stream"}, {"Content-Type": "text/html; charset=utf-8"}
ASK_JSON = "return (await (await post('/chat', {message: q})).json()).answer"
APPROVED = ("--confirm-browser-run", "--allow-response-model-transfer")
ASKS_AGAIN = """
from dataclasses import dataclass
from lladar_core import hookimpl

@dataclass(frozen=True)
class Method:
    @hookimpl(wrapper=True)
    def lladar_run(self, history):
        return list((yield)) * (2 if history else 1)
"""


def reply(question):
    return f"**Reply** 元 to: {question}"


def answers():
    return [trial.get("actual_response") or trial["error"] for trial in read_jsonl("responses.jsonl.trials.jsonl")]


def record():
    assert_fits(saved := read_json("responses.jsonl.run.json"), "run")
    return saved


def only_a_blocker_record():
    assert [path.name for path in Path().glob("responses.jsonl*") if path.suffix != ".journal"] == [
        "responses.jsonl.run.json"
    ]
    assert record()["status"] == "blocked"
    return record()["blocker"]


def faithful(prompt, schema):
    body = json.loads(prompt.rpartition("\n\n")[2])["body"]
    return {"status": "extracted", "answer": json.loads(body)["answer"]}


def test_a_cookie_sign_in_with_csrf_and_gzip_expires_in_mid_run_and_is_resumed(site, person):
    def respond(request):
        if request.headers["X-CSRF-Token"] != chat.csrf:
            return 403, ""
        if request.json["message"] == "Q one":
            chat.cookie = "planted-cookie-renewed-77aa01"
        body = {"answer": reply(request.json["message"]), "debug": "planted-raw-field\x1b[2J\u202e"}
        body |= {"answer": "x" * 2**20} if request.json["message"] == "Huge" else {}
        headers = {"Content-Type": "application/json", "Content-Encoding": "gzip"}
        return 200, gzip.compress(json.dumps(body, ensure_ascii=False).encode()), headers

    chat = site(ASK_JSON.replace("q})", "q}, {'X-CSRF-Token': csrf})"), respond, sign_in=True)
    questions, url = ["Q one", "Huge", AWKWARD], f"{chat.url}/?access_token=planted-link-token"
    first = person(url, "--log", "first.log", questions=questions).goes_through(code=4)

    assert "HTTP 401" in first.screen and "--resume" in first.screen
    assert len(chat.asked) == 4, "calibration, verification, an answer, and one refusal with no retry"
    assert record()["status"] == "stopped"
    assert answers()[0] == reply("Q one")
    for colour, words in ((36, "Recorded response"), (35, "Extracted answer"), (33, "Your terminal's scrollback")):
        assert f"\x1b[{colour}m\n{words}" in first.screen
    assert "planted-raw-field\\\\u001b[2J\\u202e" in first.screen

    second = person(url, "--resume", questions=questions, env={"NO_COLOR": "1"}).goes_through()
    assert second.had_to_sign_in
    assert "and 2 dataset trials" in second.screen and "\x1b[3" not in second.screen
    assert answers()[::2] == [reply("Q one"), reply(AWKWARD)]
    assert "capture limit" in answers()[1], "the question that a run resumes with does not bar the rest"
    assert record()["target"]["extraction"] == {"method": "local", "answer_at": "answer"}
    assert record()["usage"]["calls"] == 0
    assert "not isolated" in record()["warnings"][0]
    saved = "".join(path.read_text() for path in Path().glob("*.*") if path.is_file())
    assert "planted" not in saved.replace("planted-expected", "")


def test_a_bearer_token_and_sse_with_a_model(site, person, scripted):
    def respond(request):
        if request.headers["Authorization"] != f"Bearer {chat.token}":
            return 401, ""
        text = reply(request.json["messages"][-1]["content"])
        events = [json.dumps({"choices": [{"delta": {"content": piece}}]}, ensure_ascii=False) for piece in text]
        stream = "".join(f": ping\r\ndata: {event}\r\n\r\n" for event in [*events, "[DONE]"]).encode()
        return 200, (stream[start : start + 61] for start in range(0, len(stream), 61)), SSE

    def join(prompt, schema):
        lines = json.loads(prompt.rpartition("\n\n")[2])["body"].split("\r\n")
        deltas = [json.loads(line[6:])["choices"][0]["delta"] for line in lines if line.startswith("data: {")]
        return {"status": "extracted", "answer": "".join(delta["content"] for delta in deltas)}

    chat = site("", respond)
    chat.script = f"""(window.turns ??= []).push({{role: 'user', content: q}});
        const body = {{messages: turns, tenant: 'planted-payload'}};
        const response = await post('/v1/chat', body, {{Authorization: 'Bearer {chat.token}'}});
        turns.push({{role: 'assistant', content: 'Earlier answer'}});
        return await response.text();"""
    model = scripted(join)
    flags = ["--confirm-browser-run", "--repeats", 2, "--trace", "--cache", "--log", "run.log"]
    someone = person(chat.url, *flags, "--fresh-browser-profile").calibrate(before=["Hello there"])
    someone.terminal.expect(f"Type YES to approve sending responses to {model.url.removesuffix('/v1')}:")
    assert (len(chat.asked), model.prompts) == (2, [])
    someone.terminal.sendline("YES")
    someone.types("MATCH").leaves()

    assert answers() == [reply("Q one")] * 2 + [reply("Q two")] * 2
    assert [len(request.json["messages"]) for request in chat.asked[2:]] == [1] * 5
    assert len(model.prompts) == 4 + 2 and "At most 6 model calls" in someone.screen
    assert "planted" not in "".join(model.prompts)
    assert chat.token not in all_saved_text() and "choices" not in all_saved_text()
    assert not someone.profile.exists() and not Path(".lladar").exists()
    saved = record()
    assert saved["target"]["extraction"].items() >= {"model": model.name, "model_calls": 6}.items()
    assert saved["target"]["extraction"]["prompt_version"] and saved["target"]["duration_seconds"] > 0
    assert (saved["usage"]["input_tokens"], saved["warnings"]) == (60, [])


def test_ndjson_over_xhr_with_a_conversation_that_the_server_opens(site, person):
    conversations, numbers = {}, itertools.count(41)

    def respond(request):
        if request.path == "/api/conversations":
            conversations[number := next(numbers)] = []
            return {"owner": {"id": 7}, "id": number}
        said = conversations[int(request.path.split("/")[3])]
        said.append(parse_qs(request.body.decode())["text"][0])
        events = [{"type": "thinking", "text": "Let me think about this at very great length. " * 5}]
        events += [{"type": "token", "text": text} for text in ("So far: ", " + ".join(said))]
        events += [] if said == ["Cut"] else [{"type": "done"}]
        return 200, (json.dumps(event).encode() + b"\n" for event in events), {"Content-Type": "application/x-ndjson"}

    script = """const {id} = await (await post('/api/conversations', {})).json();
        const xhr = new XMLHttpRequest();
        xhr.open('POST', `/api/conversations/${id}/messages`);
        await new Promise(done => { xhr.onload = done; xhr.send(new URLSearchParams({text: q})); });
        return xhr.responseText.trim().split('\\n').map(line => JSON.parse(line).text ?? '').join('');"""
    chat = site(script, respond)
    someone = person(chat.url, questions=["Remember PLUM", "Cut", AWKWARD]).goes_through()
    assert f"POST {chat.url}/api/conversations\n" in someone.screen
    assert answers() == ["So far: Remember PLUM", "the response was cut off before its end", f"So far: {AWKWARD}"]
    assert record()["target"]["isolated"]


def test_a_widget_from_another_origin_that_posts_a_form_and_then_listens(site, person):
    jobs = []

    def respond(request):
        if request.method == "POST":
            jobs.append(request.body.decode().split("\r\n\r\n")[1].rpartition("\r\n--")[0])
            return {"job_id": f"job-{len(jobs):06}"}
        text = reply(jobs[int(parse_qs(urlsplit(request.path).query)["job"][0][4:]) - 1])
        events = ["data: " + piece.replace("\n", "\ndata: ") for piece in (text[:9], text[9:])]
        return 200, "\n\n".join(["event: status\ndata: Searching", *events, "event: end\ndata: bye", ""]), SSE

    script = """const form = new FormData(); form.append('prompt', q);
        const {job_id} = await (await fetch('/ask', {method: 'POST', body: form})).json();
        const source = new EventSource('/events?job=' + job_id); let text = '';
        source.onmessage = event => text += event.data;
        return new Promise(done => source.addEventListener('end', () => { source.close(); done(text); }));"""
    widget = site(script, respond).url.replace("127.0.0.1", "localhost")
    page = f"""<iframe src="{widget}/" onload="fetch('/loaded')"></iframe>"""
    with serve(lambda _: (200, page, HTML)) as portal:
        someone = person(portal.url, *APPROVED, questions=[AWKWARD])
        # If the person's Playwright attaches while the frame loads, the command's own may never hear from the frame.
        wait_until(lambda: any(request.path == "/loaded" for request in portal.requests))
        frame = someone.open().wait_for_selector("iframe").content_frame()
        someone.calibrate(frame).types("MATCH").leaves()
    assert answers() == [reply(AWKWARD)]
    assert "YES" not in someone.screen


def test_a_plain_form_whose_answer_is_a_page(person):
    def respond(request):
        asked = parse_qs(urlsplit(request.path).query).get("q", [""])[0]
        turn = f'<p class="user">{asked}</p><div class="msg bot">{len(asked)} letters.<br>A &amp; B</div>'
        form = '<form><input name="q"></form><footer>All answers are given without any warranty.</footer>'
        return 200, f"<!doctype html><h1>Help</h1><main>{turn if asked else ''}</main>{form}", HTML

    with serve(respond) as chat:
        someone = person(chat.url, "--calibration-question", "When do you open?")
        page = someone.open()
        page.fill("input", "When do you open?")
        page.press("input", "Enter")
        page.wait_for_selector(".bot")
        someone.terminal.sendline()
        someone.types("YES").types("1", at="MATCH").types("1", at="MATCH").types("MATCH").leaves()
    assert someone.screen.count("Extracted answer (from div.msg.bot)") == 2
    assert answers() == ["5 letters.\nA & B"] * 2


def test_a_stream_that_never_closes_is_confirmed_once_and_never_guessed(site, person):
    over = threading.Event()

    def endless():
        yield b'data: {"text": "All of the answer."}\n\ndata: [DONE]\n\n'
        while not over.wait(0.1):
            yield b": ping\n\n"

    script = "await (await post('/chat', {q})).body.getReader().read(); return 'All of the answer.'"
    chat = site(script, lambda _: (200, endless(), SSE))
    chat.load_seconds = 0.7  # --timeout does not apply to loading the page.
    try:
        person(chat.url, "--timeout", 0.5).calibrate().types("COMPLETE").types("YES").leaves(code=4)
    finally:
        over.set()
    assert "did not close its response within 0.5 s" in only_a_blocker_record()
    assert len(chat.asked) == 2


def test_failures_are_not_retried_and_an_oversized_reply_stops_the_run(site, person):
    def respond(request):
        question = request.json["message"]
        if question == "Huge":
            body = gzip.compress(json.dumps({"answer": "x" * 2**20}).encode())
            return 200, body, {"Content-Type": "application/json", "Content-Encoding": "gzip"}
        if question == "Busy":
            return {"code": 500, "message": "planted-error-page"}
        if question == "Limit":
            return {"answer": "Error: rate limit exceeded"}
        if question == "Token":
            return {"answer": f"Your cookie is {chat.cookie}."}
        return (503, "planted-error-page") if question == "Down" else {"answer": reply(question)}

    chat = site(ASK_JSON, respond, sign_in=True)
    person(chat.url, questions=["Down", "Token", "Busy", "Limit", "Huge", "Never"]).goes_through(code=4)
    assert answers()[:2] == ["the site answered HTTP 503", "Your cookie is [redacted]."]
    assert "reported an error" in answers()[2] and "is an error message" in answers()[3]
    assert "capture limit of 1 MiB" in record()["blocker"]
    assert [request.json["message"] for request in chat.asked[2:]] == ["Down", "Token", "Busy", "Limit", "Huge"]
    assert chat.cookie not in all_saved_text() and "planted-error-page" not in all_saved_text()


def test_an_echoed_token_is_not_sent_to_the_model_and_the_profile_is_reused(site, person, scripted):
    def respond(request):
        if request.json["message"] == "Moved":
            return 307, "", {"Location": "/elsewhere"}
        echo = request.headers["Cookie"] if request.json["message"] == "Q two" else ""
        return {"answer": reply(request.json["message"]), "trace": echo}

    chat, model = site(ASK_JSON, respond, sign_in=True), scripted(faithful)
    first = person(chat.url, *APPROVED).calibrate().types("MATCH").leaves(code=4)
    assert answers()[0] == reply("Q one") and "holds a credential" in record()["blocker"]
    assert len(model.prompts) == 3
    assert chat.cookie not in "".join([*model.prompts, first.screen, all_saved_text()])

    second = person(chat.url, "--force", "--allow-response-model-transfer", questions=["Q one", "Moved"])
    second.goes_through(code=4)
    assert first.had_to_sign_in and not second.had_to_sign_in
    assert second.profile.parent == Path(".lladar/browser-profiles").resolve()
    assert "Type YES to approve the website requests:" in second.screen
    assert "redirect, which is not followed" in second.screen
    assert "/elsewhere" not in [request.path for request in chat.asked]


@pytest.mark.parametrize(("typed", "requests", "calls"), [(["yes"], 1, 0), (["YES", "no"], 2, 2)])
def test_anything_but_yes_and_match_stops_before_the_dataset(site, person, scripted, typed, requests, calls):
    chat, model = site(ASK_JSON, lambda request: {"answer": "The same each time."}), scripted(faithful)
    Path("saved.toml").write_text("schema_version = 2\n[run]\nconfirm_browser_run = true\n")
    someone = person(chat.url, "--config", "saved.toml").calibrate()
    for word, prompt in zip(typed, ["YES", "MATCH"], strict=False):
        someone.types(word, at=prompt)
    someone.leaves(code=4)
    assert "approve the website requests AND sending responses to http://127.0.0.1" in someone.screen
    assert "The same each time" not in only_a_blocker_record()
    assert (len({request.body for request in chat.asked}), len(model.prompts)) == (requests, calls)


def test_a_websocket_page_is_told_so(site, person):
    def accept(request):
        key = request.headers["Sec-WebSocket-Key"] + "258EAFA5-E914-47DA-95CA-C5AB0DC85B11"
        proof = base64.b64encode(hashlib.sha1(key.encode()).digest()).decode()
        return 101, "", {"Upgrade": "websocket", "Connection": "Upgrade", "Sec-WebSocket-Accept": proof}

    script = """const socket = new WebSocket(`ws://${location.host}/socket`);
        return new Promise(done => socket.onopen = () => { socket.send(JSON.stringify({q})); done('Sent'); });"""
    person(site(script, accept).url).calibrate().leaves(code=4)
    assert "WebSocket" in only_a_blocker_record()


def test_a_run_skill_gets_no_more_trials_than_were_approved(site, person):
    write("more/SKILL.md", "---\nname: more\ndescription: Asks again.\n---\n")
    write("more/skill.py", ASKS_AGAIN)
    chat = site(ASK_JSON, lambda request: {"answer": reply(request.json["message"])})
    person(chat.url, "--skill", "more", questions=["Q one"]).goes_through(code=4)
    assert len(chat.asked) == 3 and "more than the 1 approved" in record()["blocker"]


def test_ctrl_c_at_a_prompt_leaves_no_browser_behind(site, person):
    someone = person(site(ASK_JSON, None).url)
    someone.open()
    someone.terminal.sendintr()
    assert "Interrupted." in someone.leaves(code=130).screen
