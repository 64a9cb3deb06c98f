"""Turns a document's blocks into passages."""

from __future__ import annotations

import re
from collections.abc import Iterator

from lladar_core import Passage

from .blocks import CLAUSE, Parsed


def _introduces(line: str, clause: str) -> bool:
    """Whether a numbered paragraph is an item under the line, and not the next paragraph numbered as it is."""
    own, other = (re.sub(r"\d+", "0", re.sub("[a-z]+", "a", text))[:3] for text in (line, clause))
    return line.endswith((":", "：")) and not clause.endswith((":", "：")) and own != other


def passages(file: str, parsed: Parsed) -> Iterator[Passage]:
    """Give each block its heading path, and each list item, clause, table or code the line that introduces it."""
    headings: dict[int, str] = {}
    leads: dict[int, str] = {}
    for block in parsed.blocks:
        if not block.plain.strip(" |\n"):
            continue
        last_line, lead = block.plain.rpartition("\n")[2], ""
        if block.kind == "heading":
            headings = {level: text for level, text in headings.items() if level < block.level}
            headings[block.level] = block.plain
            leads = {}
        elif block.kind == "list_item":
            leads = {depth: text for depth, text in leads.items() if depth < block.level}
            lead = leads[max(leads)] if leads else ""
            leads[block.level] = last_line
        elif block.kind == "paragraph" and CLAUSE.match(block.plain) and _introduces(leads.get(0, ""), block.plain):
            lead = leads[0]
        elif block.kind == "paragraph":
            leads = {0: last_line}
        else:
            lead = leads[max(leads)] if leads and block.kind == "code" else leads.get(0, "")
            # Code may sit in a list, which then goes on.
            leads = leads if block.kind == "code" and len(leads) > 1 else {}
        raw = parsed.text[block.start : block.end]
        text = raw.strip()
        start = block.start + len(raw) - len(raw.lstrip())
        path = tuple(headings.values())
        yield Passage(file, path, start, start + len(text), text, block.plain, block.kind, block.rows, lead)
