"""HH-RLHF and Chatbot Arena: two dialogues, and which of them a person preferred."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from datetime import UTC, datetime
from itertools import takewhile, zip_longest
from random import Random

from lladar_core import Case, Json, Message, Row, Skipped

from . import fields
from .threads import message, subject, thread, with_options

Dialogue = Sequence[Message]

_SPEAKER = re.compile(r"(?:\A\s*|\n\n)(Human|Assistant):")
_WINNERS = {"model_a": 0, "model_b": 1, "tie": None, "tie (bothbad)": None}
_SIDES = ("a", "b")
_LAST_TIME = 2**32


def hh_rlhf(rows: Sequence[Row], rng: Random) -> Iterator[Json]:
    for row in rows:
        chosen, rejected = _transcript(row, "chosen"), _transcript(row, "rejected")
        alike = [first == second for first, second in zip(chosen[:-1], rejected[:-1], strict=False)]
        shared = sum(takewhile(bool, alike))
        yield _comparison((chosen, rejected), shared, None if chosen == rejected else 0, rng)


def chatbot_arena(rows: Sequence[Row], rng: Random) -> Iterator[Json]:
    for row in rows:
        pair = _conversation(row, "conversation_a"), _conversation(row, "conversation_b")
        winner = _WINNERS[fields.choice(row, "winner", list(_WINNERS))]
        models = fields.text(row, "model_a"), fields.text(row, "model_b")
        time = row.fields.get("tstamp")
        started = time if isinstance(time, int | float) and 0 < time < _LAST_TIME else 0
        # Two models wrote these, so even a reply in the same words belongs to its side.
        yield _comparison(pair, int(pair[0][0] == pair[1][0]), winner, rng, models, started)


def _transcript(row: Row, name: str) -> Dialogue:
    before, *parts = _SPEAKER.split(fields.text(row, name))
    if before or "Assistant" not in parts[2::2]:
        raise fields.bad_field(row, name, "a dialogue of 'Human:' and 'Assistant:' turns")
    return [
        Message("user" if speaker == "Human" else "assistant", said.strip())
        for speaker, said in zip(parts[::2], parts[1::2], strict=True)
    ]


def _conversation(row: Row, name: str) -> Dialogue:
    turns = row.fields.get(name)
    if not isinstance(turns, list) or len(turns) < 2 or not all(map(_is_turn, turns)):
        raise fields.bad_field(row, name, "a list of user and assistant turns, each with a role and a content")
    return [Message(turn["role"], turn["content"].strip()) for turn in turns]


def _is_turn(turn: object) -> bool:
    return isinstance(turn, dict) and turn.get("role") in ("user", "assistant") and isinstance(turn.get("content"), str)


def _comparison(
    pair: Sequence[Dialogue],
    shared: int,
    winner: int | None,
    rng: Random,
    models: Sequence[str] = (),
    started: float = 0,
) -> Json:
    """The first `shared` turns come once. The sides are drawn by lot, so that their order gives nothing away."""
    order = dict(zip(_SIDES, rng.sample(range(2), 2), strict=True))
    chosen = next((side for side, index in order.items() if index == winner), None)
    messages = [_message(turn) for turn in pair[0][:shared]]
    for first, second in zip_longest(*(pair[index][shared:] for index in order.values())):
        if first == second and first.role == "user":
            messages.append(_message(first))
        else:
            messages += [_message(turn, side, chosen) for side, turn in (("a", first), ("b", second)) if turn]
    for seconds, entry in enumerate(messages):
        entry["timestamp"] = f"{datetime.fromtimestamp(started + seconds, UTC):%Y-%m-%dT%H:%M:%SZ}"
    return thread(
        subject("Response Comparison", pair[0][0].content),
        messages,
        "comparison",
        ground_truth=f"assistant_{chosen}" if chosen else "tie",
        chosen=chosen and f"response_{chosen}",
        models={f"assistant_{side}": models[index] for side, index in order.items()} if models else None,
    )


def _message(turn: Message, side: str = "", chosen: str | None = None) -> Json:
    sender = f"{turn.role}_{side}" if side else turn.role
    if turn.role == "user":
        return message(sender, "human", turn.content)
    return message(sender, "assistant", turn.content, **({"is_chosen": side == chosen} if side else {}))


def question(thread: Json) -> Case | Skipped:
    winner, messages = thread["metadata"]["ground_truth"], thread["messages"]
    if winner == "tie":
        return Skipped("tie", "neither answer was preferred")
    sides = [entry["sender"].partition("_")[2] for entry in messages]
    fork = next(index for index, side in enumerate(sides) if side)
    endings = (
        [entry for entry, by in zip(messages[fork:], sides[fork:], strict=True) if by in (side, "")] for side in _SIDES
    )
    asked = f"{_script(messages[:fork])}\n\nWhich is the better way for the assistant to go on?".lstrip()
    options = (_script(ending).removeprefix("Assistant: ") for ending in endings)
    return Case(with_options(asked, options), winner[-1].upper())


def _script(messages: Sequence[Json]) -> str:
    return "\n\n".join(f"{entry['role'].capitalize()}: {entry['content'] or '(nothing)'}" for entry in messages)
