import json
from pathlib import Path
from string import Template

from lladar_core import Json
from lladar_core.toolkit import read_text

TEXT = {"type": "string", "minLength": 1}


def prompt(name: str, **values: object) -> str:
    """What is not text goes in as JSON that cannot close the tag round it."""
    return Template(read_text(Path(__file__).with_name(f"{name}.md"))).substitute(
        {
            key: value if isinstance(value, str) else json.dumps(value, ensure_ascii=False).replace("</", "<\\/")
            for key, value in values.items()
        }
    )


def object_of(**fields: Json) -> Json:
    return {"type": "object", "properties": fields, "required": list(fields)}
