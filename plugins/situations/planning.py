"""Has a model turn a tester's instructions into the sections of a config."""

import json
from pathlib import Path
from string import Template

from lladar_core import Blocked, Context, ItemError, Json
from lladar_core.toolkit import read_text

_TEXT = {"type": "string", "minLength": 1}
_VARIATION = {
    "type": "object",
    "properties": {"name": _TEXT, "values": {"type": "array", "minItems": 1, "items": _TEXT}},
    "required": ["name", "values"],
}
_FIELDS = {
    "scenario_guidance": _TEXT,
    "variations": {"type": "array", "maxItems": 6, "items": _VARIATION},
    "user_guidance": _TEXT,
    "stop_criteria": _TEXT,
    "behavior": _TEXT,
    "desired": {"type": "boolean"},
    "valid_when": _TEXT,
}


def plan(instructions: str, stop_criteria: str | None, max_turns: int, knowledge: list[Json], ctx: Context) -> Json:
    """The tester's own limits stand as they were given, whatever the model says."""
    stopping = f"A conversation has at most {max_turns} messages from the user."
    if stop_criteria:
        stopping += f" The tester has fixed the stop criteria: {stop_criteria}"
    prompt = Template(read_text(Path(__file__).with_name("plan.md"))).substitute(
        instructions=instructions,
        stopping=stopping,
        knowledge=json.dumps(knowledge, ensure_ascii=False).replace("</", "<\\/"),
    )
    try:
        reply = ctx.model.ask(prompt, {"type": "object", "properties": _FIELDS, "required": [*_FIELDS]}, label="plan")
    except ItemError as error:
        raise Blocked(
            f"No situation could be planned: {error}. Reword the instructions, or change the model."
        ) from None
    variations = {entry["name"]: list(dict.fromkeys(entry["values"])) for entry in reply["variations"]}
    return {
        "planned_by": ctx.model.name,
        "generation": {"guidance": reply["scenario_guidance"], "variations": variations},
        "execution": {"guidance": reply["user_guidance"]},
        "stopping": {"max_turns": max_turns, "criteria": stop_criteria or reply["stop_criteria"]},
        "evaluation": {name: reply[name] for name in ("behavior", "desired", "valid_when")},
    }
