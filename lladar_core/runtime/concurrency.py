"""What targets and models share: one event loop, threads, and the statuses that are worth a retry.

asyncio is imported where it is used, since judging by rules and reporting never need it.
"""

from __future__ import annotations

import math
import threading
import time
from collections import deque
from collections.abc import Callable, Coroutine, Iterable, Iterator, Mapping
from concurrent.futures import CancelledError, Future, ThreadPoolExecutor
from typing import TYPE_CHECKING, Any, TypeVar

from ..errors import RateLimited, TransientError

if TYPE_CHECKING:
    import asyncio

T = TypeVar("T")
R = TypeVar("R")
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
        import asyncio

        async def tracked() -> T:
            task = asyncio.current_task()
            assert task is not None
            self._running.add(task)
            try:
                return await coroutine
            finally:
                self._running.discard(task)

        with self._lock:
            if self._refusing and not cleanup:
                coroutine.close()
                raise CancelledError
            if self._loop is None:
                self._loop = asyncio.new_event_loop()
                self._loop.set_default_executor(ThreadPoolExecutor(self._threads))
                self._thread = threading.Thread(target=self._loop.run_forever, daemon=True)
                self._thread.start()
            future = asyncio.run_coroutine_threadsafe(tracked(), self._loop)
        finished = threading.Event()
        future.add_done_callback(lambda _: finished.set())
        while not finished.wait(0.2):  # On Windows, only a timed wait notices Ctrl-C.
            pass
        return future.result()

    def cancel(self) -> None:
        """Cancel what is running, and wait until it has cleaned up."""

        async def cancel_others() -> None:
            import asyncio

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
    import asyncio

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
        from email.utils import mktime_tz, parsedate_tz

        date = parsedate_tz(header or "")
        seconds = mktime_tz(date) - time.time() if date else math.nan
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
