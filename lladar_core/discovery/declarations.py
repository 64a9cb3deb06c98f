"""Reads a class's options from its source text, so that `--help` can list those of skills that it never imports.

A skill or plugin that the user names gets its options from its real class instead: see `config.options`.
"""

from __future__ import annotations

import ast
import dataclasses
from functools import cache
from pathlib import Path
from typing import Any

from ..errors import LladarError

GIVEN_BY_THE_HOST = ("ctx",)
GIVEN_TO_A_TARGET = ("address",)
"""What follows the colon of `--target`."""


@dataclasses.dataclass(frozen=True)
class Option:
    name: str
    flag: str
    annotation: str
    default: object
    help: str
    owner: str

    @property
    def is_switch(self) -> bool:
        return self.annotation.removesuffix(" | None") == "bool"

    @property
    def repeats(self) -> bool:
        return self.annotation.startswith(("tuple[", "list[", "Sequence["))


@cache
def _classes(file: Path, _modified: int) -> dict[str, ast.ClassDef]:
    try:
        tree = ast.parse(file.read_bytes(), str(file))
    except (SyntaxError, ValueError) as error:
        raise LladarError(f"{file}: not valid Python: {error}. Correct it and try again.") from None
    return {node.name: node for node in tree.body if isinstance(node, ast.ClassDef)}


def classes_in(file: Path) -> dict[str, ast.ClassDef]:
    return _classes(file, file.stat().st_mtime_ns) if file.is_file() else {}


def declared_options(file: Path, class_name: str, owner: str) -> list[Option]:
    """The options of a class, with those of its bases in the same file."""
    node = classes_in(file).get(class_name)
    if node is None:
        return []
    bases = [ast.unparse(base) for base in node.bases]
    found = {o.name: o for base in bases if base != class_name for o in declared_options(file, base, owner)}
    for statement, below in zip(node.body, [*node.body[1:], None], strict=True):
        if isinstance(statement, ast.AnnAssign) and (option := _option(statement, below, owner)):
            found[option.name] = option
    return list(found.values())


def _option(statement: ast.AnnAssign, below: ast.stmt | None, owner: str) -> Option | None:
    name, annotation = ast.unparse(statement.target), ast.unparse(statement.annotation)
    default, metadata = _literal(statement.value), dict[str, str]()
    if isinstance(statement.value, ast.Call) and ast.unparse(statement.value.func).endswith("field"):
        keywords = {keyword.arg: _literal(keyword.value) for keyword in statement.value.keywords}
        if keywords.get("init") is False:
            return None
        default, metadata = keywords.get("default"), keywords.get("metadata") or {}
    if name.startswith("_") or name in GIVEN_BY_THE_HOST or "ClassVar" in annotation:
        return None
    text = _literal(below.value) if isinstance(below, ast.Expr) else None
    flag = metadata.get("flag", flag_of(name))
    return Option(name, flag, annotation, default, " ".join(str(text or "").split()), owner)


def _literal(node: ast.expr | None) -> Any:
    try:
        return ast.literal_eval(node) if node else None
    except ValueError:
        return None


def flag_of(name: str) -> str:
    return "--" + name.replace("_", "-")
