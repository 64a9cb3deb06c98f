"""Reads what an agent said elsewhere: a record's sources and calls, or a log of chat messages."""

import contextlib
import dataclasses
import itertools
import json
import sys
from collections.abc import Sequence
from typing import Any

from lladar_core import Json, LladarError, Message, Retrieved, Row, ToolCall, Trial
from lladar_core.services.replies import ReplyReader, Unanswered
from lladar_core.toolkit import redact


def plain(value: Any, public: str | None = None) -> Any:
    """JSON with its fractions as numbers again, and, given what is `public`, without secrets."""
    if isinstance(value, dict):
        return {name: plain(part, public) for name, part in value.items()}
    if isinstance(value, list):
        return [plain(part, public) for part in value]
    if type(value) is str:
        # Many answers have the same passages, and one copy of each is enough.
        return value if public is None else sys.intern(redact(value, public))
    # The reader gives a JSON fraction as a subclass of str.
    return float(value) if isinstance(value, str) and abs(float(value)) <= sys.float_info.max else value


def said(answer: str | None, fields: Json, row: Row) -> Message:
    sources, calls = fields.get("sources"), fields.get("tool_calls")
    return Message(
        "assistant",
        answer or "",
        None if sources is None else tuple(_source(source, row) for source in sources),
        None if calls is None else tuple(map(_call, calls)),
    )


def _source(source: str | Json, row: Row) -> Retrieved:
    if isinstance(source, str):
        return Retrieved(source)
    # Beside a text, other fields are the retriever's own. Without one, they may hold the passage.
    if not source.get("text") and (others := [name for name in source if name not in Retrieved.__slots__]):
        raise LladarError(f"{row.where}: a source has {others[0]!r} and no text. Use text, id, title, uri and score.")
    name = None if source.get("id") is None else str(source["id"])
    return Retrieved(source.get("text"), name, source.get("title"), source.get("uri"), source.get("score"))


def _call(call: Json) -> ToolCall:
    arguments = call.get("arguments")
    with contextlib.suppress(ValueError, RecursionError):
        arguments = json.loads(arguments) if isinstance(arguments, str) else arguments
    return ToolCall(call["name"], arguments, call.get("result"), call.get("error") or None)


def conversation(log: Sequence[Json], reader: ReplyReader) -> list[Message]:
    """Each of the user's messages, and after it, as one message, all that the agent then said and did."""
    starts = [index for index, message in enumerate(log) if message["role"] == "user"]
    messages = []
    for start, end in zip(starts, [*starts[1:], len(log)], strict=True):
        messages.append(Message("user", _text(log[start].get("content"))))
        if any(message["role"] == "assistant" for message in log[start:end]):
            try:
                reply = reader.read_result({"value": {"messages": list(log[start:end])}})
            except Unanswered as error:
                reply = dataclasses.replace(error.reply, text="")
            # A log shows every call, so a turn with none made none.
            messages.append(Message("assistant", reply.text, reply.sources, reply.tool_calls or ()))
    return messages


def system_prompt(log: Sequence[Json]) -> str:
    return sys.intern("\n\n".join(_text(m.get("content")) for m in log if m["role"] in ("system", "developer")))


def _text(content: str | list[Any] | None) -> str:
    parts: list[Any] = content if isinstance(content, list) else [{"text": content}]
    return "\n".join(part["text"] for part in parts if isinstance(part, dict) and isinstance(part.get("text"), str))


def trial_of(messages: Sequence[Message], answer: str | None) -> Trial:
    def joined(name: str) -> Any:
        parts = [part for message in messages if (part := getattr(message, name)) is not None]
        return tuple(itertools.chain(*parts)) if parts else None

    return Trial(
        "",
        1,
        answer,
        "there is no response" if answer is None else None,
        messages=tuple(messages) if len(messages) > 2 else (),
        sources=joined("sources"),
        tool_calls=joined("tool_calls"),
    )
