"""OpenAI's chat completions, and the servers that copy them: Azure, OpenRouter, Mistral, vLLM, Open WebUI."""

from lladar_core import Json, Reply
from lladar_core.services.replies import Body

from ..details import sources_in
from ..fields import at, objects_in
from ..messages import add_message, replay
from ..pieces import is_end
from ..turn import Turn


def read(body: Body) -> Reply | None:
    choices = [choice for event in body.objects for choice in objects_in(event.get("choices"))]
    is_streamed = any("delta" in choice for choice in choices)
    if not (is_streamed or any("message" in c or "messages" in c or "finish_reason" in c for c in choices)):
        return None
    turn = Turn()
    keys: dict[object, object] = {}
    for choice in choices:
        if choice.get("index"):
            continue
        if choice.get("error"):
            raise turn.failed(choice["error"])
        if choice.get("delta"):
            _add_delta(turn, choice["delta"], keys)
        elif choice.get("message"):
            turn.restart()
            add_message(turn, choice["message"])
        elif "messages" in choice:
            replay(turn, choice["messages"])
        else:
            turn.say(choice.get("text"))
        turn.stop(choice.get("finish_reason"))
    for event in body.objects:
        turn.count(event.get("usage"))
        turn.cite(sources_in(event))
    is_whole = len(body.events) == 1 and not is_streamed
    is_handmade = body.framing == "pieces" and not any("finish_reason" in choice for choice in choices)
    return turn.reply(ended=turn.stop_reason or any(map(is_end, body.events[-2:])) or is_whole or is_handmade)


def _add_delta(turn: Turn, delta: Json, keys: dict[object, object]) -> None:
    if delta.get("role") == "tool":
        turn.result(delta.get("tool_call_id"), delta.get("content"))
        return
    add_message(turn, {name: value for name, value in delta.items() if name not in ("tool_calls", "function_call")})
    for call in delta.get("tool_calls") or (
        [{"function": delta["function_call"]}] if delta.get("function_call") else ()
    ):
        # Only a call's first piece has its id.
        index = call.get("index")
        key = keys[index] = call.get("id") or keys.get(index) or object()
        arguments = at(call, "function", "arguments")
        turn.call(key, at(call, "function", "name"), None if isinstance(arguments, str) else arguments)
        turn.add_arguments(key, arguments)
    if delta.get("final_content"):  # RAGFlow adds its citation marks at the end.
        turn.restart(delta["final_content"])
