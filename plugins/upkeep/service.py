"""The `Upkeep` service."""

from __future__ import annotations

import hashlib
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from lladar_core import Case, Context, Evidence, Json, LladarError, Sources, read_rows
from lladar_core.services.sentences import Sentences
from lladar_core.toolkit import counted, defaults, metadata_of, read_dataset, read_json, shell_words, sidecar, validate

from . import outlines, places, rewording, summary
from .changes import Changes
from .pieces import Document
from .update import FORMAT, Earlier, Revision

_NOT_CHECKED = "Freshness was not checked"


@dataclass
class Keeper:
    ctx: Context
    _outlines: list[Json] = field(default_factory=list)
    _knowledge: Sequence[Path] = ()

    def rematched(self, cases: Sequence[Case], entries: Sequence[Json]) -> list[Json]:
        return rewording.rematched(cases, entries, self.ctx)

    def record(self, sources: Sources, cases: Sequence[Case], folder: Path) -> Json:
        knowledge: Sequence[Path] = getattr(self.ctx.settings, "knowledge", ())
        record: Json = {}
        deleted: Sequence[Case] = ()
        if isinstance(sources, Revision):
            knowledge, deleted = sources.knowledge, sources.deleted
            record = {"update": sources.account()}
            record["deleted"] = [{"question": case.question, "evidence": case.evidence} for case in deleted]
        quotes: dict[str, list[Evidence]] = {}
        for evidence in (evidence for case in (*cases, *deleted) for evidence in case.evidence):
            quotes.setdefault(evidence.file, []).append(evidence)
        described = [
            outlines.outline(Document(source, self.ctx.service(Sentences)), quotes.get(source.file, ()))
            for source in (sources.documents if knowledge else ())
        ]
        about = {"knowledge": places.noted(knowledge, folder), "coverage": outlines.coverage(described, cases)}
        entries = [metadata_of(c) | {"question": c.question, "expected_answer": c.expected_answer} for c in cases]
        return about | record | {"sources": described, "records": entries}

    def documents(self, dataset: Path, knowledge: Sequence[Path]) -> dict[str, Path]:
        self._knowledge = knowledge or places.found(self._record_of(dataset), dataset.parent)
        return self.ctx.plugin("loaders", "knowledge-files")(self._knowledge, self.ctx) if self._knowledge else {}

    def checked(self, cases: Sequence[Case], dataset: Path, knowledge: Sequence[Path]) -> list[Case]:
        ctx = self.ctx
        record = self._record_of(dataset)
        self._outlines = record.get("sources", [])
        cited = {evidence.file for case in cases if case.format == FORMAT for evidence in case.evidence}
        if cited.isdisjoint(about["file"] for about in self._outlines):
            if knowledge and not record and any(case.reference for case in cases):
                ctx.warn(f"{_NOT_CHECKED}: {dataset.name} has no {dataset.name}.generation.json with its evidence.")
            return list(cases)
        if not (files := self.documents(dataset, knowledge)):
            ctx.warn(f"{_NOT_CHECKED}: the documents of {dataset.name} were not found. Give them with --knowledge.")
            return list(cases)
        problems = {}

        def read(name: str) -> Document | None:
            try:
                source = ctx.plugin("loaders", "knowledge-document")(files[name], name, ctx)
            except LladarError as error:
                problems[name] = str(error)
                return None
            return Document(source, ctx.service(Sentences))

        changes = Changes(self._outlines, {name: _sha256(path) for name, path in files.items()}, read)
        for name in sorted(problems.keys() & {changes.names.get(file) for file in cited}):
            ctx.warn(f"The cases of {name} count as stale, because it cannot be read. {problems[name]}")
        self._outlines = sorted(
            [changes.before[old] | {"file": new} for new, old in changes.same.items()]
            + [outlines.outline(document) for document in changes.documents.values()],
            key=lambda about: about["file"],
        )
        checked = [changes.checked(case) if case.evidence else case for case in cases]
        if stale := sum(bool(case.stale) for case in checked):
            given = (word for path in knowledge for word in ("--knowledge", path))
            ctx.warn(
                f"{counted(stale, 'case is', 'cases are')} stale and will not be scored, because the documents have "
                f"changed. To fix that, run: lladar create test-dataset {shell_words('--update', dataset, *given)}"
            )
        return checked

    def coverage(self, cases: Iterable[Case]) -> Json | None:
        return outlines.coverage(self._outlines, cases)

    def places(self, folder: Path) -> list[list[str]]:
        return places.noted(self._knowledge, folder)

    def update(self, dataset: Path, knowledge: Sequence[Path], made_with: Sequence[Json]) -> Revision:
        ctx = self.ctx
        earlier = self._earlier(dataset)
        record = ctx.generation
        hashes = dict.fromkeys(self.documents(dataset, knowledge), "")
        if not (knowledge := self._knowledge):
            raise LladarError(f"The documents of {dataset} are not where they were. Give them with --knowledge.")
        sources: Sources = ctx.plugin("loaders", str(defaults.first("loader", "choose")))(knowledge, ctx)
        documents = {source.file: Document(source, ctx.service(Sentences)) for source in sources.documents}
        hashes |= {source.file: source.sha256 for source in sources.documents}
        changes = Changes(record["sources"], hashes, documents.get)
        cited = {changes.names.get(evidence.file) for case in earlier.cases for evidence in case.evidence}
        for name in sorted(changes.unreadable & cited):
            raise LladarError(f"{name} cannot be read, and its questions would be lost. Fix that file, or delete it.")
        methods = [
            [skill["name"] for skill in skills if not skill.get("borrowed")] for skills in (record["skills"], made_with)
        ]
        if methods[0] != methods[1]:
            was, now = map(" + ".join, methods)
            ctx.warn(f"{dataset.name} was made with {was}, and new questions come from {now}. See --model and --skill.")
        return Revision(earlier, sources, documents, changes, knowledge, ctx)

    def _earlier(self, dataset: Path) -> Earlier:
        cases = read_dataset(dataset, self.ctx)
        record, path = self._record_of(dataset), sidecar(dataset, "generation.json")
        self.ctx.inputs.append(path)
        if not record:
            raise LladarError(f"{dataset} has no {path.name} beside it, which --update needs. Restore that file.")
        if not record.get("sources") or cases[0].format != FORMAT or dataset.suffix.lower() != ".jsonl":
            raise LladarError(f"--update needs JSONL records that were made from documents. Generate {dataset} again.")
        validate(whole := read_json(path), "generation", str(path))
        present = {case.fingerprint for case in cases}
        entries = self.rematched(cases, whole["records"])
        gone = [entry for entry in entries if entry["fingerprint"] not in present]
        deleted = [
            Case(entry.get("question", ""), evidence=tuple(map(_evidence, entry.get("evidence", ()))))
            for entry in (*record.get("deleted", ()), *gone)
        ]
        is_sample = record.get("update", {}).get(
            "is_sample", 0 < record["counts"]["requested"] <= record["counts"]["groups"]
        )
        generated = {entry["fingerprint"]: entry.get("question", "") for entry in entries}
        return Earlier(dataset, cases, [row.fields for row in read_rows(dataset)], deleted, is_sample, generated)

    def _record_of(self, dataset: Path) -> Json:
        validate(self.ctx.generation, "generation#documents", str(sidecar(dataset, "generation.json")))
        return self.ctx.generation

    def summary(self, record: Json) -> str:
        lines = [*summary.of_update(record["update"])] if record.get("update") else []
        lines += summary.of_coverage(record["coverage"]) if record.get("coverage") else ()
        return "".join(f"\n{line}" for line in lines)


def _evidence(saved: Json) -> Evidence:
    return Evidence(saved["file"], tuple(saved["heading"]), saved["start"], saved["end"], saved["quote"])


def _sha256(path: Path) -> str:
    try:
        with path.open("rb") as stream:
            return hashlib.file_digest(stream, "sha256").hexdigest()
    except OSError:
        return ""  # its reader names the cause
