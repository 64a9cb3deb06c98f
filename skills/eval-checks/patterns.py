"""Phrases, regular expressions and JSON Schemas. No answer can make one of them run for long."""

import json
import re
import unicodedata
from collections import Counter
from functools import lru_cache
from typing import Any

from lladar_core import Json

_SECONDS = 1.0
_PATIENCE = 3
_MAX_UNROLLED = 200_000
_PIECE = re.compile(r"\{(\d{1,12})(?:,\d*)?\}|\\.|\[\^?\]?(?:\\.|[^\]\\])*+\]|.", re.S)
_PLAIN = str.maketrans("‘’“”‐‑–−", "''\"\"----")
_EMPHASIS = re.compile(r"\*+|`+")
_HAN_SPACE = re.compile(r" (?=[\u3400-\u9fff])|(?<=[\u3400-\u9fff]) ")
_FENCED = re.compile(r"```(?:json)?[ \t]*\r?\n(.*)```", re.S | re.I)


class CannotCheck(Exception):
    """The check neither passed nor failed. The message says why."""


def folded(text: str) -> str:
    return _HAN_SPACE.sub("", " ".join(unicodedata.normalize("NFKC", text).translate(_PLAIN).casefold().split()))


def has_phrase(text: str, phrase: str) -> bool:
    """`text` is folded. `legal` is not in `illegal`, nor `30` in `130` or `30.5`; but `refund` is in `refunds`."""
    pattern = _phrase(phrase)
    return bool(pattern.search(text) or pattern.search(folded(_EMPHASIS.sub("", text))))


@lru_cache(1024)
def _phrase(phrase: str) -> re.Pattern[str]:
    phrase = folded(phrase)
    before = r"(?<!\d)(?<!\d[.,])" if phrase[:1].isdigit() else "(?<![a-zß-ž])" if re.match("[a-zß-ž]", phrase) else ""
    return re.compile(before + re.escape(phrase) + (r"(?!\d|,\d{3}|\.0*[1-9])" if phrase[-1:].isdigit() else ""))


class Expressions:
    def __init__(self) -> None:
        self._timeouts = Counter[str]()

    def found(self, pattern: str, answer: str) -> bool:
        import regex

        if _unrolled(pattern) > _MAX_UNROLLED:
            raise CannotCheck(f"The regular expression repeats over {_MAX_UNROLLED:,} times. Lower its counts.")
        # Once a pattern has proved slow, a second for each of a thousand answers would be a hang too.
        seconds = _SECONDS if self._timeouts[pattern] < _PATIENCE else _SECONDS / 100
        try:
            return regex.search(pattern, answer, timeout=seconds) is not None
        except (TimeoutError, MemoryError):
            self._timeouts[pattern] += 1
            raise CannotCheck("The regular expression took too long. Simplify its nested repeats.") from None


@lru_cache(256)
def _unrolled(pattern: str) -> int:
    """Its length with each counted repeat written out, which `regex` does before its time limit starts."""
    groups, last = [0], 0
    for piece in _PIECE.finditer(pattern):
        if piece[0] == "(":
            groups.append(0)
        elif piece[1]:
            groups[-1] += last * max(0, int(piece[1]) - 1)
        else:
            last = groups.pop() if piece[0] == ")" and groups[1:] else 1
            groups[-1] += last
    return sum(groups)


def schema_misfit(schema: Json, answer: str) -> str | None:
    from jsonschema_rs import ValidationErrorKind

    fenced = _FENCED.fullmatch(answer.strip())
    try:
        value = json.loads(fenced[1] if fenced else answer, parse_constant=_not_json)
    except (ValueError, RecursionError):
        return "It is not JSON."
    try:
        error = next(iter(_validator(json.dumps(schema)).iter_errors(value)), None)
    except ValueError as problem:
        raise CannotCheck(f"The schema could not be applied: {str(problem).splitlines()[0][:200]}.") from None
    if error is None:
        return None
    if isinstance(error.kind, ValidationErrorKind.BacktrackLimitExceeded):
        raise CannotCheck("A pattern in the schema took too long. Simplify its nested repeats.")
    place = "".join(f"/{part}" for part in error.instance_path)
    return f"Its JSON does not fit{place and f' at {place}'}: {error.message[:200]}."


def _not_json(name: str) -> None:
    raise ValueError(name)


@lru_cache(256)
def _validator(schema: str) -> Any:
    """Its regular expressions take linear time, or else have a limit on backtracking."""
    import jsonschema_rs

    return jsonschema_rs.validator_for(json.loads(schema), validate_formats=True, retriever=_not_json)
