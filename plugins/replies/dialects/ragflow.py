"""RAGFlow's chat assistants and agents. Older streams send snapshots; newer ones send deltas, and say `final`."""

import re
from typing import Any

from lladar_core import Json, Reply
from lladar_core.services.replies import Body

from ..fields import at, kind
from ..framing import END
from ..turn import Turn


def read(body: Body) -> Reply | None:
    events = body.objects
    is_chat = any(
        "code" in e and isinstance(e.get("data"), dict) and {"answer", "reference"} <= e["data"].keys() for e in events
    )
    steps: list[Any] = [step for event in events for step in (event, event.get("data")) if _is_step(step)]
    if not is_chat and not steps:
        return None
    turn = Turn()
    is_thinking, opening = False, ""
    for event in events:
        if event.get("code") not in (None, 0, 200):
            raise turn.failed(event)
    for data in [event["data"] for event in (events if is_chat else steps) if isinstance(event.get("data"), dict)]:
        is_thinking = bool(data.get("start_to_think") or (is_thinking and not data.get("end_to_think")))
        text = data.get("answer") if is_chat else data.get("content")
        if data.get("running_status"):
            continue
        if is_chat and text and (data["final"] if "final" in data else _is_snapshot(text, opening)):
            turn.restart(opening := text)
        elif not is_thinking and text:
            turn.say(text)
            opening += "" if opening[100:] else text
        chunks = at(data, "reference", "chunks")
        turn.cite(list(chunks.values()) if isinstance(chunks, dict) else chunks)
        if is_chat and data.get("id", "") is None and data.get("session_id") and not chunks and len(events) <= 2:
            raise turn.failed("it opened a session and sent its greeting. Put a session_id in the request.")
    has_ended = events[-1].get("data") is True or END in body.events or at(events, -1, "data", "final")
    return turn.reply(
        ended=body.framing == "json" or has_ended or kind(events[-1]) in ("message_end", "workflow_finished")
    )


def _is_snapshot(text: str, so_far: str) -> bool:
    """Older versions send the whole text each time, and add citation marks to the last; newer ones send pieces."""
    before, now = (re.sub(r"\[ID: ?\d+\]|##\d+\$\$|</think>|\s", "", words[:200]) for words in (so_far, text))
    return now.startswith(before[:20]) and (len(now) > len(before) or len(now) > 8)


def _is_step(event: Json | None) -> bool:
    """An agent's event is like Dify's, but with its text in `data`."""
    if not isinstance(event, dict) or "message_id" not in event or "task_id" not in event:
        return False
    return isinstance(data := event.get("data"), dict) and ("content" in data or "reference" in data)
