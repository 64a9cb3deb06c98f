"""Runs on a Ray worker. It is sent there by value, so it imports nothing else of this plugin."""

from __future__ import annotations

import asyncio
import os
from collections.abc import Awaitable
from contextlib import ExitStack
from typing import Any

from lladar_core import Json, LladarError, Message, Reply, Session, Target, TransientError
from lladar_core.toolkit import hidden_in, open_context, open_target

Outcome = tuple[Any, list[str]]
"""A result or an error, and the credentials in it. Only this process knows those of its own environment, and only the
coordinator knows the case, which it needs to redact an answer without changing its verdict."""


class Worker:
    """Rebuilds the target from its options, and answers. It writes no result: the coordinator does."""

    def __init__(self, options: Json, folder: str, trials: int, conversations: bool) -> None:
        self._options, self._folder, self._trials, self._conversations = options, folder, trials, conversations
        self._stack = ExitStack()
        self._target: Target | None = None
        self._starting: asyncio.Task[Target] | None = None
        self._sessions: dict[str, Session] = {}
        self._working: dict[str, asyncio.Future[Any]] = {}

    async def _start(self) -> Target:
        try:
            os.chdir(self._folder)
        except OSError:
            raise LladarError(f"A Ray worker has no folder {self._folder}. Give every node the same files.") from None
        ctx = self._stack.enter_context(open_context("run", **self._options))
        ctx.conversations = self._conversations
        self._target = open_target(ctx)
        await self._target.start(ctx, self._trials)
        return self._target

    async def _started(self) -> Target:
        # On first use, because Ray brings a killed worker back by calling __init__ alone.
        self._starting = self._starting or asyncio.create_task(self._start())
        return await asyncio.shield(self._starting)

    async def start(self) -> Outcome:
        async def start() -> int | None:
            return (await self._started()).max_concurrency

        return await _outcome(start())

    async def begin(self, session_id: str, trial_id: str) -> Outcome:
        return await self._work(session_id, self._begun(session_id, trial_id))

    async def _begun(self, session_id: str, trial_id: str) -> None:
        target = await self._started()
        if session_id not in self._sessions:
            self._sessions[session_id] = Session(session_id, trial_id)
            await target.begin(self._sessions[session_id])

    async def send(self, session_id: str, messages: list[Message]) -> Outcome:
        async def answer() -> str | Reply:
            if not (self._target and (session := self._sessions.get(session_id))):
                raise TransientError("the Ray worker was lost")  # And the session with it, between two calls.
            session.messages = messages
            return await self._target.send(session, messages[-1].content)

        return await self._work(session_id, answer())

    async def _work(self, session_id: str, work: Awaitable[Any]) -> Outcome:
        self._working[session_id] = asyncio.ensure_future(work)
        return await _outcome(self._working[session_id])

    async def end(self, session_id: str) -> None:
        if working := self._working.pop(session_id, None):
            working.cancel()
            await asyncio.gather(working, return_exceptions=True)
        if (session := self._sessions.pop(session_id, None)) and self._target:
            await self._target.end(session)

    async def stop(self) -> Json:
        with self._stack:
            if self._target is None:
                return {}
            await self._target.stop()
            return self._target.summary()


async def _outcome(work: Awaitable[Any]) -> Outcome:
    try:
        result = await work
    except LladarError as error:
        # The coordinator may not have loaded the plugin that the error's own class is from.
        kind = next(kind for kind in type(error).__mro__ if kind.__module__ == LladarError.__module__)
        portable = kind(str(error))
        vars(portable).update({name: value for name, value in vars(error).items() if name in ("reply", "retry_after")})
        return portable, hidden_in(f"{error} {vars(portable)}")
    return result, hidden_in(f"{getattr(result, 'text', result)} {result!r}")
