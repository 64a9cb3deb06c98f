"""Agents behind an HTTP API."""

from __future__ import annotations

import dataclasses
import json
from dataclasses import dataclass
from pathlib import Path

from lladar_core import Blocked, Context, Json, Reply, Session, Target
from lladar_core.toolkit import digest, read_text, redact

from .answers import finder_for, read_answer
from .client import Client
from .curl import read_curl
from .requests import Template, checked_url, expand_variables, parse_headers, parse_json_template, public_url

_JSON = {"Content-Type": "application/json"}


@dataclass
class _WebTarget(Target):
    address: str
    header: tuple[str, ...] = ()
    """A request header, as 'Name: value'. The value may use ${ENV_VAR}."""
    answer_path: str | None = None
    """Where the answer is in the reply, or in each event of a stream, as JMESPath."""

    def __post_init__(self) -> None:
        template = self._request()
        self._template = dataclasses.replace(template, headers={**template.headers, **parse_headers(self.header)})
        self._template.check("The request")
        self._find = finder_for(self.answer_path)
        self._client = Client()
        self._accepted = False

    def _request(self) -> Template:
        raise NotImplementedError

    def describe(self) -> Json:
        template = self._template
        body = redact(json.dumps([template.json_body, template.text_body, template.url.partition("?")[2]]))
        about = {"url": redact(public_url(template.url)), "method": template.method, "answer_path": self.answer_path}
        return {"kind": "http", **about, "request_sha256": digest(body)}

    async def start(self, ctx: Context, trials: int) -> None:
        self._template = dataclasses.replace(self._template, headers=expand_variables(self._template.headers, ctx.env))

    async def send(self, session: Session, message: str) -> Reply:
        url, headers, body = self._template.fill(session)
        cookies: dict[str, str] = session.state.setdefault("cookies", {})
        if cookies:
            given = dict(part.strip().partition("=")[::2] for part in headers.get("Cookie", "").split(";") if part)
            headers["Cookie"] = "; ".join(f"{name}={value}" for name, value in (given | cookies).items())
        response = await self._client.send(self._template.method, url, headers, body)
        session.state["body"] = response.text  # for a plugin that builds on this target
        cookies.update((name, morsel.coded_value) for name, morsel in response.cookies.items())
        # Once questions have got through, a 403 is more likely a filter's view of this one.
        if response.status == 401 or (response.status == 403 and not self._accepted):
            raise Blocked(
                f"The target refused us ({response.cause}). Check the credentials in --header or the request."
            )
        response.require_success()
        self._accepted = True
        return read_answer(response.content_type, response.text, self._find)

    async def stop(self) -> None:
        await self._client.close()


@dataclass
class HttpTarget(_WebTarget):
    request_template: str | None = None
    """The JSON body, or @FILE, with {{question}}, {{messages}}, {{history}} or {{session_id}}."""

    def _request(self) -> Template:
        url, text = checked_url(self.address, "--target"), self.request_template
        if text is None and "{{question}}" in url:
            return Template("GET", url, {})
        text = read_text(text[1:]) if text and text.startswith("@") else text or '{"question": "{{question}}"}'
        return Template("POST", url, _JSON, parse_json_template(text, "--request-template"))


@dataclass
class ChatTarget(_WebTarget):
    target_model: str | None = None
    """The model name to send to an openai: target."""

    def _request(self) -> Template:
        base, mark, query = checked_url(self.address, "The address after openai:").partition("?")
        url = f"{base.rstrip('/').removesuffix('/chat/completions')}/chat/completions{mark}{query}"
        return Template("POST", url, _JSON, {"model": self.target_model or "default", "messages": "{{messages}}"})

    def describe(self) -> Json:
        return super().describe() | {"kind": "openai", "model": self.target_model}


@dataclass
class CurlTarget(_WebTarget):
    base: Path = Path()

    def _request(self) -> Template:
        template = read_curl(self.base / self.address)
        template.check(self.address)
        return template

    def describe(self) -> Json:
        return super().describe() | {"kind": "curl"}
