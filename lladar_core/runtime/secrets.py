"""Removes credentials from everything that is printed or saved. The `Credentials` service finds them."""

import base64
import json
import re
from collections.abc import Callable
from typing import Any
from urllib.parse import quote, quote_plus

REDACTED = "[redacted]"
_SHORT = 8
_SHORTEST = 4
_hidden: tuple[str, ...] = ()
_shapes: tuple[re.Pattern[str], ...] = ()


def hide(value: str) -> None:
    """Have `redact` remove this value from now on, also where it is URL-, JSON- or Base64-encoded."""
    global _hidden
    value = value.strip().encode(errors="replace").decode()
    if len(value) >= _SHORTEST and value not in _hidden:
        forms = {value, quote(value, safe=""), quote_plus(value), json.dumps(value)[1:-1], repr(value)[1:-1]}
        forms |= {base64.b64encode(value.encode()).decode().rstrip("=")} if len(value) >= _SHORT else set()
        _hidden = tuple(sorted(forms.union(_hidden), key=len, reverse=True))


def hide_shape(pattern: re.Pattern[str]) -> None:
    """Have `redact` remove whatever the pattern's group `secret` matches."""
    global _shapes
    _shapes = (*_shapes, pattern) if pattern not in _shapes else _shapes


def hidden_in(text: str) -> list[str]:
    """For a process that leaves redaction to another, which must `hide` these first."""
    return [value for value in _hidden if value in text]


def redact(text: str, public: str | None = None) -> str:
    """Call it before any text is cut short.

    `public` is given for an agent's answer: the question, references and evidence. What occurs there is no secret,
    and neither is a short value in an answer, so that redaction changes no verdict.
    """

    def is_public(value: str) -> bool:
        return public is not None and (len(value) < _SHORT or _letters(value) in _letters(public))

    def without_secret(match: re.Match[str]) -> str:
        if public and _letters(match["secret"]) in _letters(public) and match[0].casefold() in public.casefold():
            return match[0]
        start, end = (edge - match.start() for edge in match.span("secret"))
        return match[0][:start] + REDACTED + match[0][end:]

    for value in _hidden:
        if value in text and not is_public(value):
            text = re.sub(_pattern(value), REDACTED, text, flags=re.ASCII)
    for shape in _shapes:
        text = shape.sub(without_secret, text)
    return text


def _pattern(value: str) -> str:
    """A weak password is also an ordinary word: it counts only whole, and a short one only where a value stands."""
    is_word = value.isalpha() and value.islower() and len(value) < 2 * _SHORT
    if is_word and len(value) < _SHORT:
        return rf"(?:(?<=[=:'\"])|(?<=: )|(?<=password )){value}\b"
    return rf"(?<![^\W_]){re.escape(value)}(?![^\W_])" if is_word or len(value) < _SHORT else re.escape(value)


def _letters(text: str) -> str:
    return re.sub(r"[\W_]+", "", text).casefold()


def map_text(value: Any, change: Callable[[str], str]) -> Any:
    """A JSON value, with every piece of text in it changed."""
    if isinstance(value, dict):
        return {change(str(name)): map_text(part, change) for name, part in value.items()}
    if isinstance(value, list | tuple):
        return [map_text(part, change) for part in value]
    return change(value) if isinstance(value, str) else value
