"""The run record: its type, and how it is read."""

from pathlib import Path
from typing import Literal, NotRequired, TypedDict

from ..model import Json
from .artifacts import sidecar
from .saved import read_document
from .schemas import require_version, validate

RUN_VERSION = 1
"""It is also the version of the two JSONL sidecars."""
RunStatus = Literal["finished", "stopped", "blocked", "dry_run"]


class RunCounts(TypedDict):
    records: int
    scheduled_records: int
    scheduled_trials: int
    ok: int
    execution_error: int


class RunRecord(TypedDict):
    schema_version: int
    status: RunStatus
    target: Json
    skills: list[Json]
    seed: int
    counts: RunCounts
    first_error: NotRequired[str | None]
    usage: Json
    warnings: list[str]
    fingerprint: Json
    schedule: list[Json]
    attachments: NotRequired[dict[str, Json]]
    blocker: NotRequired[str]
    documents: NotRequired[Json | None]
    """Which documents and sections the dataset has no question on."""
    replayed: NotRequired[bool]
    """The run had finished already, and nothing was asked. This is never saved."""
    questions: NotRequired[list[str]]
    """Of a dry run."""


def read_run_record(responses: Path) -> RunRecord | None:
    path = sidecar(responses, "run.json")
    if not path.is_file():
        return None
    record: RunRecord = read_document(path)
    require_version(record, RUN_VERSION, str(path))
    validate(record, "run", str(path))
    return record
