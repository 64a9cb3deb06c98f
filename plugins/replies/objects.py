"""Turns what a function returned into JSON.

It also runs in the agent's own interpreter, so it needs only Python 3.8, and knows a framework's objects by their
attributes alone.
"""

from __future__ import annotations

import dataclasses
import enum
import inspect
import math
from collections.abc import AsyncIterable, Awaitable, Callable, Iterator, Mapping
from types import SimpleNamespace
from typing import Any

MAX_CHARACTERS = 2**24
MAX_EVENTS = 200_000
MAX_DEPTH = 100
_VALUE_COST = 8
_REPORTED = ("answer", "sources", "tool_calls")
# What is read of an object that declares no fields. It may hold anything else, such as a client and its key.
_ATTRIBUTES = (
    *(*_REPORTED, "response", "output", "text", "content", "page_content", "role", "metadata", "error"),
    *("id", "title", "uri", "url", "score", "name", "arguments", "args", "result"),
    *("choices", "message", "messages", "delta", "finish_reason", "function"),
)
_BULKY = ("embedding", "relationships", "raw", "logprobs", "sdk_http_response")


class Unreadable(ValueError):
    """Its message is for the user."""


def settle(
    result: Any, wait: Callable[[Awaitable[Any]], Any], stopped: Callable[[], bool] = lambda: False
) -> dict[str, Any]:
    """`{"value": JSON}` or `{"stream": [JSON, ...]}`. `wait` runs an awaitable, as `loop.run_until_complete` does."""
    while inspect.isawaitable(result):
        result = wait(result)
    if isinstance(result, str):
        return {"value": result}
    converter = _Converter(wait, stopped)
    if isinstance(result, (Iterator, AsyncIterable)):
        return {"stream": converter.drained(result)}
    value = converter.plain(result)
    if not isinstance(value, (dict, list)):
        raise Unreadable(f"the function returned {type(result).__name__}, not text or an object with an answer")
    return {"value": value}


class _Converter:
    def __init__(self, wait: Callable[[Awaitable[Any]], Any], stopped: Callable[[], bool]) -> None:
        self._wait, self._stopped = wait, stopped
        self._size = 0
        self._inside: list[int] = []

    def drained(self, stream: Any) -> list[Any]:
        pieces: list[Any] = []

        def take(piece: Any) -> None:
            if len(pieces) >= MAX_EVENTS or self._stopped():
                raise Unreadable(f"the stream is over the limit of {MAX_EVENTS:,} events; it may never end")
            pieces.append(self.plain(piece))

        async def take_all() -> None:
            async for piece in stream:
                take(piece)

        if isinstance(stream, AsyncIterable):
            self._wait(take_all())
        else:
            for piece in stream:
                take(piece)
        return pieces

    def plain(self, value: Any) -> Any:
        value = value.value if isinstance(value, enum.Enum) else value
        value = value.decode(errors="replace") if isinstance(value, bytes) else value
        self._size += len(value) if isinstance(value, str) else _VALUE_COST
        if self._size > MAX_CHARACTERS:
            raise Unreadable(f"the result is over the limit of {MAX_CHARACTERS >> 20} MiB")
        if value is None or isinstance(value, (str, int)):
            return value
        if isinstance(value, float) or (hasattr(value, "__float__") and not hasattr(value, "__len__")):
            return float(value) if math.isfinite(value) else None
        if id(value) in self._inside:
            return None
        if len(self._inside) >= MAX_DEPTH:
            raise Unreadable(f"the result is nested more than {MAX_DEPTH} levels deep")
        self._inside.append(id(value))
        try:
            if isinstance(value, (list, tuple, set, frozenset)) and not hasattr(value, "_asdict"):
                return [self.plain(member) for member in value]
            fields = value if isinstance(value, Mapping) else self._of_framework(value) or _fields(value)
            if not fields and fields is not value:
                if len(self._inside) == 1:  # Its repr must never pass for the answer, or for a piece of it.
                    raise Unreadable(f"the function gave {type(value).__name__}, not text or an object with an answer")
                return str(value)
            return {str(name): self.plain(inner) for name, inner in fields.items()}
        finally:
            self._inside.pop()

    def _of_framework(self, value: Any) -> dict[str, Any] | None:
        def has(*names: str) -> bool:
            return all(hasattr(type(value), name) or name in getattr(value, "__dict__", ()) for name in names)

        if has("node_id", "get_content"):  # LlamaIndex, from here on
            about = {"id": value.node_id, "metadata": value.metadata, "score": getattr(value, "score", None)}
            return {"text": value.get_content(), **about}
        if has("source_nodes"):
            text = self._text_of_response(value)
            outputs = getattr(value, "sources", None)
            return {"answer": text, "sources": value.source_nodes, "tool_calls": outputs or None}
        if has("tool_name", "raw_output"):
            arguments = value.raw_input.get("kwargs", value.raw_input)
            return {"name": value.tool_name, "arguments": arguments, **_outcome(value)}
        if has("tool_name", "tool_kwargs", "tool_output"):
            call = {"type": "tool_result", "name": value.tool_name, "arguments": value.tool_kwargs}
            return {**call, **_outcome(value.tool_output), "sources": _nodes([value]) or None}
        if has("current_agent_name", "response") and not has("delta"):
            ran = [call for call in value.tool_calls if hasattr(call, "tool_output")]
            if len(ran) < len(value.tool_calls):
                return {"role": "assistant", "tool_calls": value.tool_calls}
            return {"answer": value.response.content or "", "sources": _nodes(ran) or None, "tool_calls": ran}
        if has("output", "new_messages"):  # Pydantic AI
            return {"answer": value.output, "messages": value.new_messages()}
        if has("final_output", "to_input_list"):  # OpenAI's Agents SDK
            return {"answer": value.final_output, "messages": value.to_input_list()}
        return None

    def _text_of_response(self, response: Any) -> Any:
        is_async = getattr(response, "achat_stream", None) is not None
        stream = response.async_response_gen() if is_async else getattr(response, "response_gen", None)
        # An agent's whole response offers a stream too, which only repeats it slowly.
        if text := getattr(response, "response", None) or getattr(response, "response_txt", None):
            return text
        return None if stream is None else "".join(self.drained(stream))


def _outcome(output: Any) -> dict[str, Any]:
    return {"error" if output.is_error else "result": output.content}


def _nodes(calls: list[Any]) -> list[Any]:
    outputs = [getattr(call.tool_output.raw_output, "source_nodes", call.tool_output.raw_output) for call in calls]
    return [node for nodes in outputs if isinstance(nodes, list) for node in nodes if hasattr(node, "get_content")]


def _fields(value: Any) -> dict[str, Any]:
    declared = getattr(type(value), "model_fields", None) or getattr(type(value), "__fields__", None)
    if isinstance(declared, dict):  # Pydantic: an alias is the name on the wire.
        fields = {getattr(declared.get(name), "alias", None) or name: inner for name, inner in value}
    elif dataclasses.is_dataclass(value):
        fields = {field.name: getattr(value, field.name, None) for field in dataclasses.fields(value)}
    elif isinstance(value, SimpleNamespace):
        fields = dict(vars(value))
    else:
        fields = value._asdict() if hasattr(value, "_asdict") else {}
    for name in _REPORTED if fields else _ATTRIBUTES:
        if name not in fields and (inner := getattr(value, name, None)) is not None:
            fields[name] = inner
    kept = ((name, inner) for name, inner in fields.items() if name not in _BULKY and not name.startswith("_"))
    return {name: inner for name, inner in kept if not callable(inner)}
