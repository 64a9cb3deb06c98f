"""Workers that are forked from one which has loaded the agent and answered nothing. Linux only."""

from __future__ import annotations

import asyncio
import contextlib
import dataclasses
import os
import socket

from lladar_core import ItemError
from lladar_core.services.children import Program

from .child import Guard, Process


class Original(Process):
    """The other end is `serve_copies` in runtime/forking.py."""

    async def open(self, program: Program, place: str) -> Original:
        self._control, theirs = socket.socketpair(type=socket.SOCK_SEQPACKET)
        self._asking = asyncio.Lock()
        with theirs:
            command = [*program.command, str(theirs.fileno()), place]
            await self.start(dataclasses.replace(program, command=command), pass_fds=[theirs.fileno()])
        return self

    async def request(self, message: bytes, descriptors: list[int]) -> int | None:
        """The new copy's id, or an ended copy's exit code. None if the original itself has ended."""

        async def exchange() -> int | None:
            try:
                async with self._asking:
                    socket.send_fds(self._control, [message], descriptors)
                    line, complete = await self.read_until(b"\n")
                    return int(line) if complete else None
            except OSError:
                return None
            finally:
                for descriptor in descriptors:
                    os.close(descriptor)

        return await asyncio.shield(exchange())  # A reply that nobody read would be taken for the next one.

    async def close(self, gently: bool = False) -> None:
        self._control.close()
        await super().close(gently)


class Copy(Process):
    def __init__(self, watcher: Guard, original: Original) -> None:
        super().__init__(watcher)
        self._original = original
        self._pipes: list[asyncio.BaseTransport] = []

    async def fork(self) -> Copy:
        loop, (ours, theirs), (log, their_log) = asyncio.get_running_loop(), socket.socketpair(), os.pipe()
        try:
            self._input, _ = await loop.create_unix_connection(lambda: _Pipe(self, 1), sock=ours)
            reading, _ = await loop.connect_read_pipe(lambda: _Pipe(self, 2), os.fdopen(log, "rb", 0))
            self._pipes = [self._input, reading]
            if (pid := await self._original.request(b"copy", [theirs.detach(), their_log])) is None:
                raise ItemError(f"the agent's process {await self._original.how_it_ended()}")
        except BaseException:
            self._close_pipes()
            raise
        self._pid = self._forked = pid
        self.guard.tell(pid)
        return self

    @property
    def _has_ended(self) -> bool:
        return 1 not in self._open

    async def _wait(self) -> None:
        """Only its parent can reap it, and does so when asked: until then nothing else can get its id."""
        if self._pid:
            await self.close()
        elif self.code is None:
            self.code = await self._original.request(b"%d" % self._forked, [])

    def _close_pipes(self) -> None:
        for pipe in self._pipes:
            with contextlib.suppress(OSError):
                pipe.close()


class _Pipe(asyncio.Protocol):
    def __init__(self, owner: Copy, number: int) -> None:
        self._owner, self._number = owner, number

    def data_received(self, data: bytes) -> None:
        self._owner.pipe_data_received(self._number, data)

    def connection_lost(self, exc: Exception | None) -> None:
        self._owner.pipe_connection_lost(self._number, exc)
