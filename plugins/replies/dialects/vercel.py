"""Vercel's AI SDK: the data stream of version 4, and the UI message stream that replaced it."""

from lladar_core import Json, Reply
from lladar_core.services.replies import Body

from ..fields import first, kind, objects_in
from ..framing import END
from ..turn import Turn

# What each line of the older stream is in the newer.
_CODES = {"3": "error", "9": "tool-call", "a": "tool-result", "b": "tool-input-start", "d": "finish"}
_CODES |= {"0": "text-delta", "e": "finish-step", "f": "start-step", "h": "source"}
_SIGNS = ("text-start", "text-delta", "start-step", "tool-input-start", "tool-input-available")


def read(body: Body) -> Reply | None:
    if body.framing == "numbered lines":
        parts = [part for code, data in body.events for part in _parts(code, data)]
    elif any(kind(part) in _SIGNS for part in body.objects):
        parts = body.objects
    elif len(body.objects) == 1 and "finishReason" in (whole := body.objects[0]) and objects_in(whole.get("steps")):
        parts = [part for step in objects_in(whole["steps"]) for part in _parts_of_step(step)]
        parts += [{"type": "text-delta", "text": whole.get("text")}, whole | {"type": "finish"}]
    else:
        return None
    turn = Turn(shows_calls=True)
    for part in parts:
        _add(turn, part)
    kinds = [kind(part) for part in parts]
    # A server that writes the stream by hand may open nothing, and close nothing.
    is_open = any(
        kinds.count(a) > kinds.count(b) for a, b in (("start-step", "finish-step"), ("text-start", "text-end"))
    )
    return turn.reply(ended="finish" in kinds or not (is_open or ("start" in kinds and END not in body.events)))


def _parts(code: str, data: object) -> list[Json]:
    if code in ("2", "8"):
        return [part | {"type": f"data-{kind(part)}"} for part in objects_in(data)]
    return [(data if isinstance(data, dict) else {"text": data}) | {"type": _CODES.get(code)}]


def _parts_of_step(step: Json) -> list[Json]:
    """Of what `generateText` returns."""
    kinds = {"toolCalls": "tool-call", "toolResults": "tool-result", "sources": "source"}
    return [part | {"type": name} for field, name in kinds.items() for part in objects_in(step.get(field))]


def _add(turn: Turn, part: Json) -> None:
    name, key = kind(part), part.get("toolCallId")
    if name == "text-delta":
        turn.say(first(part, "delta", "textDelta", "text"))
    elif name == "text-start" and turn.text[-1:].strip():
        turn.say("\n\n")
    elif name in ("tool-input-start", "tool-input-available", "tool-input-error", "tool-call") and key:
        turn.call(key, part.get("toolName"), first(part, "input", "args"))
        turn.result(key, None, part.get("errorText"))
    elif name in ("tool-output-available", "tool-output-error", "tool-output-denied", "tool-result"):
        turn.result(
            key, first(part, "output", "result"), part.get("errorText") or (name.endswith("denied") and "denied")
        )
    elif name in ("source", "source-url", "source-document"):
        turn.cite([part])
    elif name in ("data-sources", "data-source_nodes"):
        turn.cite(part.get("data"))
    elif name in ("error", "abort"):
        raise turn.failed(first(part, "text", "reason") or "the stream was aborted")
    elif name in ("finish", "finish-step"):
        turn.stop(part.get("finishReason"))
        turn.count(part.get("usage"))
