"""Asks what a defined term means, and what an abbreviation stands for."""

from __future__ import annotations

import re
from collections.abc import Iterator

from . import chinese
from .drafts import Draft
from .grammar import parse
from .pages import Sentence
from .words import DEPENDENT, FUNCTION_WORDS, NOTICE, PRONOUNS, contains, content, is_plural, length

_TERM = r"(?:The term |An? |The |Your )?[\"“]?(?P<term>[A-Za-z][\w’' ./-]{1,50}?)[\"”]?(?: \([A-Z]\w*\))?"
_EXPLICIT = re.compile(
    rf"{_TERM} (?:means|refers to|(?:is|are) defined as) (?:(?<=\d means )that )?(?P<meaning>(?!(?:that|you|we|it"
    rf"|there)\b|[\"“]).+)"
)
_IMPLICIT = re.compile(rf"{_TERM} (?:is|are) (?P<meaning>(?:an?|the|when|how|any) .+)")
_GLOSSARY = re.compile(rf"{_TERM}(?::| [-–—]) (?P<meaning>.+)")
_NAMED = re.compile(
    r"(?P<meaning>(?:An?|The) [^,]+?),? (?:is|are) (?:called|known as) (?:an? |the )?[\"“]?(?P<term>[\w -]+)[\"”]?"
)
_CHINESE = re.compile(
    r"(?P<marker>本\w{1,3}?所?[稱称]之?|所?[謂谓稱称])?[「“]?(?P<term>\w{2,12}?)[」”]?"
    r"(?:(?:者?，|：)(?:[係系是]?指|[謂谓])|[係系是]指)(?P<meaning>[^；。]+)"
)
_GLOSSARY_HEADING = re.compile("definition|glossary|terminology|key terms|concepts", re.I)
_ABBREVIATION = re.compile(r"\((?!FAQ)([A-Z]{3,7})\)")


def ask(sentence: Sentence) -> Iterator[Draft]:
    text = sentence.text.rstrip(".。;")
    if match := _CHINESE.match(text):
        opens = match["marker"] or not sentence.earlier
        if opens and 8 <= len(match["meaning"]) <= 70 and not chinese.DEPENDENT.search(match[0]):
            yield sentence.draft("definition", f"{match['term']}的定義是什麼？", match["meaning"], 0.85)
    elif match := _definition(text, sentence):
        term, meaning = match["term"], re.split(r"[;:]|, (?:and|but|which) | \(", match["meaning"])[0]
        words = term.lower().split()
        plain_term = len(words) <= 5 and not (FUNCTION_WORDS - {"of", "or", "and"} | PRONOUNS).intersection(words)
        telling = (
            len(content(meaning)) >= 4 - term[-1].isdigit() and length(meaning) <= 35 and not meaning.endswith(":")
        )
        if (
            plain_term
            and not re.match(
                r"(?:an?|the) (?:very|great|good|best|powerful|valuable|important|registered|\w+est)\b", meaning
            )
            and telling
            and not DEPENDENT.search(f"{term} {meaning}")
            and not content(term) <= content(meaning)
        ):
            yield sentence.draft("definition", _what_is(term, sentence), meaning, 0.85)
    for short in _ABBREVIATION.finditer(text):
        if name := _spelt_out(short[1], text[: short.start()].split()):
            yield sentence.draft("abbreviation", f"what does {short[1]} stand for?", name, 0.7)


def _what_is(term: str, sentence: Sentence) -> str:
    article = re.match("(?:An?|The|Your) (?!term )", sentence.text) if sentence.text.find(term) < 6 else None
    name = sentence.page.spelling.phrase(term)
    if sentence.text.startswith("Your ") or (not article and " means " in sentence.text):
        return f"what does {name} mean?"
    return (
        f"what {'are' if is_plural(name) and name.islower() else 'is'} {article[0].lower() if article else ''}{name}?"
    )


def _definition(text: str, sentence: Sentence) -> re.Match[str] | None:
    if match := _EXPLICIT.fullmatch(text) or _NAMED.fullmatch(text):
        return match
    if sentence.earlier:
        return None
    passage = sentence.passage
    heading = passage.heading[-1] if passage.heading else ""
    in_glossary = any(map(_GLOSSARY_HEADING.search, passage.heading))
    if match := _IMPLICIT.fullmatch(text):
        stressed = re.search(rf"{re.escape(match['term'])}[*_`]", passage.text[:200])
        # An everyday plural that opens a section is being praised or described, not defined.
        named = contains(f"{heading} {sentence.page.source.title}", match["term"]) and not is_plural(match["term"])
        return match if stressed or in_glossary or named or re.search("[A-Z]{2}", match["term"]) else None
    match = _GLOSSARY.fullmatch(text) if in_glossary or passage.text.lstrip("- ").startswith("**") else None
    if in_glossary and not match and not sentence.offset:
        # The term may be the entry's heading, or the line above it.
        match = _GLOSSARY.fullmatch(f"{sentence.lead or heading}: {text}")
        match = None if match and _GLOSSARY_HEADING.search(match["term"]) else match
    if match is None or NOTICE.fullmatch(match["term"]) or not re.match("(?:an?|the|any) ", match["meaning"], re.I):
        return None
    # After a bold label, a whole sentence is a remark about it.
    return match if in_glossary or not parse(match["meaning"]) else None


def _spelt_out(letters: str, words: list[str]) -> str | None:
    """The words before an abbreviation, if their initials spell it."""
    for count in range(len(letters) - 1, min(len(words), len(letters) + 3) + 1):
        name = " ".join(words[-count:])
        parts = re.split("[ -]", name)
        initials = "".join(part[:1] for part in parts if part not in FUNCTION_WORDS).upper()
        if initials == letters and parts[0] not in FUNCTION_WORDS and re.fullmatch(r"[\w’' -]+", name):
            return name
    return None
