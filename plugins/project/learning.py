"""Completes an adapter from the reply to a probe question: where the answer is, and where the session's id."""

from __future__ import annotations

import json
import re
from collections import Counter
from collections.abc import Iterator
from typing import Any, NamedTuple

from lladar_core.services.replies import Body

from .adapter import REPLY_ID, SESSION_ID, Adapter
from .finding.names import is_session_name, words

Place = tuple[str | int, ...]
# The likelier first.
_ANSWER_WORDS = ["answer", "reply", "response", "bot", "assistant", "completion", "output", "result", "content"]
_ANSWER_WORDS += ["text", "delta", "token", "chunk", "message", "msg", "data", "body"]
_NOT_ANSWER = {"id", "status", "role", "type", "model", "time", "timestamp", "name", "reason", "error", "detail"}
_NOT_ANSWER |= {"source", "sources", "context", "documents", "docs", "citations", "metadata", "reasoning", "thinking"}
_NOT_ANSWER |= {"question", "query", "input", "user", "event", "created", "object", "url", "intent", "language"}
_RETRIEVED = {"results", "matches", "hits", "chunks", "passages", "references", "suggestions"}
_ACKNOWLEDGES = re.compile(r"(?i)(ok|done|success|.{0,50} successfully|\w+ (processed|generated|received))\W*")
_RECEIPT = re.compile(
    r"(?i)(\w+,? ){0,3}(ok|success\w*|received|stored|saved|queued|accepted|added|sent|started|processing)"
    r"(,? \w+){0,3}\W*"
)
_KIND_FIELDS = ("type", "event", "kind")
_FOR_A_LIST, _FOR_AN_ASIDE = 4, 100
"""How many ranks a text falls."""


class _Leaf(NamedTuple):
    place: Place
    value: Any
    kind: tuple[str, str] | None
    """The field that says what kind of event this is part of, and its value."""


def _walk(node: Any, place: Place = ()) -> Iterator[tuple[Place, Any]]:
    if isinstance(node, dict):
        for name, value in node.items():
            yield from _walk(value, (*place, name))
    elif not isinstance(node, list):
        yield place, node
    elif node:  # In a list of messages, the last is the answer.
        yield from _walk(node[-1], (*place, -1))


def _leaves(body: Body) -> list[_Leaf]:
    documents = (event.data for event in body.events if isinstance(event.data, dict | list))
    return [_Leaf(place, value, _kind(document)) for document in documents for place, value in _walk(document)]


def _kind(document: Any) -> tuple[str, str] | None:
    named = ((name, document.get(name)) for name in _KIND_FIELDS if isinstance(document, dict))
    return next(((name, value) for name, value in named if isinstance(value, str)), None)


def _jmespath(place: Place) -> str:
    def written(step: str | int) -> str:
        if isinstance(step, int):
            return f"[{step}]"
        return f".{step if step.isascii() and step.isidentifier() else json.dumps(step)}"

    return "".join(map(written, place)).removeprefix(".")


def id_path(body: Body, any_id: bool = False) -> str:
    """Where a reply has the id of the conversation that it created, or of anything else that it did."""
    names = [(leaf.place, str(leaf.place[-1])) for leaf in _leaves(body) if "user" not in str(leaf.place[-1])]
    ids = [place for place, name in names if name == "id" or is_session_name(name)]
    others = [place for place, name in names if any_id and words(name)[-1:] == ["id"] and not is_session_name(name)]
    return _jmespath(next(iter(others + ids), ("id",)))


def value_at(path: str, body: Body) -> str | None:
    import jmespath

    values = (jmespath.search(path, event.data) for event in body.events if isinstance(event.data, dict | list))
    return next((str(value) for value in values if isinstance(value, str | int)), None)


def is_aside(said: str, question: str) -> bool:
    """Whether what the reader took for the answer is only an echo, or a word on how the request went."""
    return said.strip() in ("", question) or bool(_ACKNOWLEDGES.fullmatch(said))


def is_receipt(said: str, question: str) -> bool:
    """Whether a reply says no more than that the message has arrived."""
    return is_aside(said, question) or bool(re.fullmatch(r"[\w-]+", said, re.ASCII) or _RECEIPT.fullmatch(said))


def _rank(leaf: _Leaf) -> int | None:
    """Lower for a likelier answer, and None for what cannot be one."""
    nouns = [noun for step in leaf.place if isinstance(step, str) for noun in words(step)[-1:]]
    if not isinstance(leaf.value, str) or not leaf.value or _NOT_ANSWER.intersection(nouns):
        return None
    ranks = [_ANSWER_WORDS.index(noun) for noun in nouns[-1:] if noun in _ANSWER_WORDS]
    is_prose = " " in leaf.value or not leaf.value.isascii()
    if not ranks and not is_prose:
        return None
    # A search hit, or "Query processed successfully", is the answer only where there is nothing else.
    aside = (-1 in leaf.place and _RETRIEVED.intersection(nouns)) or _ACKNOWLEDGES.fullmatch(leaf.value)
    return min(ranks, default=len(_ANSWER_WORDS)) + _FOR_A_LIST * leaf.place.count(-1) + (_FOR_AN_ASIDE if aside else 0)


def with_session_path(adapter: Adapter, session_id: str, body: Body) -> Adapter:
    id_fields = {name for name, value in (adapter.body or adapter.form or {}).items() if value == SESSION_ID}
    issued = [leaf for leaf in _leaves(body) if leaf.place[-1] in id_fields and leaf.value and leaf.value != session_id]
    return adapter.but(session_path=_jmespath(issued[0].place)) if issued and not adapter.session_path else adapter


def without_unissued_id(adapter: Adapter, receipt: Body) -> Adapter:
    """An id in the query of `reply_path` may be optional."""
    if value_at(id_path(receipt, any_id=True), receipt):
        return adapter
    path, _, query = (adapter.reply_path or "").partition("?")
    kept = "&".join(part for part in query.split("&") if REPLY_ID not in part)
    return adapter.but(reply_path=f"{path}?{kept}".rstrip("?"))


def with_answer_path(adapter: Adapter, question: str, body: Body) -> Adapter:
    """For a reply in which the reader finds no answer by itself."""
    leaves = _leaves(body)
    texts = [leaf for leaf in leaves if _rank(leaf) is not None]
    # An agent may echo, so the question itself is the last resort.
    texts = [leaf for leaf in texts if leaf.value != question] or texts
    if adapter.answer_path or not texts:
        return adapter
    counts = Counter(leaf.place for leaf in texts)
    place = min(texts, key=lambda leaf: (-counts[leaf.place], _rank(leaf), -len(leaf.value))).place
    # A stream may carry its progress notes in the same field as its answer, under another type.
    kinds = Counter(leaf.kind for leaf in texts if leaf.place == place and leaf.kind)
    if len(kinds) > 1:
        name, kind = max(kinds, key=lambda kind: (bool({*_ANSWER_WORDS} & {*words(kind[1])}), kinds[kind]))
        return adapter.but(answer_path=f"{name} == `{json.dumps(kind)}` && {_jmespath(place)} || `null`")
    return adapter.but(answer_path=_all_parts(body, place, question) or _jmespath(place))


def _all_parts(body: Body, place: Place, question: str) -> str | None:
    """A reply that is a bare list, as Rasa's is, has one answer in several parts, unless it is the transcript."""
    is_transcript = any("role" in part or question in part.values() for part in body.objects)
    if place[0] != -1 or is_transcript or len(place) == 1:
        return None
    return f"join('\n', [*].{_jmespath(place[1:])})"
