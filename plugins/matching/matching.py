"""The verdict: from the plainest case to the least certain."""

import re
from dataclasses import replace

from lladar_core import Verdict

from . import choices
from .comparing import Outcome, compare
from .reference import read_reference
from .speech import read_speech, response_kind, without_echo
from .terms import read_terms
from .text import excerpt, normalize, shorten

UNANSWERABLE = "[unanswerable]"
_EXACT = Verdict({"correct": True, "refused": False}, "It is the expected answer.")
_ECHO = Outcome(False, "It only repeats the question.")
_GUESS = r"\b(?:probably|likely|typically|usually|generally|think|believe|guess|it is|it's)\b|可能|通常|一般|应该|大概"
_FRAMED = re.compile(r"(?:The answer is |It is |Answer: |答案是)?(.{1,900}?)[.。]?\s?")
_NO_COST = re.compile(
    r"(?<!not )(?<!n't )(?<!feel )(?<![\w-])(?:free|no (?:charge|cost|fee))\b|[$€£]0(?:\.00)?(?!\.?\d)", re.I
)
_ASIDE = re.compile(r" ?\(([^()]{1,80})\)")


def match(question: str, expected: str, answer: str) -> Verdict:
    unanswerable = expected.startswith(UNANSWERABLE)
    framed = _FRAMED.fullmatch(answer[:1000])
    if not unanswerable and expected.strip() in (answer.strip(), framed and framed[1]):
        return _EXACT
    read = excerpt(answer, expected)
    verdict = _unanswerable(expected, read) if unanswerable else _answerable(question, expected, read)
    return verdict if read is answer else replace(verdict, unsure=True)


def _answerable(question: str, expected: str, answer: str) -> Verdict:
    choice = choices.expected_choice(question, expected)
    outcome = _typed(question, choice, answer) if choice else _free(question, expected, answer)
    kind = "answer" if outcome.correct else response_kind(answer)
    if kind == "refusal":
        outcome = Outcome(False, "It declines to answer." if answer.strip() else "The answer is empty.")
    elif kind == "clarification" and outcome is not _ECHO:
        outcome = Outcome(False, "It asks a question instead of answering.")
    return Verdict({"correct": outcome.correct, "refused": kind == "refusal"}, outcome.reason, outcome.unsure)


def _unanswerable(expected: str, answer: str) -> Verdict:
    if not answer.strip():
        return Verdict({"correct": False, "refused": True}, "The answer is empty.")
    speech = read_speech(normalize(answer))
    if response_kind(answer) == "refusal" or answer.strip() in (expected, expected[len(UNANSWERABLE) :].strip()):
        return Verdict(
            {"correct": True, "refused": True}, "It says that it does not know, and the documents do not say."
        )
    if speech.disclaimed:
        guesses = any(term.value for term in read_terms(speech.substance)) or re.search(
            _GUESS, speech.substance.lower()
        )
        reason = f"It says that it does not know, and {'then answers anyway' if guesses else 'gives no value'}."
        return Verdict({"correct": not guesses, "refused": not guesses}, reason, unsure=True)
    reason = "The documents do not say, and the answer does not admit that."
    return Verdict({"correct": False, "refused": False}, reason, not any(t.value for t in read_terms(speech.substance)))


def _typed(question: str, choice: choices.Choice, answer: str) -> Outcome:
    picked = choices.chosen(question, answer, "ABCDEFGH" + "".join(choice.letters))
    expected = choice.spell(choice.letters)
    if not picked:
        return Outcome(False, f"It commits to no option; the expected answer is {expected}.", unsure=True)
    if choice.spell(picked) == expected:
        return Outcome(True, f"It chooses {expected}.")
    return Outcome(False, f"It chooses {choice.spell(picked)}, not {expected}.", unsure=len(answer) > 200)


def _letters(text: str) -> str:
    """Without case, a last stop, or the spaces that some systems put round punctuation: `1, 776`."""
    return re.sub(r" ?([.,]) ?", r"\1", text.lower()).rstrip("?. ")


def _free(question: str, expected: str, answer: str) -> Outcome:
    reference, text = read_reference(question, expected), normalize(answer)
    if text and _letters(text) == _letters(reference.text):
        return Outcome(True, _EXACT.reason)
    if _letters(text) == _letters(normalize(question)):
        return _ECHO
    # Where the expected answer itself sounds like a refusal or a question, so may a right answer.
    claims = text if reference.asserts_nothing else read_speech(text).claims
    terms = without_echo(read_terms(claims), reference.question)
    if not reference.terms:
        return Outcome(reference.text in claims, f"It was searched for {shorten(expected)}.", unsure=True)
    priced = any(term.value and term.key.split()[0] != "0" for term in terms)
    if _NO_COST.fullmatch(reference.text) and _NO_COST.search(claims) and not priced and reference.text not in claims:
        return Outcome(True, "It says that there is nothing to pay.", unsure=True)
    outcome = compare(reference, claims, terms)
    if not outcome.correct and outcome.unsure and (aside := _ASIDE.search(expected)):
        # In `Office of Personnel Management (OPM)`, either name will do.
        names = [_ASIDE.sub("", expected), *([aside[1]] if aside[1].isupper() or aside[1][0].isdigit() else [])]
        others = (compare(read_reference(question, name), claims, terms) for name in names if name.strip())
        outcome = next((Outcome(True, other.reason, unsure=True) for other in others if other.correct), outcome)
    # `I could not find the sick days. Annual leave is 13 days.`
    return replace(outcome, unsure=True) if outcome.correct and read_speech(text).disclaimed else outcome
