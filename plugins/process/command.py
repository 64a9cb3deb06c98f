"""`--target "command:CMD"`: one process for each question."""

from __future__ import annotations

import itertools
import os
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from lladar_core import Context, Json, LladarError, Reply, Session, hide
from lladar_core.services.children import Children, Program
from lladar_core.services.credentials import Credentials
from lladar_core.toolkit import digest, redact

from .program import LocalTarget
from .sources import named_in


@dataclass
class CommandTarget(LocalTarget):
    def __post_init__(self) -> None:
        if not self.address.strip():
            raise LladarError('--target command: names no command. Write it like "command:python agent.py".')
        words = [word.strip("'\"") for word in self.address.replace("=", " ").split()]
        for name, value in itertools.pairwise(words):
            if name == "Bearer" or self.ctx.service(Credentials).is_secret_name(name):
                hide(value)

    def describe(self) -> Json:
        # The rest of the command line may hold a credential that we cannot recognise.
        program = Path(next((word for word in self.address.split() if "=" not in word), "").strip("'\"")).name
        return {"kind": "command", "program": program, "sha256": digest(redact(self.address))} | super().describe()

    def scripts(self) -> Iterable[Path]:
        return named_in(self.address, self.base)

    async def start(self, ctx: Context, trials: int) -> None:
        await super().start(ctx, trials)
        self._children = ctx.service(Children)

    async def send(self, session: Session, message: str) -> Reply:
        # The command is the user's own; the question never becomes part of it.
        program = Program(self.address, self.base, os.environ)
        output = await self._children.ask(program, session.id, message)
        if any(self._paths):
            return self._marked(self._reader.read(output, "application/json", self._paths, message))
        return self._marked(self._reader.read_result({"value": output}, question=message))
