"""The import rules for skills and plugins, whose folders import-linter cannot see as packages."""

import ast
import sys
from collections.abc import Iterator
from pathlib import Path

import lladar_core

ROOT = Path(__file__).resolve().parent.parent
OPEN = ("toolkit", "services")
OWNERS = {
    "akasha": ["models"],
    "llama_index": ["knowledge", "eval-grounding"],
    "playwright": ["browser"],
    "ray": ["ray_executor"],
    "flask": ["review"],
    "torch": ["entailment"],
    "transformers": ["entailment"],
}


def problems(node: ast.AST, file: Path) -> Iterator[str]:
    folder = file.parts[1]
    if isinstance(node, ast.ImportFrom) and node.level:
        if node.level > len(file.parts) - 2:
            yield "imports from outside its own folder"
        return
    if isinstance(node, ast.ImportFrom) and node.module == "lladar_core":
        yield from (
            f"{alias.name} is not public" for alias in node.names if alias.name not in (*lladar_core.__all__, *OPEN)
        )
    modules = [alias.name for alias in node.names] if isinstance(node, ast.Import) else []
    for module in [node.module or ""] if isinstance(node, ast.ImportFrom) else modules:
        top = module.partition(".")[0]
        if top in ("skills", "plugins") or (module.startswith("lladar_core.") and module.split(".")[1] not in OPEN):
            yield f"{module} is not the public API"
        if folder not in OWNERS.get(top, [folder]):
            yield f"only {' and '.join(OWNERS[top])} may import {top}"


files = [path.relative_to(ROOT) for top in ("skills", "plugins") for path in sorted((ROOT / top).rglob("*.py"))]
found = [
    f"{file}, line {node.lineno}: {problem}"
    for file in files
    for node in ast.walk(ast.parse((ROOT / file).read_bytes()))
    if isinstance(node, ast.Import | ast.ImportFrom)
    for problem in problems(node, file)
]
print("\n".join(found) or f"The imports of {len(files)} skill and plugin files keep the rules.")
sys.exit(bool(found))
