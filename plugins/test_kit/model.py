"""A chat model on loopback, whose replies a test writes."""

from __future__ import annotations

import json
import threading
from collections.abc import Callable
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Self

from lladar_core import Json

Script = Callable[[str, Json], object]


class _Server(ThreadingHTTPServer):
    request_queue_size = 256


class ScriptedModel:
    """A model on loopback, speaking chat completions, so that the real client and parser are tested too.

    Give it replies to use in turn (the last repeats), or one function from the prompt and the result schema to a
    reply. A string is sent as it is, an int is an HTTP status, and anything else is sent as JSON.
    """

    name = "openai:scripted"

    def __init__(self, *replies: Script | Json | str | int) -> None:
        self.prompts: list[str] = []
        self._replies = replies
        self._lock = threading.Lock()

    def _reply_to(self, request: Json) -> object:
        prompt = "\n\n".join(str(message["content"]) for message in request["messages"])
        with self._lock:
            reply = self._replies[min(len(self.prompts), len(self._replies) - 1)]
            self.prompts.append(prompt)
        schema = request.get("response_format", {}).get("json_schema", {}).get("schema", {})
        return reply(prompt, schema) if callable(reply) else reply

    def __enter__(self) -> Self:
        reply_to = self._reply_to

        class Handler(BaseHTTPRequestHandler):
            def do_POST(self) -> None:
                reply = reply_to(json.loads(self.rfile.read(int(self.headers["Content-Length"]))))
                text = reply if isinstance(reply, str) else json.dumps(reply, ensure_ascii=False)
                choice = {"index": 0, "message": {"role": "assistant", "content": text}, "finish_reason": "stop"}
                completion = {"choices": [choice], "usage": {"prompt_tokens": 10, "completion_tokens": 5}}
                failure = {"error": {"message": f"scripted status {reply}"}}
                body = json.dumps(failure if isinstance(reply, int) else completion).encode()
                self.send_response(reply if isinstance(reply, int) else 200)
                self.send_header("Content-Type", "application/json")
                self.send_header("Content-Length", str(len(body)))
                self.end_headers()
                self.wfile.write(body)

            def log_message(self, *_: object) -> None:
                pass

        self._server = _Server(("127.0.0.1", 0), Handler)
        threading.Thread(target=self._server.serve_forever, args=[0.01], daemon=True).start()
        self.url = f"http://127.0.0.1:{self._server.server_port}/v1"
        return self

    def __exit__(self, *_: object) -> None:
        self._server.shutdown()
        self._server.server_close()

    @property
    def options(self) -> Json:
        """Keyword arguments that point any workflow of the Python API at this model."""
        return {"model": self.name, "environment": {"OPENAI_BASE_URL": self.url, "OPENAI_API_KEY": "scripted-key"}}
