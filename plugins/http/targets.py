"""Agents behind an HTTP API."""

from __future__ import annotations

import dataclasses
import json
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import parse_qs, urlsplit

from lladar_core import Context, Json, LladarError, Reply, Session, Target
from lladar_core.services.credentials import Credentials
from lladar_core.services.replies import ReplyReader, Unanswered
from lladar_core.services.web import Web, WebRequest
from lladar_core.toolkit import REDACTED, digest, read_text, redact, transient_error

from .curl import read_curl
from .slots import parse_json_template, require_question
from .web import parse_headers


@dataclass
class _WebTarget(Target):
    ctx: Context
    address: str
    header: tuple[str, ...] = ()
    """A request header, as 'Name: value'. The value may use ${ENV_VAR}."""
    answer_path: str | None = None
    """Where the answer is in the reply, or in each event of a stream, as JMESPath."""
    sources_path: str | None = None
    """Where its sources are, as JMESPath."""
    tools_path: str | None = None
    """Where its tool calls are, as JMESPath."""

    def __post_init__(self) -> None:
        self._web, self._reader = self.ctx.service(Web), self.ctx.service(ReplyReader)
        self._paths = self._reader.paths(self.answer_path, self.sources_path, self.tools_path)
        request = self._template()
        self._request = dataclasses.replace(request, headers={**request.headers, **parse_headers(self.header)})
        credentials = self.ctx.service(Credentials)
        self._public_url = credentials.hide_url(request.url)
        credentials.hide_headers({name: value for name, value in self._request.headers.items() if "${" not in value})
        credentials.hide_in([request.json_body, parse_qs(request.text_body or "")])

    def _template(self) -> WebRequest:
        raise NotImplementedError

    def describe(self) -> Json:
        request = self._request
        body = redact(json.dumps([request.json_body, request.text_body, request.url.partition("?")[2]]))
        about = {"kind": "http", "url": self._public_url, "method": request.method, "answer_path": self.answer_path}
        about |= {f"{name}_path": path for name, path in self._paths._asdict().items() if path}
        if REDACTED in self._public_url:  # What was taken for a token may be the id that tells one agent from another.
            about["path_sha256"] = digest(urlsplit(request.url).path)[:8]
        return about | {"request_sha256": digest(body)}

    async def start(self, ctx: Context, trials: int) -> None:
        lines = tuple(f"{name}: {value}" for name, value in self._request.headers.items())
        self._request = dataclasses.replace(self._request, headers=self._web.headers(lines))

    async def send(self, session: Session, message: str) -> Reply:
        response = await self._web.send(self._request, session)
        session.state["body"] = response.text
        try:
            return self._reader.read(response.text, response.content_type, self._paths, message)
        except Unanswered as error:
            if error.status == 429 and (limited := transient_error(429, str(error), response.headers)):
                raise limited from None
            raise

    async def stop(self) -> None:
        await self._web.disconnect()


@dataclass
class HttpTarget(_WebTarget):
    request_template: str | None = None
    """The JSON body, or @FILE, with {{question}}, {{messages}}, {{history}} or {{session_id}}."""

    def _template(self) -> WebRequest:
        url, text = _checked(self.address, "--target"), self.request_template
        if text and text.startswith("@"):
            self.ctx.inputs.append(Path(text[1:]))
            text = read_text(text[1:])
        if text is None and "{{question}}" in url:
            request = WebRequest("GET", url)
        else:
            body = parse_json_template(text or '{"question": "{{question}}"}', "--request-template")
            request = WebRequest("POST", url, json_body=body)
        require_question(request, "The request")
        return request


@dataclass
class ChatTarget(_WebTarget):
    target_model: str | None = None
    """The model name to send to an openai: target."""

    def _template(self) -> WebRequest:
        base, mark, query = _checked(self.address, "The address after openai:").partition("?")
        url = f"{base.rstrip('/').removesuffix('/chat/completions')}/chat/completions{mark}{query}"
        return WebRequest("POST", url, json_body={"model": self.target_model or "default", "messages": "{{messages}}"})

    def describe(self) -> Json:
        return super().describe() | {"kind": "openai", "model": self.target_model}


@dataclass
class CurlTarget(_WebTarget):
    def _template(self) -> WebRequest:
        # It is an input, but not one of the agent's files: a resumed run may need a fresh cookie in it.
        self.ctx.inputs.append(path := self.ctx.folder_of("target") / self.address)
        request = read_curl(path)
        _checked(request.url, f"{path}: the address")
        require_question(request, self.address)
        return request

    def describe(self) -> Json:
        return super().describe() | {"kind": "curl"}


def _checked(url: str, what: str) -> str:
    try:
        parts = urlsplit(url)
        valid = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        valid = False
    if not valid:
        raise LladarError(f"{what} is not an http or https URL. Write it like http://127.0.0.1:8000/chat.")
    return url
