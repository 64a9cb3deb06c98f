"""A project's Python files as syntax trees, with the imports between them resolved."""

from __future__ import annotations

import ast
import contextlib
import warnings
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import PurePosixPath

from ..adapter import Citation
from ..workspace import Workspace
from .names import is_side_file

Function = ast.FunctionDef | ast.AsyncFunctionDef
_PROJECT_MARKS = ("pyproject.toml", "requirements.txt", "setup.py", "Pipfile", "manage.py")
_MOST_IMPORT_HOPS, _MOST_LOOKUPS = 5, 3


@dataclass(eq=False)
class Module:
    file: str
    text: str
    tree: ast.Module

    @cached_property
    def nodes(self) -> list[ast.AST]:
        return list(ast.walk(self.tree))

    @cached_property
    def calls(self) -> list[ast.Call]:
        return [node for node in self.nodes if isinstance(node, ast.Call)]

    @cached_property
    def imports(self) -> dict[str, str]:
        """Each imported name, and the dotted path that it stands for."""
        found: dict[str, str] = {}
        for node in self.nodes:
            if isinstance(node, ast.Import):
                found |= {alias.asname or alias.name: alias.name for alias in node.names}
            elif isinstance(node, ast.ImportFrom):
                above = PurePosixPath(self.file).parts[: -node.level] if node.level else ()
                base = [*above, *filter(None, [node.module])]
                found |= {alias.asname or alias.name: ".".join([*base, alias.name]) for alias in node.names}
        return found

    @cached_property
    def main_block(self) -> list[ast.stmt]:
        guards = (node for node in self.tree.body if isinstance(node, ast.If) and "__main__" in code_of(node.test))
        return [statement for guard in guards for statement in guard.body]

    @cached_property
    def globals(self) -> dict[str, ast.expr]:
        return dict(_assignments(self.tree.body))

    @cached_property
    def assignments(self) -> list[tuple[str, ast.expr]]:
        return list(_assignments(self.nodes))

    def cite(self, node: ast.stmt | ast.expr) -> Citation:
        return Citation.of_line(self.file, self.text, node.lineno)


def _assignments(nodes: Iterable[ast.AST]) -> Iterator[tuple[str, ast.expr]]:
    for node in nodes:
        if isinstance(node, ast.Assign | ast.AnnAssign) and node.value:
            yield target_of(node), node.value


class Modules:
    def __init__(self, workspace: Workspace) -> None:
        self._files = set(workspace.files)
        self.all: list[Module] = []
        for file in workspace.files:
            if file.endswith(".py") and not is_side_file(file):
                with contextlib.suppress(SyntaxError, ValueError, RecursionError), warnings.catch_warnings():
                    warnings.simplefilter("ignore")
                    self.all.append(Module(file, workspace.text(file), ast.parse(workspace.text(file))))
        self._imported: dict[Module, list[Module]] = {}
        self._by_name: dict[str, list[Module]] = {}
        for module in self.all:
            parts = module.file.removesuffix(".py").removesuffix("/__init__").split("/")
            for start in range(len(parts)):
                self._by_name.setdefault(".".join(parts[start:]), []).append(module)

    def named(self, dotted: str, near: str = "") -> Module | None:
        """Any folder may be on the import path, so this is the nearest file whose path ends with the name."""

        def distance(module: Module) -> int:
            return len({*PurePosixPath(module.file).parents} ^ {*PurePosixPath(near).parents})

        return min((m for m in self._by_name.get(dotted, ()) if m.file != near), key=distance, default=None)

    def origin(self, module: Module, expression: str, depth: int = 0) -> tuple[Module, str]:
        """Where a name such as `chat.router` is defined, and what it is called there."""
        head = next((name for name in module.imports if f"{expression}.".startswith(f"{name}.")), None)
        if head and depth < _MOST_IMPORT_HOPS:
            parts = (module.imports[head] + expression.removeprefix(head)).split(".")
            for end in range(len(parts), 0, -1):
                if home := self.named(".".join(parts[:end]), module.file):
                    return self.origin(home, ".".join(parts[end:]), depth + 1)
        return module, expression

    def definition(self, module: Module, expression: str) -> tuple[Module, ast.AST | None]:
        home, name = self.origin(module, expression)
        defined = (node for node in home.nodes if isinstance(node, Function | ast.ClassDef) and node.name == name)
        return home, next(defined, None)

    def reach(self, start: Module) -> list[Module]:
        """The module, and all that it imports, however indirectly."""
        found, seen = [start], {start}
        for module in found:
            if module not in self._imported:
                self._imported[module] = [*dict.fromkeys(self.origin(module, name)[0] for name in module.imports)]
            found += [home for home in self._imported[module] if home not in seen]
            seen.update(self._imported[module])
        return found

    def text_of(self, module: Module, node: ast.expr | None, depth: int = 0) -> str:
        """The string that an expression most likely is: `settings.API_PREFIX` is looked up by its last name."""
        if isinstance(node, ast.Constant):
            return node.value if isinstance(node.value, str) else ""
        if isinstance(node, ast.JoinedStr):
            return "".join(self.text_of(module, part, depth) for part in node.values)
        if isinstance(node, ast.FormattedValue):
            return self.text_of(module, node.value, depth)
        if isinstance(node, ast.BinOp):
            return self.text_of(module, node.left, depth) + self.text_of(module, node.right, depth)
        if isinstance(node, ast.Call):  # getenv("PREFIX", "/api"), Field(default="/api")
            return self.text_of(module, keyword(node, "default") or next(iter(node.args[1:]), None), depth)
        if isinstance(node, ast.Name | ast.Attribute) and depth < _MOST_LOOKUPS:
            for home in self.reach(module):
                for name, value in home.assignments:
                    if name == last_name(node):
                        return self.text_of(home, value, depth + 1)
        return ""

    def folder(self, file: str) -> str:
        """Where the file's author would run it from."""
        above = PurePosixPath(file).parents
        marked = (folder for folder in above if any(str(folder / mark) in self._files for mark in _PROJECT_MARKS))
        outside_packages = (f for f in above if str(f / "__init__.py") not in self._files and f.name != "src")
        return str(next(marked, None) or next(outside_packages, "."))


def relative(file: str, folder: str) -> str:
    return PurePosixPath(file).relative_to(folder).as_posix()


def code_of(node: ast.AST) -> str:
    """Its source; or only its names and constants, for a very long sum or an f-string that Python cannot write out."""
    try:
        return ast.unparse(node)
    except (RecursionError, ValueError):
        return " ".join(literal(part) or last_name(part) for part in ast.walk(node))


def target_of(assignment: ast.Assign | ast.AnnAssign) -> str:
    return code_of(assignment.targets[0] if isinstance(assignment, ast.Assign) else assignment.target)


def last_name(node: ast.AST | None) -> str:
    """`get` for `a.b.get`, and for a call of it."""
    node = node.func if isinstance(node, ast.Call) else node
    return node.attr if isinstance(node, ast.Attribute) else node.id if isinstance(node, ast.Name) else ""


def called_names(node: ast.AST) -> set[str]:
    return {last_name(part) for part in ast.walk(node) if isinstance(part, ast.Call)}


def keyword(call: ast.Call, *names: str) -> ast.expr | None:
    return next((given.value for given in call.keywords if given.arg in names), None)


def literal(node: ast.AST | None) -> str | None:
    return node.value if isinstance(node, ast.Constant) and isinstance(node.value, str) else None


def parameters(function: Function) -> list[tuple[ast.arg, ast.expr | None]]:
    """Each parameter but `self`, with its default."""
    given = function.args
    plain = [*given.posonlyargs, *given.args]
    defaults = [*[None] * (len(plain) - len(given.defaults)), *given.defaults, *given.kw_defaults]
    pairs = zip([*plain, *given.kwonlyargs], defaults, strict=True)
    return [(argument, default) for argument, default in pairs if argument.arg not in ("self", "cls")]


def is_required(default: ast.expr | None) -> bool:
    """Also for a default such as `Field(...)`, `Form()` or `typer.Argument(help="")`."""
    if isinstance(default, ast.Call):
        default = keyword(default, "default", "default_factory") or next(iter(default.args), None)
    return default is None or code_of(default) == "..."
