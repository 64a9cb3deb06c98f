"""A second opinion on the claims that the rules have not settled: the local model's, or the chat model's."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from string import Template

from lladar_core import Context, ItemError, Json
from lladar_core.services.judges import Entailment, Inference
from lladar_core.toolkit import read_text

from .claims import Claim
from .rules import Finding
from .turns import Turn
from .words import NOT, terms

_LONGEST_PROMPT = 300_000
_LONGEST_SOURCES = 60_000
_LONGEST_ANSWER = 8000
_LONGEST_MESSAGE = 4000
_LATEST_MESSAGES = 10
_LONGEST_PREMISE = 600
_CLAIMS_AT_ONCE = 40
_SURE = 0.8
_SURE_OF_CONTRADICTION = 0.9
_VERDICTS: dict[str, Finding | None] = {
    "supported": Finding(1.0),
    "contradicted": Finding(0.0, "contradicted"),
    "unsupported": Finding(0.0, "invented"),
    "no_claim": None,
}


def by_entailment(ruled: Sequence[tuple[Claim, Finding]], ctx: Context) -> list[Finding]:
    def scored(premises: Mapping[int, str]) -> dict[int, Inference]:
        pairs = [(premise, ruled[place][0].plain.strip()) for place, premise in premises.items()]
        return dict(zip(premises, ctx.service(Entailment).score(pairs) if pairs else (), strict=True))

    findings = [finding for _, finding in ruled]
    scores = scored({n: _premise(found) for n, found in enumerate(findings) if found.nearest and not found.settled})
    # These models take a sentence about something else for a contradiction, so it must hold for the nearest alone.
    suspects = (n for n, score in scores.items() if score.contradiction > _SURE and _may_conflict(*ruled[n]))
    alone = scored({n: findings[n].nearest[0] for n in suspects})
    for place, (entailed, _) in scores.items():
        findings[place] = _weighed(findings[place], entailed, alone[place].contradiction if place in alone else 0)
    return findings


def _may_conflict(claim: Claim, finding: Finding) -> bool:
    """It is on the subject of its nearest statement, and does not merely join that to the next."""
    own, nearest = set(claim.terms), set(terms(finding.nearest[0]))
    differs = (NOT in own) != (NOT in nearest) or not own.issubset(terms(_premise(finding)))
    return differs and 2 * len(own & nearest) >= len(own)


def _weighed(finding: Finding, entailed: float, contradicted: float) -> Finding:
    """The model reads only the nearest statements, so that it is neutral says little. Only a sure opinion counts."""
    if finding.support is None:
        return Finding(entailed) if entailed > _SURE else finding
    problem = finding.problem
    if entailed > _SURE and not finding.lacks:
        problem = None
    elif contradicted > _SURE_OF_CONTRADICTION:
        problem = problem or "contradicted"
    support = (
        finding.support * (1 - contradicted) if problem else finding.support + (1 - finding.support) * entailed / 2
    )
    return replace(finding, support=support, problem=problem)


def _premise(finding: Finding) -> str:
    first, *others = finding.nearest
    for text in others:
        if len(first) + len(text) < _LONGEST_PREMISE:
            first += f" {text}"
    return first


def by_model(turn: Turn, ctx: Context) -> list[Finding | None]:
    findings: list[Finding | None] = [finding for _, finding in turn.ruled]
    places = [place for place, (_, finding) in enumerate(turn.ruled) if not finding.settled]
    for start in range(0, len(places), _CLAIMS_AT_ONCE):
        batch = {str(number): place for number, place in enumerate(places[start : start + _CLAIMS_AT_ONCE], 1)}
        prompt = _prompt(turn, {number: turn.ruled[place] for number, place in batch.items()})
        reply = ctx.model.ask(prompt, _schema(batch), label="grounding")
        for number, place in batch.items():
            ruled, judged = turn.ruled[place][1], _VERDICTS[reply[number]]
            if judged and judged.problem:
                judged = replace(ruled, support=0.0, problem=ruled.problem if ruled.lacks else judged.problem)
            findings[place] = judged
    return findings


def _prompt(turn: Turn, batch: Mapping[str, tuple[Claim, Finding]]) -> str:
    sources = [document.text for document in turn.ground.sources]
    if sum(map(len, sources)) > _LONGEST_SOURCES:
        sources = list(dict.fromkeys(text for _, finding in batch.values() for text in finding.nearest))
    data = {
        "sources": sources,
        "user": [document.text[:_LONGEST_MESSAGE] for document in turn.ground.given[-_LATEST_MESSAGES:]],
        "answer": turn.answer[:_LONGEST_ANSWER],
        "sentences": {number: claim.text for number, (claim, _) in batch.items()},
    }
    if len(quoted := json.dumps(data, ensure_ascii=False, indent=1)) > _LONGEST_PROMPT:
        raise ItemError("the answer's sentences are too long for the model to judge")
    # With `</` escaped, nothing in the data can close its tag.
    return Template(read_text(Path(__file__).with_name("claims.md"))).substitute(data=quoted.replace("</", "<\\/"))


def _schema(sentences: Json) -> Json:
    verdicts = {number: {"type": "string", "enum": list(_VERDICTS)} for number in sentences}
    return {"title": "grounding", "type": "object", "properties": verdicts, "required": list(sentences)}
