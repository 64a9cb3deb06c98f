"""What a Python request handler takes: by its parameters, as in FastAPI, or out of the request by name."""

from __future__ import annotations

import ast
import re
from collections.abc import Iterator, Mapping

from .modules import Function, Module, Modules, code_of, is_required, keyword, last_name, literal, parameters, target_of
from .names import Field

_PLACES = {"json": "body", "get_json": "body", "data": "body", "body": "body", "get_data": "body", "form": "form"}
_PLACES |= {"values": "form", "args": "query", "query_params": "query", "POST": "form", "GET": "query"}
_MARKERS = {"Form": "form", "Body": "body", "Query": "query"}
_INJECTED = re.compile(r"\b(Depends|Security|Header|Cookie|File|UploadFile|Request|Response|BackgroundTasks)\b")
_NO_PLAIN_VALUE = re.compile(r"(?i)dict|Dep\b|^(?!.*\b[a-z]+\b).")


def declared_fields(modules: Modules, module: Module, handler: Function) -> Iterator[Field]:
    """What FastAPI makes of a handler's parameters."""
    bodies: list[Field] = []
    embedded = False
    for argument, default in parameters(handler):
        annotation = code_of(argument.annotation) if argument.annotation else ""
        written = f"{annotation} {code_of(default) if default else ''}"
        marker = next((place for name, place in _MARKERS.items() if f"{name}(" in written), None)
        inner = _model_fields(modules, module, argument.annotation, marker or "body")
        if code_of(argument) == "request":  # With no annotation, it is aiohttp's or Starlette's own object.
            continue
        if _INJECTED.search(written) or (not inner and _NO_PLAIN_VALUE.search(annotation)):
            continue
        usual = (default and modules.text_of(module, default)) or _first_choice(modules, module, annotation)
        place = marker or ("body" if inner else "query")
        field = Field(argument.arg, place, is_required(default), annotation, None if inner else usual, inner)
        embedded |= "embed=True" in written
        if field.place == "body":
            bodies.append(field)
        else:
            yield from inner or [field]
    yield from bodies if embedded or len(bodies) != 1 else bodies[0].inner


def _model_fields(
    modules: Modules, module: Module, annotation: ast.AST | None, place: str, depth: int = 0
) -> tuple[Field, ...]:
    """The fields of the pydantic model that an annotation names, if it names one."""
    named = (node for node in ast.walk(annotation or ast.Pass()) if isinstance(node, ast.Name | ast.Attribute))
    for home, model in (modules.definition(module, code_of(node)) for node in named if depth < 3):
        if isinstance(model, ast.ClassDef):
            fields = [field for base in model.bases for field in _model_fields(modules, home, base, place, depth + 1)]
            for line in model.body:
                if isinstance(line, ast.AnnAssign):
                    kind = code_of(line.annotation)
                    alias = literal(keyword(line.value, "alias")) if isinstance(line.value, ast.Call) else None
                    choice = _first_choice(modules, home, kind)
                    inner = _model_fields(modules, home, line.annotation, place, depth + 1)
                    inner = () if re.search(r"(?i)list|sequence", kind) else inner
                    name = alias or code_of(line.target)
                    fields.append(Field(name, place, is_required(line.value), kind, choice, inner))
            return tuple(fields)
    return ()


def _first_choice(modules: Modules, module: Module, annotation: str) -> str | None:
    """Of a `Literal` or an `Enum`."""
    named = modules.definition(module, annotation)[1]
    members = named.body if isinstance(named, ast.ClassDef) else []
    values = (literal(member.value) for member in members if isinstance(member, ast.Assign))
    return next(iter(re.findall(r"Literal\['(.*?)'", annotation)), None) or next(values, None)


def read_fields(
    modules: Modules, module: Module, handler: Function, lent: Mapping[str, str] = {}, depth: int = 0
) -> Iterator[Field]:
    """What a handler takes out of the request by name, itself or in a helper that it calls."""
    types = {given.arg: code_of(given.annotation) for given, _ in parameters(handler) if given.annotation}
    holders = {name: "body" for name, kind in types.items() if "dict" in kind.lower() and not depth} | dict(lent)
    requests = {"request", *(name for name, kind in types.items() if kind.endswith("Request"))}

    def place_of(node: ast.AST) -> str | None:
        for part in ast.walk(node):
            if isinstance(part, ast.Attribute) and last_name(part.value) in requests and part.attr in _PLACES:
                return _PLACES[part.attr]
            if isinstance(part, ast.Name) and part.id in holders:
                return holders[part.id]
            # http.server has the body in a stream, which a method of the handler often reads.
            if isinstance(part, ast.Attribute) and re.fullmatch(r"self\.(rfile|\w*(json|body))", code_of(part)):
                return "body"
        return None

    def key_of(node: ast.AST) -> tuple[ast.expr, str] | None:
        if isinstance(node, ast.Subscript) and (key := literal(node.slice)):
            return node.value, key
        if isinstance(node, ast.Call) and isinstance(node.func, ast.Attribute) and node.func.attr in ("get", "pop"):
            return (node.func.value, key) if node.args and (key := literal(node.args[0])) else None
        return None

    def is_whole(node: ast.AST) -> bool:
        return all(last_name(read[0]) == "headers" for read in filter(None, map(key_of, ast.walk(node))))

    located = (node for node in ast.walk(handler) if isinstance(node, ast.stmt | ast.expr))
    for node in sorted(located, key=lambda node: (node.lineno, node.col_offset)):
        if isinstance(node, ast.Assign | ast.AnnAssign) and node.value and is_whole(node.value):
            if place := place_of(node.value):
                holders[target_of(node)] = place
        elif (read := key_of(node)) and is_whole(read[0]) and (place := place_of(read[0])):
            yield Field(read[1], place, isinstance(node, ast.Subscript))
        elif isinstance(node, ast.Call):
            if is_whole(node) and (place := place_of(node)):  # ChatRequest(**data), ChatRequest.model_validate(data)
                yield from _model_fields(modules, module, node.func, place)
            home, helper = modules.definition(module, code_of(node.func))
            if isinstance(helper, Function) and depth < 2:
                passed = zip(parameters(helper), node.args, strict=False)
                lent = {name.arg: at for (name, _), value in passed if is_whole(value) and (at := place_of(value))}
                yield from read_fields(modules, home, helper, lent, depth + 1)
