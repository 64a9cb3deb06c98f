"""Reads plugin manifests. A plugin's code is imported only when one of its factories is chosen."""

from __future__ import annotations

import tomllib
from collections.abc import Iterable
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from ..errors import LladarError
from ..files.locations import BUNDLED
from .manifests import MANIFEST, installed_packages, package_folder, plugin_folders

if TYPE_CHECKING:
    from .declarations import Option

API_VERSION = 1
KINDS = ("targets", "models", "loaders", "formats", "dialects", "executors", "interpreters", "services", "commands")
_parsed = cache(tomllib.loads)


class Factory(NamedTuple):
    """One thing that a plugin offers."""

    kind: str
    name: str
    reference: str
    match: tuple[str, ...]
    help: str
    workflows: tuple[str, ...]
    """Those that take a service's options."""
    folder: Path
    package: str | None
    problem: str | None

    @property
    def bundled(self) -> bool:
        return self.folder.parent == BUNDLED / "plugins"

    def load(self) -> Any:
        from .importing import import_from

        if self.problem:
            raise LladarError(self.problem)
        module, _, attribute = self.reference.partition(":")
        try:
            loaded = getattr(import_from(self.folder, module, self.package), attribute)
        except AttributeError:
            raise LladarError(f"{self.folder / MANIFEST}: {self.reference} does not exist. Correct it.") from None
        if self.kind == "commands" and not hasattr(loaded, "make_context"):
            raise LladarError(f"{self.folder / MANIFEST}: {self.reference} is no command. Mark it @click.command.")
        return loaded

    def options(self) -> list[Option]:
        from .declarations import GIVEN_TO_A_TARGET, declared_options

        module, _, attribute = self.reference.partition(":")
        owner = self.folder.name if self.kind == "services" else self.name
        options = declared_options(self.folder.joinpath(*module.split(".")).with_suffix(".py"), attribute, owner)
        return [option for option in options if self.kind != "targets" or option.name not in GIVEN_TO_A_TARGET]


class Plugin(NamedTuple):
    name: str
    folder: Path
    description: str = ""
    factories: tuple[Factory, ...] = ()
    skills: tuple[Path, ...] = ()
    problem: str | None = None

    @property
    def bundled(self) -> bool:
        return self.folder.parent == BUNDLED / "plugins"

    def files(self) -> list[Path]:
        return [self.folder / MANIFEST, *self.folder.glob("*.py")]


def read_plugin(folder: Path, package: str | None = None) -> Plugin:
    """A broken manifest gives a plugin with a `problem`, so that it cannot break the others."""
    path = folder / MANIFEST
    try:
        manifest = _parsed(path.read_text(encoding="utf-8-sig"))
        problem = None
        if not isinstance(needed := manifest.get("api_version"), int):
            problem = f"{path}: it does not say which host it needs. Add api_version = {API_VERSION}."
        elif needed > API_VERSION:
            problem = f"{path}: it needs host API version {needed}, and this LLaDAR has {API_VERSION}. Upgrade LLaDAR."
        factories = tuple(
            Factory(
                *(kind, name, entry["factory"], tuple(entry.get("match", ())), entry.get("help", "")),
                *(tuple(entry.get("workflows", ())), folder, package, problem),
            )
            for kind in KINDS
            for name, written in manifest.get(kind, {}).items()
            for entry in [{"factory": written} if isinstance(written, str) else written]
        )
        skills = tuple(folder / place for place in manifest.get("skills", ()))
        return Plugin(manifest["name"], folder, manifest.get("description", ""), factories, skills, problem)
    except (OSError, ValueError, TypeError, AttributeError, KeyError) as error:
        cause = f"{error} is missing" if isinstance(error, KeyError) else error
        return Plugin(package or folder.name, folder, problem=f"{path}: not a valid manifest: {cause}. Correct it.")


def discover_plugins(extra: Iterable[Path] = ()) -> list[Plugin]:
    plugins = [read_plugin(folder) for folder in plugin_folders(extra)]
    for package in installed_packages():
        if folder := package_folder(package):
            plugins.append(read_plugin(folder, package))
        else:
            problem = f"The entry point {package!r} does not name an installed package. Reinstall that plugin."
            plugins.append(Plugin(package, Path(package), problem=problem))
    return plugins


def choose_factory(plugins: Iterable[Plugin], kind: str, name: str) -> Factory | None:
    """The factory with this name or `match` entry. Two of them are an error, but a user's service replaces ours."""
    found = [f for plugin in plugins for f in plugin.factories if f.kind == kind and name in (f.name, *f.match)]
    if kind == "services":
        found = [factory for factory in found if not factory.bundled] or found
    if len(found) > 1:
        raise LladarError(f"Both {found[0].folder} and {found[1].folder} offer {name!r} ({kind}). Remove one.")
    return found[0] if found else None
