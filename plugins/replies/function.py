"""The `answer=` argument of the Python API: a function of the caller's own process."""

from __future__ import annotations

import functools
import inspect
import sys
import sysconfig
from collections.abc import Callable, Iterator
from pathlib import Path
from types import ModuleType
from typing import Any

from lladar_core import Context, Json, Reply, Session, Target
from lladar_core.services.replies import ReplyReader
from lladar_core.toolkit import in_daemon_thread


class FunctionTarget(Target):
    def __init__(self, function: Callable[[str], Any], ctx: Context) -> None:
        self._function, self._reader = function, ctx.service(ReplyReader)

    def describe(self) -> Json:
        return {"kind": "function", "name": getattr(self._function, "__qualname__", type(self._function).__name__)}

    def files(self) -> Iterator[Path]:
        """Its own file, and those of the user's modules that it has imported, however indirectly."""
        function = self._function
        function = inspect.unwrap(function.func if isinstance(function, functools.partial) else function)
        modules = [_module_of(function), _module_of(getattr(function, "__self__", None))]
        for module in modules:
            if file := _own_file(module):
                yield file
                modules += [used for used in set(map(_module_of, list(vars(module).values()))) if used not in modules]

    async def send(self, session: Session, message: str) -> Reply:
        return await self._reader.read_object(await in_daemon_thread(self._function, message), message)


def _module_of(value: object) -> ModuleType | None:
    # By type alone: a proxy, such as Flask's `request`, raises when it is asked anything.
    if issubclass(type(value), ModuleType):
        return value  # type: ignore[return-value]
    is_defined = issubclass(type(value), type) or type(value).__name__ in ("function", "method")
    return sys.modules.get(str((value if is_defined else type(value)).__module__))


def _own_file(module: ModuleType | None) -> Path | None:
    if module is None or not (name := vars(module).get("__file__")) or module.__name__.startswith("lladar"):
        return None
    file = Path(name)
    is_library = {"site-packages", "dist-packages"} & {*file.parts} or file.is_relative_to(sysconfig.get_path("stdlib"))
    return None if is_library else file
