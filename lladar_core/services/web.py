from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Protocol

from ..errors import Blocked
from ..model import Session


@dataclass(frozen=True)
class WebRequest:
    """Its URL, headers and body may have the slots `{{question}}`, `{{messages}}`, `{{history}}`, `{{session_id}}`."""

    method: str
    url: str
    headers: Mapping[str, str] = field(default_factory=dict)
    json_body: Any = None
    text_body: str | None = None
    """An encoded form, unless the headers give another Content-Type."""


class WebResponse(Protocol):
    @property
    def status(self) -> int: ...

    @property
    def content_type(self) -> str: ...

    @property
    def text(self) -> str: ...

    @property
    def headers(self) -> Mapping[str, str]: ...

    @property
    def cause(self) -> str:
        """The status, the origin and the server's own message, redacted and cut short."""

    def require_success(self) -> None:
        """Raises `TransientError` for a status that is worth a retry, and `ItemError` for any other from 300 up."""


class Refused(Blocked):
    """A 401, or a 403 before any success."""

    def __init__(self, cause: str) -> None:
        super().__init__(f"The target denied access ({cause}). Check the credentials in --header or the request.")
        self.cause = cause


class Web(Protocol):
    """Makes HTTP requests, with the user's proxy and certificates. The caller sets the deadline."""

    def headers(self, lines: tuple[str, ...]) -> dict[str, str]:
        """From `--header` values: each `${NAME}` is filled in, and each credential hidden."""

    async def send(self, request: WebRequest, session: Session | None = None, *, check: bool = True) -> WebResponse:
        """The session fills the slots, and keeps the cookies. With `check`, a status of 300 or more is an error."""

    async def disconnect(self) -> None:
        """Call it when the target stops. A later request connects again."""
