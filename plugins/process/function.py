"""`--target python:FILE:FUNCTION`: a process for each trial, so that no trial sees what another left in a global."""

from __future__ import annotations

import os
import shutil
import sys
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from lladar_core import Context, ItemError, Json, LladarError, Reply, Session
from lladar_core.services.children import Children, Function, Program

from .program import LocalTarget
from .sources import up_to_project

_INTERPRETERS = (".venv/bin/python", "venv/bin/python", ".venv/Scripts/python.exe", "venv/Scripts/python.exe")


@dataclass
class PythonTarget(LocalTarget):
    target_python: Path | None = None
    """The interpreter that runs the agent; by default its project's .venv or venv, or else ours."""
    fresh_process: bool | None = None
    """Load the function anew for each trial, not once to be copied. With --no-, trials share processes and globals."""
    startup_timeout: float = 120.0
    """Seconds that the agent may take to load, or its service to get ready."""

    def __post_init__(self) -> None:
        file, _, self._name = self.address.rpartition(":")
        if not file or not all(part.isidentifier() for part in self._name.split(".")):
            raise LladarError(f"python:{self.address} names no function. Write --target python:FILE:FUNCTION.")
        self._file = (self.base / Path(file).expanduser()).absolute()
        if not self._file.is_file():
            raise LladarError(f"{file}: there is no such file. Check --target.")
        if self.startup_timeout <= 0:
            raise LladarError(f"--startup-timeout must be above 0, not {self.startup_timeout:g}.")
        nearest = (folder / place for folder in up_to_project(self._file) for place in _INTERPRETERS)
        wanted = self.target_python or next(filter(Path.is_file, nearest), Path(sys.executable))
        if not (python := shutil.which(wanted.absolute()) or shutil.which(wanted)):
            raise LladarError(f"{wanted}: there is no such interpreter. Check --target-python.")
        self._python = str(python)
        self._function: Function | None = None

    def describe(self) -> Json:
        base = self.base.absolute()
        file = self._file.relative_to(base) if self._file.is_relative_to(base) else Path(*self._file.parts[-2:])
        return {"kind": "python", "file": file.as_posix(), "function": self._name} | super().describe()

    def scripts(self) -> Iterable[Path]:
        return [self._file]

    async def start(self, ctx: Context, trials: int) -> None:
        await super().start(ctx, trials)
        # A conversation leaves its history in the function's globals, so it never shares a process.
        shares = self.fresh_process is False and not ctx.conversations
        self._function = ctx.service(Children).function(
            Program([self._python], self.base, os.environ),
            f"{self._file}:{self._name}",
            "fresh" if self.fresh_process else "shared" if shares else "copy",
            self.startup_timeout,
        )
        try:  # The worker is left unused, for the first trial.
            await self._function.begin("")
            await self._function.end("")
        except ItemError as error:
            raise LladarError(
                f"{self._file}: cannot load {self._name}: {error}. Fix it, or check --target-python."
            ) from None

    async def begin(self, session: Session) -> None:
        assert self._function
        await self._function.begin(session.id)

    async def send(self, session: Session, message: str) -> Reply:
        assert self._function
        result = await self._function.call(session.id, message)
        return self._marked(self._reader.read_result(result, self._paths, message))

    async def end(self, session: Session) -> None:
        assert self._function
        await self._function.end(session.id)

    async def stop(self) -> None:
        if self._function:
            await self._function.stop()
