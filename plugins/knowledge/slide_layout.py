"""Finds a slide's title, footers and columns from where its shapes are, since text boxes do not say."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from .blocks import Block
from .headers import AMOUNT

_MARGIN = 0.12
_LEVEL_WITH = 0.03
_PAGE_NUMBER = re.compile(r"(?:slide|page|p\.)? ?\d{1,3}(?: ?(?:/|of) ?\d+)?", re.I)


@dataclass(frozen=True, eq=False)
class Box:
    """A shape that has text. Its place is in fractions of the slide."""

    blocks: Sequence[Block]
    left: float
    right: float
    top: float
    bottom: float
    size: int
    """Of its largest letters, or 0 if it does not say."""
    is_title: bool

    @property
    def text(self) -> str:
        return "\n".join(block.plain for block in self.blocks)

    @property
    def is_label(self) -> bool:
        """Whether it is one short line that is no statement."""
        return len(self.text) < 100 and "\n" not in self.text and not self.text.endswith((".", "。"))


def without_margins(slides: Sequence[Sequence[Box]]) -> list[list[Box]]:
    """Without slide numbers, and the headers and footers that most slides repeat."""
    edges = [
        {box for box in boxes if not box.is_title and (box.bottom < _MARGIN or box.top > 1 - _MARGIN)}
        for boxes in slides
    ]
    counts = Counter(text for boxes in edges for text in {box.text for box in boxes})
    margins = {
        text for text, count in counts.items() if count > max(1, len(slides) / 2) or _PAGE_NUMBER.fullmatch(text)
    }
    return [
        [box for box in boxes if not (box in edge and box.text in margins)]
        for boxes, edge in zip(slides, edges, strict=True)
    ]


def title_of(boxes: Sequence[Box]) -> Box | None:
    """Without a title's placeholder, the largest line near the top serves as one, or else the first."""
    if placed := next((box for box in boxes if box.is_title), None):
        return placed
    rows = _rows(boxes)
    alone = [row[0] for row in rows if len(row) == 1 and row[0].top < 0.25 and not AMOUNT.match(row[0].text)]
    first = rows[0][:1] if rows and not _columns(rows) else []
    largest = max([*first, *alone], key=lambda box: box.size, default=None)
    return largest if largest and largest.is_label else None


def in_order(boxes: Sequence[Box]) -> Iterator[Block]:
    """Row by row; and then each column under its label, last, so that nothing else seems to be under it."""
    rows = _rows(boxes)
    columns = [column for start in range(len(rows)) for column in _columns(rows[start:])]
    taken = {box for column in columns for box in column}
    yield from (block for row in rows for box in row if box not in taken for block in box.blocks)
    for label, *under in columns:
        yield Block("heading", label.text, 3)
        yield from (block for box in under for block in box.blocks)


def _rows(boxes: Sequence[Box]) -> list[list[Box]]:
    rows: list[list[Box]] = []
    for box in sorted(boxes, key=lambda box: box.top):
        if not rows or box.top - rows[-1][0].top > _LEVEL_WITH:
            rows.append([])
        rows[-1].append(box)
    return [sorted(row, key=lambda box: box.left) for row in rows]


def _are_labels(row: Sequence[Box]) -> bool:
    return len(row) > 1 and all(box.is_label and not AMOUNT.match(box.text) for box in row)


def _columns(rows: Sequence[Sequence[Box]]) -> list[list[Box]]:
    """If the first row is one of labels, each with the text beneath it."""
    if not _are_labels(rows[0]):
        return []
    columns = [[label] for label in rows[0]]
    for row in rows[1:]:
        homes = [[c for c in columns if c[0].left < box.right - 0.02 and box.left + 0.02 < c[0].right] for box in row]
        if _are_labels(row) or any(len(home) != 1 for home in homes):
            break
        for box, (home,) in zip(row, homes, strict=True):
            home.append(box)
    # Boxes of a word or two each are a table that was drawn by hand, which reads across.
    return columns if all(not all(box.is_label for box in column) for column in columns) else []
