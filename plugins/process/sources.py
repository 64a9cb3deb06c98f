"""Finds an agent's own files by reading them, without running anything."""

from __future__ import annotations

import ast
import contextlib
import io
import os
import re
import warnings
from collections.abc import Iterable, Iterator
from pathlib import Path

from lladar_core import Context, LladarError
from lladar_core.services.credentials import Credentials
from lladar_core.toolkit import read_text

NODE_SUFFIXES = (".js", ".mjs", ".cjs", ".ts", ".mts", ".tsx", ".jsx")
_SHELL_SUFFIXES = (".sh", ".bash", ".ps1", ".bat", ".cmd")
_SCRIPT_SUFFIXES = (".py", *NODE_SUFFIXES, *_SHELL_SUFFIXES, ".rb", ".pl", ".php", ".go", ".r", ".lua", ".awk", ".jar")
_PROJECT_MARKS = (".git", "pyproject.toml", "requirements.txt")
_SETTINGS = re.compile(
    r"(?i).*(\.(ya?ml|toml|ini|cfg|conf|j2|jinja2?|prompt)|(prompt|instruction|system|persona|config|settings).*"
    r"\.(md|txt|json))"
)
_DATA = re.compile(r"(?i).*\.(json|md|txt|csv|tsv)")
_WRITES = re.compile(r"""["'](?:[wax]|r\+)[bt+]*["']|write|append[A-Z]|\bdump\(|\.to_|\bsave|persist|>>|lladar""")
_INTERPRETER = re.compile(r"(?:.*/)?(?:python[\d.]*|node|(?:ba|z)?sh|ruby|perl|php)")
_LARGEST_BYTES = 2**20
_WORD = re.compile(r"""(?:"[^"\n]*"|'[^'\n]*'|[^\s;&|()<>="'])+|>""")
_NODE_IMPORT = re.compile(r"""\b(?:from|import|require)\s*\(?\s*["'](\.[^"'\n]*)["']""")


def text_of(file: Path) -> str:
    with contextlib.suppress(LladarError, OSError):
        if file.stat().st_size <= _LARGEST_BYTES:
            return read_text(file)
    return ""


def tree_of(file: Path) -> ast.Module:
    with contextlib.suppress(SyntaxError, ValueError, RecursionError), warnings.catch_warnings(action="ignore"):
        return ast.parse(text_of(file))
    return ast.Module([], [])


def up_to_project(file: Path) -> Iterator[Path]:
    """The folders above a file, no higher than its project's root."""
    for folder in file.parents:
        yield folder
        if any((folder / mark).exists() for mark in _PROJECT_MARKS):
            break


def env_files(files: Iterable[Path], folder: Path) -> list[Path]:
    folders = {above for file in (*files, folder.absolute() / ".env") for above in up_to_project(file)}
    found = {file for above in folders for name in (".env*", "*.env") for file in above.glob(name)}
    return [
        file for file in found if file.is_file() and file.suffix not in (".example", ".sample", ".template", ".envrc")
    ]


def hide_env_files(files: Iterable[Path], folder: Path, ctx: Context) -> None:
    """An agent may read its own `.env` without putting it in its environment, and quote it in an error."""
    from dotenv import dotenv_values

    for file in env_files(files, folder):
        ctx.service(Credentials).hide_in(dotenv_values(stream=io.StringIO(text_of(file))))


def with_imports(scripts: Iterable[Path], folder: Path) -> list[Path]:
    """The scripts, and the local files that they import or run, however indirectly."""
    found = list(dict.fromkeys(script.resolve() for script in scripts))
    outside_packages = (next(p for p in file.parents if not os.path.isfile(p / "__init__.py")) for file in found)  # noqa: PTH113
    on_path = (folder / entry for entry in os.environ.get("PYTHONPATH", "").split(os.pathsep))
    roots = [*(file.parent for file in found), *outside_packages, folder, *on_path]
    roots += [root / "src" for root in roots]
    for file in found:
        if file.suffix == ".py":
            reached = _python_imports(file, roots)
        elif file.suffix in NODE_SUFFIXES:
            reached = _node_imports(file)
        else:
            text = text_of(file) if file.suffix in (*_SHELL_SUFFIXES, "") else ""
            reached = iter([*named_in(text, folder), *named_in(text, file.parent)])
        for path in map(Path.resolve, reached):
            if path not in found and not {"site-packages", "dist-packages", "node_modules"} & {*path.parts}:
                found.append(path)
    return list(dict.fromkeys([*found, *(path.resolve() for file in found for path in _settings(file, folder))]))


def _settings(script: Path, folder: Path) -> Iterator[Path]:
    """The prompts and settings that it names; and other data, unless that may be what the agent writes as it runs."""
    text = text_of(script)
    kinds = [_SETTINGS] if _WRITES.search(text) else [_SETTINGS, _DATA]
    names = [n for n in re.findall(r"""["']/?([\w./-]{3,200})["']""", text) if any(k.fullmatch(n) for k in kinds)]
    bases = (script.parent, folder, script.parent / "prompts", script.parent / "config")
    return (base / name for name in names for base in bases if os.path.isfile(base / name))  # noqa: PTH113


def named_in(command: str, folder: Path) -> Iterator[Path]:
    """The scripts that a command line names. Any other file in it may be one that it writes."""
    before = ""
    for word in (re.sub("[\"']", "", word) for word in _WORD.findall(command)):
        # In a script, "$(dirname "$0")/bot.py" and $HERE/bot.py are most likely beside it.
        path = folder / os.path.expanduser(re.sub(r"^.*[$)][\w{}]*/", "", word))  # noqa: PTH111
        with contextlib.suppress(OSError, ValueError):
            if before == "cd" and path.is_dir():
                folder = path
            elif before == "-m" and re.fullmatch(r"[\w.]+", word):
                yield from _modules(folder, [*word.split("."), "__main__"])
            elif before != ">" and path.is_file():
                is_local_program = os.access(path, os.X_OK) and word.startswith("./") and not path.is_symlink()
                is_script = path.suffix.lower() in _SCRIPT_SUFFIXES or _INTERPRETER.fullmatch(before)
                if is_script or is_local_program or text_of(path).startswith("#!"):
                    yield path
        before = word


def _python_imports(file: Path, roots: list[Path]) -> Iterator[Path]:
    nodes = list(ast.walk(tree_of(file)))
    calls = [(ast.unparse(node.func), node) for node in nodes if isinstance(node, ast.Call)]
    for call in (call for name, call in calls if name.startswith("sys.path.")):
        names = [str(part.value) for part in ast.walk(call) if isinstance(part, ast.Constant)]
        above = [file.parent, file.parent.parent]
        roots += [root for base in above for name in ("", *names) if (root := base / name.lstrip("/")) not in roots]
    wanted = [(roots, alias.name) for node in nodes if isinstance(node, ast.Import) for alias in node.names]
    for node in (node for node in nodes if isinstance(node, ast.ImportFrom)):
        bases = list(file.parents[node.level - 1 : node.level]) if node.level else roots
        wanted += [(bases, f"{node.module or ''}.{alias.name}") for alias in node.names]
    by_name = (call.args[0] for name, call in calls if name.endswith(("import_module", "__import__")) and call.args)
    wanted += [(roots, str(name.value)) for name in by_name if isinstance(name, ast.Constant)]
    if (package := file.with_name("__init__.py")).is_file():
        yield package
    for bases, dotted in wanted:
        for base in dict.fromkeys(bases):
            yield from _modules(base, dotted.strip(".").split("."))


def _modules(folder: Path, parts: list[str]) -> Iterator[Path]:
    for part in parts:
        yield from filter(os.path.isfile, (folder / f"{part}.py", folder / part / "__init__.py"))
        folder /= part


def _node_imports(file: Path) -> Iterator[Path]:
    for name in _NODE_IMPORT.findall(text_of(file)):
        stems = (name.removesuffix(".js"), f"{name}/index")
        places = (file.parent / place for place in (name, *(stem + end for stem in stems for end in NODE_SUFFIXES)))
        yield from [place for place in places if os.path.isfile(place)][:1]  # noqa: PTH113
