from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from lladar_core import Analysis, Context, Dimension, Grader, Item, Json, Judgment, Verdict, hookimpl
from lladar_core.services.citations import Citations
from lladar_core.services.judges import Judges
from lladar_core.services.wording import Wordings
from lladar_core.toolkit import defaults, shortened

from . import judges
from .claims import Claim, claims_of
from .rules import Finding
from .turns import Turn, Turns, has_results

if TYPE_CHECKING:
    from .knowledge import Library

_WHY = {
    "contradicted": "The sources say otherwise.",
    "figure": "The sources lack this figure.",
    "name": "The sources lack this name.",
    "invented": "The sources do not say this.",
}
_MOST_SHOWN = 20
Judged = tuple[int | None, Claim, Finding]
"""With the place of its message, in a conversation."""


@dataclass(frozen=True)
class Method:
    knowledge: tuple[Path, ...] = ()
    """Documents to check the answers against, where the agent reports no sources."""

    @hookimpl
    def lladar_evaluate(self, items: Sequence[Item], ctx: Context) -> Grader | None:
        trials, text = [item.trial for item in items if item.trial.ok], ctx.service(Citations).text
        library = None
        if self.knowledge and not all(any(map(text, trial.sources or ())) for trial in trials):
            from .knowledge import Library

            load = ctx.plugin("loaders", str(defaults.first("loader", "choose")))
            library = Library(load(self.knowledge, ctx).documents)
        has_sources = any(trial.sources is not None for trial in trials)
        applies = library or has_sources or any(has_results(trial, ctx) for trial in trials)
        return _Grounding(ctx, library, has_sources) if applies else None


class _Grounding(Grader):
    rubric = (
        Dimension("support", "numeric", "How much of what the answer claims is in its sources.", (), 0, 1, "higher"),
        Dimension("grounded", description="No claim of the answer is contradicted or invented.", better="higher"),
    )

    def __init__(self, ctx: Context, library: "Library | None", expects_sources: bool) -> None:
        self._ctx, self._library, self._expects_sources = ctx, library, expects_sources
        self._judge, self._turns = ctx.service(Judges).chosen, Turns(ctx, library)

    def prepare(self, items: Sequence[Item]) -> None:
        if self._judge == "local":
            turns = (turn for item in items if self._turns.can_read(item.trial) for turn in self._turns.of(item))
            judges.by_entailment([pair for turn in turns for pair in turn.ruled], self._ctx)

    def grade(self, item: Item) -> Verdict | None:
        if self._turns.can_read(item.trial):
            return _verdict([judged for turn in self._turns.of(item) for judged in self._judged(turn)])
        if not (self._expects_sources or item.trial.tool_calls):
            return None
        if not any(claims_of(item.answer, self._ctx)):
            return _verdict([])
        if not self._expects_sources:
            return _unjudged("Its tools gave only bare data. Judge it with --model.")
        why = "Its sources have no text." if item.trial.sources else "The agent reported no sources."
        return _unjudged(f"{why} Give --knowledge to check against the documents.")

    def _judged(self, turn: Turn) -> Iterator[Judged]:
        findings: Sequence[Finding | None] = [finding for _, finding in turn.ruled]
        if self._judge == "local":
            findings = judges.by_entailment(turn.ruled, self._ctx)
        elif self._judge == "model":
            findings = judges.by_model(turn, self._ctx)
        return ((turn.place, claim, found) for (claim, _), found in zip(turn.ruled, findings, strict=True) if found)

    def analyze(self, judgments: Sequence[Judgment]) -> Analysis:
        say = self._ctx.service(Wordings).load(Path(__file__).with_name("wording.toml"))
        findings: dict[int, Json] = {}
        for case, verdict in ((j.item.case, j.verdict) for j in judgments if j.verdict):
            if "unsupported" in verdict.details and case.record_index not in findings:
                claim = verdict.details["unsupported"][0]["text"]
                about = {"summary": say("ungrounded", claim=shortened(claim)), "claim": claim}
                findings[case.record_index] = {"kind": "ungrounded", "record_index": case.record_index, **about}
        tested = any(j.verdict and "grounded" in j.verdict.values for j in judgments)
        notes = [say("by_knowledge")] if self._library else []
        return Analysis(
            {},
            [*findings.values()],
            notes=notes,
            translations=say.translations,
            untested=[] if tested else ["ungrounded"],
        )


def _unjudged(why: str) -> Verdict:
    return Verdict({}, unjudged={"support": why, "grounded": why})


def _verdict(judged: Sequence[Judged]) -> Verdict:
    weighed = [(len(claim.terms), finding.support) for _, claim, finding in judged if finding.support is not None]
    unsupported = [_entry(message, claim, finding) for message, claim, finding in judged if finding.problem]
    unread = sum(len(claim.terms) for _, claim, finding in judged if finding.support is None)
    total = sum(weight for weight, _ in weighed)
    if unread > total and not unsupported:
        return _unjudged("The answer is in another language than its sources. Judge it with --model.")
    if not total:
        return Verdict({"grounded": True})
    support = round(sum(weight * share for weight, share in weighed) / total, 4)
    if not unsupported:
        return Verdict({"support": support, "grounded": True})
    reason = f"Unsupported: “{shortened(unsupported[0]['text'], 300)}”"
    return Verdict({"support": support, "grounded": False}, reason, details={"unsupported": unsupported[:_MOST_SHOWN]})


def _entry(message: int | None, claim: Claim, finding: Finding) -> Json:
    assert finding.problem
    entry = {"text": claim.text, "start": claim.start, "end": claim.start + len(claim.text)}
    entry |= {"problem": finding.problem, "why": _WHY[finding.problem]}
    entry |= {"lacks": list(finding.lacks)} if finding.lacks else {}
    entry |= {"nearest": shortened(finding.nearest[0], 300)} if finding.nearest else {}
    return entry | ({} if message is None else {"message": message})
