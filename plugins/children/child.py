"""One child process: what it has written, how it ended, and the way to end it."""

from __future__ import annotations

import asyncio
import contextlib
import json
import re
import subprocess
import sys
from collections.abc import Callable
from typing import Any, cast

from lladar_core import ItemError
from lladar_core.services.children import Program
from lladar_core.toolkit import redact

from . import guard

MAX_OUTPUT_BYTES = 2**24
_LOG_BYTES = 2**17
_SHOWN_CHARACTERS = 4000
_FAREWELL_SECONDS = 2
# What a process wrote before it ended arrives at once. A pipe that is still open after this is held by its helper.
_DRAIN_SECONDS = 0.2
# A group of its own: Ctrl-C then reaches us and not it, and we can end its children with it.
_APART: dict[str, Any] = {"creationflags": 0x200} if sys.platform == "win32" else {"start_new_session": True}
_ERROR = re.compile(
    r"^Traceback \(most recent call last\):\n(?:[ \t].*\n)++(.+)|^[ |]*+([\w.]*(?:Error|Exception)(?: \[\w+\])?: .+)",
    re.MULTILINE,
)
_RAISED_FROM = re.compile(r"\s*The above exception was the direct cause")


class Guard:
    def __init__(self) -> None:
        self._process: subprocess.Popen[bytes] | None = None

    def tell(self, entry: int | str) -> None:
        if self._process is None:
            pipes: dict[str, Any] = {"stdin": subprocess.PIPE} | dict.fromkeys(("stdout", "stderr"), subprocess.DEVNULL)
            self._process = subprocess.Popen([sys.executable, "-P", guard.__file__], bufsize=0, **pipes | _APART)
        assert self._process.stdin
        with contextlib.suppress(OSError):
            self._process.stdin.write(json.dumps(entry).encode() + b"\n")

    def close(self) -> None:
        if self._process:
            self._process.communicate(b"\n")


class Process(asyncio.SubprocessProtocol):
    """Unlike asyncio's own, it knows that a process has ended while a helper still holds its pipes."""

    def __init__(self, watcher: Guard, log_stdout: bool = False) -> None:
        self.code: int | None = None
        self.guard = watcher
        self._pid = 0
        self._input: asyncio.WriteTransport | None = None
        self._log_stdout = log_stdout
        self._output, self._log = bytearray(), bytearray()
        self._open = {1} if log_stdout else {1, 2}
        self._changed = asyncio.Event()

    async def start(self, program: Program, **options: Any) -> Process:
        loop, command = asyncio.get_running_loop(), program.command
        options |= {"cwd": program.folder, "env": {"PYTHONIOENCODING": "utf-8", **program.environment}, **_APART}
        options |= {"stderr": subprocess.STDOUT} if self._log_stdout else {}
        try:
            if isinstance(command, str):
                await loop.subprocess_shell(lambda: self, command, **options)
            else:
                await loop.subprocess_exec(lambda: self, *command, **options)
        except OSError as error:
            raise ItemError(f"{error.filename or 'the program'} cannot be run: {error.strerror}") from None
        except asyncio.CancelledError:
            await self.close()
            raise
        return self

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        self._transport = cast(asyncio.SubprocessTransport, transport)
        self._input = cast(asyncio.WriteTransport, self._transport.get_pipe_transport(0))
        self._pid = self._transport.get_pid()
        self.guard.tell(self._pid)

    def pipe_data_received(self, fd: int, data: bytes) -> None:
        if fd == 2 or self._log_stdout:
            self._log += data
            del self._log[:-_LOG_BYTES]
        elif len(self._output) <= MAX_OUTPUT_BYTES:
            self._output += data
        self._changed.set()

    def pipe_connection_lost(self, fd: int, exc: Exception | None) -> None:
        self._open.discard(fd)
        self._changed.set()

    def process_exited(self) -> None:
        self.code = self._transport.get_returncode()
        self._changed.set()

    async def _until(self, condition: Callable[[], object], seconds: float | None = None) -> None:
        with contextlib.suppress(TimeoutError):
            async with asyncio.timeout(seconds):
                while not condition():
                    self._changed.clear()
                    await self._changed.wait()

    async def _wait(self) -> None:
        await self._until(lambda: self.code is not None)

    @property
    def log(self) -> str:
        return self._whole_log()[-_SHOWN_CHARACTERS:]

    def _whole_log(self) -> str:
        text = redact(self._log.decode(errors="replace").replace("\r\n", "\n"))
        # The start of a full log may be the end of a secret.
        return text[_SHOWN_CHARACTERS:] if len(self._log) == _LOG_BYTES else text

    def write(self, value: object) -> None:
        self.send(json.dumps(value).encode() + b"\n")

    def send(self, data: bytes, last: bool = False) -> None:
        if self._input and not self._input.is_closing():
            if data:
                self._input.write(data)
            if last:
                with contextlib.suppress(OSError):
                    self._input.write_eof()

    async def read_until(self, mark: bytes) -> tuple[str, bool]:
        await self._until(lambda: mark in self._output or self._is_full or self.code is not None or 1 not in self._open)
        await self._until(lambda: mark in self._output or self._is_full or 1 not in self._open, _DRAIN_SECONDS)
        data, marked, rest = self._output.partition(mark)
        text, self._output = self._text(data), rest
        return text, bool(marked)

    async def read_all(self) -> str:
        await self._until(lambda: self._is_full or self.code is not None)
        await self._until(lambda: self._output or self.code or 1 not in self._open)  # It may answer in the background.
        await self._until(lambda: self._is_full or 1 not in self._open, _DRAIN_SECONDS)
        return self._text(self._output)

    @property
    def _is_full(self) -> bool:
        return len(self._output) > MAX_OUTPUT_BYTES

    def _text(self, data: bytearray) -> str:
        if self._is_full:
            raise ItemError(f"the output is over the limit of {MAX_OUTPUT_BYTES >> 20} MiB")
        return data.decode("utf-8-sig", errors="replace").replace("\r\n", "\n")

    async def how_it_ended(self, starting: bool = False) -> str:
        await self._wait()
        return f"ended with code {self.code}{await self.complaint(starting)}"

    async def complaint(self, starting: bool) -> str:
        """A colon and the line that says what went wrong. A failed start is often followed by a failed clean-up."""
        await self._until(lambda: not self._open, _DRAIN_SECONDS)
        log = self._whole_log().strip()
        errors = (found for found in _ERROR.finditer(log) if starting and not _RAISED_FROM.match(log, found.end()))
        line = next((found[1] or found[2] for found in errors), log.rpartition("\n")[2])
        return f": {line[:_SHOWN_CHARACTERS]}" if line else ""

    async def close(self, gently: bool = False) -> None:
        try:
            if gently:
                self.send(b"", last=True)
                await self._until(lambda: self._has_ended, _FAREWELL_SECONDS)
        finally:
            pid, self._pid = self._pid, 0
            if pid:
                guard.end(pid, running=not self._has_ended)
                self.guard.tell(-pid)
                await self._wait()
                self._close_pipes()

    @property
    def _has_ended(self) -> bool:
        return self.code is not None

    def _close_pipes(self) -> None:
        self._transport.close()
