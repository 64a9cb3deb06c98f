"""What is kept of an agent's reply: no secret, and no more than can be read back."""

from __future__ import annotations

import dataclasses
import re
import sys
from collections import Counter
from collections.abc import Sequence
from typing import Any

from ...errors import ItemError
from ...files.artifacts import to_json
from ...files.reading import MAX_LINE_CHARACTERS
from ...model import Case, Message, Reply
from ...runtime.secrets import map_text, redact

MAX_ANSWER_CHARACTERS = 2**22
MAX_DETAIL_CHARACTERS = 2**21
"""Of one reply's sources and tool calls together, as JSON."""
_COMMON_WORDS = {"error", "the", "and", "for", "was", "has", "you", "your", "please", "try", "again", "later", "sorry"}


def public_text(case: Case) -> str:
    """What the user wrote about a case themselves, so that nothing in it is a secret."""
    quotes = (evidence.quote for evidence in case.evidence)
    return "\n".join((case.question, case.expected_answer, *case.also_accepted, *quotes, str(case.checks or "")))


def kept(said: object, public: str) -> Reply:
    reply = said if isinstance(said, Reply) else Reply(said)  # type: ignore[arg-type]
    if not isinstance(reply.text, str):
        raise ItemError(f"the target returned {type(reply.text).__name__}, not text")
    # Escapes count, since a NUL takes six characters when it is saved.
    if len(to_json(reply.text[: MAX_ANSWER_CHARACTERS + 1])) > MAX_ANSWER_CHARACTERS + 2:
        raise ItemError(f"the answer is over the limit of {MAX_ANSWER_CHARACTERS:,} characters, as JSON")

    if reply.failure and not _is_about(reply.text, public):
        raise ItemError(reply.failure)

    def clean(text: str) -> str:
        return redact(text, public).encode(errors="replace").decode()

    def cleaned(records: Sequence[Any] | None) -> tuple[Any, ...] | None:
        # Many trials retrieve the same passages, and one copy of each is enough.
        return records and tuple(  # type: ignore[return-value]
            type(record)(*map_text([getattr(record, n) for n in record.__slots__], lambda t: sys.intern(clean(t))))
            for record in records
        )

    if reply.sources is None and reply.tool_calls is None:
        return Reply(clean(reply.text), reply.usage)
    try:
        if len(to_json([reply.sources, reply.tool_calls])) > MAX_DETAIL_CHARACTERS:
            raise ItemError(f"the sources and tool calls are over the limit of {MAX_DETAIL_CHARACTERS:,} characters")
        details = {"sources": cleaned(reply.sources), "tool_calls": cleaned(reply.tool_calls)}
    except (TypeError, ValueError, RecursionError) as error:
        raise ItemError(f"the sources or tool calls cannot be saved as JSON: {error}") from None
    return dataclasses.replace(reply, text=clean(reply.text), **details)  # type: ignore[arg-type]


def _is_about(message: str, public: str) -> bool:
    """Whether the case speaks of most of what the message says, as when it asks what an error code means."""

    def words(text: str) -> set[str]:
        return set(re.findall(r"[a-z]{3,}|\d+|[^\W\da-z_]{2}", text.casefold()))

    said, known = words(message) - _COMMON_WORDS, words(public)
    return len(said & known) > len(said) / 2 or ("error" in known and any(map(str.isdigit, said & known)))


def joined(before: Reply, reply: Reply, messages: Sequence[Message]) -> Reply:
    """A conversation so far: its last answer, and the usage, sources and calls of all its turns."""
    if len(to_json(messages)) > (limit := MAX_LINE_CHARACTERS // 3):
        raise ItemError(f"the conversation is over the limit of {limit:,} characters, as JSON")

    def both(earlier: tuple[Any, ...] | None, later: tuple[Any, ...] | None) -> tuple[Any, ...] | None:
        return earlier if later is None else (*(earlier or ()), *later)

    usage = Counter(before.usage or {})
    usage.update(reply.usage or {})
    return Reply(
        reply.text, dict(usage) or None, both(before.sources, reply.sources), both(before.tool_calls, reply.tool_calls)
    )
