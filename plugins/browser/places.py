"""The places in a response that hold text, and the text that each of them holds."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

from lladar_core import Reply
from lladar_core.services.replies import Body, Event, Framing

from .traffic import words

EACH = "[]"
_KIND_KEYS = ("type", "event", "kind", "channel", "phase", "msg_type", "message_type")
_SPEAKER_KEYS = ("role", "sender", "author", "from", "speaker", "who", "type")
_THE_USER = {"user", "human", "me", "you"}
_NOT_THE_AGENT = _THE_USER | {"system", "tool"}
_BLOCKS = ["p", "div", "li", "tr", "pre", "h1", "h2", "h3", "h4", "blockquote"]


@dataclass(frozen=True)
class Place:
    path: tuple[str, ...] = ()
    """JSON keys, or one CSS selector."""
    kinds: tuple[str, ...] = ()
    """The name of the event, and the `type` of each object on the way, which set an answer apart from its asides."""

    def __str__(self) -> str:
        path = ".".join(self.path).replace(f".{EACH}", EACH) or "the whole text"
        return f"{path} ({', '.join(self.kinds)})" if self.kinds else path


KNOWN = Place(("the final message of a known format",))


@dataclass(frozen=True, repr=False)
class Contents:
    framing: Framing
    events: Sequence[Event]
    pieces: dict[Place, list[str]]
    failure: str | None = None
    """The message, where the response says that it is one about an error."""

    def text(self, place: Place, snapshots: bool | None = None) -> str:
        """`snapshots` says whether each piece replaces the ones before it. If that is not known, the pieces tell."""
        pieces = [piece for piece in self.pieces[place] if piece] or [""]
        if self.framing == "html" or (are_snapshots(pieces) if snapshots is None else snapshots):
            return pieces[-1]
        fragments = {"parts", "delta", "token", "tokens", "chunk", "chunks"}.intersection(place.path)
        spaced = any(before[-1].isspace() or after[0].isspace() for before, after in pairwise(pieces))
        # The messages of one JSON document are separate bubbles on the page.
        return ("" if len(self.events) > 1 or fragments or spaced else "\n\n").join(pieces)


def are_snapshots(pieces: Sequence[str]) -> bool | None:
    """Streams send deltas, ever longer snapshots, or deltas and then the whole. One piece could be any of them."""
    *earlier, last = [piece for piece in pieces if piece] or [""]
    if not earlier:
        return None
    return "".join(earlier).strip() == last.strip() or all(b.startswith(a) for a, b in pairwise([*earlier, last]))


def is_turn_of_user(value: Any) -> bool:
    return _speaker(value) in _THE_USER


def read_contents(body: Body, recognised: Reply | None, question: str) -> Contents:
    framing, events = body.framing, body.events
    found = (
        _elements(events[0].data, question)
        if framing == "html"
        else (leaf for e in events for leaf in _leaves(e.data, Place((), (e.name,) if e.name else ()), question))
    )
    pieces: dict[Place, list[str]] = {}
    for place, piece in found:
        pieces.setdefault(place, []).append(piece)
    if recognised and not recognised.failure:
        pieces[KNOWN] = [recognised.text]
    return Contents(framing, events, pieces, recognised.text if recognised and recognised.failure else None)


def _speaker(value: Any) -> str | None:
    said = (str(value.get(key)).lower() for key in _SPEAKER_KEYS) if isinstance(value, dict) else ()
    return next((speaker for speaker in said if speaker in _NOT_THE_AGENT), None)


def _leaves(value: Any, place: Place, question: str) -> Iterator[tuple[Place, str]]:
    if isinstance(value, dict):
        kinds = [value[key] for key in _KIND_KEYS if isinstance(value.get(key), str)]
        kinds += filter(None, [_speaker(value), "thought" if value.get("thought") is True else None])
        for key, inner in value.items():
            yield from _leaves(inner, Place((*place.path, key), (*place.kinds, *kinds)), question)
    elif isinstance(value, list):
        for element in _this_turn(value, question):
            yield from _leaves(element, Place((*place.path, EACH), place.kinds), question)
    elif isinstance(value, str | int | float) and not isinstance(value, bool):
        yield place, value if isinstance(value, str) else json.dumps(value)


def _this_turn(elements: list[Any], question: str) -> list[Any]:
    """A list may be the whole conversation, as messages or as pairs; earlier answers are not this one."""
    for position, element in reversed(list(enumerate(elements))):
        if element == question or is_turn_of_user(element):
            return elements[position + 1 :]
        members = list(element.values()) if isinstance(element, dict) else element
        if isinstance(members, list) and question in members:
            is_message = isinstance(element, dict) and any(key in element for key in (*_SPEAKER_KEYS, "is_user"))
            return elements[position + 1 :] if is_message else [element]
    return elements


def _elements(markup: str, question: str) -> Iterator[tuple[Place, str]]:
    from bs4 import BeautifulSoup

    page = BeautifulSoup(markup, "html.parser")
    for unseen in page.find_all(["head", "script", "style", "textarea", "button", "label", "nav"]):
        unseen.extract()
    for ending in page.find_all(["br", *_BLOCKS]):
        ending.insert_after("\n")
    for element in [page, *page.find_all(True)]:
        asked = element.find(string=lambda text: str(text).strip() == question)
        inside = {word for child in element.find_all(True) for word in words(str(child.get("class", "")))}
        if asked or inside & {"user", "question"}:
            continue
        names = [f"#{element.get('id', '')}", *(f".{name}" for name in element.get_attribute_list("class") if name)]
        # A name with a number in it belongs to one message.
        selector = element.name + "".join(name for name in names if re.fullmatch(r".\D+", name))
        yield Place(() if element is page else (selector,)), re.sub(r"\n\s*\n", "\n\n", element.get_text()).strip()
