"""AnythingLLM's workspace chat."""

from lladar_core import Reply
from lladar_core.services.replies import Body

from ..fields import kind
from ..turn import Turn


def read(body: Body) -> Reply | None:
    if not any("textResponse" in event and "type" in event for event in body.objects):
        return None
    turn = Turn()
    for event in body.objects:
        name = kind(event)
        if name in ("abort", "stopGeneration"):
            raise turn.failed(event.get("textResponse") or "the chat was aborted")
        if name == "textResponseChunk":
            turn.say(event.get("textResponse"))
        elif name in ("textResponse", "finalizeResponseStream") and event.get("textResponse"):
            turn.restart(event["textResponse"])
        turn.cite(event.get("sources"))
        turn.count(event.get("metrics"))
    return turn.reply(ended=body.framing == "json" or any(event.get("close") for event in body.objects))
