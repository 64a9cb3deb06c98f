"""How a table's cell holds a list, or text that a spreadsheet would run."""

import json
import re
from typing import Any

from ..errors import LladarError
from ..model import Row

_FORMULA = re.compile(r"'*(?:\s*[=+\-@＝＋－＠]|[\t\r])")
"""With any apostrophes of its own, so that a reader can always take one off."""
_JSON_LIST = re.compile(r'\[\s*(?:["{]|\]$)|\{\s*"')


def guarded(text: str) -> str:
    return f"'{text}" if _FORMULA.match(text) else text


def unguarded(text: str) -> str:
    return text[1:] if text.startswith("'") and _FORMULA.match(text) else text


def members(row: Row, name: str, separators: str = r"[|\n]") -> list[Any]:
    """A field that is a list: as JSON, or with separators between its members."""
    value = row.fields.get(name)
    if isinstance(value, str) and not _JSON_LIST.match(value.strip()):
        return [member.strip() for member in re.split(separators, value) if member.strip()]
    try:
        value = json.loads(value) if isinstance(value, str) else value
    except (ValueError, RecursionError):
        raise LladarError(f"{row.where}: {name} is not valid JSON. Correct it, or put | between its members.") from None
    return value if isinstance(value, list) else [] if value is None else [value]
