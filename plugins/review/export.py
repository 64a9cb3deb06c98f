"""Labels as files, and the evaluation with the review's figures added."""

from __future__ import annotations

import csv
import io
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from typing import TypeVar

from lladar_core import Json, LladarError
from lladar_core.toolkit import json_document, json_lines

from .ballots import Ballots, majority
from .items import LETTERS, as_text
from .results import results_of
from .store import Scenario, Store
from .tasks import CORRECT, INCORRECT

T = TypeVar("T")
LABEL_VERSION = 1
_FORMULA = re.compile(r"\s*[=+\-@＝＋－＠]|[\t\r]")
_COLUMNS = (
    *("scenario_id", "position", "item_id", "rater", "rater_kind", "label", "gold", "note", "shown_order", "saved"),
    *("question", "expected_answer"),
)


def label_rows(store: Store, scenario: Scenario) -> Iterator[Json]:
    task, labels = scenario.task, {rater: store.labels(rater) for rater in scenario.raters}
    for position, item in store.items(scenario.id).items():
        for rater, given in labels.items():
            if label := given.get(position):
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
                }


def _grid(rows: Sequence[Json]) -> Iterator[list[object]]:
    most = max((len(row["answers"]) for row in rows), default=1)
    suffixes = [f"_{letter}" for letter in LETTERS[:most].lower()] if most > 1 else [""]
    yield [*_COLUMNS, *(name + suffix for suffix in suffixes for name in ("answer", "producer"))]
    for row in rows:
        answers = [cell for pair in zip(row["answers"], row["producers"], strict=True) for cell in pair]
        yield [*(row[name] for name in _COLUMNS), *answers, *[""] * (2 * most - len(answers))]


def _csv(rows: Sequence[Json]) -> bytes:
    text = io.StringIO()
    csv.writer(text).writerows(
        [f"'{cell}" if isinstance(cell, str) and _FORMULA.match(cell) else cell for cell in row] for row in _grid(rows)
    )
    return text.getvalue().encode("utf-8-sig")  # Excel takes a file with no BOM for the local code page.


def _workbook(rows: Sequence[Json]) -> bytes:
    from openpyxl import Workbook
    from openpyxl.cell.cell import ILLEGAL_CHARACTERS_RE

    workbook, data = Workbook(), io.BytesIO()
    sheet = workbook.worksheets[0]
    sheet.title, sheet.freeze_panes = "Labels", "A2"
    for number, row in enumerate(_grid(rows), 1):
        sheet.append([ILLEGAL_CHARACTERS_RE.sub("\ufffd", cell) if isinstance(cell, str) else cell for cell in row])
        for column, value in enumerate(row, 1):
            if isinstance(value, str):
                sheet.cell(number, column).data_type = "s"  # or `=2+3` would be a formula
    workbook.save(data)
    return data.getvalue()


FORMATS: dict[str, Callable[[Sequence[Json]], bytes]] = {
    ".csv": _csv,
    ".xlsx": _workbook,
    ".jsonl": lambda rows: "".join(json_lines(rows)).encode(),
    ".json": lambda rows: "".join(json_document({"schema_version": LABEL_VERSION, "labels": list(rows)})).encode(),
}


def labels_file(store: Store, scenario: Scenario, suffix: str) -> bytes:
    if suffix.lower() not in FORMATS:
        raise LladarError(f"Labels cannot be saved as {suffix!r}. End the name with one of {', '.join(FORMATS)}.")
    return FORMATS[suffix.lower()](list(label_rows(store, scenario)))


def calibration_file(store: Store, scenario: Scenario) -> bytes:
    """The people's majority on each answer, in the form that `lladar calibrate` measures a judge against."""
    if scenario.task.type != "labeling" or set(scenario.task.labels) != {CORRECT, INCORRECT}:
        raise LladarError(f"Scenario {scenario.id} does not label answers correct or incorrect. Export its labels.")
    ballots = Ballots.read(store, scenario)
    rows = [
        {
            "question": as_text(item.context),
            "expected_answer": item.reference,
            "actual_response": as_text(item.answers[0].turns),
            "human_correct": verdict == CORRECT,
        }
        for position, item in ballots.items.items()
        if (values := ballots.on(position, ballots.people)) and (verdict := majority(values))
    ]
    if not rows:
        raise LladarError(f"People have not settled any item of scenario {scenario.id} yet. Review some items first.")
    return "".join(json_lines(rows)).encode()


def reviewed_evaluation(store: Store, scenario: Scenario) -> bytes:
    """The evaluation as it was when the scenario was made. The judge's own figures stay; the review's join them."""
    evaluation = store.evaluation(scenario.id)
    if evaluation is None:
        raise LladarError(f"Scenario {scenario.id} was not made from an evaluation. Export its labels instead.")
    results = results_of(store, scenario)
    if not results.ballots.people:
        raise LladarError(f"No person has labelled anything in scenario {scenario.id} yet. Review some items first.")
    prefix = f"review-{scenario.id}-"
    evaluation["metrics"] |= results.metrics
    evaluation["notes"] = [*results.notes, *evaluation["notes"]]
    evaluation["tables"] += [
        replace(table, id=prefix + table.id, rows=[[_rounded(cell) for cell in row] for row in table.rows])
        for table in results.tables
    ]
    for language, texts in results.translations.items():
        evaluation["translations"][language] = {**texts, **evaluation["translations"].get(language, {})}
    return "".join(json_document(evaluation)).encode()


def _rounded(cell: T) -> T | float:
    return round(cell, 3) if isinstance(cell, float) else cell
