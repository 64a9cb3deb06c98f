"""The `Children` service."""

from __future__ import annotations

import dataclasses
import os
from pathlib import Path

from lladar_core import Blocked, Context, ItemError
from lladar_core.services.children import Child, Function, Isolation, Program

from .child import Guard, Process
from .workers import Workers

# Systems refuse to start a process with a much longer variable; stdin has no such limit.
_LONGEST_VARIABLE_BYTES = 30_000 if os.name == "nt" else 120_000
_NOT_FOUND_CODES = (126, 127, 9009)


@dataclasses.dataclass
class Processes:
    ctx: Context

    def __post_init__(self) -> None:
        self._guard = Guard()

    async def start(self, program: Program, *, log_stdout: bool = False) -> Child:
        return await Process(self._guard, log_stdout).start(program)

    async def ask(self, program: Program, session_id: str, message: str) -> str:
        variables = {**program.environment, "LLADAR_SESSION_ID": session_id}
        if len(message.encode()) <= _LONGEST_VARIABLE_BYTES and "\0" not in message:
            variables["LLADAR_QUESTION"] = message
        process = await Process(self._guard).start(dataclasses.replace(program, environment=variables))
        try:
            process.send(message.encode(), last=True)
            output = (await process.read_all()).strip()
            if process.code in _NOT_FOUND_CODES:
                raise Blocked(f"The command cannot be run{await process.complaint(True)}. Check --target.")
            if process.code or not output:
                outcome = f"exited with code {process.code}" if process.code else "printed no answer"
                raise ItemError(f"the command {outcome}{await process.complaint(True)}")
            return output
        finally:
            await process.close()

    def function(self, python: Program, name: str, isolation: Isolation, patience: float, pick: str = "") -> Function:
        return Workers(self.ctx, self._guard, python, name, isolation, patience, pick)

    def remove_at_end(self, folder: Path) -> None:
        self._guard.tell(str(folder))

    def close(self) -> None:
        self._guard.close()
