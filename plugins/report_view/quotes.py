"""A case's evidence, with the expected answer marked in it."""

import re
from dataclasses import dataclass

from lladar_core import Json

from .text import Pieces, occurrences, visible

_CELL_EDGE = re.compile(r"(?<!\\)\|")
_RULE = re.compile(r"[\s|:-]+")


@dataclass(slots=True)
class Quote:
    evidence: Json
    question: str
    expected: str

    @property
    def place(self) -> str:
        return " › ".join([self.evidence["file"], *self.evidence["heading"]])

    @property
    def text(self) -> str:
        return str(self.evidence["quote"])

    @property
    def pieces(self) -> Pieces:
        return self._marked(visible(self.text))

    @property
    def cells(self) -> list[tuple[str, Pieces]]:
        """Where the quote is one row of a table: each cell, with its column's name if that is known."""
        header = self.evidence.get("header") or []
        if "|" not in self.text or not (header or self.text.lstrip().startswith("|")):
            return []
        lines = [line.strip() for line in visible(self.text).splitlines() if line and not _RULE.fullmatch(line)]
        rows = [[c.strip().replace("\\|", "|") for c in _CELL_EDGE.split(_unframed(line))] for line in lines]
        if len(rows) != 1:
            return []
        [cells] = rows
        names = [visible(name) for name in header] if len(header) == len(cells) else [""] * len(cells)
        marked = [self._marked(cell) for cell in cells]
        asked = self.question.casefold()

        def fit(column: int) -> tuple[bool, float, bool]:
            """Two cells may hold the same value, and then the question tells which column is meant."""
            words = re.findall(r"[a-z0-9]+|\w", names[column].casefold())
            named = sum(word in asked for word in words) / (len(words) + 0.5)
            return cells[column].strip("*_`") == self.expected, named, column > 0

        best = max((n for n, pieces in enumerate(marked) if len(pieces) > 1), key=fit, default=None)
        return [(names[n], marked[n] if n == best else [(cell, "")]) for n, cell in enumerate(cells)]

    def _marked(self, text: str) -> Pieces:
        for start, end in occurrences(visible(self.expected), text):
            return [(text[:start], ""), (text[start:end], "evidence"), (text[end:], "")]
        return [(text, "")]


def _unframed(row: str) -> str:
    return re.sub(r"^\||(?<!\\)\|$", "", row)
