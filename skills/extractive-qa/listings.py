"""Asks about what a line introduces: a command, a short list, or a list of named things."""

from __future__ import annotations

import itertools
import re
from collections.abc import Iterator, Sequence

from lladar_core import Passage

from .clauses import split_condition, tidy
from .drafts import Draft
from .grammar import parse
from .lexicon import is_a, is_command
from .pages import Page, Section
from .words import DEPENDENT, FUNCTION_WORDS, content, dangles, decapitalize, is_plural, length

_PLATFORM = re.compile(r"(?:On )?(Unix|Linux|macOS|Windows|Ubuntu|Debian|Fedora)\b[^:]{0,30}:?")
_COMMAND = re.compile(r"(?:[$>] )?((?:[a-z]|\.[/\\]|[A-Z]\w+\\)[\w./\\-]*(?: [^\s=(){};#][^\s(){};#]*){1,9})")
_GOAL = re.compile(r"(?:[Ii]n order to|[Tt]o|[Ii]f you (?:want|wish|need|would like) to) (?P<goal>[^,:]+)(?:, .*)?")
_BY_RUNNING = re.compile(
    r"(?:You can )?(?P<goal>[^,:]+?),? (?:by (?:running|typing|using)|using|with)(?: the following(?: command)?)?"
)
_RUN_TO = re.compile(r"(?:Run|Use) (?:the following|this)(?: command)? to (?P<goal>[^,:]+)")
_INTRODUCES = re.compile(r"(?:include|contain|provide|submit|bring|cover|use \w[\w ]* for)(?= the following\b|$)")
_ENTRY = re.compile(r"(?P<name>[\w./-]+)(?::| [-–—]) (?P<meaning>(?:for|used (?:for|to|when)) [^.;]+)", re.I)
_MAX_ITEMS, _MAX_WORDS = 6, 45


def ask(section: Section) -> Iterator[Draft]:
    passages, page = section.passages, section.page
    for index, passage in enumerate(passages):
        if passage.kind == "list_item" and (draft := _ask_entry(passage)):
            yield draft
        if (
            passage.kind not in ("paragraph", "list_item")
            or not passage.plain.endswith(":")
            or page.is_example(passage)
        ):
            continue
        if not (spans := page.sentences.spans(passage.plain)):
            continue
        line, following = passage.plain[spans[-1][0] :], passages[index + 1 : index + _MAX_ITEMS + 2]
        text = tidy(line).rstrip(":")
        asked = _ask_command(text, following) or _ask_list(text, listed(following, passage), page)
        if asked and not DEPENDENT.search(asked[1]) and not dangles(asked[1]) and length(asked[1]) <= 22:
            kind, question, answer, last = asked
            yield Draft(kind, question, answer, passage, 0.9, line, spans[-1][0], end=last.end)


def listed(following: Sequence[Passage], lead: Passage) -> list[Passage]:
    """The items that open `following`, if they are few, short, and a list of one level."""
    items = list(itertools.takewhile(lambda passage: passage.kind == "list_item", following))
    flat = lead.kind != "list_item" and len({item.lead for item in items}) == 1
    plain = not any(re.search(r"[:\n?]|\. ", item.plain) or DEPENDENT.search(item.plain) for item in items)
    short = 2 <= len(items) <= _MAX_ITEMS and sum(length(item.plain) for item in items) <= _MAX_WORDS
    return items if flat and plain and short else []


def joined(items: Sequence[Passage]) -> str:
    return "; ".join(item.plain.rstrip(".;") for item in items)


def _ask_command(text: str, following: Sequence[Passage]) -> tuple[str, str, str, Passage] | None:
    """To list the keys, run: -> which command do you run to list the keys."""
    platform = _PLATFORM.fullmatch(following[0].plain) if following and following[0].kind != "code" else None
    code = next(iter(following[bool(platform) :]), None)
    command = _COMMAND.fullmatch(code.plain.strip()) if code and code.kind == "code" else None
    found = _GOAL.fullmatch(text) or _RUN_TO.fullmatch(text) or _BY_RUNNING.fullmatch(text)
    if not (code and command and found):
        return None
    goal = found["goal"][0].lower() + found["goal"][1:]
    if not is_command(goal.split()[0]) or len(content(goal)) < 2 or goal.endswith(" use") or " use a" in goal:
        return None
    return "setting", f"which command do you use to {goal}{f' on {platform[1]}' if platform else ''}?", command[1], code


def _ask_list(text: str, items: Sequence[Passage], page: Page) -> tuple[str, str, str, Passage] | None:
    """The note must include: -> what must the note include."""
    condition, main = split_condition(text) if items else ("", "")
    clause = parse(page.spelling.mid_sentence(main)) if main else None
    verb = _INTRODUCES.match(clause.rest) if clause else None
    if (
        not clause
        or not verb
        or clause.auxiliary in ("may", "did")
        or len(content(f"{condition} {main}")) < 3
        or "example" in main.lower()
    ):
        return None
    question = f"what {clause.auxiliary} {clause.subject} {verb[0]} {decapitalize(condition)}"
    return "what", f"{question.strip()}?", joined(items), items[-1]


def _ask_entry(item: Passage) -> Draft | None:
    """Under "Type labels", "bug: for crashes" -> which label is for crashes."""
    entry = _ENTRY.match(re.sub(r" ?\([^()]*\)", "", item.plain))
    kind = "".join(item.heading[-1:]).rpartition(" ")[2].lower()
    if not entry or not is_plural(kind) or not is_a(kind, "NOUN") or kind in FUNCTION_WORDS:
        return None
    meaning = entry["meaning"][0].lower() + entry["meaning"][1:]
    if DEPENDENT.search(meaning) or dangles(meaning) or not 3 <= length(meaning) <= 18 or meaning.endswith((":", " e")):
        return None
    return Draft("setting", f"which {kind.removesuffix('s')} is {meaning}?", entry["name"], item, 0.9)
