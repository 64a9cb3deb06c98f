"""Compares the calls that a case expects with those that the agent made."""

import json
from collections.abc import Collection, Sequence
from typing import Any

from lladar_core import Json, ToolCall
from lladar_core.toolkit import shortened


def difference(expected: Any, given: Any, path: str = "") -> str | None:
    """The first place where `given` lacks what `expected` names."""
    if isinstance(expected, dict) and isinstance(given, dict):
        for name, part in expected.items():
            inner = f"{path}.{name}".lstrip(".")
            if found := difference(part, given[name], inner) if name in given else f"{inner} is missing":
                return found
        return None
    if isinstance(expected, list) and isinstance(given, list | tuple) and len(expected) == len(given):
        parts = (difference(*pair, f"{path}[{index}]") for index, pair in enumerate(zip(expected, given, strict=True)))
        return next(filter(None, parts), None)
    if expected == given and isinstance(expected, bool) == isinstance(given, bool):
        return None
    return f"{path or 'the arguments'} is {_shown(given)}, not {_shown(expected)}"


def _shown(value: Any) -> str:
    return shortened(json.dumps(value, ensure_ascii=False), 80)


def _fits(expected: Json, call: ToolCall) -> bool:
    return call.name == expected["name"] and not (
        expected.get("arguments") and difference(expected["arguments"], call.arguments)
    )


def _paired(expected: Sequence[Json], calls: Sequence[ToolCall]) -> dict[int, int]:
    """For as many calls as possible, an expectation of its own. A loose one gives way to one that is stricter."""
    fitting = [[n for n, call in enumerate(calls) if call.error is None and _fits(one, call)] for one in expected]
    pairs: dict[int, int] = {}

    def place(index: int, tried: set[int]) -> bool:
        for n in sorted(fitting[index], key=pairs.__contains__):
            if n not in tried:
                tried.add(n)
                if n not in pairs or place(pairs[n], tried):
                    pairs[n] = index
                    return True
        return False

    for index in range(len(expected)):
        place(index, set())
    return pairs


def missing(expected: Sequence[Json], calls: Sequence[ToolCall]) -> str | None:
    pairs = _paired(expected, calls)
    spare, met = [call for n, call in enumerate(calls) if n not in pairs], set(pairs.values())
    return " ".join(dict.fromkeys(_why(one, spare, calls) for n, one in enumerate(expected) if n not in met)) or None


def _why(expected: Json, spare: Sequence[ToolCall], calls: Sequence[ToolCall]) -> str:
    name = expected["name"]
    if failed := next((call for call in spare if _fits(expected, call)), None):
        return f"The call of {name} failed: {_shown(failed.error)}."
    if other := next((call for call in reversed(spare) if call.name == name), None):
        return f"In the call of {name}, {difference(expected['arguments'], other.arguments)}."
    return f"It called {name} too few times." if any(c.name == name for c in calls) else f"It never called {name}."


def out_of_order(expected: Sequence[Json], calls: Sequence[ToolCall]) -> str | None:
    remaining = (call for call in calls if call.error is None)
    if missing(expected, calls) or all(any(_fits(one, call) for call in remaining) for one in expected):
        return None
    return f"The calls were not in the order {', '.join(one['name'] for one in expected)}."


def left_over(expected: Sequence[Json], calls: Sequence[ToolCall], names: Collection[str] | bool) -> str | None:
    pairs = _paired(expected, calls)
    spare = dict.fromkeys(call.name for n, call in enumerate(calls) if n not in pairs and call.error is None)
    unwanted = [name for name in spare if (names if isinstance(names, bool) else name in names)]
    return f"It made an unexpected call of {', '.join(unwanted)}." if unwanted else None
