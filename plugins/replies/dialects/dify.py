"""Dify's chat, agent, chatflow and workflow apps."""

from lladar_core import Json, Reply
from lladar_core.services.replies import Body

from ..documents import read_document
from ..fields import at, kind, parsed
from ..turn import Turn

_SIGNS = ("agent_message", "agent_thought", "text_chunk")


def read(body: Body) -> Reply | None:
    events = [event for event in body.objects if "task_id" in event or "workflow_run_id" in event]
    if not any("workflow_run_id" in e or kind(e) in _SIGNS or (kind(e) == "message" and "answer" in e) for e in events):
        return None
    is_whole = body.framing == "json" and len(body.events) == 1
    turn = Turn()
    run: Json = {}
    for event in body.objects:
        name, data = kind(event), event.get("data") or {}
        if name in ("message", "agent_message"):
            turn.say(event.get("answer"))
        elif name == "text_chunk":
            turn.say(data.get("text"))
        elif name in ("message_replace", "text_replace"):
            turn.restart(event.get("answer") or data.get("text"))
        elif name == "agent_thought":
            _add_thought(turn, event)
        elif name == "node_finished":
            _add_node(turn, data)
        elif name in ("workflow_finished", "workflow_paused") or is_whole:
            run = data
        turn.cite(at(event, "metadata", "retriever_resources"))
        turn.count(at(event, "metadata", "usage"))
    if run and run.get("status") not in ("succeeded", "partial-succeeded"):
        raise turn.failed(run.get("error") or f"the workflow is {run.get('status')}")
    kinds = set(map(kind, events))
    if run.get("outputs") and "message" not in kinds:
        outputs = run["outputs"]
        texts = [value for value in outputs.values() if isinstance(value, str)]
        said = Reply(texts[0]) if len(texts) == len(outputs) == 1 else read_document(outputs)
        turn.restart(said.text)
        turn.cite(said.sources and list(said.sources))
    return turn.reply(ended=is_whole or run or "message_end" in kinds)


def _add_thought(turn: Turn, thought: Json) -> None:
    """One thought is sent several times as it grows. Its input and its observation are keyed by the tools' names."""
    given, seen = parsed(thought.get("tool_input")), parsed(thought.get("observation"))
    for name in filter(None, (thought.get("tool") or "").split(";")):
        key = (thought.get("id"), name)
        turn.call(key, name, given[name] if at(given, name) is not None else given)
        turn.result(key, at(seen, name) or seen or None)


def _add_node(turn: Turn, node: Json) -> None:
    if node.get("node_type") == "knowledge-retrieval":
        turn.cite(at(node, "outputs", "result"))
    elif node.get("node_type") == "tool":
        said = turn.text
        turn.call(node.get("id"), node.get("title"), node.get("inputs"))
        turn.result(node.get("id"), at(node, "outputs", "text") or node.get("outputs"), node.get("error"))
        turn.restart(said)  # In a flow, each answer node speaks to the user.
