"""What code can prove about a question and its answer. Nothing here trusts the model."""

import itertools
import re
from collections.abc import Sequence

from lladar_core import Evidence, Json, Skipped

from .language import UNDECIDED, language_of, mixes_scripts, written_like
from .text import Reader, bare, is_number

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
# As stems. The lone "t" is what the tokenizer leaves of "n't".
_NEGATIONS = frozenset(
    [*"不未無无沒没非勿免", *re.findall(r"\w+", "no not t never non cannot without neither nor nicht kein pas")]
)
_VERDICT = re.compile(
    r"(?:(?P<yes>yes|true|ja|oui|sí|是的?|[對对]|可以|[會会]|需要)|no|false|nein|non|否|不(?:是|可以|能|行|[會会]|需要|用))"
    r"(?:$|[.,!，。！] ?)",
    re.IGNORECASE,
)
_VAGUE_TERMS = frozenset(["man", "much", "long", "often", *"多少什麼么幾几"])
_TERMS_PER_LIBERTY = 6


class Rejected(Exception):
    """A proposal that failed a check. It is published as a skipped candidate."""

    def __init__(self, code: str, reason: str) -> None:
        super().__init__(reason)
        self.code = code

    def skipped(self, about: Json) -> Skipped:
        return Skipped(self.code, str(self), data=about)


def check_question(reader: Reader, question: str, quote: str, source_text: str) -> None:
    if _CHATTER.search(question) or not _REQUEST.search(question):
        raise Rejected("not_a_question", "it is not a question, or has chatter round it")
    if sum(sentence[-1] in "?？" for sentence in reader.sentences.split(question)) > 1:
        raise Rejected("not_a_question", "it is several questions in one")
    check_language(question, quote, source_text)
    if pointer := _POINTER.search(question):
        raise Rejected("not_standalone", f"{pointer[0]!r} points at text that the agent will not see")
    subject = reader.terms(_PRONOUN.sub(" ", question)) - _VAGUE_TERMS
    if len(subject) < (2 if _PRONOUN.search(question) else 1):
        raise Rejected("not_standalone", "the question does not name its subject")
    if subject.isdisjoint(reader.tokens(source_text)):
        raise Rejected("off_topic", "the question has no word in common with the source")


def check_language(text: str, quote: str, source_text: str) -> None:
    # In a bilingual document the quote decides, provided that it is prose and so has a language.
    if not (written_like(text, source_text) or (language_of(quote) != UNDECIDED and written_like(text, quote))):
        raise Rejected("wrong_language", f"it is not in the source's language and script ({language_of(source_text)})")


def check_script(text: str, source_text: str) -> None:
    if mixes_scripts(text, source_text):
        raise Rejected("wrong_language", "an answer is not in the source's script")


def verdict_of(answer: str) -> str:
    """`yes` or `no`, if the answer opens with one."""
    opening = _VERDICT.match(answer)
    return "" if not opening else "yes" if opening["yes"] else "no"


def check_answer(reader: Reader, question: str, answer: str, quote: str) -> None:
    if verdict := verdict_of(answer):
        _check_verdict(reader, question, verdict, quote)
        if detail := _VERDICT.sub("", answer, count=1):
            check_support(reader, detail, quote, question)
        return
    check_support(reader, answer, quote, question)
    if reader.terms(answer) <= reader.terms(question):
        raise Rejected("answer_in_question", "the question gives its answer away")


def _check_verdict(reader: Reader, question: str, verdict: str, quote: str) -> None:
    """A yes or a no is in no quote, so this catches only the plainest mistakes, and the review does the rest."""
    asked, quoted = reader.terms(question), reader.tokens(quote, small_words=False)
    if len(asked.intersection(quoted)) < min(2, len(asked)):
        raise Rejected("unsupported_answer", "the quote is not about what the question asks")
    denied = {word for before, word in itertools.pairwise(quoted) if before in _NEGATIONS}
    affirmed = {word for before, word in itertools.pairwise(["", *quoted]) if before not in _NEGATIONS}
    is_stated = asked <= affirmed and (_NEGATIONS | reader.terms("only")).isdisjoint(quoted)
    is_denied = asked.isdisjoint(_NEGATIONS) and asked & (denied - affirmed)
    if is_stated if verdict == "no" else is_denied:
        raise Rejected("unsupported_answer", "the quote says the opposite")


def check_support(reader: Reader, answer: str, quote: str, question: str = "") -> None:
    if gap := unsupported(reader, answer, quote, question):
        raise Rejected("unsupported_answer", f"the quote does not support the answer: {gap}")


def unsupported(reader: Reader, claim: str, quote: str, question: str = "") -> str | None:
    """What a claim says that the quote does not. It may repeat the question's words, which add nothing."""
    if not reader.terms(claim):
        return "it says nothing"
    claimed, quoted = reader.tokens(claim), reader.tokens(quote)
    new = reader.terms(claim, figures=False) - reader.terms(question) - _NEGATIONS
    missing, figures = sorted(new - set(quoted)), reader.new_figures(claim, f"{quote}\n{question}")
    if figures or len(missing) > len(new) // _TERMS_PER_LIBERTY:
        return f"it lacks {', '.join([*figures, *missing][:5])}"
    denies, asked_to = (not _NEGATIONS.isdisjoint(tokens) for tokens in (claimed, reader.tokens(question)))
    if denies and not asked_to and _NEGATIONS.isdisjoint(quoted):
        return "it denies nothing"
    first = next((token for token in claimed if token in new or is_number(token)), None)
    before = {earlier for earlier, token in itertools.pairwise(["", *quoted]) if token == first}
    if before and before <= _NEGATIONS and not (denies or asked_to):
        return "it says the opposite"
    measures = _measures(reader, quote)
    for number, unit in sorted(_measures(reader, claim) - measures):
        if any(n == number for n, _ in measures) and any(u == unit for _, u in measures):
            return f"its {number} counts something other than {unit}"
    return None


def _measures(reader: Reader, text: str) -> set[tuple[str, str]]:
    """Each number that is followed by what it counts."""
    pairs, terms = itertools.pairwise(reader.tokens(text)), reader.terms(text)
    return {(number, unit) for number, unit in pairs if is_number(number) and not is_number(unit) and unit in terms}


class Duplicates:
    """The questions kept so far. One repeats another if it has its wording, or its answer and its subject or quote."""

    def __init__(self, reader: Reader) -> None:
        self._reader = reader
        self._known: dict[object, str] = {}
        self._by_answer: dict[frozenset[str], list[tuple[frozenset[str], str]]] = {}

    def admit(self, question: str, answer: str, evidence: Sequence[Evidence]) -> None:
        subject, answered = self._reader.terms(question) - _VAGUE_TERMS, self._reader.terms(answer)
        keys = [bare(question), *([(answered, *evidence)] if evidence else [])]
        peers = self._by_answer.setdefault(answered, [])
        alike = (earlier for other, earlier in peers if subject <= other or other <= subject)
        if earlier := next(itertools.chain(filter(None, map(self._known.get, keys)), alike), None):
            raise Rejected("duplicate", f"it repeats {earlier!r}")
        self._known |= dict.fromkeys(keys, question)
        peers.append((subject, question))
