"""Langflow's /run. A stream's `end` event holds the whole reply."""

from lladar_core import Json, Reply
from lladar_core.services.replies import Body, CutShort

from ..documents import unclear
from ..fields import at, kind, objects_in
from ..turn import Turn


def read(body: Body) -> Reply | None:
    runs = [run for event in body.objects for run in (event, at(event, "data", "result")) if _is_run(run)]
    added = [event["data"] for event in body.objects if kind(event) == "add_message" and at(event, "data", "sender")]
    has_tokens = any(
        event.get("event") == "token" and at(event, "data", "chunk") and at(event, "data", "id")
        for event in body.objects
    )
    if has_tokens and not any(kind(event) == "end" for event in body.objects):
        raise CutShort("the stream was cut off before its end")
    if not runs and not added:
        return None
    turn = Turn()
    outputs = [output for run in runs for flow in run["outputs"] for output in objects_in(flow["outputs"])]
    messages = [message for output in outputs if (message := _message(output))]
    if len({message["text"] for message in messages}) > 1:
        raise unclear(runs[-1], [f"outputs[0].outputs[{n}].results.message.text" for n in range(2)])
    for message in [*added, *messages]:
        if message.get("error") or message.get("category") == "error":
            raise turn.failed(message)
    spoken = [message for message in added if message["sender"] != "User"]
    for message in (messages or spoken)[-1:]:
        for position, step in enumerate(_steps(message) or _steps(at(spoken, -1))):
            turn.call(position, step.get("name"), step.get("tool_input"))
            turn.result(position, step.get("output"), step.get("error"))
        turn.restart(message.get("text"))
    return turn.reply(ended=runs or any(kind(event) == "end" for event in body.objects))


def _is_run(value: object) -> bool:
    return isinstance(at(value, "outputs", 0, "outputs"), list) and at(value, "outputs", 0, "inputs") is not None


def _message(output: Json) -> Json | None:
    result = at(output, "results", "message") or at(output, "results", "text")
    forms = (result, at(result, "data"), {"text": at(output, "messages", -1, "message")})
    return next((form for form in forms if isinstance(at(form, "text"), str)), None)


def _steps(message: object) -> list[Json]:
    blocks = objects_in(at(message, "content_blocks") or at(message, "data", "content_blocks"))
    return [
        step for block in blocks for step in objects_in(block.get("contents") or [block]) if kind(step) == "tool_use"
    ]
