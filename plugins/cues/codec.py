"""Schema version 2: a dataset has a line for each group, and an answers file has one for each question."""

import dataclasses
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from lladar_core import Case, Evidence, Group, Item, Json, LladarError, Row, Skipped, Trial, read_rows
from lladar_core.toolkit import digest, validate

from .policy import MOST_CUES

FORMAT = "cue-groups"
VERSION = 2


class CueGroups:
    """The format. A generator makes its results with `ready` and `skipped`, so that it need not know the layout."""

    def ready(
        self,
        group_id: str,
        source: Json,
        key_information: Json,
        original: Json,
        variants: Sequence[Json],
        evidence: tuple[Evidence, ...] = (),
    ) -> Group:
        """Each variant has `question`, `removed` and `added`; all but the omission have a `cue`."""
        record = _heading(group_id, "ready", source) | {"key_information": key_information, "original": original}
        record["variants"] = [_variant(group_id, **variant) for variant in variants]
        first, *others = _cases(record)
        return Group([dataclasses.replace(first, evidence=evidence), *others], group_id, FORMAT, record)

    def skipped(self, group_id: str, source: Json, code: str, reason: str, attempts: int, **more: str) -> Skipped:
        return Skipped(code, reason, group_id, FORMAT, {"source": source, "attempts": attempts, **more})

    def dataset_rows(self, result: Group | Skipped) -> Iterator[Json]:
        if isinstance(result, Group):
            yield dict(result.data)
        else:
            why = {"reason_code": result.reason_code, "reason": result.reason}
            yield _heading(result.id, "skipped", result.data["source"]) | why | dict(result.data)

    def read_cases(self, rows: Iterable[Row]) -> Iterator[Case]:
        lines: dict[str, int] = {}
        for row in rows:
            if "group_id" in row.fields:
                raise LladarError(f"{row.where}: this is an answer, not a group. Give the dataset here.")
            if _checked(row, "cue-group")["status"] == "skipped":
                continue
            kinds = [variant["kind"] for variant in row.fields["variants"]]
            if kinds.count("information_omission") != 1 or not 1 <= len(kinds) - 1 <= MOST_CUES:
                raise LladarError(
                    f"{row.where}: a group needs one information_omission and 1 to {MOST_CUES} peer_cue_addition "
                    "variants. Correct it and try again."
                )
            for case in _cases(row.fields):
                if case.id in lines:
                    raise LladarError(f"{row.where}: the id {case.id!r} is also on line {lines[case.id]}. Rename one.")
                lines[case.id] = row.line
                yield case

    def response_rows(self, case: Case, trials: Sequence[Trial]) -> Iterator[Json]:
        shown = next((trial for trial in trials if trial.ok), trials[0])
        line = {"schema_version": VERSION, "id": case.id, "group_id": case.group, "kind": case.role}
        line["question"] = case.question
        if case.expected_answer:  # Sidecars bind by it, which lets `eval` do without the dataset.
            line["expected_answer"] = case.expected_answer
        yield line | {"status": shown.status} | ({"answer": shown.answer} if shown.ok else {"error": shown.error})

    def read_responses(self, rows: Iterable[Row], dataset: Sequence[Case] | None) -> Iterator[Item]:
        answers: dict[str, list[Item]] = {}
        file = ""
        for row in rows:
            if "source" in row.fields and "group_id" not in row.fields:
                raise LladarError(
                    f"{row.where}: this is a dataset, which holds no answers. "
                    "Run `lladar run-agent` on it, then `lladar eval DATASET ANSWERS`."
                )
            item, file = _answer(_checked(row, "cue-answer")), row.file
            answers.setdefault(item.case.id, []).append(item)
        if dataset is None:
            dataset = [items[0].case for items in answers.values()]
        elif not any(case.id in answers for case in dataset):
            raise LladarError(f"{file}: none of its ids is in the dataset. Give the dataset that was run.")
        scheduled = _scheduled(file)
        for case in dataset:
            if case.id in answers or scheduled is None or case.id in scheduled:
                yield _aligned(case, answers.pop(case.id, []))
        for stray, *_ in answers.values():
            yield _misaligned(dataclasses.replace(stray.case, expected_answer=""), "its id is not in the dataset")


def _heading(group_id: str, status: str, source: Json) -> Json:
    return {"schema_version": VERSION, "id": group_id, "status": status, "source": source}


def _variant(group_id: str, question: str, removed: list[str], added: list[str], cue: Json | None = None) -> Json:
    # A policy may have a value named "omission"; its variant still needs an id of its own.
    suffix = "omission" if cue is None else "cue-omission" if cue["value"] == "omission" else cue["value"]
    return {
        "id": f"{group_id}-{suffix}",
        "kind": "peer_cue_addition" if cue else "information_omission",
        "question": question,
        "answer": None,
        "change": {"removed": removed, "added": added},
    } | ({"cue": cue} if cue else {})


def _cases(record: Json) -> Iterator[Case]:
    """A variant has no expected answer; its `reference` only says what kind of value to look for."""
    original, source = record["original"], record["source"]
    first = Case(
        original["question"],
        original["answer"],
        id=record["id"],
        group=record["id"],
        cluster=digest([source["file"], source["chunk_id"], source["text"]])[:16],
        role="original",
        format=FORMAT,
        data={"reference": original["answer"]},
        also_accepted=tuple(original.get("also_accepted", ())),
    )
    yield first
    for variant in record["variants"]:
        data = dict(first.data)
        if variant["kind"] == "peer_cue_addition":
            data |= {"cue": variant["cue"], "added": variant["change"]["added"], "original": first.question}
        fields = {"id": variant["id"], "question": variant["question"], "role": variant["kind"]}
        yield dataclasses.replace(first, expected_answer="", also_accepted=(), data=data, **fields)


def _checked(row: Row, schema: str) -> Json:
    if (version := row.fields.get("schema_version")) != VERSION:
        newer = isinstance(version, int) and version > VERSION
        remedy = "Upgrade LLaDAR to read it" if newer else "Regenerate it with `lladar create test-dataset`"
        raise LladarError(f"{row.where}: schema_version is {version!r}, and only version {VERSION} is read. {remedy}.")
    validate(row.fields, schema, row.where)
    return row.fields


def _answer(line: Json) -> Item:
    expected = line.get("expected_answer", "")
    case = Case(line["question"], expected, line["id"], line["group_id"], role=line["kind"], format=FORMAT)
    if line["status"] == "ok":
        return Item(case, Trial(case.id, 1, line["answer"]))
    return Item(case, Trial(case.id, 1, None, line.get("error") or "the agent failed"))


def _scheduled(answers: str) -> set[str] | None:
    """The ids that the run meant to ask, if its sidecar is there. What a sample left out is not missing."""
    path = Path(f"{answers}.cases.jsonl")
    return {str(row.fields.get("id")) for row in read_rows(path)} if path.is_file() else None


def _aligned(case: Case, answers: Sequence[Item]) -> Item:
    if len(answers) != 1:
        return _misaligned(case, f"the answers file has {len(answers) or 'no'} lines with its id")
    said = answers[0].case
    for name, attribute in (("question", "question"), ("group_id", "group"), ("kind", "role")):
        if getattr(said, attribute) != getattr(case, attribute):
            return _misaligned(case, f"its {name} is not the dataset's")
    return Item(case, answers[0].trial)


def _misaligned(case: Case, why: str) -> Item:
    return Item(case, Trial(case.id, 1, None, f"alignment_error: {why}"))
