"""What a function and a command have in common: local files, and a reply that is read from their result."""

from __future__ import annotations

import asyncio
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from lladar_core import Context, Json, Target
from lladar_core.services.fallbacks import Fallbacks
from lladar_core.services.replies import ReplyReader

from .sources import env_files, hide_env_files, with_imports


@dataclass
class LocalTarget(Target):
    address: str
    ctx: Context
    answer_path: str | None = None
    """Where the answer is in the reply, or in each event of a stream, as JMESPath."""
    sources_path: str | None = None
    """Where the sources are in the reply, as JMESPath."""
    tools_path: str | None = None
    """Where the tool calls are in the reply, as JMESPath."""

    @property
    def base(self) -> Path:
        return self.ctx.folder_of("target")

    def describe(self) -> Json:
        paths = {"answer_path": self.answer_path, "sources_path": self.sources_path, "tools_path": self.tools_path}
        return {name: path for name, path in paths.items() if path}

    def scripts(self) -> Iterable[Path]:
        raise NotImplementedError

    def files(self) -> Iterable[Path]:
        files = with_imports(self.scripts(), self.base)
        self.ctx.inputs += env_files(files, self.base)  # Apart from `files`, since a new key ends no resume.
        return files

    async def start(self, ctx: Context, trials: int) -> None:
        files = list(self.files())
        self._reader = ctx.service(ReplyReader)
        self._paths = self._reader.paths(self.answer_path, self.sources_path, self.tools_path)
        hide_env_files(files, self.base, ctx)
        self._marked = await asyncio.to_thread(ctx.service(Fallbacks).marker, files)
