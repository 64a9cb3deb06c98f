"""LangGraph and LangChain streams, in each of their modes, from a server or from a function."""

from collections.abc import Iterator
from typing import Any

from lladar_core import Json, Reply
from lladar_core.services.replies import Body, CutShort

from ..documents import CERTAIN, LIKELY, candidates, read_document
from ..failures import reported
from ..fields import at, kind, objects_in, text_of
from ..messages import role_of, unwrapped
from ..turn import Turn

_MODES = ("values", "updates", "messages", "messages/partial", "messages/complete", "events", "custom", "debug")


def read(body: Body) -> Reply | None:
    events = list(_events(body))
    if any(at(data, "__interrupt__") for _, data in events[-2:]):
        raise reported("the graph was interrupted, and is waiting for a person")
    if body.framing == "json" and len(events) == 1:
        thread = events[0][1]
        is_thread = isinstance(at(thread, "values"), dict) and ("checkpoint" in thread or "thread_id" in thread)
        if is_thread and (thread.get("next") or thread.get("status") in ("interrupted", "busy", "error")):
            raise reported("the graph has not finished")
        return read_document(thread["values"]) if is_thread else None
    if not any(mode in ("values", "updates") or _is_ours(data) for mode, data in events):
        return None
    if states := [data for mode, data in events if mode == "values"]:
        return read_document(states[-1])
    if traced := [data for _, data in events if kind(data).startswith("on_") and "run_id" in data]:
        return _read_trace(traced)
    state: Json = {}
    messages: dict[object, Json] = {}
    has_updates = any(mode == "updates" for mode, _ in events)
    for mode, data in events:
        if mode == "updates" or (not mode and isinstance(data, dict) and not role_of(data)):
            for update in (u for node in data.values() for u in objects_in(node if isinstance(node, list) else [node])):
                state |= update
                _add(messages, update.get("messages"))
        elif mode in ("", "messages", "messages/partial", "messages/complete") and not has_updates:
            _add(messages, data, are_pieces=mode in ("", "messages"))
    last = at(list(messages.values()), -1) or {}
    if last.get("is_open"):
        raise CutShort("the stream was cut off before its end")
    return read_document(state | ({"messages": list(messages.values())} if messages else {}))


def _events(body: Body) -> Iterator[tuple[str, Any]]:
    """Each event's mode and data. A subgraph's state is not the agent's."""
    for name, data in body.events:
        name = "" if name == "data" else name  # LangServe's
        if not name and isinstance(data, list) and len(data) > 1 and data[-2] in _MODES:
            name, data = data[-2] + ("|" if len(data) > 2 and data[0] else ""), data[-1]
        elif not name and isinstance(data, dict) and "data" in data and (kind(data) in _MODES or "ns" in data):
            name, data = kind(data) + ("|" if data.get("ns") else ""), data["data"]
        elif not name and body.framing == "pieces" and isinstance(at(data, "messages"), list) and "steps" not in data:
            name = "values" if not {"actions", "output"} & data.keys() else "data"
        if name != "metadata" and ("|" not in name or name.startswith("messages")):
            yield name.partition("|")[0], data


def _is_ours(data: Any) -> bool:
    first = data[0] if isinstance(data, list) and data else data
    if not isinstance(first, dict):
        return False
    if "additional_kwargs" in first or (kind(first).startswith("on_") and "run_id" in first):
        return True
    # An update has a field for each node that ran.
    (update,) = first.values() if len(first) == 1 else [None]
    if not isinstance(update, dict) or any(candidates(first)):
        return False
    return "messages" in update or any(found.own_rank in (CERTAIN, LIKELY) for found in candidates(update))


def _add(messages: dict[object, Json], value: Any, are_pieces: bool = False) -> None:
    for message in map(unwrapped, objects_in(value if isinstance(value, list) else [value])):
        if not role_of(message):
            continue
        is_piece = are_pieces and kind(message).endswith("Chunk")
        key = message.get("id") or (next(reversed(messages), 0) if is_piece else object())
        messages[key] = _merged(messages.get(key, {}), message) if is_piece else message


def _merged(known: Json, piece: Json) -> Json:
    calls = {call["index"]: call for call in known.get("tool_calls", ())}
    for position, part in enumerate(piece.get("tool_call_chunks") or ()):
        index = (part.get("id"), position) if part.get("index") is None else part["index"]
        call = calls.setdefault(index, {"index": index, "args": ""})
        call.update(
            {name: part[name] for name in ("name", "id") if part.get(name)},
            args=call["args"] + (part.get("args") or ""),
        )
    about = known.get("response_metadata", {}) | (piece.get("response_metadata") or {})
    has_ended = piece.get("chunk_position") == "last" or any(name.endswith("reason") and about[name] for name in about)
    return piece | {
        "content": known.get("content", "") + (text_of(piece.get("content")) or ""),
        "tool_calls": list(calls.values()),
        "invalid_tool_calls": [],
        "response_metadata": about,
        "is_open": "chunk_position" in piece and not has_ended and known.get("is_open", True),
    }


def _read_trace(events: list[Json]) -> Reply:
    """`astream_events`: the run that began first is the agent, and its output is the reply."""
    turn = Turn(shows_calls=True)
    for event in events:
        name, data = kind(event), event.get("data") or {}
        if name == "on_tool_start":
            turn.call(event["run_id"], event.get("name"), data.get("input"))
        elif name in ("on_tool_end", "on_tool_error"):
            output: Any = data.get("output")
            error = data.get("error") or at(output, "status") == "error"
            turn.result(event["run_id"], output["content"] if role_of(output) else output, error)
        elif name == "on_retriever_end":
            turn.cite(data.get("output"))
    if events[-1]["run_id"] != events[0]["run_id"] or not kind(events[-1]).endswith("_end"):
        return turn.reply(ended=False)
    reply, traced = read_document(events[-1]["data"]["output"]), turn.so_far()
    return Reply(reply.text, reply.usage, traced.sources or reply.sources, reply.tool_calls or traced.tool_calls)
