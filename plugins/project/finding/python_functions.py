"""Python functions and methods that evidently answer a question."""

from __future__ import annotations

import ast
import re
from collections.abc import Iterator
from pathlib import PurePosixPath

from ..adapter import QUESTION, Adapter
from .modules import Function, Module, Modules, called_names, code_of, is_required, last_name, parameters, relative
from .names import EVIDENT, POSSIBLE, UNLIKELY, Candidate, Field, fill, is_destructive, is_other_work, words

# Importing such a file would open a window or serve a page.
_PAGE = re.compile(r"^(import|from) (streamlit|chainlit|tkinter)|^\S.*\.launch\(", re.MULTILINE)
_EVIDENT_NAME = re.compile(
    r"a?(ask|answer|chat|chatbot|respond|reply|converse|talk)(?!\w*_(prompt|history|messages|template))(_\w+)?"
    r"|(get|generate|bot|chatbot)_(\w+_)?(answer|reply|response)|(?!(is|has|check|extract|score)_)[a-z]+_(answer|chat)"
)
_POSSIBLE_NAME = re.compile(
    r"((run|handle|process|send|call|query|invoke|get|stream|generate)_)?(user_)?"
    r"(query|question|message|input|agent|bot|chatbot|assistant|rag|llm|run|invoke|predict|generate|completion|response)"
)
_REGISTERED = {"get", "post", "route", "command", "tool"}
_ANSWER = {"answer", "response", "reply"}
_BESIDE_ANSWER = {"context", "source", "sources", "question", "query", "prompt", "intent", "tag", "status", "id"}


def python_functions(modules: Modules) -> Iterator[Candidate]:
    for module in modules.all:
        if _PAGE.search(module.text) or is_other_work(PurePosixPath(module.file).stem):
            continue
        answering = [(name, node, values) for name, node in _callables(module) if (values := _arguments(node))]
        # What an evident function calls is a step of the workflow, and not its door.
        callers = (node for _, node, _ in answering if _likelihood(node) == EVIDENT)
        steps = {name for node in callers for name in called_names(node) if name != node.name}
        for name, function, arguments in answering:
            if function.name not in steps:
                folder = modules.folder(module.file)
                reference = f"{relative(module.file, folder)}:{name}"
                adapter = Adapter(reference, "function", folder, function=reference, arguments=arguments)
                adapter = adapter.but(answer_path=_place(function), evidence=(module.cite(function),))
                yield Candidate([adapter], _likelihood(function))


def _likelihood(function: Function) -> int:
    """Stricter than for a route: a project has many helpers with names like `trim_chat_messages`."""
    name = "_".join(words(function.name))
    return EVIDENT if _EVIDENT_NAME.fullmatch(name) else POSSIBLE if _POSSIBLE_NAME.fullmatch(name) else UNLIKELY


def _callables(module: Module) -> Iterator[tuple[str, Function]]:
    for node in module.tree.body:
        if isinstance(node, Function):
            yield node.name, node
        elif isinstance(node, ast.ClassDef) and not node.name.startswith("_") and (made := _instance(module, node)):
            yield from ((f"{made}.{method.name}", method) for method in node.body if isinstance(method, Function))


def _instance(module: Module, owner: ast.ClassDef) -> str | None:
    """A new object if the class needs no arguments, or else the one that the module makes."""
    constructor = next((node for node in owner.body if isinstance(node, Function) and node.name == "__init__"), None)
    if constructor is None or all(default for _, default in parameters(constructor)):
        return f"{owner.name}()"
    return next((name for name, value in module.globals.items() if last_name(value) == owner.name), None)


def _arguments(function: Function) -> dict[str, object] | None:
    if function.name.startswith("_") or _REGISTERED.intersection(map(last_name, function.decorator_list)):
        return None
    if not _likelihood(function) or is_other_work(function.name) or is_destructive("", code_of(function)):
        return None
    fields = [
        Field(given.arg, "body", is_required(default), code_of(given.annotation) if given.annotation else "")
        for given, default in parameters(function)
    ]
    if any(field.name == "request" for field in fields):  # A web handler.
        return None
    values = fill(fields, evident=_likelihood(function) == EVIDENT) or {}
    # A made-up value would do for a request, which the service checks, but not for a client or an index.
    usable = QUESTION in values.values() or len(values) == 1
    usable = usable and all(str(value).startswith("{{") for value in values.values())
    return {field.name: value for field, value in values.items()} if usable else None


def _place(function: Function) -> str | None:
    """In `return context, answer`, the first text is not the answer."""
    last = function.body[-1]
    parts = last.value.elts if isinstance(last, ast.Return) and isinstance(last.value, ast.Tuple) else []
    names = [{*words(code_of(part.func if isinstance(part, ast.Call) else part))} for part in parts]
    if not names or not names[0] & _BESIDE_ANSWER or names[0] & _ANSWER:
        return None
    others = [index for index, name in enumerate(names) if name & _ANSWER or not name & _BESIDE_ANSWER]
    return str(min(others, key=lambda index: not names[index] & _ANSWER)) if others else None
