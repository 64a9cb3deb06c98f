from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, Literal, NamedTuple, Protocol

from ..errors import ItemError
from ..model import Json, Reply

Framing = Literal["text", "html", "json", "numbered lines", "events", "quoted events", "pieces"]


class Event(NamedTuple):
    name: str
    data: Any
    """Parsed JSON, or else text."""


@dataclass(frozen=True, repr=False)
class Body:
    """A reply, split into events. A whole reply is one event with no name."""

    framing: Framing
    events: Sequence[Event]

    @cached_property
    def objects(self) -> list[Json]:
        """The JSON objects that are events, or members of an event's list."""
        members = (part for _, data in self.events for part in (data if isinstance(data, list) else [data]))
        return [member for member in members if isinstance(member, dict)]


class Paths(NamedTuple):
    """The user's JMESPaths. What has none is found by the reply's shape."""

    answer: str | None = None
    sources: str | None = None
    tools: str | None = None


NO_PATHS = Paths()
Dialect = Callable[[Body], Reply | None]
"""What a plugin lists under `[dialects]`. It returns None for another server's reply, and may raise `ItemError`."""


class Unanswered(ItemError):
    """A reply that holds no answer. `reply` has the rest of it, and `status` any HTTP status that it quotes."""

    def __init__(self, cause: str, reply: Reply | None = None, status: int | None = None) -> None:
        super().__init__(cause)
        self.reply, self.status = reply or Reply(""), status


class CutShort(Unanswered):
    """It stopped before its end: the stream broke, or the model met its token limit."""


class Unclear(Unanswered):
    """It may hold an answer, but only `--answer-path` can say where."""


class ReplyReader(Protocol):
    """Reads what an agent or a model sent back. Each method that reads raises `Unanswered`."""

    objects_module: Path
    """A file for the agent's own interpreter. Its `settle(result, wait)` makes the JSON that `read_result` takes."""

    def paths(self, answer: str | None, sources: str | None = None, tools: str | None = None) -> Paths:
        """Refuses one that is not JMESPath."""

    def read(self, text: str, content_type: str = "", paths: Paths = NO_PATHS, question: str = "") -> Reply:
        """An HTTP body, whole or streamed. The question tells an echo from the answer."""

    def read_result(self, result: Json, paths: Paths = NO_PATHS, question: str = "") -> Reply:
        """`{"value": JSON}`, or `{"stream": [JSON, ...]}`. A value that is text is never parsed."""

    async def read_object(self, result: object, question: str = "") -> Reply:
        """What a function of this process returned."""

    def split(self, text: str, content_type: str = "", framing: Framing | None = None) -> Body: ...

    def recognise(self, body: Body, like: Body | None = None) -> Reply | None:
        """Reads only a known dialect or a failure. It is cut short if it lacks the end mark that `like` has."""

    def looks_failed(self, text: str, *, strict: bool = False) -> bool:
        """Whether a text is an error message. `strict` is for the answer to a question that invites none."""
