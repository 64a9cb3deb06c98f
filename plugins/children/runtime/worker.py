"""Serves one function over JSON lines. It runs in the agent's own interpreter, so it needs only Python 3.8.

worker.py FUNCTION PICK OBJECTS_MODULE [CONTROL_SOCKET PLACE]

With the last two, it stops loading at that place and serves copies of itself; see forking.py.
"""

from __future__ import annotations

import asyncio
import atexit
import contextlib
import gc
import importlib
import importlib.util
import inspect
import io
import json
import os
import re
import sys
import traceback
from pathlib import Path
from typing import Any, NoReturn

_LIBRARIES = (str(Path(os.__file__).parent) + os.sep, "<")


def is_own(file: str) -> bool:
    """Whether it is the agent's code, and not a library's."""
    return not file.startswith(_LIBRARIES) and not re.search(r"[/\\](site|dist)-packages[/\\]", file)


def from_file(file: Path, name: str) -> Any:
    spec = importlib.util.spec_from_file_location(name, file)
    if spec is None or spec.loader is None:
        raise ImportError("it is not a .py file")
    module = importlib.util.module_from_spec(spec)
    sys.modules.setdefault(name, module)
    spec.loader.exec_module(module)
    return module


def load(file: Path) -> Any:
    root, parts = file.parent, [] if file.stem == "__init__" else [file.stem]
    # A relative import shows a package even where there is no __init__.py.
    relative = re.search(rb"(?m)^from \.", file.read_bytes())
    while ((root / "__init__.py").is_file() and str(root) not in sys.path) or (relative and root == file.parent):
        root, parts = root.parent, [root.name, *parts]
    sys.path[:0] = [str(root), str(Path.cwd())]
    sys.path.append(str(file.parent))
    return from_file(file, file.stem) if root == file.parent else importlib.import_module(".".join(parts))


def follow(found: Any, steps: list[str]) -> Any:
    for step in steps:
        found = getattr(found, step.rstrip("()"))
        found = found() if step.endswith("()") else found
    return found


def picked(result: Any, steps: list[str]) -> Any:
    """The part of a result, or of each piece of a stream, that the steps lead to."""
    if inspect.isasyncgen(result):
        return (picked(piece, steps) async for piece in result if piece is not None)
    if hasattr(result, "__next__"):
        return (picked(piece, steps) for piece in result if piece is not None)
    part = result
    for step in steps:
        index = step.lstrip("-").isdigit()
        part = part[int(step)] if index else part[step] if isinstance(part, dict) else getattr(part, step)
    # The rest of a record may hold its sources.
    return {**result, "answer": part} if isinstance(part, (str, list)) and isinstance(result, dict) else part


def described(error: BaseException) -> str:
    frames = traceback.extract_tb(error.__traceback__)
    theirs = frames and frames[-1].filename != __file__ and not frames[-1].filename.startswith("<")
    place = f" ({Path(frames[-1].filename).name}, line {frames[-1].lineno})" if theirs else ""
    return f"{type(error).__name__}: {error}{place}"


def described_from_first(error: BaseException) -> str:
    """A failed start is often followed by a failed clean-up."""
    first = error
    while first.__context__ and not first.__suppress_context__:
        first = first.__context__
    return described(error) if first is error else f"{described(first)}; then {described(error)}"


def constants() -> list[dict[str, str]]:
    """The text in the agent's globals, among which the host may recognise a credential that an error quotes."""
    spaces = [vars(module) for module in list(sys.modules.values()) if type(module) is type(sys)]
    own = (space for space in spaces if is_own(space.get("__file__") or "<"))
    return [{name: v for name, v in list(space.items()) if type(v) is str and len(v) < 4000} for space in own]


def flush(objects: list[Any]) -> None:
    for stream in objects:
        if issubclass(type(stream), io.IOBase):
            with contextlib.suppress(Exception):
                stream.flush()


class Worker:
    def __init__(self) -> None:
        # The protocol keeps the real pipes; whatever the agent prints or reads goes elsewhere.
        self.requests, self.replies = os.dup(0), os.dup(1)
        os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
        os.dup2(2, 1)
        self.loop = asyncio.new_event_loop()
        self.streams: list[Any] = []
        self._environment = dict(os.environ)

    def reply(self, **message: Any) -> None:
        """Variables that the agent has set go with it, since the host must redact those that are credentials."""
        variables = {name: value for name, value in os.environ.items() if self._environment.get(name) != value}
        self._environment.update(variables)
        message.update(variables=variables, constants=constants() if "error" in message else [])
        with os.fdopen(self.replies, "wb", closefd=False) as pipe:
            pipe.write(json.dumps(message).encode() + b"\n")

    def wait(self, awaitable: Any) -> Any:
        return self.loop.run_until_complete(awaitable)

    def serve(self, module: Any, steps: list[str], pick: list[str], objects: Any) -> None:
        session, function = None, None
        for line in os.fdopen(self.requests, "rb", closefd=False):
            request = json.loads(line)
            self.loop = asyncio.new_event_loop() if self.loop.is_closed() else self.loop
            asyncio.set_event_loop(self.loop)
            try:
                if function is None or session != request["session"]:
                    function, session = follow(module, steps), request["session"]
                result = function(*request["arguments"], **request["named"])
                if pick:
                    result = picked(self.wait(result) if inspect.isawaitable(result) else result, pick)
                self.reply(result=objects.settle(result, self.wait))
            except objects.Unreadable as error:
                self.reply(error=str(error))
            except BaseException as error:
                traceback.print_exc()
                self.reply(error=described(error))

    def finish(self) -> NoReturn:
        """The agent's files are saved, but its threads are not waited for."""
        try:
            atexit._run_exitfuncs()
            flush([*gc.get_objects(), *self.streams])
        finally:
            os._exit(0)


def main(name: str, pick: str, objects_file: str, *copying: str) -> None:
    del sys.path[0]
    worker, (file, _, path) = Worker(), name.rpartition(":")
    objects, steps = from_file(Path(objects_file), "lladar_objects"), path.split(".")
    sys.argv = [file]  # The agent may parse its arguments as it is imported.
    loading: Any = contextlib.nullcontext()
    if copying:
        loading = from_file(Path(__file__).with_name("forking.py"), "lladar_forking").Loading(worker, is_own, *copying)
    asyncio.set_event_loop(worker.loop)
    try:
        with loading:
            module = load(Path(file).absolute())
            if "()" not in path and not callable(follow(module, steps)):
                raise TypeError(f"{path} is not a function")
    except BaseException as error:
        traceback.print_exc()
        worker.reply(error=described_from_first(error))
    else:
        worker.reply(place=getattr(loading, "advice", ""))
        worker.serve(module, steps, pick.split(".") if pick else [], objects)
    worker.finish()


if __name__ == "__main__":
    main(*sys.argv[1:])
