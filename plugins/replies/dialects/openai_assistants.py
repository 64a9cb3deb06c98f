from lladar_core import Reply
from lladar_core.services.replies import Body

from ..details import call_of
from ..fields import at, kind, objects_in
from ..turn import Turn


def read(body: Body) -> Reply | None:
    """Azure's agents stream their runs in this form too."""
    if not (runs := [event for event in body.objects if event.get("object") == "thread.run"]):
        return None
    turn = Turn()
    for event in body.objects:
        if event.get("object") == "thread.message" and event.get("role") == "assistant":
            turn.restart("".join(at(part, "text", "value") or "" for part in objects_in(event.get("content"))))
        for made in objects_in(at(event, "step_details", "tool_calls")):
            call = call_of({"name": kind(made), **made, **made.get("function", {})})
            turn.call(made.get("id"), call and call.name, call and call.arguments)
            turn.result(made.get("id"), call and call.result)
            turn.cite(at(made, "file_search", "results"))
    run = runs[-1]
    turn.count(run.get("usage"))
    if run["status"] != "completed":
        raise turn.failed(run.get("last_error") or f"the run is {run['status']}")
    return turn.reply()
