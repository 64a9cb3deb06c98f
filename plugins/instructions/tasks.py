"""One piece of work for a model that follows a SKILL.md, in a form that either runtime can carry out."""

from __future__ import annotations

import json
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from string import Template

from lladar_core import Json
from lladar_core.toolkit import read_text

Check = Callable[[Json], str | None]


@dataclass(frozen=True)
class Tool:
    """Hands in a result, or, with `read`, gives the model more to look at."""

    name: str
    description: str
    schema: Json
    read: Callable[[Json], object] | None = None


@dataclass(frozen=True)
class Task:
    """The result is what `submit` takes and `check` accepts, together with what any of `extras` took."""

    label: str
    prompt: str
    submit: Tool
    check: Check | None = None
    extras: Sequence[Tool] = ()
    readers: Sequence[Tool] = ()
    wanted: Sequence[str] = ()
    """Fields that the model is told are required, though a result stands without them."""


Follow = Callable[[Task], Json]


def asking(follow: Follow, tool_for: Callable[[str], tuple[str, str]]) -> Callable[..., Json]:
    """Stands in for `ctx.model.ask`, so that a bundled skill's questions are put to this skill."""

    def ask(
        prompt: str,
        schema: Json,
        *,
        label: str,
        system: str = "",
        check: Check | None = None,
        wanted: Sequence[str] = (),
    ) -> Json:
        return follow(
            Task(label, f"{system}\n\n{prompt}".lstrip(), Tool(*tool_for(label), schema), check, wanted=wanted)
        )

    return ask


def prompt_from(name: str, /, **values: object) -> str:
    return Template(read_text(Path(__file__).parent / "prompts" / f"{name}.txt")).substitute(values)


def as_data(value: object) -> str:
    """JSON that cannot close the tag round it."""
    return json.dumps(value, ensure_ascii=False).replace("</", "<\\/")


def record_of(*required: str, **properties: Json) -> Json:
    return {"type": "object", "required": list(required), "properties": properties, "additionalProperties": False}
