from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path
from typing import Protocol

from ..model import Case, Group, Json, Skipped, Sources


class Update(Sources, Protocol):
    """A dataset on its way to being up to date. As `Sources`, its chunks hold only text that needs questions."""

    fingerprint: str

    def results(self, generate: Callable[[], Iterable[Group | Skipped] | None]) -> Iterator[Group | Skipped]:
        """What is kept, and what is needed of the generator's results."""

    def dataset_rows(self, result: Group | Skipped) -> Iterable[Json]:
        """A line that is kept stays as a person left it."""


class Upkeep(Protocol):
    """Keeps a dataset true to its documents."""

    def record(self, sources: Sources, cases: Sequence[Case], folder: Path) -> Json:
        """What the generation record of a dataset in this folder says of the documents and the cases."""

    def rematched(self, cases: Sequence[Case], entries: Sequence[Json]) -> list[Json]:
        """The generation record's entries, with those of edited lines bound to them again where that is clear."""

    def documents(self, dataset: Path, knowledge: Sequence[Path]) -> dict[str, Path]:
        """The documents of the dataset that was just read, by name: those given, or else where they were."""

    def checked(self, cases: Sequence[Case], dataset: Path, knowledge: Sequence[Path]) -> list[Case]:
        """The cases of the dataset that was just read, each with its evidence found again or marked stale."""

    def coverage(self, cases: Iterable[Case]) -> Json | None:
        """Which documents and sections none of these checked cases is about."""

    def places(self, folder: Path) -> list[list[str]]:
        """Where the checked documents are, for the generation record of a copy in this folder."""

    def update(self, dataset: Path, knowledge: Sequence[Path], made_with: Sequence[Json]) -> Update: ...

    def summary(self, record: Json) -> str:
        """Lines on a record's `update` and `coverage`, each after a line break."""
