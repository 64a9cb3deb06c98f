"""Reads what an answer may rest on as statements."""

import itertools
import json
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from lladar_core.services.numbers import Mention
from lladar_core.services.sentences import Sentences

from .words import script, terms

_TABLE = re.compile(r"^[ \t]*\|?.*\|.*\n[ \t]*\|?[ :]*-[ :|-]*\n(?:.*\|.*(?:\n|$))+", re.M)
_REFERS_BACK = re.compile(r"\b(?:it|its|they|their|this|these|that|he|she|his|her)\b|[其該该此這这]|前項", re.I)
_LONGEST_SENTENCE = 1000
_LONGEST_ROW = 5000
_HEADING_TERMS = 8


@dataclass(eq=False, slots=True)
class Statement:
    """A sentence of a source, or a table's cell with the names of its row and column."""

    text: str
    terms: Sequence[str]
    heading: Sequence[str]
    before: Sequence[str] = ()
    figures: list[Mention] | None = None
    """Kept here by `Figures`, once it has needed them."""

    @property
    def setting(self) -> Sequence[str]:
        """The terms of its heading, and of the sentence that it refers back to."""
        return [*self.heading, *self.before] if _REFERS_BACK.search(self.text) else self.heading


class Document:
    def __init__(self, text: str, sentences: Sentences) -> None:
        self.text, self.script = text, script(text)
        self.statements: list[Statement] = []
        position, text = 0, text.replace("\r", "")
        may_have_table = "|" in text and max(map(len, text.split("\n"))) < _LONGEST_ROW
        for table in _TABLE.finditer(text) if may_have_table else ():
            self.statements += _prose(sentences.split(text[position : table.start()], wrapped=True))
            self.statements += _cells(table[0], self.statements[-1].terms if self.statements else ())
            position = table.end()
        self.statements += _prose(sentences.split(text[position:], wrapped=True))


def _prose(sentences: Iterable[str]) -> Iterator[Statement]:
    heading: list[str] = []
    before: list[str] = []
    for whole in (" ".join(sentence.split()) for sentence in sentences):
        # The pieces of a sentence that never ends overlap, so that each figure is whole in one of them.
        for start in range(0, len(whole), _LONGEST_SENTENCE):
            sentence = whole[start : start + _LONGEST_SENTENCE + 100]
            own = terms(sentence)
            yield Statement(sentence, own, heading, before)
            if sentence[-1] in ":：?？" or (len(own) <= _HEADING_TERMS and sentence[-1].isalpha()):
                heading = own
            before = own


def _cells(table: str, lead: Sequence[str]) -> Iterator[Statement]:
    header, _, *rows = (
        [cell.strip() for cell in line.strip().strip("|").split("|")] for line in table.strip("\n").split("\n")
    )
    for name, *cells in rows:
        row = f"{header[0]} {name}"
        yield Statement(row, terms(row), lead)
        for column, cell in zip(itertools.chain(header[1:], itertools.repeat("")), cells, strict=False):
            text = f"{row}, {column}: {cell}"
            yield Statement(text, terms(text), lead)


def as_text(value: Any) -> str:
    """A tool's result, with a line for each of its records."""
    if isinstance(value, str) and value.lstrip()[:1] in ("{", "["):
        try:
            value = json.loads(value)
        except (ValueError, RecursionError):
            return str(value)
    return "\n\n".join(_records(value))


def _records(value: Any) -> Iterable[str]:
    pending = [("", value)]
    while pending:
        name, part = pending.pop()
        if isinstance(part, dict):
            flat = {key: inner for key, inner in part.items() if not isinstance(inner, dict | list)}
            yield ", ".join(filter(None, [name, *(f"{key}: {inner}" for key, inner in flat.items())]))
            pending += [(key, inner) for key, inner in reversed(part.items()) if key not in flat]
        elif isinstance(part, list | tuple):
            pending += [(name, inner) for inner in reversed(part)]
        elif part is not None:
            yield f"{name}: {part}" if name else str(part)
