"""The one parser of model replies."""

from __future__ import annotations

import json
import math
import re

from ...errors import ItemError
from ...model import Json

MAX_REPLY_CHARACTERS = 2**22
_MOST_FALSE_STARTS = 200
_LANDMARK = re.compile(r'</(?:think|thinking|reasoning)>|<(?:think|thinking|reasoning)>|\{(?=\s*["}])', re.IGNORECASE)


def _finite(text: str) -> float:
    if not math.isfinite(number := float(text)):
        raise ValueError(f"{text} is not a finite number")
    return number


_DECODER = json.JSONDecoder(parse_constant=_finite, parse_float=_finite, strict=False)


def parse_reply(text: str) -> Json:
    """The JSON object that a reply gives, amid any fence or prose, and after any reasoning.

    Two different objects are refused: one of them may be a quotation from the answer being judged.
    """
    if len(text) > MAX_REPLY_CHARACTERS:
        raise ItemError(f"the reply is over the limit of {MAX_REPLY_CHARACTERS:,} characters")
    found: list[Json] = []
    problems: list[str] = []
    thinking, position, false_starts = False, 0, 0
    while (landmark := _LANDMARK.search(text, position)) and false_starts < _MOST_FALSE_STARTS:
        position = landmark.end()
        if landmark[0].startswith("</"):
            found, problems, thinking = [], [], False
        elif landmark[0].startswith("<"):
            thinking = True
        elif not thinking:
            try:
                value, position = _DECODER.raw_decode(text, landmark.start())
                json.dumps(value, ensure_ascii=False).encode()
                found.append(value)
            except (ValueError, RecursionError) as error:
                problems.append(str(error))
                false_starts += 1
    # An object that follows a broken one may be a part of it, so it cannot stand for the whole.
    if problems:
        raise ItemError(f"the reply is not valid JSON: {problems[0]}")
    if not found:
        raise ItemError(f"the reply holds no JSON object: {text.strip()[:120]!r}")
    if any(other != found[0] for other in found):
        raise ItemError("the reply holds several different JSON objects")
    return found[0]
