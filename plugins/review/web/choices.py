"""What a rater picks from, and the key for each."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass

from ..items import LETTERS, Item
from ..tasks import Task

_DIGITS, _LETTERS = "1234567890", "qwertyuiopasdfghjkl"
_COMPARISON = {"A": ("A is better", "a 1"), "B": ("B is better", "b 2"), "tie": ("It is a tie", "t 3")}
_NUMBERED = re.compile(r"[-+−]?\d")
_ONE_DIGIT = re.compile(r"\+?([0-9])(?![.,]?\d)")


@dataclass(frozen=True)
class Choice:
    value: str
    text: str
    keys: str
    """Its shortcuts, with spaces between. The first is shown."""


def choices_of(task: Task, item: Item) -> list[Choice]:
    values = task.choices(item)
    if task.type == "comparison":
        return [Choice(value, *_COMPARISON[value]) for value in values]
    if task.type == "rating":
        return [Choice(value, value, "t" if value == "10" else value) for value in values]
    if task.type == "labeling" and set(values) <= set(LETTERS):  # The options of a lettered question.
        return [Choice(value, value, f"{value.lower()} {index}") for index, value in enumerate(values, 1)]
    return [Choice(value, value, key) for value, key in zip(values, _keys(values), strict=True)]


def _keys(labels: Sequence[str]) -> list[str]:
    """Among numbered labels, a digit means the label with that number and never a place in the list."""
    numbered = any(map(_NUMBERED.match, labels))
    digits = [found[1] if (found := _ONE_DIGIT.match(label)) else "" for label in labels]
    spare = iter(_LETTERS if numbered else _DIGITS + _LETTERS)
    return [digit if digit and digits.count(digit) == 1 else next(spare, "") for digit in digits]
