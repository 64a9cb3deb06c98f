"""The one place where secrets are recognised."""

import base64
import contextlib
import io
import itertools
import re
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from urllib.parse import unquote, urlsplit

from lladar_core import hide
from lladar_core.toolkit import REDACTED, hide_shape, read_text, redact

from . import patterns

_SECRET_PARAMETERS = ("code", "pwd", "session", "sid", "ticket", "sas", "hmac", "appid", "access")
_BEFORE_A_TOKEN = re.compile(r"(?:web)?hooks?(?:-test)?|tokens?|keys?|secrets?|auth|invite|share|t", re.IGNORECASE)


class Finder:
    def __init__(self) -> None:
        for shape in patterns.SHAPES:
            hide_shape(shape)

    def is_secret_name(self, name: str) -> bool:
        return patterns.SECRET_NAME.search(_separated(name)) is not None

    def find(self, value: object, name: str = "", *, strict: bool = False) -> Iterator[str]:
        if isinstance(value, Mapping):
            # The other common spelling of a field: {"name": "api_key", "value": "..."}.
            label = str(value.get("name") or value.get("key") or "") if "value" in value else ""
            for key, part in value.items():
                if not (label and key in ("name", "key")):
                    yield from self.find(part, label if label and key == "value" else str(key), strict=strict)
        elif isinstance(value, list | tuple):
            for part in value:
                yield from self.find(part, name, strict=strict)
        elif isinstance(value, str):
            yield from _parts(name, value) if self._is_secret(name, value, strict) else ()
            yield from (match["secret"] for shape in patterns.SHAPES for match in shape.finditer(value))
            if not strict:
                yield from self._embedded(name, value)

    def _is_secret(self, name: str, value: str, strict: bool) -> bool:
        if not value.strip() or patterns.NOT_A_VALUE.fullmatch(value.strip()) or "idempotency" in name.lower():
            return False
        if patterns.CERTAIN_NAME.fullmatch(_separated(name)):
            return True
        return self.is_secret_name(name) and not (strict and not patterns.RANDOM.fullmatch(value.rpartition(" ")[2]))

    def _embedded(self, name: str, text: str) -> Iterator[str]:
        """In a URL, a connection string or a command line."""
        if unescaped := patterns.RAW_PASSWORD.fullmatch(text):
            yield unescaped[1]
        for url in patterns.URL.findall(text):
            yield from self._in_url(url)
        for key, *values in patterns.ASSIGNMENT.findall(text):
            if self._is_secret("_pwd" if key.lower() == "pwd" else key, value := "".join(values), False):
                yield value

    def _in_url(self, url: str) -> Iterator[str]:
        try:
            parts = urlsplit(url)
        except ValueError:
            return
        user, password = unquote(parts.username or ""), unquote(parts.password or "")
        if password:
            yield from (password, parts.password or "", base64.b64encode(f"{user}:{password}".encode()).decode())
        if _looks_like_a_token(user):
            yield user
        segments = parts.path.split("/")
        for before, segment in itertools.pairwise(segments):
            placed = _BEFORE_A_TOKEN.fullmatch(before) and len(segment) >= 8 and not re.fullmatch("[a-z]{,11}", segment)
            if (placed or _looks_like_a_token(segment)) and not patterns.NOT_A_VALUE.fullmatch(unquote(segment)):
                yield from (segment, unquote(segment))
        for parameter in re.split("[&;]", f"{parts.query}&{parts.fragment}"):
            key, _, value = parameter.partition("=")
            named = self.is_secret_name(key) or (key.lower() in _SECRET_PARAMETERS and len(value) >= 8)
            if (named or _looks_like_a_token(value)) and not patterns.NOT_A_VALUE.fullmatch(unquote(value)):
                yield from (value, unquote(value))

    def hide_in(self, value: object, name: str = "") -> None:
        for secret in self.find(value, name):
            hide(secret)

    def hide_quoted(self, error: str) -> None:
        for match in patterns.NAMED_VALUE.finditer(error):
            hide(match["secret"])

    def hide_headers(self, headers: Mapping[str, str]) -> None:
        for name, value in headers.items():
            opaque = not patterns.HARMLESS_HEADER.fullmatch(name) and len(value) >= 16 and re.search(r"\d", value)
            self.hide_in(value, "secret" if opaque and not self.is_secret_name(name) else name)

    def hide_url(self, url: str) -> str:
        secrets = set(self._in_url(url))
        for secret in secrets:
            hide(secret)
        parts = urlsplit(url)
        path = "/".join(REDACTED if part and part in secrets else redact(part, "") for part in parts.path.split("/"))
        return f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}{path}"

    def settings_in(self, env_files: Iterable[Path]) -> list[str]:
        from dotenv import dotenv_values

        lines = set()
        for file in env_files:
            for name, value in dotenv_values(stream=io.StringIO(read_text(file)), interpolate=False).items():
                for secret in sorted(self.find(value, name), key=len, reverse=True):
                    value = value and value.replace(secret, "")
                if value and not self.is_secret_name(name):
                    lines.add(f"{name}={value}")
        return sorted(lines)


def _separated(name: str) -> str:
    return re.sub(r"(?<=[a-z])(?=[A-Z])", "_", name)


def _looks_like_a_token(text: str) -> bool:
    """Random characters change between letters, capitals and digits far more often than words and versions do."""
    runs = re.findall(r"[A-Za-z\d]{8,}", text)
    changes = sum(len(re.findall(r"[a-z][A-Z\d]|[A-Z]\d|\d[A-Za-z]", run)) for run in runs)
    is_uuid = re.fullmatch(r"[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}", text, re.IGNORECASE)
    return bool(is_uuid) or any(len(run) >= 24 for run in runs) or (len(text) >= 12 and changes >= 3)


def _parts(name: str, value: str) -> Iterator[str]:
    """The value, and the pieces of it that a server may echo on their own."""
    yield value
    if "cookie" in name.lower():
        cookies = (cookie.partition("=")[2].strip() for cookie in value.split(";"))
        yield from (cookie for cookie in cookies if len(cookie) >= 8)
    elif scheme := re.fullmatch(r"(bearer|basic|token|api-?key|key|bot) +(\S+)", value.strip(), re.IGNORECASE):
        yield scheme[2]
        with contextlib.suppress(ValueError):
            yield base64.b64decode(scheme[2], validate=True).decode().partition(":")[2]
