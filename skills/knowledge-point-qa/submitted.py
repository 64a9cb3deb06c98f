"""Puts what another generator hands in, in one piece, through the checks of the stages here."""

from collections import deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress

from lladar_core import Context, Group, ItemError, Json, Skipped

from .checks import Rejected
from .excerpts import Excerpt
from .facts import Fact, verified_facts
from .graph import Study, verified_study
from .ledger import Ledger
from .questions import Draft, Drafter

Propose = Callable[[Excerpt], Json]
"""Gives `questions`, and perhaps `facts`, `claims`, `concepts` and `probes`, which cite quotes and labels."""
_USUAL_QUESTIONS = 5.0


def examined(excerpts: Sequence[Excerpt], sha256: str, propose: Propose, ctx: Context) -> Iterator[Group | Skipped]:
    def visit(excerpt: Excerpt) -> tuple[Study, list[Draft | Skipped]]:
        try:
            return _checked(propose(excerpt), excerpt, ctx)
        except ItemError as error:
            return Study(excerpt, error=str(error)), [Skipped("model_error", str(error), data=excerpt.place)]

    ledger, waiting, questions_each = Ledger(len(excerpts), sha256, ctx), deque(excerpts), _USUAL_QUESTIONS
    with suppress(GeneratorExit):  # --count is reached
        while wave := ledger.next_wave(waiting, questions_each):
            for study, results in ctx.map(visit, wave):
                yield from ledger.enter(study, results)
            questions_each = max(1, len(ledger.groups) / (len(excerpts) - len(waiting)))
    ledger.close()


def _checked(reply: Json, excerpt: Excerpt, ctx: Context) -> tuple[Study, list[Draft | Skipped]]:
    facts, skipped = verified_facts(reply.get("facts", ()), excerpt)

    def citing(name: str) -> Iterator[tuple[Json, int]]:
        """Each proposal with the number of its fact. A quote that no knowledge point has stands as its own."""
        for proposal in reply.get(name, ()):
            try:
                evidence = excerpt.evidence_for(proposal["quote"])
            except Rejected as rejection:
                skipped.append(rejection.skipped(excerpt.place | proposal))
                continue
            if all(fact.evidence != evidence for fact in facts):
                facts.append(Fact(evidence.quote, evidence, excerpt.context_of(evidence)))
            yield proposal, [fact.evidence for fact in facts].index(evidence) + 1

    claims = [claim | {"fact": number} for claim, number in citing("claims")]
    questions = [question | {"facts": [number]} for question, number in citing("questions")]
    study = verified_study(excerpt, facts, claims, reply.get("concepts", ()))
    drafter = Drafter(study, {concept.label: concept for concept in study.concepts if concept.is_ambiguous}, ctx)
    drafts = [drafter.draft("questions", question) for question in questions]
    return study, [*skipped, *drafts, *(drafter.draft("probes", probe) for probe in reply.get("probes", ()))]
