"""Builds the target that the options name."""

from __future__ import annotations

import inspect
from collections.abc import Callable
from typing import Any

from ...context import Context
from ...discovery.declarations import flag_of
from ...errors import ItemError, LladarError
from ...model import Json, Session
from ...protocols import Target
from ...runtime.concurrency import in_daemon_thread


class FunctionTarget(Target):
    """The `answer=` argument of the Python API."""

    def __init__(self, function: Callable[[str], Any]) -> None:
        self._function = function

    def describe(self) -> Json:
        return {"kind": "function", "name": getattr(self._function, "__qualname__", type(self._function).__name__)}

    async def send(self, session: Session, message: str) -> str:
        answer = await in_daemon_thread(self._function, message)
        answer = await answer if inspect.isawaitable(answer) else answer
        if not isinstance(answer, str):
            raise ItemError(f"the function returned {type(answer).__name__}, not text")
        return answer


def open_target(ctx: Context) -> Target:
    """A plugin claims a target by the prefix of `--target`, or by a flag that is in its manifest's `match`."""
    request = ctx.request
    flags = sorted(flag_of(fact.removeprefix("option:")) for fact in request.facts if fact.startswith("option:"))
    claims = {flag: factory for flag in flags if (factory := ctx.catalog.find("targets", flag))}
    address = ""
    if written := request.values.get("target"):
        prefix, _, address = str(written).partition(":")
        if not ctx.catalog.find("targets", prefix):
            kinds = [f.name for f in ctx.catalog.factories("targets") if not any(m.startswith("-") for m in f.match)]
            problems = "".join(f" Also: {plugin.problem}" for plugin in ctx.catalog.plugins if plugin.problem)
            raise LladarError(f"--target must begin with one of {', '.join(sorted(kinds))} and a colon.{problems}")
        claims["--target"] = ctx.catalog.factory("targets", prefix)
        address = str(written) if address.startswith("//") else address
    if explicit := {flag: f for flag, f in claims.items() if flag[2:].replace("-", "_") in request.explicit}:
        claims = explicit  # A target on the command line replaces the config file's.
    if not claims:
        raise LladarError("No agent to test. Name one, such as --target python:agent.py:answer; see --help.")
    if len({factory.name for factory in claims.values()}) > 1:
        raise LladarError(f"{' and '.join(claims)} cannot be combined. Choose one target.")
    target: Target = ctx.build(
        next(iter(claims.values())).load(), ctx=ctx, address=address, base=ctx.folder_of("target")
    )
    return target
