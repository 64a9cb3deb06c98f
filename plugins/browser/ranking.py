"""Works out which place in a response is the answer: by what the page displays, and by what the place is called."""

from __future__ import annotations

import re
from collections.abc import Collection
from typing import NamedTuple

from .places import EACH, KNOWN, Contents, Place
from .traffic import words

_ANSWER = re.compile(r"answers?|reply|replies|response|completion|output|bot|assistant|ai")
_TEXT = re.compile(r"text|content|delta|tokens?|chunks?|messages?|msg|result|markdown")
_ASIDE = re.compile(
    r"sources?|citations?|references?|documents?|docs|passages?|contexts?|suggest\w*|related|follow(ups?)?|think\w*"
    r"|thoughts?|reasoning|tools?|debug|usage|status|progress|steps?|logs?|ping|heartbeat|user|human|system|disclaimer"
)
_LABEL = re.compile(r"u?u?id|type|event|role|model|object|reason|question|query|prompt|title|name|url|time\w*|at|code")
_RUN = 6
_MOSTLY = 0.6


class Merit(NamedTuple):
    """Compared in this order."""

    plausible: bool
    new: bool
    displayed: bool
    named: int
    """3 for a known format, 2 if it is named like an answer, 1 if like any text, and otherwise 0."""
    length: int
    whole: bool


def ranked(contents: Contents, sent: Collection[str], page_text: str) -> list[tuple[Merit, Place]]:
    """The places that hold any text, likeliest first. `sent` is what the request itself held."""
    page = _letters(page_text)
    merits = []
    for place, pieces in contents.pieces.items():
        if text := contents.text(place).strip():
            names = words(" ".join([*place.path, *place.kinds]))
            own = words(next((key for key in reversed(place.path) if key != EACH), ""))
            aside = any(map(_ASIDE.fullmatch, names)) or any(map(_LABEL.fullmatch, own[-1:]))
            named = 2 if any(map(_ANSWER.fullmatch, names)) else int(any(map(_TEXT.fullmatch, names)))
            named = 3 if place == KNOWN else named
            merit = Merit(not aside, text not in sent, _is_displayed(text, page), named, len(text), len(pieces) == 1)
            merits.append((merit, place))
    return sorted(merits, key=lambda entry: entry[0], reverse=True)


def _letters(text: str) -> str:
    return "".join(filter(str.isalnum, text.casefold()))


def _is_displayed(text: str, page: str) -> bool:
    """Rendering drops Markdown's marks and the targets of links, so most of the text is enough."""
    letters = _letters(re.sub(r"\]\([^)]*\)|<[^<>]*>", "", text[:2000]))
    runs = [letters[start : start + _RUN] for start in range(0, len(letters), _RUN)]
    return len(letters) > 3 and sum(run in page for run in runs) >= _MOSTLY * len(runs)
