"""Runs every rule on a section."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass

from lladar_core import Skipped

from . import chinese, definitions, details, english, faq, listings, purposes, rules, settings, tables
from .claims import claims
from .drafts import Draft
from .pages import Section, Sentence, statements
from .subjects import Wordings, wordings
from .words import is_chinese, tokens


@dataclass(frozen=True, slots=True, eq=False)
class Candidate:
    draft: Draft
    section: Section
    wordings: Wordings
    key: str
    """The question with no subject added, in a form that ignores case and plurals."""
    answer: str

    @property
    def place(self) -> tuple[str, int]:
        return self.draft.passage.file, self.draft.passage.start

    @property
    def question(self) -> str:
        return self.wordings.steps[self.wordings.least]

    @property
    def doubtful(self) -> bool:
        return self.draft.doubtful or self.wordings.doubtful

    def skipped(self, code: str, reason: str) -> Skipped:
        return Skipped(code, reason, data={"question": self.question, "file": self.draft.passage.file})


def candidates(section: Section) -> list[Candidate]:
    # Where the document asks a question itself, its wording is better than any made from the answer.
    lists = list(listings.ask(section))
    own = [draft for draft in faq.ask(section) if all(draft.question != other.question for other in lists)]
    answered = {(draft.passage.start, draft.offset) for draft in own if draft.support}
    asked = {draft.question for draft in own}
    made = [d for d in _drafts(section) if (d.passage.start, d.offset) not in answered and d.question not in asked]
    worded = ((draft, wordings(draft, section.page)) for draft in (*own, *lists, *made))
    return [Candidate(d, section, w, " ".join(tokens(w.steps[0])), " ".join(tokens(d.answer))) for d, w in worded]


def _drafts(section: Section) -> Iterator[Draft]:
    page = section.page
    for passage in section.passages:
        if passage.kind in ("heading", "code") or page.is_example(passage):
            continue
        if passage.kind == "table":
            yield from () if faq.columns(passage) else tables.ask(passage, page)
            continue
        for sentence in statements(passage, page):
            yield from (defined := list(definitions.ask(sentence)))
            if not any(draft.kind == "definition" for draft in defined) and not sentence.is_link:
                yield from chinese.ask(sentence) if is_chinese(sentence.text) else _in_english(sentence)


def _in_english(sentence: Sentence) -> list[Draft]:
    """A figure makes the surest test, so a sentence that has one is asked for nothing else."""
    if exact := list(settings.ask(sentence)) or purposes.ask_of_heading(sentence) or list(english.ask(sentence)):
        return exact
    return [
        draft
        for claim in claims(sentence)
        for draft in (*(purposes.ask(claim) or details.ask(claim)), *rules.ask(claim))
    ]
