from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from lladar_core import Analysis, Context, Dimension, Grader, Item, Json, Judgment, LladarError, Verdict, hookimpl
from lladar_core.services.wording import Wordings

from .behavior import BEHAVIOR, EVIDENCE, VALIDITY, Phrases, Reader, judge_by_criteria
from .expectations import Expectations
from .summary import analyze


@dataclass(frozen=True)
class Method:
    situation_config: Path | None = None
    """The situation that the transcripts came from. It says what to look for, and is never changed."""
    criteria: str | None = None
    """What to check, and what counts as evidence."""

    def __post_init__(self) -> None:
        if self.criteria is not None and not self.criteria.strip():
            raise LladarError("--criteria has no text. Say what to look for, or leave it out.")

    @hookimpl
    def lladar_evaluate(self, items: Sequence[Item], ctx: Context) -> Grader | None:
        config = self._config(items, ctx)
        knowledge = config.get("knowledge", [])
        if (criteria := self.criteria or _text_of_other_skills(ctx)) is not None:
            if not criteria:
                return None
            ctx.model.require("--criteria")
            return _Conversations(judge_by_criteria(criteria, knowledge, ctx), None, ctx)
        if not self.situation_config:
            raise LladarError("These are the transcripts of a situation. Add its --situation-config, or --criteria.")
        judge = _judge_of(config.get("evaluation", {}), knowledge, ctx)
        expectations = Expectations(ctx) if any(item.case.reference for item in items) else None
        if not (judge or expectations):
            raise LladarError(
                f"{self.situation_config}: there is nothing to judge by. "
                "Add --criteria, or give the config's `evaluation` a `behavior` or `phrases`."
            )
        return _Conversations(judge, expectations, ctx)

    def _config(self, items: Sequence[Item], ctx: Context) -> Json:
        if items[0].case.format != "situation":
            raise LladarError("These responses are not the transcripts of a situation. Leave out --situation-config.")
        if not self.situation_config:
            return {}
        config: Json = ctx.plugin("loaders", "situation")(self.situation_config)
        if any(item.case.data["situation_sha256"] not in (None, config["sha256"]) for item in items):
            raise LladarError(
                f"{self.situation_config}: the transcripts came from another situation, or more than its `evaluation` "
                "has been edited since. Give the config that was run."
            )
        return config


def _text_of_other_skills(ctx: Context) -> str | None:
    """Skills that the user chose replace the config's method: None if there are none, and empty if all are code."""
    named = [given for given in ctx.settings.skill if isinstance(given, str | Path)]
    skills = [ctx.catalog.skill(given, ctx.folder_of("skill")) for given in named]
    if not ctx.settings.skill or any(skill.folder.samefile(Path(__file__).parent) for skill in skills):
        return None
    return "\n\n".join(skill.instructions for skill in skills if not skill.class_name)


def _judge_of(evaluation: Json, knowledge: Sequence[Json], ctx: Context) -> Phrases | Reader | None:
    if "phrases" in evaluation:
        return Phrases(evaluation["phrases"], evaluation.get("desired", False))
    if "behavior" not in evaluation:
        return None
    ctx.model.require("Judging a behaviour that has no `phrases`")
    return Reader(ctx, knowledge, **evaluation)


class _Conversations(Grader):
    def __init__(self, judge: Phrases | Reader | None, expectations: Expectations | None, ctx: Context) -> None:
        self._judge, self._expectations, self._ctx = judge, expectations, ctx
        self.rubric = []
        if judge:
            self.rubric.append(Dimension("validity", "categorical", judge.valid_when, VALIDITY))
            self.rubric.append(Dimension("behavior", "categorical", judge.behavior, BEHAVIOR))
        if expectations:
            self.rubric.append(
                Dimension("correct", description="Every reply agrees with its expected answer.", better="higher")
            )

    def grade(self, item: Item) -> Verdict | None:
        judges = filter(None, [self._judge, self._expectations if item.case.reference else None])
        if not (verdicts := [judge.judge(item) for judge in judges]):
            return None
        cited = {turn_id for verdict in verdicts for turn_id in verdict.details[EVIDENCE]}
        return Verdict(
            {name: value for verdict in verdicts for name, value in verdict.values.items()},
            " ".join(verdict.reason for verdict in verdicts),
            any(verdict.unsure for verdict in verdicts),
            {EVIDENCE: [turn_id for turn_id in item.case.data["turn_ids"][item.trial.n] if turn_id in cited]},
        )

    def analyze(self, judgments: Sequence[Judgment]) -> Analysis:
        if not self._judge:
            return Analysis(untested=["behavior", "undecided"])
        say = self._ctx.service(Wordings).load(Path(__file__).with_name("wording.toml"))
        return analyze(judgments, self._judge.behavior, self._judge.desired, say)
