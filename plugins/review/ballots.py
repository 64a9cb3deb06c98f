"""A scenario's labels, laid out for counting."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field

from .items import Item
from .store import Rater, Scenario, Store
from .tasks import Value


@dataclass(frozen=True)
class Ballots:
    scenario: Scenario
    items: Mapping[int, Item]
    values: Mapping[Rater, Mapping[int, Value]]
    """By position, for each rater who has labelled anything."""
    notes: Mapping[Rater, Mapping[int, str]] = field(default_factory=dict)
    """By position, for every item that a rater labelled or skipped."""

    @classmethod
    def read(cls, store: Store, scenario: Scenario) -> Ballots:
        labels = {rater: store.labels(rater).items() for rater in scenario.raters}
        values = {
            rater: {p: label.value for p, label in own if label.value is not None} for rater, own in labels.items()
        }
        notes = {rater: {position: label.note for position, label in own} for rater, own in labels.items()}
        return cls(scenario, store.items(scenario.id), {rater: own for rater, own in values.items() if own}, notes)

    @property
    def doubtful(self) -> bool:
        return self.items[1].doubtful

    @property
    def skipped(self) -> int:
        """How many items the people have come past without any of them giving a label."""
        labelled = {position for rater in self.people for position in self.values[rater]}
        seen = (position for rater, own in self.notes.items() if rater.kind == "person" for position in own)
        return max([*labelled, *seen], default=0) - len(labelled)

    @property
    def people(self) -> list[Rater]:
        return [rater for rater in self.values if rater.kind == "person"]

    @property
    def named(self) -> list[Rater]:
        """People and models, without the judge of the evaluation under review."""
        return [rater for rater in self.values if rater.kind != "judge"]

    @property
    def voters(self) -> list[Rater]:
        """Whose labels make the outcome: the people's, or the models' until a person has begun."""
        return self.people or self.named

    def on(self, position: int, raters: Sequence[Rater]) -> list[Value]:
        return [self.values[rater][position] for rater in raters if position in self.values[rater]]

    def votes(self) -> Iterator[tuple[Rater, int, Item, Value]]:
        for rater in self.voters:
            for position, value in self.values[rater].items():
                yield rater, position, self.items[position], value

    def units(self, raters: Sequence[Rater]) -> list[tuple[str | int, ...]]:
        """For each thing judged, what each of these raters who judged it said."""
        by_item = (map(self.scenario.task.units, self.on(position, raters)) for position in self.items)
        return [unit for said in by_item for unit in zip(*said, strict=True)]


def majority(values: Sequence[Value]) -> Value | None:
    """The commonest value, or None if the lead is shared."""
    (winner, most), *rest = Counter(values).most_common(2)
    return None if rest and rest[0][1] == most else winner
