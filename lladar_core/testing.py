"""The kit that skills, plugins and agents are tested with. A plugin provides all but `load_module`."""

from pathlib import Path
from types import ModuleType
from typing import Any

from .discovery.catalog import Catalog
from .discovery.importing import import_from
from .files.reading import StrPath


def load_module(folder: StrPath, module: str) -> ModuleType:
    """Import a module of a skill or plugin directory as the host does, to test it on its own."""
    return import_from(Path(folder), module)


def __getattr__(name: str) -> Any:
    if name not in ("ScriptedModel", "assert_passes", "run_skill"):
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return Catalog().factory("loaders", name).load()
