"""What every transform builds on: the thread format, and lettered questions."""

from __future__ import annotations

import re
from collections.abc import Iterable
from string import ascii_uppercase

from lladar_core import Json, Skipped
from lladar_core.toolkit import shortened

UNLABELLED = Skipped("unlabelled", "the row has no label")
_LONGEST_SUBJECT = 80
_LIKE_AN_OPTION = re.compile(r"(?<=\n)(?=[^\w\n]*[A-Z][.):,])")


def message(sender: str, role: str, content: str, **more: object) -> Json:
    return {"sender": sender, "content": content, "role": role, **more}


def thread(subject: str, messages: Iterable[Json], evaluation_type: str, **metadata: object) -> Json:
    """A thread without its id and its source, which `Dataset.threads` adds. What is None is left out."""
    known = {name: value for name, value in metadata.items() if value is not None}
    return {
        "subject": subject,
        "messages": [{"message_id": number, **fields} for number, fields in enumerate(messages, 1)],
        "metadata": known | {"evaluation_type": evaluation_type},
    }


def subject(kind: str, text: str) -> str:
    return f"{kind}: {shortened(text, _LONGEST_SUBJECT)}"


def with_options(question: str, options: Iterable[str]) -> str:
    """A single-choice question. A line of the texts that could be taken for an option is marked as a quotation."""
    lines = (
        f"{letter}. {_LIKE_AN_OPTION.sub('> ', option)}"
        for letter, option in zip(ascii_uppercase, options, strict=False)
    )
    return "\n".join([_LIKE_AN_OPTION.sub("> ", question), *lines, "Answer with the letter of one option."])
