"""What a page sends and receives. It holds credentials, so it stays in memory and out of every `repr`."""

from __future__ import annotations

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from email.message import Message
from typing import Literal
from urllib.parse import urlsplit

from lladar_core.toolkit import redact

MAX_CAPTURED_BYTES = 2**20
State = Literal["open", "closed", "cut", "oversized", "redirected"]


def origin(url: str) -> str:
    parts = urlsplit(url)
    return f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}"


def address(url: str) -> str:
    """A URL that is fit to show and save: without its user, query and fragment."""
    return redact(origin(url) + urlsplit(url).path)


def words(name: str) -> list[str]:
    """The lower-case words of a name, however it is spelt: `chatId`, `chat_id` or `X-Chat-ID`."""
    return re.findall(r"[a-z]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).lower())


@dataclass(frozen=True, repr=False)
class Request:
    method: str
    url: str
    headers: Mapping[str, str] = field(default_factory=dict)
    """Those that the page set, in lower case. The browser adds cookies and the rest."""
    body: str = ""
    credentials: str = "same-origin"

    @property
    def endpoint(self) -> str:
        return f"{self.method} {address(self.url)}"


@dataclass(frozen=True, repr=False)
class Response:
    status: int = 0
    content_type: str = ""
    content: bytes = b""
    state: State = "closed"

    @property
    def media_type(self) -> str:
        return self.content_type.partition(";")[0].strip().lower()

    @property
    def is_text(self) -> bool:
        return re.search(r"^text/|json|^$", self.media_type) is not None

    @property
    def text(self) -> str:
        header = Message()
        header["Content-Type"] = self.content_type
        try:
            text = self.content.decode(header.get_content_charset("utf-8"), errors="replace")
        except LookupError:
            text = self.content.decode(errors="replace")
        return text.removeprefix("\ufeff")


@dataclass(frozen=True, repr=False, eq=False)
class Exchange:
    request: Request
    response: Response
    sender: str = ""
    """The origin of the page or frame that sent the request."""
