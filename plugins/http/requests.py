"""Request templates. A question is put in as data, encoded for the place where it stands."""

from __future__ import annotations

import json
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import lru_cache
from typing import Any
from urllib.parse import parse_qsl, quote, unquote, urlsplit

from lladar_core import LladarError, Session, hide
from lladar_core.toolkit import is_secret_name

_NAMES = ("question", "messages", "history", "session_id")
_SLOT = re.compile(r"(?:\{\{|%7B%7B)\s*(question|messages|history|session_id)\s*(?:\}\}|%7D%7D)", re.IGNORECASE)
# A JSON string, which is kept as it is, or a slot that stands outside any.
_BARE_SLOT = re.compile(r'"(?:[^"\\]|\\.)*"|(\{\{\s*\w+\s*\}\})')
_VARIABLE = re.compile(r"\$\{(\w+)\}")
_HEADER_NAME = re.compile(r"[\w!#$%&'*+.^`|~-]+")
_HARMLESS_HEADER = re.compile(
    r"accept.*|content-.*|user-agent|origin|referer|sec-.*|cache-control|pragma", re.IGNORECASE
)


@lru_cache(64)
def origin(url: str) -> str:
    parts = urlsplit(url)
    return f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}"


def checked_url(url: str, what: str) -> str:
    """The URL, with any credential in it hidden from now on."""
    try:
        parts = urlsplit(url)
        valid = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        valid = False
    if not valid:
        raise LladarError(f"{what} is not an http or https URL. Write it like http://127.0.0.1:8000/chat.")
    hide(unquote(parts.password or ""))
    hide_fields(parse_qsl(parts.query))
    return url


def public_url(url: str) -> str:
    """Without the user, password and query, any of which may be a credential."""
    return origin(url) + urlsplit(url).path


def hide_fields(fields: Iterable[tuple[str, Any]]) -> None:
    for name, value in fields:
        if isinstance(value, dict):
            hide_fields(value.items())
        elif isinstance(value, str) and is_secret_name(name) and not _SLOT.search(value):
            hide(value)


def parse_headers(lines: Iterable[str]) -> dict[str, str]:
    headers = {}
    for line in lines:
        name, colon, value = line.partition(":")
        if not colon or not _HEADER_NAME.fullmatch(name.strip()) or re.search(r"[\r\n]", value):
            raise LladarError("A header is not one line of the form 'Name: value'. Correct it and try again.")
        name, value = name.strip().title(), value.strip()
        if not _VARIABLE.search(value):
            _hide_header(name, value)
        headers[name] = value
    return headers


def _hide_header(name: str, value: str) -> None:
    # Under a name that gives nothing away, a long value with a digit in it is taken for a credential too.
    opaque = not _HARMLESS_HEADER.fullmatch(name) and len(value) >= 16 and re.search(r"\d", value)
    if (is_secret_name(name) or opaque) and not _SLOT.search(value):
        parts = [part.partition("=")[2] for part in value.split(";")] if name == "Cookie" else value.split()[-1:]
        for secret in (value, *parts):
            hide(secret)


def expand_variables(headers: Mapping[str, str], environment: Mapping[str, str]) -> dict[str, str]:
    def value_of(match: re.Match[str]) -> str:
        if match[1] not in environment:
            raise LladarError(f"A header uses ${{{match[1]}}}, which is not set. Set it, or put it in .env.")
        hide(environment[match[1]])
        return environment[match[1]].strip()

    return {name: _VARIABLE.sub(value_of, value) for name, value in headers.items()}


def parse_json_template(text: str, what: str) -> Any:
    quoted = _BARE_SLOT.sub(lambda match: f'"{match[1]}"' if match[1] else match[0], text)
    try:
        template = json.loads(quoted)
    except ValueError as error:
        raise LladarError(f'{what} is not valid JSON ({error}). Write it like {{"q": "{{{{question}}}}"}}.') from None
    hide_fields([("", template)])
    return template


@dataclass(frozen=True)
class Template:
    method: str
    url: str
    headers: Mapping[str, str]
    json_body: Any = None
    text_body: str | None = None
    """A form or a plain text, if the body is not JSON."""

    def check(self, what: str) -> None:
        text = " ".join([self.url, json.dumps(self.json_body), self.text_body or ""])
        if unknown := [name for name in re.findall(r"\{\{\s*(\w+)\s*\}\}", text) if name not in _NAMES]:
            raise LladarError(f"{what} uses {{{{{unknown[0]}}}}}. Only {', '.join(_NAMES)} can be filled in.")
        if not {name.lower() for name in _SLOT.findall(text)} & {"question", "messages"}:
            raise LladarError(f"{what} has no place for the question. Put {{{{question}}}} where it goes.")

    def fill(self, session: Session) -> tuple[str, dict[str, str], bytes | None]:
        messages = [{"role": message.role, "content": message.content} for message in session.messages]
        values: dict[str, Any] = {"question": session.messages[-1].content, "session_id": session.id}
        values |= {"messages": messages, "history": messages[:-1]}

        def text(match: re.Match[str]) -> str:
            value = values[match[1].lower()]
            return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)

        def encoded(match: re.Match[str]) -> str:
            return quote(text(match), safe="")

        def filled(node: Any) -> Any:
            if isinstance(node, str):
                return values[whole[1].lower()] if (whole := _SLOT.fullmatch(node)) else _SLOT.sub(text, node)
            if isinstance(node, dict):
                return {name: filled(value) for name, value in node.items()}
            return [filled(value) for value in node] if isinstance(node, list) else node

        body = None
        if self.json_body is not None:
            body = json.dumps(filled(self.json_body), ensure_ascii=False)
        elif self.text_body is not None:
            is_form = "urlencoded" in self.headers.get("Content-Type", "")
            body = _SLOT.sub(encoded if is_form else text, self.text_body)
        headers = {name: _SLOT.sub(encoded, value) for name, value in self.headers.items()}
        return _SLOT.sub(encoded, self.url), headers, None if body is None else body.encode()
