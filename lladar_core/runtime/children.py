"""Child processes that leave nothing behind."""

from __future__ import annotations

import asyncio
import contextlib
import os
import signal
import sys
from asyncio.subprocess import PIPE, Process
from typing import Any

import psutil

MAX_OUTPUT_BYTES = 2**24
# A group of its own: Ctrl-C then reaches us and not it, and we can end its children with it.
PIPED: dict[str, Any] = {"stdin": PIPE, "stdout": PIPE, "stderr": PIPE, "limit": MAX_OUTPUT_BYTES}
PIPED |= {"creationflags": 0x200} if sys.platform == "win32" else {"start_new_session": True}


async def end_process(process: Process) -> None:
    """Kill the process and whatever it started."""
    # Descendants are sought both ways: a reloader's child may have left the group, and an orphan has left the tree.
    family: list[psutil.Process] = []
    with contextlib.suppress(psutil.Error):
        if process.returncode is None:
            family = [psutil.Process(process.pid), *psutil.Process(process.pid).children(recursive=True)]
    for member in family:
        with contextlib.suppress(psutil.Error):
            member.kill()
    if sys.platform != "win32":
        with contextlib.suppress(OSError):
            os.killpg(process.pid, signal.SIGKILL)
    # The wait needs the pipes closed, even if output is unread or a daemon that escaped the group still holds them.
    # Closing the whole transport instead would reap the child behind asyncio's back.
    for descriptor in (0, 1, 2):
        if pipe := process._transport.get_pipe_transport(descriptor):  # type: ignore[attr-defined]
            pipe.close()
    await process.wait()


async def last_words(stream: asyncio.StreamReader | None, kept: bytearray) -> None:
    """Drain a stream, so that the child never blocks on it, and keep its end for an error message."""
    while stream and (piece := await stream.read(2**16)):
        kept[:] = (kept + piece)[-2000:]


def last_line(kept: bytearray) -> str:
    lines = kept.decode(errors="replace").strip().splitlines()
    return f": {lines[-1]}" if lines else ""
