"""Chat messages and their parts, as OpenAI, Anthropic, LangChain and many others write them."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from lladar_core import Json

from .details import call_of, documents_in, sources_in
from .fields import at, first, kind, objects_in, parsed, text_of
from .turn import Turn

_ROLES = {
    **dict.fromkeys(("user", "human"), "user"),
    **dict.fromkeys(("assistant", "ai", "model", "bot", "agent", "chatbot"), "assistant"),
    **dict.fromkeys(("tool", "function"), "tool"),
    **dict.fromkeys(("system", "developer"), "system"),
}
_CALL_PARTS = ("tool_use", "server_tool_use", "mcp_tool_use", "tool_call", "server_tool_call", "function_call")


def unwrapped(message: Json) -> Json:
    """LangChain has two serialised forms."""
    if "lc" in message and isinstance(message.get("kwargs"), dict):
        return {"type": at(message, "id", -1), **message["kwargs"]}
    return message["data"] if at(message, "data", "type") == message.get("type", "") else message


def role_of(message: Any) -> str | None:
    if not isinstance(message, dict):
        return None
    message = unwrapped(message)
    if message.keys().isdisjoint(("content", "parts", "blocks", "tool_calls", "toolCalls")):
        return None
    name = str(first(message, "role", "type", "sender")).lower()
    return _ROLES.get(name.removesuffix("chunk").removesuffix("message"))


def is_conversation(value: Any) -> bool:
    return isinstance(value, list) and any(map(role_of, value))


def replay(turn: Turn, conversation: Sequence[Any]) -> None:
    """Goes through what followed the user's last message."""
    messages = [unwrapped(message) for message in objects_in(conversation)]
    asked = [position for position, message in enumerate(messages) if _is_question(message)]
    for message in messages[asked[-1] + 1 if asked else 0 :]:
        role = role_of(message)
        if role == "assistant":
            turn.restart()
            turn.free_ids()
            add_message(turn, message)
        elif role == "tool" and (key := first(message, "tool_call_id", "toolCallId", "name", "tool_name")) is None:
            turn.result(turn.waiting(None), message.get("content"))
            turn.cite(sources_in(parsed(message.get("content"))))
        elif role == "tool":
            key = key if key != (name := first(message, "name", "tool_name")) else turn.waiting(name) or key
            turn.call(key, name)
            turn.result(key, message.get("content"), message.get("error") or message.get("status") == "error")
            turn.cite(documents_in(message.get("artifact")) or None)
        elif role != "system":
            add_parts(turn, message.get("content") if role else [message])


def _is_question(message: Json) -> bool:
    return role_of(message) == "user" and all(kind(p) != "tool_result" for p in objects_in(message.get("content")))


def add_message(turn: Turn, message: Json) -> None:
    content = first(message, "content", "parts", "blocks", "refusal") or at(message, "audio", "transcript")
    add_parts(turn, content)
    if len(message) <= 2 and "role" in message and "content" in message:
        return
    listed = first(message, "tool_calls", "toolCalls", "toolInvocations") or [message.get("function_call")]
    for entry in objects_in(listed) + objects_in(message.get("invalid_tool_calls")):
        if call := call_of(entry):
            key, said = first(entry, "id", "toolCallId") or object(), turn.text
            turn.call(key, call.name, call.arguments)
            if call.result is not None or call.error:  # It has been run, so the text beside it is the answer.
                turn.result(key, call.result, call.error)
                turn.restart(said)
    turn.cite(sources_in(message, message.get("context")))
    turn.cite(message.get("annotations") or None)
    turn.count(message.get("usage_metadata"))
    about = message.get("response_metadata")
    turn.stop(first(about, "finish_reason", "stop_reason", "done_reason", "stopReason"))
    turn.stop(at(about, "incomplete_details", "reason"))


def add_parts(turn: Turn, content: Any) -> None:
    for part in content if isinstance(content, list) else [content]:
        if not isinstance(part, dict):
            turn.say(part)
            continue
        name, key = kind(part), first(part, "tool_use_id", "tool_call_id", "toolCallId", "call_id", "id")
        if (text := text_of([part])) is not None or name == "refusal":
            turn.say(text or part.get("refusal"))
            turn.cite(first(part, "citations", "annotations") or None)
        elif name in (*_CALL_PARTS, "tool-call") and (call := call_of(part)):
            turn.call(key, call.name, call.arguments)
        elif name.endswith(("tool_result", "tool-result", "call_output")):
            _add_result(turn, key, part)
        elif name.startswith("tool-") or name == "dynamic-tool":  # Vercel's UI messages
            if call := call_of({"name": name.removeprefix("tool-"), **part.get("toolInvocation", part)}):
                key = key or object()
                turn.call(key, call.name, call.arguments)
                turn.result(key, call.result, part.get("errorText"))
        elif name.startswith("source"):
            turn.cite([part])
        elif "toolUse" in part:  # Bedrock
            turn.call(None, at(part, "toolUse", "name"), at(part, "toolUse", "input"))


def _add_result(turn: Turn, key: Any, part: Json) -> None:
    content = first(part, "content", "output", "result")
    found = [hit for hit in objects_in(content) if kind(hit).endswith("search_result")]
    turn.cite(found or None)
    if found:  # The rest of a search hit is encrypted.
        content = [{"title": hit.get("title"), "url": first(hit, "url", "source")} for hit in found]
    turn.result(key, content, part.get("is_error") is True or kind(content).endswith("_error"))
