"""Talks to the person directly. What is shown here may be private, so it bypasses `--log`."""

from __future__ import annotations

import os
import sys
import unicodedata

from lladar_core import LladarError
from lladar_core.toolkit import in_daemon_thread, redact

SOURCE, EXTRACTED, NOTICE = 36, 35, 33
"""ANSI colours: cyan, magenta and yellow."""


def require_terminal() -> None:
    if not all(stream is not None and stream.isatty() for stream in (sys.stdin, sys.stderr)):
        raise LladarError(
            "--page-url needs a terminal on both stdin and stderr, even with the approval flags. "
            "Run it directly, without a pipe or a redirection; --log saves a copy."
        )


def escaped(line: str) -> str:
    """Nothing that a terminal obeys or hides. Backslashes are doubled, so that an escape cannot be forged."""
    return "".join(
        character.encode("unicode_escape").decode()
        if character == "\\" or unicodedata.category(character) in ("Cc", "Cf", "Cs", "Zl", "Zp")
        else character
        for character in line
    )


def say(text: str, colour: int | None = None, end: str = "\n") -> None:
    text = "\n".join(map(escaped, redact(text).split("\n")))
    if colour and not os.environ.get("NO_COLOR") and os.environ.get("TERM") != "dumb":
        text = f"\x1b[{colour}m{text}\x1b[0m"
    sys.stderr.write(text + end)
    sys.stderr.flush()


def quote(heading: str, colour: int, text: str) -> None:
    """The margin keeps a response from posing as a heading or a prompt."""
    say(f"\n{heading}", colour)
    say("\n".join(f"| {line}" for line in redact(text).split("\n")))


async def ask(prompt: str) -> str | None:
    """The line that is typed, or None at the end of input."""
    say(prompt, NOTICE, end=" ")
    # A thread that is left waiting in sys.stdin after Ctrl-C would hold its lock, and abort Python's exit.
    line: bytes = await in_daemon_thread(os.read, sys.stdin.fileno(), 4096)
    return line.decode(errors="replace").strip() if line else None
