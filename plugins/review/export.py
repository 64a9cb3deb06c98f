"""Labels as files, and the evaluation with the review's figures added."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from typing import TypeVar

from lladar_core import Json, LladarError
from lladar_core.services.agreement import Agreement
from lladar_core.toolkit import json_document, json_lines

from .items import LETTERS, as_text
from .results import results_of
from .spreadsheets import as_csv, as_workbook
from .store import Scenario, Store

T = TypeVar("T")
LABEL_VERSION = 1
_COLUMNS = (
    *("scenario_id", "position", "item_id", "rater", "rater_kind", "label", "gold", "note", "shown_order", "saved"),
    *("question", "expected_answer"),
)


def label_rows(store: Store, scenario: Scenario) -> Iterator[Json]:
    task, labels = scenario.task, {rater: store.labels(rater) for rater in scenario.raters}
    for position, item in store.items(scenario.id).items():
        for rater, given in labels.items():
            if (label := given.get(position)) and (label.value is not None or label.note):
                more = {"note_key": label.note and scenario.note_key(rater, position, item), "text": item.text}
                yield {
                    "schema_version": LABEL_VERSION,
                    "scenario_id": scenario.id,
                    "position": position,
                    "item_id": item.id,
                    "rater": rater.name,
                    "rater_kind": rater.kind,
                    "label": None if label.value is None else task.spelled(label.value),
                    "gold": task.spelled_gold(item),
                    "note": label.note,
                    "shown_order": "".join(LETTERS[answer] for answer in scenario.order(rater, position, item)),
                    "saved": label.saved,
                    "question": as_text(item.context),
                    "expected_answer": item.reference,
                    "answers": [as_text(answer.turns) for answer in item.answers],
                    "producers": [answer.producer for answer in item.answers],
                    **{name: value for name, value in (more | {"columns": item.columns}).items() if value},
                }


def _grid(rows: Sequence[Json]) -> Iterator[list[object]]:
    most = max((len(row["answers"]) for row in rows), default=1)
    suffixes = [f"_{letter}" for letter in LETTERS[:most].lower()] if most > 1 else [""]
    optional = [name for name in ("note_key", "text") if any(name in row for row in rows)]
    header = [*_COLUMNS, *(name + suffix for suffix in suffixes for name in ("answer", "producer")), *optional]
    carried = list(dict.fromkeys(name for row in rows for name in row.get("columns", ())))
    yield [*header, *(f"source_{name}" if name in header else name for name in carried)]
    for row in rows:
        answers = [cell for pair in zip(row["answers"], row["producers"], strict=True) for cell in pair]
        yield [
            *(row[name] for name in _COLUMNS),
            *answers,
            *[""] * (2 * most - len(answers)),
            *(row.get(name, "") for name in optional),
            *(row.get("columns", {}).get(name, "") for name in carried),
        ]


FORMATS: dict[str, Callable[[Sequence[Json]], bytes]] = {
    ".csv": lambda rows: as_csv(_grid(rows)),
    ".xlsx": lambda rows: as_workbook(_grid(rows), "Labels"),
    ".jsonl": lambda rows: "".join(json_lines(rows)).encode(),
    ".json": lambda rows: "".join(json_document({"schema_version": LABEL_VERSION, "labels": list(rows)})).encode(),
}


def labels_file(store: Store, scenario: Scenario, suffix: str) -> bytes:
    if suffix.lower() not in FORMATS:
        raise LladarError(f"Labels cannot be saved as {suffix!r}. End the name with one of {', '.join(FORMATS)}.")
    return FORMATS[suffix.lower()](list(label_rows(store, scenario)))


def reviewed_evaluation(store: Store, scenario: Scenario, statistics: Agreement) -> bytes:
    """The evaluation as it was when the scenario was made. The judge's own figures stay; the review's join them."""
    evaluation = store.evaluation(scenario.id)
    if evaluation is None:
        raise LladarError(f"Scenario {scenario.id} was not made from an evaluation. Export its labels instead.")
    results = results_of(store, scenario, statistics)
    if not results.ballots.people:
        raise LladarError(f"No person has labelled anything in scenario {scenario.id} yet. Review some items first.")
    prefix = f"review-{scenario.id}-"
    tables = [
        replace(table, id=prefix + table.id, rows=[[_rounded(cell) for cell in row] for row in table.rows])
        for table in results.tables
    ]
    for language, texts in results.translations.items():
        evaluation["translations"][language] = {**texts, **evaluation["translations"].get(language, {})}
    added = {
        "metrics": {**evaluation["metrics"], **results.metrics},
        "notes": [*results.notes, *evaluation["notes"]],
        "tables": [*evaluation["tables"], *tables],
    }
    return "".join(json_document({**evaluation, **added})).encode()


def _rounded(cell: T) -> T | float:
    return round(cell, 3) if isinstance(cell, float) else cell
