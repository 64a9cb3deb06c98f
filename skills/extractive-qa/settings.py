"""Asks for the default values that software documentation states, which are often not numbers."""

from __future__ import annotations

import re
from collections.abc import Iterator

from .drafts import Draft
from .pages import Sentence
from .words import DEPENDENT, FUNCTION_WORDS

_VALUE = r"(?P<value>[^\s,;]+(?: [A-Za-z]+)?|\d[\d,]*(?: [A-Za-z]+)?)"
_OF_THE_SECTION = re.compile(rf"(?:(?:The )?default(?: value)?(?::| is)|(?:It |This )?defaults to) {_VALUE}", re.I)
_NAMED = re.compile(rf"The default (?P<name>[\w ./-]{{3,50}}?) is {_VALUE}")
_OWN = re.compile(rf"(?P<name>(?:The )?[\w.-]+(?: option| parameter| setting| flag| field)?) defaults to {_VALUE}")
_IDENTIFIER = re.compile(r"--?\w[\w-]*|[A-Za-z]\w*[_.]\w[\w.]*|[a-z]+[A-Z]\w*|[a-z][a-z-]+")
_ITEM_NAME = re.compile(r"(?:[-*+] +)?\**`([^`\n]+)`\**(?::| [-–—(])")


def ask(sentence: Sentence) -> Iterator[Draft]:
    text, passage = sentence.text.removesuffix("."), sentence.passage
    if match := _OF_THE_SECTION.fullmatch(text):
        item, heading = _ITEM_NAME.match(passage.text), passage.heading[-1] if passage.heading else ""
        # In a list of options, the heading names what they all belong to.
        in_list = passage.kind == "list_item" and sentence.offset
        name = item[1].partition(":")[0] if item else heading if _IDENTIFIER.fullmatch(heading) and not in_list else ""
        subject = name and f"value of {name}"
    elif match := _NAMED.fullmatch(text):
        subject = match["name"]
    elif match := _OWN.fullmatch(text):
        subject = f"value of {match['name'].replace('The ', 'the ')}"
    else:
        return
    value = match["value"].strip("\"'“”")
    is_literal = f"`{match['value']}`" in passage.text or value != match["value"] or value[:1].isdigit()
    if (
        subject
        and is_literal
        and re.search(r"\w", value)
        and not DEPENDENT.search(subject)
        and subject.split()[-1].lower() not in FUNCTION_WORDS
    ):
        yield sentence.draft("setting", f"what is the default {subject}?", value, 1.0)
