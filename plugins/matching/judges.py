"""The choice of judge."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from lladar_core import Context, Json, LladarError, Verdict
from lladar_core.services.judges import Entailment
from lladar_core.services.matching import UNANSWERABLE, AnswerMatcher


@dataclass(frozen=True)
class Choice:
    ctx: Context
    judge: Literal["rules", "local", "model"] | None = None
    """rules, local (the rules and an entailment model on this machine) or model; model if one is set, else rules."""

    def __post_init__(self) -> None:
        if self.judge == "model":
            self.ctx.model.require("--judge model")
        if "local_model" in self.ctx.request.explicit and self.judge != "local":
            raise LladarError("--local-model is for the local judge. Add --judge local, or leave it out.")
        if self.judge == "local":
            self.ctx.service(Entailment).score([])

    @property
    def chosen(self) -> Literal["rules", "local", "model"]:
        return self.judge or ("model" if self.ctx.model else "rules")

    def match_all(self, answers: Sequence[tuple[str, Sequence[str], str]]) -> list[Verdict]:
        matcher = self.ctx.service(AnswerMatcher)
        verdicts = [matcher.match(*answer) for answer in answers]
        if self.judge != "local":
            return verdicts
        from .settling import settle

        def is_open(index: int) -> bool:
            """Entailment says nothing of a choice among options, or of a refusal."""
            (question, references, _), verdict = answers[index], verdicts[index]
            if not verdict.unsure or verdict.values.get("refused") or references[0].startswith(UNANSWERABLE):
                return False
            return not matcher.is_typed(question, references[0])

        places = list(filter(is_open, range(len(answers))))
        settled = settle([answers[i] for i in places], [verdicts[i] for i in places], self.ctx.service(Entailment))
        for place, verdict in zip(places, settled, strict=True):
            verdicts[place] = verdict
        return verdicts

    def describe(self) -> Json:
        return {"judge": self.chosen}
