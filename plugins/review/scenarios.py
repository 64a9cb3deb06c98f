"""Makes a scenario from a pool of items. The command line, the wizard and the development API all end here."""

from __future__ import annotations

import random
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from lladar_core import LladarError
from lladar_core.toolkit import counted, digest

from .items import LETTERS, Item
from .pool import Pool
from .store import JUDGE, Kind, Rater, Scenario, Store
from .tasks import BAD_CASE, Task

USUAL_COUNT = 100
"""How many items are drawn from a dataset or an evaluation, unless the owner says."""
_LONGEST_NAME = 120
_UNPRINTABLE = re.compile(r"[\x00-\x1f\x7f-\x9f\ud800-\udfff]")


@dataclass(frozen=True)
class Plan:
    """What the owner chose."""

    task: Task
    people: Sequence[str] = ()
    model: str | None = None
    name: str | None = None
    count: int | None = None
    """How many items to draw; all of them if None."""
    seed: int = 0


def create(store: Store, pool: Pool, plan: Plan) -> Scenario:
    raters = _raters(plan.people, plan.model)
    name = _name(plan.name or f"{plan.task.type.capitalize()} of {pool.name}"[:_LONGEST_NAME], "A scenario's")
    return store.create(name, pool.name, plan.task, plan.seed, draw(pool, plan), raters, pool.evaluation)


def remarks(store: Store, pool: Pool, scenario: Scenario) -> Iterator[str]:
    """What the owner may not expect of a new scenario."""
    task, items = scenario.task, store.items(scenario.id).values()
    if pool.remark:
        yield pool.remark
    if task.compares and (single := sum(len(item.answers) < 2 for item in pool.items)):
        yield f"Left out {counted(single, 'item')} with only one answer."
    if any(item.verdict is not None for item in pool.items) and all(item.verdict is None for item in items):
        yield "The raters do not answer the judge's question with its labels, so they will not measure the judge."
    if any(pool.task.gold(item) is not None for item in pool.items) and all(task.gold(item) is None for item in items):
        yield "The items' gold labels do not fit this task, so there will be no accuracy against gold."


def add_raters(store: Store, scenario: Scenario, people: Sequence[str], model: str | None) -> Scenario:
    """A model that is a rater already stays one, so that it can be asked to finish."""
    known = any(rater.name == model and rater.kind == "model" for rater in scenario.raters)
    return store.add_raters(scenario.id, _raters(people, None if known else model))


def rename(store: Store, scenario: Scenario, name: str) -> str:
    store.rename(scenario.id, name := _name(name, "A scenario's"))
    return name


def rename_rater(store: Store, rater: Rater, name: str) -> str:
    if rater.kind != "person":
        raise LladarError(f"{rater.name} is a model, and keeps its name.")
    store.rename_rater(rater, name := _person(name))
    return name


def _person(text: str) -> str:
    if (name := _name(text, "A rater's")).casefold() == JUDGE:
        raise LladarError(f"The name {JUDGE!r} is kept for an evaluation's own verdicts. Choose another.")
    return name


def _raters(people: Sequence[str], model: str | None) -> list[tuple[str, Kind]]:
    raters: list[tuple[str, Kind]] = [(_person(name), "person") for name in people if name.strip()]
    return [*raters, (model, "model")] if model else raters


def draw(pool: Pool, plan: Plan) -> list[Item]:
    """A seeded random sample, in random order: so the items that a rater has reached are a random sample too."""
    if plan.count is not None and plan.count < 1:
        raise LladarError(f"The number of items must be at least 1, not {plan.count}.")
    rng = random.Random(digest([plan.seed, "review"]))
    items = [fitted for item in _with_gold(pool, plan.task) for fitted in _fitted(item, pool, plan.task, rng)]
    if not items:
        raise LladarError(
            f"{pool.name}: a {plan.task.type} needs items with two or more answers. Choose rating or labeling."
        )
    count = min(plan.count or len(items), len(items))
    if pool.urgent:
        items = sorted(rng.sample(items, len(items)), key=lambda item: item.id not in pool.urgent)[:count]
    return rng.sample(items, count)


def _fitted(item: Item, pool: Pool, task: Task, rng: random.Random) -> Iterator[Item]:
    """The item with as many answers as the task takes."""
    differing = (task.spellings.keys() ^ pool.task.spellings.keys()) - ({BAD_CASE} if item.doubtful else set())
    if differing or (task.type, task.scale) != (pool.task.type, pool.task.scale):
        item = replace(item, verdict=None)  # The judge answered another question.
    elif isinstance(item.verdict, str):
        item = replace(item, verdict=task.spellings.get(item.verdict.casefold(), item.verdict))
    if task.compares:
        most = 2 if task.type == "comparison" else len(LETTERS)
        kept = sorted(rng.sample(range(len(item.answers)), min(most, len(item.answers))))
        if len(kept) > 1:
            yield replace(item, answers=tuple(item.answers[index] for index in kept))
    elif pool.together or len(item.answers) == 1:
        yield replace(item, answers=item.answers[: len(LETTERS)])
    else:
        for number, answer in enumerate(item.answers, 1):
            yield replace(item, id=f"{item.id}/{number}", answers=(answer,))


def _with_gold(pool: Pool, task: Task) -> Sequence[Item]:
    """The items, with their gold in the task's own terms."""
    if task.type == "rating":
        strays = [item for item in pool.items if item.gold_label and item.gold_rating is None]
        if strays and any(item.gold_rating is not None for item in pool.items):
            raise LladarError(
                f"{strays[0].where}: the gold {strays[0].gold_label!r} is not a rating. "
                "Correct it, leave it empty, or choose labeling."
            )
        return [replace(item, gold_rating=_gold_rating(item, pool, task)) for item in pool.items]
    if task.type != "labeling":
        return pool.items
    known = task.spellings
    labelled = [(item, item.gold_label.casefold()) for item in pool.items if item.gold_label is not None]
    strays = [item for item, gold in labelled if gold not in known]
    # If no gold label at all is among the task's, the raters are being asked something else.
    if 0 < len(strays) < len(labelled):
        raise LladarError(
            f"{strays[0].where or pool.name}: the gold label {strays[0].gold_label!r} is not one of "
            f"{', '.join(task.labels)}. Correct it, or add it to the labels."
        )
    return [replace(item, gold_label=known.get((item.gold_label or "").casefold())) for item in pool.items]


def _gold_rating(item: Item, pool: Pool, task: Task) -> float | None:
    gold, (low, high) = item.gold_rating, task.scale
    if gold is not None and pool.gold_scale:
        bottom, top = pool.gold_scale
        return low + (gold - bottom) * (high - low) / (top - bottom)
    if gold is not None and not low <= gold <= high:
        raise LladarError(
            f"{item.where}: the gold rating {gold:g} is outside the scale {low}-{high}. Correct it, or widen the scale."
        )
    return gold


def _name(text: str, whose: str) -> str:
    name = " ".join(text.split())
    if not 0 < len(name) <= _LONGEST_NAME or _UNPRINTABLE.search(name):
        raise LladarError(f"{whose} name must be from 1 to {_LONGEST_NAME} printable characters. Choose another.")
    return name
