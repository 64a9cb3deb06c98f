"""Imports a skill's or a plugin's code by path."""

from __future__ import annotations

import hashlib
import importlib
import sys
import traceback
from importlib.machinery import ModuleSpec
from importlib.util import module_from_spec
from pathlib import Path
from types import ModuleType

from ..errors import LladarError


def import_from(folder: Path, module: str, package: str | None = None) -> ModuleType:
    """The folder becomes a package of its own, so its modules use relative imports and clash with no other's."""
    if package is None:
        package = "_lladar_" + hashlib.sha256(bytes(folder.resolve())).hexdigest()[:12]
        if package not in sys.modules:
            spec = ModuleSpec(package, None, is_package=True)
            spec.submodule_search_locations = [str(folder.resolve())]
            sys.modules[package] = module_from_spec(spec)
    try:
        return importlib.import_module(f"{package}.{module}")
    except LladarError:
        raise
    except (Exception, SystemExit) as error:
        cause = describe_failure(error).replace(f"{package}.", "")
        raise LladarError(f"{folder}: cannot load {module}: {cause}. Fix it, or install what it needs.") from error


def describe_failure(error: BaseException) -> str:
    """One line for an exception in someone else's code: what it was, and where."""
    frames = [frame for frame in traceback.extract_tb(error.__traceback__) if "importlib" not in frame.filename]
    place = f" ({Path(frames[-1].filename).name}, line {frames[-1].lineno})" if frames else ""
    return f"{type(error).__name__}: {error}{place}"
