from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial

from lladar_core import Case, Context, Group, Skipped, Sources, hookimpl
from lladar_core.services.matching import AnswerMatcher
from lladar_core.services.numbers import Numbers
from lladar_core.services.sentences import Sentences

from .candidates import Candidate
from .pages import Page
from .selection import Draw
from .words import contains, tokens


@dataclass(frozen=True)
class Method:
    @hookimpl
    def lladar_generate(self, sources: Sources, ctx: Context) -> Iterator[Group | Skipped]:
        documents = sources.documents
        pages = [
            Page(source, ctx.service(Sentences), ctx.service(Numbers), len(documents) == 1) for source in documents
        ]
        yield from Draw(pages, partial(_checked, ctx.service(AnswerMatcher)), ctx)


def _checked(matcher: AnswerMatcher, candidate: Candidate, question: str) -> Case | Skipped:
    draft = candidate.draft
    if _gives_away(question, candidate) or matcher.match(question, [draft.answer], question).values["correct"]:
        return candidate.skipped("answer_in_question", "Repeating the question would pass for an answer.")
    if matcher.response_kind(draft.answer) != "answer":
        return candidate.skipped("answer_not_judgeable", "The answer reads as a refusal, or as a question.")
    evidence = draft.evidence(candidate.section.page.source)
    if evidence is None:
        return candidate.skipped("answer_not_in_source", "No short stretch of the source can be quoted for it.")
    cluster = "{}:{}".format(*candidate.place)
    return Case(question, draft.answer, cluster=cluster, evidence=(evidence,), data={"rule": draft.kind})


def _gives_away(question: str, candidate: Candidate) -> bool:
    answer = candidate.answer.split()
    figures = {token for token in answer if token[0].isdigit()} if len(answer) < 5 else set()
    if candidate.draft.verdict:
        return False  # a question that asks for yes or no may well have that word in it
    return contains(question, candidate.draft.answer) or bool(figures and figures <= set(tokens(question)))
