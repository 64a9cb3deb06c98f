"""The locked, append-only record of an output's finished work. Resuming is replaying it."""

from __future__ import annotations

import json
import os
import threading
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from .._version import __version__
from ..errors import Blocked, ExitCode, LladarError
from ..model import Json
from .artifacts import as_plain, json_lines, make_folder, protect, publish, sidecar, to_json, write_failure
from .locations import BUNDLED
from .schemas import require_version

JOURNAL_VERSION = 1
RELEASE = {"release": __version__}
"""Part of every fingerprint."""
RESUMABLE = "Finished work is kept."
_SYNC_SECONDS = 1.0


def require_same(saved: Json, current: Json, where: Path) -> None:
    """Refuse to continue work that was begun with other inputs."""
    current = as_plain(current)
    if saved and saved.get("release") != current.get("release"):
        saved, current = _across_releases(saved, current), _across_releases(current, saved)
    changed = []
    for name in sorted(saved.keys() | current.keys()):
        old, new = saved.get(name), current.get(name)
        if name == "files" and old != new:
            changed += sorted({file for file, _ in (old or {}).items() ^ (new or {}).items()})
        elif old != new:
            changed.append(name)
    if changed:
        raise LladarError(
            f"{where}: cannot continue, because these have changed: {', '.join(changed)}. "
            "Restore them, or start again with --force."
        )


def _across_releases(fingerprint: Json, other: Json) -> Json:
    """What two releases both record. An upgrade changes the bundled skills, which is not the user's doing."""
    shared = {name: value for name, value in fingerprint.items() if name in other and name != "release"}
    skills = shared.get("skills", ())
    return shared | {"skills": [skill[:1] if (BUNDLED / "skills" / skill[0]).is_dir() else skill for skill in skills]}


def require_current(output: Path) -> None:
    """Refuse a result that a later command has begun to replace: it no longer says anything of the agent."""
    path = sidecar(output, "journal")
    if output.is_file() and path.is_file():
        with path.open("rb") as stream:
            first_entry = [stream.readline(), stream.readline()][1]
        if not first_entry.startswith(b'{"kind":"continues"'):
            raise Blocked(
                f"{output} is left from before a command that did not finish. Finish that one with --resume; or, to "
                f"use the earlier result knowingly, delete {path.name}."
            )


def _mark_restart(output: Path) -> bool:
    """Note that a finished output is to be replaced, so that `--resume` does not take it for the new result."""
    path = sidecar(output, "journal")
    if needed := output.is_file() and not path.exists():
        publish({path: json_lines([{"schema_version": JOURNAL_VERSION, "fingerprint": None}])})
    return needed


class Journal:
    """Entries are `(kind, key, value)`. Without a path, nothing is kept."""

    def __init__(self, path: Path | None = None) -> None:
        self.path = path
        self.resumed = False
        self.restarted = False
        self.written = False
        self._header: Json = {}
        self._replayed: dict[str, list[tuple[str, Any]]] = {}
        self._descriptor: int | None = None
        self._synced = time.monotonic()
        self._failure: OSError | None = None
        self._lock = threading.Lock()

    @property
    def unfinished(self) -> bool:
        """Whether the command being resumed had begun, so that any existing output is older than it."""
        return self.resumed or self.restarted

    def begin(self, fingerprint: Json, resume: bool) -> None:
        self._header = {"schema_version": JOURNAL_VERSION, "fingerprint": fingerprint}
        if resume and self.path and self.path.exists():
            self._replay(self.path, fingerprint)

    def _replay(self, path: Path, fingerprint: Json) -> None:
        whole = 0
        with path.open("r+b") as stream:
            for number, line in enumerate(stream, 1):
                if not line.endswith(b"\n"):
                    stream.truncate(whole)  # torn by a kill in mid-write
                    break
                try:
                    entry = json.loads(line)
                    if number == 1:
                        require_version(entry, JOURNAL_VERSION, str(path))
                        if entry["fingerprint"] is None:
                            self.restarted = True
                            break
                        require_same(entry["fingerprint"], fingerprint, path)
                    else:
                        self._replayed.setdefault(entry["kind"], []).append((entry["key"], entry["value"]))
                except (ValueError, KeyError, TypeError):
                    raise LladarError(
                        f"{path}, line {number}: the journal is damaged. Delete that line, or start again with --force."
                    ) from None
                whole += len(line)
        self.resumed = whole > 0

    def take(self, kind: str) -> list[tuple[str, Any]]:
        """Hand over the replayed entries of one kind, oldest first."""
        return self._replayed.pop(kind, [])

    def append(self, kind: str, key: str, value: object) -> None:
        """Once this returns, the entry survives a kill. A power cut can lose the last second's."""
        if self.path is None:
            return
        line = to_json({"kind": kind, "key": key, "value": value}) + "\n"
        with self._lock:
            # After a failed write the file may end in half a line, which must stay its last.
            if self._failure is None:
                try:
                    self._write(self.path, line)
                except OSError as error:
                    self._failure = error
            if self._failure:
                raise write_failure(self.path, self._failure)

    def _write(self, path: Path, line: str) -> None:
        if self._descriptor is None:
            fresh = not (self.resumed or self.written)
            flags = os.O_WRONLY | os.O_CREAT | os.O_APPEND | getattr(os, "O_BINARY", 0)
            self._descriptor = os.open(path, flags | (os.O_TRUNC if fresh else 0), 0o600)
            self.written = True
            line = to_json(self._header) + "\n" + line if fresh else line
        data = line.encode(errors="replace")
        while data:
            data = data[os.write(self._descriptor, data) :]
        if time.monotonic() - self._synced > _SYNC_SECONDS:
            os.fsync(self._descriptor)
            self._synced = time.monotonic()

    def close(self) -> None:
        with self._lock:
            if self._descriptor is not None:
                os.close(self._descriptor)
                self._descriptor = None

    def finish(self) -> None:
        """The results are published, so the journal goes."""
        self.close()
        if self.path:
            self.path.unlink(missing_ok=True)
            self.path = None


@contextmanager
def open_journal(
    outputs: Sequence[Path], fingerprint: Json, *, force: bool, resume: bool, inputs: Sequence[Path] = ()
) -> Iterator[Journal]:
    """Lock the first of `outputs`, and check that all of them may be written."""
    from filelock import FileLock, Timeout

    if not outputs:
        yield Journal()
        return
    output = outputs[0]
    path = sidecar(output, "journal")
    protect(outputs, force or path.exists() or (resume and output.exists()), inputs)
    make_folder(output.parent)
    lock = FileLock(sidecar(output, "lock"), blocking=False)
    try:
        lock.acquire()
    except Timeout:
        raise LladarError(f"Another command is writing {output}. Wait for it, or choose another --output.") from None
    except OSError as error:
        raise write_failure(output, error) from None
    journal, marked = Journal(path), False
    try:
        if path.exists() and not (resume or force):
            raise LladarError(f"{output} is unfinished. Add --resume to continue, or --force to start again.")
        marked = not resume and _mark_restart(output)
        journal.begin(fingerprint, resume)
        yield journal
    except BaseException as error:
        if journal.path and (journal.resumed or journal.written):
            error.add_note(RESUMABLE)
        elif marked and isinstance(error, LladarError) and error.exit_code == ExitCode.BAD_INPUT:
            journal.finish()
        raise
    finally:
        journal.close()
        if os.name != "nt":  # Windows cannot delete an open file; there the lock deletes its own.
            Path(lock.lock_file).unlink(missing_ok=True)
        lock.release()
