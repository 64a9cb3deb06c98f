"""Takes excerpts through the four stages."""

import itertools
import math
import random
from collections import deque
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass, field, replace

from lladar_core import Group, ItemError, Json, Skipped, Source

from .asking import Asker
from .checks import Rejected
from .controls import Control, control_id, plan_controls
from .excerpts import Excerpt, typical
from .facts import MOST_FACTS, Fact, extract_facts
from .graph import Study, build_study
from .ledger import Ledger
from .questions import Draft
from .review import Library, Opinion, review
from .text import Reader
from .writing import Brief, write_questions

_QUESTIONS_PER_VISIT = 3
_QUESTIONS_PER_PROBE = 4


@dataclass(frozen=True)
class Plan:
    question_type: str
    unanswerable: float
    concept_probes: bool
    proposed_controls: Sequence[Control]
    controls: Sequence[Control]
    """Those of the proposed ones that the user chose."""
    control_language: str
    corpus_sha256: str


@dataclass(frozen=True)
class _Visit:
    """One turn at an excerpt. A later turn brings the study back, with the facts that are still unasked."""

    excerpt: Excerpt
    number: int
    study: Study | None = None
    unasked: Sequence[Fact] = ()
    asked: frozenset[str] = frozenset()


@dataclass
class _Harvest:
    study: Study
    unasked: Sequence[Fact] = ()
    results: list[Draft | Skipped] = field(default_factory=list)


def generated(
    documents: Sequence[Source], excerpts: Sequence[Excerpt], plan: Plan, asker: Asker
) -> Iterator[Group | Skipped]:
    # The host sets `ctx.wanted` only when it starts to draw results.
    yield from _Generation(documents, excerpts, plan, asker).results()


class _Generation:
    def __init__(self, documents: Sequence[Source], excerpts: Sequence[Excerpt], plan: Plan, asker: Asker) -> None:
        self._excerpts, self._plan, self._asker, self._ctx = excerpts, plan, asker, asker.ctx
        self._library = Library(documents if plan.unanswerable else (), Reader.of(self._ctx))
        self._ledger = Ledger(len(excerpts), plan.corpus_sha256, self._ctx)
        self._quota = 2 * MOST_FACTS  # every fact, and room for probes
        if wanted := self._ctx.wanted:
            # Fewer questions to an excerpt reach more files; more of them share its four calls.
            files = len({excerpt.source.file for excerpt in excerpts})
            spread = min(_QUESTIONS_PER_VISIT, max(2, wanted // files), wanted)
            self._quota = max(spread, math.ceil(wanted / len(excerpts)))

    def results(self) -> Iterator[Group | Skipped]:
        waiting = deque(_Visit(excerpt, number) for number, excerpt in enumerate(self._excerpts))
        with suppress(GeneratorExit):  # --count is reached
            while wave := self._ledger.next_wave(waiting, self._quota):
                for visit, harvest in zip(wave, self._ctx.map(self._visit, wave), strict=True):
                    asked = visit.asked | {r.fact_id for r in harvest.results if isinstance(r, Draft) and r.fact_id}
                    if unasked := [fact for fact in harvest.unasked if fact.id not in asked]:
                        waiting.append(_Visit(visit.excerpt, visit.number + 1, harvest.study, unasked, asked))
                    yield from self._ledger.enter(harvest.study, harvest.results)
        self._ledger.close([self._dimension(control) for control in self._plan.proposed_controls])

    def _dimension(self, control: Control) -> Json:
        """The graph's entry for a control."""
        key, selected = control_id(control.name, self._plan.corpus_sha256), control in self._plan.controls
        pairs = sum(any(case.data.get("control_id") == key for case in group.cases) for group in self._ledger.groups)
        if selected and not pairs:
            self._ctx.warn(f"No question was suitable for controlled variants of {control.name}.")
        return {"id": key, **asdict(control), "selected": selected, "pairs": pairs}

    def _visit(self, visit: _Visit) -> _Harvest:
        """A reply that stays unusable costs this excerpt alone. An outage is no ItemError, and stops the command."""
        excerpt = visit.excerpt
        harvest = _Harvest(visit.study or Study(excerpt), visit.unasked)
        try:
            if visit.study is None:
                facts, skipped = extract_facts(excerpt, self._asker)
                harvest.results += skipped
                if not facts:
                    return harvest
                harvest.study = build_study(excerpt, facts, self._asker)
                harvest.unasked = _drawn(facts, excerpt, self._ctx.rng(f"facts:{excerpt.text}"))
            brief = self._brief(visit, harvest)
            harvest.unasked = harvest.unasked[len(brief.direct) + len(brief.unanswerable) :]
            written = write_questions(harvest.study, brief, self._asker)
            harvest.results += [result for result in written if isinstance(result, Skipped)]
            harvest.results += self._reviewed([result for result in written if isinstance(result, Draft)], excerpt)
        except ItemError as error:
            harvest.study = replace(harvest.study, error=str(error))
            harvest.results.append(Skipped("model_error", str(error), data=excerpt.place))
        return harvest

    def _brief(self, visit: _Visit, harvest: _Harvest) -> Brief:
        """Probes and unanswerable questions take the place of facts, so that `--count` cuts off no one kind."""
        probing = self._plan.concept_probes and visit.study is None
        ambiguous = [concept for concept in harvest.study.concepts if probing and concept.is_ambiguous]
        concepts = ambiguous[: (self._quota + 1) // _QUESTIONS_PER_PROBE]
        facts = harvest.unasked[: self._quota - len(concepts)]
        # The unanswerable share is dealt out evenly over the visits, so that a small --count gets its part too.
        share, first = self._plan.unanswerable, visit.number * min(self._quota, _QUESTIONS_PER_VISIT)
        unanswerable = int(share * (first + len(facts)) + 0.5) - int(share * first + 0.5)
        return Brief(self._plan.question_type, facts[unanswerable:], facts[:unanswerable], concepts, visit.asked)

    def _reviewed(self, drafts: Sequence[Draft], excerpt: Excerpt) -> list[Draft | Skipped]:
        controls = self._controls_for(excerpt) if drafts else ()
        opinions = review(drafts, excerpt, controls, self._asker)
        results: list[Draft | Skipped] = []
        for draft, opinion in zip(drafts, opinions, strict=True):
            about = excerpt.place | {"question": draft.case.question, "answer": draft.case.expected_answer}
            try:
                results.append(self._accepted(draft, opinion, controls))
            except Rejected as rejection:
                results.append(rejection.skipped(about))
            except ItemError as error:
                results.append(Skipped("model_error", str(error), data=about))
        return results

    def _accepted(self, draft: Draft, opinion: Opinion, controls: Sequence[Control]) -> Draft:
        if not opinion.sound:
            raise Rejected("failed_review", opinion.reason)
        if draft.kind == "unanswerable":
            self._library.check_unanswered(draft.stem, self._asker)
            return draft
        neutral = [control for control in controls if control.name in opinion.unaffected_by]
        variants = [case for control in neutral for case in control.variants(draft.case, self._plan.corpus_sha256)]
        return replace(draft, variants=variants)

    def _controls_for(self, excerpt: Excerpt) -> Sequence[Control]:
        """An excerpt in another language gets the same dimensions in its own words, at one call for each language."""
        plan = self._plan
        if not plan.controls or excerpt.language == plan.control_language:
            return plan.controls
        names = [control.name for control in plan.controls]
        peers = typical([other for other in self._excerpts if other.language == excerpt.language])
        try:
            return [control for control in plan_controls(peers, names, self._asker) if control.name in names]
        except ItemError:
            return ()


def _drawn(facts: Sequence[Fact], excerpt: Excerpt, rng: random.Random) -> list[Fact]:
    """The paragraphs take turns, in a random order that favours the first facts, which the model found most useful."""
    by_paragraph: dict[str, list[Fact]] = {}
    for _, fact in sorted(enumerate(facts, 1), key=lambda ranked: ranked[0] * rng.random()):
        by_paragraph.setdefault(excerpt.cluster_of(fact.evidence), []).append(fact)
    return [fact for turn in itertools.zip_longest(*by_paragraph.values()) for fact in turn if fact]
