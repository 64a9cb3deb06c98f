"""Stage 1: the knowledge points of an excerpt, each tied to the characters that state it."""

from collections.abc import Sequence
from dataclasses import dataclass

from lladar_core import Evidence, Json, Skipped
from lladar_core.toolkit import digest

from .asking import TEXT, Asker, many, record
from .checks import Rejected
from .excerpts import Excerpt
from .text import bare

MOST_FACTS = 20
_SCHEMA = record(facts=many(record(quote=TEXT, statement=TEXT)))


@dataclass(frozen=True)
class Fact:
    statement: str
    evidence: Evidence
    context: str

    @property
    def grounds(self) -> str:
        """What an answer may draw on."""
        return f"{self.context}\n{self.evidence.quote}"

    @property
    def id(self) -> str:
        return f"fact-{digest([self.evidence.file, self.evidence.start, self.statement])[:12]}"


def numbered(facts: Sequence[Fact]) -> list[Json]:
    """As later prompts show them. A model copies a small number more surely than an id."""
    return [
        {"fact": n, "under": f.context, "statement": f.statement, "quote": f.evidence.quote}
        for n, f in enumerate(facts, 1)
    ]


def extract_facts(excerpt: Excerpt, asker: Asker) -> tuple[list[Fact], list[Skipped]]:
    reply = asker.ask(["facts"], _SCHEMA, setting=excerpt.setting, passage=excerpt.text, guidance=asker.guidance)
    if not reply["facts"]:
        return [], [Skipped("no_facts", "the model found nothing to ask about", data=excerpt.place)]
    return verified_facts(reply["facts"][:MOST_FACTS], excerpt)


def verified_facts(proposals: Sequence[Json], excerpt: Excerpt) -> tuple[list[Fact], list[Skipped]]:
    facts: dict[str, Fact] = {}
    skipped = []
    for proposal in proposals:
        try:
            evidence = excerpt.evidence_for(proposal["quote"])
            fact = Fact(proposal["statement"].strip(), evidence, excerpt.context_of(evidence))
            _check_statement(fact.statement, excerpt)
            facts.setdefault(bare(fact.statement), fact)
        except Rejected as rejection:
            skipped.append(rejection.skipped(excerpt.place | proposal))
    return list(facts.values()), skipped


def _check_statement(statement: str, excerpt: Excerpt) -> None:
    reader, terms = excerpt.reader, excerpt.reader.terms(statement)
    if reader.new_figures(statement, excerpt.with_setting) or 2 * len(terms - excerpt.terms) >= len(terms):
        raise Rejected("unsupported_fact", "the statement says what the passage does not")
