"""Arrives at a verified adapter: from the source if it can, with a model if it must, and by asking where it cannot."""

from __future__ import annotations

import asyncio
import contextlib
import json
import re
from collections.abc import Sequence

from lladar_core import Blocked, ItemError, LladarError, NeedsChoice
from lladar_core.toolkit import in_daemon_thread

from .adapter import Adapter
from .bench import Bench, Failed
from .explorer import Explorer
from .finding.names import EVIDENT, Candidate
from .finding.openapi import openapi_routes
from .finding.routes import candidates
from .finding.survey import Survey, best, survey

MAX_STEPS = 16
MAX_PROPOSALS = 4
_OTHER_WAYS = "name it with --interface FILE.py:FUNCTION, --entrypoint or --adapt"


class Search:
    def __init__(self, bench: Bench, interface: str | None, interactive: bool) -> None:
        self._bench, self._interface, self._interactive = bench, interface, interactive
        self._ctx, self._workspace, self._service = bench.ctx, bench.workspace, bench.service
        self._failures: list[Failed] = []

    async def adapter(self) -> Adapter:
        found = await in_daemon_thread(survey, self._workspace, not self._service.is_ours)
        if not found.plausible:
            found = await self._described_by_service(found)
        if (candidate := await self._choose(found)) and (adapter := await self._first_that_works(candidate)):
            return adapter
        if self._ctx.model and not any(failure.needs_credential for failure in self._failures):
            return await self._with_model()
        raise self.given_up(self._failures)

    async def _described_by_service(self, found: Survey) -> Survey:
        """Routes that are made at run time are still in the service's own OpenAPI document."""
        for start in found.starts[:1] if self._service.is_ours else [Adapter("", "http")]:
            with contextlib.suppress(ItemError):
                await self._service.start(start)
                routes = openapi_routes((await self._service.look_at("/openapi.json")).text)
                if described := list(candidates(routes, [start])):
                    return Survey([*described, *found.every], best(described), found.starts)
        return found

    async def _choose(self, found: Survey) -> Candidate | None:
        plausible, wanted = found.plausible, self._interface
        listing = _numbered(plausible)
        if wanted is None and len(plausible) > 1:
            if not self._interactive:
                raise NeedsChoice(
                    f"{self._workspace.original.name} has {len(plausible)} plausible interfaces: {listing}. "
                    "Choose one with --interface NUMBER or NAME, or add --interactive."
                )
            wanted = await self._ask("Which interface is the agent to test?", [*map(str, plausible)])
        elif wanted is None and not plausible and not self._ctx.model and self._interactive:
            wanted = await self._ask("No interface is evident. Which function answers? Write FILE.py:FUNCTION.")
        if wanted is None:
            return next(iter(plausible), None)
        if wanted.isdecimal() and 0 < int(wanted) <= len(plausible):
            return plausible[int(wanted) - 1]
        named = [
            c for c in found.every if wanted in (c.first.name, c.first.name.split()[-1], c.first.name.split(":")[-1])
        ]
        named = named or [candidate for candidate in found.every if candidate.file == wanted]
        if len(named := best(named) or named) == 1:
            return named[0]
        if re.fullmatch(r".+\.py:[\w.()]+", wanted) and wanted.rpartition(":")[0] in self._workspace.files:
            return Candidate([Adapter(wanted, "function", function=wanted, found_by="user")], EVIDENT)
        raise LladarError(
            f"{wanted!r} is not one interface of the project. Choose from: {listing or 'FILE.py:FUNCTION'}."
        )

    async def _ask(self, question: str, choices: Sequence[str] = ()) -> str:
        self._ctx.console.notice("\n".join([question, *(f"  {n}. {choice}" for n, choice in enumerate(choices, 1))]))
        with contextlib.suppress(EOFError):
            if answer := str(await in_daemon_thread(input)).strip():
                return answer
        raise NeedsChoice(f"No answer was given to: {question} Answer it, or {_OTHER_WAYS}.")

    async def _first_that_works(self, candidate: Candidate) -> Adapter | None:
        ways = list(candidate.adapters)
        if self._ctx.conversations:  # A process for each question cannot remember.
            ways.sort(key=lambda way: way.kind == "command")
        for way in ways:
            start = (way.command, way.app)
            if any(not f.did_start and (f.adapter.command, f.adapter.app) == start for f in self._failures):
                continue
            try:
                verified = await self._bench.verify(way)
            except Failed as failure:
                self._failures.append(failure)
                if failure.needs_credential:
                    break
            else:
                if way.name != candidate.first.name:
                    self._ctx.warn(f"{self._failures[0]}. Testing {way.name}, which it builds on, instead.")
                return verified
        return None

    async def _with_model(self) -> Adapter:
        self._ctx.console.notice(f"Reading the project with {self._ctx.model.name}. Its source goes to that model.")
        explorer = await in_daemon_thread(Explorer, self._workspace, self._ctx, not self._service.is_ours)
        if self._interface:
            explorer.tell("The user chose this interface:", self._interface)
        for failure in self._failures[:2]:
            explorer.tell("This was tried, and failed:", _account(failure))
        proposals = 0
        for left in range(MAX_STEPS, 0, -1):
            try:
                step = await asyncio.to_thread(explorer.step, left)
            except ItemError as error:
                raise self.given_up(self._failures, f"Reading the project failed: {error}") from None
            if step["action"] == "ask":
                answer = await self._clarify(step["question"], step.get("candidates", []))
                explorer.tell(f"You asked: {step['question']}\nThe user said: {answer}")
            elif step["action"] == "propose":
                try:
                    return await self._bench.verify_proposal(explorer.proposal(step))
                except Failed as failure:
                    self._ctx.emit(f"The model's adapter failed: {failure}")
                    self._failures.insert(0, failure)
                    explorer.tell("Your adapter failed. Repair it, or ask if only a person can:", _account(failure))
                if (proposals := proposals + 1) == MAX_PROPOSALS:
                    break
        raise self.given_up(self._failures, "The model found no adapter that works")

    async def _clarify(self, question: str, choices: list[str]) -> str:
        if not self._interactive:
            asked = f"{question} {_numbered(choices)}." if choices else question
            raise NeedsChoice(f"The model asks: {asked} Add --interactive to answer, or {_OTHER_WAYS}.")
        answer = await self._ask(question, choices)
        numbered = {str(n): choice for n, choice in enumerate(choices, 1)}
        return numbered.get(answer) or self._workspace.masked(answer)

    def given_up(self, failures: Sequence[Failed], lead: str = "") -> LladarError:
        """The error to end with. The project's log is shown above it."""
        name = self._workspace.original.name
        if not failures:
            ways = _OTHER_WAYS if self._service.is_ours else "describe the request with --target URL or --adapt"
            remedy = f"You can {ways}" if self._ctx.model else f"Let a model read it with --model, or {ways}"
            return NeedsChoice(f"{lead or f'Found no evident way to ask {name} a question'}. {remedy}.")
        failure = next((failure for failure in failures if failure.needs_credential), None)
        failure = failure or next((failure for failure in failures if failure.did_start), failures[0])
        if failure.needs_credential:
            return NeedsChoice(f"{failure.cause}.")
        if failure.log:
            self._ctx.console.notice(
                f"The end of {name}'s log:\n" + "\n".join(f"  | {line}" for line in failure.log.split("\n"))
            )
        return Blocked(f"{lead + '. ' if lead else ''}{failure}. {self._remedy(failure)}")

    def _remedy(self, failure: Failed) -> str:
        said = f"{failure.cause} {failure.log}"
        if "No module named" in said:
            return "Install the project's requirements in its .venv, or give --target-python."
        if re.search(r"Cannot find (module|package)|: not found", said):
            return "Run `npm install` in the project."
        if not self._service.is_ours and "connection to" in said:
            return "Check that the service at --service-url is running."
        if file := next((file for file in self._workspace.secret_files if "env" in file), None):
            return f"{file} is not copied: if the project needs it, add --env-file {self._workspace.original / file}"
        otherwise = _OTHER_WAYS if self._ctx.model else f"let a model read the project with --model, or {_OTHER_WAYS}"
        return f"Check the project and the values in --env-file. If this is the wrong way to ask it, {otherwise}."


def _numbered(choices: Sequence[object]) -> str:
    return "; ".join(f"{number}. {choice}" for number, choice in enumerate(choices, 1))


def _account(failure: Failed) -> str:
    adapter = failure.adapter.but(evidence=()).document()
    return f"{json.dumps(adapter, ensure_ascii=False)}\nFailure: {failure.cause}\n{failure.log}".strip()
