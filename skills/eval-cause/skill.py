import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from lladar_core import (
    Analysis,
    Case,
    Context,
    Dimension,
    Evidence,
    Grader,
    Item,
    Json,
    Judgment,
    Retrieved,
    Value,
    Verdict,
    hookimpl,
)
from lladar_core.services.citations import Citations
from lladar_core.services.matching import AnswerMatcher
from lladar_core.services.wording import Wordings

from .locating import locate, quote_of
from .summary import summarize

_REASONS = {
    "not_retrieved": "The evidence{} is not among its sources.",
    "misread": "The evidence{} was retrieved, at rank {}.",
    "refused_with_evidence": "It declined, though the evidence{} was retrieved at rank {}.",
}
_A_FILE = re.compile(r"(?<!/)/?[^/]\.(?:mdx?|txt|rst|pdf|docx|pptx|xlsx|csv)\b|^[^:]*\.html?\b", re.I)


@dataclass(frozen=True)
class Method:
    @hookimpl
    def lladar_evaluate(self, ctx: Context) -> Grader:
        return _Causes(ctx)


class _Causes(Grader):
    rubric = (
        Dimension("retrieved", description="The case's evidence is among the answer's sources.", better="higher"),
        Dimension("cause", "categorical", "Why a wrong answer is wrong.", tuple(_REASONS)),
    )

    def __init__(self, ctx: Context) -> None:
        self._ctx, self._citations = ctx, ctx.service(Citations)
        self._names_are_ours = False

    def takes(self, case: Case) -> bool:
        return bool(case.evidence) and case.reference is not None

    def prepare(self, items: Sequence[Item]) -> None:
        """An id such as `chunk-17` says nothing of its document, and must not be taken for a miss."""
        self._names_are_ours = any(
            self._names(source, evidence)
            for item in items
            for source in item.trial.sources or ()
            if not self._citations.text(source)
            for evidence in item.case.evidence
        )

    def _names(self, source: Retrieved, evidence: Evidence) -> bool:
        return any(self._citations.names(source, name) for name in (evidence.file, *evidence.heading[:1]))

    def _is_unknown(self, source: Retrieved) -> bool:
        names = (source.text, source.id, source.uri, source.title)
        return not (self._citations.text(source) or any(name and _A_FILE.search(name) for name in names))

    def grade(self, item: Item) -> Verdict | None:
        if not self.takes(item.case):
            return None
        sources, earlier = item.trial.sources, item.earlier or {}
        wrong = earlier.get("correct") is False
        found = None if sources is None else self._retrieval(item.case, sources)
        if found is None:
            why = "The agent reported no sources." if sources is None else "Its sources name no known document."
            return Verdict({}, unjudged=dict.fromkeys(["retrieved", "cause"] if wrong else ["retrieved"], why))
        values: dict[str, Value] = {"retrieved": found["rank"] is not None}
        subject = "’s document" if found["by"] == "document" else ""
        reason = "" if found["rank"] else _REASONS["not_retrieved"].format(subject)
        if wrong:
            refused = earlier.get("refused")
            if refused is None:
                refused = self._ctx.service(AnswerMatcher).response_kind(item.answer) == "refusal"
            cause = "not_retrieved" if not found["rank"] else "refused_with_evidence" if refused else "misread"
            values["cause"], reason = cause, _REASONS[cause].format(subject, found["rank"])
        return Verdict(values, reason, details={"retrieval": found})

    def _retrieval(self, case: Case, sources: Sequence[Retrieved]) -> Json | None:
        """Where there are several pieces of evidence, all are needed, and the rank is that of the last to come."""
        passages = [self._citations.text(source) for source in sources]
        by = "document" if sources and not any(passages) else "text"
        spans, ranks = list[Json](), []
        for evidence in case.evidence:
            named = [self._names(source, evidence) for source in sources]
            found: list[Json] = [s._asdict() for s in locate(quote_of(evidence, case), passages, named)]
            if not found and (found := [{"source": n} for n, text in enumerate(passages) if named[n] and not text]):
                by = "document"
            spans += found
            ranks.append(found[0]["source"] + 1 if found else 0)
        if by == "document" and not self._names_are_ours and any(map(self._is_unknown, sources)):
            return None
        return {"by": by, "rank": max(ranks) if all(ranks) else None, "spans": spans}

    def analyze(self, judgments: Sequence[Judgment]) -> Analysis:
        return summarize(judgments, self._ctx.service(Wordings).load(Path(__file__).with_name("wording.toml")))
