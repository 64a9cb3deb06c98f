"""Reads a stream of no known dialect: tells the answer's pieces from the events around them, and joins them."""

from __future__ import annotations

import re
from collections.abc import Sequence
from itertools import pairwise
from typing import Any

from lladar_core import Json, Reply
from lladar_core.services.replies import Body, Event

from .details import call_of, sources_in
from .documents import LIKELY, Found, add_details, as_text, candidates, is_acknowledgement, unclear
from .failures import looks_failed
from .fields import at, first, kind, parsed, snake
from .framing import END
from .messages import role_of
from .turn import Turn

_SOURCES = re.compile(r"(\w+_)?(sources?|citations?|references?|documents|docs|context|retrieval)(_\w+)?")
_TOOL = re.compile(r"(\w+_)?(tools?|function)(_\w+)?")
_ASIDE = re.compile(
    r"(\w+_)?(status|progress|meta(data)?|think\w*|thoughts?|reason\w*|ping|heartbeat|keep_?alive|usage|debug|logs?"
    r"|suggest\w+|follow_?ups?|related|title|session|user|human|steps?|plan|info|warning|search\w*)(_\w+)?|start"
)
_PIECE = re.compile(r"(\w+_)?(tokens?|delta|chunk|stream(ing)?|partial)(_\w+)?")
_NEUTRAL = re.compile(r"|message|text|content|data|assistant|ai|bot|answer|response|reply|output|success|ok")
_ENDING = re.compile(r"(\w+_)?(done|end|final|finish(ed)?|completed?|stop|close|result)(_(answer|response|message))?")

Group = tuple[str, tuple[str, ...]]
"""A kind of event, and the field of it that has text."""


def kind_of(event: Event) -> str:
    status = at(event.data, "status")
    return snake(kind(event.data) or event.name or (status if isinstance(status, str) else ""))


def is_aside(name: str) -> bool:
    return any(names.fullmatch(snake(name)) for names in (_ASIDE, _SOURCES, _TOOL))


def is_end(event: Event) -> bool:
    choices = at(event.data, "choices", 0, "finish_reason")
    is_flagged = any(at(event.data, name) is True for name in ("done", "finished", "final", "is_final"))
    return bool(is_flagged or choices or _ENDING.fullmatch(kind_of(event)) or _ENDING.fullmatch(snake(event.name)))


def joined(pieces: Sequence[str]) -> str:
    """Streams send deltas, ever longer snapshots, or deltas and then the whole text."""
    *earlier, last = pieces = [piece for piece in pieces if piece] or [""]
    # Short pieces repeat by chance, as in "1", "1" and "1", "10".
    is_telling = len(last) > 8 or (len(set(pieces)) > 2 and len(last) > 2)
    are_growing = is_telling and all(after.startswith(before) for before, after in pairwise(pieces))
    return last if are_growing or (len(earlier) > 1 and "".join(earlier).strip() == last.strip()) else "".join(pieces)


def read_stream(body: Body) -> Reply:
    turn = Turn()
    groups: dict[Group, list[Found]] = {}
    for event in body.events:
        name, data = kind_of(event), event.data
        label = f"{name}_{snake(event.name)}".strip("_")
        if _TOOL.fullmatch(label):
            if _add_call(turn, name, parsed(data)):
                groups.clear()
        elif _SOURCES.fullmatch(label) and not _PIECE.fullmatch(name):
            turn.cite(sources_in(data) or first(data, "data", "content", "items", "value") or parsed(data))
        elif event is not END:
            add_details(turn, [data, at(data, "data"), at(data, "delta"), at(data, "details")])
            is_other = at(data, "thought") is True or role_of(data) not in (None, "assistant")
            if not (is_other or is_aside(name) or is_aside(event.name)) and (found := _text_in(name, data)):
                groups.setdefault((name, found.path), []).append(found)
    if groups:
        reason = turn.stop_reason
        turn.restart(_answer(turn, groups, body))
        turn.stop(reason)
    elif not turn.so_far().tool_calls:
        raise unclear(max(body.objects, key=lambda event: len(str(event)), default=None))
    return turn.reply(ended=END in body.events or at(body.objects, -1, "done") is not False)


def _text_in(name: str, data: Any) -> Found | None:
    if isinstance(data, dict):
        return min((found for found in candidates(data) if found.text), key=lambda found: found.order, default=None)
    is_mark = name in ("done", "end", "close") or not (text := as_text(data))
    return None if is_mark else Found(LIKELY + 1, LIKELY + 1, (), str(text))


def _answer(turn: Turn, groups: dict[Group, list[Found]], body: Body) -> str:
    def standing(group: Group) -> int:
        name, path = group
        if _ENDING.fullmatch(name):
            return 3
        if _PIECE.fullmatch(name) or (_NEUTRAL.fullmatch(name) and any(map(_PIECE.fullmatch, path))):
            return 0
        return 1 if _NEUTRAL.fullmatch(name) else 2 if len(groups[group]) > 1 else 4

    main = min(groups, key=lambda group: (standing(group), -len(groups[group])))
    pieces = [found.text for found in groups[main]]
    if len(pieces) > 1 and " " in pieces[-1].strip() and looks_failed(pieces[-1]):
        raise turn.failed(pieces[-1])
    answer = joined(pieces)
    doubts = [main] if standing(main) == 4 or (standing(main) == 3 and is_acknowledgement(answer)) else []
    for group, founds in groups.items():
        text = joined([found.text for found in founds])
        if group == main or standing(group) == 4 or is_acknowledgement(text):
            continue
        is_named = founds[-1].rank <= LIKELY or re.search("answer|final", group[0])
        repeats = len(text) >= len(answer.strip()) and answer.strip()[:20] in text
        if repeats or (is_named and len(founds) == 1 and (group[1] != main[1] or "final" in group[0])):
            answer = text
        elif standing(group) == standing(main) or (standing(group) == 3 and group[1] == main[1]):
            doubts += [main, group]
    if doubts:
        raise unclear(body.objects[-1] if body.objects else answer, [_path(*group) for group in dict.fromkeys(doubts)])
    return answer


def _path(name: str, path: tuple[str, ...]) -> str:
    field = ".".join(path) or "@"
    return f'type == `"{name}"` && {field} || `null`' if name and path else field


def _add_call(turn: Turn, name: str, data: Any) -> bool:
    """Whether the event begins a call. An event about one has its id, or else its name."""
    fields: Json = data if isinstance(data, dict) else {"name": data}
    inner = first(fields, "data", "content", "tool_call", "tool")
    fields = fields | inner if isinstance(inner, dict) and call_of(inner) else fields
    call, identity = call_of(fields), first(fields, "tool_call_id", "toolCallId", "call_id", "id")
    is_outcome = re.search("result|output|end|response|complete|done|error", name)
    key = str(identity) if identity else (is_outcome and turn.waiting(call and call.name)) or object()
    if call:
        turn.call(key, call.name, call.arguments)
        turn.result(key, call.result, call.error)
        turn.cite(sources_in(fields))
    if is_outcome:
        turn.result(key, first(fields, "result", "output", "content", "data"), fields.get("error") or "error" in name)
    return bool(call and not is_outcome and call.result is None)
