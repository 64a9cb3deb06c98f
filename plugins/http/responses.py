"""A response, and the host's kind of error for each status."""

from __future__ import annotations

import contextlib
import json
from collections.abc import Mapping
from dataclasses import dataclass

from lladar_core import ItemError
from lladar_core.toolkit import redact, transient_error


@dataclass(slots=True)
class Response:
    origin: str
    status: int
    headers: Mapping[str, str]
    text: str

    @property
    def content_type(self) -> str:
        return self.headers.get("Content-Type", "").partition(";")[0].strip().lower()

    @property
    def cause(self) -> str:
        text = self.text
        with contextlib.suppress(ValueError, KeyError, TypeError, RecursionError):
            error = json.loads(text)["error"]
            text = str(error["message"]) if isinstance(error, dict) else error if isinstance(error, str) else text
        return f"HTTP {self.status} from {self.origin}: {' '.join(redact(text[:100_000]).split())[:300]}".rstrip(": ")

    def require_success(self) -> None:
        if self.status >= 400 and (error := transient_error(self.status, self.cause, self.headers)):
            raise error
        if 300 <= self.status < 400:
            raise ItemError(f"{self.cause} (a redirect, which is not followed: give the final URL)")
        if self.status >= 400:
            raise ItemError(self.cause)
