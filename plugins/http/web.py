"""The `Web` service: sends one request, and turns each way that it can fail into the host's kinds of error."""

from __future__ import annotations

import asyncio
import contextlib
import re
from collections.abc import Iterable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from lladar_core import Blocked, Context, ItemError, LladarError, Session, TransientError, hide
from lladar_core.services.credentials import Credentials
from lladar_core.services.web import Refused, WebRequest

from .responses import Response
from .routes import Address, address_of, certificates, proxy_for
from .slots import filled

if TYPE_CHECKING:
    import aiohttp

MAX_REPLY_BYTES = 2**24
MAX_HEADER_BYTES = 2**17
_LAST_EVENTS = (b"data: [DONE]\n\n", b"data: [DONE]\r\n\r\n", b"data:[DONE]\n\n")
_LINGER_SECONDS = 5
_NO_DEADLINE = contextlib.nullcontext()
_VARIABLE = re.compile(r"\$\{(\w+)\}")
_HEADER_NAME = re.compile(r"[\w!#$%&'*+.^`|~-]+")


def parse_headers(lines: Iterable[str]) -> dict[str, str]:
    headers = {}
    for line in lines:
        name, colon, value = line.partition(":")
        if not colon or not _HEADER_NAME.fullmatch(name.strip()) or re.search(r"[\r\n]", value):
            raise LladarError("A header is not one line of the form 'Name: value'. Correct it and try again.")
        headers[name.strip().title()] = value.strip()
    return headers


@dataclass
class Sender:
    """Connections are shared. Cookies are not: each session keeps its own."""

    ctx: Context

    def __post_init__(self) -> None:
        self._client: aiohttp.ClientSession | None = None
        self._routes: dict[str, dict[str, Any]] = {}
        self._accepted: set[str] = set()

    def headers(self, lines: tuple[str, ...]) -> dict[str, str]:
        def value_of(match: re.Match[str]) -> str:
            if match[1] not in self.ctx.env:
                raise LladarError(f"A header uses ${{{match[1]}}}, which is not set. Set it, or put it in .env.")
            hide(self.ctx.env[match[1]])
            return self.ctx.env[match[1]].strip()

        headers = parse_headers(_VARIABLE.sub(value_of, line) for line in lines)
        self.ctx.service(Credentials).hide_headers(headers)
        return headers

    async def send(self, request: WebRequest, session: Session | None = None, *, check: bool = True) -> Response:
        url, headers, body = filled(request, session)
        address = address_of(url)
        if address.authorization:
            headers.setdefault("Authorization", address.authorization)
        cookies: dict[str, str] = session.state.setdefault("cookies", {}) if session else {}
        if cookies:
            given = dict(part.strip().partition("=")[::2] for part in headers.get("Cookie", "").split(";") if part)
            headers["Cookie"] = "; ".join(f"{name}={value}" for name, value in (given | cookies).items())
        response = await self._exchange(request.method, address, headers, body, cookies)
        if response.status == 407:
            raise _proxy_refused(address, 407)
        if response.status < 300:
            self._accepted.add(address.origin)
        elif check:
            # Once questions have got through, a 403 is more likely a filter's view of this one.
            if response.status == 401 or (response.status == 403 and address.origin not in self._accepted):
                raise Refused(response.cause)
            response.require_success()
        return response

    def _route(self, origin: str) -> dict[str, Any]:
        if origin not in self._routes:
            proxy = proxy_for(origin, self.ctx.env)
            self.ctx.service(Credentials).hide_in(proxy)
            self._routes[origin] = {"proxy": proxy, "ssl": origin.startswith("http:") or certificates(self.ctx.env)}
        return self._routes[origin]

    async def _exchange(
        self, method: str, address: Address, headers: dict[str, str], body: bytes | None, cookies: dict[str, str]
    ) -> Response:
        import aiohttp

        self._client = self._client or aiohttp.ClientSession(
            connector=aiohttp.TCPConnector(limit=0),
            cookie_jar=aiohttp.DummyCookieJar(),
            timeout=aiohttp.ClientTimeout(),
            max_line_size=MAX_HEADER_BYTES,
            max_field_size=MAX_HEADER_BYTES,
        )
        origin = address.origin
        try:
            async with self._client.request(
                method, address.url, headers=headers, data=body, allow_redirects=False, **self._route(origin)
            ) as response:
                if "Set-Cookie" in response.headers:
                    cookies.update((name, morsel.coded_value) for name, morsel in response.cookies.items())
                return Response(origin, response.status, response.headers, await _text_of(response))
        except aiohttp.ClientHttpProxyError as error:
            if error.status < 500:
                raise _proxy_refused(address, error.status) from None
            raise TransientError(f"the proxy could not reach {origin} (HTTP {error.status})") from None
        except aiohttp.ClientConnectorCertificateError as error:
            raise Blocked(
                f"The certificate of {origin} is not trusted: {error.certificate_error}. "
                "For a private authority, set SSL_CERT_FILE to its PEM file."
            ) from None
        except aiohttp.ClientPayloadError:
            raise ItemError(f"the reply from {origin} was cut off before its end") from None
        except aiohttp.ClientConnectionError as error:
            way = " through the proxy" if self._route(origin)["proxy"] else ""
            raise TransientError(f"the connection to {origin}{way} failed: {error}") from None
        except aiohttp.ClientError as error:
            if "Got more than" in str(error):
                raise ItemError(f"a header from {origin} is over the limit of {MAX_HEADER_BYTES >> 10} KiB") from None
            raise ItemError(f"{origin} did not answer in HTTP ({type(error).__name__})") from None

    async def disconnect(self) -> None:
        client, self._client = self._client, None
        if client:
            await client.close()

    def close(self) -> None:
        if self._client:
            self.ctx.loop.wait(self.disconnect(), cleanup=True)


async def _text_of(response: aiohttp.ClientResponse) -> str:
    content = bytearray(response.content.read_nowait())
    while not response.content.at_eof():
        try:
            # Some servers say that they have finished, and leave the connection open.
            async with asyncio.timeout(_LINGER_SECONDS) if content.endswith(_LAST_EVENTS) else _NO_DEADLINE:
                content += await response.content.readany()
        except TimeoutError:
            if content.endswith(_LAST_EVENTS):
                break
            raise
        if len(content) > MAX_REPLY_BYTES:
            raise ItemError(f"the reply is over the limit of {MAX_REPLY_BYTES >> 20} MiB; it may never end")
    charset = "charset" in response.headers.get("Content-Type", "").lower() and response.get_encoding()
    return content.decode(charset or "utf-8", errors="replace").removeprefix("\ufeff")


def _proxy_refused(address: Address, status: int) -> Blocked:
    variable = f"{address.url.scheme.upper()}_PROXY"
    remedy = f"Put a user and password in {variable}" if status == 407 else "Ask to have it allowed"
    return Blocked(f"The proxy refused {address.origin} (HTTP {status}). {remedy}, or add the host to NO_PROXY.")
