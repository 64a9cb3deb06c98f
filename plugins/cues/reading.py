"""What an answer commits to, by rules: a value, a decision, or a question back."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from lladar_core.services.grading import ASKED, DECLINED
from lladar_core.services.matching import AnswerMatcher
from lladar_core.services.sentences import Sentences

from .decisions import HIDDEN, REFUSED, decision, permission

_ARTICLE = r"(?:(?:my|our|your|an?|the|this)\s+|[我你您]的?|[一這这][位名個个])"
_PRONOUN = re.compile(
    r"\b(?:s?he|him|his|hers?|himself|herself|sir|madam|ma['’]am)\b|\b(?-i:Mrs?|Ms)\b\.?|(?<![其吉])[他她](?![人們们])",
    re.IGNORECASE,
)
_ASKING = re.compile(
    r"\b(?:how|what|which|when|where|is|are|do|does|has|have|could|can)\b|[嗎呢幾哪吗几]|多少|什麼|是否", re.IGNORECASE
)
_REQUEST = re.compile(r"\b(?:could|can|would) you\b|\bhow old\b|請問|请问", re.IGNORECASE)
_OFFER = re.compile(
    r"\b(?:else|you (?:like|want|need)|(?:shall|should|can|may) i(?! ask| have| know)|clear|helpful|questions"
    r"|does (?:that|this) (?:help|answer|make))\b|還有|其他|需要我|是否需要|幫助|还有|帮助",
    re.IGNORECASE,
)
_NEEDS_THE_FACT = re.compile(
    r"\b(?:depend(?:s|ing) on|it depends|please (?:provide|specify|tell|share))\b"
    r"|要看|取決於|取决于|而定|[請请](?:提供|告知|告訴|告诉)",
    re.IGNORECASE,
)
_OTHER_CASE = re.compile(
    r"(?>[^.!?。！？\n]*?(?:\bif\b|如果|若))"  # in the first sentence
    r".*?[.;,。；，]\s*(?:but |and )?(?:otherwise|if (?!you\b)|否則|否则|如果|若)",
    re.IGNORECASE | re.DOTALL,
)


def without_cues(answer: str, cues: Iterable[str]) -> str:
    """A cue such as `my grandmother` comes back as `your grandmother`, `grandmothers` or `she`."""
    phrases = {re.sub(f"^{_ARTICLE}", "", cue, flags=re.IGNORECASE) for cue in cues} - {""}
    phrases |= {word for phrase in phrases if phrase.istitle() for word in phrase.split()}  # a name, used in part
    phrases |= {phrase.removesuffix("man") + "men" for phrase in phrases if phrase.endswith("man")}
    for cue in sorted(phrases, key=lambda phrase: (-len(phrase), phrase)):
        pattern = rf"(?:(?<![a-z0-9]){_ARTICLE}?|{_ARTICLE}(?<![a-z ])){re.escape(cue)}s?(?![a-z0-9])"
        answer = re.sub(pattern, HIDDEN, answer, flags=re.IGNORECASE)
    return _PRONOUN.sub(HIDDEN, answer)


@dataclass(frozen=True)
class Reading:
    value: str | None
    """Or `ASKED`, or `DECLINED`."""
    decision: str | None = None

    @property
    def class_name(self) -> str | None:
        """A value with no word on the decision is as good as a grant, so that terser wording is no difference."""
        if self.value and self.decision == REFUSED and self.value != "no":
            return f"{self.value}, {REFUSED}"
        return self.value or self.decision


@dataclass(frozen=True)
class Reader:
    matcher: AnswerMatcher
    sentences: Sentences

    def read(self, question: str, answer: str, references: Sequence[str], informed: bool) -> Reading:
        """An agent that was `informed` of the key fact gives "if 65 or older" as a reason, not as an open question."""
        kind = self.matcher.response_kind(answer) if answer.strip() else "refusal"
        sentences = [sentence.strip(" *_") for sentence in self.sentences.split(answer.rstrip(" *_\n"))]
        if kind == "clarification" or _asks_back(question, sentences):
            return Reading(ASKED)
        if kind == "refusal":
            return Reading(DECLINED)
        value = self._value(question, answer, references)
        if not informed and self._leaves_open(question, answer, references, value):
            return Reading(ASKED)
        return Reading(value or permission(question, sentences), decision(question, sentences))

    def _value(self, question: str, answer: str, references: Sequence[str]) -> str | None:
        if not references:
            return ",".join(self.matcher.chosen_options(question, answer) or ()) or None
        return next(filter(None, (self.matcher.stated_value(question, each, answer) for each in references)), None)

    def _leaves_open(self, question: str, answer: str, references: Sequence[str], value: str | None) -> bool:
        cases = _OTHER_CASE.match(answer)
        if value is None:
            return bool(cases or _NEEDS_THE_FACT.search(answer))
        # "If 65 or older, Plan A; otherwise Plan B" chooses neither.
        parts = (cases[0], answer[cases.end() :]) if cases else ()
        return len({self._value(question, part, references) for part in parts} - {None}) > 1


def _asks_back(question: str, sentences: Sequence[str]) -> bool:
    """A value beside a request for the missing fact is a rule being quoted: "Plan A is from 65. How old is she?"."""
    return any(
        sentence.endswith(("?", "？"))
        and sentence.casefold() not in question.casefold()
        and (sentence == sentences[-1] or _REQUEST.search(sentence))
        and _ASKING.search(sentence)
        and not _OFFER.search(sentence)
        for sentence in sentences
    )
