"""Finds what an English sentence states, and checks that the question for it stands alone."""

from __future__ import annotations

import re
from collections.abc import Iterator

from .asking import ask_for
from .clauses import LIMIT, coordinated, split_condition, tidy, with_subject, without_digression
from .drafts import Draft
from .grammar import parse
from .pages import Page, Sentence
from .quantities import Quantity
from .words import (
    AUXILIARIES,
    CONNECTIVES,
    DEPENDENT,
    NARRATION,
    NOTICE,
    PREPOSITIONS,
    content,
    decapitalize,
    length,
)

_LABELLED = re.compile(r"(?P<label>[^:,.]{2,60}?)(?::| [-–—]) (?:(?:Yes|No) [-–] )?(?P<text>.+)")
_RUN_IN_HEADING = re.compile(r"(?:[-*+] +|\d+\. +)?\*\*([^*\n]{3,60}?)(?:[.:]\*\*|\*\*[.:])")
_PRONOUN = re.compile(r"\b(?:it(?! (?:\w+ )?(?:take|cost))|its|they|them|their|he|she|him|his|her)\b")
_CONDITIONS = re.compile(r"\b(?:if|when|unless):$|\bbe true\b")
_MAX_WORDS = 38


def ask(sentence: Sentence) -> Iterator[Draft]:
    """At most one question for each main clause."""
    page = sentence.page
    if not page.quantities(sentence.text) or NARRATION.search(sentence.text):
        return
    if sentence.text[0].islower() and not sentence.lead.endswith(":") and sentence.passage.kind == "list_item":
        return
    if _CONDITIONS.search(sentence.lead):  # the item is a condition, not a fact
        return
    text, label = tidy(sentence.text), _caption(sentence)
    labelled = _LABELLED.fullmatch(text)
    if labelled and length(labelled["label"]) <= 6 and not DEPENDENT.search(labelled["label"]):
        if pair := _ask_pair(labelled["label"], labelled["text"], page):
            yield sentence.draft("statement", *pair, 0.75, label)
            return
        label, text = labelled["label"], tidy(labelled["text"])
    elif sentence.lead.endswith(":") and (not (clause := parse(text)) or clause.imperative):
        text = _completed(sentence.lead, text)
    condition, main = split_condition(text)
    if DEPENDENT.search(condition):
        return
    for part in coordinated(with_subject(main, sentence.earlier, page.source.title)) if main else ():
        if asked := _ask_clause(page.spelling.mid_sentence(part), decapitalize(condition), page):
            yield sentence.draft("statement", *asked, label)


def _ask_clause(clause: str, condition: str, page: Page) -> tuple[str, str, float] | None:
    """The question, its answer and its quality."""
    found = page.quantities(clause)
    for index, quantity in enumerate(found):
        before, after = clause[: quantity.start], without_digression(clause[quantity.end :])
        if DEPENDENT.search(after) and not re.search(r"\b(?:if|unless|when)\b", after):
            after = re.split(", | for the following", after)[0]
        if asked := ask_for(quantity, before, after, found[:index]):
            question = f"{condition}, {asked[0]}?" if condition else f"{asked[0]}?"
            if DEPENDENT.search(f"{before}{quantity.text}{after}") or not _stands_alone(question, quantity):
                return None
            every = "every " if asked[0].startswith("how often") else ""
            return question, every + quantity.text, asked[1] - length(question) / 200
    return _ask_date(clause, condition, page)


def _ask_date(clause: str, condition: str, page: Page) -> tuple[str, str, float] | None:
    """In 1916, the city bought the ferry -> in what year did the city buy the ferry."""
    date = next(iter(page.quantities(condition)), None)
    if (
        date is None
        or condition not in (f"in {date.text}", f"on {date.text}")
        or date.kind not in ("date", "month", "year")
    ):
        return None
    event = without_digression(clause)
    parsed = parse(event)
    if (
        parsed is None
        or parsed.auxiliary not in ("did", "was", "were")
        or DEPENDENT.search(event)
        or len(content(event)) < 4
    ):
        return None
    question = f"{condition[:3]}{date.asking} {parsed.auxiliary} {parsed.subject} {parsed.rest}?"
    return (question, date.text, 0.8 - length(question) / 200) if _stands_alone(question, date) else None


def _stands_alone(question: str, quantity: Quantity) -> bool:
    opening, *after_pronoun = _PRONOUN.split(question, maxsplit=1)
    # Where the subject is "you" or "we", a pronoun needs some other noun to refer to.
    if after_pronoun and re.search(r"\b(?:you|we)\b", opening) and not re.search(r"\b(?:an?|the|your) ", opening):
        return False
    asking = content("how many" if quantity.kind == "count" or length(quantity.asking) > 4 else quantity.asking)
    return len(content(question) - asking) >= 2 and length(question) <= _MAX_WORDS


def _caption(sentence: Sentence) -> str:
    """The bold words that open a paragraph, or a list's introduction where it names or conditions the whole list."""
    run_in = _RUN_IN_HEADING.match(sentence.passage.text)
    caption = tidy(run_in[1] if run_in and sentence.offset else sentence.lead).rstrip(":")
    if DEPENDENT.search(caption) or NOTICE.fullmatch(caption):
        return ""
    names = length(caption) <= 6 and not parse(caption)
    return caption if names or re.fullmatch("(?:If|For|When) [^,]+", caption) else ""


def _completed(lead: str, item: str) -> str:
    """A list item after the introduction that it finishes, as in "Applicants must:" and "Be 18 years old"."""
    opening = tidy(lead).rstrip(":")
    return f"{opening} {item[:1].lower()}{item[1:]}" if opening.rpartition(" ")[2] in AUXILIARIES | {"to"} else ""


def _ask_pair(label: str, value: str, page: Page) -> tuple[str, str] | None:
    """The question and answer for a line such as "Late fee: $5 a day"."""
    found = page.quantities(value)
    if len(found) != 1 or not re.fullmatch(f"(?:{LIMIT} )?", value[: found[0].start], re.I):
        return None
    quantity, rate = found[0], value[found[0].end :]
    first, *others = label.lower().split()
    if not re.fullmatch(r"(?: (?:per|an?|each)(?: \w+){1,2})?", rate) or AUXILIARIES.intersection(others):
        return None
    if re.search(r"\d", label) or first in PREPOSITIONS | CONNECTIVES:
        return None
    if (first in ("default", "last", "date", "total", "type", "page") and not others) or label.endswith("ed"):
        return None
    if others and others[-1] in PREPOSITIONS:
        return None
    name = re.sub(r"\b[A-Z][a-z]+", lambda word: page.spelling.mid_sentence(word[0]), label.removeprefix("The "))
    asking = "how much" if quantity.kind == "money" else "what"
    return f"{asking} is the {name}{re.sub('^ (an?|each) ', ' per ', rate)}?", quantity.text
