from dataclasses import dataclass
from decimal import Decimal
from typing import NamedTuple, Protocol


class Unit(NamedTuple):
    """`size` is in any of the `bases`. `$` has several, because it may be any country's dollar."""

    name: str
    measure: str
    """Such as `money`, `time`, `length` or `ratio`."""
    bases: frozenset[str]
    size: Decimal


@dataclass(frozen=True, slots=True)
class Amount:
    """`period` is the `month` of `$5 a month`, and `basis` tells `business` days from `calendar` days."""

    number: Decimal
    unit: Unit | None = None
    period: str = ""
    basis: str = ""

    @property
    def is_year(self) -> bool:
        return (not self.unit or self.unit.name == "years") and 1000 <= self.number <= 2200 and self.number % 1 == 0


@dataclass(frozen=True, slots=True)
class Date:
    """`3/4/2020` is `swappable`: it is in March or in April, depending on who wrote it."""

    year: int | None
    month: int | None = None
    day: int | None = None
    swappable: bool = False


@dataclass(frozen=True, slots=True)
class Code:
    """Equal only when spelt alike. `kind` is `time`, `phone`, `address`, `version`, `decade` or `code`."""

    kind: str
    text: str


Quantity = Amount | Date | Code


class Mention(NamedTuple):
    value: Quantity
    start: int
    end: int


class Numbers(Protocol):
    """Reads amounts, dates, times and codes, in digits, English words and Chinese."""

    def find(self, text: str) -> list[Mention]:
        """In order. A span includes the unit, and in `30 to 60 days` both values have it."""

    def agrees(self, one: Quantity, other: Quantity) -> bool:
        """Whether they say the same, as far as both go: `2 weeks` and `14 days`; `2020` and `May 2020`."""

    def same_kind(self, one: Quantity, other: Quantity) -> bool:
        """Whether both could answer one question."""
