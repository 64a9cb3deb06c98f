"""Makes one header of the two or three rows that may head a table."""

from __future__ import annotations

import itertools
import re
from collections.abc import Sequence

Rows = tuple[tuple[str, ...], ...]

AMOUNT = re.compile(r"(?!(?:19|20)\d\d$)\W*(?:[A-Z]{1,3}\W*)?\d")
"""A cell that starts with a figure. A year may as well name a column."""
_MAX_DEPTH = 3


def with_one_header(rows: Rows) -> Rows:
    """`Price` over `Month` and `Year` becomes `Price (Month)` and `Price (Year)`."""
    depth = 1
    while depth < min(_MAX_DEPTH, len(rows) - 1) and extends_header(rows[:depth], rows[depth], rows[depth + 1]):
        depth += 1
    return rows if depth == 1 else (tuple(map(_name, _paths(rows[:depth]))), *rows[depth:])


def extends_header(header: Sequence[Sequence[str]], row: Sequence[str], below: Sequence[str]) -> bool:
    """Whether a row divides the header's columns, or gives their units. All have one width."""
    paths, corner = _paths([*header, row]), "".join(above[0] for above in header[-1:])
    divided = [
        x
        for x, (left, right) in enumerate(itertools.pairwise(paths), 1)
        if left[-2] and left[:-1] == right[:-1] and right[-1] not in ("", left[-1])
    ]
    has_only_names = not any(map(AMOUNT.match, row))
    if row[0] not in ("", corner):
        return bool(divided) and has_only_names and (not corner or all(AMOUNT.match(below[x]) for x in divided))
    # One word alone is more likely the name of the rows that follow.
    units = {cell: under for cell, under in zip(row[1:], below[1:], strict=True) if cell}
    are_units = len(units) > 1 or "".join(units).startswith(("(", "（"))
    return bool(divided) or (has_only_names and are_units and not row[0] and all(map(AMOUNT.match, units.values())))


def _paths(header: Sequence[Sequence[str]]) -> list[tuple[str, ...]]:
    """The names over each column. In a CSV file, a merged cell has its text only in its first place."""
    paths: list[tuple[str, ...]] = [()] * len(header[0])
    for row in header[:-1]:
        names = list(row)
        if not any(left and left == right for left, right in itertools.pairwise(row)):
            for x in range(2, len(names)):
                names[x] = names[x] or (names[x - 1] if paths[x] == paths[x - 1] else "")
        paths = [(*path, name) for path, name in zip(paths, names, strict=True)]
    return [(*path, name) for path, name in zip(paths, header[-1], strict=True)]


def _name(path: Sequence[str]) -> str:
    first, *others = list(dict.fromkeys(filter(None, path))) or [""]
    others = [re.sub(r"^[(（]([^()（）]*)[)）]$", r"\1", name) for name in others]
    return f"{first} ({', '.join(others)})" if others else first
