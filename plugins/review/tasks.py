"""The four types of scenario: what raters are asked, and what their replies mean."""

from __future__ import annotations

import itertools
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Literal

from lladar_core import LladarError

from .items import LETTERS, Item

Ranks = tuple[int, ...]
Value = str | int | Ranks
"""A category, a rating, or the place of each answer in the item's own order. 1 is best, and a comparison is two."""
Gold = Value | float

QUESTIONS = {
    "labeling": "Which label fits?",
    "rating": "How good is this?",
    "comparison": "Which answer is better?",
    "ranking": "Rank the answers, best first.",
}
TYPES = tuple(QUESTIONS)
CORRECT, INCORRECT = "correct", "incorrect"
BAD_CASE = "bad question or reference"
_OUTCOMES: dict[str, Ranks] = {"A": (1, 2), "B": (2, 1), "tie": (1, 1)}
_TOP_OF_SCALE = 10
_MOST_LABELS = 100


@dataclass(frozen=True)
class Task:
    type: str
    question: str
    labels: tuple[str, ...] = ()
    """The categories to label with; or, for a ranking, buckets to sort into, best first."""
    scale: tuple[int, int] = (1, 5)

    @classmethod
    def plain(cls, type: str) -> Task:
        return cls(type, QUESTIONS[type])

    @property
    def compares(self) -> bool:
        return self.type in ("comparison", "ranking")

    @property
    def level(self) -> Literal["nominal", "ordinal"]:
        """The level of measurement, for Krippendorff's alpha."""
        return "ordinal" if self.type in ("rating", "ranking") else "nominal"

    @property
    def judges_correctness(self) -> bool:
        return self.type == "labeling" and self.spellings.keys() - {BAD_CASE} == {CORRECT, INCORRECT}

    @property
    def spellings(self) -> dict[str, str]:
        """Each label, by its name in lower case."""
        return {label.casefold(): label for label in self.labels}

    def choices(self, item: Item) -> tuple[str, ...]:
        """What a rater picks from: once, or in a ranking once for each answer."""
        if self.type == "comparison":
            return tuple(_OUTCOMES)
        if self.type == "rating":
            return tuple(map(str, range(self.scale[0], self.scale[1] + 1)))
        return self.labels or tuple(str(place) for place, _ in enumerate(item.answers, 1))

    def read(self, item: Item, picks: Sequence[str], order: Sequence[int]) -> Value:
        """The value of what a rater picked, on seeing the item's answers in this order."""
        choices = self.choices(item)
        if len(picks) != (len(order) if self.type == "ranking" else 1) or not set(picks) <= set(choices):
            each = " for each answer" if self.type == "ranking" else ""
            raise LladarError(f"Choose one of {', '.join(choices)}{each}.")
        if not self.compares:
            return int(picks[0]) if self.type == "rating" else picks[0]
        if self.type == "ranking" and not self.labels and len(set(picks)) < len(picks):
            raise LladarError("Give each answer a place of its own.")
        shown = _OUTCOMES[picks[0]] if self.type == "comparison" else [choices.index(pick) + 1 for pick in picks]
        return tuple(shown[order.index(answer)] for answer in range(len(order)))

    def picks(self, item: Item, value: Value, order: Sequence[int]) -> tuple[str, ...]:
        """The inverse of `read`."""
        if not isinstance(value, tuple):
            return (str(value),)
        shown = tuple(value[answer] for answer in order)
        if self.type == "comparison":
            return (outcome(*shown),)
        return tuple(self.choices(item)[place - 1] for place in shown)

    def gold(self, item: Item) -> Gold | None:
        if self.type == "rating":
            rating = item.gold_rating
            return None if rating is None else int(rating) if rating == int(rating) else round(rating, 6)
        if self.type == "labeling":
            return item.gold_label
        ranks = tuple(answer.gold_rank for answer in item.answers if answer.gold_rank is not None)
        return ranks if len(ranks) == len(item.answers) else None

    def units(self, value: Value) -> tuple[str | int, ...]:
        """What agreement is counted over: the label, or in a ranking the place of each answer."""
        if not isinstance(value, tuple):
            return (value,)
        return (outcome(*value),) if self.type == "comparison" else value

    def score(self, value: Value, gold: Gold) -> float | None:
        """1 for the gold label. For a ranking, the share of the pairs that gold orders which are ordered alike."""
        if self.type == "ranking" and isinstance(value, tuple) and isinstance(gold, tuple):
            pairs = [
                (ours, right)
                for (*_, ours), (*_, right) in zip(duels(value), duels(gold), strict=True)
                if right != "tie"
            ]
            return sum(ours == right for ours, right in pairs) / len(pairs) if pairs else None
        if isinstance(gold, float):  # Between two points of the scale: the nearest is right.
            return float(isinstance(value, int) and abs(value - gold) <= 0.5)
        return float(self.units(value) == self.units(gold))

    def spelled_gold(self, item: Item) -> str | float | None:
        """Gold is an order, even where raters sort into buckets."""
        gold = self.gold(item)
        return gold if gold is None or isinstance(gold, float) else replace(self, labels=()).spelled(gold)

    def spelled(self, value: Value) -> str | int:
        """A value for people to read. Letters name the answers in the item's own order: `B>A=C`."""
        if not isinstance(value, tuple):
            return value
        if self.type == "comparison":
            return outcome(*value)
        if self.labels:
            return ", ".join(
                f"{letter}={self.labels[place - 1]}" for letter, place in zip(LETTERS, value, strict=False)
            )
        tiers = (
            "=".join(letter for letter, its in zip(LETTERS, value, strict=False) if its == place)
            for place in sorted(set(value))
        )
        return ">".join(tiers)


PRESETS = {
    "binary-authentic": Task("labeling", "Is this authentic, or is it fake?", ("authentic", "fake")),
    "correctness": Task("labeling", "Is the answer correct?", (CORRECT, INCORRECT)),
    "buckets": Task("ranking", "Sort each answer into a bucket.", ("good", "fair", "poor")),
}
ALIASES = {"authenticity": "binary-authentic"}
KINDS = (*TYPES, *ALIASES, *PRESETS)


def outcome(first: int, second: int) -> str:
    return "tie" if first == second else "A" if first < second else "B"


def duels(ranks: Ranks) -> Iterator[tuple[int, int, str]]:
    """Every pair of answers, with its outcome."""
    for first, second in itertools.combinations(range(len(ranks)), 2):
        yield first, second, outcome(ranks[first], ranks[second])


def starting_task(suggested: Task, kind: str | None, known_labels: tuple[str, ...] = ()) -> Task:
    """The task for a type or a preset, keeping what the source suggests where that is of the same type."""
    task = suggested
    if kind and kind != suggested.type:
        found = Task.plain(kind) if kind in TYPES else PRESETS.get(ALIASES.get(kind, kind))
        if not found:
            raise LladarError(f"{kind!r} is not a type of scenario. Choose from: {', '.join(KINDS)}.")
        # The source's own wording suits its items better than that of the same preset.
        task = suggested if (found.type, found.labels) == (suggested.type, suggested.labels) else found
    return replace(task, labels=known_labels) if task.type == "labeling" and not task.labels else task


def adjusted(task: Task, question: str | None = None, labels: Sequence[str] = (), scale: str | None = None) -> Task:
    """The task with the user's own wording, checked."""
    names = tuple(name for label in labels if (name := " ".join(label.split())))
    if names and task.type not in ("labeling", "ranking"):
        raise LladarError(f"A {task.type} scenario takes no labels. Leave them out, or choose labeling.")
    if scale and task.type != "rating":
        raise LladarError(f"A {task.type} scenario takes no scale. Leave it out, or choose rating.")
    ends, worded = _scale(scale) if scale else task.scale, (question or "").strip() or task.question
    if worded == task.question:
        worded = _rescaled(worded, task.scale, ends)
    task = replace(task, question=worded, labels=names or task.labels, scale=ends)
    if (task.labels or task.type == "labeling") and not 2 <= len(task.labels) <= _MOST_LABELS:
        raise LladarError(f"There must be from 2 to {_MOST_LABELS} labels. Name them, or choose a preset.")
    if len(task.spellings) < len(task.labels):
        raise LladarError("Two labels have the same name. Rename one.")
    return task


def _rescaled(question: str, old: tuple[int, int], new: tuple[int, int]) -> str:
    """A question that names both ends of its scale names the new ones."""
    ends = dict(zip(map(str, old), map(str, new), strict=True))
    if not ends.keys() <= set(re.findall(r"\d+", question)):
        return question
    return re.sub(r"\d+", lambda number: ends.get(number[0], number[0]), question)


def fits_scale(low: float, high: float) -> bool:
    return 0 <= low < high <= _TOP_OF_SCALE and low == int(low) and high == int(high)


def _scale(text: str) -> tuple[int, int]:
    match = re.fullmatch(r"\s*(\d\d?)\s*[-–]\s*(\d\d?)\s*", text)
    if not match or not fits_scale(int(match[1]), int(match[2])):
        raise LladarError(f"{text!r} is not a scale. Write it as 1-5, with whole numbers from 0 to {_TOP_OF_SCALE}.")
    return int(match[1]), int(match[2])
