"""A project's web service: one that we start on a free loopback port, or the user's own that is running already."""

from __future__ import annotations

import asyncio
import contextlib
import re
import secrets
import socket
from urllib.parse import urlsplit

from lladar_core import Context, ItemError, NeedsChoice, hide
from lladar_core.services.children import Child, Children
from lladar_core.services.web import Web, WebRequest, WebResponse

from .adapter import PYTHON, Adapter
from .workspace import Workspace

VARIABLE = re.compile(r"\$\{(\w+)\}")
_POLL_SECONDS = 0.05
_LOOK_SECONDS = 10


class StartFailed(ItemError):
    pass


class Service:
    def __init__(self, workspace: Workspace, ctx: Context, running_url: str | None, patience: float) -> None:
        self._workspace, self._ctx, self._patience = workspace, ctx, patience
        self.is_ours = running_url is None
        self.url = (running_url or "").rstrip("/")
        self.child: Child | None = None
        self.announces = True
        self._started_as: object = None

    def address(self, path: str) -> str:
        """The user's URL may already end with the prefix that the route begins with."""
        prefix = urlsplit(self.url).path
        return self.url + (path.removeprefix(prefix) if path.startswith(f"{prefix}/") else path)

    def headers(self, adapter: Adapter) -> dict[str, str]:
        """The adapter's headers with their variables filled in. One whose variable has no value is left out."""
        values = {name: self._credential(name) for text in adapter.headers.values() for name in VARIABLE.findall(text)}
        known = {name: text for name, text in adapter.headers.items() if all(map(values.get, VARIABLE.findall(text)))}
        return {name: VARIABLE.sub(lambda variable: values[variable[1]], text) for name, text in known.items()}

    def _credential(self, name: str) -> str:
        """From the environment, else from the source. A service that we start can be given a new one."""
        workspace = self._workspace
        value = workspace.variables.get(name) or workspace.written_secret(name)
        if value := value or (secrets.token_hex(16) if self.is_ours else ""):
            hide(value)
            workspace.variables[name] = value
        return value

    async def start(self, adapter: Adapter) -> None:
        """Does nothing if the same service is up already."""
        if self.is_ours and not adapter.can_start:
            raise NeedsChoice(
                f"Nothing says how to start the service for {adapter.name}. Start it, and give --service-url."
            )
        self.headers(adapter)  # Any credential that this makes up must be in the service's environment.
        recipe = (adapter.folder, [*adapter.command], adapter.app, dict(adapter.files), dict(self._workspace.variables))
        if not self.is_ours or (self._started_as == recipe and not self.has_ended):
            return
        await self.stop()
        with socket.create_server(("127.0.0.1", 0)) as finder:
            port = str(finder.getsockname()[1])
        self.url = f"http://127.0.0.1:{port}"
        command = [word.replace("{{port}}", port) for word in adapter.command or (PYTHON, adapter.app or "")]
        variables = {"HOST": "127.0.0.1", "PORT": port, "LLADAR_PORT": port}
        if self.announces:
            self._ctx.emit(f"Starting {adapter.app or ' '.join(command).replace(PYTHON, 'python')} on {self.url}")
        program = self._workspace.program(command, adapter.folder, "serve", variables)
        self.child = await self._ctx.service(Children).start(program, log_stdout=True)
        try:
            async with asyncio.timeout(self._patience):
                while not await self._is_ready(int(port), adapter.ready_path):
                    if self.has_ended:
                        raise StartFailed(f"before it was ready, the service {await self.child.how_it_ended(True)}")
                    await asyncio.sleep(_POLL_SECONDS)
        except TimeoutError:
            raise StartFailed(
                f"the service was not ready within {self._patience:g} s (see --startup-timeout)"
            ) from None
        self._started_as = recipe

    @property
    def has_ended(self) -> bool:
        return self.child is not None and self.child.code is not None

    @property
    def log(self) -> str:
        return self.child.log if self.child else ""

    async def _is_ready(self, port: int, path: str | None) -> bool:
        with contextlib.suppress(OSError, ItemError):
            _, writer = await asyncio.open_connection("127.0.0.1", port)
            writer.close()
            return path is None or (await self.look_at(path)).status != 503
        return False

    async def look_at(self, path: str) -> WebResponse:
        try:
            async with asyncio.timeout(_LOOK_SECONDS):
                return await self._ctx.service(Web).send(WebRequest("GET", self.address(path)), check=False)
        except TimeoutError:
            raise ItemError(f"GET {path} got no reply within {_LOOK_SECONDS} s") from None

    async def stop(self) -> None:
        child, self.child, self._started_as = self.child, None, None
        if child:
            await child.close()
