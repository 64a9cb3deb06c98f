"""The `Fallbacks` service: finds the texts in the error handlers of Python and JavaScript source."""

from __future__ import annotations

import ast
import dataclasses
import itertools
import re
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from lladar_core import Reply

from .sources import NODE_SUFFIXES, text_of, tree_of

# Catching one of these is how an agent finds that it has no answer, or may give none. What it then says is its answer.
_NO_FAULT = re.compile(
    r"(Key|Index|Lookup|Value|ZeroDivision|Syntax|EOF|Import)Error|Stop\w*|Keyboard\w+|No[A-Z]\w+|(?!Model).*NotFound.*"
    r"|.*(Guardrail|Refus|Blocked|Moderation|Policy|Filter|Topic|Scope|Unknown|Unanswer|Invalid|Validation).*"
)
_SOUNDS_FAILED = re.compile(
    r"(?i)\b(error|failed|trouble|try again|unavailable|went wrong|technical|right now|at the moment"
    r"|(?:could ?n.t|unable to|can ?not) (?:reach|connect|process|call|load|generate))"
    r"|稍[後后]|[錯错][誤误]"
)
_JS_HANDLER = re.compile(r"\.catch\s*(?=\()|\bcatch\s*(?:\([^()]*\))?\s*(?=\{)")
_JS_TOKEN = re.compile(r"""//.*|/\*[\s\S]*?\*/|(["'])(?:\\.|(?!\1)[^\\\n])*+\1|`(?:\\.|[^\\`])*+`|[(){}]""")
_SHORTEST_PART = 20
_IS_FAILURE = re.compile(r"(?i)\b(?:(?:is|are|temporarily) unavailable|went wrong|technical|try again later)")
_GAVE_UP = re.compile(r"(?i)went wrong|try again later|temporarily unavailable|稍[後后]再[試试]")
_JS_RETURN = re.compile(r"[\s}]*return\s+(?=[\"'`])")


class _Text(NamedTuple):
    text: str
    place: str
    in_handler: bool


class HandlerTexts:
    def marker(self, files: Iterable[Path]) -> Callable[[Reply], Reply]:
        files = list(files)
        found = [*_in_python([file for file in files if file.suffix == ".py"])]
        found += [text for file in files if file.suffix in NODE_SUFFIXES for text in _in_javascript(file)]
        # What the agent also says, or tells its model to say, when nothing has failed may be a plain refusal.
        elsewhere = "\n".join(_plain(text) for text, _, in_handler in found if not in_handler)
        handled = {_plain(text): place for text, place, in_handler in found if in_handler}
        whole = {
            text: place
            for text, place in handled.items()
            if len(text) >= 6 and (" " in text or not text.isascii())
            if _SOUNDS_FAILED.search(text) or text not in elsewhere
        }
        # The exception's own text may follow, and a stream may have begun before it failed.
        starts = {re.split(r"\$?\{|%s", text)[0]: place for text, place in whole.items()}
        parts = {
            text: place for text, place in starts.items() if len(text) >= _SHORTEST_PART and _SOUNDS_FAILED.search(text)
        }

        def marked(reply: Reply) -> Reply:
            said = _plain(reply.text) if whole else ""
            at_an_end = (place for text, place in parts.items() if said.startswith(text) or said.endswith(text))
            if place := whole.get(said) or next(at_an_end, None):
                return dataclasses.replace(reply, failure=f"the reply is the text of an error handler ({place})")
            return reply

        return marked


def _plain(text: str) -> str:
    return " ".join(text.removeprefix("data:").split())


def _in_python(files: list[Path]) -> Iterator[_Text]:
    nodes = [(file, node) for file in files for node in ast.walk(tree_of(file))]
    handlers = [handler for _, node in nodes for handler in (*_handlers(node), *_last_resorts(node))]
    inside = {part for handler in handlers for part in ast.walk(handler)}
    uses = [(_name(node), node in inside) for _, node in nodes if isinstance(getattr(node, "ctx", None), ast.Load)]
    used = {name for name, in_handler in uses if in_handler}
    only_there = used - {name for name, in_handler in uses if not in_handler}
    for _, node in nodes:  # A handler may take its text from a constant, or from a helper of its own.
        if isinstance(node, ast.Assign | ast.AnnAssign) and node.value:
            name = _name(node.targets[0] if isinstance(node, ast.Assign) else node.target)
            texts = _texts(node.value)
            failing = name in used and name.isupper() and len(texts) == 1 and _SOUNDS_FAILED.search(str(texts[0].value))
            inside.update(texts if failing or (name in only_there and not isinstance(node.value, ast.Dict)) else ())
        elif isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef) and node.name in only_there:
            texts = [text for part in ast.walk(node) if isinstance(part, ast.Return) for text in _texts(part)]
            inside.update(text for text in texts if len(texts) == 1 or _SOUNDS_FAILED.search(str(text.value)))
    keys = {(_name(n.value), ast.unparse(n.slice)) for n in inside if isinstance(n, ast.Subscript)}
    for _, node in nodes:
        if isinstance(node, ast.ExceptHandler):  # Whatever it caught, these words say that it failed.
            inside.update(text for text in _texts(node) if _IS_FAILURE.search(str(text.value)))
        elif isinstance(node, ast.Assign) and isinstance(table := node.value, ast.Dict):
            entries = zip(table.keys, table.values, strict=True)
            inside.update(text for key, text in entries if key and (_name(node.targets[0]), ast.unparse(key)) in keys)
    for file, node in nodes:
        if isinstance(node, ast.Constant) and isinstance(node.value, str):
            yield _Text(node.value, f"{file.name}, line {node.lineno}", node in inside)


def _handlers(node: ast.AST) -> Iterator[ast.AST]:
    if isinstance(node, ast.Try | ast.TryStar):
        acts = any(isinstance(part, ast.Call | ast.Raise) for line in node.body for part in ast.walk(line))
        for handler in node.handlers if acts else ():
            kinds = handler.type.elts if isinstance(handler.type, ast.Tuple) else [handler.type]
            if not all(_NO_FAULT.fullmatch(_name(kind)) for kind in kinds):
                yield handler
    elif isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef):
        for call in (decorator for decorator in node.decorator_list if isinstance(decorator, ast.Call)):
            registers = _name(call.func) in ("errorhandler", "exception_handler")
            if registers and not any(_NO_FAULT.fullmatch(_name(kind)) for kind in call.args):
                yield node


def _last_resorts(node: ast.AST) -> Iterator[ast.Return]:
    """What is returned just after a `try` that would have returned an answer, or after a loop that retries one."""
    block = getattr(node, "body", None)
    for before, after in itertools.pairwise([*block, None] if isinstance(block, list) else ()):
        lines: list[ast.stmt | None] = [before]
        repeats = True
        if isinstance(before, ast.For | ast.While):
            lines, after = [*before.body], next(iter(before.orelse), after)
            repeats = isinstance(before, ast.While) or _name(getattr(before.iter, "func", None)) == "range"
        if not isinstance(after, ast.Return):
            continue
        for attempt in (line for line in lines if isinstance(line, ast.Try) and any(_handlers(line))):
            only_on_failure = repeats and isinstance((attempt.orelse or attempt.body)[-1], ast.Return)
            if only_on_failure or any(_GAVE_UP.search(str(text.value)) for text in _texts(after)):
                yield after


def _name(node: ast.AST | None) -> str:
    return node.attr if isinstance(node, ast.Attribute) else node.id if isinstance(node, ast.Name) else ""


def _texts(node: ast.AST) -> list[ast.Constant]:
    return [part for part in ast.walk(node) if isinstance(part, ast.Constant) and " " in str(part.value)]


def _in_javascript(file: Path) -> Iterator[_Text]:
    source = text_of(file)
    spans = [(start.end(), _closing(source, start.end())) for start in _JS_HANDLER.finditer(source)]
    handlers = " ".join(source[start:end] for start, end in spans)
    just_after = {found.end() for _, end in spans if (found := _JS_RETURN.match(source, end))}
    line, counted = 1, 0
    for token in (token for token in _JS_TOKEN.finditer(source) if token[0][0] in "\"'`"):
        line, counted = line + source.count("\n", counted, token.start()), token.start()
        constant = re.search(r"\bconst (\w+)\s*=\s*\Z", source[max(token.start() - 80, 0) : token.start()])
        uses = [len(re.findall(rf"\b{constant[1]}\b", text)) for text in (handlers, source)] if constant else [0, 0]
        inside = 0 < uses[0] == uses[1] - 1 or any(start < token.start() < end for start, end in spans)
        inside = inside or (token.start() in just_after and bool(_GAVE_UP.search(token[0])))
        text = re.sub(r"\\(.)", lambda escape: " " if escape[1] in "nt" else escape[1], token[0][1:-1])
        yield _Text(text, f"{file.name}, line {line}", inside)


def _closing(source: str, opening: int) -> int:
    depth = 0
    for token in _JS_TOKEN.finditer(source, opening):
        depth += (token[0] in "({") - (token[0] in ")}")
        if not depth:
            return token.end()
    return opening
