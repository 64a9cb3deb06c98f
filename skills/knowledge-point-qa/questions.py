"""Turns a proposed question into a case, if it passes the code checks of its kind."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

from lladar_core import Case, Context, Json, Skipped
from lladar_core.toolkit import read_toml

from .checks import Rejected, check_answer, check_question, check_script
from .choices import check_options, check_order, lettered, option_text
from .facts import Fact
from .graph import Concept, Study, node_id
from .text import bare


@dataclass(frozen=True)
class Draft:
    """A case that code has accepted, with its question and answer in plain words: no options, letters or prefix."""

    case: Case
    stem: str
    answer: str
    variants: Sequence[Case] = ()

    @property
    def kind(self) -> str:
        return self.case.facets["kind"]

    @property
    def fact_id(self) -> str:
        """The fact that it asks for, if it asks for one."""
        return str(self.case.data["fact_ids"][0]) if self.kind == "direct_fact" else ""


@cache
def _phrases() -> Json:
    return read_toml(Path(__file__).with_name("phrases.toml"))


@dataclass(frozen=True)
class Drafter:
    study: Study
    concepts: Mapping[Any, Concept]
    """Those that a probe may ask about, under the number or the label by which it cites them."""
    ctx: Context

    def draft(self, part: str, proposal: Json) -> Draft | Skipped:
        """`part` is the field of the reply that held the proposal."""
        accept = {"questions": self._direct, "unanswerable": self._unanswerable, "probes": self._probe}[part]
        try:
            return accept(proposal | {"question": " ".join(proposal["question"].split())})
        except Rejected as rejection:
            return rejection.skipped(self.study.excerpt.place | proposal)

    def _direct(self, proposal: Json) -> Draft:
        facts = _cited(proposal["facts"], self.study.facts)
        stem, kind = proposal["question"], proposal.get("type", "free")
        reader, quote = self.study.excerpt.reader, "\n".join(fact.grounds for fact in facts)
        check_question(reader, stem, facts[0].evidence.quote, self.study.excerpt.with_setting)
        answers = [option_text(answer) for answer in proposal.get("answers", [])]
        answer = proposal.get("answer", "; ".join(answers)).strip()
        distractors = [option_text(distractor) for distractor in proposal.get("distractors", [])]
        check_script(" ".join([answer, *distractors]), self.study.excerpt.with_setting)
        if kind == "free":
            check_answer(reader, stem, answer, quote)
            return Draft(self._case(stem, answer, facts, "direct_fact"), stem, answer)
        check_options(reader, kind, stem, answers, distractors, quote)
        if kind == "ranking":
            check_order(reader, answers, self.study.claims)
        options, expected = lettered(kind, answers, distractors, self.ctx.rng(f"options:{stem}"))
        how = self._phrase(kind)
        question = "\n".join([stem, options] if bare(how) in bare(stem) else [stem, how, options])
        return Draft(self._case(question, expected, facts, "direct_fact", kind), stem, answer)

    def _unanswerable(self, proposal: Json) -> Draft:
        (near,) = _cited([proposal["fact"]], self.study.facts)
        stem, excerpt = proposal["question"], self.study.excerpt
        check_question(excerpt.reader, stem, near.evidence.quote, excerpt.with_setting)
        expected = f"[unanswerable] {self._phrase('unanswerable')}".strip()
        facets = {"document": excerpt.source.file, "kind": "unanswerable", "question_type": "free"}
        return Draft(Case(stem, expected, cluster=excerpt.cluster_of(near.evidence), facets=facets), stem, expected)

    def _probe(self, proposal: Json) -> Draft:
        concept = self.concepts.get(proposal["concept"])
        if concept is None:
            raise Rejected("unknown_concept", "it cites no verified concept whose members have different values")
        stem, members, excerpt = proposal["question"], concept.members, self.study.excerpt
        check_question(excerpt.reader, stem, members[0].fact.evidence.quote, f"{concept.label}\n{excerpt.with_setting}")
        terms = excerpt.reader.terms
        shared = terms(concept.label).union(frozenset.intersection(*(terms(member.entity) for member in members)))
        for member in members:
            if any(own and own <= terms(stem) for own in (terms(member.entity) - shared, terms(member.value))):
                raise Rejected("probe_names_member", f"it points to {member.entity}, so nothing is left to map")
        listed = " | ".join(f"{member.entity}: {member.value}" for member in members)
        data = {
            "concept": {"id": node_id("concept", concept.label), "label": concept.label},
            "candidates": [{"id": node_id("entity", m.entity), "label": m.entity, "value": m.value} for m in members],
        }
        facts = [member.fact for member in members]
        return Draft(self._case(stem, f"[probe] {listed}", facts, "concept_mapping", probe=data), stem, listed)

    def _case(
        self,
        question: str,
        expected: str,
        facts: Sequence[Fact],
        kind: str,
        question_type: str = "free",
        probe: Mapping[str, object] | None = None,
    ) -> Case:
        evidence = tuple(dict.fromkeys(fact.evidence for fact in facts))
        return Case(
            question,
            expected,
            cluster=self.study.excerpt.cluster_of(evidence[0]),
            role="probe" if probe else "record",
            facets={"kind": kind, "question_type": question_type},
            evidence=evidence,
            data={"fact_ids": list(dict.fromkeys(fact.id for fact in facts)), **(probe or {})},
        )

    def _phrase(self, name: str) -> str:
        return str(_phrases().get(self.study.excerpt.language, {}).get(name, ""))


def _cited(numbers: Sequence[int], facts: Sequence[Fact]) -> list[Fact]:
    if not numbers or not all(1 <= number <= len(facts) for number in numbers):
        raise Rejected("unknown_fact", "it cites no verified fact")
    return [facts[number - 1] for number in numbers]
