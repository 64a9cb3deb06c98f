"""Finds plugin directories. This runs for `lladar --help`, so it stays light."""

from __future__ import annotations

import contextlib
import os
import sys
from collections.abc import Iterable
from functools import cache
from pathlib import Path

from ..files.locations import BUNDLED

ENTRY_POINT_GROUP = "lladar.plugins"
MANIFEST = "plugin.toml"


def folders_with(marker: str, places: Iterable[Path]) -> list[Path]:
    """Each place that holds `marker`, or else its subfolders that do."""
    found: list[Path] = []
    for place in places:
        place = place.resolve()
        found += [place] if (place / marker).is_file() else sorted(path.parent for path in place.glob(f"*/{marker}"))
    return list(dict.fromkeys(path.resolve() if path.is_symlink() else path for path in found))


def search_path(variable: str) -> list[Path]:
    return [Path(entry) for entry in os.environ.get(variable, "").split(os.pathsep) if entry]


def plugin_folders(extra: Iterable[Path] = ()) -> list[Path]:
    return folders_with(MANIFEST, [BUNDLED / "plugins", *search_path("LLADAR_PLUGIN_PATH"), *extra])


def installed_packages() -> list[str]:
    """The packages that declare our entry point."""
    # Asking importlib.metadata would double the start-up time, so first see whether it has anything to say.
    if not any(_has_entry_point(place, Path(place).stat().st_mtime_ns) for place in filter(os.path.isdir, sys.path)):
        return []
    from importlib.metadata import entry_points

    return sorted({entry.module for entry in entry_points(group=ENTRY_POINT_GROUP)})


@cache
def _has_entry_point(place: str, _modified: int) -> bool:
    for name in os.listdir(place):  # noqa: PTH208
        if name.endswith((".dist-info", ".egg-info")):
            with contextlib.suppress(OSError), open(f"{place}/{name}/entry_points.txt", "rb") as stream:  # noqa: PTH123
                if ENTRY_POINT_GROUP.encode() in stream.read():
                    return True
    return False


def package_folder(package: str) -> Path | None:
    from importlib.util import find_spec

    top, *below = package.split(".")
    spec = find_spec(top)
    places = spec.submodule_search_locations if spec else None
    return Path(next(iter(places)), *below) if places else None
