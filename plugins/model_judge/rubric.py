"""The shapes of the model's two replies: a plan of dimensions, and the values for one item."""

import re
from collections.abc import Sequence
from typing import Any

from lladar_core import Dimension, Json

EXPLAINING = ("reason", "unsure")
"""The model is told that these are required, but a verdict still stands without them."""
NEEDS = {
    "expected_answer": "the case has no expected answer",
    "documents": "the case has no evidence, and the agent gave no sources",
    "sources": "the agent did not report its sources",
    "tool_calls": "the agent did not report its tool calls",
}
"""What a dimension may need beside the answer, and the reason that is given when it is missing."""
_SIGNS_OF_NEED = {
    "documents": r"\b(?:grounded|faithful|(?:the|its) (?:evidence|sources|documents|passages))\b|來源|文件",
    "sources": r"\bretriev|檢索",
    "tool_calls": r"\b(?:tools?|function calls?)\b|工具",
}
PLAN_SCHEMA: Json = {
    "type": "object",
    "properties": {
        "dimensions": {
            "type": "array",
            "minItems": 1,
            "maxItems": 20,
            "items": {
                "type": "object",
                "properties": {
                    "name": {"type": "string", "minLength": 1, "maxLength": 64},
                    "type": {"type": "string", "enum": ["boolean", "categorical", "numeric"]},
                    "description": {"type": "string"},
                    "labels": {"type": ["array", "null"], "items": {"type": "string", "minLength": 1}},
                    "minimum": {"type": ["number", "null"]},
                    "maximum": {"type": ["number", "null"]},
                    "better": {"type": "string", "enum": ["higher", "lower", "neither"]},
                    "needs": {"type": ["array", "null"], "items": {"type": "string", "enum": list(NEEDS)}},
                },
                "required": ["name", "type", "description"],
            },
        }
    },
    "required": ["dimensions"],
}


def dimensions_of(plan: Json) -> tuple[Dimension, ...]:
    """Models tend to fill in every field, so those that do not belong to a dimension's type are dropped."""
    return tuple(
        Dimension(
            entry["name"].strip(),
            entry["type"],
            entry["description"],
            tuple(dict.fromkeys(entry.get("labels") or ())) if entry["type"] == "categorical" else (),
            entry.get("minimum") if entry["type"] == "numeric" else None,
            entry.get("maximum") if entry["type"] == "numeric" else None,
            _direction(entry),
        )
        for entry in plan["dimensions"]
    )


def _direction(entry: Json) -> Any:
    better = "higher" if entry["name"].strip() == "correct" else entry.get("better")
    return None if better == "neither" or entry["type"] == "categorical" else better


def needs_of(plan: Json) -> dict[str, list[str]]:
    """Where the plan does not say what a dimension needs, its own words do."""
    needs = {}
    for entry in plan["dimensions"]:
        name, listed = entry["name"].strip(), entry.get("needs")
        words = f"{name.replace('_', ' ')} {entry['description']}".lower()
        if listed is None:
            listed = [need for need, sign in _SIGNS_OF_NEED.items() if re.search(sign, words)]
        needs[name] = ["expected_answer"] if name == "correct" else listed
    return needs


def plan_problem(plan: Json) -> str | None:
    taken = {"", "reason", "unsure", "cannot_judge"}
    for dimension in dimensions_of(plan):
        name, low, high = dimension.name, dimension.minimum, dimension.maximum
        if name in taken:
            return f"the name {name!r} is reserved, or used twice"
        if name == "correct" and dimension.type != "boolean":
            return "the dimension 'correct' must be boolean"
        if dimension.type == "categorical" and len(dimension.labels) < 2:
            return f"{name!r} needs at least two different labels"
        if low is not None and high is not None and low >= high:
            return f"the minimum of {name!r} is not below its maximum"
        taken.add(name)
    return None


def _value_schema(dimension: Dimension) -> Json:
    if dimension.type == "categorical":
        return {"type": "string", "enum": list(dimension.labels)}
    limits = {"minimum": dimension.minimum, "maximum": dimension.maximum}
    kind = "boolean" if dimension.type == "boolean" else "number"
    return {"type": kind} | {name: limit for name, limit in limits.items() if limit is not None}


def reply_schema(dimensions: Sequence[Dimension], **optional: Json) -> Json:
    """The reason comes first, so that the values follow from it."""
    values = {dimension.name: _value_schema(dimension) for dimension in dimensions}
    properties = {"reason": {"type": "string"}, **values, "unsure": {"type": "boolean"}, **optional}
    return {"type": "object", "properties": properties, "required": list(values)}


def reason_of(reply: Json) -> str:
    return str(reply.get("reason", "")).strip() or "The judge gave no reason."


def describe(dimension: Dimension) -> str:
    limits = [
        f"{word} {n:g}" for word, n in (("from", dimension.minimum), ("up to", dimension.maximum)) if n is not None
    ]
    values = {
        "boolean": "true or false",
        "categorical": f"one of: {', '.join(dimension.labels)}",
        "numeric": " ".join(["a number", *limits]),
    }
    return f"- {dimension.name} ({values[dimension.type]}): {dimension.description}"
