"""The evaluation: its type, and how it is read. At run time it is a plain dictionary."""

from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, Literal, NotRequired, TypedDict, cast

from ..model import Json, Status, Value
from .journal import require_current
from .reading import StrPath
from .saved import read_document
from .schemas import require_version, validate, validate_each

EVALUATION_VERSION = 1
Outcome = Literal["right", "wrong", "unstable", "unscored", "error"]


class Figure(TypedDict):
    """A saved `Metric`."""

    value: float | None
    low: float | None
    high: float | None
    numerator: float | None
    denominator: int | None
    reason: NotRequired[str | None]


class Summary(TypedDict):
    records: int
    scheduled_trials: int
    evaluated: int
    execution_error: int
    judge_error: int
    stale: NotRequired[int]
    unsure: int
    coverage: float
    outcomes: dict[str, int]
    accuracy_range: list[float] | None


class GraderEntry(TypedDict):
    name: str
    dimensions: list[str]
    findings: list[str]
    """The kinds that its skill declares."""
    metrics: list[str]
    coverage: Figure
    first_error: str | None


class CaseEntry(TypedDict):
    record_index: int
    id: str
    fingerprint: str
    cluster: str
    outcome: Outcome
    trials: int
    judged: int
    right: int
    role: NotRequired[str]
    facets: NotRequired[dict[str, str]]
    evidence: NotRequired[list[Json]]
    also_accepted: NotRequired[list[str]]
    checks: NotRequired[Json]
    must_pass: NotRequired[bool]
    stale: NotRequired[str]


class ItemEntry(TypedDict):
    record_index: int
    trial: int
    question: str
    expected_answer: str
    actual_response: str | None
    status: Status
    values: dict[str, Value]
    reason: str
    unsure: NotRequired[bool]
    details: NotRequired[Json]
    unjudged: NotRequired[dict[str, str]]
    """By dimension: why it has no value, though it applies."""
    results: NotRequired[list[Json]]
    """With several graders: each one's `grader`, and its `reason` and `unsure`, or its `error`."""
    usage: NotRequired[dict[str, int]]
    sources: NotRequired[list[Json]]
    """In order: `passage`, an index into the evaluation's `passages`, and any `score`."""
    tool_calls: NotRequired[list[Json]]
    messages: NotRequired[list[Json]]
    stop_reason: NotRequired[str | None]


class Evaluation(TypedDict):
    schema_version: int
    created: NotRequired[str]
    evaluation_settings: Json
    run: Json | None
    warnings: list[str]
    plan: Json
    graders: NotRequired[list[GraderEntry]]
    summary: Summary
    metrics: dict[str, Figure]
    aggregates: dict[str, Json]
    stability: Json | None
    breakdowns: dict[str, list[Json]]
    usage: Json
    notes: list[str]
    tables: list[Json]
    answer_sets: list[Json]
    translations: dict[str, dict[str, str]]
    findings: list[Json]
    tested: list[str]
    passages: NotRequired[list[Json]]
    """Each distinct source, once: `text`, `id`, `title` and `uri`, where the agent gave them."""
    cases: list[CaseEntry]
    items: list[ItemEntry]
    comparison: NotRequired[Json]
    commentary: NotRequired[list[Json]]


_LONG_LISTS = {"items": "item", "cases": "case", "findings": "finding"}


def read_evaluation(evaluation: StrPath | Mapping[str, Any], trim: Callable[[Json], Json] | None = None) -> Evaluation:
    """The evaluation at a path, checked against its schema; or a shallow copy of one that is already in memory."""
    where = "the evaluation" if isinstance(evaluation, Mapping) else str(evaluation)
    if not isinstance(evaluation, Mapping):
        require_current(Path(evaluation))
    document = dict(evaluation) if isinstance(evaluation, Mapping) else read_document(evaluation, trim)
    require_version(document, EVALUATION_VERSION, where)
    long = {name: document[name] for name in _LONG_LISTS if isinstance(document.get(name), list)}
    validate(document | {name: [] for name in long}, "evaluation", where)
    for name, entries in long.items():
        validate_each(entries, f"evaluation#{_LONG_LISTS[name]}", f"{where}, {_LONG_LISTS[name]}")
    return cast(Evaluation, document)
