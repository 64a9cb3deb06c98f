"""Everything a person sees: results on stdout, progress and warnings on stderr, and a copy in `--log`."""

from __future__ import annotations

import re
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from pathlib import Path
from typing import TextIO

from ..errors import LladarError
from .secrets import redact

_CONTROLS = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069]")
_LINE_SECONDS = 5
_log: ContextVar[TextIO | None] = ContextVar("log", default=None)
_lock = threading.Lock()


def printable(text: str) -> str:
    """Text with no credential, and nothing that a terminal would obey."""
    return _CONTROLS.sub(lambda match: match[0].encode("unicode_escape").decode(), redact(text))


def counted(count: int, noun: str, plural: str = "") -> str:
    """`1 case`, or `2,000 cases`."""
    return f"{count:,} {noun if count == 1 else plural or noun + 's'}"


def shortened(text: str, limit: int = 120) -> str:
    """One line, for a summary."""
    line = " ".join(text.split())
    return line if len(line) <= limit else line[: limit - 1] + "…"


@contextmanager
def logging_to(path: Path | None) -> Iterator[None]:
    if path is None:
        yield
        return
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        stream = path.open("x", encoding="utf-8", errors="replace", buffering=1)
    except OSError as error:
        raise LladarError(f"{path}: cannot start the log: {error.strerror}. Give --log a new file name.") from None
    token = _log.set(stream)
    try:
        with stream:
            yield
    finally:
        _log.reset(token)


class Console:
    def __init__(self, verbose: bool = True) -> None:
        self.verbose = verbose
        self._log = _log.get()

    def result(self, text: str) -> None:
        self._write(sys.stdout, text)

    def notice(self, text: str) -> None:
        """Shown even with `--no-verbose`."""
        self._write(sys.stderr, text)

    def detail(self, text: str) -> None:
        if self.verbose:
            self.notice(text)

    def _write(self, stream: TextIO, text: str) -> None:
        line = printable(text) + "\n"
        encoding = stream.encoding or "utf-8"
        with _lock:
            if stream.isatty() and "tqdm" in sys.modules:
                stream.write("\r\x1b[K")  # a bar may be on this line
            stream.write(line.encode(encoding, "backslashreplace").decode(encoding))
            stream.flush()
            if self._log:
                self._log.write(line)

    @contextmanager
    def progress(self, label: str, total: int | None) -> Iterator[Callable[[], object]]:
        """Yields a function to call after each step. A terminal gets a bar; a CI log gets a line now and then."""
        if self.verbose and sys.stderr.isatty():
            from tqdm import tqdm

            with tqdm(desc=label, total=total, leave=False, file=sys.stderr) as bar:
                yield bar.update
            return
        done, shown = 0, time.monotonic()

        def step() -> None:
            nonlocal done, shown
            done += 1
            if done == total or time.monotonic() - shown > _LINE_SECONDS:
                shown = time.monotonic()
                self.detail(f"{label}: {done}" + (f"/{total}" if total else ""))

        yield step
