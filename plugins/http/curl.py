"""Reads a request that was saved with a browser's "Copy as cURL". Nothing in it is executed."""

from __future__ import annotations

import base64
import re
import shlex
from pathlib import Path
from urllib.parse import parse_qsl, quote

from lladar_core import LladarError, hide
from lladar_core.toolkit import read_text

from .requests import Template, checked_url, hide_fields, parse_headers, parse_json_template

_BODY_FLAGS = ("-d", "--data", "--data-raw", "--data-binary", "--data-ascii", "--json")
_HEADER_FLAGS = {"-b": "Cookie", "--cookie": "Cookie", "-A": "User-Agent", "--user-agent": "User-Agent"}
_HEADER_FLAGS |= {"-e": "Referer", "--referer": "Referer"}
_SWITCHES = re.compile(r"-[sSLNivgG]+|--(compressed|silent|location|no-buffer|include|verbose|globoff|get|http[\d.]+)")
# The client works these out for the request that it really sends.
_STALE_HEADERS = ("Content-Length", "Accept-Encoding", "Connection", "Host", "Te")
_QUOTED = re.compile(r"""\$'((?:[^'\\]|\\.)*)'|'[^']*'|"(?:[^"\\]|\\.)*"|(\\\n)|\\.""", re.DOTALL)


def _words(text: str) -> list[str]:
    if '^"' in text or "^\n" in text:  # copied for cmd.exe
        text = re.sub(r"\^(.)", lambda match: "" if match[1] == "\n" else match[1], text, flags=re.DOTALL)

    def plain(match: re.Match[str]) -> str:
        if match[1] is not None:  # bash's $'...', which shlex does not know
            return shlex.quote(match[1].encode("latin-1", "backslashreplace").decode("unicode_escape"))
        return " " if match[2] else match[0]

    return shlex.split(_QUOTED.sub(plain, text))


def read_curl(path: Path) -> Template:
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
    if body and {"-G", "--get"} & set(words):
        url, body = f"{url}{'&' if '?' in url else '?'}{body}", ""
    url = checked_url(url, f"{path}: the address")
    if not body:
        return Template(method or "GET", url, headers)
    if "json" in headers.get("Content-Type", "") or re.match(r'\s*(\{\s*"|\[)', body):
        template = parse_json_template(body, f"{path}: the body")
        return Template(method or "POST", url, {"Content-Type": "application/json"} | headers, template)
    hide_fields(parse_qsl(body))
    return Template(method or "POST", url, {"Content-Type": "application/x-www-form-urlencoded"} | headers, None, body)
