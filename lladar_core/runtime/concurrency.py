"""The pacing that targets and models share: one event loop, a rate cap, and bounded retries."""

from __future__ import annotations

import asyncio
import email.utils
import math
import threading
import time
from collections import deque
from collections.abc import Awaitable, Callable, Coroutine, Iterable, Iterator, Mapping
from concurrent.futures import CancelledError, Future, ThreadPoolExecutor
from typing import Any, TypeVar

from ..errors import Blocked, ItemError, RateLimited, TransientError

T = TypeVar("T")
R = TypeVar("R")
LONGEST_WAIT_SECONDS = 120
_FIRST_WAIT_SECONDS = 0.25
_RATE_LIMIT_WAITS = (1.0, 8.0, 61.0)
_NOTICEABLE_SECONDS = 5
_TRANSIENT_STATUSES = {408, 429, 500, 502, 503, 504, 529}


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
    """Spaces out the requests to one service, slows down when it asks, and retries transient failures."""

    def __init__(self, service: str, per_second: float | None, say: Callable[[str], None] | None = None) -> None:
        self._service = service
        self._say = say
        self._gap = 1 / per_second if per_second else 0.0
        self._next = 0.0
        self._queue = asyncio.Lock()
        self._refusals = 0

    async def turn(self) -> None:
        while (wait := self._next - time.monotonic()) > 0:  # a 429 may move it while we sleep
            await asyncio.sleep(wait)
        self._next = time.monotonic() + self._gap

    async def call(self, request: Callable[[], Awaitable[T]], retries: int) -> T:
        """A rate limit uses up the retries only while no request at all gets through, so that it loses none."""
        failures = 0
        while True:
            try:
                async with self._queue:
                    await self.turn()
                    if self._refusals:  # One request finds out whether the limit has lifted, and the rest wait.
                        return await self._send(request, retries, alone=True)
                return await self._send(request, retries, alone=False)
            except RateLimited:
                if self._refusals > retries:
                    raise
            except TransientError as error:
                if error.retry_after is not None:
                    self._hold_back(error.retry_after, error)
                if failures == retries:
                    raise
                if error.retry_after is None:
                    await asyncio.sleep(min(_FIRST_WAIT_SECONDS * 2**failures, LONGEST_WAIT_SECONDS))
                failures += 1

    async def _send(self, request: Callable[[], Awaitable[T]], retries: int, alone: bool) -> T:
        try:
            result = await request()
        except RateLimited as error:
            if alone or not self._refusals:  # The others were under way before we knew.
                self._refusals += 1
            self._hold_back(self._wait_after(error, retries), error)
            raise
        except ItemError:
            self._refusals = 0
            raise
        self._refusals = 0
        return result

    def _wait_after(self, error: RateLimited, retries: int) -> float:
        if error.retry_after is not None:  # Servers round it down, so a second refusal may ask for no wait at all.
            return max(error.retry_after, min(self._refusals - 1, 2) / 2)
        if self._refusals > retries:
            return 0
        # The last wait outlasts a per-minute limit, even one that counts the requests that it refuses.
        return _RATE_LIMIT_WAITS[-1 if self._refusals == retries else min(self._refusals, len(_RATE_LIMIT_WAITS)) - 1]

    def _hold_back(self, seconds: float, error: TransientError) -> None:
        """The service means all of us, not only the request that it refused."""
        if seconds > LONGEST_WAIT_SECONDS:
            raise Blocked(f"{self._service} asks us to wait {seconds:.0f} s ({error}). Try again later.")
        now = time.monotonic()
        if self._say and now + seconds > max(self._next, now) + _NOTICEABLE_SECONDS:
            self._say(f"{self._service} is limiting requests; waiting {seconds:.0f} s")
        self._next = max(self._next, now + seconds)


def transient_error(status: int, cause: str, headers: Mapping[str, str]) -> TransientError | None:
    """The error for an HTTP status that is worth retrying, with the wait that the headers ask for."""
    if status not in _TRANSIENT_STATUSES:
        return None
    named = {name.lower(): value for name, value in headers.items()}
    milliseconds = retry_after(named.get("retry-after-ms"))
    wait = retry_after(named.get("retry-after")) if milliseconds is None else milliseconds / 1000
    return (RateLimited if status == 429 else TransientError)(cause, wait)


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
