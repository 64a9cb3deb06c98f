"""Valid model replies, kept across runs. A target's answers are never cached."""

from __future__ import annotations

import json
import os
import threading
from pathlib import Path

from lladar_core import Json
from lladar_core.toolkit import make_folder, to_json, write_failure

_FOLDER = Path(".lladar", "cache")
_VERSION = 1


def cached_reply(key: str) -> Json | None:
    try:
        entry = json.loads((_FOLDER / f"{key}.json").read_bytes())
        return dict(entry["reply"]) if entry["schema_version"] == _VERSION else None
    except (OSError, ValueError, KeyError, TypeError):
        return None


def cache_reply(key: str, reply: Json) -> None:
    make_folder(_FOLDER)
    # A draft name of its own, because other commands may share the cache.
    draft = _FOLDER / f".{os.getpid()}-{threading.get_ident()}.partial"
    try:
        draft.write_text(to_json({"schema_version": _VERSION, "reply": reply}), encoding="utf-8")
        draft.replace(_FOLDER / f"{key}.json")
    except OSError as error:
        raise write_failure(draft, error) from None
