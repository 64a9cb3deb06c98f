"""Runs on a Ray worker. It is sent there by value, so it imports nothing else of this plugin."""

from __future__ import annotations

import asyncio
import os
from contextlib import ExitStack

from lladar_core import Json, LladarError, Message, Reply, Session, Target
from lladar_core.toolkit import open_context, open_target, redact


class Worker:
    """Rebuilds the target from its options, and answers. It writes no result: the coordinator does."""

    def __init__(self, options: Json, folder: str, trials: int) -> None:
        self._options, self._folder, self._trials = options, folder, trials
        self._stack = ExitStack()
        self._target: Target | None = None
        self._starting: asyncio.Task[Target] | None = None
        self._sessions: dict[str, Session] = {}
        self._sending: dict[str, asyncio.Task[str | Reply]] = {}

    async def _start(self) -> Target:
        try:
            os.chdir(self._folder)
        except OSError:
            raise LladarError(f"A Ray worker has no folder {self._folder}. Give every node the same files.") from None
        ctx = self._stack.enter_context(open_context("run", **self._options))
        self._target = open_target(ctx)
        await self._target.start(ctx, self._trials)
        return self._target

    async def _started(self) -> Target:
        # On first use, because Ray brings a killed worker back by calling __init__ alone.
        self._starting = self._starting or asyncio.create_task(self._start())
        return await asyncio.shield(self._starting)

    async def start(self) -> LladarError | None:
        try:
            await self._started()
        except LladarError as error:
            return _redacted(error)
        return None

    async def send(self, session_id: str, trial_id: str, messages: list[Message]) -> Reply | LladarError:
        is_new = session_id not in self._sessions
        session = self._sessions.setdefault(session_id, Session(session_id, trial_id))
        session.messages = messages

        async def answer() -> str | Reply:
            target = await self._started()
            if is_new:
                await target.begin(session)
            return await target.send(session, messages[-1].content)

        self._sending[session_id] = asyncio.create_task(answer())
        try:
            reply = await self._sending[session_id]
        except LladarError as error:
            return _redacted(error)
        return Reply(redact(reply.text), reply.usage) if isinstance(reply, Reply) else Reply(redact(reply))

    async def end(self, session_id: str) -> None:
        if sending := self._sending.pop(session_id, None):
            sending.cancel()
            await asyncio.gather(sending, return_exceptions=True)
        if (session := self._sessions.pop(session_id, None)) and self._target:
            await self._target.end(session)

    async def stop(self) -> Json:
        with self._stack:
            if self._target is None:
                return {}
            await self._target.stop()
            return self._target.summary()


def _redacted(error: LladarError) -> LladarError:
    """Only this process knows the credentials that it read from its own environment."""
    error.args = (redact(str(error)),)
    return error
