"""Tells whether a question made from one sentence would lose something that the text around it supplies."""

from __future__ import annotations

import re

from .drafts import Draft
from .lexicon import is_a, is_command, listed, stems, verb
from .pages import Page
from .words import FUNCTION_WORDS, length

_VAGUE_NOUNS = listed("vague.txt")
_MENTION = re.compile(r"\b(the|your) ([a-z]+)\b(?![-/.])(?= ?(\w*))")
_WHICH_ONE = re.compile(
    r"\bthe (?:corresponding|appropriate|relevant|requested|previous|existing|resulting|chosen|selected|new|two)\b"
    r"|\b(?:(?:do|does|done|doing|says?) so|accordingly|ones|either way|any ?more|another(?! person)|everyone else"
    r"|as well|certain|similar|itself|appropriately|properly|in turn|so far|already)\b"
    r"|^[^,]*\bto it\?|(?<!only) one$| \(\d+\)"
)
_CASE = re.compile(r"(?:^|[.!?] )(?:If|When|Once|After|In case|For(?! example| more)|To|Unless|Otherwise)\b[^.]*, ")
# What the page itself covers, or whom it means by "you".
_OF_THE_PAGE = re.compile(
    r"\b(?:is|are) (?:not )?(?:described|discussed|explained|documented|out of scope)\b|\b[Yy]ou \((?:the|an?|as) "
    r"|\b(?:is|are) not covered(?= (?:here|as|since|in this|by this (?:guide|page|document))\b)"
)
_STEP = re.compile(r"\s*(?:\d+|#)[.)] ")


def unexplained(question: str, draft: Draft) -> set[str]:
    """The nouns of a "the form" or a "your request" that only the text before the question explains."""
    earlier = stems(_earlier(draft))
    nouns: set[str] = set()
    for mention in _MENTION.finditer(question):
        article, noun, following = mention.groups()
        is_bare = not following or following in FUNCTION_WORDS - {"of", "that", "who", "you", "for"}
        is_bare |= bool(verb(following)) or (is_a(following, "ADJ") and question.endswith(f" {following}?"))
        is_vague = bool({noun, noun[:-1]} & _VAGUE_NOUNS) or (article == "the" and stems(noun) <= earlier)
        if is_bare and is_vague and is_a(noun, "NOUN"):
            nouns |= stems(noun) - stems(question[: mention.start()])
    return nouns


def is_confined(draft: Draft, page: Page) -> bool:
    """Whether it may hold only in a case, or at a step, that its sentence does not name."""
    passage, earlier = draft.passage, _earlier(draft)
    if _WHICH_ONE.search(draft.question) or (draft.kind != "what" and _WHICH_ONE.search(draft.answer)):
        return True
    is_deep_in_an_item = passage.kind == "list_item" and earlier.count(". ") > 1
    if draft.kind == "rule" and (_OF_THE_PAGE.search(draft.support) or is_deep_in_an_item):
        return True
    if draft.kind == "who" and re.search(r"\balso\b", draft.support):
        return True
    if draft.kind in ("statement", "setting", "how"):
        return False
    if _STEP.match(passage.text) or any(map(is_step, passage.heading)):
        return draft.kind in ("rule", "what", "where") or length(draft.question) < 11
    above = page.above.get(passage.start)
    if above and above.kind == passage.kind == "paragraph" and not above.plain.endswith((".", "!", "?", ")")):
        return draft.kind == "rule"
    has_case = re.search(r"\b(?:if|when|before|after|once|without)\b", draft.question)
    is_terse = re.match(r"(?:Do not|Don['’]t|Never|You can also) ", draft.support) and length(draft.support) < 8
    return draft.kind == "rule" and bool(earlier and (is_terse or (_CASE.search(earlier) and not has_case)))


def _earlier(draft: Draft) -> str:
    return draft.passage.plain[max(0, draft.offset - 300) : draft.offset]


def is_step(heading: str) -> bool:
    numbered = re.match(r"\d+\. (\w+) ", heading)
    return bool(re.match(r"(?:Step|Lines?) \d", heading) or (numbered and is_command(numbered[1].lower())))
