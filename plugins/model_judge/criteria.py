"""Judging by a user's criteria: the model freezes a plan, and then applies it to each item."""

from collections.abc import Callable, Sequence

from lladar_core import Blocked, Context, Grader, Item, ItemError, Json, Verdict

from .prompts import Material, prompt
from .rubric import (
    EXPLAINING,
    NEEDS,
    PLAN_SCHEMA,
    describe,
    dimensions_of,
    needs_of,
    plan_problem,
    reason_of,
    reply_schema,
)

Ask = Callable[..., Json]
"""Called as `ctx.model.ask` is."""


class Criteria(Grader):
    def __init__(self, items: Sequence[Item], ctx: Context, criteria: str, ask: Ask) -> None:
        self._criteria, self._ask = criteria, ask
        self._has_references = any(item.case.reference for item in items)
        text = prompt("plan", _examples(items), criteria=criteria)
        try:
            plan = ask(text, PLAN_SCHEMA, label="plan", check=plan_problem)
        except ItemError as error:
            raise Blocked(
                f"No plan could be made from the criteria: {error}. Reword them, or change the model."
            ) from None
        self.rubric, self._needs = dimensions_of(plan), needs_of(plan)
        ctx.emit("Plan: " + ", ".join(f"{dimension.name} ({dimension.type})" for dimension in self.rubric))

    def grade(self, item: Item) -> Verdict | None:
        unjudged = self._lacking(item)
        dimensions = [dimension for dimension in self.rubric if dimension.name not in unjudged]
        if self._has_references and item.case.reference is None:  # A probe, say, beside cases that are scored.
            unjudged.pop("correct", None)
        reasons = [f"{name} was not judged: {why}." for name, why in unjudged.items()]
        if not dimensions:
            return Verdict({}, " ".join(reasons), unjudged=unjudged) if unjudged else None
        material, names = Material(), [dimension.name for dimension in dimensions]
        rubric = "\n".join(map(describe, dimensions))
        text = prompt("criteria", _shown(item, material), criteria=self._criteria, rubric=rubric)
        schema = reply_schema(
            dimensions, cannot_judge={"type": ["array", "null"], "items": {"type": "string", "enum": names}}
        )
        reply = self._ask(text, schema, label="judge", wanted=EXPLAINING)
        unjudged |= dict.fromkeys(reply.get("cannot_judge") or (), reason_of(reply))
        values = {name: reply[name] for name in names if name not in unjudged}
        unsure = reply.get("unsure", False) or material.cut
        return Verdict(values, " ".join([reason_of(reply), *reasons]), unsure, unjudged=unjudged)

    def _lacking(self, item: Item) -> dict[str, str]:
        """The dimensions that need something that this item does not have, each with the reason."""
        case, trial = item.case, item.trial
        has = {
            "expected_answer": case.reference is not None or bool(trial.messages),
            "documents": bool(case.evidence or trial.sources),
            "sources": trial.sources is not None,
            "tool_calls": trial.tool_calls is not None,
        }
        return {name: NEEDS[need] for name, needs in self._needs.items() for need in needs if not has[need]}


def _examples(items: Sequence[Item]) -> Json:
    """No answer is shown, so that the rubric cannot be fitted to what the agent said, or be dictated by it."""
    cases, clipped = list({item.case.question: item.case for item in items}.values())[:3], Material().clipped
    return {
        "responses_are": "conversations" if any(item.trial.messages for item in items) else "single answers",
        "examples": [
            {
                "question": clipped(case.question, 300),
                "expected_answer": case.reference and clipped(case.reference, 200),
            }
            for case in cases
        ],
    }


def _shown(item: Item, material: Material) -> Json:
    case = item.case
    given = {
        "expected_answer": case.reference,
        "also_accepted": case.also_accepted,
        "evidence": material.evidence(case),
    }
    known = {name: value for name, value in given.items() if value}
    if not item.trial.messages:
        said = material.details(item.trial) | {"answer": material.clipped(item.answer)}
        return {"question": case.question, **known, **said}
    turns = [
        {"turn": index // 2 + 1, "role": said.role, "text": material.clipped(said.content), **material.details(said)}
        for index, said in enumerate(item.trial.messages)
    ]
    return {"scenario": case.question, **known, "conversation": turns}
