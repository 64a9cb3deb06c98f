"""Performs trials against a target: concurrently, each in its own session, each journalled as it ends."""

from __future__ import annotations

import asyncio
import contextlib
import time
import uuid
from collections import deque
from collections.abc import Callable, Sequence
from dataclasses import replace

from ...context import Context
from ...discovery.importing import describe_failure
from ...errors import Blocked, ItemError, LladarError, TransientError
from ...files.journal import Journal
from ...files.trials import trial_fields
from ...model import Attempt, Message, Reply, Session, Stop, Trial
from ...protocols import Target
from ...runtime.secrets import redact
from ...services.credentials import Credentials
from ...services.pacing import Pacing
from .keeping import joined, kept, public_text

MAX_TURNS = 200
_DEAD_AFTER_CASES = 8
_MAX_ERROR_CHARACTERS = 1000

_COPIED = [name for name in Reply.__slots__ if name in Trial.__slots__]

Planned = tuple[Attempt, int]
Finished = dict[str, dict[int, Trial]]


class _Deadline(ItemError):
    pass


class Runner:
    def __init__(self, target: Target, ctx: Context, journal: Journal, finished: Finished) -> None:
        self._target = target
        self._ctx = ctx
        self._journal = journal
        self._finished = finished
        self._timeout = ctx.settings.timeout or target.default_timeout
        self._pace = ctx.service(Pacing).pace("The target", ctx.settings.rate)
        self._started = False
        # Someone who resumes has seen the first errors, and wants the rest asked all the same.
        self._proven = bool(finished) or journal.resumed
        self._failures: list[Trial] = []
        self._stopped: BaseException | None = None

    def perform(self, missing: Sequence[Planned]) -> None:
        if not self._started:
            self._started = True
            self._ctx.conversations = any(attempt.driver for attempt, _ in missing)
            self._ctx.loop.wait(self._target.start(self._ctx, len(missing)))
        with self._ctx.console.progress("Asking", len(missing)) as step:
            self._ctx.loop.wait(self._perform(deque(missing), step))

    def close(self) -> None:
        if self._started:
            self._ctx.loop.cancel()
            self._ctx.loop.wait(self._target.stop(), cleanup=True)

    async def _perform(self, pending: deque[Planned], step: Callable[[], object]) -> None:
        async def work() -> None:
            try:
                while pending and not self._stopped:
                    # Before a target is declared dead, try it on the far end of the plan too.
                    doubtful = len(self._failures) > _DEAD_AFTER_CASES // 2 and len(self._failures) % 2
                    self._record(*await self._trial(*(pending.pop() if doubtful else pending.popleft())), pending)
                    step()
            except Exception as error:
                # The other workers finish what they began: it is paid for.
                self._stopped = self._stopped or error

        workers = min(self._ctx.settings.concurrency, self._target.max_concurrency or len(pending), len(pending))
        async with asyncio.TaskGroup() as group:
            for _ in range(workers):
                group.create_task(work())
        if self._stopped:
            for trial in self._failures:
                del self._finished[trial.case_id][trial.n]
                self._journal.append("trial", trial.case_id, {"trial": trial.n, "status": "forgotten"})
            raise self._stopped

    def _record(self, trial: Trial, outage: bool, pending: deque[Planned]) -> None:
        self._journal.append("trial", trial.case_id, trial_fields(trial))
        self._finished.setdefault(trial.case_id, {})[trial.n] = trial
        self._proven = self._proven or trial.ok
        if trial.ok or (self._proven and not outage):
            self._failures.clear()
            return
        self._failures.append(trial)
        if pending and len({failure.case_id for failure in self._failures}) >= _DEAD_AFTER_CASES:
            raise Blocked(
                f"The target failed {len(self._failures)} times in a row: {trial.error}. Check that it works."
            )

    async def _trial(self, attempt: Attempt, n: int) -> tuple[Trial, bool]:
        """The trial, and whether it failed in a way that suggests an outage."""
        case_id = attempt.case.id
        session = Session("", "")
        began = 0.0

        async def converse() -> tuple[Reply, str | None]:
            nonlocal session, began
            session, began = Session(str(uuid.uuid4()), f"{case_id}:{n}"), time.perf_counter()
            try:
                await self._target.begin(session)
                began = time.perf_counter()
                if attempt.driver is None:
                    return await self._say(session, attempt.case.question, attempt), None
                return await self._dialogue(session, attempt)
            finally:
                await self._target.end(session)

        reply, stop_reason, error, outage = Reply(""), None, None, False
        try:
            reply, stop_reason = await self._pace.call(converse, self._ctx.settings.retries)
        except ItemError as failure:
            error, outage = str(failure), isinstance(failure, TransientError | _Deadline)
            # What the agent retrieved and called before it failed is worth keeping.
            with contextlib.suppress(ItemError):
                reply = kept(
                    replace(getattr(failure, "reply", reply), text="", failure=None), public_text(attempt.case)
                )
        except LladarError:
            raise
        except Exception as failure:
            error = describe_failure(failure)
        if error is not None:
            self._ctx.service(Credentials).hide_quoted(error)
            error = redact(error or "failed").encode(errors="replace").decode()[:_MAX_ERROR_CHARACTERS]
        trial = Trial(
            case_id,
            n,
            reply.text if error is None else None,
            error,
            round(time.perf_counter() - began, 4),
            messages=tuple(session.messages) if attempt.driver else (),
            stop_reason=stop_reason,
            **{name: getattr(reply, name) for name in _COPIED},
        )
        return trial, outage

    async def _dialogue(self, session: Session, attempt: Attempt) -> tuple[Reply, str | None]:
        assert attempt.driver is not None
        whole = Reply("")
        for turn in range(MAX_TURNS):
            move = await asyncio.to_thread(attempt.driver.next_turn, tuple(session.messages), session.trial_id)
            if isinstance(move, Stop):
                return whole, move.reason
            if turn:
                await self._pace.turn()
            whole = joined(whole, await self._say(session, move, attempt), session.messages)
        return whole, "turn_limit"

    async def _say(self, session: Session, message: str, attempt: Attempt) -> Reply:
        session.messages.append(Message("user", message))
        try:
            async with asyncio.timeout(self._timeout) as deadline:
                said = await self._target.send(session, message)
        except (asyncio.CancelledError, SystemExit) as error:
            if (task := asyncio.current_task()) and task.cancelling():
                raise
            raise ItemError(describe_failure(error)) from None  # The agent's own, which would derail the loop.
        except TimeoutError:
            if not deadline.expired():
                raise
            raise _Deadline(f"timed out: no complete answer within {self._timeout:g} s (see --timeout)") from None
        reply = kept(said, public_text(attempt.case))
        session.messages.append(Message("assistant", reply.text, reply.sources, reply.tool_calls))
        return reply
