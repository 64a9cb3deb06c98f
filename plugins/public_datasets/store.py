"""The `public-datasets` loader: fetches a dataset, and keeps a sample of it on this machine."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from lladar_core import Json, LladarError
from lladar_core.toolkit import digest, json_document, publish, read_json, schema_problem

from . import origins
from .catalog import DATASETS, Dataset, find

DEFAULT_FOLDER = Path(".lladar", "datasets")
VERSION = 1


@dataclass(frozen=True)
class Selection:
    """Which rows to fetch: those of some files, or of a split and some subsets of the repository."""

    files: Sequence[Path] = ()
    split: str | None = None
    subsets: Sequence[str] = ()

    def __bool__(self) -> bool:
        return bool(self.files or self.split or self.subsets)


@dataclass(frozen=True)
class Sample:
    metadata: Json
    threads: Sequence[Json]


def draw(threads: Sequence[Json], limit: int | None, seed: int) -> list[Json]:
    """A seeded sample, in the source's order. A larger one holds each smaller one, and at most one group is cut."""
    if limit is None or limit >= len(threads):
        return list(threads)
    lots = [digest([seed, thread["metadata"].get("group", thread["thread_id"])]) for thread in threads]
    return [threads[index] for index in sorted(sorted(range(len(threads)), key=lots.__getitem__)[:limit])]


class Store:
    def __init__(self, folder: Path | None, environment: Mapping[str, str]) -> None:
        self._folder, self._environment = folder or DEFAULT_FOLDER, environment

    def entries(self) -> list[Json]:
        """Every dataset that we know, and how much of it is here."""
        return [
            {
                "id": dataset.id,
                "name": dataset.name,
                "description": dataset.description,
                "size": dataset.size,
                "llars_types": list(dataset.types),
                "licence": dataset.licence,
                "downloaded": bool(metadata),
                "local_samples": metadata.get("samples", 0),
                "source_rows": metadata.get("source_rows"),
            }
            for dataset in DATASETS.values()
            for metadata in [self._metadata(dataset) if self.holds(dataset) else {}]
        ]

    def download(self, identifier: str, limit: int | None = None, split: str | None = None, seed: int = 0) -> Json:
        """Store a new sample. The result is its metadata, with the `output_path` of its threads."""
        sample = self.fetch(find(identifier), Selection(split=split), limit, seed)
        return sample.metadata | {"output_path": self.save(sample, force=True).as_posix()}

    def threads(self, identifier: str, limit: int | None = None, seed: int = 0) -> list[Json]:
        return draw(self.load(find(identifier)).threads, limit, seed)

    def fetch(self, dataset: Dataset, selection: Selection, limit: int | None, seed: int) -> Sample:
        if selection.files:
            split, subsets = selection.split, list(selection.subsets)
            origin = origins.from_files(dataset, selection.files)
        else:
            split, subsets = dataset.chosen_split(selection.split), dataset.chosen_subsets(selection.subsets)
            origin = origins.from_repository(dataset, split, subsets, self._environment)
        threads = draw(dataset.threads(origin.rows, seed), limit, seed)
        metadata = {
            "schema_version": VERSION,
            "dataset_id": dataset.id,
            "name": dataset.name,
            "repository": dataset.repository,
            "licence": dataset.licence,
            "source": origin.source,
            "revision": origin.revision,
            "files": origin.files,
            "split": split,
            "subsets": subsets,
            "seed": seed,
            "source_rows": len(origin.rows),
            "samples": len(threads),
            "samples_sha256": digest(threads),
        }
        return Sample(metadata, threads)

    def save(self, sample: Sample, force: bool) -> Path:
        dataset = find(sample.metadata["dataset_id"])
        if not force and self.holds(dataset) and self.load(dataset).threads != sample.threads:
            raise LladarError(
                f"{self._folder} holds another sample of {dataset.id}. Add --force to replace it, or choose another "
                "--store."
            )
        threads = {"schema_version": VERSION, "dataset_id": dataset.id, "samples": list(sample.threads)}
        documents = {"sample": threads, "metadata": sample.metadata}
        publish({self._path(dataset, name): json_document(document) for name, document in documents.items()})
        return self._path(dataset, "sample")

    def holds(self, dataset: Dataset) -> bool:
        return all(self._path(dataset, name).is_file() for name in ("sample", "metadata"))

    def load(self, dataset: Dataset) -> Sample:
        if not self.holds(dataset):
            raise LladarError(f"{dataset.id} is not in {self._folder}. Run `lladar datasets download {dataset.id}`.")
        metadata, path = self._metadata(dataset), self._path(dataset, "sample")
        document = read_json(path)
        # The hash stands in for checking each thread, and the record of where they came from stays true.
        if not isinstance(document, dict) or digest(document.get("samples")) != metadata.get("samples_sha256"):
            raise _damaged(dataset, path, "it was changed after it was stored")
        return Sample(metadata, document["samples"])

    def _metadata(self, dataset: Dataset) -> Json:
        path = self._path(dataset, "metadata")
        metadata: Json = read_json(path)
        if problem := schema_problem(metadata, "dataset-metadata"):
            raise _damaged(dataset, path, problem)
        return metadata

    def _path(self, dataset: Dataset, name: str) -> Path:
        return self._folder / dataset.id / f"{name}.json"


def _damaged(dataset: Dataset, path: Path, problem: str) -> LladarError:
    return LladarError(f"{path}: {problem}. Run `lladar datasets download {dataset.id} --force` to replace it.")
