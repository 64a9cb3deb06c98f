"""The instructions in this folder's files, and the shape of the reply to each."""

import json
from functools import cache
from pathlib import Path

from lladar_core import Json
from lladar_core.toolkit import read_text

UNSUITABLE = ("no_answerable_question", "no_key_information", "no_valid_omission", "no_valid_peer_cue")
QUALITIES = (
    "answer_supported",
    "original_stands_alone",
    "key_information_decides",
    "omission_valid",
    "cues_valid",
    "cues_matched",
    "same_language",
)


def _object(**properties: Json) -> Json:
    return {"type": "object", "properties": properties, "required": list(properties), "additionalProperties": False}


def _list(element: Json) -> Json:
    return {"type": "array", "items": element}


_TEXT = {"type": "string"}
_VARIANT = {"question": _TEXT, "removed": _list(_TEXT), "added": _list(_TEXT)}

SEGMENTS = _object(units=_list(_object(first={"type": "integer"}, last={"type": "integer"})))
DRAFT = _object(
    original=_object(question=_TEXT, answer=_TEXT),
    key_information=_object(dimension=_TEXT, text=_TEXT, value=_TEXT),
    omission=_object(**_VARIANT),
    cue_dimension=_TEXT,
    cues=_list(_object(value=_TEXT, **_VARIANT)),
    reason=_TEXT,
    verdict={"type": "string", "enum": ["ready", *UNSUITABLE]},
)
REVIEW = _object(reason=_TEXT, **{quality: {"type": "boolean"} for quality in QUALITIES})


@cache
def instructions(name: str) -> str:
    return read_text(Path(__file__).with_name(f"{name}.md"))


def as_data(**fields: object) -> str:
    """JSON quoting keeps a document's text from passing for an instruction. Empty fields are left out."""
    return json.dumps({name: value for name, value in fields.items() if value}, ensure_ascii=False, indent=1)
