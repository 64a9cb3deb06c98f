"""Reads the thread format, in which public datasets and the sample data come."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import replace

from lladar_core import Json

from ..items import Answer, Item
from ..pool import Pool
from ..tasks import Task, starting_task
from .turns import split_dialogue, turn_of

_SIDE = re.compile(r"(?:assistant|user)_([a-z])")


def thread_pool(name: str, threads: Sequence[Json], places: Sequence[str] = ()) -> Pool:
    items = [_item(thread, places[index] if places else name) for index, thread in enumerate(threads)]
    metadata = threads[0].get("metadata", {})
    named = (label for thread in threads for label in thread.get("metadata", {}).get("available_labels", ()))
    labels = tuple(dict.fromkeys([*named, *(item.gold_label for item in items if item.gold_label)]))
    kind = metadata.get("preset") or metadata.get("evaluation_type")
    task = starting_task(Task.plain("comparison" if len(items[0].answers) > 1 else "labeling"), kind)
    task = replace(task, question=metadata.get("instruction", task.question))
    return Pool(name, items, task, labels=labels, gold_scale=(1, 5))


def _side_of(message: Json) -> str:
    """The assistant in whose dialogue a message is, or nothing if it is in all of them."""
    side = _SIDE.fullmatch(message.get("sender", ""))
    return f"assistant_{side[1]}" if side else ""


def _item(thread: Json, where: str) -> Item:
    messages, metadata = thread["messages"], thread.get("metadata", {})
    senders = list(map(_side_of, messages))
    sides = sorted(set(filter(None, senders)))
    turns = list(map(turn_of, messages))
    if sides:
        fork = min(map(senders.index, sides))
        context, winner = tuple(turns[:fork]), metadata.get("ground_truth")
        names = dict.fromkeys(sides, "rejected") | {winner: "chosen"} if winner in sides else {}
        # A winner that is no side, such as `tie`, puts them all first.
        ranks = {side: 2 if winner in sides and winner != side else 1 for side in sides if winner is not None}
        answers = tuple(
            Answer(
                tuple(turn for turn, by in zip(turns[fork:], senders[fork:], strict=True) if by in (side, "")),
                metadata.get("models", names).get(side, ""),
                ranks.get(side),
            )
            for side in sides
        )
    else:
        context, answer = split_dialogue(turns)
        answers = (answer,)
    label, rating = metadata.get("ground_truth_label"), metadata.get("ground_truth_rating")
    return Item(str(thread["thread_id"]), context, answers, gold_label=label, gold_rating=rating, where=where)
