from lladar_core import Json, Reply
from lladar_core.services.replies import Body

from ..fields import at, first, kind, objects_in
from ..turn import Turn


def read(body: Body) -> Reply | None:
    events = body.objects
    states = [e.get("interaction") or e for e in events if str(e.get("event_type")).startswith("interaction.")]
    wholes = [event for event in events if event.get("object") == "interaction" and "event_type" not in event]
    if not states and not wholes:
        return None
    turn = Turn()
    for event in events:
        for part in objects_in(first(event, "outputs", "steps") or [event.get("step"), event.get("delta")]):
            _add(turn, part)
    status = at(wholes or states, -1, "status")
    if status in ("failed", "cancelled"):
        raise turn.failed(f"the interaction is {status}")
    turn.stop("tool_calls" if status == "requires_action" else None)
    return turn.reply(ended=status in ("completed", "requires_action"))


def _add(turn: Turn, part: Json) -> None:
    name = kind(part)
    if name == "text":
        turn.say(part.get("text"))
    elif name == "model_output":
        for inner in objects_in(part.get("content")):
            _add(turn, inner)
    elif name.endswith("_call"):
        turn.call(part.get("id"), part.get("name") or name.removesuffix("_call"), part.get("arguments"))
    elif name.endswith("_result"):
        turn.result(part.get("call_id"), part.get("result"), part.get("is_error"))
