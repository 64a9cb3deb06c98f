"""The kit that skill and plugin authors test with, and an assertion for teams that test an agent from pytest."""

from __future__ import annotations

import json
import tempfile
import threading
from collections.abc import Callable, Iterable, Mapping, Sequence
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from types import ModuleType
from typing import Any, Self

from . import api
from .context import open_context
from .discovery.catalog import Catalog
from .discovery.importing import import_from
from .errors import Blocked, GateFailed, LladarError
from .files.artifacts import json_lines, publish
from .files.evaluations import read_evaluation
from .files.reading import StrPath, read_json_lines, read_text
from .model import Json
from .services.comparisons import Comparer, Limits
from .services.gates import Gate

Script = Callable[[str, Json], object]
Record = tuple[str, str] | tuple[str, str, str]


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


def run_skill(
    skill: StrPath,
    *,
    documents: Mapping[str, str] | None = None,
    records: Iterable[Record] = (),
    answer: Callable[[str], Any] = str,
    model: ScriptedModel | None = None,
    workflow: str | None = None,
    **options: Any,
) -> Any:
    """Run a skill through its real workflow, in a temporary folder.

    `documents` maps file names to text. `records` are (question, expected answer[, response]). The result is the
    dataset's rows, the trials, the evaluation or the report's text.
    """
    workflow = workflow or next(iter(Catalog().skill(str(skill)).real_workflows()), None)
    options = {"skill": [skill], "verbose": False, **(model.options if model else {"model": "none"}), **options}
    with tempfile.TemporaryDirectory() as temporary:
        folder = Path(temporary)
        if workflow == "generate":
            publish({folder / "knowledge" / name: text for name, text in (documents or {}).items()})
            return api.create_test_dataset(folder / "knowledge" if documents else None, **options)
        fields, path = ("question", "expected_answer", "actual_response"), folder / "records.jsonl"
        publish({path: json_lines(dict(zip(fields, record, strict=False)) for record in records)})
        if workflow == "run":
            api.run_agent(path, folder / "responses.jsonl", answer=answer, **options)
            return [row.fields for row in read_json_lines(folder / "responses.jsonl.trials.jsonl")]
        if workflow == "evaluate":
            return api.evaluate(path, **options)
        if workflow == "report":
            evaluation = api.evaluate(path, model="none", verbose=False)
            return read_text(api.create_report(evaluation, folder / options.pop("output", "report.md"), **options))
    raise LladarError(f"{skill} does not say which workflow it serves. Pass workflow=.")


def load_module(folder: StrPath, module: str) -> ModuleType:
    """Import a module of a skill or plugin directory as the host does, to test it on its own."""
    return import_from(Path(folder), module)


def assert_passes(
    evaluation: StrPath | Mapping[str, Any],
    *,
    fail_under: float | str | Sequence[float | str] | Mapping[str, float] | None = None,
    min_coverage: float | None = None,
    max_unsure: float | None = None,
    fail_on: Sequence[str] = (),
    baseline: StrPath | Mapping[str, Any] | None = None,
    max_broken: int | None = None,
) -> None:
    """Fail a test unless the evaluation passes these gates; with none given, on any wrong or unstable answer."""
    __tracebackhide__ = True
    document = read_evaluation(evaluation)
    if max_broken is not None and baseline is None:
        raise LladarError("max_broken counts the cases that broke since a baseline. Pass baseline= too.")
    if baseline is None and (fail_under, min_coverage, max_unsure, tuple(fail_on)) == (None, None, None, ()):
        fail_on = ("wrong", "unstable") if "unstable" in document["tested"] else ("wrong",)
    gates = {"fail_under": fail_under, "min_coverage": min_coverage, "max_unsure": max_unsure, "fail_on": fail_on}
    try:
        with open_context("evaluate", model="none", **gates) as ctx:
            (gate := ctx.service(Gate)).require_known_kinds(document["tested"])
            gate.require_pass(document)
            if baseline is not None:
                comparer, limits = ctx.service(Comparer), Limits(min_coverage, max_unsure, max_broken)
                comparer.require_pass(comparer.compare(baseline, [document], limits))
    except (GateFailed, Blocked) as error:
        findings = [f"  - {finding['summary']}" for finding in document["findings"][:10]]
        raise AssertionError("\n".join([str(error), *findings])) from None
