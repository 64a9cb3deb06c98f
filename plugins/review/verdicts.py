"""What the people decided about each answer, as records: corrections for `eval`, and labels for `calibrate`."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from lladar_core import Evaluation, Json, LladarError
from lladar_core.services.corrections import Corrections
from lladar_core.toolkit import json_lines

from .ballots import Ballots, majority
from .items import Item, as_text, written
from .spreadsheets import as_csv, as_workbook
from .tasks import BAD_CASE, CORRECT

_COLUMNS = ("question", "expected_answer", "actual_response", "human_correct", "bad_case", "note")


@dataclass(frozen=True)
class Decision:
    item: Item
    record: Json
    """The question, reference and answer, as the judge gets them."""
    label: str | None
    """The people's majority, in our own spelling; None where they are split."""
    note: str


def are_verdicts(ballots: Ballots) -> bool:
    """Whether the labels say of an answer what `correct` does."""
    about_answers = not ballots.scenario.has_evaluation or ballots.items[1].record_index is not None
    return ballots.scenario.task.judges_correctness and about_answers


def decisions(ballots: Ballots, evaluation: Evaluation | None) -> list[Decision]:
    """One for each item that a person labelled."""
    if not are_verdicts(ballots):
        number = ballots.scenario.id
        raise LladarError(f"Scenario {number} does not label answers correct or incorrect. Export its labels.")
    trials = {f"{trial['record_index']}:{trial['trial']}": trial for trial in evaluation["items"]} if evaluation else {}
    found = []
    for position, item in ballots.items.items():
        if values := ballots.on(position, ballots.people):
            # Raters saw a conversation whole, but its record has one question and one answer.
            trial = trials.get(item.id)
            record = {
                "question": trial["question"] if trial else as_text(item.context),
                "expected_answer": item.reference,
                "actual_response": trial["actual_response"] if trial else as_text(item.answers[0].turns),
            }
            label = majority(values)
            notes = (ballots.notes.get(rater, {}).get(position) for rater in ballots.people)
            spelt = None if label is None else str(label).casefold()
            found.append(Decision(item, record, spelt, "\n".join(dict.fromkeys(filter(None, notes)))))
    return found


def _settled(found: Sequence[Decision]) -> list[Decision]:
    if not (settled := [decision for decision in found if decision.label]):
        raise LladarError("People have not settled any item of this scenario yet. Review some items first.")
    return settled


def calibration_rows(found: Sequence[Decision]) -> list[Json]:
    return [
        decision.record
        | ({"also_accepted": list(decision.item.also_accepted)} if decision.item.also_accepted else {})
        | {"human_correct": decision.label == CORRECT}
        for decision in _settled([decision for decision in found if decision.label != BAD_CASE])
    ]


def correction_rows(found: Sequence[Decision], corrections: Corrections) -> dict[str, Json]:
    """By key. An answer that was reviewed twice, and decided both ways, is not settled."""
    rows: dict[str, Json] = {}
    disputed = set()
    for decision in _settled(found):
        question, expected, answer = decision.record.values()
        if not (question.strip() and expected.strip()):
            raise LladarError(f"Item {decision.item.id} has no question or no expected answer, so nothing to correct.")
        bad = decision.label == BAD_CASE
        key = corrections.key(question, expected, None if bad else answer)
        row = decision.record | ({"bad_case": True} if bad else {"human_correct": decision.label == CORRECT})
        first = rows.setdefault(key, row | ({"note": decision.note} if decision.note else {}))
        if first.get("human_correct") != row.get("human_correct"):
            disputed.add(key)
    return {key: row for key, row in rows.items() if key not in disputed}


def added_to(path: Path, rows: dict[str, Json], corrections: Corrections) -> list[Json]:
    """The rows of a corrections file, with these in place of any on the same answers, and the rest at the end."""
    earlier = corrections.rows(path) if path.exists() else []
    known = {found.key for _, found in earlier if found}
    kept = []
    for row, found in earlier:
        # The file may have another name for the column, and only one is read.
        verdict = {"human_correct": found.correct} if found and found.correct is not None else {}
        kept.append(row.fields | verdict | (rows.get(found.key, {}) if found else {}))
    return kept + [row for key, row in rows.items() if key not in known]


def records_file(rows: Sequence[Json], suffix: str) -> bytes:
    if suffix.lower() == ".jsonl":
        return "".join(json_lines(rows)).encode()
    columns = list(dict.fromkeys([*_COLUMNS, *(name for row in rows for name in row)]))
    grid: list[Sequence[object]] = [columns, *([written(row.get(name, "")) for name in columns] for row in rows)]
    if suffix.lower() == ".csv":
        return as_csv(grid)
    if suffix.lower() != ".xlsx":
        raise LladarError(f"These cannot be saved as {suffix!r}. End the name with one of .jsonl, .csv, .xlsx.")
    return as_workbook(grid, "Verdicts", exact=True)
