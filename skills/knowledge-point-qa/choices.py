"""Typed questions. The model gives the options' text; code checks them, shuffles them and assigns the letters."""

import itertools
import random
import re
from collections.abc import Sequence
from string import ascii_uppercase

from .checks import Rejected, check_answer, check_support
from .graph import Claim
from .text import Reader, is_number

TYPED = ("single-choice", "multiple-choice", "ranking")
_MOST_OPTIONS = 8
_SHAPES = {
    "single-choice": (range(1, 2), range(2, _MOST_OPTIONS), "one answer and at least two distractors"),
    "multiple-choice": (range(2, _MOST_OPTIONS), range(1, _MOST_OPTIONS), "at least two answers and a distractor"),
    "ranking": (range(3, _MOST_OPTIONS + 1), range(1), "at least three items and no distractor"),
}
_LETTER = re.compile(r"^\(?[A-H][.)、．]\s")
_ABOUT_OPTIONS = re.compile(r"\b(?:all|none|both|neither) of (?:the above|these)\b|以上(?:皆|都|均)", re.IGNORECASE)


def option_text(text: str) -> str:
    return _LETTER.sub("", " ".join(text.split()))


def check_options(
    reader: Reader, kind: str, question: str, answers: Sequence[str], distractors: Sequence[str], quote: str
) -> None:
    right, wrong, shape = _SHAPES[kind]
    options = [*answers, *distractors]
    if len(answers) not in right or len(distractors) not in wrong:
        raise Rejected("invalid_options", f"a {kind} question needs {shape}")
    if len({tuple(reader.tokens(option)) for option in options} - {()}) < len(options):
        raise Rejected("invalid_options", "an option is empty, or says the same as another")
    if any(_ABOUT_OPTIONS.search(option) for option in options):
        raise Rejected("invalid_options", "an option refers to the other options")
    for answer in answers:
        if kind == "ranking":
            check_support(reader, answer, quote)
        else:
            check_answer(reader, question, answer, quote)


def check_order(reader: Reader, items: Sequence[str], claims: Sequence[Claim]) -> None:
    """Where the graph gives every item one figure in one unit, those figures must rise or fall all the way."""
    terms = reader.terms
    figures: dict[tuple[str, frozenset[str]], dict[frozenset[str], float]] = {}
    for claim in claims:
        numbers = set(filter(is_number, terms(claim.value)))
        if len(numbers) == 1:
            scale = figures.setdefault((claim.attribute, terms(claim.value) - numbers), {})
            scale[terms(claim.entity)] = float(*numbers)
    keys = [terms(item) for item in items]
    steps = [
        list(itertools.pairwise(scale[key] for key in keys)) for scale in figures.values() if scale.keys() >= {*keys}
    ]
    if steps and not any(all(a < b for a, b in pairs) or all(a > b for a, b in pairs) for pairs in steps):
        raise Rejected("invalid_order", "the source's figures are tied, or are not in this order")


def lettered(kind: str, answers: Sequence[str], distractors: Sequence[str], rng: random.Random) -> tuple[str, str]:
    """The option lines, and the expected answer."""
    options = [*answers, *distractors]
    rng.shuffle(options)
    while kind == "ranking" and options == list(answers):  # reading the options back must not be right
        rng.shuffle(options)
    letters = dict(zip(options, ascii_uppercase, strict=False))
    right = [letters[answer] for answer in answers]
    lines = "\n".join(f"{letter}. {option}" for option, letter in letters.items())
    return lines, ">".join(right) if kind == "ranking" else ",".join(sorted(right))
