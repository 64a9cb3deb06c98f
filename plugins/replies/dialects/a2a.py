"""A2A, up to version 1.0: a message, or a task whose artifacts are its result."""

from typing import Any

from lladar_core import Json, Reply
from lladar_core.services.replies import Body

from ..documents import unclear
from ..fields import at, first, objects_in, snake
from ..turn import Turn

_UNFINISHED = ("submitted", "working")


def read(body: Body) -> Reply | None:
    results = [event.get("result", event) for event in body.objects]
    updates = [first(result, "task", "statusUpdate", "artifactUpdate", "msg") or result for result in results]
    updates = objects_in(
        [at(update, "message") if _is_message(at(update, "message")) else update for update in updates]
    )
    if not any(_is_message(u) or at(u, "artifact", "parts") or _is_task(u) for u in updates):
        return None
    artifacts: dict[object, str] = {}
    state, note, history = "completed" if any(map(_is_message, updates)) else "working", "", ""
    for update in updates:
        if _is_task(update):
            state = snake(update["status"]["state"]).removeprefix("task_state_")
            note = _text(update["status"].get("message"))
            history = _text(at(update, "history", -1)) or history
        elif _is_message(update):
            note = _text(update)
        for position, artifact in enumerate(objects_in(update.get("artifacts") or [update.get("artifact")])):
            key = first(artifact, "artifactId", "index") or position
            is_more = update.get("append") or artifact.get("append")
            artifacts[key] = (artifacts.get(key, "") if is_more else "") + _text(artifact)
    turn = Turn()
    if state not in ("completed", "input_required", *_UNFINISHED):
        raise turn.failed(note or f"the task is {state}")
    result = "\n".join(filter(None, artifacts.values()))
    if artifacts and not result and state == "completed":
        raise unclear(body.objects[-1])
    # An agent that needs input asks for it in its status.
    turn.say((note or result if state == "input_required" else result or note) or history)
    return turn.reply(ended=state not in _UNFINISHED)


def _is_task(update: Json) -> bool:
    has_id = _is_message(at(update, "status", "message")) or not update.keys().isdisjoint(
        ("contextId", "sessionId", "taskId", "artifacts", "final", "kind")
    )
    return has_id and isinstance(at(update, "status", "state"), str)


def _is_message(value: Any) -> bool:
    return at(value, "role") in ("agent", "ROLE_AGENT") and isinstance(first(value, "parts", "content"), list)


def _text(holder: Any) -> str:
    parts = objects_in(first(holder, "parts", "content")) if at(holder, "role") not in ("user", "ROLE_USER") else []
    return "".join(part.get("text") or "" for part in parts if not at(part, "metadata", "adk_thought"))
