"""How an address is reached: its exact URL, its proxy, and the certificates that are trusted."""

from __future__ import annotations

import base64
import ssl
import string
import urllib.request
from collections.abc import Mapping
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple
from urllib.parse import quote, unquote, urlsplit

from yarl import URL

from lladar_core import LladarError

_BUNDLES = ("SSL_CERT_FILE", "REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE", "SSL_CERT_DIR")


class Address(NamedTuple):
    url: URL
    origin: str
    authorization: str | None
    """For a user and password in the URL."""


@lru_cache(64)
def address_of(url: str) -> Address:
    """The path and the query go as they were written: a signed URL allows no tidying."""
    parts = urlsplit(url)
    user, _, host = parts.netloc.rpartition("@")
    origin = f"{parts.scheme}://{host}"
    rest = quote(parts.path + (parts.query and f"?{parts.query}"), safe=string.punctuation)
    basic = base64.b64encode(unquote(user if ":" in user else f"{user}:").encode()).decode()
    return Address(URL(f"{URL(origin)}{rest}", encoded=True), origin, f"Basic {basic}" if user else None)


def proxy_for(origin: str, environment: Mapping[str, str]) -> str | None:
    # aiohttp's own trust_env looks this up on a thread for every request, and sends .netrc passwords too.
    parts = urlsplit(origin)
    if parts.hostname in ("localhost", "127.0.0.1", "::1"):
        return None
    named = sorted(name for name in environment if name.lower().endswith("_proxy"))  # Lower case comes last, and wins.
    proxies = urllib.request.getproxies() | {name.lower().removesuffix("_proxy"): environment[name] for name in named}
    bypassed = urllib.request.proxy_bypass_environment(parts.netloc, proxies)  # type: ignore[attr-defined]
    if bypassed or urllib.request.proxy_bypass(parts.netloc) or not (proxy := proxies.get(parts.scheme)):
        return None
    return proxy if "://" in proxy else f"http://{proxy}"


def certificates(environment: Mapping[str, str]) -> ssl.SSLContext | bool:
    """The system's, and those that the usual variables name."""
    if not (names := [name for name in _BUNDLES if environment.get(name)]):
        return True
    context = ssl.create_default_context()
    for name in names:
        path = Path(environment[name]).expanduser()
        try:
            context.load_verify_locations(*((None, path) if path.is_dir() or name.endswith("DIR") else (path,)))
        except OSError as error:
            raise LladarError(f"{name}: cannot read certificates from {path} ({error}). Name a PEM file.") from None
    return context
