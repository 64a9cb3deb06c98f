"""What part of speech an English word can be, from LemmInflect's dictionary and short lists of our own."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from .words import FUNCTION_WORDS, PREPOSITIONS, content


def listed(name: str) -> frozenset[str]:
    return frozenset(Path(__file__).with_name(name).read_text("utf-8").split())


_USUAL_VERBS, _PEOPLE = listed("verbs.txt"), listed("people.txt")


class Verb(NamedTuple):
    base: str
    auxiliary: str
    """The form of "do" that asks with it."""


@lru_cache(maxsize=2**16)
def _lemmas(word: str) -> Mapping[str, Sequence[str]]:
    if not (word.isascii() and word.isalpha() and word.islower()):
        return {}
    from lemminflect import getAllLemmas  # It takes half a second, which Chinese documents and `--help` are spared.

    found: Mapping[str, Sequence[str]] = getAllLemmas(word)
    return found


def is_known(word: str) -> bool:
    return word in FUNCTION_WORDS or any(map(_lemmas, word.split("-")))


def is_a(word: str, part: str) -> bool:
    """`part` is NOUN, VERB, ADJ or ADV."""
    return part in _lemmas(word)


@lru_cache(maxsize=2**16)
def lemma(word: str) -> str:
    """The verb that this is a form of, or else nothing."""
    bases = _lemmas(word).get("VERB") or ("",)
    return word if word in _USUAL_VERBS else bases[0]


@lru_cache(maxsize=2**16)
def verb(word: str) -> Verb | None:
    """A finite form of a word that is only a verb, or of one in verbs.txt."""
    base = lemma(word)
    if not base or base == "be" or (word in FUNCTION_WORDS and base != "have"):
        return None
    if base not in _USUAL_VERBS and (is_a(base, "NOUN") or is_a(base, "ADJ") or is_a(word, "NOUN")):
        return None
    if word == base:
        return Verb(base, "do")
    if re.search("(?:ing|[^e]en|wn|one|orn)$", word):
        return None
    return Verb(base, "does" if word.endswith("s") else "did")


@lru_cache(maxsize=2**10)
def stems(text: str) -> frozenset[str]:
    return frozenset((lemma(word) or word)[:6] for word in content(text))


def is_command(word: str) -> bool:
    return verb(word) == (word, "do")


def is_gerund(word: str) -> bool:
    return word.endswith("ing") and word not in FUNCTION_WORDS and lemma(word) not in ("", word)


def gerund(base: str) -> str:
    from lemminflect import getAllInflections

    forms: Mapping[str, Sequence[str]] = getAllInflections(base, "VERB")
    return forms.get("VBG", ("",))[0]


def is_participle(word: str) -> bool:
    irregular = word in ("set", "put", "run", "read", "cut")
    return irregular or (lemma(word) not in ("", word) and not word.endswith(("ing", "s")))


def head(phrase: str) -> str:
    """The noun that a phrase is about, in lower case: "member" of "a member of the team"."""
    last = ""
    for word in phrase.lower().split():
        if last and (word in PREPOSITIONS or word in ("who", "that", "which", "and", "or")):
            break
        last = word.strip(',"“”')
    return last


def is_person(phrase: str) -> bool:
    """A person, or a body of them."""
    noun = head(phrase)
    return bool(_PEOPLE & {noun, noun.removesuffix("s")} or re.search("(?:[^l]ist|ician|grapher)s?$", noun))
