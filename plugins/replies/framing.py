"""The one stream parser: splits a body into events. The body decides, since servers label these in any way."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator
from itertools import islice
from typing import Any

from lladar_core.services.replies import Body, CutShort, Event, Framing, Unanswered

from .failures import quoted
from .objects import MAX_DEPTH, MAX_EVENTS

END = Event("done", None)
"""Stands for a mark such as `[DONE]`."""
_LINE_END = re.compile(r"\r\n|\r|\n")
_END_MARK = re.compile(r"\s*(\[(DONE|END|EOF|EOS|STREAM_END)\]|<(END|EOS|DONE)>|__(END|DONE)__)\s*", re.IGNORECASE)
_FIRST_FIELD = re.compile(r"(?:(?::|id:|retry:|message:?(?=[\r\n])).*+\s++)*+(data|event):")
_ANY_FIELD = re.compile(r"^(data|event|id|retry|message(?=:$)|):", re.MULTILINE)
_NUMBERED = re.compile(r'[0-9a-k]:["{\[]')
_OBJECT = re.compile(r'\{\s*["}]|\[\s*\{\s*"')
_SPACE = re.compile(r"[\s\x1e]*")
_DECODER = json.JSONDecoder(strict=False, parse_constant=lambda _: None)
_TOO_DEEP = f"the reply is nested more than {MAX_DEPTH} levels deep"


def split(text: str, content_type: str = "", framing: Framing | None = None) -> Body:
    start = text.lstrip()
    if framing in ("events", "quoted events") or (framing is None and _is_event_stream(start, content_type)):
        return _server_sent(text, framing)
    if framing == "numbered lines" or (framing is None and _NUMBERED.match(start)):
        lines = (line.partition(":") for line in _limited(filter(None, _LINE_END.split(start))))
        return Body("numbered lines", [Event(code, _whole(data)[0].data) for code, _, data in lines])
    if framing == "json" or (framing is None and _is_json(start, content_type)):
        return Body("json", _whole(start))
    is_markup = content_type.startswith("text/html") and re.search(r"(?i)</\w+>|<br|\A<(!doctype|html)", start)
    return Body(framing or ("html" if is_markup else "text"), [Event("", text)])


def _is_event_stream(start: str, content_type: str) -> bool:
    if start.startswith(("{", "[")):
        return False
    return bool(_FIRST_FIELD.match(start) or (content_type.startswith("text/event-s") and _ANY_FIELD.search(start)))


def _is_json(start: str, content_type: str) -> bool:
    if _OBJECT.match(start):
        return True
    # Many agents send bare text under the name of JSON, and a text may begin with a quotation or a bracket.
    if "json" in content_type:
        return start.startswith("{") or (start.startswith(("[", '"', "null")) and len(_documents(start)) > 0)
    return start.startswith(('["', "[[")) and len(_documents(start)) > 0


def _documents(text: str) -> list[Event]:
    """The JSON values that follow one another in a text, or none if anything else is there."""
    found: list[Event] = []
    text, position = text.strip(), 0
    try:
        while position < len(text):
            document, end = _DECODER.raw_decode(text, position)
            if text.count("[", position, end) + text.count("{", position, end) > MAX_DEPTH:
                _require_shallow(document)
            found.append(Event("", document))
            _require_few(len(found))
            position = _SPACE.match(text, end).end()  # type: ignore[union-attr]
    except RecursionError:
        raise Unanswered(_TOO_DEEP) from None
    except ValueError:
        return [*found, END] if found and _END_MARK.fullmatch(text, position) else []
    return found


def _whole(text: str) -> list[Event]:
    if not (documents := _documents(text)):
        raise CutShort(f"the reply is not JSON, or was cut off: {quoted(text, 80)!r}")
    return documents


def _require_shallow(document: Any) -> None:
    level = [document]
    for _ in range(MAX_DEPTH + 1):
        if not (containers := [node for node in level if type(node) in (dict, list)]):
            return
        level = [child for node in containers for child in (node.values() if isinstance(node, dict) else node)]
    raise Unanswered(_TOO_DEEP)


def _require_few(count: int) -> None:
    if count > MAX_EVENTS:
        raise Unanswered(f"the stream is over the limit of {MAX_EVENTS:,} events")


def _limited(events: Iterator[Any]) -> list[Any]:
    kept = list(islice(events, MAX_EVENTS + 1))
    _require_few(len(kept))
    return kept


def _server_sent(text: str, framing: Framing | None) -> Body:
    lines = _LINE_END.split(text)
    written = _limited(_fields(lines))
    raw = [
        (name, data, _documents(data) if data.lstrip().startswith(("{", "[", '"')) else []) for name, data in written
    ]
    last = raw[-1][1] if raw and not (raw[-1][2] or _END_MARK.fullmatch(raw[-1][1])) else ""
    if _OBJECT.match(last) or (lines[-1].startswith("data:") and last.strip()):
        raise CutShort("the stream was cut off in the middle of an event")
    # A piece of bare text may look like JSON, as `[1]` and `"so"` do: those are decoded only where all are JSON.
    bare = {name for name, data, documents in raw if data.strip() and not documents and not _END_MARK.fullmatch(data)}
    events, is_quoted = list[Event](), False
    for name, data, documents in raw:
        values = [document.data for document in documents if document is not END]
        if _END_MARK.fullmatch(data):
            events.append(END)
        elif values and all(isinstance(value, dict) and (value or name not in bare) for value in values):
            events += [END if document is END else Event(name, document.data) for document in documents]
        elif values and framing != "events" and name not in bare:
            events += [Event(name, value) for value in values]
            is_quoted = True
        else:
            events.append(Event(name, data))
    return Body(framing or ("quoted events" if is_quoted else "events"), events)


def _fields(lines: list[str]) -> Iterator[tuple[str, str]]:
    """The name and the data of each event."""
    written = (line[5:] for line in lines if line.startswith("data:"))
    # Some servers put no space after the colon, and there a leading space belongs to the text.
    padding = " " if all(data[0] == " " for data in written if data and not _END_MARK.fullmatch(data)) else ""
    name, data, text_name = "", list[str](), None
    for line in [*lines, ""]:
        field, _, value = line.partition(":")
        if field == "data":
            data.append(value.removeprefix(padding))
        elif field == "event":
            name = "" if value.strip() == "message" else value.strip()
        elif not line:
            if data or name:
                yield name, "\n".join(data)
                text_name = name if data and not data[0].startswith("{") else None
            name, data = "", []
        elif field in ("", "id", "retry", "message") or (data and data[0].startswith("{") and data[0].endswith("}")):
            continue
        # A server that does not escape its line breaks leaves the rest of a text, or an error, with no field.
        elif data or line.startswith("{"):
            data.append(line)
        elif text_name is not None:
            name, data = text_name, [f"\n\n{line}"]
