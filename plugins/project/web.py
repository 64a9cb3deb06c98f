"""The adapter that talks to a service."""

from __future__ import annotations

import dataclasses
from typing import Any
from urllib.parse import quote, urlencode

from lladar_core import Blocked, Context, ItemError, Reply, Session
from lladar_core.services.replies import Body
from lladar_core.services.web import Refused, Web, WebRequest, WebResponse
from lladar_core.toolkit import redact

from .adapter import REPLY_ID, SESSION_ID, Adapter
from .learning import id_path, value_at
from .programs import Driver, Options
from .service import VARIABLE, Service
from .workspace import Workspace


class NeedsCredential(Blocked):
    pass


class WebDriver(Driver):
    def __init__(
        self, adapter: Adapter, workspace: Workspace, ctx: Context, options: Options, service: Service
    ) -> None:
        super().__init__(adapter, workspace, ctx, options)
        self._service, self._web = service, ctx.service(Web)
        self._paths = self.reader.paths(options.paths.answer or adapter.answer_path, *options.paths[1:])
        lines = (f"{name}: {value}" for name, value in service.headers(adapter).items())
        self._headers = self._web.headers((*lines, *options.header))

    async def ask(self, session: Session, message: str) -> Reply:
        adapter, state = self.adapter, session.state
        if adapter.open_path and "issued" not in state:
            state["issued"] = await self._open(adapter.open_path, session)
        # A service that issues its own ids would not know one of ours, so its first request goes without.
        if adapter.session_path and "issued" not in state:
            adapter = adapter.but(body=_without_id(adapter.body), form=_without_id(adapter.form))
        form = urlencode(adapter.form, safe="{}") if adapter.form else None
        method = adapter.method if adapter.body is None else "POST"
        response = state["response"] = await self._send(session, method, adapter.path or "/", adapter.body, form)
        if adapter.session_path and (issued := value_at(adapter.session_path, self._body(response))):
            state["issued"] = issued
        if adapter.reply_path:
            response = state["response"] = await self._fetch_reply(session, adapter.reply_path, response)
        return self.reader.read(response.text, response.content_type, self._paths, message)

    async def _fetch_reply(self, session: Session, path: str, receipt: WebResponse) -> WebResponse:
        if REPLY_ID in path:
            if not (issued := value_at(id_path(body := self._body(receipt), any_id=True), body)):
                raise ItemError(f"the reply has no id for GET {path}: {redact(receipt.text)[:200]}")
            path = path.replace(REPLY_ID, quote(issued, safe=""))
        return await self._send(session, "GET", path)

    async def _open(self, path: str, session: Session) -> str:
        response = await self._send(session, "POST", path, {})
        usual = id_path(body := self._body(response))
        if not (issued := value_at(self.adapter.session_path or usual, body) or value_at(usual, body)):
            raise ItemError(f"POST {path} opened no conversation: {redact(response.text)[:200]}")
        return issued

    async def _send(
        self, session: Session, method: str, path: str, body: Any = None, form: str | None = None
    ) -> WebResponse:
        known = dataclasses.replace(session, id=session.state.get("issued", session.id))
        try:
            return await self._web.send(
                WebRequest(method, self._service.address(path), self._headers, body, form), known
            )
        except Refused as refusal:
            names = " and ".join(VARIABLE.findall(" ".join(self.adapter.headers.values())))
            remedy = f"Put the right {names} in --env-file" if names else "Give one with --header 'Name: value'"
            raise NeedsCredential(
                f"The target denied access ({refusal.cause}). {self.adapter.name} needs a credential. {remedy}."
            ) from None

    def _body(self, response: WebResponse) -> Body:
        return self.reader.split(response.text, response.content_type)

    async def stop(self) -> None:
        await self._web.disconnect()


def _without_id(fields: Any) -> Any:
    if not isinstance(fields, dict):
        return fields
    return {name: value for name, value in fields.items() if value != SESSION_ID or "user" in name.lower()}
