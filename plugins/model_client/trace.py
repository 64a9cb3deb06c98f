"""The opt-in record of every model exchange."""

from __future__ import annotations

import itertools
import re
import tempfile
import threading
import time
from functools import cached_property
from pathlib import Path

from lladar_core.toolkit import Console, make_folder, redact, to_json, write_failure


class Trace:
    def __init__(self, console: Console, echo: bool) -> None:
        self._console = console
        self._echo = echo
        self._numbers = itertools.count(1)
        self._lock = threading.Lock()

    @cached_property
    def _folder(self) -> Path:
        runs = Path(".lladar", "runs")
        make_folder(runs)
        folder = Path(tempfile.mkdtemp(prefix=time.strftime("%Y%m%d-%H%M%S-"), dir=runs))
        self._console.detail(f"Tracing model calls in {runs / folder.name}")
        return folder

    def begin(self, label: str, prompt: str) -> Path:
        """The call's directory ends in INCOMPLETE until it has an outcome."""
        with self._lock:
            name = f"{next(self._numbers):04}-{re.sub(r'[^A-Za-z0-9]+', '-', label)[-100:]}"
            call = self._folder / "calls" / f"{name}-INCOMPLETE"
        make_folder(call)
        self.save(call, "prompt.txt", prompt)
        self._event(call, "INCOMPLETE")
        return call

    def save(self, call: Path, name: str, content: object) -> None:
        text = content if isinstance(content, str) else to_json(content)
        self._append(call / name, text)
        if self._echo and isinstance(content, str):
            self._console.notice(f"--- {call.name.removesuffix('-INCOMPLETE')} {name} ---\n{text}")

    def end(self, call: Path, failure: str | None) -> None:
        if failure:
            self.save(call, "failure.json", {"schema_version": 1, "reason": failure})
        outcome = "FAIL" if failure else "OK"
        call.rename(call.with_name(call.name.removesuffix("INCOMPLETE") + outcome))
        self._event(call, outcome)

    def _event(self, call: Path, status: str) -> None:
        event = {"schema_version": 1, "time": time.time(), "call": call.name.removesuffix("-INCOMPLETE")}
        with self._lock:
            self._append(self._folder / "events.jsonl", to_json(event | {"status": status}) + "\n")

    @staticmethod
    def _append(path: Path, text: str) -> None:
        try:
            with path.open("a", encoding="utf-8", errors="replace", newline="") as stream:
                stream.write(redact(text))
        except OSError as error:
            raise write_failure(path, error) from None
