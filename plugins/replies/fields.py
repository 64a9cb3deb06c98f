"""Looks into JSON whose shape is not yet known."""

from __future__ import annotations

import json
import re
from functools import lru_cache
from typing import Any

from lladar_core import Json


def at(value: Any, *steps: str | int) -> Any:
    """What lies at the end of these keys and positions, or None."""
    try:
        for step in steps:
            value = None if isinstance(value, str) else value[step]
    except (LookupError, TypeError):
        return None
    return value


def first(fields: Any, *names: str) -> Any:
    """The first of these fields that has a value."""
    for name in names if isinstance(fields, dict) else ():
        if fields.get(name) not in (None, ""):
            return fields[name]
    return None


def objects_in(value: Any) -> list[Json]:
    return [member for member in value if isinstance(member, dict)] if isinstance(value, list) else []


def kind(event: Any) -> str:
    """What an event or a part calls itself."""
    name = first(event, "type", "event", "kind", "block_type")
    return name if isinstance(name, str) else ""


@lru_cache(1024)
def snake(name: str) -> str:
    """`finishReason`, `finish-reason` and `FINISH_REASON` are all `finish_reason`."""
    return re.sub(r"(?<=[a-z])(?=[A-Z])|[-. ]", "_", name).lower()


def parsed(value: Any) -> Any:
    """Tool arguments and results often come as JSON inside a string."""
    try:
        is_json = isinstance(value, str) and value.lstrip().startswith(("{", "["))
        return json.loads(value, parse_constant=lambda _: None) if is_json else value
    except (ValueError, RecursionError):
        return value


def text_of(content: Any) -> str | None:
    """A string, or the text of a list of parts without their reasoning."""
    if not isinstance(content, list):
        return content if isinstance(content, str) else None
    texts = [part if isinstance(part, str) else part["text"] for part in content if _is_text(part)]
    return "".join(texts) if texts else None


def _is_text(part: Any) -> bool:
    if not isinstance(part, dict) or not isinstance(part.get("text"), str) or part.get("thought"):
        return isinstance(part, str)
    return kind(part) in ("", "text", "output_text")
