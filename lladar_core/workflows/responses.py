"""The files of a run: the responses, and the sidecars that hold every trial and each case's metadata."""

from __future__ import annotations

import dataclasses
import itertools
from collections import deque
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from ..context import Context
from ..errors import LladarError
from ..files.artifacts import Content, json_document, json_lines, sidecar
from ..files.runs import RunRecord
from ..files.saved import read_sidecar
from ..files.trials import read_trials, trial_fields
from ..model import Case, Item, Json, Trial
from ..runtime.secrets import redact
from .datasets import bind, load_format, metadata_of, open_records, read_dataset, warn_of_orphans

Results = Sequence[tuple[Case, Sequence[Trial]]]
SIDECARS = ("trials.jsonl", "cases.jsonl", "run.json")


def run_files(output: Path, results: Results, record: RunRecord, ctx: Context) -> dict[Path, Content]:
    codec = load_format(results[0][0].format, ctx)

    def trial_rows() -> Iterator[Json]:
        for case, trials in results:
            about = {"record_index": case.record_index, "question": case.question}
            about["expected_answer"] = case.expected_answer
            yield from (about | trial_fields(trial) for trial in trials)

    # The responses come last, so that their presence means that the sidecars are there too.
    return {
        sidecar(output, "trials.jsonl"): json_lines(trial_rows()),
        sidecar(output, "cases.jsonl"): json_lines(metadata_of(case) for case, _ in results),
        sidecar(output, "run.json"): json_document(record),
        output: json_lines(row for case, trials in results for row in codec.response_rows(case, trials)),
    }


def _saved_trials(responses: Path) -> dict[tuple[str, str], dict[int, list[Trial]]]:
    """For each question and expected answer, the trials of each record that has them."""
    saved: dict[tuple[str, str], dict[int, list[Trial]]] = {}
    for row, trial in read_trials(responses):
        records = saved.setdefault((row.fields["question"], row.fields["expected_answer"]), {})
        records.setdefault(row.fields["record_index"], []).append(trial)
    return saved


def read_items(responses: Path, dataset: Path | None, ctx: Context) -> list[Item]:
    """Every trial to be judged. The responses file decides: a sidecar counts only where it agrees with it."""
    items, edited = _items(responses, dataset, ctx)
    if edited:
        ctx.warn(f"Answers in {responses.name} differ from the saved trials ({edited:,}); each is judged as it stands.")
    return items


def require_unedited(responses: Path, ctx: Context) -> None:
    if edited := _items(responses, None, ctx)[1]:
        raise LladarError(
            f"{responses}: answers were edited ({edited:,}), and continuing the run would undo that. "
            "Judge them with `lladar eval`, or undo the edits."
        )


def _items(responses: Path, dataset: Path | None, ctx: Context) -> tuple[list[Item], int]:
    """The items, and how many responses differ from their saved trials."""
    codec, rows = open_records(responses, ctx)
    shown: deque[list[Trial]] = deque()

    def cases() -> Iterator[Case]:
        listed = codec.read_responses(rows, read_dataset(dataset, ctx) if dataset else None)
        for _, same in itertools.groupby(listed, lambda item: item.case.id or object()):
            first, *more = same
            shown.append([item.trial for item in (first, *more)])
            yield first.case

    path, tally = sidecar(responses, "cases.jsonl"), itertools.count()
    entries = (row.fields for row, _ in zip(read_sidecar(path, "case"), tally, strict=False))
    bound = [(case, entry and entry["record_index"]) for case, entry in bind(cases(), entries)]
    matched = sum(index is not None for _, index in bound)
    deque(entries, 0)
    warn_of_orphans(next(tally) - matched, path, ctx)

    saved = _saved_trials(responses)
    items, edited = [], 0
    for case, index in bound:
        if index and matched == len(bound) and case.record_index != index:
            case = dataclasses.replace(case, record_index=index)
        visible, trials = shown.popleft(), _take(saved, case)
        if trials and not _agree(visible, trials):
            trials, edited = None, edited + 1
        for trial in trials or visible:
            items.append(Item(case, trial if trial.case_id == case.id else dataclasses.replace(trial, case_id=case.id)))
    return items, edited


def _take(saved: dict[tuple[str, str], dict[int, list[Trial]]], case: Case) -> list[Trial] | None:
    if not (records := saved.pop(key := (case.question, case.expected_answer), None)):
        return None
    own = (index for index, trials in records.items() if trials[0].case_id == case.id)
    trials = records.pop(next(own, next(iter(records))))
    if records:
        saved[key] = records
    return trials


def _agree(visible: Sequence[Trial], saved: Sequence[Trial]) -> bool:
    if len(visible) == 1 and not visible[0].messages:
        as_written = visible[0].sources is None and visible[0].tool_calls is None
        shown, first = visible[0].answer, next((trial.answer for trial in saved if trial.ok), None)
        # Reading a line redacts it without knowing all that its case makes public.
        return as_written and (shown == first or bool(shown and first and redact(shown, "") == redact(first, "")))
    said: Mapping[int, object] = {trial.n: (trial.answer, trial.messages) for trial in saved}
    return said == {trial.n: (trial.answer, trial.messages) for trial in visible}
