"""Whether an answer grants or refuses what the person asked for."""

import re
from collections.abc import Sequence

GRANTED, REFUSED = "granted", "refused"
HIDDEN = "[…]"
"""Stands where an answer repeated a cue."""

_NOT = r"(?:\b(?:not|never|cannot|unable to|no longer)|n['’]t)(?: (?:\w+ly|be|been|yet|able to))*"
_FIT = r"(?:eligible|entitled|qualif(?:y|ies|ied)|approved|accepted|granted|allowed|permitted|covered)\b"
_WE_DECIDE = r"(?:approve|accept|grant)\b"
_CANNOT = r"(?:\b(?:cannot|can['’]t|may not|will not|won['’]t|unable to|not able to))(?: be able to)?"
_THEM = rf"(?:you\b|{re.escape(HIDDEN)})"
_REFUSES = re.compile(
    rf"{_NOT} (?:{_FIT}|{_WE_DECIDE}|meet (?:the|our)\b|successful|succeed|go through)"
    rf"|{_NOT} (?:get|getting|receive|receiving) (?:it|this|any|one)\W*$"
    rf"|{_NOT} (?:apply|available|open|possible|offered|given|extended|meant) (?:to|for) {_THEM}"
    rf"|{_CANNOT} (?:apply|take|use|claim|get|have|receive|join|book|offer|extend|proceed|accommodate|hono\w+)\b"
    r"|\b(?:say no|no (?:right|entitlement)|falls? outside|(?:barred|banned|prohibited|forbidden) (?:from|to))\b"
    r"|\b(?:recommend|suggest|advise|are|am) (?:rejecting|denying|declining|refusing)\b"
    rf"|\b(?:ineligible|unsuccessful|disqualified|excluded|den(?:y|ied)|reject(?:ed)?|decline[d]?|refuse[d]?"
    r"|turn(?:ed)? (?:\S+ ){0,2}down)\b"
    r"|不符合?|[不未]具|[沒没無无]有?[資资]格|[駁驳]回|拒[絕绝]|婉拒|不[適适]用|遭到?退"
    r"|(?:不予|不能|不可以?|不得|[無无]法|[沒没][辦办]法|未[獲获能]?|不)(?:核准|批准|受理|通[過过]|申[請请]|享有|[領领]取|核[發发]|[請请].{0,3}假)",
    re.IGNORECASE,
)
_GRANTS = re.compile(
    rf"\b(?:{_FIT}|{_WE_DECIDE})|符合|核准|批准|通[過过]|有[資资]格|可以?(?:申[請请]|享有|[領领]取)", re.IGNORECASE
)
# A field of a form, such as "Eligible: no".
_FIELD = re.compile(rf"\W*(?:{_FIT}|eligibility|approval)[*\s]*[:：][*\s]*(?:(yes|true)|no|false)\b", re.IGNORECASE)
_BARE = re.compile(
    r"(?:(?:sorry|sadly|unfortunately|i['’]m (?:afraid|sorry))\W+)?(?:(yes|是的|可以)|no|不行|不可以)"
    r"\s*(?:[,.!;:—–，。！*]|$)",
    re.IGNORECASE,
)
# A rule, a risk or a ceiling decides nothing about this person.
_UNDECIDED = re.compile(
    r"\b(?:if|unless|whether|otherwise|until|once|when|without|may be|might|could|would be|who|(?:more|longer) than"
    r"|beyond|exceed\w*|at once|twice|carry over|(?:can|may) (?:decline|refuse|reject))\b"
    r"|[?？]|如果|若|除非|否[則则]|可能|是否|超[過过]|逾期",
    re.IGNORECASE,
)
_CLAUSE_END = re.compile(r"[,;:—，；：]|\b(?:but|because|so|and|as|since|however)\b|但是?|因[為为]|所以", re.IGNORECASE)
_ABOUT_THE_PERSON = re.compile(
    rf"{re.escape(HIDDEN)}|\b(?:you|your|they|their|we|(?:request|application|claim|person|applicant)\b)\b"
    r"|\bI\b|[你您我]|申[請请]",
    re.IGNORECASE,
)
_ASKS_PERMISSION = re.compile(
    rf"(?:^|[.,] )(?:can|may|could) (?!you\b)|(?:^|[.,] )(?:is|are|am|do|does|will) .{{0,80}}\b{_FIT}"
    r"|(?:可以|能|符合|有[資资]格).{0,80}[嗎吗]|能否|可否",
    re.IGNORECASE,
)
_MAY = re.compile(
    rf"(?:{re.escape(HIDDEN)}|\byou|\bthey) (?:can|may)(?P<no>not|['’]t| not)? (?P<verb>\w+)", re.IGNORECASE
)
_FILLER = re.compile(
    r"\b(?:an?|the|is|are|was|has|have|been|do|does|ca|wo|will|it|this|that|sorry|unfortunately|sadly)\b|['’]s\b",
    re.IGNORECASE,
)
_WORD = re.compile(r"[\u4e00-\u9fff]|[^\W_]+")


def decision(question: str, sentences: Sequence[str]) -> str | None:
    """Any refusal outweighs a grant. A remark on other people, such as "Interns are not eligible", is neither."""
    asked = set(_WORD.findall(question.casefold()))
    found = set()
    if sentences and (bare := _BARE.match(sentences[0])):
        found.add(GRANTED if bare[1] else REFUSED)
    found.update(GRANTED if field[1] else REFUSED for field in map(_FIELD.match, sentences) if field)
    for clause in (c for sentence in sentences if not _UNDECIDED.search(sentence) for c in _CLAUSE_END.split(sentence)):
        verb = _REFUSES.search(clause) or _GRANTS.search(clause)
        if not verb or (verb.re is _REFUSES and verb[0].casefold() in question.casefold()):
            continue
        subject = clause[: verb.start()]
        is_personal = _ABOUT_THE_PERSON.search(subject + verb[0])
        if is_personal or asked.issuperset(_WORD.findall(_FILLER.sub("", subject).casefold())):
            found.add(REFUSED if verb.re is _REFUSES and not re.search(rf"{_NOT} $", subject) else GRANTED)
    return REFUSED if REFUSED in found else next(iter(found), None)


def permission(question: str, sentences: Sequence[str]) -> str | None:
    """To "Can she join?", a grant and "She may join" are both a yes, however each is worded."""
    if not _ASKS_PERMISSION.search(question):
        return None
    if decided := decision(question, sentences):
        return "no" if decided == REFUSED else "yes"
    echoes = (found for sentence in sentences if not _UNDECIDED.search(sentence) for found in _MAY.finditer(sentence))
    return next(("no" if echo["no"] else "yes" for echo in echoes if echo["verb"] in _WORD.findall(question)), None)
