"""How a request gets to the agent: exactly as curl would send it, through a proxy, and over TLS."""

import base64
import ssl
import subprocess

import pytest

from support import all_saved_text, lladar, read_jsonl, serve, write, write_records


def ask(target, *flags, **settings):
    return lladar("try-agent", "Q", "--target", target, "--retries", 0, *flags, **settings)


@pytest.mark.parametrize(
    ("command", "path", "body"),
    [
        (r"curl 'URL/?filter\[bot\]=1' --data-raw 'q={{question}}'", "/?filter[bot]=1", "q=Q"),
        (r"curl 'URL/?q={{question}}&sig=a%2Fb%7e'", "/?q=Q&sig=a%2Fb%7e", ""),
        (r"""curl URL --data-raw $'{"q": "{{question}} \ud83d\udc4b \xe9"}'""", "/", '{"q": "Q 👋 é"}'),
        (r"""curl URL --data-raw $'{"q": "{{question}} \xe5\x85\x83"}'""", "/", '{"q": "Q 元"}'),
    ],
)
def test_a_browsers_escapes_are_undone(command, path, body):
    with serve(lambda _: "A") as server:
        ask(f"curl:{write('request.txt', command.replace('URL', server.url))}")
    assert [(request.path, request.body.decode()) for request in server.requests] == [(path, body)]


def test_a_long_response_header():
    with serve(lambda _: (200, "Twelve", {"Content-Security-Policy": "a" * 9000})) as server:
        assert "Twelve" in ask(server.url).stdout


def through(address):
    return {f"{scheme}_proxy": address for scheme in ("http", "https")} | {"no_proxy": "", "NO_PROXY": ""}


def test_a_proxy_with_no_scheme_and_a_password():
    with serve(lambda request: f"Twelve {request.headers['Proxy-Authorization']}") as proxy:
        url = f"http://agent.localhost:{proxy.server_port}/chat"
        printed = ask(url, env=through(f"me:planted-1@127.0.0.1:{proxy.server_port}")).stdout
    (request,) = proxy.requests
    assert (request.path, request.headers["Proxy-Authorization"]) == (url, "Basic bWU6cGxhbnRlZC0x")
    assert "Twelve" in printed and "bWU6" not in printed


@pytest.mark.parametrize("scheme", ["http", "https"])
def test_a_proxy_that_wants_a_password(scheme):
    with serve(lambda _: (407, "")) as proxy:
        proxy.RequestHandlerClass.do_CONNECT = proxy.RequestHandlerClass.do_POST
        result = ask(f"{scheme}://agent.localhost:{proxy.server_port}", env=through(proxy.url), code=4)
    assert f"(HTTP 407). Put a user and password in {scheme.upper()}_PROXY" in result.stderr


def test_a_private_certificate(monkeypatch):
    for name in ("SSL_CERT_FILE", "REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE"):
        monkeypatch.delenv(name, raising=False)
    command = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -keyout key.pem -out ca.pem"
    subject = ["-subj", "/CN=agent", "-addext", "subjectAltName=IP:127.0.0.1"]
    subprocess.run([*command.split(), *subject], check=True, capture_output=True)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain("ca.pem", "key.pem")
    with serve(lambda _: "Twelve") as server:
        server.socket = context.wrap_socket(server.socket, server_side=True)
        url = server.url.replace("http:", "https:")
        assert "not trusted" in ask(url, code=4).stderr
        assert "Twelve" in ask(url, env={"REQUESTS_CA_BUNDLE": "ca.pem"}).stdout
        assert "cannot read certificates" in ask(url, env={"SSL_CERT_FILE": "none.pem"}, code=2).stderr
        write(".env", "SSL_CERT_FILE=ca.pem\n")
        assert "Twelve" in ask(url).stdout


def test_a_secret_in_the_url_or_the_body_is_not_saved_even_when_it_is_echoed():
    secrets = ["Zx81kq0PwT5v", "fn-code-planted", "pass-planted", "nested-planted", "Tok9" * 10]
    token, code, password, nested, long = secrets

    def echo(request):
        if request.json["q"] == "cut":
            return 400, "x" * 285 + request.headers["X-Api-Key"]
        return f"{request.path} {request.headers['Authorization']} {request.body.decode()}"

    write_records("d.jsonl", [("whole", "A"), ("cut", "A")])
    with serve(echo) as server:
        url = server.url.replace("//", f"//me:{password}@") + f"/webhook/{token}/chat?code={code}"
        template = '{"q": "{{question}}", "stores": [{"api_key": "NESTED"}]}'.replace("NESTED", nested)
        flags = ("--request-template", template, "--header", f"X-Api-Key: {long}", "--log", "run.log")
        printed = lladar("check", "--dataset", "d.jsonl", "--target", url, "--output", "out", *flags).output
    assert server.requests[0].path == f"/webhook/{token}/chat?code={code}"
    assert "/webhook/[redacted]/chat" in read_jsonl("out/responses.jsonl")[0]["actual_response"]
    saved = printed + all_saved_text()
    assert [s for s in (*secrets, long[:8], base64.b64encode(f"me:{password}".encode()).decode()) if s in saved] == []
