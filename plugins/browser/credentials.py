"""Knows the session's credentials, and spots them, or anything like one, in a response."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping
from typing import Any
from urllib.parse import unquote

from lladar_core import hide
from lladar_core.services.credentials import Credentials

from .fields import fields
from .places import Contents
from .traffic import Request

_SHORTEST = 8


class SessionSecrets:
    """Every value that it learns is also hidden from all that LLaDAR prints and saves."""

    def __init__(self, credentials: Credentials) -> None:
        self._credentials = credentials
        self._known: set[str] = set()

    def learn_request(self, request: Request) -> None:
        for name, value in fields(request):
            if isinstance(value, str) and not name.endswith("/"):
                for secret in self._credentials.find(value, name, strict=True):
                    self._learn(secret)

    def learn_cookies(self, cookies: Iterable[Mapping[str, Any]]) -> None:
        """A cookie may also hold a language or a name, which must not vanish from the answers."""
        for cookie in cookies:
            name, value = cookie["name"], cookie["value"]
            named = self._credentials.is_secret_name(name) or re.search(r"sess|sid", name, re.IGNORECASE)
            if cookie["httpOnly"] or named or any(self._credentials.find(value, "token", strict=True)):
                self._learn(value)

    def _learn(self, value: str) -> None:
        for form in (value, unquote(value).strip('"')):
            if len(form) >= _SHORTEST:
                self._known.add(form)
                hide(form)

    def found_in(self, text: str, contents: Contents) -> bool:
        """It looks at decoded and joined text too, since a stream may split a token across events."""
        texts = [text, *("".join(pieces) for pieces in contents.pieces.values())]
        suspects = list(self._credentials.find([texts, [event.data for event in contents.events]], strict=True))
        for suspect in suspects:
            hide(suspect)
        return bool(suspects) or any(value in text for value in self._known for text in texts)
