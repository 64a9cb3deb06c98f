"""The worker processes of one Python function. runtime/worker.py is the other end."""

from __future__ import annotations

import asyncio
import dataclasses
import json
import sys
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path

from lladar_core import Context, ItemError, Json, hide
from lladar_core.services.children import Isolation, Program
from lladar_core.services.credentials import Credentials
from lladar_core.services.replies import ReplyReader

from .child import Guard, Process
from .copies import Copy, Original

_WORKER = Path(__file__).with_name("runtime") / "worker.py"
_SLOW_SECONDS = 2


@dataclasses.dataclass
class _Lent:
    worker: Process
    used: bool = False
    busy: bool = False


class Workers:
    def __init__(
        self, ctx: Context, guard: Guard, python: Program, name: str, isolation: Isolation, patience: float, pick: str
    ) -> None:
        self._ctx, self._guard, self._patience, self._shared = ctx, guard, patience, isolation == "shared"
        command = [*python.command, str(_WORKER), name, pick, str(ctx.service(ReplyReader).objects_module)]
        self._program = dataclasses.replace(python, command=command)
        # Windows cannot fork, and macOS cannot safely.
        self._place = "end" if isolation == "copy" and sys.platform == "linux" else ""
        self._original: Original | None = None
        self._preparing = asyncio.Lock()
        self._idle: list[Process] = []
        self._lent: dict[str, _Lent] = {}
        self._said_slow = False
        self._latest: Process | None = None

    @property
    def log(self) -> str:
        return self._latest.log if self._latest else ""

    async def begin(self, session_id: str) -> None:
        if session_id not in self._lent:
            self._lent[session_id] = _Lent(await self._take())

    async def _take(self) -> Process:
        while self._idle:
            if (idle := self._idle.pop()).code is None:
                return idle
            await idle.close()
        async with self._preparing:
            if self._original and self._original.code is not None:
                await self._original.close()
                self._original = None
            if self._place and not self._original:
                async with self._loading(original := Original(self._guard)):
                    said = await self._receive(await original.open(self._program, self._place), starting=True)
                if not said.get("copies"):
                    self._place = said["place"]
                    return original
                self._original = original
        began, worker = time.monotonic(), Copy(self._guard, self._original) if self._original else Process(self._guard)
        async with self._loading(worker):
            await (worker.fork() if isinstance(worker, Copy) else worker.start(self._program))
            await self._receive(worker, starting=True)
        self._note_cost(time.monotonic() - began)
        return worker

    @asynccontextmanager
    async def _loading(self, worker: Process) -> AsyncIterator[None]:
        try:
            async with asyncio.timeout(self._patience):
                yield
        except BaseException as error:
            self._latest = worker
            await worker.close()
            if isinstance(error, TimeoutError):
                raise ItemError(f"it did not load within {self._patience:g} s (see --startup-timeout)") from None
            raise

    def _note_cost(self, seconds: float) -> None:
        if seconds > _SLOW_SECONDS and self._original and self._place != "end" and not self._said_slow:
            self._said_slow = True
            self._ctx.console.notice(
                f"Each trial loads the agent again from {Path(self._place).name}, which opens something that trials "
                f"cannot share; that took {seconds:.0f} s. Do slow work before that line."
            )

    async def _receive(self, worker: Process, starting: bool = False) -> Json:
        line, complete = await worker.read_until(b"\n")
        if not complete:
            raise ItemError(f"the agent's process {await worker.how_it_ended(starting)}")
        said: Json = json.loads(line)
        credentials = self._ctx.service(Credentials)
        credentials.hide_in(said["variables"])
        for secret in credentials.find(said["constants"], strict=True):
            hide(secret)
        if starting and "error" in said:
            raise ItemError(said["error"])
        return said

    async def call(self, session_id: str, /, *arguments: object, **named: object) -> Json:
        await self.begin(session_id)  # A target that stands in for another may forward only `send`.
        lent = self._lent[session_id]
        lent.used = lent.busy = True
        self._latest = lent.worker
        lent.worker.write({"session": session_id, "arguments": arguments, "named": named})
        said = await self._receive(lent.worker)
        lent.busy = False
        if "error" in said:
            raise ItemError(said["error"])
        result: Json = said["result"]
        return result

    async def end(self, session_id: str) -> None:
        if lent := self._lent.pop(session_id, None):
            if lent.busy or (lent.used and not self._shared):
                await lent.worker.close(gently=not lent.busy)
            else:
                self._idle.append(lent.worker)

    async def stop(self) -> None:
        workers = [*self._idle, *(lent.worker for lent in self._lent.values())]
        self._idle, self._lent = [], {}
        await asyncio.gather(*(worker.close(gently=True) for worker in workers))
        if self._original:
            await self._original.close(gently=True)
