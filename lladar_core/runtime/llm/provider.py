"""What a model provider implements."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Protocol

from ...model import Json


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
