"""Public datasets, and a few items of our own that need no download."""

from __future__ import annotations

from dataclasses import replace
from pathlib import Path
from typing import Protocol

from lladar_core import Json, LladarError, read_rows

from ..pool import Pool
from ..store import NotFound
from .threads import thread_pool

SAMPLES = {
    "comparison": "Two answers to a question",
    "ranking": "Three answers to a question",
    "rating": "Replies from a help desk",
    "labeling": "Messages to sort by topic",
    "authenticity": "Claims, true and false",
}
"""The bundled samples, each named after the type that it suits."""
_FEWEST_STORED = 1000
"""So that a small first scenario does not limit the later ones."""
_SAMPLE_FOR_PRESET = {"binary-authentic": "authenticity", "buckets": "ranking", "correctness": "comparison"}


class Datasets(Protocol):
    """What the `public-datasets` loader offers."""

    def threads(self, identifier: str, limit: int | None = None, seed: int = 0) -> list[Json]: ...

    def download(self, identifier: str, limit: int | None = None, split: str | None = None, seed: int = 0) -> Json: ...

    def entries(self) -> list[Json]: ...


def listing(datasets: Datasets, identifier: str) -> Json:
    known = {entry["id"]: entry for entry in datasets.entries()}
    if identifier not in known:
        raise NotFound(f"There is no dataset {identifier!r}. Choose from: {', '.join(known)}.")
    return known[identifier]


def from_dataset(datasets: Datasets, identifier: str, count: int | None, seed: int) -> Pool:
    """What is in the local store. Only a dataset that is not there at all is downloaded."""
    entry = listing(datasets, identifier)
    if not entry["downloaded"]:
        datasets.download(identifier, limit=count and max(count, _FEWEST_STORED), seed=seed)
    pool = thread_pool(entry["name"], datasets.threads(identifier))
    stored, rows = len(pool.items), entry["source_rows"] or 0
    if stored < min(count or rows, rows):
        more = f"For more, run `lladar datasets download {identifier} --force` with a higher --limit."
        return replace(pool, remark=f"The store holds only {stored} of the {rows} rows of {identifier}. {more}")
    return pool


def from_samples(kind: str) -> Pool:
    """The bundled items that suit a type or a preset."""
    name = kind if kind in SAMPLES else _SAMPLE_FOR_PRESET.get(kind)
    if not name:
        raise LladarError(f"There is no sample for {kind!r}. Choose from: {', '.join(SAMPLES)}.")
    rows = read_rows(Path(__file__).with_name("samples.jsonl"))
    return thread_pool("sample data", [row.fields for row in rows if row.fields["thread_id"].startswith(name)])
