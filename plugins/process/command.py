"""`--target "command:CMD"`: one process for each question."""

from __future__ import annotations

import asyncio
import contextlib
import itertools
import os
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from lladar_core import Blocked, ItemError, Json, LladarError, Session, Target, hide
from lladar_core.toolkit import PIPED, digest, end_process, is_secret_name, last_line, last_words, redact

MAX_OUTPUT_BYTES = 2**24
# Systems refuse to start a process with a much longer variable; stdin has no such limit.
_LONGEST_VARIABLE_BYTES = 30_000 if os.name == "nt" else 120_000
_NOT_FOUND_CODES = (126, 127, 9009)


@dataclass
class CommandTarget(Target):
    address: str
    base: Path = Path()
    # A plugin that builds on this target may set these two; `words` are run as they are, with no shell.
    environment: Mapping[str, str] = field(init=False, default_factory=lambda: os.environ)
    words: tuple[str, ...] = field(init=False, default=())

    def __post_init__(self) -> None:
        if not self.address.strip():
            raise LladarError('--target command: names no command. Write it like "command:python agent.py".')
        words = [word.strip("'\"") for word in self.address.replace("=", " ").split()]
        for name, value in itertools.pairwise(words):
            if is_secret_name(name) or name == "Bearer":
                hide(value)

    def describe(self) -> Json:
        # The rest of the command line may hold a credential that we cannot recognise.
        program = next((word for word in self.address.split() if "=" not in word), "")
        return {"kind": "command", "program": Path(program.strip("'\"")).name, "sha256": digest(redact(self.address))}

    async def send(self, session: Session, message: str) -> str:
        environment = {"PYTHONIOENCODING": "utf-8", **self.environment, "LLADAR_SESSION_ID": session.id}
        if len(message.encode()) <= _LONGEST_VARIABLE_BYTES and "\0" not in message:
            environment["LLADAR_QUESTION"] = message
        # The command is the user's own; the question never becomes part of it.
        start = asyncio.create_subprocess_exec if self.words else asyncio.create_subprocess_shell
        process = await start(*self.words or [self.address], env=environment, cwd=self.base, **PIPED)
        assert process.stdin and process.stdout
        output, complaints = bytearray(), bytearray()
        draining = asyncio.create_task(last_words(process.stderr, complaints))
        try:
            with contextlib.suppress(ConnectionError):
                process.stdin.write(message.encode())
                process.stdin.close()
            while piece := await process.stdout.read(2**16):
                output += piece
                if len(output) > MAX_OUTPUT_BYTES:
                    raise ItemError(f"the output is over the limit of {MAX_OUTPUT_BYTES >> 20} MiB")
            await draining
            code = await process.wait()
        finally:
            draining.cancel()
            await end_process(process)
        if code in _NOT_FOUND_CODES:
            raise Blocked(f"The command cannot be run{last_line(complaints)}. Check --target.")
        if code:
            raise ItemError(f"the command exited with code {code}{last_line(complaints)}")
        if not (answer := output.decode("utf-8-sig", errors="replace").replace("\r\n", "\n").strip()):
            raise ItemError(f"the command printed no answer{last_line(complaints)}")
        return answer
