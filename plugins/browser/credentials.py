"""Knows the session's credentials, and spots them, or anything like one, in a response."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Mapping
from typing import Any
from urllib.parse import unquote

from lladar_core import hide
from lladar_core.toolkit import is_secret_name

from .fields import fields
from .places import Contents
from .traffic import Request, words

_SHORTEST = 8
# `token` alone is also a piece of a streamed answer, and `key` a name: those need a value that looks the part.
_CERTAIN = re.compile(
    r"(\w+ )*(passw(or)?d|secret|authorization|cookies?|credentials?|jwt|csrf|xsrf"
    r"|(api|access|secret|private) ?key|(access|refresh|id|auth|session|bearer|csrf|xsrf) ?token)"
)
_RANDOM = re.compile(r"(?=.*\d)(?=.*[A-Za-z])[\w.~+/=%:|-]{16,}", re.ASCII)
_IN_TEXT = re.compile(
    r"eyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]*|(?<=Bearer )(?=\S*\d)[\w.~+/=-]{16,}|-----BEGIN [A-Z ]*PRIVATE KEY-----[^-]*"
    r"|\b(?:sk-|AIza|ghp_|xox[bp]-)(?=[\w-]*\d)[\w-]{20,}",
    re.ASCII,
)


class Credentials:
    """Every value that it learns is also hidden from all that LLaDAR prints and saves."""

    def __init__(self) -> None:
        self._known: set[str] = set()

    def learn_request(self, request: Request) -> None:
        for name, value in fields(request):
            if isinstance(value, str) and not name.endswith("/") and _is_secret(name, value):
                self._learn(value.rpartition(" ")[2])

    def learn_cookies(self, cookies: Iterable[Mapping[str, Any]]) -> None:
        """A cookie may also hold a language or a name, which must not vanish from the answers."""
        for cookie in cookies:
            name, value = cookie["name"], cookie["value"]
            named = is_secret_name(name) or re.search(r"sess|sid", name, re.IGNORECASE)
            if cookie["httpOnly"] or named or _RANDOM.fullmatch(value):
                self._learn(value)

    def _learn(self, value: str) -> None:
        for form in (value, unquote(value).strip('"')):
            if len(form) >= _SHORTEST:
                self._known.add(form)
                hide(form)

    def found_in(self, text: str, contents: Contents) -> bool:
        """It looks at decoded and joined text too, since a stream may split a token across events."""
        texts = [text, *("".join(pieces) for pieces in contents.pieces.values())]
        suspects = [value for event in contents.events for value in _secret_fields("", event.data)]
        suspects += [match[0] for text in texts for match in _IN_TEXT.finditer(text)]
        for suspect in suspects:
            hide(suspect)
        return bool(suspects) or any(value in text for value in self._known for text in texts)


def _is_secret(name: str, value: str) -> bool:
    if _CERTAIN.fullmatch(" ".join(words(name))):
        return bool(value.strip())
    is_renewed = "idempotency" in name.lower()
    return is_secret_name(name) and not is_renewed and _RANDOM.fullmatch(value.rpartition(" ")[2]) is not None


def _secret_fields(name: str, value: Any) -> Iterator[str]:
    if isinstance(value, dict):
        for key, inner in value.items():
            yield from _secret_fields(key, inner)
    elif isinstance(value, list):
        for element in value:
            yield from _secret_fields(name, element)
    elif isinstance(value, str) and _is_secret(name, value):
        yield value
