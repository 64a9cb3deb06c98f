"""What code can prove about a question and its answer. Nothing here trusts the model."""

import itertools
import re
from collections.abc import Iterable

from lladar_core import Json, Skipped

from .language import UNDECIDED, language_of, mixes_scripts, written_like
from .text import bare, is_number, sentences, terms, tokens

_CHATTER = re.compile(
    r"^\W*(?:(?:sure|certainly|of course|okay|ok|sorry)\s*[,.!:]|here(?:'s|’s| is| are| you go)\b|as an ai\b"
    r"|(?:question|q)\s*\d*\s*[:：]|好的[，,！!]|當然[，,！!]|当然[，,！!]|以下是|[問问][題题]\s*\d*\s*[:：])",
    re.IGNORECASE,
)
_REQUEST = re.compile(r"[?？؟]|(?:^|[.,] )(?:name|list|state|give|rank|order|put|select|choose)\b|[請请]|か。", re.I)
_PART = r"(?:section|passage|text|document|paragraph|excerpt|table|article|page|list|chapter|context|source|quote)s?"
_POINTER = re.compile(
    rf"\b(?:this|these|above|preceding|previous|given|provided) {_PART}\b|\b{_PART} (?:above|below|provided|given)\b"
    rf"|\b(?:according to|based on|(?:mentioned|described|stated|listed) in) the {_PART}\s*[,?]"
    rf"|\bthe {_PART} (?:say|state|mention|describe)|\bthe (?:passage|excerpt)\b(?! of)|\baforementioned\b"
    r"|\b(?:mentioned|described|listed|stated|shown) (?:above|below|earlier|here)\b(?! \W?\d)|\bthe above\b"
    r"|\bthis (?:policy|program|programme|plan|rule|law|act|benefit|product|service)\b|\bfact \d"
    r"|上述|前述|上文|下文|[這这]段|此段|本段|上表|下表|前[條条項项](?!目|件)|(?:根據|根据|依據|依据)(?:文件|文章"
    r"|文本|段落|原文)[，,]"
    r"|(?:^|[，,依據据照在])(?:本(?:文|法|[條条]|規則|规则|辦法|办法)|文中)",
    re.IGNORECASE,
)
_PRONOUN = re.compile(r"\b(?:it|they|them|this|that|these|those|he|she)\b|[它他她]", re.IGNORECASE)
# The lone "t" is what the tokenizer leaves of "n't".
_NEGATIONS = frozenset(tokens("no not t never none cannot without neither nor nicht kein keine pas 不未無无沒没非勿免"))
_YES_OR_NO = {"yes", "no", "true", "false", "是", "否", "是的", "不是", "對", "对", "可以", "不可以", "ja", "nein"}
_VAGUE_TERMS = terms("many much long often 多少 什麼 什么 幾 几")
_TERMS_PER_LIBERTY = 6


class Rejected(Exception):
    """A proposal that failed a check. It is published as a skipped candidate."""

    def __init__(self, code: str, reason: str) -> None:
        super().__init__(reason)
        self.code = code

    def skipped(self, about: Json) -> Skipped:
        return Skipped(self.code, str(self), data=about)


def check_question(question: str, quote: str, source_text: str) -> None:
    if _CHATTER.search(question) or not _REQUEST.search(question):
        raise Rejected("not_a_question", "it is not a question, or has chatter round it")
    if sum(question[end - 1] in "?？" for _, end in sentences(question)) > 1:
        raise Rejected("not_a_question", "it is several questions in one")
    check_language(question, quote, source_text)
    if pointer := _POINTER.search(question):
        raise Rejected("not_standalone", f"{pointer[0]!r} points at text that the agent will not see")
    subject = terms(_PRONOUN.sub(" ", question)) - _VAGUE_TERMS
    if len(subject) < (2 if _PRONOUN.search(question) else 1):
        raise Rejected("not_standalone", "the question does not name its subject")
    if subject.isdisjoint(tokens(source_text)):
        raise Rejected("off_topic", "the question has no word in common with the source")


def check_language(text: str, quote: str, source_text: str) -> None:
    # In a bilingual document the quote decides, provided that it is prose and so has a language.
    if not (written_like(text, source_text) or (language_of(quote) != UNDECIDED and written_like(text, quote))):
        raise Rejected("wrong_language", f"it is not in the source's language and script ({language_of(source_text)})")


def check_script(text: str, source_text: str) -> None:
    if mixes_scripts(text, source_text):
        raise Rejected("wrong_language", "an answer is not in the source's script")


def check_answer(question: str, answer: str, quote: str) -> None:
    if bare(answer) in _YES_OR_NO:
        raise Rejected("yes_or_no", "a bare yes or no can be guessed, and cannot be found in the quote")
    check_support(answer, quote, question)
    if terms(answer) <= terms(question):
        raise Rejected("answer_in_question", "the question gives its answer away")


def check_support(answer: str, quote: str, question: str = "") -> None:
    if gap := unsupported(answer, quote, question):
        raise Rejected("unsupported_answer", f"the quote does not support the answer: {gap}")


def unsupported(claim: str, quote: str, question: str = "") -> str | None:
    """What a claim says that the quote does not. It may repeat the question's words, which add nothing."""
    if not terms(claim):
        return "it says nothing"
    quoted = tokens(quote)
    new = terms(claim) - terms(question) - _NEGATIONS
    missing = sorted(new - set(quoted))
    if any(map(is_number, missing)) or len(missing) > len(new) // _TERMS_PER_LIBERTY:
        return f"it lacks {', '.join(missing[:5])}"
    denies, asked_to = (not _NEGATIONS.isdisjoint(tokens(text)) for text in (claim, question))
    if denies and not asked_to and _NEGATIONS.isdisjoint(quoted):
        return "it denies nothing"
    first = next((token for token in tokens(claim) if token in new), None)
    before = {earlier for earlier, token in itertools.pairwise(["", *quoted]) if token == first}
    if before and before <= _NEGATIONS and not (denies or asked_to):
        return "it says the opposite"
    measures = _measures(quoted)
    for number, unit in sorted(_measures(tokens(claim)) - measures):
        if any(n == number for n, _ in measures) and any(u == unit for _, u in measures):
            return f"its {number} counts something other than {unit}"
    return None


def _measures(words: Iterable[str]) -> set[tuple[str, str]]:
    """Each number that is followed by what it counts."""
    pairs = itertools.pairwise(words)
    return {(number, unit) for number, unit in pairs if is_number(number) and not is_number(unit) and terms(unit)}


class Duplicates:
    """The questions kept so far. One repeats another if it has its wording, or its answer and no other subject."""

    def __init__(self) -> None:
        self._wordings: dict[str, str] = {}
        self._by_answer: dict[frozenset[str], list[tuple[frozenset[str], str]]] = {}

    def admit(self, question: str, answer: str) -> None:
        subject = terms(question) - _VAGUE_TERMS
        peers = self._by_answer.setdefault(terms(answer), [])
        alike = (earlier for other, earlier in peers if subject <= other or other <= subject)
        if earlier := self._wordings.get(bare(question)) or next(alike, None):
            raise Rejected("duplicate", f"it repeats {earlier!r}")
        self._wordings[bare(question)] = question
        peers.append((subject, question))
