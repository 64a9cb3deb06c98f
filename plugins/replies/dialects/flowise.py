"""Flowise's prediction stream. Its whole reply has ordinary names, and needs no description."""

from lladar_core import Json, Reply
from lladar_core.services.replies import Body

from ..details import calls_of
from ..fields import at, kind, objects_in, parsed
from ..turn import Turn

_SIGNS = ("sourceDocuments", "usedTools", "calledTools", "agentFlowEvent", "agentReasoning")
_FAILED = ("ERROR", "TERMINATED", "TIMEOUT", "STOPPED")


def read(body: Body) -> Reply | None:
    events = [(kind(event), event["data"]) for event in body.objects if event.keys() == {"event", "data"}]
    if not events:
        return _read_whole(body.objects[0]) if len(body.objects) == 1 else None
    has_start = any(name == "start" and isinstance(data, str) for name, data in events)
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
        elif name == "abort" or (name == "agentFlowEvent" and data in _FAILED):
            raise turn.failed(f"the flow ended with {data if name == 'agentFlowEvent' else name}")
    if final and isinstance(final, str):
        turn.restart(final)
    return turn.reply(ended=any(name == "end" for name, _ in events))


def _read_whole(reply: Json) -> Reply | None:
    """A flow of agents keeps the calls and sources with each node."""
    nodes = objects_in(reply.get("agentFlowExecutedData"))
    outputs = objects_in(reply.get("agentReasoning")) + objects_in([at(node, "data", "output") for node in nodes])
    if not (outputs and isinstance(reply.get("text"), str)):
        return None
    turn = Turn()
    outputs.append(reply)
    calls = [call for output in outputs for call in calls_of(output.get("usedTools"))]
    turn.report(calls)  # A node may repeat another's calls, but their number is checked first.
    turn.report([call for position, call in enumerate(calls) if call not in calls[:position]])
    for output in outputs:
        turn.cite(output.get("sourceDocuments"))
    if (status := at(nodes, -1, "status")) in _FAILED:
        raise turn.failed(f"the flow ended with {status}")
    turn.say(reply["text"])
    return turn.reply()
