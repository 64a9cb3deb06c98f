"""Runs a skill that is only a SKILL.md: a model follows the text, under the checks of the bundled skills."""

from __future__ import annotations

from collections.abc import Generator, Sequence
from dataclasses import dataclass
from functools import partial

from lladar_core import Context, Grader, Item, Json, Report, Skill, hookimpl
from lladar_core.services.grading import ModelJudge

from .questions import Chunking, Questions
from .schedules import Scheduling
from .tasks import Follow, Task, asking, prompt_from


class Direct:
    def load(self, skill: Skill, ctx: Context, follow: Follow | None = None) -> object:
        """Another runtime passes its own way to `follow` the skill."""
        follow = follow or partial(_in_one_call, skill, ctx)
        if ctx.workflow == "report":
            return Commenting(skill, follow)  # A report is complete without a model.
        ctx.model.require(f"The skill {skill.name} is only a SKILL.md, so it")
        if ctx.workflow == "generate":
            return Questions(follow, ctx.build(Chunking))
        return Scheduling(skill, follow) if ctx.workflow == "run" else Judging(skill, follow)


def _in_one_call(skill: Skill, ctx: Context, task: Task) -> Json:
    system = prompt_from(
        "direct", name=skill.name, description=skill.front_matter["description"], instructions=skill.instructions
    )
    properties = {
        name: part for tool in (task.submit, *task.extras) for name, part in tool.schema["properties"].items()
    }
    schema = task.submit.schema | {"properties": properties}
    return ctx.model.ask(task.prompt, schema, label=task.label, system=system, check=task.check, wanted=task.wanted)


@dataclass(frozen=True)
class Judging:
    skill: Skill
    follow: Follow

    @hookimpl
    def lladar_evaluate(self, items: Sequence[Item], ctx: Context) -> Grader:
        def tool_for(label: str) -> tuple[str, str]:
            if label.startswith("plan"):
                return "submit_plan", "Freeze the dimensions on which every answer is judged."
            return "submit_judgment", "Hand in the judgment of this answer."

        criteria = f"Those of the skill {self.skill.name}."
        return ctx.service(ModelJudge).grader_for(items, criteria, asking(self.follow, tool_for))


@dataclass(frozen=True)
class Commenting:
    skill: Skill
    follow: Follow

    @hookimpl(wrapper=True)
    def lladar_report(self, evaluation: Json, ctx: Context) -> Generator[None, Report, Report]:
        ask = asking(self.follow, lambda _: ("submit_report", "Hand in the commentary."))
        ctx.skill("report-evidence-summary").comment(evaluation, ctx, self.skill.name, ask)
        return (yield)
