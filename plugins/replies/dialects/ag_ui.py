"""AG-UI: a run's events. The last assistant message is the answer."""

from lladar_core import Reply
from lladar_core.services.replies import Body

from ..fields import at, kind
from ..messages import replay
from ..turn import Turn


def read(body: Body) -> Reply | None:
    kinds = set(map(kind, body.objects))
    if kinds.isdisjoint(("RUN_STARTED", "RUN_FINISHED", "TEXT_MESSAGE_CONTENT", "TEXT_MESSAGE_CHUNK")):
        return None
    turn, snapshot = Turn(shows_calls=True), Turn(shows_calls=True)
    roles: dict[object, str] = {}
    message = call = None
    for event in body.objects:
        name = kind(event)
        if name in ("TEXT_MESSAGE_START", "TEXT_MESSAGE_CONTENT", "TEXT_MESSAGE_CHUNK"):
            current = event.get("messageId") or message
            if roles.setdefault(current, event.get("role") or "assistant") == "assistant" and event.get("delta"):
                if current != message:
                    turn.restart()
                message, snapshot = current, Turn()
                turn.say(event["delta"])
        elif name in ("TOOL_CALL_START", "TOOL_CALL_ARGS", "TOOL_CALL_CHUNK"):
            call = event.get("toolCallId") or call
            turn.call(call, event.get("toolCallName"))
            turn.add_arguments(call, event.get("delta"))
        elif name == "TOOL_CALL_RESULT":
            turn.result(event.get("toolCallId"), event.get("content"))
        elif name == "MESSAGES_SNAPSHOT":
            snapshot = Turn(shows_calls=True)
            replay(snapshot, event["messages"])
        elif name == "RUN_FINISHED" and "interrupt" in (event.get("outcome"), at(event, "outcome", "type")):
            raise turn.failed("the run is waiting for a person")
    streamed, whole = turn.so_far(), snapshot.so_far()
    is_fuller = whole.text and len(whole.tool_calls or ()) >= len(streamed.tool_calls or ())
    return (snapshot if is_fuller else turn).reply(ended="RUN_FINISHED" in kinds)
