"""Words the English question for one quantity in a main clause. Each rule gives a question and its quality."""

from __future__ import annotations

import dataclasses
import re
from collections.abc import Sequence

from .clauses import LIMIT
from .grammar import Clause, parse
from .lexicon import verb as finite
from .quantities import Quantity
from .words import AUXILIARIES, CONNECTIVES, FUNCTION_WORDS, PREPOSITIONS, length

Asked = tuple[str, float] | None

_GOVERNOR = re.compile(
    r"(?:^| )(?P<preposition>(?:within|for|after|on|in|by|at|until|every|since|to|from|between"
    r"|(?<!carry )(?<!roll )(?<!carried )over) )??"
    rf"(?P<limit>{LIMIT} )?$",
    re.I,
)
_APPROXIMATE = re.compile("about|approximately|around|roughly|nearly|almost|an estimated")
_ANCHOR = re.compile(
    r" (?:(?:after|before|from|prior to|following|of) [^,]+?|in advance|ahead(?: of time)?)"
    r"(?=$|,| (?:if|unless|for|(?<!prior )to|by|when) )"
)
_COPULA = re.compile(r"(?P<subject>.+?) (?P<verb>is|are|was|were)(?: currently| now| set (?:to|at)| \w+ally)?")
_QUALIFIER = re.compile(r"$|,? (?:per|an?|each|for|if|when|unless|in|as of|on|at|by default)\b")
_MEASURE_OF = re.compile(
    r"(?P<opening>.*?)\b(?:an?|An?) (?P<noun>(?:[a-z-]+ ){1,3})of (?:about |approximately |(?P<most>up to ))?"
)
_CEILING = re.compile(
    r".+ (?:can|may|must|shall|should|will) "
    r"(?:not exceed|(?:not be|be no) (?:more|longer|larger) than|be at most) "
)
_THRESHOLD = re.compile(
    r"(?:[\w-]+ ){1,4}(?:over|above|under|below|(?:larger|longer|older|heavier|more) than|of at least) "
)
_NOT_FACTS = re.compile(
    r"\b(?:ways|things|steps|reasons|options|parts|examples|cases|kinds|types|methods|sections|forms|requirements)$"
)
_TIME_ZONE = re.compile(r"^ (?:[A-Z]{2,4}|Eastern|Central|Pacific)\b(?: [Tt]ime)?")
_GAP = "§"


def ask_for(quantity: Quantity, before: str, after: str, earlier: Sequence[Quantity]) -> Asked:
    """None if the quantity is not what the clause states, or no rule can ask for it."""
    governor = _GOVERNOR.search(before)
    if (
        governor is None
        or re.match(r" (?:or|and|to) (?:[A-Z]\w+ )?\S*\d|\)", after)
        or _NOT_FACTS.search(quantity.text)
    ):
        return None
    opening, preposition, limit = before[: governor.start()], governor["preposition"] or "", governor["limit"] or ""
    if quantity.kind in ("time", "hours"):
        after = _TIME_ZONE.sub("", after)
    if quantity.kind == "age":
        return _ask_age(before, after)
    if asked := _ask_by_noun(quantity, before, after) or (
        not preposition and _ask_what(quantity, opening, limit, after)
    ):
        return asked
    if quantity.kind in ("number", "period"):
        return None
    if not opening:
        return None if preposition else _ask_subject(quantity, limit, after)
    if _THRESHOLD.fullmatch(before) and not parse(before + _GAP) and _starts_with_verb(after):
        return f"{before}{quantity.asking}{after}", 0.75
    if after.strip().partition(" ")[0] in AUXILIARIES:  # "Claims filed after 30 days are denied"
        return None
    clause = _clause_before(before, preposition + limit)
    if clause is None or any(other.kind == quantity.kind and other.text in clause.rest for other in earlier):
        return None
    if clause.imperative and not (
        limit or preposition in ("within ", "by ", "every ", "for ") or quantity.kind == "money"
    ):
        return None
    if quantity.kind in ("hours", "dates"):
        return _ask_when(clause, quantity, "during ", re.sub(r"^ (?=[A-Z]\w+day)", ", ", after))
    if quantity.kind in ("date", "month", "year", "time", "port"):
        return _ask_when(clause, quantity, "by " if "later than" in limit else preposition, after)
    return _ask_fronted(clause, quantity, preposition, limit, after) or _ask_in_place(clause, quantity, before, after)


def _clause_before(before: str, governor: str = "") -> Clause | None:
    """The clause up to the words that govern the quantity, if it belongs to the main verb and no clause further in."""
    clause = parse(before + _GAP)
    if clause is None or not clause.rest.endswith(governor + _GAP):
        return None
    rest = clause.rest.removesuffix(governor + _GAP).strip()
    nested = (CONNECTIVES - {"and", "or"}) | (AUXILIARIES - {"have"}) | {"we", "they", "it"}
    if length(rest) > 16 or nested.intersection(rest.split()) or re.search(r"[,;:—]| you \w+ed\b|\b(?:and|or)$", rest):
        return None
    return dataclasses.replace(clause, rest=rest)


def _ask_what(quantity: Quantity, opening: str, limit: str, after: str) -> Asked:
    """The late fee is $5 -> what is the late fee."""
    copula = _COPULA.fullmatch(opening)
    if copula is None or not _QUALIFIER.match(after) or (limit and not _APPROXIMATE.match(limit)):
        return None
    subject, verb = copula["subject"], copula["verb"]
    words = subject.lower().split()
    tangled = (CONNECTIVES - {"and", "or", "that"}) | {"is", "are", "was", "were"}
    if words[0] in ("there", "you", "we", "it") or words[-1] in FUNCTION_WORDS or tangled & {*words} or "," in subject:
        return None
    if quantity.kind == "hours":
        return f"what {verb} {subject}{after}", 0.9
    if quantity.kind in ("date", "dates", "month", "time"):
        return f"when {verb} {subject}{after}", 0.95
    if words[0] in ("the", "your", "our") or re.search("['’]s ", subject):
        return f"{'roughly ' if limit else ''}what {verb} {subject}{re.sub('^ an? ', ' per ', after)}", 0.95
    return (f"{quantity.asking} {verb} {subject}{after}", 0.85) if quantity.kind != "number" else None


def _ask_by_noun(quantity: Quantity, before: str, after: str) -> Asked:
    """The clause names what the quantity measures: "a fee of $5", "a 30-day trial", "must not exceed 2 kg"."""
    if _CEILING.fullmatch(before):
        clause = _clause_before(before)
        return (f"what is the limit on {clause.subject}{after}", 0.85) if clause and _is_detachable(after) else None
    if (measure := _MEASURE_OF.fullmatch(before)) and not re.fullmatch(
        "(maximum|minimum|total|average) ", measure["noun"]
    ):
        opening, noun, asking = measure["opening"], "maximum " * bool(measure["most"]) + measure["noun"].strip(), "what"
        if (quantity.kind == "count" and noun.endswith(("limit", "cap"))) or after.startswith(" of "):
            return None
    elif (article := re.fullmatch(r"(.*?)\ban? ", before)) and quantity.kind in ("period", "money", "percent"):
        noun = _leading_noun(after, stop_at_verb=not article[1]).strip()
        opening, after = article[1], after[len(noun) + 1 :]
        asking = (
            f"how long {'an' if noun[:1] in 'aeio' else 'a'}"
            if quantity.kind == "period" and noun not in ("limit", "cap")
            else "what"
        )
    else:
        return None
    if not noun or FUNCTION_WORDS.intersection(noun.split()) or quantity.kind in ("date", "month", "year", "time"):
        return None
    if not opening:
        return (f"{asking} {noun}{after}", 0.8) if _starts_with_verb(after) else None
    clause = _clause_before(opening)
    if clause is None or not _takes_object(clause) or not _is_detachable(after):
        return None
    if clause.subject == "there" or (clause.rest == "have" and asking == "what"):
        owner = "" if clause.subject == "there" else f" of {clause.subject}"
        verb = "was" if clause.auxiliary in ("did", "was") else "is"
        return f"{'what' if asking == 'what' else 'how long'} {verb} the {noun}{owner}{after}", 0.85
    if clause.rest.endswith(" at"):
        asking, clause = f"at {asking}", dataclasses.replace(clause, rest=clause.rest.removesuffix(" at"))
    return _joined(f"{asking} {noun}", clause, after), 0.8


def _ask_age(before: str, after: str) -> Asked:
    after = re.sub("^ or (?:older|over|above)", "", after)
    if must := re.fullmatch(r"([^,]+) (must|should) be (?:at least |aged? )*", before):
        return (f"how old {must[2]} {must[1]} be{after}", 0.9) if _is_detachable(after) else None
    at = re.search(r"\b(at|until|from) (?:age |the age of )?$", before)
    clause = _clause_before(before, at[0]) if at else None
    return (_joined(f"{at[1]} what age", clause, after), 0.85) if at and clause else None


def _ask_subject(quantity: Quantity, limit: str, after: str) -> Asked:
    """Up to 5 days can be carried over -> up to how many days can be carried over."""
    if quantity.kind in ("count", "duration", "percent") and _starts_with_verb(after[len(_of_phrase(after)) :]):
        return f"{_bound(limit.lower())}{quantity.asking}{after}", 0.85
    return None


def _ask_when(clause: Clause, quantity: Quantity, preposition: str, after: str) -> Asked:
    if (
        preposition not in ("on ", "in ", "by ", "at ", "until ", "since ", "from ", "during ")
        or "not" in clause.rest.split()
    ):
        return None
    if re.match(r" (?:(?:and|or|through)\b|to [A-Z\d])", after) or not _is_detachable(after):
        return None
    return _joined(preposition + quantity.asking, clause, after), 0.85


def _ask_fronted(clause: Clause, quantity: Quantity, preposition: str, limit: str, after: str) -> Asked:
    """The quantity moves to the front, with the words that belong to it."""
    if clause.rest.startswith("not ") and limit == "more than " and clause.auxiliary in ("can", "may", "must", "shall"):
        permits = "can" if clause.auxiliary == "can" else "may"
        clause, limit = Clause(clause.subject, permits, clause.rest.removeprefix("not ")), "up to "
    if limit.startswith(("more than", "less than", "fewer than")) and not clause.rest:
        return None
    if re.search(r"\bnot\b|\b(?:the|your) (?:first|last|past|next)$", clause.rest) or after.startswith(" or "):
        return None
    asking = _bound(limit, clause) + quantity.asking
    if preposition == "over " and quantity.kind != "duration":
        return None
    is_adverbial = preposition not in ("", "on ", "at ", "by ", "to ", "from ", "between ") or "later than" in limit
    is_adverbial |= not preposition and after.startswith((" before ", " after ", " in advance", " ahead"))
    if (quantity.kind == "duration" and is_adverbial) or quantity.text.endswith(" times"):
        anchor = _ANCHOR.match(after)
        moved = anchor[0] if anchor else ""
        if length(moved) > 10 or CONNECTIVES.intersection(moved.split()) - {"and", "or"}:
            return None
        preposition = "within " if "later than" in limit else preposition
        asking = preposition + asking
        if (
            quantity.kind == "duration"
            and preposition in ("within ", "for ", "")
            and not quantity.asking.count(" ") > 2
        ):
            asking, moved = (
                ("how soon", re.sub("^ (?:of|from) ", " after ", moved)) if "within" in asking else ("how long", moved)
            )
        if preposition == "every ":
            asking, clause = "how often", dataclasses.replace(clause, rest=clause.rest.removesuffix("at least"))
        return _joined(asking + moved, clause, after[len(moved) :]), 0.9
    is_price = preposition == "at " and clause.rest.endswith(("paid", "charged", "billed", "reimbursed"))
    clause = dataclasses.replace(clause, rest=f"{clause.rest} {'' if is_price else preposition}".strip())
    anchor = _ANCHOR.match(after) if quantity.kind == "duration" and not after.startswith(" of ") else None
    extent = re.match(r" (?:long|wide|tall|high|deep|thick)\b", after)
    moved = found[0] if (found := anchor or extent) else _of_phrase(after)
    if not (_takes_object(clause) or (not clause.rest and moved)) or not _is_detachable(after[len(moved) :]):
        return None
    return _joined(asking + moved, clause, after[len(moved) :]), 0.9


def _ask_in_place(clause: Clause, quantity: Quantity, before: str, after: str) -> Asked:
    """The question words stay where the quantity was: "the plan entitles you to how many days"."""
    last = before.split()[-1]
    if quantity.kind in ("email", "phone") and clause.subject in ("you", "we") and last in ("at", "to", "on"):
        clause = dataclasses.replace(clause, rest=clause.rest.removesuffix(f" {last}"))
        return _joined(f"{last} {quantity.asking}", clause, after), 0.8
    if not (last in PREPOSITIONS - {"per"} or finite(last) or last in ("least", "be")) or re.search(
        r"\d|\b(?:short|long)er\b", before
    ):
        return None
    if (
        clause.imperative
        or clause.subject == "there"
        or length(before + after) > 18
        or re.match(" (?:and|or) (?!more|less|fewer|longer)", after)
    ):
        return None
    if after and after.split()[0].strip(",'’") not in FUNCTION_WORDS | {""}:
        return None
    return f"{before}{quantity.asking}{after}".replace("can not", "cannot"), 0.6


def _takes_object(clause: Clause) -> bool:
    """Whether the clause ends with its verb, or its verb and one small word, so that the object may be moved."""
    *words, last = ["", *clause.rest.split()]
    if last in ("you", "us", "over", "to", "for", "at", "with", "by"):
        last = words.pop()
    is_passive = last.endswith(("ed", "paid", "given")) and (clause.auxiliary in AUXILIARIES - {"do", "does", "did"})
    is_active = (
        bool(finite(last)) and words[-1:] not in (["a"], ["the"]) and (length(clause.rest) <= 3 or "to" in words[-1:])
    )
    return is_passive or is_active or last in ("eligible", "subject") or (clause.subject == "there" and not last)


def _is_detachable(after: str) -> bool:
    """Whether what follows the quantity still reads well once the quantity has moved."""
    first = after.strip(", ").partition(" ")[0]
    adverbs = ("", "a", "an", "each", "every", "if", "when", "unless", "once", "online")
    return first in PREPOSITIONS - {"of", "than"} or first in adverbs or first.endswith(("ly", "day"))


def _starts_with_verb(text: str) -> bool:
    first = text.strip().partition(" ")[0]
    return first in AUXILIARIES or bool(finite(first))


def _of_phrase(after: str) -> str:
    """The "of sick leave" that goes with "13 days"."""
    opening = re.match(r" of(?: (?:the|your|their|an?)\b)?", after)
    if opening is None:
        return ""
    phrase = opening[0] + _leading_noun(after[opening.end() :])
    return "" if phrase == opening[0] else phrase + _of_phrase(after[len(phrase) :])


def _leading_noun(text: str, stop_at_verb: bool = False) -> str:
    noun = ""
    for word in text.split():
        is_verb = word.endswith(("ed", "ly")) or (word.endswith("ing") and not text.endswith(word))
        if word in FUNCTION_WORDS - {"off"} or (
            noun and (is_verb or (stop_at_verb and (finite(word) or (word,))[0] != word))
        ):
            break
        noun += " " + word.rstrip(",")
        if word.endswith(","):
            break
    return noun


def _bound(limit: str, clause: Clause | None = None) -> str:
    """The words that keep a limit in the question. "Can" and "must" already say as much."""
    modal = clause.auxiliary if clause else ""
    if _APPROXIMATE.match(limit):
        return "about "
    if re.search("up to|maximum|at most|not? (?:more|longer|larger|greater)", limit):
        return "" if modal in ("can", "may") else "up to "
    if re.search("least|minimum|not? (?:less|fewer)", limit):
        return "" if modal in ("must", "shall") else "at least "
    return limit if re.match("(?:more|less|fewer) than", limit) else ""


def _joined(asking: str, clause: Clause, after: str) -> str:
    return " ".join(f"{asking} {clause.auxiliary} {clause.subject} {clause.rest}".split()) + after
