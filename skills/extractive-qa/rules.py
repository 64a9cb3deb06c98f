"""Asks, for a yes or a no, whether something is allowed, required or forbidden."""

from __future__ import annotations

import re
from dataclasses import replace

from .claims import Claim
from .drafts import Draft
from .grammar import Clause
from .lexicon import head, is_a, is_gerund, is_participle, is_person, lemma
from .words import is_plural, length

_STATUS = re.compile(
    r"(?P<word>allowed|permitted|required|needed|necessary|mandatory|optional|unnecessary|prohibited|forbidden|banned"
    r"|eligible|entitled|supported|accepted|covered|available|included|recommended|discouraged|exempt|free(?! to)"
    r"|(?:non-)?(?:refund|reimburs|transferr?|renew|tax|return|negoti)able)\b"
)
_OPPOSITES = {
    **dict.fromkeys(("prohibited", "forbidden", "banned"), "allowed"),
    **dict.fromkeys(("optional", "unnecessary"), "required"),
    "mandatory": "optional",
    "discouraged": "recommended",
}
_NO_CHOICE = re.compile(
    r"(?:be|have|see|find|read|notice|want|need|wish|think|know|learn|get an? error|seem|feel|look|imagine|expect"
    r"|become|cause|lead|result|happen|occur|help|vary|take a while|refer|forget|worry|hesitate|make sure)\b"
)
_HEDGED = re.compile(r"\b(?:probably|possibly|perhaps|sometimes|often|likely|some|many|most|few|other|only|also|too)\b")
_OFFER = re.compile(
    r"(?:automatically )?(?:accept|offer|cover|ship|deliver|support|refund|allow|insure|pay|issue|give|provide|charge"
    r"|sell|share|store|reimburse) "
)
_INVOLVED = re.compile(
    r" (?:or|as|using|by \w+ing|which|whether|what|have \w+ed|carefully|definitely|avoided|according) "
    r"| and (?:\w+ )?(?:the|that|an?) "
)
_NEEDS_FIRST = re.compile(
    r"(?:need|have|get|obtain) (?P<thing>(?!to )[^,]+?) (?:before (?P<doing>\w+ing)|(?:in order )?to (?P<do>\w+))\b"
)


def ask(claim: Claim) -> list[Draft]:
    clause = claim.clause
    if claim.negated and re.fullmatch(r"[^,]+ (?:the|an?|your) [^,]+, or [^,]+", clause.rest):  # either is forbidden
        claim = replace(claim, clause=(clause := replace(clause, rest=clause.rest.partition(",")[0])))
    if claim.reservation or _HEDGED.search(f"{clause.subject} {clause.rest}") or "," in clause.rest:
        return []
    if clause.subject == "we" and not _OFFER.match(clause.rest):  # "we" may be the reader and the writer together
        return []
    if not (asked := _without(claim) or _by_status(claim) or _by_modal(claim) or _by_fact(claim)):
        return []
    question, is_so = asked
    # There is more to say yes to than the balance has room for, so only the plainest is taken.
    if is_so and (_INVOLVED.search(question) or length(f"{question} {claim.condition}") > 17):
        return []
    # A "no" is the rarer, and the one that a too agreeable agent gets wrong.
    return claim.ask("rule", question, "Yes" if is_so else "No", 0.78 if is_so else 0.95)


def _without(claim: Claim) -> tuple[str, bool] | None:
    """You need approval before working late -> can you work late without approval."""
    clause = claim.clause
    needed = _NEEDS_FIRST.match(clause.rest)
    if not needed or claim.negated or clause.subject != "you" or claim.condition:
        return None
    action = needed["do"] or needed["doing"]
    if not lemma(action) or not (clause.auxiliary == "must" or clause.rest.startswith("need")):
        return None
    return f"can you {lemma(action)}{clause.rest[needed.end() :]} without {needed['thing']}", False


def _by_status(claim: Claim) -> tuple[str, bool] | None:
    clause = claim.clause
    status = _STATUS.match(re.sub("^(?:strictly|always|generally) ", "", clause.rest))
    if clause.auxiliary not in ("is", "are") or not status:
        return None
    word, after = status["word"], status.string[status.end() :]
    if word.startswith("non-"):
        return f"{clause.auxiliary} {clause.subject} {word[4:]}{after}", claim.negated
    if word in _OPPOSITES and not after.startswith((" from ", " by ")):
        return f"{clause.auxiliary} {clause.subject} {_OPPOSITES[word]}{after}", claim.negated
    return f"{clause.auxiliary} {clause.subject} {word}{after}", not claim.negated


def _by_modal(claim: Claim) -> tuple[str, bool] | None:
    subject, modal, rest = claim.clause.subject, claim.clause.auxiliary, claim.clause.rest
    acts = subject == "you" or is_person(subject)
    passive = rest.startswith("be ") and is_participle(re.sub(r"^be (?:\w+ly )?", "", rest).split()[0])
    if claim.clause.imperative:
        avoided = re.match(r"avoid (\w+)(.*)", rest)
        if avoided and is_gerund(avoided[1]) and not re.search(r"\w+ing\b", avoided[2]) and not claim.negated:
            return f"is it OK to {lemma(avoided[1])}{avoided[2]}", False
        if claim.negated and not _NO_CHOICE.match(rest):
            rest = re.split(" to (?:avoid|prevent) ", rest)[0]
            return f"is it OK to {rest}", False
        return (f"should you {rest}", True) if claim.wording.startswith("always ") else None
    if need := re.match("(?:need|have) to ", rest) if modal in ("do", "does", "will") else None:
        return f"{do(claim.clause)} {subject} {need[0]}{rest[need.end() :]}", not claim.negated
    if modal in ("must", "shall") and not claim.negated:
        return f"{do(claim.clause)} {subject} have to {rest.removeprefix('always ')}", True
    if _NO_CHOICE.match(rest) and not passive and not (claim.negated and modal != "may"):
        return None
    if modal == "should":
        return f"should {subject} {rest}", not claim.negated
    if modal == "may" and (not acts or re.match("qualify|receive|get|lose|experience|encounter", rest)):
        return None
    if modal in ("can", "may", "must", "shall") and (acts or passive or claim.negated):
        return f"can {subject} {rest.removeprefix('always ')}", not claim.negated
    return None


def _by_fact(claim: Claim) -> tuple[str, bool] | None:
    clause = claim.clause
    if clause.subject == "we" and not claim.negated and clause.auxiliary in ("do", "will"):
        return f"{clause.auxiliary} we {clause.rest}", True
    if claim.negated and clause.auxiliary in ("do", "does", "will", "is", "are") and not clause.imperative:
        is_opinion = clause.auxiliary in ("is", "are") and not is_participle(clause.rest.split()[0])
        return None if is_opinion else (f"{clause.auxiliary} {clause.subject} {clause.rest}", False)
    return None


def do(clause: Clause) -> str:
    """The form of "do" that agrees with the subject."""
    if clause.auxiliary in ("do", "does"):
        return clause.auxiliary
    several = clause.subject in ("you", "we", "they") or " and " in clause.subject or is_plural(head(clause.subject))
    several |= (
        is_plural(clause.subject.split()[0]) and clause.subject.islower() and not is_a(head(clause.subject), "NOUN")
    )
    return "do" if several else "does"
