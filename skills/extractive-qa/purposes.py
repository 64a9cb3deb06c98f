"""Asks what a named thing is for, or which thing does something. Reference pages are mostly of such sentences."""

from __future__ import annotations

import re

from .claims import Claim
from .drafts import Draft
from .grammar import is_phrase
from .lexicon import lemma
from .pages import Sentence
from .words import DEPENDENT, content, length

KIND = (
    r"(?P<kind>option|flag|setting|command|label|variable|parameter|field|function|method|header|tool|script|file"
    r"|directive|role|property|attribute|button|form|key|module|class|argument|event|tag|dependency|plugin|endpoint)"
)
_NAMED = re.compile(
    rf"(?:the )?(?P<name>(?:[a-z]+ (?=\S+ command))?\S*(?:[-_./]\S*\w|[a-z][A-Z]|[A-Z]{{2}})\S*|\"[^\"]+\""
    rf"|[a-z]+ [a-z]+(?= command)) (?:environment )?{KIND}"
)
_ITS_OWN = re.compile(
    rf"This(?: {KIND})? (?P<does>(?:will (?P<verb>\w+)|(?P<present>\w+s)) [^:;]+?)(?:[.;]$|, |; | \()"
)
_NO_ACTION = ("be", "have", "take", "accept", "return", "require", "support", "mean", "depend", "work", "only", "")


def ask(claim: Claim) -> list[Draft]:
    clause = claim.clause
    named = _NAMED.fullmatch(clause.subject)
    if claim.negated or claim.condition:
        return []
    used = re.fullmatch(r"used (?:(?:with)?in [^,]+? )?((?:to|for) .+)", clause.rest)
    if used and is_phrase(clause.subject, 5) and (named or re.search(r"[A-Z]|\w[_.]\w", clause.subject)):
        return claim.ask("what", f"what {clause.auxiliary} {clause.subject} used for", used[1], 0.9)
    if not named or clause.auxiliary not in ("does", "can", "will") or len(content(clause.rest)) < 4:
        return []
    if clause.rest.split()[0] in _NO_ACTION and not clause.rest.startswith("be used "):
        return []
    predicate = claim.wording.removeprefix(clause.subject)
    return claim.ask("setting", f"which {named['kind']}{predicate}", named["name"].strip('"'), 1.0)


def ask_of_heading(sentence: Sentence) -> list[Draft]:
    """Under "tidy-up", "This command deletes old logs" -> what does the tidy-up command do."""
    found, passage = _ITS_OWN.match(sentence.text), sentence.passage
    if not found or sentence.offset or lemma(found["verb"] or found["present"]) in _NO_ACTION:
        return []
    path = [sentence.page.source.title, *passage.heading]
    name = next((heading for heading in reversed(path) if heading.lower() not in ("description", "usage")), "")
    if passage.start not in sentence.page.openings or length(name) > 2 or not (found["kind"] or name.islower()):
        return []
    if DEPENDENT.search(found["does"]) or not 4 <= length(found["does"]) <= 28:
        return []
    subject = f"the {name} {found['kind']}" if found["kind"] and found["kind"] not in name.lower() else name
    return [sentence.draft("what", f"what does {subject} do?", found["does"], 0.85)]
