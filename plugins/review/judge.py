"""A model as a rater. It sees what a person sees, with the answers in an order of its own."""

from __future__ import annotations

import json
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path

from lladar_core import Context, ItemError, Json, LladarError
from lladar_core.toolkit import redact

from .items import LETTERS, Item, Turn
from .store import Rater, Scenario, Store
from .tasks import Task

_HOW_TO_PICK = {
    "labeling": "Pick the one label that fits best.",
    "rating": "Pick one rating. Unless the task says otherwise, the highest is best.",
    "comparison": "Pick the letter of the better answer, or tie if neither is better.",
    "ranking": "Pick a place for each answer, in the order of their letters. 1 is best, and no place is used twice.",
    "buckets": "Pick a bucket for each answer, in the order of their letters. The choices run from best to worst.",
}


def rate_with_model(store: Store, scenario: Scenario, rater: Rater, ctx: Context) -> int:
    """Label what this rater has not labelled yet, saving each label as it comes. Returns how many items failed."""
    system = Path(__file__).with_name("judge.md").read_text(encoding="utf-8")
    task = scenario.task

    def rate(entry: tuple[int, Item]) -> bool:
        position, item = entry
        order = scenario.order(rater, position, item)

        def problem(reply: Json) -> str | None:
            try:
                task.read(item, reply["picks"], order)
            except LladarError as error:
                return str(error)
            return None

        try:
            prompt, schema = _prompt(task, item, order), _schema(task, item)
            reply = ctx.model.ask(prompt, schema, label="review", system=system, check=problem)
        except ItemError as error:
            store.save(rater, position, None, redact(str(error)))
            return False
        store.save(rater, position, task.read(item, reply["picks"], order), redact(reply["reason"]))
        return True

    done = {position for position, label in store.labels(rater).items() if label.value is not None}
    waiting = [entry for entry in store.items(scenario.id).items() if entry[0] not in done]
    failures = 0
    with ctx.console.progress(f"Rating with {rater.name}", len(waiting)) as step:
        for rated in ctx.map(rate, waiting):
            failures += not rated
            step()
    return failures


def _prompt(task: Task, item: Item, order: list[int]) -> str:
    shown = {
        "task": task.question,
        "text": item.text,
        "context": _said(item.context),
        "answers": {LETTERS[place]: _said(item.answers[index].turns) for place, index in enumerate(order)},
        "expected_answer": item.reference,
        "also_accepted": list(item.also_accepted) or "",
        "evidence": item.evidence,
        "choices": task.choices(item),
        "how_to_pick": _HOW_TO_PICK["buckets" if task.type == "ranking" and task.labels else task.type],
    }
    return json.dumps({name: value for name, value in shown.items() if value != ""}, ensure_ascii=False, indent=1)


def _said(turns: Sequence[Turn]) -> list[Json]:
    def known(fields: list[tuple[str, object]]) -> Json:
        return {name: value for name, value in fields if value is not None and name != "times"}

    return [asdict(turn, dict_factory=known) for turn in turns for _ in range(turn.times)]


def _schema(task: Task, item: Item) -> Json:
    picks = {"type": "array", "items": {"type": "string", "enum": list(task.choices(item))}}
    return {
        "title": "review",
        "type": "object",
        "required": ["reason", "picks"],
        "properties": {"reason": {"type": "string"}, "picks": picks},
        "additionalProperties": False,
    }
