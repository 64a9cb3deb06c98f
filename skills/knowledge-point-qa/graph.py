"""Stage 2: entities, attributes and concepts. The model proposes them, and only what the quotes bear out is kept."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from lladar_core import Evidence, ItemError, Json
from lladar_core.toolkit import digest

from .asking import NUMBER, TEXT, Asker, many, record
from .checks import unsupported
from .excerpts import Excerpt
from .facts import Fact, numbered
from .text import bare

GRAPH_VERSION = 1
_QUOTED = ("file", "heading", "start", "end", "quote")
_SCHEMA = record(
    claims=many(record(fact=NUMBER, entity=TEXT, attribute=TEXT, value=TEXT)),
    concepts=many(record(label=TEXT, attribute=TEXT, members=many(TEXT))),
)


def node_id(kind: str, label: str) -> str:
    """Readable in a report, and the same in every run."""
    slug = "-".join(re.findall(r"\w+", label.casefold()))[:40]
    return f"{slug}-{digest([kind, label.casefold().split()])[:6]}"


@dataclass(frozen=True)
class Claim:
    """A fact as the value of one attribute of one entity."""

    fact: Fact
    entity: str
    attribute: str
    value: str


@dataclass(frozen=True)
class Concept:
    """What several entities are instances of. Its members all have a value for one attribute."""

    label: str
    members: tuple[Claim, ...]
    is_ambiguous: bool
    """Whether their values differ."""


@dataclass(frozen=True)
class Study:
    """What is verified of one excerpt."""

    excerpt: Excerpt
    facts: Sequence[Fact] = ()
    claims: Sequence[Claim] = ()
    concepts: Sequence[Concept] = ()
    rejected: Sequence[str] = ()
    error: str | None = None


def build_study(excerpt: Excerpt, facts: Sequence[Fact], asker: Asker) -> Study:
    try:
        reply = asker.ask(["graph"], _SCHEMA, setting=excerpt.setting, facts=numbered(facts))
    except ItemError as error:
        # Direct questions need only the facts.
        return Study(excerpt, facts, error=str(error))
    return verified_study(excerpt, facts, reply["claims"], reply["concepts"])


def verified_study(
    excerpt: Excerpt, facts: Sequence[Fact], proposed_claims: Sequence[Json], proposed_concepts: Sequence[Json]
) -> Study:
    by_number, reader = dict(enumerate(facts, 1)), excerpt.reader
    claims, concepts, rejected = [], [], []
    for proposal in proposed_claims:
        entity, attribute, value = (" ".join(proposal[name].split()) for name in ("entity", "attribute", "value"))
        fact = by_number.get(proposal["fact"])
        if not fact or not bare(attribute):
            rejected.append(f"{entity}: it cites no fact, or names no attribute")
        elif gap := unsupported(reader, entity, excerpt.with_setting) or unsupported(reader, value, fact.grounds):
            rejected.append(f"{entity}, {attribute}, {value}: the source does not bear it out: {gap}")
        else:
            claims.append(Claim(fact, entity, attribute, value))
    by_name = {(claim.entity.casefold(), bare(claim.attribute)): claim for claim in claims}
    for proposal in proposed_concepts:
        names = dict.fromkeys(
            (" ".join(m.casefold().split()), bare(proposal["attribute"])) for m in proposal["members"]
        )
        members = tuple(by_name[name] for name in names if name in by_name)
        if len(members) > 1 and bare(proposal["label"]):
            differ = len({reader.terms(member.value) for member in members}) > 1
            concepts.append(Concept(proposal["label"].strip(), members, differ))
        else:
            rejected.append(f"{proposal['label']}: fewer than two verified members have its attribute")
    return Study(excerpt, facts, claims, concepts, rejected)


def graph_document(studies: Sequence[Study], passages: int, corpus_sha256: str, dimensions: Sequence[Json]) -> Json:
    """The studies as one graph, in which a label is one node wherever it occurs."""
    nodes: dict[str, Json] = {}
    for node in (node for study in studies for node in _nodes(study)):
        if node["origin"] == "source" or node["id"] not in nodes:
            nodes[node["id"]] = node
    facts = [fact for study in studies for fact in study.facts]
    evidence = dict.fromkeys(fact.evidence for fact in facts)
    return {
        "schema_version": GRAPH_VERSION,
        "corpus_sha256": corpus_sha256,
        "status": "complete" if len(studies) == passages and not any(s.error for s in studies) else "partial",
        "control_dimensions": list(dimensions),
        "nodes": list(nodes.values()),
        "edges": list({digest(edge): edge for study in studies for edge in _edges(study)}.values()),
        "facts": [{"id": f.id, "statement": f.statement, "evidence_id": _evidence_id(f.evidence)} for f in facts],
        "evidence": [{"id": _evidence_id(e), **{name: getattr(e, name) for name in _QUOTED}} for e in evidence],
        "unread_passages": passages - len(studies),
        "passages": [
            study.excerpt.place | {"facts": len(study.facts), "rejected": list(study.rejected), "error": study.error}
            for study in studies
        ],
    }


def _evidence_id(evidence: Evidence) -> str:
    return f"{evidence.file}:{evidence.start}-{evidence.end}"


def _nodes(study: Study) -> Iterator[Json]:
    labels = [("entity", claim.entity) for claim in study.claims]
    labels += [("attribute", claim.attribute) for claim in study.claims]
    labels += [("concept", concept.label) for concept in study.concepts]
    tokens = study.excerpt.reader.tokens
    text = f" {' '.join(tokens(study.excerpt.with_setting))} "
    for kind, label in labels:
        stated = kind == "entity" or f" {' '.join(tokens(label))} " in text
        yield {"id": node_id(kind, label), "type": kind, "label": label, "origin": "source" if stated else "inferred"}


def _edges(study: Study) -> Iterator[Json]:
    def edge(claim: Claim, relation: str, target: str, origin: str) -> Json:
        source = node_id("entity", claim.entity)
        return {"source": source, "relation": relation, "target": target, "origin": origin, "fact_id": claim.fact.id}

    for claim in study.claims:
        yield edge(claim, "has_attribute", node_id("attribute", claim.attribute), "source") | {"value": claim.value}
    for concept in study.concepts:
        for member in concept.members:
            yield edge(member, "member_of", node_id("concept", concept.label), "inferred")
