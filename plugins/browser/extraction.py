"""The two ways to get the answer out of a response: from a place learnt here, or through a model."""

from __future__ import annotations

import asyncio
import contextlib
import json
from collections.abc import AsyncIterator, Callable, Iterator
from dataclasses import dataclass, field
from pathlib import Path

from lladar_core import Blocked, Context, ItemError, Json, LladarError
from lladar_core.toolkit import digest, in_daemon_thread, read_text

from .outcomes import Unusable
from .places import Contents, Place, are_snapshots
from .ranking import ranked
from .replay import Received

MAX_INPUT_BYTES = 120 * 1024
MAX_OUTPUT_TOKENS = 8192
DEADLINE_SECONDS = 3600.0
PROMPT = read_text(Path(__file__).with_name("extract.md"))
_RESULT: Json = {
    "title": "extraction",
    "type": "object",
    "required": ["status", "answer"],
    "properties": {
        "status": {"type": "string", "enum": ["extracted", "no_answer", "ambiguous"]},
        "answer": {"type": "string"},
    },
    "additionalProperties": False,
}
_OR_LOCALLY = "Run again, or add --model none to extract answers on this machine."


@dataclass(frozen=True)
class LocalExtractor:
    place: Place
    snapshots: bool | None

    @classmethod
    def at(cls, place: Place, *samples: Contents) -> LocalExtractor:
        evidence = {are_snapshots(sample.pieces.get(place, ())) for sample in samples} - {None}
        return cls(place, all(evidence) if evidence else None)

    async def extract(self, received: Received) -> str:
        contents = received.contents
        if (place := self.place_in(contents)) is None:
            raise Unusable(
                f"A response has nothing at {self.place}, where the calibration's answer was. "
                "Run again with a more typical --calibration-question, or extract with --model."
            )
        if not (answer := contents.text(place, self.snapshots)).strip():
            raise ItemError("the answer is empty")
        return answer

    def place_in(self, contents: Contents) -> Place | None:
        """A site may give a refusal another `type` than an answer, in the same field."""
        if self.place in contents.pieces:
            return self.place
        alike = [
            place for merit, place in ranked(contents, (), "") if merit.plausible and place.path == self.place.path
        ]
        return alike[0] if len(alike) == len(contents.events) == 1 and self.place.path else None

    def in_time(self) -> contextlib.nullcontext[None]:
        """Nothing is paid for, so there is no deadline."""
        return contextlib.nullcontext()

    def summary(self) -> Json:
        return {"method": "local", "answer_at": str(self.place)}


@dataclass
class ModelExtractor:
    """Make it at the moment of approval, from which its deadline counts."""

    ctx: Context
    destination: str
    report: Callable[[str], None]
    """Shows a provider's own words to the person. They may quote the response, so they are never saved."""
    deadline: float = field(default_factory=lambda: asyncio.get_running_loop().time() + DEADLINE_SECONDS)
    calls: int = 0

    @contextlib.asynccontextmanager
    async def in_time(self) -> AsyncIterator[None]:
        """All that follows the approval shares one deadline."""
        with contextlib.suppress(TimeoutError):
            if asyncio.get_running_loop().time() < self.deadline:
                async with asyncio.timeout_at(self.deadline):
                    yield
                return
        raise Blocked("The time that was approved for model calls is over. Run again to approve more.")

    async def extract(self, received: Received) -> str:
        if received.has_credential:
            raise Unusable(
                "A response holds a credential, or something like one, so it was not sent to the model. "
                "Add --model none to extract answers on this machine."
            )
        framed = {"content_type": received.response.media_type, "body": received.response.text}
        prompt = json.dumps(framed, ensure_ascii=False)
        if len(prompt.encode()) > MAX_INPUT_BYTES:
            raise Unusable(
                f"A response is over the model's input limit of {MAX_INPUT_BYTES >> 10} KiB, and is never shortened. "
                "Add --model none to extract answers on this machine."
            )
        result = await self._ask(prompt)
        answer: str = result["answer"]
        if result["status"] != "extracted" or not answer.strip():
            raise Unusable(f"Extraction failed: the model found no single answer in a response. {_OR_LOCALLY}")
        if not any(answer.strip() in reading for reading in _readings(received.contents)):
            raise Unusable(f"Extraction failed: the model's text is not in the response. {_OR_LOCALLY}")
        return answer

    async def _ask(self, prompt: str) -> Json:
        def ask() -> Json:
            return self.ctx.model.ask(prompt, _RESULT, system=PROMPT, max_output_tokens=MAX_OUTPUT_TOKENS, private=True)

        self.calls += 1
        try:
            result: Json = await in_daemon_thread(ask)
        except LladarError as error:
            self.report(str(error))
            raise Unusable(
                f"Extraction failed: {self.ctx.model.name} gave no usable reply, for the reason shown in the terminal. "
                f"{_OR_LOCALLY}"
            ) from None
        return result

    def summary(self) -> Json:
        sent = {"model": self.ctx.model.name, "destination": self.destination, "model_calls": self.calls}
        return {"method": "model", "prompt_version": digest(PROMPT)[:12], **sent}


def _readings(contents: Contents) -> Iterator[str]:
    """Every text that the response can be said to hold: each place's pieces, and those of places with one name."""
    by_name: dict[tuple[str, ...], list[str]] = {}
    for place, pieces in contents.pieces.items():
        by_name.setdefault(place.path[-1:], []).extend(pieces)
    for pieces in (*contents.pieces.values(), *by_name.values()):
        yield from (separator.join(pieces) for separator in ("", "\n", "\n\n"))
