"""The pacing that targets and models share: one event loop, a rate cap, and bounded retries."""

from __future__ import annotations

import asyncio
import email.utils
import math
import threading
import time
from collections import deque
from collections.abc import Awaitable, Callable, Coroutine, Iterable, Iterator
from concurrent.futures import CancelledError, Future, ThreadPoolExecutor
from typing import Any, TypeVar

from ..errors import Blocked, TransientError

T = TypeVar("T")
R = TypeVar("R")
LONGEST_WAIT_SECONDS = 120
_FIRST_WAIT_SECONDS = 0.25


class Loop:
    """An event loop on its own thread, so that callers may be synchronous or inside a loop of their own."""

    def __init__(self, threads: int) -> None:
        self._threads = threads
        self._loop: asyncio.AbstractEventLoop | None = None
        self._running: set[asyncio.Task[Any]] = set()
        self._refusing = False
        self._lock = threading.Lock()

    def wait(self, coroutine: Coroutine[Any, Any, T], *, cleanup: bool = False) -> T:
        """Run a coroutine to its end. After `cancel`, only clean-up is run."""
        with self._lock:
            if self._refusing and not cleanup:
                coroutine.close()
                raise CancelledError
            if self._loop is None:
                self._loop = asyncio.new_event_loop()
                self._loop.set_default_executor(ThreadPoolExecutor(self._threads))
                self._thread = threading.Thread(target=self._loop.run_forever, daemon=True)
                self._thread.start()
            future = asyncio.run_coroutine_threadsafe(self._tracked(coroutine), self._loop)
        finished = threading.Event()
        future.add_done_callback(lambda _: finished.set())
        while not finished.wait(0.2):  # On Windows, only a timed wait notices Ctrl-C.
            pass
        return future.result()

    async def _tracked(self, coroutine: Coroutine[Any, Any, T]) -> T:
        task = asyncio.current_task()
        assert task is not None
        self._running.add(task)
        try:
            return await coroutine
        finally:
            self._running.discard(task)

    def cancel(self) -> None:
        """Cancel what is running, and wait until it has cleaned up."""

        async def cancel_others() -> None:
            others = self._running - {asyncio.current_task()}
            for task in others:
                task.cancel()
            await asyncio.gather(*others, return_exceptions=True)

        with self._lock:
            self._refusing = True
        if self._loop:
            self.wait(cancel_others(), cleanup=True)

    def close(self) -> None:
        if self._loop:
            self.wait(self._loop.shutdown_asyncgens(), cleanup=True)
            self._loop.call_soon_threadsafe(self._loop.stop)
            self._thread.join()
            self._loop.close()
            self._loop = None


async def in_daemon_thread(function: Callable[..., Any], *arguments: Any) -> Any:
    """A call that hangs past its deadline cannot be stopped; this way it at least holds up nothing else."""
    future: Future[Any] = Future()

    def call() -> None:
        if future.set_running_or_notify_cancel():
            try:
                future.set_result(function(*arguments))
            except (SystemExit, StopIteration, asyncio.CancelledError) as error:  # Each would derail the event loop.
                future.set_exception(RuntimeError(repr(error)))
            except Exception as error:
                future.set_exception(error)

    threading.Thread(target=call, daemon=True).start()
    return await asyncio.wrap_future(future)


class Pace:
    """Spaces out the requests to one service, and retries those that fail in passing."""

    def __init__(self, service: str, per_second: float | None) -> None:
        self._service = service
        self._gap = 1 / per_second if per_second else 0.0
        self._next = 0.0

    async def turn(self) -> None:
        while (wait := self._next - time.monotonic()) > 0:  # a 429 may move it while we sleep
            await asyncio.sleep(wait)
        self._next = time.monotonic() + self._gap

    async def call(self, request: Callable[[], Awaitable[T]], retries: int) -> T:
        attempt = 0
        while True:
            await self.turn()
            try:
                return await request()
            except TransientError as error:
                if error.retry_after is not None:
                    self._hold_back(error.retry_after, error)
                if attempt == retries:
                    raise
                if error.retry_after is None:
                    await asyncio.sleep(min(_FIRST_WAIT_SECONDS * 2**attempt, LONGEST_WAIT_SECONDS))
            attempt += 1

    def _hold_back(self, seconds: float, error: TransientError) -> None:
        """The service means all of us, not only the request that it refused."""
        if seconds > LONGEST_WAIT_SECONDS:
            raise Blocked(f"{self._service} asks us to wait {seconds:.0f} s ({error}). Try again later.")
        self._next = max(self._next, time.monotonic() + seconds)


def retry_after(header: str | None) -> float | None:
    """The seconds that a Retry-After header asks for, as a number or as a date."""
    try:
        seconds = float(header or "")
    except ValueError:
        date = email.utils.parsedate_tz(header or "")
        seconds = email.utils.mktime_tz(date) - time.time() if date else math.nan
    return None if math.isnan(seconds) else max(seconds, 0.0)


def ordered_map(function: Callable[[T], R], items: Iterable[T], threads: int, ahead: Callable[[], int]) -> Iterator[R]:
    """Results in order, with at most `ahead()` items begun and not yet consumed."""
    pool = ThreadPoolExecutor(threads)
    begun: deque[Future[R]] = deque()
    try:
        for item in items:
            begun.append(pool.submit(function, item))
            while begun and len(begun) >= ahead():
                yield begun.popleft().result()
        while begun:
            yield begun.popleft().result()
    finally:
        pool.shutdown(wait=False, cancel_futures=True)
