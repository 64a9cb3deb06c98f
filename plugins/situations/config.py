"""Reads a situation's config."""

import json
from collections import Counter
from pathlib import Path

from lladar_core import Json, LladarError
from lladar_core.toolkit import digest, read_json, validate

KIND = "situation"
VERSION = 1
# The other sections may be edited between a run and its evaluation.
_SHAPES_CONVERSATIONS = ("generation", "scenarios", "execution", "stopping", "knowledge")


def read_situation(path: Path) -> Json:
    """The config, and as `sha256` the fingerprint that ties transcripts to it."""
    config = read_json(path)
    if not isinstance(config, dict) or config.get("kind") != KIND:
        raise LladarError(f"{path}: this is not a situation's config. Make one with `lladar create situation`.")
    validate(config, "situation", str(path))
    if ("generation" in config) == ("scenarios" in config):
        raise LladarError(f"{path}: a situation needs either `generation` or `scenarios`. Give it one of them.")
    scenarios = config.get("scenarios", ())
    for name, count in Counter(scenario["id"] for scenario in scenarios).items():
        if count > 1:
            raise LladarError(f"{path}: {count} scenarios have the id {name!r}. Give each its own.")
    if "stopping" not in config and not (scenarios and all("script" in scenario for scenario in scenarios)):
        raise LladarError(f"{path}: a simulated user needs `stopping.max_turns`. Add it.")
    sections = [config.get(name) for name in _SHAPES_CONVERSATIONS]
    return config | {"sha256": digest(json.dumps(sections, sort_keys=True))}
