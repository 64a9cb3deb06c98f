"""One model call: instructions from `prompts/`, data in tagged blocks, and a flat result schema."""

import json
import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path

from lladar_core import Context, Json
from lladar_core.toolkit import read_text

TEXT: Json = {"type": "string"}
NUMBER: Json = {"type": "integer"}
FLAG: Json = {"type": "boolean"}
_PROMPTS = Path(__file__).parent / "prompts"


def record(**fields: Json) -> Json:
    """Strict structured output wants every field required, and no others."""
    return {"type": "object", "properties": fields, "required": list(fields), "additionalProperties": False}


def many(item: Json) -> Json:
    """Bounded, or a weak model repeats itself until its context is full; loosely, as a list too long is asked again."""
    return {"type": "array", "items": item, "maxItems": 60 if item["type"] == "object" else 20}


def one_of(labels: Iterable[str]) -> Json:
    return {"type": "string", "enum": list(labels)}


@dataclass(frozen=True)
class Asker:
    ctx: Context
    guidance: str = ""

    def ask(
        self, prompts: list[str], schema: Json, check: Callable[[Json], str | None] | None = None, **blocks: object
    ) -> Json:
        """The first of `prompts` names the call. Empty blocks are left out."""
        names = [*prompts, *(["guidance"] if blocks.get("guidance") else []), "data"]
        system = "\n".join(read_text(_PROMPTS / f"{name}.md") for name in names)
        closing = re.compile(rf"</(?=\s*(?:{'|'.join(blocks)})\b)", re.IGNORECASE)
        texts = {name: closing.sub(r"<\\/", _text(value)) for name, value in blocks.items() if value}
        prompt = "\n\n".join(f"<{name}>\n{text}\n</{name}>" for name, text in texts.items())
        return self.ctx.model.ask(prompt, schema, system=system, label=prompts[0], check=check)


def _text(value: object) -> str:
    lines = value if isinstance(value, list) else [value]
    return "\n".join(line if isinstance(line, str) else json.dumps(line, ensure_ascii=False) for line in lines)
