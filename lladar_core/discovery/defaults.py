"""Applies the table of defaults, so that the host itself names no method and no vendor."""

from __future__ import annotations

import tomllib
from collections.abc import Collection
from functools import cache

from ..files.locations import BUNDLED
from ..model import Json


@cache
def _table() -> Json:
    return tomllib.loads((BUNDLED / "skills" / "defaults.toml").read_text(encoding="utf-8"))


def rules(section: str, mode: str) -> list[Json]:
    return list(_table().get(section, {}).get(mode, []))


def matching(section: str, mode: str, facts: Collection[str]) -> list[Json]:
    """The rules whose conditions all hold, in order."""
    return [rule for rule in rules(section, mode) if all(fact in facts for fact in rule.get("when", ()))]


def first(section: str, mode: str, facts: Collection[str] = ()) -> str | None:
    return next((str(rule["use"]) for rule in matching(section, mode, facts)), None)


def table(section: str, name: str) -> Json:
    return dict(_table().get(section, {}).get(name, {}))


def names(section: str, name: str) -> list[str]:
    return list(_table().get(section, {}).get(name, []))
