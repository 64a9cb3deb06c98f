"""What most tests need: the real command, small files, and servers on loopback."""

import json
import os
import subprocess
import sys
import threading
import time
from contextlib import contextmanager
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

from click.testing import CliRunner

from lladar_core.cli import main
from lladar_core.files.schemas import schema_problem

ROOT = Path(__file__).resolve().parent.parent
LLADAR = [sys.executable, "-m", "lladar_core"]


def lladar(*arguments, code=0, env=None, **settings):
    """Run a command in this process, and check its exit code. The result has `stdout` and `stderr`."""
    result = CliRunner().invoke(main, list(map(str, arguments)), env=env, catch_exceptions=False, **settings)
    assert result.exit_code == code, result.output
    return result


def spawn(*arguments, env=None, **options):
    """Start a command as a process of its own, for signals and terminals."""
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    return subprocess.Popen([*LLADAR, *map(str, arguments)], env=os.environ | (env or {}), **pipes | options)


def wait_until(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.02)


def write(path, text):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Path(path).write_text(text, encoding="utf-8")
    return Path(path)


def write_jsonl(path, rows):
    return write(path, "".join(json.dumps(row, ensure_ascii=False) + "\n" for row in rows))


def write_records(path, records):
    """Records are (question, expected answer) or (question, expected answer, response)."""
    fields = ("question", "expected_answer", "actual_response")
    return write_jsonl(path, [dict(zip(fields, record, strict=False)) for record in records])


def read_json(path):
    return json.loads(Path(path).read_text(encoding="utf-8"))


def read_jsonl(path):
    return [json.loads(line) for line in Path(path).read_text(encoding="utf-8").split("\n") if line]


def assert_fits(value, schema):
    assert schema_problem(value, schema) is None


def all_saved_text(folder="."):
    """Everything under a folder, to search for a planted secret."""
    return "\n".join(path.read_text("utf-8", "replace") for path in Path(folder).rglob("*") if path.is_file())


@dataclass
class Request:
    method: str
    path: str
    headers: object
    body: bytes

    @property
    def json(self):
        return json.loads(self.body)


class _Server(ThreadingHTTPServer):
    request_queue_size = 256

    def handle_error(self, request, client_address):
        if not isinstance(sys.exception(), ConnectionError):
            super().handle_error(request, client_address)


@contextmanager
def serve(respond):
    """A loopback server, with `url` and `requests`.

    `respond(request)` returns a body, or (status, body[, headers]). A body is JSON, text, bytes, or an iterator of
    bytes to stream in chunks; an iterator that raises ConnectionError drops the connection.
    """
    requests = []

    class Handler(BaseHTTPRequestHandler):
        protocol_version = "HTTP/1.1"
        disable_nagle_algorithm = True

        def do_POST(self):
            request = Request(
                self.command, self.path, self.headers, self.rfile.read(int(self.headers.get("Content-Length", 0)))
            )
            requests.append(request)
            reply = respond(request)
            status, body, headers = (*reply, {})[:3] if isinstance(reply, tuple) else (200, reply, {})
            kind = "application/json" if isinstance(body, dict | list) else "text/plain; charset=utf-8"
            body = json.dumps(body) if isinstance(body, dict | list) else body
            body = body.encode() if isinstance(body, str) else body
            whole = isinstance(body, bytes)
            framing = {"Content-Length": str(len(body))} if whole else {"Transfer-Encoding": "chunked"}
            self.send_response(status)
            for name, value in ({"Content-Type": kind} | framing | headers).items():
                self.send_header(name, value)
            self.end_headers()
            if self.command == "HEAD":
                return
            for piece in [body] if whole else body:
                self.wfile.write(piece if whole else b"%x\r\n%s\r\n" % (len(piece), piece))
            self.wfile.write(b"" if whole else b"0\r\n\r\n")

        do_GET = do_HEAD = do_PUT = do_POST

        def log_message(self, *_):
            pass

    with _Server(("127.0.0.1", 0), Handler) as server:
        server.url, server.requests = f"http://127.0.0.1:{server.server_port}", requests
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()
