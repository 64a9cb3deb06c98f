"""Reads datasets, and binds their records to the metadata that lives in sidecars."""

from __future__ import annotations

import itertools
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from functools import lru_cache
from pathlib import Path
from sys import intern
from typing import Any

from ..context import Context
from ..discovery import defaults
from ..discovery.rows import read_rows
from ..errors import LladarError
from ..files.artifacts import sidecar
from ..files.saved import read_document
from ..files.schemas import require_version, validate_each
from ..model import Case, Evidence, Json, Row
from ..protocols import Format
from ..runtime.console import counted
from ..services.upkeep import Upkeep

SIDECAR_VERSION = 1
_OWN_FIELDS = ("also_accepted", "checks", "must_pass", "stale")
_COLUMNS = ("question", "expected_answer")


def load_format(name: str, ctx: Context) -> Format:
    codec: Format = ctx.build(ctx.plugin("formats", name), ctx=ctx)
    return codec


def open_records(path: Path, ctx: Context) -> tuple[Format, Iterator[Row]]:
    """A file's rows, and the format that claims a field of the first."""
    try:
        first = next(rows := read_rows(path, _COLUMNS, numerals=True, catalog=ctx.catalog), None)
    except LladarError:  # A log has no expected answers.
        first = next(rows := read_rows(path, _COLUMNS[:1], numerals=True, catalog=ctx.catalog), None)
    if first is None:
        raise LladarError(f"{path}: there are no records in it. Check that this is the right file.")
    claims = (f.name for f in ctx.catalog.factories("formats") if not first.tabular and first.fields.keys() & f.match)
    name = next(claims, None) or str(defaults.first("format", "choose"))
    return load_format(name, ctx), itertools.chain([first], rows)


def metadata_of(case: Case) -> Json:
    """What a three-field record cannot hold."""
    entry: Json = {"fingerprint": case.fingerprint, "record_index": case.record_index, "id": case.id}
    extras = {
        "group": case.group != case.id and case.group,
        "cluster": case.cluster != case.group and case.cluster,
        "role": case.role != "record" and case.role,
        "facets": case.facets,
        "evidence": case.evidence,
        "data": case.data,
        **{name: getattr(case, name) for name in _OWN_FIELDS},
    }
    return entry | {name: value for name, value in extras.items() if value}


def bind(cases: Iterable[Case], entries: Iterable[Json] = ()) -> Iterator[tuple[Case, Json | None]]:
    """Number and name the cases, and give each the entry that has its fingerprint, if one does."""
    unread = iter(entries)
    passed: dict[str, list[Json]] = {}

    def entry_for(fingerprint: str, name: str) -> Json | None:
        """The entries are in the cases' order unless someone edited the file, so few are ever held."""
        held = passed.pop(fingerprint, [])
        found = next((entry for entry in held if name in ("", entry["id"])), None)
        while found is None and (entry := next(unread, None)):
            (held if entry["fingerprint"] == fingerprint else passed.setdefault(entry["fingerprint"], [])).append(entry)
            found = entry if entry["fingerprint"] == fingerprint and name in ("", entry["id"]) else None
        found = found or next(iter(held), None)
        if rest := [entry for entry in held if entry is not found]:
            passed[fingerprint] = rest
        return found

    seen: Counter[str] = Counter()
    for index, case in enumerate(cases, 1):
        found = entry_for(fingerprint := case.fingerprint, case.id)
        name = case.id or (found["id"] if found else fingerprint[:16])
        seen[name] += 1
        yield _completed(case, found or {}, name if seen[name] == 1 else f"{name}-{seen[name]}", index), found


@lru_cache(256)
def _shared(*texts: str) -> tuple[str, ...]:
    """Neighbouring cases have the same headings, and one copy is enough."""
    return texts


def _completed(case: Case, entry: Mapping[str, Any], name: str, index: int) -> Case:
    evidence = case.evidence or tuple(
        Evidence(
            intern(e["file"]), _shared(*e["heading"]), e["start"], e["end"], e["quote"], _shared(*e.get("header", ()))
        )
        for e in entry.get("evidence", ())
    )
    facets = {intern(name): intern(value) for name, value in (*entry.get("facets", {}).items(), *case.facets.items())}
    if evidence and "document" not in facets:
        facets = {"document": evidence[0].file, **facets}
    group = case.group or entry.get("group", name)
    passage = f"{evidence[0].file}:{evidence[0].start}" if evidence else group
    return Case(
        case.question,
        case.expected_answer,
        intern(name),
        group,
        case.cluster or entry.get("cluster", passage),
        entry.get("role", case.role),
        case.format,
        facets,
        evidence,
        {**entry["data"], **case.data} if "data" in entry else case.data,
        index,
        case.also_accepted or tuple(entry.get("also_accepted", ())),
        case.checks or entry.get("checks", case.checks),
        case.must_pass or entry.get("must_pass", False),
        case.stale or entry.get("stale", ""),
    )


def warn_of_orphans(count: int, path: Path, ctx: Context) -> None:
    if count > 0:
        ctx.warn(f"{path.name} has metadata for {counted(count, 'edited or removed record')}; it is not used.")


def read_dataset(path: Path, ctx: Context) -> list[Case]:
    codec, rows = open_records(path, ctx)
    entries: list[Json] = []
    if (generation := sidecar(path, "generation.json")).is_file():
        document = read_document(generation)
        require_version(document, SIDECAR_VERSION, str(generation))
        entries = document.get("records", [])
        if not isinstance(entries, list):
            raise LladarError(f"{generation}: `records` is not a list. Restore the file, or delete it.")
        validate_each(entries, "case", f"{generation}, record")
        ctx.generation = {name: value for name, value in document.items() if name not in ("records", "skipped")}
    bound = list(bind(codec.read_cases(rows), entries))
    if entries and any(entry is None for _, entry in bound):
        cases = list(codec.read_cases(open_records(path, ctx)[1]))
        bound = list(bind(cases, ctx.service(Upkeep).rematched(cases, entries)))
    if ctx.workflow != "generate":  # There they stand for what a person deleted.
        warn_of_orphans(len(entries) - sum(entry is not None for _, entry in bound), generation, ctx)
    return [case for case, _ in bound]
