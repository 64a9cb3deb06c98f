"""Runs a project's Python code for LLaDAR. It runs in the project's interpreter, so it needs only an old Python.

launch.py serve   APP | SCRIPT ...     a web service, on the loopback port in $LLADAR_PORT
launch.py talk    SCRIPT ...           a program that reads its questions with input()
launch.py run     SCRIPT ...           a program as it is

A SCRIPT is `FILE`, `-m MODULE`, or a console script's `FILE:FUNCTION`.
"""

from __future__ import annotations

import builtins
import contextlib
import importlib
import io
import json
import os
import runpy
import socket
import sys
from pathlib import Path
from typing import Any

WAITING = "\0waiting\0"


def imports_relatively(file: str) -> bool:
    return b"\nfrom ." in b"\n" + Path(file).read_bytes()


def module_name(file: str) -> str:
    """The name to import a file by, which from now on works."""
    path = Path(file).absolute()
    root, parts = path.parent, [] if path.stem == "__init__" else [path.stem]
    # A relative import shows a package even where there is no __init__.py.
    while ((root / "__init__.py").is_file() and root != Path.cwd()) or (
        root == path.parent and imports_relatively(file)
    ):
        root, parts = root.parent, [root.name, *parts]
    sys.path.insert(0, str(root))
    sys.path.append(str(path.parent))
    return ".".join(parts)


def load(reference: str) -> tuple[Any, list[str]]:
    """The module of `FILE:a().b`, and the steps after the colon."""
    file, _, steps = reference.rpartition(":")
    return importlib.import_module(module_name(file)), steps.split(".")


def follow(found: Any, steps: list[str]) -> Any:
    for step in steps:
        found = getattr(found, step.rstrip("()"))
        found = found() if step.endswith("()") else found
    return found


def run(script: str, *arguments: str) -> None:
    sys.argv = [script, *arguments]
    if script == "-m":
        del sys.argv[0]
        runpy.run_module(arguments[0], run_name="__main__", alter_sys=True)
    elif ".py:" in script:
        sys.exit(follow(*load(script))())
    elif imports_relatively(script):
        runpy.run_module(module_name(script), run_name="__main__", alter_sys=True)
    else:
        sys.path.insert(0, str(Path(script).absolute().parent))
        runpy.run_path(str(Path(script).absolute()), run_name="__main__")


def serve(script: str, *arguments: str) -> None:
    host, port = address = "127.0.0.1", int(os.environ["LLADAR_PORT"])
    bind = socket.socket.bind
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)

    def bind_ours(self: socket.socket, wanted: Any) -> None:
        listens = self.family == socket.AF_INET and self.type == socket.SOCK_STREAM and wanted[1]
        bind(self, address if listens else wanted)

    socket.socket.bind = bind_ours  # type: ignore[method-assign, assignment]
    # A reloader would start the service twice, and again whenever it writes a file.
    with contextlib.suppress(ImportError):
        werkzeug: Any = importlib.import_module("werkzeug.serving")
        run_simple = werkzeug.run_simple
        werkzeug.run_simple = lambda _host, _port, app, *_, **__: run_simple(host, port, app, threaded=True)
    with contextlib.suppress(ImportError):
        uvicorn: Any = importlib.import_module("uvicorn")
        run_uvicorn, ours = uvicorn.run, {"host": host, "port": port, "reload": False, "workers": 1}
        uvicorn.run = lambda app, **options: run_uvicorn(app, **{**options, **ours})
    if ".py:" not in script:
        run(script, *arguments)
        return
    sys.argv = [script]
    app = follow(*load(script))
    if hasattr(app, "wsgi_app"):
        app.run()
    else:
        importlib.import_module("uvicorn").run(app)


class Questions(io.TextIOBase):
    """Stands in for stdin. It tells the host when the program waits and for what, and gives it a question as a line."""

    encoding = "utf-8"

    def __init__(self) -> None:
        self._lines = sys.stdin.buffer

    def readline(self, size: int | None = -1, prompt: object = "") -> str:  # type: ignore[override]
        sys.stdout.flush()
        os.write(1, f"{WAITING}{prompt}\0".encode(errors="replace"))
        line = self._lines.readline()
        if not line:
            os._exit(0)  # Many loops catch EOFError, and would spin.
        return f"{json.loads(line)}\n"


def talk(*script: str) -> None:
    questions, replies = Questions(), json.loads(os.environ["LLADAR_REPLIES"])

    def read(prompt: object = "") -> str:
        fixed = [reply for asked, reply in replies.items() if asked in str(prompt)]
        return str(fixed[0]) if fixed else questions.readline(prompt=prompt)[:-1]

    sys.stdin, builtins.input = questions, read
    with contextlib.suppress(ImportError):
        toolkit: Any = importlib.import_module("prompt_toolkit").PromptSession
        toolkit.__init__ = lambda *_, **__: None  # It would look for a terminal.
        toolkit.prompt = lambda _, message="", **__: read(message)
    run(*script)


if __name__ == "__main__":
    del sys.path[0]
    modes: dict[str, Any] = {"serve": serve, "talk": talk, "run": run}
    modes[sys.argv[1]](*sys.argv[2:])
