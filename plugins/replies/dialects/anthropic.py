"""Anthropic's Messages API: content blocks, which a stream builds up by their index."""

from lladar_core import Json, Reply
from lladar_core.services.replies import Body

from ..fields import at, kind, parsed
from ..messages import add_parts
from ..turn import Turn

_BRACKETS = ("message_start", "message_stop")


def read(body: Body) -> Reply | None:
    events = body.objects
    turn = Turn()
    if len(events) == 1 and kind(events[0]) == "message" and "stop_reason" in events[0]:
        add_parts(turn, events[0]["content"])
        turn.count(events[0].get("usage"))
        turn.stop(events[0]["stop_reason"])
        return turn.reply()
    named = [(kind(data) or name, data) for name, data in body.events if isinstance(data, dict)]
    has_deltas = any(name.startswith("content_block") or at(event, "delta", "text") for name, event in named)
    if not (has_deltas and any(name in (*_BRACKETS, "content_block_delta") for name, _ in named)):
        return None
    blocks: dict[object, Json] = {}
    usage: Json = {}
    reason, is_open = None, False
    for name, event in named:
        if name == "message_start":  # An agent may pass on each message of its loop.
            _add_blocks(turn, blocks)
            turn.restart()
        elif name == "content_block_start":
            blocks[event.get("index")] = dict(event["content_block"])
        elif isinstance(delta := event.get("delta"), dict):
            reason = delta.get("stop_reason") or reason
            _add_delta(blocks.setdefault(event.get("index"), {}), delta)
        is_open = name == "message_start" if name in _BRACKETS else is_open
        counts = event.get("usage") or at(event, "message", "usage") or {}
        usage |= {field: count for field, count in counts.items() if count is not None}
    _add_blocks(turn, blocks)
    turn.count(usage)
    turn.stop(reason)
    return turn.reply(ended=not is_open)


def _add_delta(block: Json, delta: Json) -> None:
    for field in ("text", "partial_json", "citation"):
        if delta.get(field):
            block.setdefault(f"more_{field}", []).append(delta[field])


def _add_blocks(turn: Turn, blocks: dict[object, Json]) -> None:
    for block in blocks.values():
        if "more_text" in block:
            block["text"] = block.get("text", "") + "".join(block["more_text"])
        if "more_partial_json" in block:
            block["input"] = parsed("".join(block["more_partial_json"]))
        add_parts(turn, [block | {"citations": block.get("more_citation") or block.get("citations")}])
    blocks.clear()
