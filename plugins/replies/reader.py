"""The `ReplyReader` service: errors first, then each dialect, and last the names of the fields."""

from __future__ import annotations

import asyncio
import contextlib
import dataclasses
import inspect
import re
import threading
from collections.abc import Awaitable
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

from lladar_core import Context, Json, LladarError, Reply
from lladar_core.services.replies import (
    NO_PATHS,
    Body,
    CutShort,
    Dialect,
    Event,
    Framing,
    Paths,
    Unanswered,
    Unclear,
)
from lladar_core.toolkit import in_daemon_thread

from . import failures, objects, pieces
from .details import calls_in, calls_of, sources_in, sources_of, usage_of
from .documents import as_text, read_document, unclear
from .fields import at
from .framing import END, split
from .plain import read_plain
from .reasoning import without_reasoning
from .turn import ToolRequested


@dataclass
class Reader:
    ctx: Context

    objects_module = Path(objects.__file__)

    def __post_init__(self) -> None:
        self._dialects = sorted(self.ctx.catalog.factories("dialects"), key=lambda factory: factory.bundled)
        self._are_all_ours = all(factory.bundled for factory in self._dialects)
        self._loaded: dict[int, Dialect] = {}

    def paths(self, answer: str | None, sources: str | None = None, tools: str | None = None) -> Paths:
        paths = Paths(answer, sources, tools)
        for name, path in paths._asdict().items():
            try:
                _compiled(path) if path is not None else None
            except ValueError:
                raise LladarError(
                    f"--{name}-path {path!r} is not JMESPath. Write it like choices[0].message.content."
                ) from None
        return paths

    def read(self, text: str, content_type: str = "", paths: Paths = NO_PATHS, question: str = "") -> Reply:
        if paths == NO_PATHS and self._are_all_ours and (reply := read_plain(text)):
            return _finished(reply)
        body = split(text, content_type)
        if body.framing in ("text", "html"):
            if body.framing == "html" and re.match(r"(?i)\s*<(!doctype|html)", text):
                raise Unanswered("the reply is a web page, not an answer; it may be a sign-in page")
            if paths.answer is None:
                return _finished(Reply(text.strip()))
            body = split(text, framing="json")
        return self._read(body, paths, question)

    def read_result(self, result: Json, paths: Paths = NO_PATHS, question: str = "") -> Reply:
        if "stream" in result:
            return self._read(Body("pieces", [Event("", piece) for piece in result["stream"]]), paths, question)
        if isinstance(result["value"], str):
            return _finished(Reply(result["value"]))
        return self._read(Body("json", [Event("", result["value"])]), paths, question)

    async def read_object(self, result: object, question: str = "") -> Reply:
        while inspect.isawaitable(result):
            result = await result
        if isinstance(result, str):
            return _finished(Reply(result))
        loop, stopped = asyncio.get_running_loop(), threading.Event()

        async def awaited(awaitable: Awaitable[Any]) -> Any:
            try:
                return await awaitable
            except (SystemExit, KeyboardInterrupt) as error:  # In a task of their own, these would stop the loop.
                raise Unanswered(f"the stream raised {error!r}") from None

        def wait(awaitable: Awaitable[Any]) -> Any:
            waiting.append(future := asyncio.run_coroutine_threadsafe(awaited(awaitable), loop))
            return future.result()

        waiting: list[Any] = []
        try:
            settled = await in_daemon_thread(objects.settle, result, wait, stopped.is_set)
        except objects.Unreadable as error:
            raise Unanswered(str(error)) from None
        finally:
            # After a deadline, a stream must not go on in the background.
            stopped.set()
            for future in waiting:
                future.cancel()
        return self.read_result(settled, question=question)

    def split(self, text: str, content_type: str = "", framing: Framing | None = None) -> Body:
        return split(text, content_type, framing)

    def recognise(self, body: Body, like: Body | None = None) -> Reply | None:
        reply = self._recognise(body)
        usual = like.events[-2:] if like and like.framing == body.framing and len(like.events) > 1 else ()
        if any(map(pieces.is_end, usual)) and not any(map(pieces.is_end, body.events[-3:])):
            raise CutShort("the stream was cut off before its end")
        return reply and _finished(reply)

    def looks_failed(self, text: str, *, strict: bool = False) -> bool:
        return failures.looks_failed(text, strict)

    def _recognise(self, body: Body) -> Reply | None:
        failures.require_no_error(body)
        for position, factory in enumerate(self._dialects):
            if position not in self._loaded:
                self._loaded[position] = factory.load()
            try:
                if reply := self._loaded[position](body):
                    return reply
            except (TypeError, LookupError, AttributeError, ValueError) as error:
                shape = unclear(at(body.objects, -1))
                raise Unclear(f"the {factory.name} dialect failed ({type(error).__name__}): {shape}") from None
        return failures.flagged(body)

    def _read(self, body: Body, paths: Paths, question: str) -> Reply:
        is_whole = body.framing == "json" and len(body.events) == 1
        if paths.answer is not None:
            reply = self._at_path(body, paths.answer, is_whole)
        else:
            reply = self._recognise(body) or (
                read_document(body.events[0].data, question) if is_whole else pieces.read_stream(body)
            )
        if paths.sources is not None and (found := _search(paths.sources, body)):
            reply = dataclasses.replace(reply, sources=tuple(dict.fromkeys(s for f in found for s in sources_of(f))))
        if paths.tools is not None and (found := _search(paths.tools, body)):
            reply = dataclasses.replace(reply, tool_calls=tuple(call for f in found for call in calls_of(f)))
        return _finished(reply)

    def _at_path(self, body: Body, path: str, is_whole: bool) -> Reply:
        """The path says where the text is. The reply still says whether it failed, and what else it holds."""
        reply = None
        try:
            reply = self._recognise(body)
        except ToolRequested:
            if not re.search("arg|input", path):
                raise
        except Unclear:
            pass
        if reply and reply.failure:
            return reply
        if not is_whole and at(body.objects, -1, "done") is False and END not in body.events:
            raise CutShort("the stream was cut off before its end")
        spoken = Body(body.framing, [event for event in body.events if not pieces.is_aside(event.name)])
        if not (texts := [text for text in map(as_text, _search(path, spoken)) if text is not None]):
            raise Unclear(f"nothing at --answer-path {path}: {unclear(at(body.objects, -1))}")
        if reply:
            return dataclasses.replace(reply, text=pieces.joined(texts))
        layers = [layer for event in body.objects for layer in (event, event.get("data"))]
        sources, calls = sources_in(*layers), calls_in(*layers)
        usage = usage_of(at(body.objects, -1, "usage"))
        return Reply(
            pieces.joined(texts), usage, None if sources is None else (*sources,), None if calls is None else (*calls,)
        )


@cache
def _compiled(path: str) -> Any:
    import jmespath

    return jmespath.compile(path)


def _search(path: str, body: Body) -> list[Any]:
    found = []
    for event in body.events:
        with contextlib.suppress(ValueError):  # A function such as join() refuses an event of another shape.
            found.append(None if event is END else _compiled(path).search(event.data))
    return [value for value in found if value is not None]


def _finished(reply: Reply) -> Reply:
    """Without the reasoning that a model wrote into its text, and marked if it is an error message."""
    if (text := without_reasoning(reply.text)) is None:
        raise CutShort("the reply holds reasoning, and no answer after it", reply)
    if text != reply.text:
        reply = dataclasses.replace(reply, text=text)
    return failures.as_failure(reply) if not reply.failure and failures.looks_failed(reply.text) else reply
