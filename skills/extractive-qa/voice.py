"""Puts a question into the reader's mouth: the document's "you" becomes "I", and its "we" becomes "you"."""

from __future__ import annotations

import re
from functools import lru_cache

from .lexicon import is_a
from .words import AUXILIARIES, CONNECTIVES, PREPOSITIONS

_SWAPPED = {"your": "my", "yours": "mine", "yourself": "myself", "we": "you", "us": "you", "our": "your"}
_PERSON = re.compile(rf"\"[^\"]*\"|“[^”]*”|(?<![\w/.-])(?:[Yy]ou|[Yy]our|[Ww]e|[Oo]ur|{'|'.join(_SWAPPED)})(?![\w/-])")
_TAKES_ME = (PREPOSITIONS - {"after", "before", "until", "since", "as", "than"}) | {"help", "helps", "let", "lets"}
_SEVERAL = re.compile(r"\b(?:one|both|each|either|neither|two) of you\b|\beach other\b")
_PLURAL = {"I": "we", "me": "us", "my": "our", "mine": "ours", "myself": "ourselves"}
_AGREEMENT = (
    (r"\bare I\b", "am I"),
    (r"\bwere I\b", "was I"),
    (r"\bI are\b|\bI['’]re\b", "I am"),
    (r"\bI were\b", "I was"),
    (r"\b(I (?:(?!who |that )\S+ ){1,9}?(?:and|or)) are\b", r"\1 am"),
    (r"\b(I (?:(?!who |that )\S+ ){1,9}?(?:and|or)) were\b", r"\1 was"),
    (r"\bcan not\b", "cannot"),
    (r"\bmay I\b", "can I"),
    (r"\bshall\b", "must"),
    (r" to to\b", " to, to"),
)


@lru_cache(maxsize=2**10)
def as_asked(question: str) -> str:
    words = _PLURAL if _SEVERAL.search(question) else {}
    question = _PERSON.sub(lambda match: words.get(word := _swapped(match), word), question)
    for pattern, replacement in _AGREEMENT:
        question = re.sub(pattern, replacement, question)
    return question


def _swapped(match: re.Match[str]) -> str:
    if match[0].lower() != "you":
        return _SWAPPED.get(match[0].lower(), match[0])
    before = "".join(match.string[: match.start()].lower().split()[-1:])
    after = re.sub("n['’]t$", "", "".join(match.string[match.end() :].split()[:1]).rstrip("?,"))
    if not before or before in AUXILIARIES | CONNECTIVES - {"and", "or"} or after[:1] in ("'", "’"):
        return "I"
    acts = after in AUXILIARIES or (is_a(after, "VERB") and not after.endswith(("s", "ing"))) or after.endswith("ly")
    return "I" if acts and before not in _TAKES_ME else "me"
