"""Gemini's generateContent. A stream is server-sent events, or one JSON list."""

from lladar_core import Json, Reply
from lladar_core.services.replies import Body

from ..fields import at, first, objects_in
from ..turn import Turn


def read(body: Body) -> Reply | None:
    candidates = [c for event in body.objects for c in objects_in(event.get("candidates")) if not c.get("index")]
    turn = Turn()
    for event in body.objects:
        if reason := at(event, "promptFeedback", "blockReason"):
            raise turn.failed(f"the question was blocked ({reason})")
    if not any(at(candidate, "content", "parts") or "finishReason" in candidate for candidate in candidates):
        return None
    for candidate in candidates:
        add_candidate(turn, candidate)
    turn.count(body.objects[-1].get("usageMetadata"))
    return turn.reply(ended=turn.stop_reason or (body.framing == "json" and len(body.events) == 1))


def add_candidate(turn: Turn, candidate: Json) -> None:
    for part in objects_in(at(candidate, "content", "parts")):
        if call := first(part, "functionCall", "function_call"):
            turn.call(call.get("id"), call.get("name"), call.get("args"))
        elif result := first(part, "functionResponse", "function_response"):
            key = result.get("id") or turn.waiting(result.get("name"))
            turn.result(key, result.get("response"), at(result, "response", "error"))
        elif code := part.get("executableCode"):
            turn.call(None, "code_execution", code)
        elif ran := part.get("codeExecutionResult"):
            turn.result(turn.waiting("code_execution"), ran.get("output"), ran.get("outcome") != "OUTCOME_OK")
        elif not part.get("thought"):
            turn.say(part.get("text"))
    turn.cite(at(candidate, "groundingMetadata", "groundingChunks"))
    reason = first(candidate, "finishReason", "finish_reason")
    if reason not in (None, "STOP", "MAX_TOKENS", "FINISH_REASON_UNSPECIFIED"):
        raise turn.failed(f"the model stopped with {reason}")
    turn.stop(reason)
