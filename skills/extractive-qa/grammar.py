"""Just enough English grammar to find a clause's subject and verb, and to turn them round."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

from .lexicon import is_a, is_command, is_participle, lemma, verb
from .words import AUXILIARIES, CONNECTIVES, DETERMINERS, FUNCTION_WORDS, PREPOSITIONS, PRONOUNS, is_plural

_RELATIVES = ("who", "that", "which")
_ARTICLES = DETERMINERS - {"most", "either", "no"}
_ADVERB = re.compile(r"\w{3,}ly|only|always|often|still|now|first|never|not")
_OBJECT_START = re.compile(r"[\d$€£§]|(?:up|you|us|them|more|about)$")
_MAX_SUBJECT_WORDS = 14


@dataclass(frozen=True, slots=True)
class Clause:
    """The words "Staff earn up to" are the subject "Staff", the auxiliary "do" and the rest "earn up to"."""

    subject: str
    auxiliary: str
    rest: str
    imperative: bool = False


@lru_cache(maxsize=2**10)
def parse(text: str) -> Clause | None:
    """Split the opening of a main clause, or give up where its verb is in doubt."""
    words = text.split()
    first = words[0].lower() if len(words) > 1 else ""
    has_object = bool(first) and lemma(first) == first and words[1] in _ARTICLES and first not in FUNCTION_WORDS
    commands = has_object or (is_command(first) and not is_a(first, "NOUN") and not AUXILIARIES & {*words[1:3]})
    index = None if commands else _finite_verb(words)
    if index is None:
        if commands or (is_command(first) and not AUXILIARIES.intersection(words)):
            return Clause("you", "should", " ".join([first, *words[1:]]), imperative=True)
        return None
    subject, word, rest = words[:index], words[index], words[index + 1 :]
    adverbs = [subject.pop()] if len(subject) > 1 and _ADVERB.fullmatch(subject[-1]) else []
    if not _is_subject(subject):
        return None
    if word in AUXILIARIES and (word not in ("has", "have", "had") or _is_perfect(rest)):
        return Clause(" ".join(subject), word, " ".join([*adverbs, *rest]))
    base, auxiliary = verb(word) or (word, "do")
    if word in ("cost", "set", "put", "cut") and not _takes_plural(subject):
        auxiliary = "did"
    return Clause(" ".join(subject), auxiliary, " ".join([*adverbs, base, *rest]))


def is_phrase(text: str, most: int = 9) -> bool:
    """Whether it is one short noun phrase."""
    words = text.lower().removesuffix(" near you").split()
    tangled = (CONNECTIVES - {"and", "or"}) | {"it", "them", "they", "us", "you", "one"}
    return 0 < len(words) <= most and not tangled & {*words} and words[-1] not in FUNCTION_WORDS


def _finite_verb(words: Sequence[str]) -> int | None:
    """Many verbs are also nouns, so one that is followed by its object beats an earlier one that is not."""
    likely, in_relative = None, False
    for index, word in enumerate(words[: _MAX_SUBJECT_WORDS + 1]):
        following = words[index + 1] if index + 1 < len(words) else ""
        if index and word in _RELATIVES and likely is None:
            in_relative = bool(verb(following) or not lemma(following) or following in AUXILIARIES)
        elif following in AUXILIARIES - {"have", "do"} and word not in AUXILIARIES | CONNECTIVES and not in_relative:
            continue
        elif index and word in CONNECTIVES - {"and", "or"}:
            break
        elif index and (word in AUXILIARIES or _may_be_verb(words[:index], word)) and words[index - 1] != "to":
            if in_relative:
                in_relative = word in AUXILIARIES and bool(verb(following))
            elif (
                word in AUXILIARIES
                or words[index - 1].lower() in PRONOUNS
                or _starts_object(following)
                or _is_sure(word)
            ):
                return likely if likely and words[index - 1] in ("and", "or") else index
            elif likely is None or likely == index - 1 or is_participle(words[likely]):
                likely = index
    return likely


def _may_be_verb(before: Sequence[str], word: str) -> bool:
    previous = before[-1].lower()
    form = verb(word)
    if not form or previous in DETERMINERS | PREPOSITIONS | {"and", "or"} or previous.endswith(("'s", "’s")):
        return False
    if form.auxiliary == "does":
        return not is_plural(previous) or before[-1][0].isupper() or len(before) > 2
    return (
        form.auxiliary == "did" or (word == "cost" and before[0] == "the" and len(before) > 1) or _takes_plural(before)
    )


def _is_sure(word: str) -> bool:
    """Whether it can be nothing but a verb in the present tense."""
    return not (is_participle(word) or is_a(word, "NOUN") or is_a(word, "ADJ"))


def _takes_plural(subject: Sequence[str]) -> bool:
    return subject[0].lower() in ("i", "you", "we", "they") or "and" in subject or any(map(is_plural, subject))


def _starts_object(word: str) -> bool:
    return word in DETERMINERS or bool(_OBJECT_START.match(word))


def _is_perfect(rest: Sequence[str]) -> bool:
    return bool(rest and (rest[0] == "not" or is_participle(rest[0])))


def _is_subject(words: Sequence[str]) -> bool:
    first, last = words[0].lower(), words[-1].lower()
    if first in PRONOUNS:
        return len(words) == 1
    if first in PREPOSITIONS | CONNECTIVES | AUXILIARIES or last in FUNCTION_WORDS:
        return False
    commands = verb(first) and len(words) > 1 and words[1] in DETERMINERS | PREPOSITIONS
    commands = commands and (words[1] in DETERMINERS or is_participle(first))
    is_list = bool(
        re.fullmatch(r"(?:(?:[\w-]+ )?(?!\w+ly,)[\w-]+, ){1,3}(?:[\w-]+ ){0,2}and(?: [\w-]+){1,3}", " ".join(words))
    )
    return not commands and not any(word in PRONOUNS or word[-1] in (":;" if is_list else ",:;") for word in words)
