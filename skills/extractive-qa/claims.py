"""Reduces an English sentence to what it says of someone or something, if that holds without its neighbours."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace

from .clauses import coordinated, split_condition, tidy, with_subject
from .drafts import Draft
from .grammar import Clause, parse
from .lexicon import is_command, is_gerund
from .pages import Sentence
from .words import AUXILIARIES, DEPENDENT, FUNCTION_WORDS, NARRATION, NOTICE, content, dangles, decapitalize, length

_LABEL = re.compile(r"([^:,.]{2,40}): (?:(?:Yes|No)(?: [-–]|,) )?(?=\w)")
_LIST_OF_CASES = re.compile(r"\b(?:if|when|unless|true|not|never|avoid|except|either|might)\b|n['’]t\b", re.I)
_RESERVATION = re.compile(r",? (?:but|unless|except|although|though|however|until|or else|otherwise)\b")
_DIGRESSION = re.compile(
    r";|: | [-–]+ |—|, (?:so|which|as|since|or, |while|where|including|such as|like|\w+ing|especially|even|then|for)\b"
    r"|,? (?:because|so that|so as|since(?= (?:it|they|you|the|this|some))|regardless|thanks to)\b"
    r"|(?<! soon)(?<! long) as (?:it|they|you|this|that|described|well)\b"
)
_ADDITION = re.compile(r"^([^,]*),(?= and )|,? and (?:then|you|it|they|we|so|thus)\b")
_ASIDE = re.compile(r"—(?:such as|like) [^—]+—")
_OBJECTS = re.compile(r"(?:However|But|Except|Unless|Nonetheless|Otherwise)\b|.*\bexception")
_TAIL = re.compile(
    r",? (?:only if|only when|only after|if|when|whenever|before|after|once|(?:as|so) (?:long|soon) as|provided) "
)
_ABOUT_THE_TEXT = re.compile(
    r"\b(?:section|page|guide|document|chapter|table|list) (?:is|will|explains|describes|covers|shows)\b"
    r"|\bexamples?\b|\bnot only\b|\b(?:more|further|additional) (?:information|details?|info)\b|\b(?:learn"
    r"|read) more\b|\bfind out\b|[<>]|\.\.\."
)
_FREE_STANDING = re.compile(r"(?:[^\"“”()]|\"[^\"]*\"|“[^”]*”|\([^()]*\))*")


@dataclass(frozen=True, slots=True)
class Claim:
    sentence: Sentence
    condition: str
    """The phrase that opens the sentence, such as "if you cancel" or "to renew a card"."""
    clause: Clause
    """Without its negation, and without anything after the point that it makes."""
    negated: bool
    wording: str
    """The clause as the sentence has it."""
    reservation: str
    """What the text goes on to take back, such as " unless you leave"."""
    label: str

    @property
    def tail(self) -> re.Match[str] | None:
        """Where a condition starts at the end of the clause."""
        return _TAIL.search(" " + self.clause.rest)

    def ask(self, kind: str, question: str, answer: str, quality: float, *, conditional: bool = True) -> list[Draft]:
        """Nothing, unless both the question and the answer are short and need nothing else to be understood."""
        question = " ".join(question.split()).rstrip(",")
        if conditional and self.condition:
            trails = not self.tail and self.condition.startswith(("if ", "when ", "before ", "after ", "to "))
            question = f"{question} {self.condition}" if trails else f"{self.condition}, {question}"
        answer = answer.strip(" ,")
        if (
            length(question) > 24
            or not 0 < length(answer) <= 28
            or question.count(",") > 1
            or (
                not answer.endswith((" you", " it", " us", " them", " in", " up", " out"))
                and answer.split()[-1] in FUNCTION_WORDS
            )
            or len(content(question)) < 2
            or any(DEPENDENT.search(text) or not _FREE_STANDING.fullmatch(text) for text in (question, answer))
            or dangles(question)
            or (kind != "rule" and content(answer) - {"user"} <= content(question))
        ):
            return []
        quality -= length(question) / 200 + length(answer) / 100
        return [self.sentence.draft(kind, f"{question}?", answer, quality, self.label)]


def claims(sentence: Sentence) -> Iterator[Claim]:
    text, label = tidy(_ASIDE.sub(" ", sentence.text)), ""
    if NARRATION.search(text) or _ABOUT_THE_TEXT.search(text) or _is_one_case(sentence):
        return
    if (labelled := _LABEL.match(text)) and length(labelled[1]) <= 4 and not parse(labelled[1]):
        text, label = tidy(text[labelled.end() :]), "" if NOTICE.fullmatch(labelled[1]) else labelled[1]
    condition, main = split_condition(text)
    if not main or text.endswith(":") or DEPENDENT.search(condition):
        return
    condition = "" if re.match("Since |As (?!an? |of )|According ", condition) else decapitalize(condition)
    first = next(coordinated(with_subject(main, sentence.earlier, sentence.page.source.title)))
    if claim := _claim(sentence, condition, sentence.page.spelling.mid_sentence(first), main):
        yield replace(claim, label=label)


def _is_one_case(sentence: Sentence) -> bool:
    """An item of a list of conditions or of faults says nothing by itself."""
    if sentence.earlier or (sentence.passage.kind != "list_item" and not sentence.lead):
        return False
    lead = re.split(r"(?<=[a-z])\. (?=[A-Z]\w+ \w+ )", sentence.lead)[-1]
    listed = lead.endswith(":") and _LIST_OF_CASES.search(lead) and not re.match("Do(?: not|n.t) ", sentence.text)
    return bool(listed or re.search(r",? (?:or|and)$", sentence.text) or sentence.text[0].islower())


def _claim(sentence: Sentence, condition: str, text: str, whole: str) -> Claim | None:
    wording = _DIGRESSION.split(_RESERVATION.split(text, maxsplit=1)[0], maxsplit=1)[0].rstrip(",")
    tail = _TAIL.search(wording)
    if addition := _ADDITION.search(wording[: tail.start() if tail else None]):
        wording = wording[: addition.end(1) if addition[1] else addition.start()]
    reserved = _RESERVATION.search(whole)
    reservation = whole[reserved.start() :] if reserved else " but" if _OBJECTS.match(sentence.following) else ""
    forbidden = re.match(r"(?:do not|never) (?:ever )?(\w+)", wording)
    if forbidden and is_command(forbidden[1]):
        clause: Clause | None = Clause("you", "should", "not " + wording[forbidden.start(1) :], imperative=True)
    else:
        clause = parse(re.sub("^(?:always|just) ", "", wording))
    if clause is None or clause.auxiliary in ("did", "was", "were", "would", "could", "might", "had"):
        return None
    if clause.subject == "we" and clause.auxiliary in ("can", "should", "must") and not clause.rest.startswith("not "):
        return None  # the writer speaks for the reader too
    denial = re.match(
        r"(?:generally |usually |normally )?(?:not|never) (?!only|necessarily|always|yet|just)", clause.rest
    )
    rest = clause.rest[denial.end() if denial else 0 :]
    point = _TAIL.split(rest)[0].split()
    if not rest or {"not", "no", "never", "nor", "neither", "none"} & {*point, *clause.subject.lower().split()}:
        return None
    if (
        clause.subject == "there"
        or is_gerund(point[0] if point else "")
        or clause.subject.split()[0] in ("some", "other")
    ):
        return None
    # A second finite verb means that the sentence is not as simple as it was taken to be.
    if not {"that", "which", "who", "what", "how", "whether"} & {*point} and (AUXILIARIES - {"have", "do"}) & {*point}:
        return None
    return Claim(sentence, condition, replace(clause, rest=rest), bool(denial), wording, reservation, "")
