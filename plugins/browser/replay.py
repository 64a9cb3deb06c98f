"""Puts a question to the site by replaying the recipe, and hands back a response that is known to be complete."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Protocol
from urllib.parse import unquote

from lladar_core import Blocked, Context
from lladar_core.services.credentials import Credentials
from lladar_core.services.replies import ReplyReader

from .calibration import Calibration
from .credentials import SessionSecrets
from .fields import rewrite
from .outcomes import complete_contents, require_success
from .places import Contents
from .traffic import Request, Response

_SHORTEST_TOKEN = 16


class Browser(Protocol):
    async def cookies(self, url: str) -> Sequence[Mapping[str, Any]]: ...

    async def fetch(self, request: Request, sender: str) -> Response: ...


@dataclass(frozen=True, repr=False)
class Received:
    question: str
    response: Response
    contents: Contents
    has_credential: bool


class Site:
    def __init__(self, ctx: Context, browser: Browser, calibration: Calibration) -> None:
        self._browser = browser
        self._calibration = calibration
        self._recipe = calibration.recipe
        self._reader = ctx.service(ReplyReader)
        self._credentials = SessionSecrets(ctx.service(Credentials))
        self._conversations = set(self._recipe.conversation)
        self._copied_cookies: dict[str, str] = {}
        self.isolated = self._recipe.isolated
        self.requests = 0

    @property
    def renews_conversation(self) -> bool:
        return bool(self._recipe.conversation) and self._recipe.isolated

    async def calibrated(self) -> Received:
        """Take in the session's credentials, and check the calibration's response like any other."""
        for step in self._recipe.steps:
            self._credentials.learn_request(step.request)
            cookies = await self._cookies(step.request)
            self._copied_cookies |= {value: name for name, value in cookies.items() if len(value) >= _SHORTEST_TOKEN}
        require_success(self._calibration.response)
        return self._received(self._recipe.question, self._calibration.response)

    async def ask(self, question: str) -> Received:
        ids = self._recipe.new_ids()
        for step in self._recipe.steps:
            response = await self._send(self._recipe.request(step, question, ids))
            for old, issued in step.issues.items():
                if (new := issued.read(response.text)) is None:
                    raise Blocked(f"{step.request.endpoint} no longer gives an id. Run again to sign in anew.")
                ids[old] = new
                if old in self._recipe.conversation:
                    self.isolated = self.isolated and new not in self._conversations
                    self._conversations.add(new)
        return self._received(question, response)

    async def _send(self, request: Request) -> Response:
        # A page copies its CSRF cookie into a header, and the site may replace that cookie with each response.
        cookies = await self._cookies(request)
        current = {old: cookies[name] for old, name in self._copied_cookies.items() if name in cookies}
        self.requests += 1
        response = await self._browser.fetch(_with_tokens(request, current), self._recipe.sender)
        await self._cookies(request)
        require_success(response)
        return response

    async def _cookies(self, request: Request) -> dict[str, str]:
        cookies = await self._browser.cookies(request.url)
        self._credentials.learn_cookies(cookies)
        return {cookie["name"]: unquote(cookie["value"]) for cookie in cookies}

    def _received(self, question: str, response: Response) -> Received:
        contents = complete_contents(self._reader, response, question, self._calibration.response)
        return Received(question, response, contents, self._credentials.found_in(response.text, contents))


def _with_tokens(request: Request, current: Mapping[str, str]) -> Request:
    return rewrite(request, lambda _, value: current.get(value, value) if isinstance(value, str) else value)
