"""Asks for one part of a claim: who, where, what, how, or under which condition."""

from __future__ import annotations

import calendar
import re

from .claims import Claim
from .drafts import Draft
from .grammar import is_phrase, parse
from .lexicon import head, is_a, is_command, is_gerund, is_participle, is_person, lemma
from .purposes import KIND
from .rules import do
from .words import PREPOSITIONS, content, length

_ANYBODY = re.compile(r"(?:the |an? |all |some |many |most |other )?(?:users?|people|persons?|everyone|anyone|\w+s)")
_MODAL = r"(?:(?:need|have) to |be able to )?(?:\w+ly )?"
_CONTACT = re.compile(
    _MODAL + r"(?P<verb>contact|ask|email|call|notify|consult|tell|(?:talk|speak) (?:to|with)|(?:work|check) with"
    r"|reach out to|write to) (?P<who>.+?)(?P<purpose> (?:for|about|if|when|before|to) .+)?"
)
_HANDED = re.compile(
    _MODAL + r"(?P<verb>(?:report|submit|send|give|return|escalate|forward) [^,]+?|(?:be )?(?:reported|submitted|sent"
    r"|given|returned|escalated|addressed|directed|transferred|paid)) to (?P<who>.+?)(?: immediately| right away)?"
    r"(?P<purpose> (?:if|when) .+)?"
)
_PLACE = re.compile(
    _MODAL + r"(?P<action>(?:be )?(?:find|found|check|submit|submitted|file|filed|report|reported|store|stored|live"
    r"|locate|located|listed|post|posted|apply|register|registered|view|kept|put|placed?|send|sent|mail|bring|return"
    r"|returned|download|downloaded|request|requested|discuss|discussed|available|go|saved?|park|pay|buy|collect|book"
    r"|sold|documented|defined|declared|maintained|come|published|held|recorded|tracked|upload|uploaded"
    r"|ask)\b(?P<object>[^,]*?))"
    r" (?P<preposition>in|on|at|under|into|to|from) (?P<place>(?:(?!\b(?:to|by|for|with|using|if|and|as|during"
    r"|on)\b)[^,])+?)"
    r"(?P<after> (?:if|when) .+)?"
)
_PLACE_NOUN = re.compile(
    r"(?:directory|folder|file|page|site|website|portal|office|desk|tracker|repository|repo|channel|category|app|tab"
    r"|menu|room|building|counter|forum|dashboard|registry|reception|lobby|lot|garage|library|store|branch)s?"
)
_MEANS = re.compile(r"(?P<action>[^,]+?),? (?P<means>(?:by \w+ing|using|via|through) (?:(?! to | as ).)+)")
_USE = re.compile(
    _MODAL
    + r"(?P<verb>use|run|pass|set|press|click(?: on)?|select) (?P<tool>[^,]+?) (?P<purpose>(?:in order )?to \w+ \S+ .+|"
    r"(?:for|when) .+)"
)
_USED = re.compile(r"(?:be )?used (?P<purpose>(?:to|for) .+)")
_OBJECT = re.compile(
    r"(?P<verb>(?:be )?based on|depend on|consist of|include|equal|require(?!.* to )|need(?! to)"
    r"|default to) (?P<object>.+?)"
    r"(?P<after> (?:to|before|for|in order to|if|when) [a-z].+)?"
)
_PARTS = re.compile(
    r"(?P<base>base [^,]+? on) (?P<basis>.+)|(?P<call>called|named) (?P<name>(?:an? |the )?\S+)(?: with .+)?"
    r"|(?P<use>use) (?P<used>[A-Z]\S*(?: [A-Z]\S*)*)(?P<role> (?:as|for|to) .+)"
)
_REGULARLY = re.compile(
    r"(?P<action>.+?) (?P<often>(?:each|every|once a|twice a) (?:day|night|week|month|quarter|year|[A-Z]\w+day)"
    r"|(?:dai|night|week|month|quarter|year|annual)ly)(?P<after> (?:for|to) .+)?"
)
_NAME = re.compile(r"[A-Z]|\w[_./@]\w|(?<!\w)-\w")


def ask(claim: Claim) -> list[Draft]:
    if claim.negated:
        return _exception(claim)
    for rule in (_contact, _who, _tool, _where, _qualifying, _when, _how_often, _how, _what, _outcome):
        if drafts := rule(claim):
            return drafts
    return []


def _should(claim: Claim) -> str:
    return "can" if claim.clause.auxiliary in ("can", "may") else "should"


def _is_advice(claim: Claim) -> bool:
    clause = claim.clause
    needs = clause.rest.startswith(("need to ", "have to "))
    return clause.subject == "you" and (needs or clause.auxiliary in ("can", "may", "must", "should"))


def _contact(claim: Claim) -> list[Draft]:
    """Email payroll about a missing slip -> who should you email about a missing slip."""
    clause = claim.clause
    if (handed := _HANDED.fullmatch(clause.rest)) and is_person(handed["who"]) and is_phrase(handed["who"], 6):
        modal = _should(claim) if clause.subject == "you" else clause.auxiliary
        return claim.ask(
            "who", f"who {modal} {clause.subject} {handed['verb']} to{handed['purpose'] or ''}", handed["who"], 1.0
        )
    found = _CONTACT.fullmatch(clause.rest)
    if not found or not _is_advice(claim) or not (found["purpose"] or claim.condition):
        return []
    if any(map(is_command, re.findall(r" (?:and|or) (\w+) (?:an?|the|your) ", found["purpose"] or ""))):
        return []
    if not is_phrase(found["who"]) or not (is_person(found["who"]) or "@" in found["who"]):
        return []
    return claim.ask("who", f"who {_should(claim)} you {found['verb']}{found['purpose'] or ''}", found["who"], 1.0)


def _who(claim: Claim) -> list[Draft]:
    clause = claim.clause
    agent = re.fullmatch(
        r"(?:(?:need|have) to )?(?:be )?(\w+) by ([^,]+?)( (?:before|within|if|when) .+)?", clause.rest
    )
    if (
        agent
        and is_participle(agent[1])
        and lemma(agent[1])
        and (is_person(agent[2]) or agent[2].isupper())
        and is_phrase(agent[2])
    ):
        modal = {"must": "has to", "can": "can", "may": "can", "should": "should"}.get(clause.auxiliary)
        action = f"{modal} {lemma(agent[1])}" if modal else _singular(lemma(agent[1]))
        return claim.ask("who", f"who {action} {clause.subject}{agent[3] or ''}", agent[2], 1.0)
    subject = re.sub("^only ", "", clause.subject)
    if not is_person(subject) or (_ANYBODY.fullmatch(subject) and subject == clause.subject):
        return []
    if f"`{subject}`" in claim.sentence.passage.text or re.match("help |have |work with ", clause.rest):
        return []
    first, _, rest = clause.rest.partition(" ")
    if re.search(r"\b(?:their|they|them|his|her)\b", clause.rest) or re.match("(?:some|many|most|other) ", subject):
        return []
    if re.match(r"be \w+ed by \w+ing ", clause.rest):  # It is a tool, though named like a person.
        return []
    if clause.auxiliary in ("do", "does"):
        if not is_command(first) or re.search(r" (?:and|or) (?!the |an? |your )", rest) or first in ("have", "want"):
            return []
        action = f"{_singular(first)} {rest}"
    elif clause.auxiliary in ("is", "are"):
        if first not in ("responsible", "eligible", "entitled", "allowed", "required", "exempt"):
            return []
        action = f"is {clause.rest}"
    elif clause.auxiliary in ("can", "must", "shall", "should", "will") or first == "qualify":
        action = f"{clause.auxiliary} {clause.rest}"
    else:
        return []
    return claim.ask("who", f"who {action}", subject, 1.0 if subject != clause.subject else 0.92)


def _singular(base: str) -> str:
    stem = re.sub(r"(?<=[^aeiou])y$", "i", base)
    return f"{stem}es" if re.search(r"(?:[sxoi]|[cs]h)$", stem) else f"{base}s"


def _tool(claim: Claim) -> list[Draft]:
    """Use Court Leave for jury duty -> what should you use for jury duty."""
    clause, conditional, action = claim.clause, True, "use"
    if (used := _USED.fullmatch(clause.rest)) and clause.auxiliary in ("can", "may", "should"):
        tool, purpose = clause.subject, used["purpose"]
    elif _is_advice(claim) and (use := _USE.fullmatch(clause.rest)):
        action, tool, purpose = use["verb"], use["tool"], use["purpose"].removeprefix("in order ")
    elif _is_advice(claim) and (alone := re.fullmatch(r"(use|run) (.+)", clause.rest)) and claim.condition:
        action, tool, purpose, conditional = alone[1], alone[2], claim.condition, False
    else:
        return []
    if (
        not is_phrase(tool, 7)
        or not (_NAME.search(tool) or f"`{tool}`" in claim.sentence.passage.text)
        or (action == "set" and (" to " in purpose or not purpose.startswith("to ")))
        or tool.startswith("your ")
        or re.search(r"\bup to\b| instead\b| using ", f"{tool} {purpose}")
    ):
        return []
    if (purpose.startswith("to ") and not lemma(purpose.split()[1])) or re.match("for .* to ", purpose):
        return []
    kind = re.search(rf" {KIND}$", tool)
    asking = f"which {kind['kind']}" if kind else "what"
    return claim.ask(
        "setting", f"{asking} {_should(claim)} you {action} {purpose}", tool, 0.95, conditional=conditional
    )


def _where(claim: Claim) -> list[Draft]:
    clause = claim.clause
    found = _PLACE.fullmatch(clause.rest)
    if not found or claim.reservation or not is_phrase(place := found["place"], 8):
        return []
    if claim.sentence.page.quantities(place) or place in calendar.month_name or head(place) in ("plan", "release"):
        return []
    if re.search(r" (?:via|through) |\b(?:licen[cs]e|terms|act)$", place, re.I):
        return []
    is_named = _NAME.search(place) and not re.search(r"day\b|\d|^(?:Windows|Linux|macOS|Unix)", place)
    if not (_PLACE_NOUN.fullmatch(head(place)) or is_named) or (found["object"] and not is_phrase(found["object"], 12)):
        return []
    if "".join(found["object"].split()[:1]) in PREPOSITIONS - {"for", "about"}:
        return []
    moves = re.match("(?:be )?(?:send|sent|mail|bring|submit|report|return|upload|post|download|come)", found["action"])
    if (found["preposition"] in ("to", "from") and not moves) or (clause.imperative and found["action"] == "go"):
        return []
    modal = _should(claim) if clause.subject == "you" else clause.auxiliary
    question = f"where {modal} {clause.subject} {found['action']}{found['after'] or ''}"
    return claim.ask("where", question, place, 1.0)


def _qualifying(claim: Claim) -> list[Draft]:
    """You qualify for a grant if you are a student -> how do you qualify for a grant."""
    clause, tail = claim.clause, claim.tail
    action = tail.string[1 : tail.start()] if tail else clause.rest
    condition = tail.string[tail.start() :].lstrip(", ") if tail else claim.condition
    gain = re.fullmatch("(?:qualify for|(?:be )?eligible for|be able to get) (.+)", action)
    if not gain or clause.subject != "you" or not condition.startswith("if ") or (tail and claim.condition):
        return []
    if claim.reservation or re.match("if you (?:need|want) ", condition):
        return []
    return claim.ask("condition", f"how do you qualify for {gain[1]}", condition, 0.92, conditional=False)


def _how_often(claim: Claim) -> list[Draft]:
    found = _REGULARLY.fullmatch(claim.clause.rest)
    if not found or not is_phrase(found["action"], 6) or claim.clause.auxiliary in ("can", "may"):
        return []
    question = f"how often {claim.clause.auxiliary} {claim.clause.subject} {found['action']}{found['after'] or ''}"
    return [] if claim.sentence.page.quantities(question) else claim.ask("what", question, found["often"], 0.95)


def _when(claim: Claim) -> list[Draft]:
    """A condition is asked for where it is the only one, or where it says when something must be done."""
    clause, tail = claim.clause, claim.tail
    if re.fullmatch("last|continue|remain valid|valid", clause.rest) and claim.reservation.startswith(" until "):
        return claim.ask(
            "condition", f"how long {clause.auxiliary} {clause.subject} {clause.rest}", claim.reservation, 0.95
        )
    if not tail or claim.reservation or claim.condition:
        return []
    action, condition = tail.string[: tail.start()], tail.string[tail.start() :].lstrip(", ")
    only = re.search(r"\bonly\b", f"{action} {tail[0]}")
    timed = condition.startswith(("before ", "after ", "once ")) and clause.auxiliary in ("must", "should")
    ends = re.fullmatch(r" (?:end|start|begin|expire|stop|close|open)", action)
    if not (only or timed or ends) or len(content(condition)) < 2 or "," in condition:
        return []
    modal = "can" if clause.auxiliary == "may" else clause.auxiliary
    action = re.sub(r" only\b", "", action)
    return claim.ask("condition", f"when {modal} {clause.subject}{action}", condition, 0.92)


def _exception(claim: Claim) -> list[Draft]:
    """Fees cannot be refunded unless the class is cancelled -> when can fees be refunded."""
    clause, exception = claim.clause, re.fullmatch(r",? (?:unless|until) ([^,;:]+)", claim.reservation)
    if not exception or clause.imperative or claim.tail or len(content(exception[1])) < 2:
        return []
    modal = "can" if clause.auxiliary in ("may", "must", "should", "shall") else clause.auxiliary
    return claim.ask("condition", f"when {modal} {clause.subject} {clause.rest}", exception[1], 0.9)


def _how(claim: Claim) -> list[Draft]:
    clause = claim.clause
    purpose = re.fullmatch(r"(?:in order to|to|if you (?:want|wish|need|would like) to) (\w+)([^,]*)", claim.condition)
    if purpose and _is_advice(claim) and is_a(purpose[1], "VERB") and len(content(clause.rest)) > 1:
        step = re.sub("^(?:need|have) to ", "", clause.rest)
        if re.match("see |refer |read |check out |prefer |be |follow ", step) or re.match(
            "be$|know|learn|keep|avoid|ensure|make", purpose[1]
        ):
            return []
        needed = re.fullmatch("(?:have|need) (.+)", step)
        asking = "what do you need to" if needed else "how do you"
        goal = purpose[1] + purpose[2]
        return claim.ask("how", f"{asking} {goal}", needed[1] if needed else step, 0.92, conditional=False)
    means = _MEANS.fullmatch(clause.rest)
    if (
        not means
        or claim.tail
        or clause.auxiliary != "can"
        or means["action"].endswith(" use")
        or not is_phrase(means["action"], 12)
    ):
        return []
    if means["means"].startswith("by ") and not is_gerund(means["means"].split()[1]):
        return []
    return claim.ask("how", f"how can {clause.subject} {means['action']}", means["means"], 0.92)


def _what(claim: Claim) -> list[Draft]:
    """The fee depends on your age -> what does the fee depend on."""
    clause = claim.clause
    if (
        part := _PARTS.fullmatch(clause.rest)
        if clause.auxiliary not in ("may", "can") and not clause.imperative
        else None
    ):
        asking, answer = (
            "".join(filter(None, part.group("base", "call", "use", "role"))),
            part["basis"] or part["name"] or part["used"],
        )
        return claim.ask("what", f"what {clause.auxiliary} {clause.subject} {asking}", answer, 0.92)
    found = _OBJECT.fullmatch(clause.rest)
    if not found or clause.auxiliary in ("may", "can") or clause.imperative or claim.reservation:
        return []
    if found["verb"].endswith((" on", " of", "include", "equal")):
        whole = clause.rest[found.start("object") :]
        is_set = found["verb"] != "include" or not (claim.sentence.earlier or clause.auxiliary == "will")
        # A product includes many things, and a sentence names only some.
        is_set &= not (found["verb"] == "include" and length(clause.subject) == 1 and clause.subject[0].isupper())
        return (
            claim.ask("what", f"what {clause.auxiliary} {clause.subject} {found['verb']}", whole, 0.9) if is_set else []
        )
    if not is_phrase(found["object"]) or not (found["after"] or claim.condition):
        return []
    modal = do(clause) if clause.auxiliary == "will" else clause.auxiliary
    return claim.ask(
        "what", f"what {modal} {clause.subject} {found['verb']}{found['after'] or ''}", found["object"], 0.9
    )


def _outcome(claim: Claim) -> list[Draft]:
    """If you pay late, the card is blocked -> what happens if you pay late."""
    clause, condition = claim.clause, claim.condition
    if not condition.startswith(("if ", "when ")) or claim.tail or claim.reservation or length(condition) > 22:
        return []
    is_clause = re.match("if (?:an?|the|your) ", condition) or parse(condition.partition(" ")[2])
    if not is_clause or len(content(condition)) < 2 or len(content(clause.rest)) < 2:
        return []
    if _is_advice(claim):
        if gain := re.fullmatch("(apply for) ((?:the )?[A-Z].+)", clause.rest):
            return claim.ask("condition", f"what can you {gain[1]}", gain[2], 0.92)
        if re.match("qualify|be |have (?!to)|see |read |refer |check out |want ", clause.rest):
            return []
        if re.fullmatch(r"if you(?: are|'re) an? [^,]+", condition):  # who one is does not say what one wants
            return []
        step = re.sub("^(?:(?:need|have) to|always) ", "", clause.rest)
        return claim.ask("condition", f"what {_should(claim)} you do", step, 0.88)
    if clause.auxiliary == "will" or (clause.auxiliary in ("is", "are") and is_participle(clause.rest.split()[0])):
        return claim.ask("condition", "what happens", claim.wording, 0.88)
    return []
