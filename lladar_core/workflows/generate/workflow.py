"""Workflow 1: from knowledge to a dataset."""

from __future__ import annotations

import dataclasses
import itertools
import time
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from ...config.settings import GenerateSettings
from ...context import Context
from ...discovery import defaults
from ...errors import Blocked, LladarError
from ...files.artifacts import Content, json_document, json_lines, protect, publish, sidecar
from ...files.journal import open_journal, require_same
from ...files.reading import read_json, read_json_lines
from ...model import Group, Json, Passage, Skipped, Source, Sources, digest
from ...services.upkeep import Upkeep
from ..datasets import SIDECAR_VERSION, bind, load_format
from ..methods import Methods, skill_failures


@dataclass(frozen=True)
class Generated:
    output: Path | None
    rows: list[Json]
    record: Json


class _NoSources:
    """For a generator that needs no documents. One that does gets the usage error."""

    sha256 = ""

    @property
    def documents(self) -> list[Source]:
        raise LladarError("There is nothing to ask about. Give --knowledge a document, or a folder of them.")

    def chunks(self, size: int = 0, overlap: float = 0) -> list[Passage]:
        return [passage for source in self.documents for passage in source.passages]


def generate(ctx: Context) -> Generated:
    settings = ctx.settings
    assert isinstance(settings, GenerateSettings)
    methods = Methods(ctx)
    methods.announce("Generating")
    output = _output_path(settings)
    outputs = [output, sidecar(output, "generation.json")] if output else []
    if output and not settings.resume and not sidecar(output, "journal").exists():
        protect(outputs, settings.force)  # before the documents are read, which takes a while
    update = settings.update and ctx.service(Upkeep).update(settings.update, settings.knowledge, methods.records)
    sources: Sources = update or _NoSources()
    if settings.knowledge and not update:
        sources = ctx.plugin("loaders", str(defaults.first("loader", "choose")))(settings.knowledge, ctx)
    fingerprint = methods.fingerprint() | {"knowledge": sources.sha256, "count": settings.count}
    fingerprint |= {"update": update.fingerprint} if update else {}

    with open_journal(outputs, fingerprint, force=settings.force, resume=settings.resume, inputs=ctx.inputs) as journal:
        if output and settings.resume and not journal.unfinished and output.exists():
            if not outputs[1].exists():
                raise LladarError(f"{output} has no {outputs[1].name} to continue from. Start again with --force.")
            record = read_json(outputs[1])
            require_same(record.get("fingerprint", {}), fingerprint, outputs[1])
            return Generated(output, [row.fields for row in read_json_lines(output)], record)
        ctx.model.journal_to(journal)
        produce, count = partial(methods.hook, sources=sources, ctx=ctx), 0 if update else settings.count
        with skill_failures(methods.names):
            results = _collect(update.results(produce) if update else produce() or (), count, ctx)
        if not any(isinstance(result, Group) for result in results):
            journal.finish()  # Resuming would only replay the same refusals.
        record = {"counts": _counts(results, count, methods.names, ctx)}
        codec = update or load_format(results[0].format, ctx)
        rows = [row for result in results for row in codec.dataset_rows(result)]
        if output:
            record = _record(results, sources, methods, output, ctx) | record | {"fingerprint": fingerprint}
            attached = {sidecar(output, f"{name}.json"): document for name, document in ctx.attachments.items()}
            protect(attached, settings.force or journal.unfinished, ctx.inputs)
            files: dict[Path, Content] = {path: json_document(document) for path, document in attached.items()}
            publish(files | {outputs[1]: json_document(record), output: json_lines(rows)})
        journal.finish()
    return Generated(output, rows, record)


def _output_path(settings: GenerateSettings) -> Path | None:
    output = settings.output
    if output is None or output.suffix.lower() == ".jsonl":
        return output
    if output.suffix and not output.is_dir():
        raise LladarError(f"{output}: a dataset is written as JSONL. Give --output a .jsonl file or a directory.")
    if settings.resume and (begun := sorted(output.glob("test-dataset-*.jsonl.journal"))):
        return begun[-1].with_suffix("")
    stem = time.strftime("test-dataset-%Y%m%d-%H%M%S")
    names = (f"{stem}{f'-{number}' if number > 1 else ''}.jsonl" for number in itertools.count(1))
    return output / next(name for name in names if not any(output.glob(f"{name}*")))


def _collect(produced: Iterable[Group | Skipped], count: int, ctx: Context) -> list[Group | Skipped]:
    results: list[Group | Skipped] = []
    ctx.wanted = count or None
    iterator = iter(produced)
    try:
        with ctx.console.progress("Generating", count or None) as step:
            for result in iterator:
                if not isinstance(result, Group | Skipped):
                    raise TypeError(f"it yielded a {type(result).__name__}, not a Group or a Skipped")
                results.append(result)
                if isinstance(result, Group):
                    step()
                    if ctx.wanted is not None:
                        ctx.wanted -= 1
                        if ctx.wanted == 0:
                            break
    finally:
        # Closing lets a generator attach its sidecars in a `finally`.
        getattr(iterator, "close", lambda: None)()
    return results


def _counts(results: list[Group | Skipped], wanted: int, names: str, ctx: Context) -> Json:
    groups = [result for result in results if isinstance(result, Group)]
    reasons = Counter(result.reason_code for result in results if isinstance(result, Skipped))
    why = " Skipped: " + ", ".join(f"{n} {code}" for code, n in reasons.most_common()) + "." if reasons else ""
    if not groups:
        raise Blocked(f"{names} produced no usable question.{why} Try other documents, or another model.")
    if len(groups) < wanted and ctx.request.given("count"):
        ctx.warn(f"Only {len(groups)} of the {wanted} asked for could be made.{why}")
    cases = sum(len(group.cases) for group in groups)
    return {"requested": wanted, "groups": len(groups), "cases": cases, "skipped": dict(reasons)}


def _record(results: list[Group | Skipped], sources: Sources, methods: Methods, output: Path, ctx: Context) -> Json:
    def grouped(group: Group) -> str:
        return group.id or (digest([case.fingerprint for case in group.cases])[:16] if len(group.cases) > 1 else "")

    cases = (
        dataclasses.replace(case, group=case.group or grouped(result))
        for result in results
        if isinstance(result, Group)
        for case in result.cases
    )
    bound = [case for case, _ in bind(cases)]
    return {
        "schema_version": SIDECAR_VERSION,
        "skills": methods.provenance(),
        "model": ctx.model.name,
        "seed": ctx.settings.seed,
        "corpus_sha256": sources.sha256 or None,
        "usage": ctx.model.usage(),
        "warnings": ctx.warnings,
        **ctx.service(Upkeep).record(sources, bound, output.parent),
        "skipped": [result for result in results if isinstance(result, Skipped)],
    }
