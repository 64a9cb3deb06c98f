"""Stage 3: asks for the questions about a verified study."""

from collections.abc import Sequence
from dataclasses import dataclass

from lladar_core import Json, Skipped

from .asking import NUMBER, TEXT, Asker, many, one_of, record
from .choices import TYPED
from .facts import Fact, numbered
from .graph import Concept, Study
from .questions import Draft, Drafter


@dataclass(frozen=True)
class Brief:
    """What to write about one study. Each unanswerable question takes the place of a fact, and keeps to its topic."""

    question_type: str
    direct: Sequence[Fact]
    unanswerable: Sequence[Fact]
    concepts: Sequence[Concept]
    asked: frozenset[str]
    """The ids of the facts that already have a question."""


def write_questions(study: Study, brief: Brief, asker: Asker) -> list[Draft | Skipped]:
    reply = _ask(study, brief, asker)
    drafter = Drafter(study, dict(enumerate(brief.concepts, 1)), asker.ctx)
    results: list[Draft | Skipped] = []
    parts = {"questions": brief.direct, "unanswerable": brief.unanswerable, "probes": brief.concepts}
    asked = set(brief.asked)
    for part, wanted in parts.items():
        proposals, kept = reply.get(part, []), 0
        for proposal in proposals:
            if kept == len(wanted):
                break
            result = drafter.draft(part, proposal)
            if isinstance(result, Draft) and result.fact_id in asked:
                result = Skipped("duplicate", "its fact already has a question", data=study.excerpt.place | proposal)
            elif isinstance(result, Draft):
                asked |= {result.fact_id} - {""}
                kept += 1
            results.append(result)
        missing = Skipped("not_written", f"the model wrote too few {part}", data=study.excerpt.place)
        results += [missing] * (len(wanted) - len(proposals))
    return results


def _ask(study: Study, brief: Brief, asker: Asker) -> Json:
    prompts, fields = ["questions"], {}
    if brief.direct:
        prompts += ["questions-direct"] if brief.question_type == "free" else ["questions-direct", "questions-typed"]
        fields["questions"] = many(_direct_schema(brief.question_type))
    if brief.unanswerable:
        prompts.append("questions-unanswerable")
        fields["unanswerable"] = many(record(fact=NUMBER, question=TEXT))
    if brief.concepts:
        prompts.append("questions-probes")
        fields["probes"] = many(record(concept=NUMBER, question=TEXT))
    numbers = {fact: number for number, fact in enumerate(study.facts, 1)}
    return asker.ask(
        prompts,
        record(**fields),
        setting=study.excerpt.setting,
        facts=numbered(study.facts),
        graph=[
            {"fact": numbers[c.fact], "entity": c.entity, "attribute": c.attribute, "value": c.value}
            for c in study.claims
        ],
        concepts=[
            {"concept": n, "label": c.label, "attribute": c.members[0].attribute}
            | {"members": [member.entity for member in c.members]}
            for n, c in enumerate(brief.concepts, 1)
        ],
        task={
            "ask_about": [numbers[fact] for fact in brief.direct],
            "unanswerable_near": [numbers[fact] for fact in brief.unanswerable],
            "question_type": brief.question_type,
        },
        guidance=asker.guidance,
    )


def _direct_schema(question_type: str) -> Json:
    if question_type == "free":
        return record(facts=many(NUMBER), question=TEXT, answer=TEXT)
    kinds = one_of(("free", *TYPED) if question_type == "auto" else [question_type])
    return record(facts=many(NUMBER), type=kinds, question=TEXT, answers=many(TEXT), distractors=many(TEXT))
