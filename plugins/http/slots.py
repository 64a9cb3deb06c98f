"""Fills in a request. A question is put in as data, encoded for the place where it stands."""

from __future__ import annotations

import json
import re
from typing import Any
from urllib.parse import quote

from lladar_core import LladarError, Session
from lladar_core.services.web import WebRequest

_NAMES = ("question", "messages", "history", "session_id")
_SLOT = re.compile(r"(?:\{\{|%7B%7B)\s*(question|messages|history|session_id)\s*(?:\}\}|%7D%7D)", re.IGNORECASE)
# A JSON string, which is kept as it is, or a slot that stands outside any.
_BARE_SLOT = re.compile(r'"(?:[^"\\]|\\.)*"|(\{\{\s*\w+\s*\}\})')
_JSON = json.JSONEncoder(ensure_ascii=False)
FORM = "application/x-www-form-urlencoded"


def parse_json_template(text: str, what: str) -> Any:
    try:
        return json.loads(_BARE_SLOT.sub(lambda match: f'"{match[1]}"' if match[1] else match[0], text))
    except (ValueError, RecursionError) as error:
        raise LladarError(f'{what} is not valid JSON ({error}). Write it like {{"q": "{{{{question}}}}"}}.') from None


def require_question(request: WebRequest, what: str) -> None:
    text = " ".join([request.url, json.dumps(request.json_body), request.text_body or ""])
    if unknown := [name for name in re.findall(r"\{\{\s*(\w+)\s*\}\}", text) if name not in _NAMES]:
        raise LladarError(f"{what} uses {{{{{unknown[0]}}}}}. Only {', '.join(_NAMES)} can be filled in.")
    if not {name.lower() for name in _SLOT.findall(text)} & {"question", "messages"}:
        raise LladarError(f"{what} has no place for the question. Put {{{{question}}}} where it goes.")


def filled(request: WebRequest, session: Session | None) -> tuple[str, dict[str, str], bytes | None]:
    """The URL, headers and body to send. Without a session, nothing is a slot."""
    headers = {name.title(): _in_url(line, session) for name, line in request.headers.items()}
    body = None
    if request.json_body is not None:
        headers.setdefault("Content-Type", "application/json")
        body = _JSON.encode(_in_json(request.json_body, session) if session else request.json_body)
    elif request.text_body is not None:
        is_form = "urlencoded" in headers.setdefault("Content-Type", FORM)
        body = (_in_url if is_form else _in_text)(request.text_body, session)
    # Half of a surrogate pair cannot be UTF-8, and goes as JSON's escape.
    return _in_url(request.url, session), headers, None if body is None else body.encode(errors="backslashreplace")


def _value(slot: re.Match[str], session: Session) -> Any:
    if (name := slot[1].lower()) == "session_id":
        return session.id
    if name == "question":
        return session.messages[-1].content
    messages = session.messages if name == "messages" else session.messages[:-1]
    return [{"role": message.role, "content": message.content} for message in messages]


def _text(slot: re.Match[str], session: Session) -> str:
    return found if isinstance(found := _value(slot, session), str) else _JSON.encode(found)


def _in_text(text: str, session: Session | None) -> str:
    return _SLOT.sub(lambda slot: _text(slot, session), text) if session else text


def _in_url(text: str, session: Session | None) -> str:
    return _SLOT.sub(lambda slot: quote(_text(slot, session), safe=""), text) if session else text


def _in_json(node: Any, session: Session) -> Any:
    if isinstance(node, str):
        return _value(whole, session) if (whole := _SLOT.fullmatch(node)) else _in_text(node, session)
    if isinstance(node, dict):
        return {name: _in_json(inner, session) for name, inner in node.items()}
    return [_in_json(inner, session) for inner in node] if isinstance(node, list) else node
