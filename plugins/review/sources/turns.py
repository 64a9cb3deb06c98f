"""A conversation's turns, each with the sources and tool calls that came with it."""

from __future__ import annotations

import json
from collections.abc import Mapping, Sequence
from typing import Any

from lladar_core import Json, Retrieved, ToolCall
from lladar_core.toolkit import NO_REFERENCE

from ..items import Answer, Turn, written

_ROLES = {"human": "user", "user": "user", "assistant": "assistant"}


def turn_of(message: Json, passages: Sequence[Json] = ()) -> Turn:
    return said(_ROLES.get(message.get("role", ""), "content"), message["content"], message, passages)


def said(role: str, text: str, fields: Mapping[str, Any], passages: Sequence[Json] = ()) -> Turn:
    """`passages` are those of the evaluation that `fields` come from."""
    sources, calls = _listed(fields.get("sources")), _listed(fields.get("tool_calls"))
    return Turn(
        role,
        text,
        sources=None if sources is None else tuple(_source(source, passages) for source in sources),
        tool_calls=None if calls is None else tuple(map(_call, calls)),
    )


def reference_in(expected: object) -> str:
    """A record may say that it has none."""
    return "" if expected in (None, NO_REFERENCE) else str(expected)


def split_dialogue(turns: Sequence[Turn], producer: str = "") -> tuple[tuple[Turn, ...], Answer]:
    """What led up to the agent's first turn, and the rest, which is what gets judged."""
    first = next((index for index, turn in enumerate(turns) if turn.role == "assistant"), len(turns) - 1)
    return tuple(turns[:first]), Answer(tuple(turns[first:]), producer)


def _listed(value: object) -> list[Any] | None:
    """A table's cell holds JSON, or members with `|` between them."""
    if isinstance(value, str) and value.strip():
        try:
            parsed = json.loads(value)
        except (ValueError, RecursionError):
            parsed = None
        return parsed if isinstance(parsed, list) else [member.strip() for member in value.split("|")]
    return value if isinstance(value, list) else [value] if isinstance(value, dict) else None


def _source(source: object, passages: Sequence[Json]) -> Retrieved:
    if not isinstance(source, dict):
        return Retrieved(str(source))
    fields = passages[source["passage"]] if passages and "passage" in source else source
    text, id, title, uri = (str(fields.get(name) or "") or None for name in ("text", "id", "title", "uri"))
    # With no text, a field of the retriever's own may hold the passage.
    others = {name: value for name, value in fields.items() if name not in Retrieved.__slots__}
    return Retrieved(text or (written(others) if others else None), id, title, uri)


def _call(call: object) -> ToolCall:
    if not isinstance(call, dict):
        return ToolCall(str(call))
    fields = call | call["function"] if isinstance(call.get("function"), dict) else call
    return ToolCall(str(fields.get("name", "")), fields.get("arguments"), fields.get("result"), fields.get("error"))
