"""LangServe's streams, and LangChain's own of a chain: each chunk adds to the output, field by field."""

import copy
from typing import Any

from lladar_core import Json, Reply
from lladar_core.services.replies import Body, CutShort

from ..documents import read_document
from ..fields import at, objects_in
from ..messages import role_of


def read(body: Body) -> Reply | None:
    names = [name for name, _ in body.events]
    chunks = [data for name, data in body.events if name == "data"]
    is_served = chunks and any(name == "metadata" and at(data, "run_id") for name, data in body.events)
    operations = [operation for chunk in chunks for operation in objects_in(at(chunk, "ops"))]
    is_executor = any("messages" in chunk and {"actions", "steps", "output"} & chunk.keys() for chunk in body.objects)
    if (is_served or operations) and "end" not in names:
        raise CutShort("the stream was cut off before its end")
    if operations:
        return read_document(_final_output(operations))
    if is_executor and len(body.events) > 1:
        steps = [step for chunk in body.objects for step in objects_in(chunk.get("steps"))]
        return read_document(
            {"output": at(objects_in(chunks) or body.objects, -1, "output"), "intermediate_steps": steps}
        )
    if not is_served or not all(isinstance(chunk, dict) for chunk in chunks):
        return None
    if any(role_of(chunk) or "run_id" in chunk or any(at(v, "messages") for v in chunk.values()) for chunk in chunks):
        return None
    output: Json = {}
    for chunk in chunks:
        output |= {name: _sum(output.get(name), value) for name, value in chunk.items()}
    return read_document(output)


def _final_output(operations: list[Json]) -> Any:
    """A log is a series of JSON patches."""
    state: Json = {}
    for operation in operations:
        steps = [step.replace("~1", "/").replace("~0", "~") for step in operation["path"].split("/")[1:]]
        if steps[:1] == ["final_output"] and "value" in operation:
            holder: Any = state
            for step in steps[:-1]:
                holder = holder[int(step) if isinstance(holder, list) else step]
            if isinstance(holder, list):
                position = len(holder) if steps[-1] == "-" else int(steps[-1])
                holder[position : position + (operation["op"] != "add")] = [copy.deepcopy(operation["value"])]
            else:
                holder[steps[-1]] = copy.deepcopy(operation["value"])
    return state.get("final_output")


def _sum(known: Any, more: Any) -> Any:
    if role_of(known) and role_of(more):
        return more | {"content": known["content"] + more["content"]}
    return known + more if type(known) in (str, list) and type(more) is type(known) else more
