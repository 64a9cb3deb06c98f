"""Makes one header of the two or three rows that may head a table."""

from __future__ import annotations

import itertools
import re
from collections.abc import Sequence

Rows = tuple[tuple[str, ...], ...]

AMOUNT = re.compile(r"(?!(?:19|20)\d\d$)\W*(?:[A-Z]{1,3}\W*)?\d")
"""A cell that starts with a figure. A year may as well name a column."""
_IN_PLACE_OF_AN_AMOUNT = re.compile(
    r"\W+|free\b.*|n/a|tb[acd]|none|included|unlimited|closed|varies|(?:on|by|call|ask|contact|see) .*"
    r"|免[費费]|不限|[無无]|另[議议]|面[議议]",
    re.I,
)
_VACUOUS = re.compile(r"values?|details?|data|info(?:rmation)?", re.I)
_MAX_DEPTH = 3


def has_only_names(row: Sequence[str]) -> bool:
    return not any(AMOUNT.match(cell) or _IN_PLACE_OF_AN_AMOUNT.fullmatch(cell) for cell in row)


def with_one_header(rows: Rows) -> Rows:
    """`Price` over `Month` and `Year` becomes `Price (Month)` and `Price (Year)`."""
    if is_title(rows):
        return (rows[0], *with_one_header(rows[1:]))
    depth = 1
    while depth < min(_MAX_DEPTH, len(rows) - 1) and extends_header(rows[:depth], rows[depth], rows[depth + 1]):
        depth += 1
    return rows if depth == 1 else (tuple(map(_name, _paths(rows[:depth]))), *rows[depth:])


def is_title(rows: Rows) -> bool:
    """Whether the first row is one cell across the table, with the header under it."""
    if len(rows) < 3:
        return False
    first, second, *body = rows
    if not (is_merged(first) and has_only_names(second)) or is_merged(second) or second[0] == first[0]:
        return False
    # Two columns may as well be names and their values.
    return len(first) > 2 or not any(has_only_names(row[1:]) for row in body)


def is_merged(row: Sequence[str]) -> bool:
    return len(row) > 1 == len(set(row)) and bool(row[0])


def extends_header(header: Sequence[Sequence[str]], row: Sequence[str], below: Sequence[str]) -> bool:
    """Whether a row divides the header's columns, or gives their units. All have one width."""
    paths, corner = _paths([*header, row]), header[-1][0]
    divides = any(a[-2] and a[:-1] == b[:-1] and b[-1] not in ("", a[-1]) for a, b in itertools.pairwise(paths))
    if row[0] not in ("", corner):
        return divides and has_only_names(row) and not (corner and has_only_names(below[1:]))
    # One word alone is more likely the name of the rows that follow.
    units = {cell: under for cell, under in zip(row[1:], below[1:], strict=True) if cell}
    are_units = len(units) > 1 or "".join(units).startswith(("(", "（"))
    return divides or (are_units and not row[0] and has_only_names(row) and all(map(AMOUNT.match, units.values())))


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
    *groups, own = list(dict.fromkeys(filter(None, path))) or [""]
    first, *others = [*itertools.filterfalse(_VACUOUS.fullmatch, groups), own]
    others = [re.sub(r"^[(（]([^()（）]*)[)）]$", r"\1", name) for name in others]
    return f"{first} ({', '.join(others)})" if others else first
