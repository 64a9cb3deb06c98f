"""The choice of judge."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from lladar_core import Context, Json, LladarError, Verdict
from lladar_core.services.judges import Entailment
from lladar_core.services.matching import AnswerMatcher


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
        return [matcher.match(*answer) for answer in answers]

    def describe(self) -> Json:
        return {"judge": self.chosen}
