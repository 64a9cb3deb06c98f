"""Python services that have no router object: Django sites, and servers built on `http.server`."""

from __future__ import annotations

import ast
import re
from collections.abc import Iterator

from ..adapter import PYTHON, Adapter
from .modules import Function, Module, Modules, code_of, last_name, literal, relative
from .python_fields import read_fields
from .python_services import PythonService
from .routes import Route, credential_headers, joined

# Django asks only that the cookie and the header agree.
_CSRF = {"Cookie": "csrftoken=${CSRF_TOKEN}", "X-CSRFToken": "${CSRF_TOKEN}"}


def django_sites(modules: Modules) -> Iterator[PythonService]:
    for manage in (module for module in modules.all if "execute_from_command_line" in module.imports):
        named = (literal(module.globals.get("ROOT_URLCONF")) for module in modules.all)
        if urls := modules.named(next(filter(None, named), ""), manage.file):
            found = list(_django_routes(modules, urls, ""))
            reached = [module for home, _ in found for module in modules.reach(home)]
            start = _start(modules, manage, "runserver", "127.0.0.1:{{port}}", "--noreload")
            yield PythonService([route for _, route in found], [start], [manage, *reached])


def _django_routes(modules: Modules, urls: Module, prefix: str, depth: int = 0) -> Iterator[tuple[Module, Route]]:
    for call in (call for call in urls.calls if last_name(call) == "path" and len(call.args) > 1):
        path, view = prefix + modules.text_of(urls, call.args[0]), call.args[1]
        if isinstance(view, ast.Call) and last_name(view) == "include":
            if depth < 4 and view.args and (inner := modules.named(literal(view.args[0]) or "", urls.file)):
                yield from _django_routes(modules, inner, path, depth + 1)
            continue
        home, served = modules.definition(urls, code_of(view).partition(".as_view")[0])
        for handler in served.body if isinstance(served, ast.ClassDef) else [served]:
            if isinstance(handler, Function) and (handler is served or handler.name == "post"):
                fields, source = tuple(read_fields(modules, home, handler)), code_of(handler)
                method = "GET" if all(field.place == "query" for field in fields) else "POST"
                headers = credential_headers(home.text) | ({} if "csrf_exempt" in source else _CSRF)
                yield home, Route(method, joined(path), fields, handler.name, source, (urls.cite(call),), headers)


def plain_servers(modules: Modules) -> Iterator[PythonService]:
    for module in modules.all:
        handlers = [node for node in module.nodes if isinstance(node, Function) and node.name == "do_POST"]
        scripts = [m for m in modules.all if handlers and "serve_forever" in m.text and module in modules.reach(m)]
        if scripts:
            routes = list(_plain_routes(modules, module, handlers[0]))
            yield PythonService(routes, [_start(modules, scripts[0])], modules.reach(scripts[0]))


def _plain_routes(modules: Modules, module: Module, handler: Function) -> Iterator[Route]:
    """One method serves every path, so each path that it names is taken to read all that it reads."""
    fields, headers = tuple(read_fields(modules, module, handler)), credential_headers(module.text)
    tests = (node for node in ast.walk(handler) if isinstance(node, ast.Compare) and "path" in code_of(node.left))
    paths = {path: test for test in tests for path in re.findall(r"'(/[\w/-]+)'", code_of(test))}
    places: dict[str, ast.expr | ast.stmt] = {**paths} or {"/": handler}
    for path, place in places.items():
        yield Route("POST", path, fields, evidence=(module.cite(place),), headers=headers)


def _start(modules: Modules, script: Module, *arguments: str) -> Adapter:
    folder = modules.folder(script.file)
    return Adapter("", "http", folder, (PYTHON, relative(script.file, folder), *arguments))
