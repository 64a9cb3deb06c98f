"""Ends LLaDAR's children. As a script it outlives a `kill -9`, and ends those that its input still lists."""

import contextlib
import json
import os
import shutil
import signal
import sys


def end(pid: int, running: bool = True) -> None:
    """Descendants are sought both ways: a reloader's child may have left the group, and an orphan the tree."""
    if running:
        import psutil

        with contextlib.suppress(psutil.Error):
            for member in [psutil.Process(pid), *psutil.Process(pid).children(recursive=True)]:
                with contextlib.suppress(psutil.Error):
                    member.kill()
    if sys.platform != "win32":
        with contextlib.suppress(OSError):
            os.killpg(pid, signal.SIGKILL)


def main() -> None:
    """Each line is a process id to watch, its negative to forget it, or a folder to remove. An empty one ends."""
    pids, folders = set(), []
    for line in sys.stdin:
        if not line.strip():
            break
        if isinstance(entry := json.loads(line), str):
            folders.append(entry)
        elif entry > 0:
            pids.add(entry)
        else:
            pids.discard(-entry)
    for pid in pids:
        end(pid)
    for folder in folders:
        shutil.rmtree(folder, ignore_errors=True)


if __name__ == "__main__":
    main()
