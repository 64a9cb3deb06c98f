"""What is reviewed. Every source is translated to these."""

from __future__ import annotations

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

from lladar_core import Json, Retrieved, ToolCall

LETTERS = "ABCDEFGH"
"""The names of an item's answers. There are never more answers than letters."""


@dataclass(frozen=True)
class Turn:
    role: str
    """`user`, `assistant`, or `content` for a text that nobody said."""
    content: str
    times: int = 1
    """In how many trials it was said, where a cue group's repeats are shown together."""
    sources: tuple[Retrieved, ...] | None = None
    tool_calls: tuple[ToolCall, ...] | None = None

    @classmethod
    def from_json(cls, fields: Json) -> Turn:
        sources, calls = fields.get("sources"), fields.get("tool_calls")
        return replace(
            cls(**fields),
            sources=None if sources is None else tuple(Retrieved(**source) for source in sources),
            tool_calls=None if calls is None else tuple(ToolCall(**call) for call in calls),
        )


@dataclass(frozen=True)
class Answer:
    """One of the things that an item puts up for judgment. Raters see its turns and nothing else."""

    turns: tuple[Turn, ...]
    producer: str = ""
    gold_rank: int | None = None

    @classmethod
    def of(cls, text: str, producer: str = "", gold_rank: int | None = None) -> Answer:
        return cls((Turn("assistant", text),), producer, gold_rank)


@dataclass(frozen=True)
class Item:
    id: str
    context: tuple[Turn, ...]
    answers: tuple[Answer, ...]
    reference: str = ""
    """The expected answer. It is what raters judge against, so they see it."""
    evidence: str = ""
    group: str = ""
    """What the results are broken down by, where that is not the producer."""
    gold_label: str | None = None
    gold_rating: float | None = None
    verdict: str | int | None = None
    """What the evaluation's judge said."""
    record_index: int | None = None
    """The evaluation's case, where a label on this item says whether its answer is correct."""
    text: str = ""
    """A text that the question and its answers are about."""
    also_accepted: Sequence[str] = ()
    columns: Mapping[str, str] = field(default_factory=dict)
    """The other columns of a file's row, for the export alone."""
    doubtful: bool = False
    """It was chosen for its verdict, so it is no part of a random sample."""
    corrected: bool = False
    """Its verdict is a person's already."""
    where: str = field(default="", compare=False)
    """The file and line, for error messages."""

    @classmethod
    def from_json(cls, fields: Json) -> Item:
        answers = tuple(replace(Answer(**answer), turns=_turns(answer["turns"])) for answer in fields["answers"])
        return replace(cls(**fields), context=_turns(fields["context"]), answers=answers)


def _turns(entries: Sequence[Json]) -> tuple[Turn, ...]:
    return tuple(map(Turn.from_json, entries))


def written(value: object) -> str:
    """Text as it is, and anything else as JSON."""
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def as_text(turns: Sequence[Turn]) -> str:
    if len(turns) == 1:
        return turns[0].content
    return "\n\n".join(f"{turn.role.capitalize()}: {turn.content}" for turn in turns)
