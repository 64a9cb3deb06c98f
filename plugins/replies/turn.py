"""What a dialect fills in as it goes through a reply. The rules that hold for every dialect are here."""

from __future__ import annotations

import dataclasses
from collections.abc import Hashable, Iterable
from typing import Any

from lladar_core import Reply, Retrieved, ToolCall
from lladar_core.services.replies import CutShort, Unanswered

from .details import documents_in, finished, sources_of, usage_of
from .failures import reported
from .fields import parsed, snake

MAX_CALLS = 1000
_LIMITS = ("length", "max_tokens", "max_output_tokens", "model_length", "model_context_window_exceeded", "pause_turn")
_REQUESTS = ("tool_calls", "tool_call", "tool_use", "function_call")
_FAULTS = ("error", "content_filter", "content_filtered", "refusal", "abort", "safety", "insufficient_system_resource")


class ToolRequested(Unanswered):
    pass


class Turn:
    def __init__(self, *, shows_calls: bool = False) -> None:
        """`shows_calls` is for a protocol that has every call in it, so that seeing none means that there were none."""
        self._pieces: list[str] = []
        self._sources: dict[Retrieved, None] | None = None
        self._calls: dict[Hashable, ToolCall] = {}
        self._arguments: dict[Hashable, list[str]] = {}
        self._shows_calls = shows_calls
        self._usage: dict[str, int] | None = None
        self.stop_reason = ""

    @property
    def text(self) -> str:
        return "".join(self._pieces)

    def say(self, piece: Any) -> None:
        if piece and isinstance(piece, str):
            self._pieces.append(piece)
            if self.stop_reason in _REQUESTS:
                self.stop_reason = ""

    def restart(self, text: Any = "") -> None:
        """A new message, which replaces the one before."""
        self._pieces, self.stop_reason = [], ""
        self.say(text)

    def call(self, key: Hashable, name: Any, arguments: Any = None) -> None:
        """Adds a call, or more about one. What was said before a call is not the answer."""
        key = object() if key is None else key
        if key not in self._calls:
            self._pieces, self._calls[key] = [], ToolCall("")
            self._require_few_calls()
        known = self._calls[key]
        arguments = known.arguments if arguments in (None, "") else parsed(arguments)
        self._calls[key] = dataclasses.replace(known, name=str(name or known.name), arguments=arguments)

    def free_ids(self) -> None:
        """Some models give a later call the id of one that has finished."""
        calls = self._calls.items()
        self._calls = {key if call.result is None and not call.error else object(): call for key, call in calls}

    def waiting(self, name: Any) -> Hashable:
        """The key of the first call that has no result yet, for protocols without ids. A name of None fits any."""
        unanswered = ((key, call) for key, call in self._calls.items() if call.result is None and not call.error)
        return next((key for key, call in unanswered if name in (None, call.name)), None)

    def add_arguments(self, key: Hashable, piece: Any) -> None:
        if piece and isinstance(piece, str):
            self._arguments.setdefault(key, []).append(piece)

    def result(self, key: Hashable, result: Any, error: Any = None) -> None:
        if key in self._calls:
            self._calls[key] = finished(self._calls[key], result, error)
        self.cite(documents_in(parsed(result)) or None)

    def report(self, calls: Iterable[ToolCall] | None) -> None:
        """Calls that are listed beside the answer, in place of any seen so far."""
        if calls is not None:
            self._calls, self._shows_calls = dict(enumerate(calls)), True
            self._require_few_calls()

    def _require_few_calls(self) -> None:
        if len(self._calls) > MAX_CALLS:
            raise Unanswered(f"the reply is over the limit of {MAX_CALLS:,} tool calls")

    def cite(self, sources: Any) -> None:
        if sources is not None:
            is_read = isinstance(sources, list) and all(isinstance(source, Retrieved) for source in sources)
            self._sources = self._sources or {}
            self._sources.update(dict.fromkeys(sources if is_read else sources_of(sources)))

    def count(self, usage: Any) -> None:
        self._usage = (usage and usage_of(usage)) or self._usage

    def stop(self, reason: Any) -> None:
        if reason and isinstance(reason, str):
            self.stop_reason = snake(reason)

    def so_far(self) -> Reply:
        calls = [
            dataclasses.replace(call, arguments=parsed("".join(self._arguments[key])))
            if key in self._arguments and not call.arguments
            else call
            for key, call in self._calls.items()
        ]
        sources = None if self._sources is None else tuple(self._sources)
        return Reply(self.text, self._usage, sources, tuple(calls) if calls or self._shows_calls else None)

    def failed(self, detail: Any) -> Unanswered:
        return reported(detail, self.so_far())

    def reply(self, *, ended: object = True, may_be_empty: bool = False) -> Reply:
        reply, reason = self.so_far(), self.stop_reason
        if reason in _LIMITS:
            raise CutShort(f"the answer was cut short at the model's limit ({reason})", reply)
        if reason in _FAULTS:
            raise self.failed(f"the model stopped with {reason}")
        if not ended:
            raise CutShort("the stream was cut off before its end", reply)
        if reason in _REQUESTS or (reply.tool_calls and not reply.text.strip()):
            name = reply.tool_calls[-1].name if reply.tool_calls else "a tool"
            raise ToolRequested(f"the reply ends with a call to {name}, and no answer after it", reply)
        if not (may_be_empty or reply.text.strip()):
            raise Unanswered("the reply ended with no answer text", reply)
        return reply
