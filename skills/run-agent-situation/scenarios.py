"""Writes a situation's scenarios."""

import random
from collections import Counter
from collections.abc import Mapping, Sequence

from lladar_core import Blocked, Context, ItemError, Json
from lladar_core.toolkit import counted

from .prompts import TEXT, object_of, prompt

_AT_ONCE = 10
_OPENINGS_SHOWN = 40
_DRAWS = 20
_SCHEMA = object_of(scenarios={"type": "array", "minItems": 1, "items": object_of(description=TEXT, opening=TEXT)})


def write_scenarios(config: Json, count: int, ctx: Context) -> list[Json]:
    """In batches, one after another, so that each can differ from those before it."""
    ctx.emit(f"Writing {counted(count, 'scenario')}")
    briefs = spread(config["generation"].get("variations", {}), count, ctx.rng("variations"))
    scenarios: list[Json] = []
    while batch := briefs[len(scenarios) :][:_AT_ONCE]:
        text = prompt(
            "scenarios",
            guidance=config["generation"]["guidance"],
            user_guidance=config.get("execution", {}).get("guidance", "As the scenario suggests."),
            count=len(batch),
            briefs=batch,
            taken=[scenario["opening"][:200] for scenario in scenarios[-_OPENINGS_SHOWN:]],
            knowledge=config.get("knowledge", []),
        )
        try:
            reply = ctx.model.ask(text, _SCHEMA, label="scenarios", salt=f"{ctx.settings.seed}:{len(scenarios)}")
        except ItemError as error:
            raise Blocked(f"No scenarios could be written: {error}. Reword the config, or change the model.") from None
        # If the model wrote too few, the next batch has the rest.
        for brief, written in zip(batch, reply["scenarios"], strict=False):
            texts = {name: written[name] for name in ("description", "opening")}
            scenarios.append({"id": f"scenario-{len(scenarios) + 1:03}", **texts, "variation": brief})
    if repeats := count - len({(scenario["description"], scenario["opening"]) for scenario in scenarios}):
        ctx.warn(f"Scenarios that repeat another word for word, and so add little evidence: {repeats}.")
    return scenarios


def spread(variations: Mapping[str, Sequence[str]], count: int, rng: random.Random) -> list[dict[str, str]]:
    """Briefs that use each variation's values equally often, in as many different combinations as we can find."""
    briefs: list[dict[str, str]] = []
    used: Counter[tuple[str, str]] = Counter()

    def rarest(name: str) -> str:
        return min(variations[name], key=lambda value: (used[name, value], rng.random()))

    for _ in range(count):
        briefs.append(min(({name: rarest(name) for name in variations} for _ in range(_DRAWS)), key=briefs.count))
        used.update(briefs[-1].items())
    return briefs
