"""Reads a saved evaluation."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from ..model import Json
from .reading import StrPath, read_json
from .schemas import require_version, validate, validate_each

EVALUATION_VERSION = 1
_LONG_LISTS = {"items": "item", "cases": "case", "findings": "finding"}


def read_evaluation(evaluation: StrPath | Mapping[str, Any]) -> Json:
    """The evaluation at a path, checked against its schema; or a shallow copy of one that is already in memory."""
    where = "the evaluation" if isinstance(evaluation, Mapping) else str(evaluation)
    document = dict(evaluation) if isinstance(evaluation, Mapping) else read_json(evaluation)
    require_version(document, EVALUATION_VERSION, where)
    long = {name: document[name] for name in _LONG_LISTS if isinstance(document.get(name), list)}
    validate(document | {name: [] for name in long}, "evaluation", where)
    for name, entries in long.items():
        validate_each(entries, f"evaluation#{_LONG_LISTS[name]}", f"{where}, {_LONG_LISTS[name]}")
    checked: Json = document
    return checked
