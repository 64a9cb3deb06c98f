from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, Protocol

from ..model import Json


@dataclass(frozen=True)
class Program:
    command: str | Sequence[str]
    """Text is for the shell. Words are run as they are."""
    folder: Path
    environment: Mapping[str, str]


class Child(Protocol):
    code: int | None

    @property
    def log(self) -> str: ...  # The end of its stderr, redacted.
    def write(self, value: object) -> None: ...  # As a line of JSON.
    async def read_until(self, mark: bytes) -> tuple[str, bool]: ...  # False if the output ended before the mark.
    async def how_it_ended(self, starting: bool = False) -> str: ...  # With its first error if starting, or its last.
    async def close(self, gently: bool = False) -> None: ...  # Gently, it first sees the end of its input.


class Function(Protocol):
    """A Python function in worker processes. A session keeps its worker from `begin` to `end`."""

    @property
    def log(self) -> str: ...
    async def begin(self, session_id: str) -> None: ...
    async def call(self, session_id: str, /, *arguments: object, **named: object) -> Json: ...  # For a ReplyReader.
    async def end(self, session_id: str) -> None: ...
    async def stop(self) -> None: ...


Isolation = Literal["copy", "fresh", "shared"]
"""A session's worker is a copy of one that has only loaded, a new interpreter, or one that earlier sessions used."""


class Children(Protocol):
    """Starts processes that end, with all that they started, even if LLaDAR is killed."""

    async def start(self, program: Program, *, log_stdout: bool = False) -> Child: ...

    async def ask(self, program: Program, session_id: str, message: str) -> str:
        """Run it to its end, with the message on stdin and in `LLADAR_QUESTION`. Returns trimmed stdout."""

    def function(self, python: Program, name: str, isolation: Isolation, patience: float, pick: str = "") -> Function:
        """`name` is FILE:a.b or FILE:Class().method, to load in `patience` seconds. `pick` is a path in its result."""

    def remove_at_end(self, folder: Path) -> None: ...
