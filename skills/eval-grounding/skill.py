from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from lladar_core import Analysis, Context, Dimension, Grader, Item, Json, Judgment, Message, Verdict, hookimpl
from lladar_core.services.citations import Citations
from lladar_core.services.judges import Judges
from lladar_core.services.numbers import Numbers
from lladar_core.services.wording import Wordings
from lladar_core.toolkit import defaults, shortened

from . import judges, rules
from .claims import Claim, claims_of
from .figures import Figures
from .material import Reader, as_text
from .rules import Finding, Ground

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
        library = None
        citations = ctx.service(Citations)
        if self.knowledge and not all(any(map(citations.text, i.trial.sources or ())) for i in items if i.trial.ok):
            from .knowledge import Library

            library = Library(
                ctx.plugin("loaders", str(defaults.first("loader", "choose")))(self.knowledge, ctx).documents
            )
        reports_sources = any(item.trial.sources is not None for item in items)
        has_results = any(call.result is not None for item in items for call in item.trial.tool_calls or ())
        return _Grounding(ctx, library, reports_sources) if library or reports_sources or has_results else None


class _Grounding(Grader):
    rubric = (
        Dimension("support", "numeric", "How much of what the answer claims is in its sources.", (), 0, 1, "higher"),
        Dimension("grounded", description="No claim of the answer is contradicted or invented.", better="higher"),
    )

    def __init__(self, ctx: Context, library: "Library | None", reports_sources: bool) -> None:
        self._ctx, self._library, self._reports_sources = ctx, library, reports_sources
        self._judge = ctx.service(Judges).chosen
        self._reader, self._figures = Reader(ctx), Figures(ctx.service(Numbers))

    def grade(self, item: Item) -> Verdict | None:
        trial = item.trial
        has_results = any(call.result is not None for call in trial.tool_calls or ())
        if not (self._library or self._reports_sources or has_results):
            return None
        has_text = any(map(self._ctx.service(Citations).text, trial.sources or ()))
        library = None if has_text else self._library
        if not (has_text or library or trial.sources == () or (has_results and not trial.sources)):
            if any(claims_of(item.answer, self._ctx)):
                why = "Its sources have no text." if trial.sources else "The agent reported no sources."
                return _unjudged(f"{why} Give --knowledge to check against the documents.")
            return _verdict([])
        return _verdict(list(self._judged(item, library)))

    def _judged(self, item: Item, library: "Library | None") -> Iterator[Judged]:
        """Each turn may rest on what the turns before it found."""
        trial, read = item.trial, self._reader.read
        single = (
            Message("user", item.case.question),
            Message("assistant", item.answer, trial.sources, trial.tool_calls),
        )
        texts: list[str] = [item.case.data["system"]] if "system" in item.case.data else []
        given: list[str] = []
        for index, message in enumerate(trial.messages or single):
            if message.role == "user":
                given.append(message.content)
                continue
            texts += self._texts(message)
            claims = list(claims_of(message.content, self._ctx))
            found = [text for claim in claims for text in library.search(claim.plain)] if library else []
            found += library.search(f"{given[-1]} {message.content[:2000]}") if library and given and claims else []
            if claims:
                ground = Ground([read(text) for text in dict.fromkeys(texts + found)], [read(text) for text in given])
                for claim, finding in zip(claims, self._findings(claims, ground, message.content), strict=True):
                    yield from [(index if trial.messages else None, claim, finding)] if finding else []

    def _texts(self, message: Message) -> Iterator[str]:
        for source in message.sources or ():
            if text := self._ctx.service(Citations).text(source):
                yield f"{source.title}:\n\n{text}" if source.title else text
        for call in message.tool_calls or ():
            yield f"{call.name}:\n\n{as_text(call.arguments)}\n\n{as_text(call.error or call.result)}"

    def _findings(self, claims: Sequence[Claim], ground: Ground, answer: str) -> list[Finding | None]:
        ruled = [rules.judge(claim, ground, self._figures) for claim in claims]
        findings: list[Finding | None] = list(ruled)
        places = [n for n, finding in enumerate(ruled) if not finding.settled]
        if self._judge == "local":
            places = [n for n in places if ruled[n].nearest]
        if doubtful := [(claims[n], ruled[n]) for n in places if self._judge != "rules"]:
            if self._judge == "local":
                second = judges.by_entailment(doubtful, self._ctx)
            else:
                second = judges.by_model(doubtful, ground, answer, self._ctx)
            for place, finding in zip(places, second, strict=True):
                findings[place] = finding
        return findings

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
    unsupported = [_entry(*one) for one in judged if one[2].problem]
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
