"""Reads a request that was saved with a browser's "Copy as cURL". Nothing in it is executed."""

from __future__ import annotations

import base64
import contextlib
import re
import shlex
from pathlib import Path
from urllib.parse import quote

from lladar_core import LladarError, hide
from lladar_core.services.web import WebRequest
from lladar_core.toolkit import read_text

from .slots import parse_json_template
from .web import parse_headers

_BODY_FLAGS = ("-d", "--data", "--data-raw", "--data-binary", "--data-ascii", "--json")
_HEADER_FLAGS = {"-b": "Cookie", "--cookie": "Cookie", "-A": "User-Agent", "--user-agent": "User-Agent"}
_HEADER_FLAGS |= {"-e": "Referer", "--referer": "Referer"}
_SWITCHES = re.compile(r"-[sSLNivgG]+|--(compressed|silent|location|no-buffer|include|verbose|globoff|get|http[\d.]+)")
# The client works these out for the request that it really sends.
_STALE_HEADERS = ("Content-Length", "Accept-Encoding", "Connection", "Host", "Te")
_BYTES = re.compile(r"\\\\|(?:\\x[89a-f][0-9a-f])+", re.IGNORECASE)
_QUOTED = re.compile(r"""\$'((?:[^'\\]|\\.)*)'|'[^']*'|"(?:[^"\\]|\\.)*"|(\\\n)|\\.""", re.DOTALL)


def _words(text: str) -> list[str]:
    if '^"' in text or "^\n" in text:  # copied for cmd.exe
        text = re.sub(r"\^(.)", lambda match: "" if match[1] == "\n" else match[1], text, flags=re.DOTALL)

    def plain(match: re.Match[str]) -> str:
        if match[1] is not None:  # bash's $'...', which shlex does not know
            return shlex.quote(_unescaped(match[1]))
        return " " if match[2] else match[0]

    return shlex.split(_QUOTED.sub(plain, text))


def _characters(match: re.Match[str]) -> str:
    """To bash, each `\\x` is one byte of UTF-8."""
    with contextlib.suppress(ValueError):
        return bytes.fromhex(match[0].replace("\\x", "")).decode()
    return match[0]


def _unescaped(text: str) -> str:
    """Firefox writes a character beyond U+FFFF as two `\\u` halves, and one below U+0100 as `\\x`."""
    text = _BYTES.sub(_characters, text).encode("latin-1", "backslashreplace").decode("unicode_escape")
    return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")


def read_curl(path: Path) -> WebRequest:
    try:
        words = _words(read_text(path))
    except ValueError as error:
        raise LladarError(f"{path}: not a complete command: {error}. Copy it again, as cURL for bash.") from None
    if not words or words[0].removesuffix(".exe") != "curl":
        raise LladarError(f"{path}: it does not begin with `curl`. Save the request with Copy as cURL.")
    url, method, lines, bodies = "", "", list[str](), list[str]()
    rest = iter(words[1:])
    for word in rest:
        if not word.startswith("-"):
            url = word
        elif not _SWITCHES.fullmatch(word):
            value = next(rest, "")
            if word in ("-H", "--header"):
                lines += [value] if ":" in value else []
            elif word in _HEADER_FLAGS:
                lines.append(f"{_HEADER_FLAGS[word]}: {value}")
            elif word in _BODY_FLAGS:
                bodies.append(value)
            elif word == "--data-urlencode":
                bodies.append(quote(value, safe="={}"))
            elif word in ("-u", "--user"):
                hide(value.partition(":")[2])
                lines.append(f"Authorization: Basic {base64.b64encode(value.encode()).decode()}")
            elif word in ("-X", "--request"):
                method = value.upper()
            elif word == "--url":
                url = value
            else:
                raise LladarError(f"{path}: the curl option {word.partition('=')[0]} is not supported. Remove it.")
    headers = {name: value for name, value in parse_headers(lines).items() if name not in _STALE_HEADERS}
    body = "&".join(bodies)
    switches = {word for word in words if _SWITCHES.fullmatch(word)}
    letters = "".join(word for word in switches if not word.startswith("--"))
    if "g" not in letters and "--globoff" not in switches:  # Brackets and braces are curl's patterns, unless escaped.
        url = re.sub(r"\\([\[\]{}])", r"\1", url)
    if body and ("G" in letters or "--get" in switches):
        url, body = f"{url}{'&' if '?' in url else '?'}{body}", ""
    if not body:
        return WebRequest(method or "GET", url, headers)
    if "json" in headers.get("Content-Type", "") or re.match(r'\s*(\{\s*"|\[)', body):
        return WebRequest(method or "POST", url, headers, parse_json_template(body, f"{path}: the body"))
    return WebRequest(method or "POST", url, headers, text_body=body)
