"""FastAPI, Flask and aiohttp services: their routes with every prefix, what each route reads, and how they start."""

from __future__ import annotations

import ast
import re
from collections.abc import Iterator
from dataclasses import dataclass

from ..adapter import PYTHON, Adapter
from .modules import Function, Module, Modules, called_names, code_of, keyword, last_name, relative
from .python_fields import declared_fields, read_fields
from .routes import Route, credential_headers, joined

_APPS = {"FastAPI", "Flask", "Quart", "Starlette", "APIFlask", "Application"}
_ROUTERS = {"APIRouter", "Blueprint", "Api", "Namespace", "RouteTableDef"}
_ADDS_ROUTE = {"add_resource", "add_url_rule", "add_api_route", "add_post", "add_get"}
_Router = tuple[Module, str]


@dataclass(frozen=True)
class PythonService:
    routes: list[Route]
    starts: list[Adapter]
    modules: list[Module]


def python_services(modules: Modules) -> Iterator[PythonService]:
    routers = {
        (module, name): call
        for module in modules.all
        for name, call in module.assignments
        if isinstance(call, ast.Call) and last_name(call) in _APPS | _ROUTERS
        if last_name(call) != "Application" or "aiohttp" in module.text
    }
    mounts = list(_mounts(modules, routers))
    apps = [router for router, call in routers.items() if last_name(call) in _APPS]
    for app in (app for app in apps if all(child != app for _, child, _ in mounts)):
        prefixes = {app: ""}
        for _ in mounts:  # Routers are nested no deeper than there are mounts.
            prefixes |= {child: prefixes[parent] + prefix for parent, child, prefix in mounts if parent in prefixes}
        if len(apps) == 1:  # A router that is mounted in a loop, or by a helper, can only be this app's.
            prefixes |= {r: _prefix(modules, r[0], call) for r, call in routers.items() if r not in prefixes}
        reached = [*dict.fromkeys(module for home, _ in prefixes for module in modules.reach(home))]
        headers = credential_headers("\n".join(module.text for module in reached))
        routes = [route for module in modules.all for route in _routes(modules, module, prefixes, app, headers)]
        yield PythonService(routes, _starts(modules, app, routers[app]), reached)


def _prefix(modules: Modules, module: Module, call: ast.Call) -> str:
    return modules.text_of(module, keyword(call, "prefix", "url_prefix"))


def _mounts(modules: Modules, routers: dict[_Router, ast.Call]) -> Iterator[tuple[_Router, _Router, str]]:
    """Each parent, its child, and all that comes between the parent's prefix and the child's routes."""
    for module in modules.all:
        for call in module.calls:
            verb = last_name(call)
            if verb in ("include_router", "register_blueprint", "mount") and isinstance(call.func, ast.Attribute):
                given = call.args[1:] if verb == "mount" else call.args
                child = modules.origin(module, code_of(given[0])) if given else None
                if child is None or child not in routers:
                    continue
                own = _prefix(modules, child[0], routers[child])
                outer = modules.text_of(module, call.args[0]) if verb == "mount" else _prefix(modules, module, call)
                parent = modules.origin(module, code_of(call.func.value))
                if parent not in routers:  # def register_routes(app): ...
                    parent = next((r for r, made in routers.items() if last_name(made) in _APPS), parent)
                # Flask replaces a blueprint's own prefix, and FastAPI adds to it.
                yield parent, child, (outer or own) if verb == "register_blueprint" else outer + own


def _routes(
    modules: Modules, module: Module, prefixes: dict[_Router, str], app: _Router, headers: dict[str, str]
) -> Iterator[Route]:
    for call, handler in _handlers(modules, module):
        assert isinstance(call.func, ast.Attribute)
        owner = modules.origin(module, re.sub(r"(?<=app)\.router$", "", code_of(call.func.value)))
        lent = owner[1] == app[1] and not any(name == owner[1] for name, _ in owner[0].assignments)
        path = next(iter(call.args), None) or keyword(call, "path", "rule")
        path = call.args[1] if last_name(call) == "add_resource" else path
        if (owner not in prefixes and not lent) or path is None:
            continue
        fields = [*declared_fields(modules, module, handler), *read_fields(modules, module, handler)]
        whole = joined(prefixes.get(owner, ""), modules.text_of(module, path))
        unique = tuple({field.name: field for field in reversed(fields)}.values())[::-1]
        method = _method(call, handler)
        yield Route(method, whole, unique, handler.name, code_of(handler), (module.cite(call),), headers)


def _method(call: ast.Call, handler: Function) -> str:
    if methods := keyword(call, "methods"):
        return next((method for method in ("POST", "GET") if method in code_of(methods).upper()), "OTHER")
    in_class = any(argument.arg == "self" for argument in handler.args.args)
    return "POST" if last_name(call) in ("post", "add_post") or (in_class and handler.name == "post") else "GET"


def _handlers(modules: Modules, module: Module) -> Iterator[tuple[ast.Call, Function]]:
    """Each call that registers a route, with the function that serves it."""
    pairs: list[tuple[ast.expr, ast.AST | None]] = []
    for node in module.nodes:
        if isinstance(node, Function | ast.ClassDef):
            pairs += [(d, node) for d in node.decorator_list if last_name(d) in ("get", "post", "route", "api_route")]
        elif isinstance(node, ast.Call) and last_name(node) in _ADDS_ROUTE:
            view = node.args[0] if last_name(node) == "add_resource" else keyword(node, "view_func", "endpoint")
            if view or node.args[1:]:
                name = code_of(view or node.args[-1]).partition(".as_view")[0]
                pairs.append((node, modules.definition(module, name)[1]))
    for call, served in pairs:
        if isinstance(call, ast.Call) and isinstance(call.func, ast.Attribute):
            if isinstance(served, ast.ClassDef):
                yield from ((call, m) for m in served.body if isinstance(m, Function) and m.name in ("get", "post"))
            elif isinstance(served, Function):
                yield call, served


def _starts(modules: Modules, app: _Router, made: ast.Call) -> list[Adapter]:
    """A script comes first if it prepares something before it serves."""
    module, name = app
    factory = next((f for f in module.tree.body if isinstance(f, Function) and made in ast.walk(f)), None)
    apps = [(module, f"{factory.name}()" if factory else name)]
    if factory:
        built = (
            (m, n, value) for m in modules.all for n, value in m.globals.items() if last_name(value) == factory.name
        )
        apps = [*((m, n) for m, n, _ in built if module in modules.reach(m)), *apps]
    runs = re.compile(r"\b(uvicorn|\w*app\w*(\(.*\))?|socketio)\.run\(|\b(serve|run_app)\(")
    scripts = [m for m in modules.all if runs.search(m.text) and module in modules.reach(m)]
    scripts.sort(key=lambda script: script is not apps[0][0])

    def start(home: Module, attribute: str = "") -> Adapter:
        folder = modules.folder(home.file)
        file, blank = relative(home.file, folder), Adapter("", "http", folder)
        return blank.but(app=f"{file}:{attribute}") if attribute else blank.but(command=(PYTHON, file))

    imported, scripted = [start(*apps[0])], [start(script) for script in scripts[:1]]
    prepares = any(_prepares(script) or script is not apps[0][0] for script in scripts[:1])
    ways = scripted + imported if prepares or last_name(made) == "Application" else imported + scripted
    if (first := ways[0]).folder != ".":  # Its data may be named from the top of the project.
        *program, file = first.command or [first.app or ""]
        file = f"{first.folder}/{file}"
        ways.append(Adapter("", "http", command=(*program, file)) if program else Adapter("", "http", app=file))
    return ways


def _prepares(script: Module) -> bool:
    return any(called_names(line) - {"run", "print", "int", "get", "getenv", "info"} for line in script.main_block)
