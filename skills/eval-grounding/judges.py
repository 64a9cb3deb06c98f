"""A second opinion on the claims that the rules have not settled: the local model's, or the chat model's."""

import json
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from string import Template

from lladar_core import Context, ItemError, Json
from lladar_core.services.judges import Entailment
from lladar_core.toolkit import read_text

from .claims import Claim
from .rules import Finding, Ground

_LONGEST_SOURCES = 60_000
_LONGEST_PREMISE = 900
_CLAIMS_AT_ONCE = 40
_VERDICTS: dict[str, Finding | None] = {
    "supported": Finding(1.0),
    "contradicted": Finding(0.0, "contradicted"),
    "unsupported": Finding(0.0, "invented"),
    "no_claim": None,
}


def by_entailment(claims: Sequence[tuple[Claim, Finding]], ctx: Context) -> list[Finding | None]:
    """The model reads only the nearest statements, so its doubt counts only where the rules have some too."""
    pairs = [(_premise(finding), claim.plain.strip()) for claim, finding in claims]
    findings: list[Finding | None] = []
    for (_, finding), (entailed, contradicted) in zip(claims, ctx.service(Entailment).score(pairs), strict=True):
        if finding.support is None:
            findings.append(Finding(entailed) if entailed > 0.5 else finding)
            continue
        problem = finding.problem
        if entailed > 0.8 and problem in ("invented", "contradicted") and not finding.lacks:
            problem = None
        elif contradicted > 0.9:
            problem = problem or "contradicted"
        support = finding.support + (1 - finding.support) * entailed * (not problem) / 2
        findings.append(replace(finding, support=support * (1 - contradicted if problem else 1), problem=problem))
    return findings


def _premise(finding: Finding) -> str:
    first, *others = finding.nearest or [""]
    for text in others:
        first += f" {text}" if len(first) + len(text) < _LONGEST_PREMISE else ""
    return first


def by_model(
    claims: Sequence[tuple[Claim, Finding]], ground: Ground, answer: str, ctx: Context
) -> list[Finding | None]:
    template = Template(read_text(Path(__file__).with_name("claims.md")))
    findings: list[Finding | None] = []
    for start in range(0, len(claims), _CLAIMS_AT_ONCE):
        batch = claims[start : start + _CLAIMS_AT_ONCE]
        sources = [document.text for document in ground.sources]
        if sum(map(len, sources)) > _LONGEST_SOURCES:
            sources = list(dict.fromkeys(text for _, finding in batch for text in finding.nearest))
        sentences = {str(number): claim.text for number, (claim, _) in enumerate(batch, 1)}
        user = [document.text[:4000] for document in ground.given[-10:]]
        data = {"sources": sources, "user": user, "answer": answer[:8000], "sentences": sentences}
        if len(quoted := json.dumps(data, ensure_ascii=False, indent=1)) > 4 * _LONGEST_SOURCES:
            raise ItemError("the answer's sentences are too long for the model to judge")
        # With `</` escaped, nothing in the data can close its tag.
        reply = ctx.model.ask(
            template.substitute(data=quoted.replace("</", "<\\/")), _schema(sentences), label="grounding"
        )
        for number, (_, ruled) in zip(sentences, batch, strict=True):
            judged = _VERDICTS[reply[number]]
            if judged and judged.problem:
                judged = replace(ruled, support=0.0, problem=ruled.problem if ruled.lacks else judged.problem)
            findings.append(judged)
    return findings


def _schema(sentences: Json) -> Json:
    verdicts = {number: {"type": "string", "enum": list(_VERDICTS)} for number in sentences}
    return {"title": "grounding", "type": "object", "properties": verdicts, "required": list(sentences)}
