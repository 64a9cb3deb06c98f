"""Flowise's prediction stream. Its whole reply has ordinary names, and needs no description."""

from lladar_core import Reply
from lladar_core.services.replies import Body

from ..details import calls_of
from ..fields import at, kind, objects_in, parsed
from ..turn import Turn

_SIGNS = ("sourceDocuments", "usedTools", "calledTools", "agentFlowEvent", "agentReasoning")


def read(body: Body) -> Reply | None:
    events = [(kind(event), event["data"]) for event in body.objects if event.keys() == {"event", "data"}]
    has_start = any(name == "start" and isinstance(data, str) and data for name, data in events)
    if not (has_start or any(name in _SIGNS or data == "[DONE]" or at(data, "chatId") for name, data in events)):
        return None
    turn = Turn()
    calls, final = [], None
    for name, data in events:
        if name == "token":
            turn.say(data)
        elif name == "sourceDocuments":
            turn.cite(parsed(data))
        elif name == "usedTools":
            calls += [call for call in calls_of(parsed(data)) if call not in calls]
            turn.report(calls)
        elif name == "calledTools" and parsed(data):
            turn.restart()
        elif name == "agentFlowExecutedData":
            # Each node of an agent flow may stream its own text; the last one's is the reply.
            final = at(objects_in(data), -1, "data", "output", "content")
        elif name == "abort" or (name == "agentFlowEvent" and data in ("ERROR", "TERMINATED", "TIMEOUT", "STOPPED")):
            raise turn.failed(f"the flow ended with {data if name == 'agentFlowEvent' else name}")
    if final and isinstance(final, str):
        turn.restart(final)
    return turn.reply(ended=any(name == "end" for name, _ in events))
