"""Gives a text to a document that is not text, and unfolds the tables in it that are more than a grid."""

from __future__ import annotations

import dataclasses
import itertools
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

from .blocks import MINOR_HEADING, Block, Parsed, table
from .headers import is_merged, is_title

_QUESTION = re.compile(r"(?:\w+ )?(?:q|questions?|faq|frage|pregunta)|.{0,4}(?:問題|问题|提問|提问|質問)|問|问", re.I)
_ANSWER = re.compile(r"(?:\w+ )?(?:a|answers?|response|reply|antwort|réponse|respuesta)|.{0,4}(?:答案?|回[覆复])", re.I)
_TOPIC = re.compile(r"category|topic|section|subject|product|[類类][別别]|分[類类]|主[題题]", re.I)


def faq_columns(header: Sequence[str]) -> tuple[int, int, int | None] | None:
    """Where the questions, the answers and any topics are."""
    names = [name.strip(" :：*").replace("_", " ") for name in header]
    question, answer, topic = (
        next((x for x, name in enumerate(names) if kind.fullmatch(name)), None) for kind in (_QUESTION, _ANSWER, _TOPIC)
    )
    return None if question is None or answer is None else (question, answer, topic)


def _parts(block: Block) -> Iterator[Block]:
    """A row that is one cell across a table is its title, or names the rows that follow."""
    rows = block.rows
    if is_title(rows):
        yield Block("paragraph", rows[0][0])
        block = table(rows := rows[1:])
    if not (rows and len(rows[0]) > 2 and any(map(is_merged, rows[1:]))) or is_merged(rows[0]):
        yield block
        return
    for are_names, group in itertools.groupby(rows[1:], is_merged):
        run = list(group)
        yield from (Block("paragraph", row[0]) for row in run) if are_names else [table([rows[0], *run])]


def _unfolded(block: Block) -> Iterator[Block]:
    """A table of questions and answers is an FAQ like any other."""
    if not (block.rows and (columns := faq_columns(block.rows[0]))):
        yield block
        return
    (question, answer, topic), current = columns, ""
    for row in block.rows[1:]:
        if topic is not None and row[topic] not in ("", current):
            yield Block("heading", current := row[topic], MINOR_HEADING)
        if row[answer]:
            yield Block("heading", row[question], MINOR_HEADING + 1)
            yield Block("paragraph", row[answer])


def laid_out(blocks: Iterable[Block], metadata: Mapping[str, Any], warning: str = "") -> Parsed:
    """Write blocks out as text, for a format whose own bytes cannot be quoted."""
    texts, placed, position = [], [], 0
    for block in (piece for whole in blocks for part in _parts(whole) for piece in _unfolded(part)):
        if block.plain.strip(" |\n"):
            text = {"heading": "#" * min(block.level, 6) + " ", "list_item": "- "}.get(block.kind, "") + block.plain
            texts.append(text)
            placed.append(dataclasses.replace(block, start=position, end=position + len(text)))
            position += len(text) + 2
    return Parsed("\n\n".join(texts), placed, metadata, warning)
