"""Reads and writes trials. The dataclass's fields drive both, so a new field needs no code here."""

from __future__ import annotations

import dataclasses
import sys
import typing
from collections.abc import Callable, Iterator
from functools import cache
from pathlib import Path
from typing import Any

from ..model import Json, Row, Trial
from .artifacts import sidecar
from .saved import read_sidecar

_SAVED_AS = {"answer": "actual_response", "duration": "duration_seconds"}
_FIELDS = [(f.name, _SAVED_AS.get(f.name, f.name), f.default) for f in dataclasses.fields(Trial)[2:]]


def trial_fields(trial: Trial) -> Json:
    fields: Json = {"trial": trial.n, "trial_id": trial.id, "status": trial.status}
    for name, saved_as, default in _FIELDS:
        if (value := getattr(trial, name)) is not None and value != default:
            fields[saved_as] = value
    fields.setdefault("duration_seconds", None)
    return fields


def trial_from(fields: Json, case_id: str) -> Trial:
    saved = {name: fields[saved_as] for name, saved_as, _ in _FIELDS if saved_as in fields}
    answer = saved.pop("answer", None)
    saved |= {"case_id": sys.intern(case_id), "n": fields["trial"], "answer": answer and sys.intern(answer)}
    trial: Trial = _revived(Trial, saved)
    return trial


def _revived(cls: type, fields: Json) -> Any:
    for name, member in _members(cls).items():
        if fields.get(name) is not None:
            fields[name] = tuple(_revived(member, _shared(element)) for element in fields[name])
    return cls(**fields)


def _shared(fields: Json) -> Json:
    """Many trials retrieve the same passages, and one copy of each is enough."""
    return {name: sys.intern(value) if type(value) is str else value for name, value in fields.items()}


@cache
def _members(cls: Callable[..., Any]) -> dict[str, type]:
    """The fields that hold a tuple of dataclasses, and which."""

    def inner(kind: Any) -> Any:
        return kind if dataclasses.is_dataclass(kind) else next(filter(None, map(inner, typing.get_args(kind))), None)

    return {name: member for name, kind in typing.get_type_hints(cls).items() if (member := inner(kind))}


def read_trials(responses: Path) -> Iterator[tuple[Row, Trial]]:
    for row in read_sidecar(sidecar(responses, "trials.jsonl"), "trial"):
        yield row, trial_from(row.fields, row.fields.get("trial_id", "").rpartition(":")[0])
