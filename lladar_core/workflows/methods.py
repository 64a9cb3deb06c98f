"""Chooses the skills of one invocation, and registers them with a plugin manager of its own."""

from __future__ import annotations

import dataclasses
import hashlib
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any

import pluggy

from .. import hookspecs
from ..config.options import options_of
from ..context import Context
from ..discovery import defaults
from ..discovery.catalog import Skill
from ..discovery.importing import describe_failure
from ..errors import LladarError
from ..files.artifacts import as_plain
from ..files.journal import RELEASE
from ..files.reading import read_bytes
from ..model import Json


class Methods:
    def __init__(self, ctx: Context, facts: Collection[str] = ()) -> None:
        self._ctx = ctx
        self._manager = pluggy.PluginManager("lladar")
        self._manager.add_hookspecs(hookspecs)
        self.hook = getattr(self._manager.hook, f"lladar_{ctx.workflow}")
        self.records: list[Json] = []
        self._finding_kinds: dict[str, list[str]] = {}
        for chosen in self._choose({*facts, *ctx.request.facts, *(["model"] if ctx.model else [])}):
            self._register(chosen)

    def _choose(self, facts: set[str]) -> list[Any]:
        """Skills, or objects with hooks that came through the Python API."""
        ctx, workflow = self._ctx, self._ctx.workflow
        chosen = [
            ctx.catalog.skill(given, ctx.folder_of("skill")) if isinstance(given, str | Path) else given
            for given in ctx.settings.skill
        ]

        def lacks(name: str) -> bool:
            return all(skill.name != name for skill in chosen if isinstance(skill, Skill))

        if not chosen and (name := defaults.first(workflow, "choose", facts)):
            chosen.append(ctx.catalog.skill(name))
        if (name := defaults.first(workflow, "base", facts)) and lacks(name):
            chosen.insert(0, ctx.catalog.skill(name))
        for rule in defaults.matching(workflow, "add", facts):
            classes = [skill.load() for skill in chosen if isinstance(skill, Skill) and skill.class_name]
            taken = {f"option:{option.name}" for cls in classes for option in options_of(cls, "")}
            if lacks(rule["use"]) and taken.isdisjoint(rule["when"]):
                chosen.append(ctx.catalog.skill(rule["use"]))
        return chosen

    def _register(self, chosen: Any) -> None:
        if isinstance(chosen, Skill):
            method, record = self._load(chosen)
            self._finding_kinds[chosen.name] = chosen.finding_kinds
        else:
            method, record = chosen, {"name": type(chosen).__name__, "options": _options_of(chosen)}
        if self._manager.is_registered(method):
            raise LladarError(f"The skill {record['name']} is given twice. Pass it once.")
        before = len(self.hook.get_hookimpls())
        try:
            self._manager.register(method, f"{len(self.records)}:{record['name']}")
        except pluggy.PluginValidationError as error:
            raise LladarError(f"The skill {record['name']} does not fit its hook: {error}") from None
        if len(self.hook.get_hookimpls()) == before:
            raise LladarError(f"The skill {record['name']} has no {self.hook.name} marked @hookimpl. Add that.")
        self.records.append(record)

    def _load(self, skill: Skill) -> tuple[object, Json]:
        ctx = self._ctx
        if skill.problem:
            raise LladarError(skill.problem)
        record = skill.record() | {"description": skill.front_matter["description"]}
        ctx.inputs += [skill.folder / name for name in record["files"]]
        if (workflows := skill.real_workflows()) and ctx.workflow not in workflows:
            raise LladarError(
                f"{skill.name} is a skill for the {workflows[0]} workflow, not {ctx.workflow}. Pass it to that command."
            )
        if skill.class_name:
            with skill_failures(skill.name):
                method = ctx.build(skill.load(), ctx=ctx)
            return method, record | {"options": _options_of(method)}
        factory = ctx.catalog.interpreter_for(skill) or ctx.catalog.factory("interpreters", ctx.settings.skill_runtime)
        interpreter = ctx.build(factory.load())
        record |= {"options": _options_of(interpreter), "runtime": factory.name}
        return interpreter.load(skill, ctx), record

    def collect(self, **arguments: Any) -> list[tuple[str, Any, list[str]]]:
        """Call the hook. Each result comes with its skill's name and declared kinds of finding, first skill first."""
        owners: dict[int, str] = {}

        def noting(function: Any, name: str, *values: Any) -> Any:
            owners[id(result := function(*values))] = name
            return result

        for implementation in self.hook.get_hookimpls():
            if not (implementation.wrapper or implementation.hookwrapper):
                name = implementation.plugin_name.partition(":")[2]
                implementation.function = partial(noting, implementation.function, name)
        results = self.hook(**arguments)[::-1]
        # What a wrapper returned may stand for any of the skills.
        every = [kind for kinds in self._finding_kinds.values() for kind in kinds]
        named = [(owners.get(id(result)), result) for result in results]
        return [(n or self.names, result, self._finding_kinds.get(n, []) if n else every) for n, result in named]

    @property
    def names(self) -> str:
        return " + ".join(record["name"] for record in self.records)

    def fingerprint(self) -> Json:
        """What must not change between a command and its resumption."""
        fields = {"skills": [[record["name"], record.get("sha256"), record.get("runtime")] for record in self.records]}
        options = {name: value for record in self.records for name, value in record["options"].items()}
        values = self._ctx.request.values
        shared = self._ctx.catalog.service_options(self._ctx.workflow)
        options |= {option.name: _recorded(values[option.name]) for option in shared if option.name in values}
        return options | fields | {"seed": self._ctx.settings.seed, "model": self._ctx.model.name} | RELEASE

    def provenance(self) -> list[Json]:
        """The skills that were chosen, then those that they called."""
        chosen = {record.get("sha256") for record in self.records}
        called = (skill.record() for skill in self._ctx.borrowed.values())
        return self.records + [record | {"borrowed": True} for record in called if record["sha256"] not in chosen]

    def announce(self, action: str) -> None:
        self._ctx.refuse_unused_options()
        self._ctx.emit(f"{action} with {self.names} (model: {self._ctx.model.name})")


def _options_of(method: object) -> Json:
    fields = dataclasses.fields(method) if dataclasses.is_dataclass(method) else ()
    return {
        field.name: _recorded(getattr(method, field.name)) for field in fields if field.init and field.name != "ctx"
    }


def _recorded(value: object) -> Any:
    """A file counts by its contents, not by its place on this machine."""
    if isinstance(value, list | tuple):
        return [_recorded(element) for element in value]
    if isinstance(value, Path):
        contents = {"sha256": hashlib.sha256(read_bytes(value)).hexdigest()} if value.is_file() else {}
        return {"file": value.name, **contents}
    try:
        return as_plain(value)
    except TypeError:
        return type(value).__name__


@contextmanager
def skill_failures(names: str) -> Iterator[None]:
    """Turn a bug in a skill into one line that says where it is."""
    try:
        yield
    except LladarError:
        raise
    except (Exception, SystemExit) as error:
        raise LladarError(f"The skill {names} failed: {describe_failure(error)}. Fix it and try again.") from error
