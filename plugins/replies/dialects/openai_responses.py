"""OpenAI's Responses API: a list of output items, which a stream's last event repeats."""

from lladar_core import Json, Reply
from lladar_core.services.replies import Body

from ..fields import at, first, kind, objects_in
from ..messages import add_parts
from ..turn import Turn

_ENDINGS = ("response.completed", "response.incomplete", "response.failed", "response.done")


def read(body: Body) -> Reply | None:
    events = [event for event in body.objects if kind(event).startswith("response.")]
    wholes = [event for event in body.objects if event.get("object") == "response" and "output" in event]
    if not events and not wholes:
        return None
    kinds = set(map(kind, events))
    response = at(wholes or [event["response"] for event in events if kind(event) in _ENDINGS], -1) or {}
    streamed = [event["item"] for event in events if kind(event) == "response.output_item.done"]
    items = objects_in(response.get("output")) or streamed
    turn = Turn(shows_calls=True)
    for item in items:
        _add_item(turn, item)
    for event in events if not items else ():
        turn.say(event["delta"] if kind(event) == "response.output_text.delta" else None)
    turn.count(response.get("usage"))
    turn.stop(at(response, "incomplete_details", "reason"))
    status = response.get("status") or "completed"
    if status not in ("completed", "incomplete") or "response.failed" in kinds:
        raise turn.failed(response.get("error") or f"the response is {status}")
    is_closed = response or ("response.created" not in kinds and "response.output_text.done" in kinds)
    return turn.reply(ended=is_closed and status == "completed")


def _add_item(turn: Turn, item: Json) -> None:
    name, key = kind(item), first(item, "call_id", "id")
    if name == "message":
        if item.get("phase") != "commentary" and item.get("role", "assistant") == "assistant":
            turn.restart()
            add_parts(turn, item["content"])
    elif name.endswith("_call_output"):
        turn.result(key, item.get("output"))
    elif name.endswith(("_call", "_approval_request")):
        given = {field: item[field] for field in ("queries", "code") if field in item}
        turn.call(
            key, item.get("name") or name.removesuffix("_call"), first(item, "arguments", "input", "action") or given
        )
        error = item.get("error") or item.get("status") == "failed"
        turn.result(key, first(item, "output", "outputs", "results"), error)
        turn.cite(item.get("results") or at(item, "action", "sources"))
