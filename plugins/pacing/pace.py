"""A rate cap, and bounded retries."""

import asyncio
import time
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import TypeVar

from lladar_core import Blocked, Context, ItemError, TransientError
from lladar_core.toolkit import RateLimited, per_second

T = TypeVar("T")
LONGEST_WAIT_SECONDS = 120
_FIRST_WAIT_SECONDS = 0.25
_RATE_LIMIT_WAITS = (1.0, 8.0, 61.0)
_NOTICEABLE_SECONDS = 5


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


@dataclass(frozen=True)
class Pacer:
    ctx: Context

    def pace(self, service: str, rate: str | None) -> Pace:
        return Pace(service, per_second(rate), self.ctx.console.detail)
