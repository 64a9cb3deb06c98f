"""Sends one request, and turns each way that it can fail into the host's kinds of error."""

from __future__ import annotations

import json
import urllib.request
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from http.cookies import SimpleCookie
from urllib.parse import urlsplit

import aiohttp

from lladar_core import ItemError, TransientError
from lladar_core.toolkit import retry_after

from .requests import origin

MAX_REPLY_BYTES = 2**24
_TRANSIENT_STATUSES = {408, 429, 500, 502, 503, 504, 529}


@dataclass(frozen=True, slots=True)
class Response:
    url: str
    status: int
    content_type: str
    text: str
    retry_after: str | None
    cookies: SimpleCookie

    @property
    def cause(self) -> str:
        return f"HTTP {self.status} from {origin(self.url)}: {self.message}".rstrip(": ")

    @property
    def message(self) -> str:
        try:
            error = json.loads(self.text)["error"]
            text = str(error["message"] if isinstance(error, dict) else error)
        except (ValueError, KeyError, TypeError, RecursionError):
            text = self.text
        return " ".join(text.split())[:300]

    def require_success(self) -> None:
        if self.status in _TRANSIENT_STATUSES:
            raise TransientError(self.cause, retry_after(self.retry_after))
        if 300 <= self.status < 400:
            raise ItemError(f"{self.cause} (a redirect, which is not followed: give the final URL)")
        if self.status >= 400:
            raise ItemError(self.cause)


@cache
def _proxy_for(url_origin: str) -> str | None:
    # aiohttp's own trust_env looks this up on a thread for every request, and sends .netrc passwords too.
    parts = urlsplit(url_origin)
    local = parts.hostname in ("localhost", "127.0.0.1", "::1")
    return None if local or urllib.request.proxy_bypass(parts.netloc) else urllib.request.getproxies().get(parts.scheme)


class Client:
    """Connections are shared; cookies are not kept. The host sets the deadline."""

    def __init__(self) -> None:
        self._session: aiohttp.ClientSession | None = None

    async def send(self, method: str, url: str, headers: Mapping[str, str], body: bytes | None) -> Response:
        if self._session is None:
            self._session = aiohttp.ClientSession(
                connector=aiohttp.TCPConnector(limit=0),
                cookie_jar=aiohttp.DummyCookieJar(),
                timeout=aiohttp.ClientTimeout(),
            )
        place = origin(url)
        try:
            async with self._session.request(
                method, url, headers=headers, data=body, allow_redirects=False, proxy=_proxy_for(place)
            ) as response:
                content = bytearray()
                while piece := await response.content.readany():
                    content += piece
                    if len(content) > MAX_REPLY_BYTES:
                        raise ItemError(f"the reply is over the limit of {MAX_REPLY_BYTES >> 20} MiB")
                text = content.decode(response.charset or "utf-8", errors="replace").removeprefix("\ufeff")
                wait = response.headers.get("Retry-After")
                return Response(url, response.status, response.content_type, text, wait, response.cookies)
        except aiohttp.ClientPayloadError:
            raise ItemError(f"the reply from {place} was cut off before its end") from None
        except aiohttp.ClientConnectionError as error:
            raise TransientError(f"the connection to {place} failed: {error}") from None
        except aiohttp.ClientError as error:
            raise ItemError(f"{place} did not answer in HTTP ({type(error).__name__})") from None

    async def close(self) -> None:
        if self._session:
            await self._session.close()
