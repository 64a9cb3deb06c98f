"""Builds the target that the options name."""

from __future__ import annotations

import ast
import contextlib
import hashlib
import os
from pathlib import Path

from ...context import Context
from ...discovery.declarations import flag_of
from ...errors import LladarError
from ...files.reading import read_bytes
from ...model import Json, digest
from ...protocols import Target
from ...services.credentials import Credentials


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
    target: Target = ctx.build(next(iter(claims.values())).load(), ctx=ctx, address=address)
    return target


def hashes_of(files: list[Path], ctx: Context) -> Json:
    """Of each of the agent's files, by a name that survives a move of its folder; and of its env files' settings."""
    if not files:
        return {}
    root = Path(os.path.commonpath([file.parent for file in files]))
    hashes = {file.relative_to(root).as_posix(): hashlib.sha256(_agent_in(file)).hexdigest()[:16] for file in files}
    envs = [path for path in ctx.inputs if path.is_file() and (".env" in path.name or path == ctx.settings.env_file)]
    settings = [line for line in ctx.service(Credentials).settings_in(envs) if not line.startswith("LLADAR_")]
    return hashes | ({"the settings in .env": digest(settings)[:16]} if settings else {})


def _agent_in(file: Path) -> bytes:
    """A script may hold both the agent and its call to us, where adding `resume=True` changes no agent."""
    content = read_bytes(file)
    with contextlib.suppress(SyntaxError, ValueError):
        for node in ast.walk(tree := ast.parse(content if b"lladar" in content else "")):
            if isinstance(node, ast.Call) and ast.unparse(node.func).rpartition(".")[2] in ("run_agent", "check"):
                node.keywords = [keyword for keyword in node.keywords if keyword.arg == "answer"]
        content = ast.unparse(tree).encode() or content
    return content
