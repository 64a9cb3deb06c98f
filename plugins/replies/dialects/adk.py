"""Google's Agent Development Kit: events with Gemini's content. Partial events are followed by their whole."""

from lladar_core import Reply
from lladar_core.services.replies import Body

from ..fields import at, first, objects_in, text_of
from ..turn import Turn
from .gemini import add_candidate


def read(body: Body) -> Reply | None:
    events = [
        event for event in body.objects if "author" in event and ("invocationId" in event or "invocation_id" in event)
    ]
    if not events:
        return None
    turn = Turn(shows_calls=True)
    is_partial = False
    for event in events:
        if (code := first(event, "errorCode", "error_code")) and code != "STOP":
            raise turn.failed(first(event, "errorMessage", "error_message") or code)
        parts = objects_in(at(event, "content", "parts"))
        is_partial = bool(event.get("partial")) if parts else is_partial
        if not event.get("partial") and event["author"] != "user":
            if text_of(parts):
                turn.restart()
            add_candidate(turn, event)
    return turn.reply(ended=not is_partial)
