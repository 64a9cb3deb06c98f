"""The one parser of model replies."""

from __future__ import annotations

import json
import math
import re

from lladar_core import ItemError, Json
from lladar_core.toolkit import redact

MAX_REPLY_CHARACTERS = 2**22
_MOST_FALSE_STARTS = 20
_TAGS = r"(?:\w+:)?(?:think|thinking|thoughts?|reasoning|analysis|scratchpad)"
# A channel's name is left bare by a server that strips the special tokens round it.
_LANDMARK = re.compile(
    rf"(?P<end></{_TAGS}>|\[/{_TAGS}\]|<\|channel\|>final|<channel\|>|assistantfinal|<\|end_of_thought\|>)"
    rf"|(?P<start><{_TAGS}>|\[{_TAGS}\]|<\|channel\|?>{_TAGS}|\Aanalysis(?-i:[A-Z])|<\|begin_of_thought\|>)"
    r'|\{(?=\s*["}])',
    re.IGNORECASE,
)
_TOKEN = re.compile(r'"(?:[^"\\]++|\\.)*+"?|(?P<trailing>,(?=\s*[}\]]))|[{}]|[^"{},]+|,', re.DOTALL)
_ESCAPE = re.compile(r"\\(')|(\\.)", re.DOTALL)


def _finite(text: str) -> float:
    if not math.isfinite(number := float(text)):
        raise ValueError(f"{text} is not a finite number")
    return number


_DECODER = json.JSONDecoder(parse_constant=_finite, parse_float=_finite, strict=False)


def _object_at(text: str, start: int) -> tuple[Json, int]:
    """A trailing comma and `\\'` are forgiven, since neither hides a meaning. What is missing is never supplied."""
    try:
        return _DECODER.raw_decode(text, start)
    except json.JSONDecodeError:
        tokens, depth = [], 0
        for token in _TOKEN.finditer(text, start):
            if not token["trailing"]:
                tokens.append(_ESCAPE.sub(r"\1\2", token[0]))
            if not (depth := depth + (token[0] == "{") - (token[0] == "}")):
                return _DECODER.decode("".join(tokens)), token.end()
        raise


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
        if landmark["end"]:
            found, problems, thinking = [], [], False
        elif landmark["start"]:
            thinking = True
        elif not (thinking or problems):
            try:
                value, position = _object_at(text, landmark.start())
                json.dumps(value, ensure_ascii=False).encode()
                found.append(value)
            except (ValueError, RecursionError) as error:
                problems.append(str(error))
                false_starts += 1
    # An object that follows a broken one may be a part of it, so it cannot stand for the whole.
    if problems:
        raise ItemError(f"the reply is not valid JSON: {problems[0]}")
    if not found:
        raise ItemError(f"the reply holds no JSON object: {redact(text.strip())[:120]!r}")
    if any(other != found[0] for other in found):
        raise ItemError("the reply holds several different JSON objects")
    return found[0]
