"""Reads a whole reply of no known dialect, by the names of its fields. In doubt, it asks for `--answer-path`."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import Any, NamedTuple

from lladar_core import Json, Reply
from lladar_core.services.replies import Unclear

from .details import calls_in, sources_in
from .failures import quoted, reported
from .fields import at, first, snake, text_of
from .messages import is_conversation, replay, role_of
from .turn import Turn

CERTAIN, LIKELY, PLAIN, WEAK, WRAPPER = range(5)
_RANKS = (
    re.compile(r"(final_)?answer"),
    re.compile(
        r"response|reply|output|completion|generation|(output|answer|response|reply|text)_(text|response)"
        r"|(bot|ai|assistant|agent|final|model|llm|chat|chatbot|generated)_(answer|reply|response|message|text|output)"
    ),
    re.compile(r"result|text|content"),
    re.compile(r"data|message|token|delta|chunk"),
    re.compile(r"payload|body"),
)
_STATUS = re.compile(r"(?i)(ok|done|success(ful)?|succeeded|completed?|成功|操作成功|请求成功)\W*")
_ACKNOWLEDGES = re.compile(
    r"(?i)(.{0,50} successfully|\w+ (was )?(processed|generated|received|completed?|finished))\W*"
)
_STOP_FIELDS = ("finish_reason", "finishReason", "stop_reason", "stopReason", "done_reason")


class Found(NamedTuple):
    """A field that may be the answer. The lowest ranks are the likeliest."""

    rank: int
    own_rank: int
    path: tuple[str, ...]
    text: str
    is_number: bool = False

    @property
    def order(self) -> tuple[int, int, int]:
        # A `message` inside `data` is the agent's, and the one beside it the envelope's.
        return self.rank, self.own_rank, -len(self.path) if self.rank == WEAK else len(self.path)


def as_text(value: Any) -> str | None:
    return json.dumps(value) if isinstance(value, int | float) else text_of(value)


@lru_cache(1024)
def _rank(name: str) -> int | None:
    return next((rank for rank, names in enumerate(_RANKS) if names.fullmatch(snake(name))), None)


def candidates(fields: Json, path: tuple[str, ...] = (), above: int = WRAPPER) -> Iterator[Found]:
    for name, value in fields.items():
        if (rank := _rank(name)) is None:
            continue
        if isinstance(value, dict):
            role = role_of(value)
            if len(path) < 3 and role in (None, "assistant"):
                yield from candidates(value, (*path, name), min(above, LIKELY if role else rank))
        elif rank < WRAPPER and (rank == CERTAIN or not isinstance(value, bool)):
            # A list of untyped objects is more likely search hits than parts of a message.
            is_hits = name != "content" and isinstance(at(value, 0), dict) and "type" not in value[0]
            if not is_hits and (text := as_text(value)) is not None:
                yield Found(min(rank, above), rank, (*path, name), text, isinstance(value, int | float))


def is_acknowledgement(text: str) -> bool:
    return bool(_STATUS.fullmatch(text) or _ACKNOWLEDGES.fullmatch(text))


def _likeliest(document: Json, question: str) -> Found | None:
    found = sorted(candidates(document), key=lambda field: field.order)
    if len(found) > 1 and found[0].own_rank != CERTAIN:
        found = [field for field in found if not _is_aside(field, question)] or found
    if not found:
        return None
    best, *others = found
    if best.path == ("message",) and _is_envelope(document, best.text):
        return None
    rivals = [other for other in others if other.order == best.order or (best.is_number and best.rank != CERTAIN)]
    if any(rival.text != best.text for rival in rivals):
        raise unclear(document, [".".join(field.path) for field in (best, *rivals)])
    return best


def _is_aside(field: Found, question: str) -> bool:
    if field.path[-1] == "message" and is_acknowledgement(field.text):
        return True
    return field.text.strip() in ("", question.strip()) or bool(_STATUS.fullmatch(field.text))


def _is_envelope(document: Json, message: str) -> bool:
    """Whether `message` is a word on how the request went, and the answer belongs in another field."""
    others = {name: value for name, value in document.items() if name != "message"}
    if others.get("data") or any(_rank(name) in (CERTAIN, LIKELY) for name in others):
        return True
    return is_acknowledgement(message) and any(" " in text for _, text in _leaves(others, ""))


def read_document(document: Any, question: str = "") -> Reply:
    turn = Turn()
    if is_conversation(document) or role_of(document):
        replay(turn, document if isinstance(document, list) else [document])
        return turn.reply()
    whole = document
    if isinstance(document, list) and len(document) == 1 and isinstance(document[0], dict):
        document = document[0]
    if not isinstance(document, dict):
        if isinstance(at(document, 0), dict) or (text := as_text(document)) is None:
            raise unclear(whole)
        return Reply(text)
    if document == {"message": "Workflow was started"}:
        raise reported("the workflow was started, but not waited for. Have the webhook respond when it finishes.")
    layers = (document, *(value for name, value in document.items() if _rank(name) is not None))
    holder = next((layer for layer in layers if is_conversation(at(layer, "messages"))), None)
    found = _likeliest(document, question)
    if holder:
        turn = Turn(shows_calls=True)
        replay(turn, holder["messages"])
    if holder and not (found and found.text and found.own_rank <= LIKELY):
        add_details(turn, [document, holder])
        return turn.reply()
    if found is None and isinstance(last := at(document, "messages", -1), dict) and last.keys() == {"content"}:
        return read_document(last)
    if found is None:
        raise unclear(whole)
    containers = [at(document, *found.path[:depth]) for depth in range(len(found.path))]
    if role_of(containers[-1]):
        replay(turn, [containers.pop()])
    else:
        turn.restart(found.text)
    add_details(turn, containers)
    return turn.reply(ended=document.get("done") is not False, may_be_empty=True)


def add_details(turn: Turn, containers: Sequence[Any]) -> None:
    turn.cite(sources_in(*containers))
    turn.report(calls_in(*containers))
    for container in containers:
        turn.count(at(container, "usage"))
        turn.stop(first(container, *_STOP_FIELDS))


def unclear(document: Any, paths: Sequence[str] = ()) -> Unclear:
    """Shows the reply's shape without its values, and the places of its longest texts."""
    texts = sorted(_leaves(document, ""), key=lambda leaf: (" " not in leaf[1], -len(leaf[1])))
    tries = " or ".join(f"--answer-path '{path}'" for path in paths or list(dict(texts))[:2])
    problem = "found several answers" if paths else "found no answer text"
    remedy = f"try {quoted(tries)}" if tries else "say where it is with --answer-path"
    return Unclear(f"{problem} in the reply, whose shape is {quoted(_shape(document), 300)}; {remedy}")


def _leaves(value: Any, path: str) -> Iterator[tuple[str, str]]:
    if isinstance(value, dict):
        for name, inner in value.items():
            step = name if name.isascii() and name.isidentifier() else json.dumps(name, ensure_ascii=False)
            yield from _leaves(inner, f"{path}.{step}" if path else step)
    elif isinstance(value, list) and value:
        yield from _leaves(value[-1], f"{path}[-1]")
    elif isinstance(value, str) and value:
        yield path or "@", value


def _shape(value: Any, depth: int = 0) -> str:
    if isinstance(value, dict):
        fields = (f"{name}: {_shape(inner, depth + 1)}" for name, inner in list(value.items())[:20])
        return "{" + (", ".join(fields) if depth < 4 else "...") + "}"
    if isinstance(value, list):
        return f"[{_shape(value[-1], depth + 1)}]" if value else "[]"
    return {str: "text", bool: "boolean", type(None): "null"}.get(type(value), "number")
