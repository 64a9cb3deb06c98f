"""`--target python:FILE:FUNCTION`: a pool of worker processes, each answering one question at a time."""

from __future__ import annotations

import asyncio
import contextlib
import json
import os
import shutil
import sys
from asyncio.subprocess import Process
from dataclasses import dataclass
from pathlib import Path

from lladar_core import Context, ItemError, Json, LladarError, Session, Target
from lladar_core.toolkit import PIPED, end_process, last_line, last_words

_WORKER = Path(__file__).with_name("worker.py")
_UTF8 = {"PYTHONIOENCODING": "utf-8"}
_PROJECT_MARKS = (".git", "pyproject.toml", "requirements.txt")


class _Worker:
    def __init__(self, process: Process) -> None:
        self.process = process
        self._complaints = bytearray()
        self._draining = asyncio.create_task(last_words(process.stderr, self._complaints))

    async def receive(self) -> Json:
        assert self.process.stdout
        try:
            line = await self.process.stdout.readline()
        except ValueError:
            raise ItemError("the answer is over the size limit") from None
        if not line:
            await self._draining
            raise ItemError(
                f"the agent's process ended with code {await self.process.wait()}{last_line(self._complaints)}"
            )
        reply: Json = json.loads(line)
        return reply

    async def ask(self, question: str) -> Json:
        assert self.process.stdin
        self.process.stdin.write(json.dumps(question).encode() + b"\n")
        return await self.receive()

    async def close(self, patience: float = 0) -> None:
        """With patience, the agent may first flush its own files."""
        assert self.process.stdin
        self.process.stdin.close()
        try:
            with contextlib.suppress(TimeoutError):
                await asyncio.wait_for(self.process.wait(), patience)
        finally:
            self._draining.cancel()
            await end_process(self.process)


def project_python(file: Path) -> Path | None:
    """The interpreter of the nearest `.venv` or `venv`, looking no higher than the project's root."""
    for folder in file.parents:
        for place in (".venv/bin/python", "venv/bin/python", ".venv/Scripts/python.exe", "venv/Scripts/python.exe"):
            if (folder / place).is_file():
                return folder / place
        if any((folder / mark).exists() for mark in _PROJECT_MARKS):
            break
    return None


@dataclass
class PythonTarget(Target):
    address: str
    base: Path = Path()
    target_python: Path | None = None
    """The interpreter that runs the agent; by default its project's .venv or venv, or else ours."""
    fresh_process: bool = False
    """Start a new process for every trial, for a function that remembers earlier questions in globals."""

    def __post_init__(self) -> None:
        file, _, self._name = self.address.rpartition(":")
        if not file or not all(part.isidentifier() for part in self._name.split(".")):
            raise LladarError(f"python:{self.address} names no function. Write --target python:FILE:FUNCTION.")
        self._file = (self.base / Path(file).expanduser()).absolute()
        if not self._file.is_file():
            raise LladarError(f"{file}: there is no such file. Check --target.")
        wanted = self.target_python or project_python(self._file) or Path(sys.executable)
        if not (python := shutil.which(wanted.absolute()) or shutil.which(wanted)):
            raise LladarError(f"{wanted}: there is no such interpreter. Check --target-python.")
        self._python = python
        self._idle: list[_Worker] = []

    def describe(self) -> Json:
        base = self.base.absolute()
        file = self._file.relative_to(base) if self._file.is_relative_to(base) else Path(*self._file.parts[-2:])
        return {"kind": "python", "file": file.as_posix(), "function": self._name}

    async def start(self, ctx: Context, trials: int) -> None:
        # Even a conversation of one turn may leave its history in the function's globals.
        self.fresh_process |= "situation_config" in ctx.request.values
        # Loading comes before the first deadline, since an agent may take long to import.
        count = min(ctx.settings.concurrency, trials)
        try:
            await self._add_worker()
            async with asyncio.TaskGroup() as group:
                for _ in range(count - 1):
                    group.create_task(self._add_worker())
        except* ItemError as errors:
            raise LladarError(
                f"{self._file}: cannot load {self._name}: {errors.exceptions[0]}. Mend it, or check --target-python."
            ) from None

    async def _add_worker(self) -> None:
        arguments = (self._python, _WORKER, self._file, self._name)
        worker = _Worker(
            await asyncio.create_subprocess_exec(*arguments, env=_UTF8 | os.environ, cwd=self.base, **PIPED)
        )
        try:
            if problem := (await worker.receive()).get("error"):
                raise ItemError(problem)
        except BaseException:
            await worker.close()
            raise
        self._idle.append(worker)

    async def begin(self, session: Session) -> None:
        if not self._idle:
            await self._add_worker()
        session.state.update(worker=self._idle.pop(), busy=False)

    async def send(self, session: Session, message: str) -> str:
        if "worker" not in session.state:  # A target that stands in for this one may forward only `send`.
            await self.begin(session)
        session.state["busy"] = True
        reply = await session.state["worker"].ask(message)
        session.state["busy"] = False
        if "error" in reply:
            raise ItemError(reply["error"])
        return str(reply["answer"])

    async def end(self, session: Session) -> None:
        if worker := session.state.get("worker"):
            if session.state["busy"] or self.fresh_process or len(session.messages) > 2:
                await worker.close()
            else:
                self._idle.append(worker)

    async def stop(self) -> None:
        await asyncio.gather(*(worker.close(patience=2) for worker in self._idle))
