"""Sources, tool calls and token counts, under the many names that servers give their fields."""

from __future__ import annotations

import dataclasses
import json
import re
from collections.abc import Iterator, Sequence
from typing import Any

from lladar_core import Json, Retrieved, ToolCall

from .failures import is_tool_failure
from .fields import at, first, parsed, snake, text_of

_TEXT = ("text", "page_content", "content", "cited_text", "snippet", "excerpt", "chunk", "chunk_text", "passage")
_MORE_TEXT = ("content_with_weight", "quote", "body", "document", "preview")
_ID = ("id", "chunk_id", "segment_id", "node_id", "file_id", "source_id", "document_id", "doc_id")
_TITLE = ("title", "document_name", "document_title", "filename", "file_name", "name")
_URI = ("uri", "url", "link", "source", "filepath", "file_path", "path", "file")
_SOURCES = re.compile(
    r"sources|source_(documents|docs|nodes|chunks)|citations|references?|documents|docs|contexts?|chunks|passages"
    r"|(retriev\w+|relevant|context)_(documents|docs|chunks|contexts?|passages|resources)|retrieved|search_results"
)
_CALLS = re.compile(r"(tool|function)_(calls|invocations)|used_tools|tools_(used|called)|intermediate_steps")


def sources_of(value: Any) -> list[Retrieved]:
    if isinstance(value, dict) and (inner := first(value, "chunks", "nodes", "documents", "data_points")):
        return sources_of(inner["text"] if isinstance(at(inner, "text"), list) else inner)
    members = value if isinstance(value, list) else [value]
    return [source for member in members for source in _sources(member) if source != Retrieved()]


def _sources(member: Any) -> Iterator[Retrieved]:
    if isinstance(member, str) and member:
        yield Retrieved(uri=member) if re.fullmatch(r"https?://\S+", member) else Retrieved(member)
    elif isinstance(member, list):
        yield from sources_of(member)
    elif isinstance(at(member, "document"), list):  # Open WebUI groups the passages of each file.
        for position, text in enumerate(member["document"]):
            yield _source({"text": text, "metadata": at(member, "metadata", position), "source": member.get("source")})
    elif isinstance(member, dict):
        yield _source(member)


def _source(member: Json) -> Retrieved:
    wrapped = ("metadata", "meta", "node", "document", "kwargs", "url_citation", "web", "retrievedContext", "source")
    layers = [member, *(member[name] for name in wrapped if isinstance(member.get(name), dict))]
    layers += [layer["metadata"] for layer in layers[1:] if isinstance(layer.get("metadata"), dict)]
    layers = [{snake(name): value for name, value in layer.items()} for layer in layers]

    def field(names: Sequence[str], *kinds: type) -> Any:
        values = (layer.get(name) for layer in layers for name in names)
        return next((value for value in values if type(value) in kinds and value != ""), None)

    identity, score = field(_ID, str, int), field(("score", "similarity", "relevance_score"), float, int)
    text = field(_TEXT + _MORE_TEXT, str) or text_of(member.get("content"))
    return Retrieved(text, None if identity is None else str(identity), field(_TITLE, str), field(_URI, str), score)


def documents_in(result: Any) -> list[Retrieved]:
    """A tool's result is a source only where it is plainly a list of retrieved documents."""
    members = result if isinstance(result, list) else ()
    return sources_of([m for m in members if first(at(m, "kwargs") or m, "page_content", "pageContent") is not None])


def calls_of(value: Any) -> list[ToolCall]:
    return [call for member in (value if isinstance(value, list) else [value]) if (call := call_of(member))]


def call_of(member: Any) -> ToolCall | None:
    if isinstance(member, list) and len(member) == 2:  # LangChain's pair of an action and its observation
        member = {"action": member[0], "observation": member[1]}
    if not isinstance(member, dict):
        return ToolCall(member) if member and isinstance(member, str) else None
    inner: Json = next(
        (member[name] for name in ("function", "action", "custom") if isinstance(member.get(name), dict)), {}
    )
    fields = {snake(name): value for name, value in (member | inner).items()}
    if not isinstance(name := first(fields, "tool_name", "name", "tool", "function"), str):
        return None
    arguments = first(fields, "arguments", "args", "tool_input", "tool_kwargs", "tool_args", "input", "parameters")
    result = first(fields, "result", "tool_output", "output", "observation", "response")
    failed = fields.get("is_error") or fields.get("status") in ("error", "failed") or fields.get("success") is False
    return finished(ToolCall(name, parsed(arguments)), result, fields.get("error") or failed)


def finished(call: ToolCall, result: Any, error: Any = None) -> ToolCall:
    """`error` is a message, or true where the result is one."""
    is_parts = isinstance(result, list) and all(at(part, "type") == "text" for part in result)
    result = (is_parts and text_of(result)) or result
    if not (error := error or is_tool_failure(result)):
        return dataclasses.replace(call, result=result, error=None)
    cause = (result or "failed") if error is True else error
    return dataclasses.replace(
        call, result=None, error=cause if isinstance(cause, str) else json.dumps(cause, ensure_ascii=False)
    )


def sources_in(*containers: Any) -> list[Retrieved] | None:
    """From the fields that are named for them. Passages are worth more than a list of their names."""
    found = [
        sources
        for value in _named(_SOURCES, containers)
        if (sources := sources_of(value if not isinstance(value, dict) else _listed(value))) or value == []
    ]
    return max(found, key=lambda sources: sum(len(s.text or "") + 1 for s in sources), default=None)


def _listed(value: Json) -> Json | None:
    """An object under a name such as `context` may be anything, unless it holds a list."""
    return value if first(value, "chunks", "nodes", "documents", "data_points") else None


def calls_in(*containers: Any) -> list[ToolCall] | None:
    return next((calls_of(value) for value in _named(_CALLS, containers) if isinstance(value, list)), None)


def _named(names: re.Pattern[str], containers: Sequence[Any]) -> Iterator[Any]:
    for container in containers:
        for layer in (container, at(container, "metadata")):
            if isinstance(layer, dict):
                yield from (
                    value for name, value in layer.items() if value is not None and names.fullmatch(snake(name))
                )


def usage_of(counts: Any) -> dict[str, int] | None:
    spent = first(counts, "prompt_tokens", "input_tokens", "promptTokens", "promptTokenCount", "prompt_eval_count")
    made = first(counts, "completion_tokens", "output_tokens", "completionTokens", "candidatesTokenCount", "eval_count")
    return {"input_tokens": spent, "output_tokens": made} if type(spent) is int and type(made) is int else None
