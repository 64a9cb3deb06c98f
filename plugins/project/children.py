"""A long-lived program of the project, with the end of what it has written."""

from __future__ import annotations

import asyncio
import json
from asyncio.subprocess import Process
from collections.abc import Mapping, Sequence
from typing import Any

from lladar_core import ItemError
from lladar_core.toolkit import PIPED, end_process, last_line, last_words

from .adapter import PYTHON
from .workspace import RUNTIME, Workspace

_GRACE_SECONDS = 2


def launched(command: Sequence[str], mode: str) -> Sequence[str]:
    """A Python command, run through runtime/launch.py. Any other stays as it is."""
    program, *arguments = command
    is_python = program in (PYTHON, "python", "python3") and arguments[:1] not in ([], ["-c"])
    return [program, str(RUNTIME / "launch.py"), mode, *(a for a in arguments if a != "-u")] if is_python else command


def node_options(preload: str, workspace: Workspace) -> dict[str, str]:
    """The variable that has any Node program load one of our scripts first."""
    script = json.dumps(str(RUNTIME / preload), ensure_ascii=False)
    return {"NODE_OPTIONS": f"--require {script} {workspace.variables.get('NODE_OPTIONS', '')}"}


class Child:
    def __init__(self, process: Process) -> None:
        self.process = process
        self.log = bytearray()
        self._draining = asyncio.create_task(last_words(process.stderr or process.stdout, self.log))

    @classmethod
    async def start(
        cls, workspace: Workspace, command: Sequence[str], folder: str, variables: Mapping[str, str] = {}, **pipes: Any
    ) -> Child:
        words, environment = workspace.words(command, folder), workspace.environment(folder) | dict(variables)
        try:
            cwd = workspace.inside(folder)
            return cls(await asyncio.create_subprocess_exec(*words, cwd=cwd, env=environment, **{**PIPED, **pipes}))
        except OSError as error:
            raise ItemError(f"{command[0]} cannot be run: {error.strerror}") from None

    def write(self, value: object) -> None:
        assert self.process.stdin
        self.process.stdin.write(json.dumps(value).encode() + b"\n")

    async def read_until(self, mark: bytes) -> tuple[str, bool]:
        """What it prints before the mark, and whether the mark came before the output ended."""
        assert self.process.stdout
        try:
            data, marked = (await self.process.stdout.readuntil(mark)).removesuffix(mark), True
        except asyncio.IncompleteReadError as ended:
            data, marked = ended.partial, False
        except asyncio.LimitOverrunError:
            raise ItemError("the output is over the size limit") from None
        return data.decode("utf-8-sig", errors="replace").replace("\r\n", "\n"), marked

    async def how_it_ended(self) -> str:
        await asyncio.wait([self._draining], timeout=_GRACE_SECONDS)
        return f"ended with code {await self.process.wait()}{last_line(self.log)}"

    async def close(self, gently: bool = False) -> None:
        """Gently, it may first notice the end of its input, and stop what it started."""
        try:
            if gently and self.process.stdin:
                self.process.stdin.close()
                await asyncio.wait([self._draining], timeout=_GRACE_SECONDS)
        finally:
            self._draining.cancel()
            await end_process(self.process)
