"""Turns a table's row into the fields that a line of JSONL would have."""

import difflib
import json
import re
from collections.abc import Collection
from typing import Any

from lladar_core import Json, LladarError, Row
from lladar_core.toolkit import members

from . import checks

_LISTS = ("also_accepted", "sources", "tool_calls", *checks.LISTS)
_SWITCHES = ("must_pass", "refuses", "tools_in_order", "no_other_tools")
_TABLES = ("checks", "json_schema")
COLUMNS = frozenset((*_LISTS, *_SWITCHES, *_TABLES, *checks.NAMES))
_TRUTH = dict.fromkeys(("true", "yes", "y", "1", "是"), True) | dict.fromkeys(("false", "no", "n", "0", "否"), False)
_A_REFERENCE = re.compile(r"answer|expect|reference|gold|truth|答案")


def require_known_columns(header: Collection[str], where: str) -> None:
    """Any other column is a facet, so a mistyped one would silently test nothing."""
    # Short names are near too many ordinary words: `source`, `cities`.
    distinctive = [name for name in COLUMNS if len(name) > 7]
    for name in header:
        if name not in COLUMNS and (close := difflib.get_close_matches(name, distinctive, 1, 0.87)):
            raise LladarError(f"{where}: there is no column {name!r}. Did you mean {close[0]}? If not, rename it.")
        if "expected_answer" not in header and _A_REFERENCE.search(name):
            raise LladarError(
                f"{where}: there is no column expected_answer, but there is {name!r}. "
                "Rename it to expected_answer, or to actual_response if it is the agent's."
            )


def typed(row: Row) -> Json:
    fields = {name: _value(name, cell, row) for name, cell in row.fields.items() if name in COLUMNS and cell}
    if own := {name: fields.pop(name) for name in checks.NAMES if name in fields}:
        fields["checks"] = fields.get("checks", {}) | own
    return fields


def _value(name: str, cell: str, row: Row) -> Any:
    if name in _SWITCHES and cell.lower() in _TRUTH:
        return _TRUTH[cell.lower()]
    if name in _LISTS:
        listed = members(row, name, r"\|") if name == "sources" else members(row, name)
        return [{"name": m} if name == "tool_calls" and isinstance(m, str) else m for m in listed]
    try:
        if name == "max_seconds":
            return float(cell.replace(",", "."))
        return dict(json.loads(cell)) if name in _TABLES else cell
    except (ValueError, TypeError, RecursionError):
        kind = "a number" if name == "max_seconds" else "a JSON object"
        raise LladarError(f"{row.where}: {name} is not {kind}. Correct it and try again.") from None
