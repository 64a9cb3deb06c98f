"""LLaDAR's own browser profiles. The user's everyday profile is never read."""

from __future__ import annotations

import re
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock, Timeout

from lladar_core import LladarError
from lladar_core.toolkit import publish

from .traffic import origin

PROFILES = Path(".lladar", "browser-profiles")


@contextmanager
def profile_for(url: str, fresh: bool) -> Iterator[Path]:
    if fresh:
        with tempfile.TemporaryDirectory(prefix="lladar-browser-", ignore_cleanup_errors=True) as temporary:
            yield Path(temporary)
        return
    folder = PROFILES / re.sub(r"[^\w.]+", "-", origin(url))
    # A profile holds a live session, which must not be committed or read by another user.
    publish({PROFILES / ".gitignore": "*\n"})
    folder.mkdir(mode=0o700, exist_ok=True)
    try:
        held = FileLock(folder / "lladar.lock", blocking=False, thread_local=False).acquire()
    except Timeout:
        raise LladarError(f"Another run is using {folder}. Wait for it, or add --fresh-browser-profile.") from None
    with held:
        yield folder.resolve()
