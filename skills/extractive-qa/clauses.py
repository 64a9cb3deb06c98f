"""Reduces an English sentence to plain main clauses, each with the condition that it depends on."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from functools import lru_cache

from .grammar import parse
from .lexicon import verb
from .words import AUXILIARIES, content

LIMIT = (
    r"(?:up to(?: a (?:maximum|total) of)?|at (?:least|most)|an? (?:maximum|minimum|total|average) of"
    r"|(?:no |not )?(?:more|less|fewer|later|longer|larger|greater) than|about|approximately|around|roughly|nearly"
    r"|almost|only|an? (?:additional|extra|estimated))"
)
_EMPTY_IT = re.compile(r"it (?:is|was|\w+ (?:not )?be) (?:not |also |\w+ly )*\w+ (?:to|that|for \w+ to) ", re.I)
_FILLER = re.compile(
    r"^(?:(?:please )?(?:note|remember|keep in mind)(?: that|[:,])|(?:important|tip|warning|yes|no|A)[:,]|please"
    r"|this means(?: that)?|as (?:noted|mentioned|stated) (?:above|earlier),"
    r"|(?:additionally|also|in addition|generally|in general|typically|usually|currently|normally|finally"
    r"|in particular|unfortunately|of course|lastly|optionally),?|(?:first|and),) "
    r"|(?<= )(?:also|please|simply) |,? (?:or|and)$",
    re.I,
)
# A bracket that opens with a condition is part of the fact.
_ASIDE = re.compile(r"(?:^| )\((?!\d+\)|if |unless )[^()]*\)| ?\[\w+\]")
_PLAINER = (
    (r"\bwon['’]t\b", "will not"),
    (r"\b(?:can['’]t|cannot)\b", "can not"),
    (r"n['’]t\b", " not"),
    (r"\bcan no longer\b|\b(?:are|is) (?:unable|not able) to\b", "can not"),
    (r"^There(?: is|['’]s) no need to\b", "You do not need to"),
    (r"['’]ll\b", " will"),
    (r"['’]re\b", " are"),
    (r"['’]ve\b", " have"),
    (r"['’]d (?=like)", " would "),
    (r"\b([Ii]t|[Tt]here|[Tt]hat)['’]s\b", r"\1 is"),
    (
        r"\b([Tt])his (?=(?i:policy|agreement|act|regulation|contract|licen[cs]e|handbook|law|plan|program|service"
        r"|ordinance|rule|code)\b)",
        r"\1he ",
    ),
    (
        r"^((?:[\w’'-]+ ){0,4}[\w’'-]+), (?:\w+ed|an?|which|who|no matter|regardless|including) [^,]+,"
        r"(?= [a-z]+ )(?! (?:you|we|it|the|an?) )",
        r"\1",
    ),
    (r"\b(days|weeks|months|years|hours)['’] (?=[a-z])", r"\1 of "),
    (r"\bwithin the (?:first|next) (?=\d)", "within "),
    (r"(?<=\d)/(?=(?:hour|day|night|week|month|year)\b)", " per "),
    (r"\(((?:if|unless) [^()]*)\)", r"\1"),
)
_OPENER = re.compile(
    r"(?:if|when|whenever|once|unless|while|as|to|for|in|on|at(?! least| most)|by|after|before|during|under|with|upon"
    r"|from|since|starting|beginning|effective|according|within|except|subject to)\b",
    re.I,
)
# The auxiliaries after which a second verb's form shows that it has the same subject.
_TENSE = {"does": "does", "is": "does", "has": "does", "did": "did"}
_DIGRESSION = re.compile(
    r":| [-–] |—|,? (?:but|so|(?:after |of |in )?which|whereas|although|though|because|as long as)\b"
    r"|, (?:including|while|with|making|meaning|giving|where|unless|except)\b|,? or (?:then|you|we|it|they|both)\b"
    rf"|,? (?:and|or|plus) (?:\w+ed )?(?:{LIMIT} |an? |within |for )?[\d$€£]|^, (?!if|when|provided)"
    r"|, (?!\d{4})[\d$€£][\d,.]* [a-z]+ for\b"
)


@lru_cache(maxsize=2**10)
def tidy(text: str) -> str:
    text = _FILLER.sub("", _ASIDE.sub("", text))
    for pattern, replacement in _PLAINER:
        text = re.sub(pattern, replacement, text)
    return re.sub(r"(?<![ap]\.m)[.!;,]+$", "", text).strip()


def split_condition(text: str) -> tuple[str, str]:
    """Take an opening phrase, such as "If you cancel,", off the main clause."""
    if not _OPENER.match(text):
        return "", text
    for comma in re.finditer(r", (?:then )?", text):
        main = text[comma.end() :]
        if not _OPENER.match(main) and parse(main):
            return text[: comma.start()], main
    return "", ""


def with_subject(main: str, earlier: Sequence[str], title: str) -> str:
    """Replace an opening pronoun, where the sentences before are about the document's own subject."""
    pronoun = None if _EMPTY_IT.match(main) else re.match(r"(?:it|he|she|(its|his|her)) ", main, re.I)
    for sentence in reversed(earlier) if pronoun else ():
        clause = parse(tidy(sentence))
        if pronoun and clause and content(clause.subject) and content(clause.subject) <= content(title):
            return f"{clause.subject}{'’s' if pronoun[1] else ''} {main[pronoun.end() :]}"
        if not clause or clause.subject.lower() not in ("it", "he", "she"):
            break
    return main


def coordinated(main: str) -> Iterator[str]:
    """The clauses that "and" or a semicolon joins. One that shares the first's subject is given it."""
    start, subject = 0, ""
    for joint in re.finditer(r"; (?:and )?|,? and (?=(\w+))", main):
        clause, word = parse(subject + main[start : joint.start()]), joint[1]
        if clause is None or re.search(r"\b(?:who|that|which|if|when|between)\b", clause.rest):
            continue
        form = verb(word or "")
        shares = word in AUXILIARIES or (form and form.auxiliary == _TENSE.get(clause.auxiliary))
        following = None if shares else parse(main[joint.end() :])
        if shares or joint[0][0] == ";" or (following and not following.imperative and joint[0][0] == ","):
            yield subject + main[start : joint.start()]
            start, subject = joint.end(), f"{clause.subject} " if shares else ""
    yield subject + main[start:]


def without_digression(after: str) -> str:
    """What follows a quantity, for as long as it says what the quantity is for."""
    return _DIGRESSION.split(after, maxsplit=1)[0].rstrip(",")
