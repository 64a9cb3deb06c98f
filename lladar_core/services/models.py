from collections.abc import Awaitable, Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol, TypeVar

from ..files.journal import Journal
from ..model import Json

T = TypeVar("T")


@dataclass(frozen=True, slots=True)
class ModelRequest:
    system: str
    prompt: str
    schema: Json
    max_output_tokens: int | None = None


@dataclass(frozen=True, slots=True)
class ModelReply:
    text: str
    truncated: bool = False
    usage: Mapping[str, int] | None = None


class Provider(Protocol):
    """A model service, built as `factory(model_name, environment)`. It raises what a `Target` raises.

    A factory with a parameter `ctx` gets the context too.
    """

    @property
    def destination(self) -> str:
        """The scheme and host that prompts go to. Reading it needs no key and no network."""

    async def complete(self, request: ModelRequest) -> ModelReply:
        """Send one request: no retry, no redirect."""

    async def close(self) -> None: ...


class Tracer(Protocol):
    def begin(self, label: str, prompt: str) -> Path: ...

    def save(self, call: Path, name: str, content: object) -> None: ...

    def end(self, call: Path, failure: str | None) -> None: ...


class Model(Protocol):
    """`ctx.model`: false when no model is set. `ask` may be called from any thread but the event loop's."""

    name: str
    concurrency: int

    @property
    def trace(self) -> Tracer | None: ...

    @property
    def provider(self) -> Provider: ...

    def require(self, purpose: str = "This method") -> None: ...

    def ask(
        self,
        prompt: str,
        schema: Json,
        *,
        label: str = "model-call",
        system: str = "",
        check: Callable[[Json], str | None] | None = None,
        attempts: int = 3,
        max_output_tokens: int | None = None,
        salt: str = "",
        private: bool = False,
        wanted: Sequence[str] = (),
    ) -> Json:
        """A reply that fits `schema`, and in which `check` finds no problem; or an `UnusableReply` after `attempts`.

        An identical request is paid for once: give a `salt` to get another reply. A `private` one is sent once,
        with no retry, and is not traced, cached or journalled. The model is told that the `wanted` fields are
        required, but a reply stands without them. Treat the result as read-only.
        """

    def once(self, key: str, work: Callable[[], Json]) -> Json:
        """Do model-backed work once for each key, across threads and across `--resume`."""

    def remembered(self, key: str, work: Callable[[], Json], valid: Callable[[Json], bool]) -> Json:
        """`once`, and with `--cache` across runs too, while what is cached is still `valid`."""

    async def metered(
        self, send: Callable[[], Awaitable[T]], usage: Callable[[T], Mapping[str, int] | None], retries: int
    ) -> T:
        """Make one request to the provider, under the limits and in the totals."""

    def journal_to(self, journal: Journal) -> None:
        """Keep replies and totals in this journal, starting from what it already holds."""

    def usage(self) -> Json:
        """Token totals are null when no call reported any."""
