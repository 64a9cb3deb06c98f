"""Merges what the user asked for: built-in defaults < the config file < explicit options."""

from __future__ import annotations

import contextlib
import difflib
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from ..discovery.catalog import Catalog
from ..discovery.declarations import GIVEN_TO_A_TARGET, Option, flag_of
from ..errors import LladarError
from ..files.reading import read_toml
from ..files.schemas import require_version, validate
from ..model import Json
from .options import name_of, options_of
from .settings import SETTINGS, host_options

CONFIG_VERSION = 2
_CHOICES = {"target": "targets", "executor": "executors", "skill_runtime": "interpreters"}
SECTIONS = {"generate": "test_dataset", "evaluate": "eval"}


@dataclass
class Request:
    """The options of one workflow, before they are typed."""

    catalog: Catalog
    known: list[Option]
    values: Json = field(default_factory=dict)
    explicit: set[str] = field(default_factory=set)
    """Given as a flag or an argument. It is an error if nothing takes one of these."""
    folders: dict[str, Path] = field(default_factory=dict)
    """What the relative paths of a value from the config file are relative to."""
    overridden: list[str] = field(default_factory=list)
    facts: set[str] = field(default_factory=set)

    def given(self, name: str) -> bool:
        """Whether the user set this option, in any way."""
        return name in self.explicit or name in self.folders

    def flag(self, name: str) -> str:
        return next((option.flag for option in self.known if option.name == name), flag_of(name))


def listed(value: Any) -> list[Any]:
    return list(value) if isinstance(value, list | tuple) else [] if value is None else [value]


def read_config(path: Path) -> Json:
    config = read_toml(path)
    if "schema_version" not in config:
        raise LladarError(f"{path}: it has no schema_version = 2. Add that, or start from `lladar create config`.")
    if config["schema_version"] == 1:
        raise LladarError(
            f"{path}: only schema_version = 2 is read, and version 1 is not. Regenerate it with `lladar create config`."
        )
    require_version(config, CONFIG_VERSION, str(path))
    validate(config, "config", str(path))
    return config


def known_options(workflow: str, catalog: Catalog, values: Mapping[str, Any], base: Path = Path()) -> list[Option]:
    """The host's; those of the real classes that `values` name; and then all that others declare."""
    options = host_options(workflow)
    for reference in listed(values.get("skill")):
        with contextlib.suppress(LladarError):  # It fails later, with the cause, when it is loaded to run.
            skill = catalog.skill(reference, base) if isinstance(reference, str | Path) else None
            options += options_of(skill.load(), skill.name) if skill and workflow in skill.real_workflows() else []
    for name, kind in _CHOICES.items():
        for written in listed(values.get(name)) if hasattr(SETTINGS.get(workflow), name) else ():
            with contextlib.suppress(LladarError):
                factory = catalog.factory(kind, str(written).partition(":")[0])
                options += options_of(factory.load(), factory.name, GIVEN_TO_A_TARGET if kind == "targets" else ())
    return options + catalog.options(workflow)


def make_request(workflow: str, given: Mapping[str, Any], preferred: Mapping[str, Any] = {}) -> Request:
    """`preferred` values replace the built-in defaults, wherever something takes them."""
    given = {name: value for name, value in given.items() if value is not None and value != ()}
    path = Path(given["config"]) if "config" in given else None
    base = path.parent if path else Path()
    config = read_config(path) if path else {}
    section = config.get(SECTIONS.get(workflow, workflow), {})
    saved = {name: value for name, value in config.items() if name != "schema_version" and not isinstance(value, dict)}
    saved |= section

    catalog = Catalog([*(base / p for p in listed(saved.get("plugin"))), *map(Path, listed(given.get("plugin")))])
    known = known_options(workflow, catalog, saved | given, Path() if "skill" in given else base)
    request = Request(catalog, known, dict(preferred))
    names = {option.name for option in request.known}
    for key, value in saved.items():
        name = name_of(key, request.known)
        if name not in names:
            place = f"[{SECTIONS.get(workflow, workflow)}]" if key in section else "the top level"
            raise LladarError(f"{path}: {key!r} is not a setting of {place}. {suggestion(name, names)}")
        request.values[name], request.folders[name] = value, base
    for key, value in given.items():
        name = name_of(key, request.known)
        if name in request.folders and not _same(request.values[name], value, base):
            request.overridden.append(name)
        request.values[name] = value
        request.folders.pop(name, None)
        request.explicit.add(name)
    request.facts = {f"option:{name}" for name, value in request.values.items() if value not in (False, [], "")}
    request.facts |= {f"option:{name}={value}" for name, value in request.values.items() if isinstance(value, str)}
    request.facts |= {"config"} if path else set()
    return request


def _same(saved: Any, given: Any, base: Path) -> bool:
    old, new = (list(map(str, listed(value))) for value in (saved, given))
    return len(old) == len(new) and all(
        a == b or (len(a + b) < 255 and (base / a).resolve() == Path(b).resolve())
        for a, b in zip(old, new, strict=True)
    )


def suggestion(name: str, known: set[str]) -> str:
    close = difflib.get_close_matches(name, sorted(known), 1)
    return f"Did you mean {close[0]}?" if close else "See --help for the options."
