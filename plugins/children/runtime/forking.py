"""Lets a worker load the agent once, and fork a copy of itself for each session. Linux only, and Python 3.8 or later.

A fork loses threads, and would share connections, event loops and helper processes with its siblings. So the worker
is copied at the last top-level statement of the agent's own modules before which it had none of those, and each copy
loads the rest by itself. The first worker finds that place. For most agents it is the end.
"""

from __future__ import annotations

import array
import ast
import asyncio
import atexit
import builtins
import contextlib
import fcntl
import functools
import gc
import linecache
import os
import random
import re
import selectors
import socket
import stat
import sys
import threading
import uuid
import weakref
from collections.abc import Callable
from importlib.machinery import SourceFileLoader
from pathlib import Path
from typing import Any

START, END = "start", "end"
_HOOK = "__lladar_reached__"
# Copies would all have the same value, and so find each other's history in a database or a folder.
_MAKES_ID = re.compile(r"(?i)(?=.*(session|thread|conv|chat|history|memory)).*\b(uuid[147]|token_\w+|mkdtemp)\(")


def threads() -> int:
    """Without tqdm's monitor and jemalloc's cleaner, which nothing waits for."""
    count = -sum(type(thread).__name__ == "TMonitor" for thread in threading.enumerate())
    for task in Path("/proc/self/task").iterdir():
        with contextlib.suppress(OSError):
            count += not (task / "comm").read_bytes().startswith(b"jemalloc_bg")
    return count


def has_helper() -> bool:
    try:
        os.waitid(os.P_ALL, 0, os.WEXITED | os.WNOHANG | os.WNOWAIT)
    except ChildProcessError:
        return False
    return True


def descriptors() -> dict[tuple[int, int], int]:
    """The mode of each that copies could not share. A log file and /dev/null they can."""
    found = {}
    for number in (int(path.name) for path in list(Path("/proc/self/fd").iterdir())):
        with contextlib.suppress(OSError):
            status, flags = os.fstat(number), fcntl.fcntl(number, fcntl.F_GETFL)
            is_log = stat.S_ISREG(status.st_mode) and (flags & os.O_ACCMODE == os.O_WRONLY)
            if not is_log and not (stat.S_ISCHR(status.st_mode) and os.major(status.st_rdev) == 1):
                found[number, status.st_ino] = status.st_mode
    return found


def instances(everything: list[Any], module: str, name: str) -> list[Any]:
    kind = getattr(sys.modules.get(module), name, None)
    # Not isinstance, which would wake every lazy proxy, and is slow for abstract classes.
    return [thing for thing in everything if kind in type(thing).__mro__] if kind else []


def hang_up() -> None:
    """Close idle HTTP connections, as their server might. The clients connect again when they need to."""
    everything = gc.get_objects()
    for connection in instances(everything, "http.client", "HTTPConnection"):
        response = getattr(connection, "_HTTPConnection__response", None)
        if response is None or response.isclosed():
            connection.close()
    for pool in instances(everything, "httpcore", "ConnectionPool"):
        if all(connection.is_idle() for connection in pool.connections):
            pool.close()


class Loading:
    """Within it, the agent's own modules report each top-level statement before they run it."""

    def __init__(self, worker: Any, is_own: Callable[[str], bool], control: str, wanted: str) -> None:
        self._worker, self._is_own, self._control, self._wanted = worker, is_own, int(control), wanted
        self._looking = False
        self._has_id = False
        self._refused: object = None
        self.advice = ""
        """Where the next worker should stop to be copied; nowhere, if empty."""

    def __enter__(self) -> None:
        try:
            os.set_inheritable(self._control, False)
        except OSError:  # The interpreter is a wrapper, which did not pass the socket on.
            return
        os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # Or importing numpy starts threads.
        # Unlike epoll, poll keeps nothing in the kernel that copies would share.
        self._worker.loop.close()
        self._worker.loop = asyncio.SelectorEventLoop(selectors.PollSelector())
        asyncio.set_event_loop(self._worker.loop)
        self._ours, self._looking, get_code = set(descriptors()), True, SourceFileLoader.get_code

        def with_reports(loader: SourceFileLoader, name: str) -> Any:
            own = self._looking and self._is_own(str(loader.path))
            return self._compiled(str(loader.path)) if own else get_code(loader, name)

        SourceFileLoader.get_code = with_reports  # type: ignore[method-assign, assignment]
        setattr(builtins, _HOOK, self._reached)
        self._watch_ids()
        self._reached(START)

    def _watch_ids(self) -> None:
        """An id may also be made out of sight of the top level, as in the constructor of a global object."""
        make = uuid.uuid4

        @functools.wraps(make)
        def watched() -> uuid.UUID:
            caller = sys._getframe(1)
            if self._looking and self._is_own(file := caller.f_code.co_filename):
                self._has_id |= bool(_MAKES_ID.match(linecache.getline(file, caller.f_lineno)))
            return make()

        uuid.uuid4 = watched

    def __exit__(self, error: object, *_: object) -> None:
        if not error:
            self._reached(END)
        self._looking = False
        if self._wanted != END:  # Loading went another way this time.
            self.advice = START if self.advice and self._wanted != START else ""

    def _compiled(self, file: str) -> Any:
        source = Path(file).read_bytes()
        tree, lines = ast.parse(source, file), source.splitlines()
        body = tree.body[: ast.get_docstring(tree) is not None]
        for statement in tree.body[len(body) :]:
            if getattr(statement, "module", None) != "__future__" and not isinstance(statement, ast.FunctionDef):
                text = b" ".join(lines[statement.lineno - 1 : statement.end_lineno])[:300].decode(errors="replace")
                makes_id = isinstance(statement, (ast.Assign, ast.AnnAssign)) and bool(_MAKES_ID.match(text))
                report = ast.parse(f"{_HOOK}({f'{file}, line {statement.lineno}'!r}, {makes_id})").body[0]
                for node in ast.walk(report):
                    ast.copy_location(node, statement)
                body.append(report)
            body.append(statement)
        return compile(ast.Module(body, []), file, "exec", dont_inherit=True)

    def _reached(self, place: str, makes_id: bool = False) -> None:
        if self._looking and self._can_be_copied():
            self.advice = place
            if place == self._wanted:
                self._looking = False
                serve_copies(self._worker, self._control)
        self._has_id |= makes_id

    def _can_be_copied(self) -> bool:
        if self._has_id or threads() > 1 or has_helper():
            return False
        opened = {key: mode for key, mode in descriptors().items() if key not in self._ours}
        if opened and opened != self._refused and all(map(stat.S_ISSOCK, opened.values())):
            self._refused = opened
            hang_up()
            return descriptors().keys() <= self._ours
        return not opened


def serve_copies(worker: Any, descriptor: int) -> None:
    """Returns only in a copy. The other end is `Original` in copies.py."""
    everything, control = gc.get_objects(), socket.socket(fileno=descriptor)
    generators = instances(everything, "random", "Random")
    arrays = instances(everything, "numpy.random", "BitGenerator")
    worker.streams = instances(everything, "_io", "_IOBase")
    for stream in worker.streams:  # Or every copy would write what is still buffered.
        with contextlib.suppress(Exception):
            stream.flush()
    del everything
    gc.freeze()  # A copy's collector then leaves the shared pages alone.
    worker.reply(copies=True)
    while True:
        message, extras, _, _ = control.recvmsg(32, socket.CMSG_SPACE(8), socket.MSG_CMSG_CLOEXEC)
        if not message:
            worker.finish()
        if not extras:
            status = os.waitpid(int(message), 0)[1]
            os.write(worker.replies, b"%d\n" % (os.WEXITSTATUS(status) or -os.WTERMSIG(status)))
            continue
        channel, log = array.array("i", extras[0][2])
        pid = os.fork()
        with contextlib.suppress(OSError):
            os.setpgid(pid, pid)  # In both, so that neither goes on before it is done.
        if not pid:
            control.close()
            become_copy(worker, channel, log)
            reseed(generators, arrays)
            return
        os.close(channel)
        os.close(log)
        os.write(worker.replies, b"%d\n" % pid)


def become_copy(worker: Any, channel: int, log: int) -> None:
    for number in (1, 2):
        os.dup2(log, number)
    for number in (log, worker.requests, worker.replies):
        os.close(number)
    worker.requests = worker.replies = channel
    # The host takes the channel's end for ours, so a process that the agent forks must not hold it.
    null = os.open(os.devnull, os.O_RDWR)
    os.register_at_fork(after_in_child=lambda: os.dup2(null, channel, inheritable=False))
    if not worker.loop.is_closed():
        worker.loop._close_self_pipe()
        worker.loop._make_self_pipe()
        asyncio.set_event_loop(worker.loop)
    # What was made while loading, such as a temporary folder, is the original's to clean up.
    atexit._clear()
    weakref.finalize._registered_with_atexit = False  # type: ignore[attr-defined]
    for finalizer in list(weakref.finalize._registry):  # type: ignore[attr-defined]
        finalizer.detach()


def reseed(generators: list[random.Random], arrays: list[Any]) -> None:
    """Or every copy would toss the same coin, and an unstable agent would seem stable."""
    for generator in generators:
        generator.seed()
    for bits in arrays:
        bits.state = type(bits)().state
    with contextlib.suppress(KeyError, AttributeError):
        sys.modules["torch"].default_generator.seed()
