"""The verdict on one reference: from the plainest case to the least certain."""

import re
from dataclasses import replace
from functools import lru_cache

from lladar_core.services.matching import UNANSWERABLE

from . import choices
from .comparing import compare
from .outcome import Outcome
from .parts import is_afterthought, is_heap, is_set_aside, most_relevant
from .reading import Answer, Reader, without_echo
from .reference import Reference, read_references
from .text import normalize, shorten
from .unanswerable import by_refusal

_ECHO = Outcome(False, "It only repeats the question.")
_NO_COST = re.compile(
    r"(?<!not )(?<!n't )(?<!feel )(?<![\w-])(?:free|no (?:charge|cost|fee))\b|[$€£]0(?:\.00)?(?!\.?\d)", re.I
)


class Rules:
    def __init__(self, reader: Reader) -> None:
        self.reader = reader
        self.references = lru_cache(maxsize=256)(lambda *texts: read_references(reader, *texts))

    def judge(self, question: str, expected: str, text: str) -> tuple[Outcome, bool, tuple[int, int] | None]:
        """The outcome, whether the agent declined, and the place of the part that was judged."""
        unanswerable = expected.startswith(UNANSWERABLE)
        references = self.references(question, "" if unanswerable else expected)
        reference = references[0]
        # Where the expected answer itself sounds like a refusal or a question, so may a right answer.
        answer = self.reader.answer(
            text, expected, with_sources=reference.needs_sources, literally=reference.asserts_nothing
        )
        if not answer.statements:
            reason = "It has only reasoning, and no answer." if text.strip() else "The answer is empty."
            return Outcome(False, reason), True, None
        if unanswerable:
            outcome = by_refusal(reference, answer, text.strip() == expected.removeprefix(UNANSWERABLE).strip())
            refused = outcome.correct
        else:
            choice = choices.expected_choice(question, expected)
            outcome = self._typed(question, choice, text) if choice else _free(question, references, answer, text)
            kind = "answer" if outcome.correct else self.reader.answer(text, expected).kind
            if refused := kind == "refusal":
                outcome = Outcome(False, "It declines to answer.")
            elif kind == "clarification" and outcome is not _ECHO:
                outcome = Outcome(False, "It asks a question instead of answering.")
        place = outcome.term.statement if outcome.term else answer.disclaimer if refused else None
        place = most_relevant(reference, answer) if place is None else place
        if (outcome.correct or outcome.unsure or not answer.is_whole) and is_heap(reference, answer, place):
            reason = f"It commits to no answer: it hands over {'' if answer.is_whole else 'more than '}"
            return Outcome(False, f"{reason}{len(answer.statements)} statements, and picks none."), False, None
        statement = answer.statements[place]
        return replace(outcome, unsure=outcome.unsure or not answer.is_whole), refused, (statement.start, statement.end)

    def _typed(self, question: str, choice: choices.Choice, answer: str) -> Outcome:
        picked = choices.chosen(self.reader, question, answer, choices.USUAL_LETTERS + "".join(choice.letters))
        expected = choice.spell(choice.letters)
        if not picked:
            return Outcome(False, f"It commits to no option; the expected answer is {expected}.", unsure=True)
        if choice.spell(picked) == expected:
            return Outcome(True, f"It chooses {expected}.")
        return Outcome(False, f"It chooses {choice.spell(picked)}, not {expected}.", unsure=len(answer) > 200)


def _letters(text: str) -> str:
    """Without case, a last stop, or the spaces that some systems put round punctuation: `1, 776`."""
    return re.sub(r" ?([.,]) ?", r"\1", text.lower()).rstrip("?. ")


def _free(question: str, references: list[Reference], answer: Answer, text: str) -> Outcome:
    reference, *names = references
    if len(text) < 2000 and (letters := _letters(normalize(text))):
        if letters == _letters(reference.text):
            return Outcome(True, "It is the expected answer.")
        if letters == _letters(normalize(question)):
            return _ECHO
    claims, terms = answer.claims, without_echo(answer.terms, reference.question)
    if not reference.terms:
        return Outcome(reference.text in claims, f"It was searched for {shorten(reference.text)}.", unsure=True)
    priced = any(term.value and term.figure != "0" for term in terms)
    if _NO_COST.fullmatch(reference.text) and _NO_COST.search(claims) and not priced and reference.text not in claims:
        return Outcome(True, "It says that there is nothing to pay.", unsure=True)
    outcome = compare(reference, answer, terms)
    if not outcome.correct and (outcome.unsure or not outcome.term):
        others = (compare(name, answer, terms) for name in names)
        outcome = next((replace(other, unsure=True) for other in others if other.correct), outcome)
    if outcome.correct and outcome.term and is_set_aside(reference, answer, outcome.term):
        reason = f"It names {shorten(reference.text)} only to set it aside."
        return Outcome(False, reason, True, outcome.term, passed_over=True)
    if outcome.correct and outcome.term and is_afterthought(reference, answer, outcome.term):
        return replace(outcome, unsure=True)
    # `I could not find the sick days. Annual leave is 13 days.`
    return replace(outcome, unsure=True) if outcome.correct and answer.disclaimer is not None else outcome
