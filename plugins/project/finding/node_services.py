"""Node services: Express and its like, Next.js routes, and plain `http` servers. The source is matched, not parsed."""

from __future__ import annotations

import json
import posixpath
import re
from collections.abc import Iterator
from pathlib import PurePosixPath

from ..adapter import QUESTION, Adapter, Citation, program_for
from ..workspace import Workspace
from .names import Field, is_side_file
from .routes import Route, credential_headers, joined

_SUFFIXES = (".js", ".mjs", ".cjs", ".ts")
_PATH = r"""\s*["'`](/[^"'`]*)["'`]\s*"""
_ROUTE = re.compile(rf"\b(\w+)\s*(?:\.route\({_PATH}\)\s*\.(\w+)\(|\.(get|post|put|patch|delete)\({_PATH},)")
_COMPARED = re.compile(rf"(?:url|pathname|path)\s*(?:[!=]==?|\.startsWith\(){_PATH}")
_MOUNT = re.compile(rf"""\.(?:use|route)\({_PATH},(?:[^;\n]*,)?\s*(?:require\(["']([^"']+)["']\)|(\w+))""")
_CLIENTS = {"axios", "http", "https", "client", "fetcher", "request", "$"}
_BODY = (
    r"(?:\w+\.body\b|(?:await\s+)?[\w.]*req\w*\.json\(\)|JSON\.parse\([^;\n]*\)"
    r"|await\s+\w*(?:[bB]ody|[jJ]son|JSON)\w*\(\w*\))"
)
_QUERY = r"\w+\.query\b"
_READS_QUESTION = re.compile(
    r"process\.stdin|createInterface\(|readFileSync\(0|LLADAR_QUESTION|(process\.argv(?:\[2\]|\.slice\(2\)))"
)
_LISTENS = re.compile(r"\.listen\(|\bserve\(")


def node_services(workspace: Workspace) -> Iterator[tuple[list[Route], list[Adapter]]]:
    scripts = [file for file in workspace.files if file.endswith(_SUFFIXES) and not is_side_file(file)]
    packages: dict[str, dict[str, str]] = {}
    for file in scripts:
        above = (
            str(folder) for folder in PurePosixPath(file).parents if str(folder / "package.json") in workspace.files
        )
        # Comments go, and lines keep their numbers.
        packages.setdefault(next(above, "."), {})[file] = re.sub(r"(?<!\S)//.*", "", workspace.text(file))
    for folder, sources in packages.items():
        if starts := _starts(folder, workspace.text(posixpath.normpath(f"{folder}/package.json")), sources):
            headers = credential_headers("\n".join(sources.values()))
            yield [route for file in sources for route in _routes(file, sources, headers)], starts


def _section(package: str, name: str) -> dict[str, str]:
    """Of a package.json, which may be absent or malformed."""
    try:
        return {key: value for key, value in json.loads(package)[name].items() if isinstance(value, str)}
    except (ValueError, LookupError, TypeError, AttributeError):
        return {}


def _starts(folder: str, package: str, sources: dict[str, str]) -> list[Adapter]:
    scripts, commands = _section(package, "scripts"), list[tuple[str, ...]]()
    servers = [posixpath.relpath(file, folder) for file, text in sources.items() if _LISTENS.search(text)]
    is_next = "next" in _section(package, "dependencies")
    # Express's generator listens in bin/www, which has no suffix and so is not among the sources.
    serves = servers or any("express()" in text for text in sources.values())
    for name in ("dev",) if is_next else ("start", "dev") if serves else ():
        if name in scripts and not re.search(r"react-scripts|vite|\binstall\b", scripts[name]):
            commands.append(("npm", "run", "--ignore-scripts", name))
    return [Adapter("", "http", folder, command) for command in (*commands, *map(program_for, servers[:1]))]


def _routes(file: str, sources: dict[str, str], headers: dict[str, str]) -> Iterator[Route]:
    text = sources[file]
    found = [
        (match.start(), (match[3] or match[4]).upper(), joined(_prefix(file, match[1], sources), match[2] or match[5]))
        for match in _ROUTE.finditer(text)
        if match[1] not in _CLIENTS
    ]
    if not found and "createServer" in text:
        found = [(match.start(), "", match[1]) for match in _COMPARED.finditer(text)]
        # A server with one purpose may not look at the path at all.
        found = found or [(text.find("createServer"), "", "/")]
    if page := re.search(r"(?:^|/)(?:app(/api/.+)/route|pages(/api/.+?)(?:/index)?)\.\w+$", file):
        found = [(max(text.find("export"), 0), "POST", re.sub(r"/\(\w+\)", "", page[1] or page[2]))]
    ends = [*(start for start, _, _ in found[1:]), len(text)]
    for (start, method, path), end in zip(found, ends, strict=False):
        source, cited = text[start:end], Citation.at(file, text, start)
        quote = cited.quote
        named = re.match(r"[^\n]*(?:\n[^\n{;]*)*?,\s*(?:\w+\.)?(\w+),?\s*\)\s*;?[ \t]*(?:\n|$)", source)
        for name in [named[1]] if named else re.findall(r"(\w+)\(\s*req\w*\s*,\s*res", source):
            source += "" if name in ("function", "async") else _definition(name, sources)
        fields = tuple(_fields(source)) or (tuple(_fields(text)) if not method and "GET" not in quote else ())
        method = method or ("POST" if "POST" in quote or any(field.place == "body" for field in fields) else "GET")
        yield Route(method, path, fields, named[1] if named else "", source, (cited,), headers)


def _prefix(file: str, router: str, sources: dict[str, str], depth: int = 0) -> str:
    """Where a router is mounted: in its own file by name, or in another by the import of its file."""
    for parent, text in sources.items() if depth < 4 else ():
        for path, required, name in _MOUNT.findall(text):
            imported = re.search(rf"""\b{name}\b[^;\n]*?(?:require\(|from\s+)["'](\.[^"']*)""", text) if name else None
            if place := required or (imported[1] if imported else ""):
                stem = re.sub(
                    r"\.[mc]?[jt]s$", "", posixpath.normpath(posixpath.join(posixpath.dirname(parent), place))
                )
                if posixpath.splitext(file)[0] in (stem, f"{stem}/index"):
                    return _prefix(parent, "", sources, depth + 1) + str(path)
            elif parent == file and name == router:
                return str(path)
    return ""


def _definition(name: str, sources: dict[str, str]) -> str:
    """A function's text, up to the next line that starts at the margin with a word."""
    pattern = re.compile(rf"(?:function\s+{name}\b|\b{name}\s*=|async\s+{name}\s*\().*?(?=\n\w|\Z)", re.DOTALL)
    return next(
        (match[0] for text in sources.values() if (match := pattern.search(text)) and "require(" not in match[0][:80]),
        "",
    )


def _fields(source: str) -> Iterator[Field]:
    names: dict[str, str] = {}
    for place, whole in (("body", _BODY), ("query", _QUERY)):
        aliases = re.findall(rf"\b(\w+)\s*(?::\s*\w+\s*)?=\s*{whole}(?!\s*\??\.)", source)
        holder = "|".join([whole, *(rf"\b{alias}\b" for alias in aliases)])
        for listed in re.findall(rf"\{{([^{{}}]*)\}}\s*(?::[^=]+)?=\s*\(?(?:{holder})", source):
            names |= dict.fromkeys(re.findall(r"(?:^|,)\s*(\w+)", listed), place)
        names |= dict.fromkeys(
            re.findall(rf"""(?:{holder})(?:\s*\|\|\s*\{{\}}\))?(?:\??\.|\[["'])(\w+)""", source), place
        )
    names |= dict.fromkeys(re.findall(r"""searchParams\.get\(["'](\w+)""", source), "query")
    return (Field(name, place) for name, place in names.items())


def node_commands(workspace: Workspace) -> Iterator[Adapter]:
    """Scripts that ask for the question, or take it as their argument or on stdin."""
    for file in workspace.files:
        text = workspace.text(file) if file.endswith(_SUFFIXES) and not is_side_file(file) else ""
        read = _READS_QUESTION.search(text)
        if not read or _LISTENS.search(text):
            continue
        program = Adapter(file, "command", ".", program_for(file), evidence=(Citation.at(file, text, read.start()),))
        if "createInterface" in text and re.search(r"\.(question|prompt)\(", text):
            yield program.but(kind="dialogue")
        else:
            yield program.but(command=(*program.command, QUESTION)) if read[1] else program
