from collections.abc import Awaitable, Callable
from typing import Protocol, TypeVar

T = TypeVar("T")


class Pace(Protocol):
    async def turn(self) -> None:
        """Wait until another request may start."""

    async def call(self, request: Callable[[], Awaitable[T]], retries: int) -> T: ...


class Pacing(Protocol):
    def pace(self, service: str, rate: str | None) -> Pace: ...
