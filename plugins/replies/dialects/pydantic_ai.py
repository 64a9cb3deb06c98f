"""Pydantic AI: its message history, its stream of events, and the lines of its chat example."""

from lladar_core import Json, Reply
from lladar_core.services.replies import Body

from ..documents import as_text
from ..fields import at, objects_in
from ..turn import Turn


def read(body: Body) -> Reply | None:
    events = body.objects
    if events and all(event.keys() == {"role", "timestamp", "content"} for event in events):
        if events[-1]["role"] not in ("model", "user"):
            return None
        turn = Turn()
        turn.say(events[-1]["content"] if events[-1]["role"] == "model" else "")  # Each line is the text so far.
        return turn.reply()
    whole = at(events, -1, "result") if at(events, -1, "event_kind") == "agent_run_result" else at(events, -1)
    messages = objects_in(at(whole, "messages")) or events
    turn = Turn(shows_calls=True)
    if any(at(message, "parts", 0, "part_kind") for message in messages):
        for message in messages:
            if any(part["part_kind"] == "user-prompt" for part in message["parts"]):
                turn = Turn(shows_calls=True)
            elif message.get("kind") == "response":
                turn.restart()
            for part in message["parts"]:
                _add_part(turn, part)
            turn.stop(message.get("finish_reason"))
        if answer := as_text(at(whole, "answer") or at(whole, "output")):
            turn.restart(answer)
    elif any("event_kind" in event for event in events):
        for event in events:
            _add_part(turn, event.get("result") or event.get("part") or {})
            turn.say(at(event, "delta", "content_delta") if at(event, "delta", "part_delta_kind") == "text" else None)
            if event.get("event_kind") == "part_end" and at(event, "part", "part_kind") == "text":
                turn.restart(event["part"]["content"])
    else:
        return None
    return turn.reply()


def _add_part(turn: Turn, part: Json) -> None:
    name, key = part.get("part_kind", ""), part.get("tool_call_id")
    if name == "text":
        turn.say(part["content"])
    elif name.endswith("tool-call"):
        turn.call(key, part["tool_name"], part.get("args"))
    elif name.endswith(("tool-return", "retry-prompt")):
        turn.result(key, part.get("content"), name == "retry-prompt")
