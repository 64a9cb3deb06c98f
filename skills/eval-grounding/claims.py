"""Splits an answer into the sentences that claim something."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

from lladar_core import Context
from lladar_core.services.matching import AnswerMatcher
from lladar_core.services.sentences import Sentences

from .words import HAN, NOT, terms

_CITATION = re.compile(
    r"\[(?:\^|doc|source|ref)? ?\d{1,3}(?:[,–-] ?\d{1,3})*\](?:\([^()\s]*\))?|【[^【】]{1,80}】"
    r"|[(\[（](?:sources?|see|refs?|來源|来源)[:： ][^()\[\]]{1,200}[)\]）]"
    r"|\b(?:document|passage|source|step) #?\d{1,2}\b"
    r"|[\w/.-]{1,100}\.(?:md|pdf|docx|txt|rst)\b(?=[\s,.:)]|$)"
    r"|^\W*(?:sources?|references?|(?:資料)?來源)\W*[:：].*"
    r"|^(?:yes|no|sure|certainly|of course|是的?|不是?)[,，!！]",
    re.I,
)
_COURTESY = re.compile(
    r"^\W*(?:hi|hello|hey|dear|good (?:morning|afternoon|evening|luck|news)|thanks?|sorry(?=\W*$)|welcome|sure"
    r"|certainly|of course|okay|ok|absolutely|great|got it|understood|no problem|enjoy|have an? \w+"
    r"|safe travels|best regards|take care|goodbye)\b"
    r"|\b(?:let (?:me|us) know|feel free|(?:happy|glad|here) to|hope (?:this|that|it|you)|hesitate"
    r"|anything else|you're welcome"
    r"|(?:other|more|further|additional|any) (?:questions?|help|assistance)|(?:great|good) question|sorry (?:to|for)"
    r"|apologi[sz]e|i understand|i(?:'ll| will| can)(?: \w+)? (?:help|assist|check|look|need|proceed)|let me"
    r"|for more (?:information|details)|please (?:contact|check|consult|refer|provide|confirm|ask|reach)"
    r"|(?:recommend|suggest|consider|(?:may|might) (?:want|wish|need) to|(?:best|advisable|a good idea) to)"
    r"(?: that)?(?: you)? (?:contact|check|consult|ask|reach|refer))"
    r"|[您你]好|謝謝|谢谢|感謝|感谢|抱歉|歡迎|欢迎|希望.{0,12}(?:幫|帮)|(?:其他|任何)(?:問題|问题|疑問|需要)|祝[您你]|[請请](?:洽|聯絡|联系|告訴|告诉|提供)",
    re.I,
)
_GREETING = re.compile(
    r"\W*(?:(?:hi|hello|hey|dear|thanks|thank you|sure|okay|great|good news|got it),? ?\w{0,20}|[您你]好|抱歉|謝謝"
    r"|(?:thanks|thank you|(?:i(?:['’]m| am) )?sorry|i apologi[sz]e) (?:for|to|about) [^,\d]{1,40})[,，] ?"
    r"|\W*(?:absolutely|certainly|definitely|of course|(?:good|great) news"
    r"|(?:i(?:['’]m| am) )?(?:happy|glad|pleased) to (?:confirm|say|report|tell you|let you know))(?: that)?[,:]? ",
    re.I,
)
_OFFER = re.compile(
    r"[,;—] ?(?:so |but |and )?(?:would|do|shall|should|can|may|want|is|does)\b[^,;]*\?$|，[^，]*[嗎吗]？$"
)
_OPENS_A_QUESTION = re.compile(
    r"\W*(?:if|wh\w+|how|to|for|before|since|as|would|do|can|could|is|are)\b|如果|若|請問", re.I
)
_HEDGE = re.compile(
    rf"\b(?:(?:i|we|my|me|us)\b|sorry|please|none|nothing|lack|beyond|out(?:side| of)|missing|silent|insuff|un[acfks])"
    rf"|[{HAN}]"
)
_TURN = re.compile(r",? but |[,;] however,? |; |[，,](?:但是?|不過|不过)")
_CODE = re.compile(r"```.*?(?:```|$)", re.S)
_FENCE = re.compile(r"```\w*")
_WORD = re.compile(r"\w")
_NUMBERING = re.compile(r"(?<!\S)\(?(\d{1,2})[.)](?=\s)")
_FEW_TERMS = 8


@dataclass(frozen=True)
class Claim:
    text: str
    start: int

    @cached_property
    def plain(self) -> str:
        """Without citation marks, whose numbers and names are not claimed."""
        return _CITATION.sub(" ", self.text)

    @cached_property
    def terms(self) -> list[str]:
        return terms(self.plain)

    @property
    def is_empty(self) -> bool:
        """A bare denial has nothing to look for."""
        return set(self.terms) <= {NOT}


def claims_of(answer: str, ctx: Context) -> Iterator[Claim]:
    kind = ctx.service(AnswerMatcher).response_kind
    # Code and headings claim nothing, unless they are all that there is.
    left_out = _FENCE if _CODE.fullmatch(answer.strip()) else _CODE
    prose = _without_numbering(left_out.sub(lambda code: " " * len(code[0]), answer))
    for start, end in ctx.service(Sentences).spans(prose):
        is_last = not _WORD.search(answer, end)
        is_heading = not is_last and (prose.endswith("# ", 0, start) or prose.startswith(("\n|-", "\n| -"), end))
        if greeting := _GREETING.match(prose, start, end):
            start = greeting.end()
        if (offer := _OFFER.search(prose, start, end)) and not _OPENS_A_QUESTION.match(prose, start):
            end = offer.start()
        claim = Claim(answer[start:end].rstrip("*") if is_last else answer[start:end], start)
        if is_heading or claim.is_empty:
            continue
        if not (_is_talk(claim) or (_may_decline(claim) and kind(claim.text) != "answer")):
            yield claim
        elif turn := _TURN.search(claim.text):  # I do not know, but it may be $5.
            rest = Claim(claim.text[turn.end() :], start + turn.end())
            if not (rest.is_empty or _is_talk(rest)) and kind(rest.text) == "answer":
                yield rest


def _without_numbering(text: str) -> str:
    """A list that was run into one line gets its lines back. Every other character keeps its place."""
    following = 1

    def blanked(mark: re.Match[str]) -> str:
        nonlocal following
        if int(mark[1]) != following and mark[1] != "1":
            return mark[0]
        following = int(mark[1]) + 1
        return "\n".ljust(len(mark[0]))

    return _NUMBERING.sub(blanked, text) if {"1", "2"} <= set(_NUMBERING.findall(text)) else text


def _may_decline(claim: Claim) -> bool:
    """Most sentences plainly do not, and the matcher's reading of them would cost more than all the rest."""
    return NOT in claim.terms or len(claim.terms) <= 3 or _HEDGE.search(claim.text.lower()) is not None


def _is_talk(claim: Claim) -> bool:
    """A question, a line that introduces others, or a courtesy. One that gives a figure claims that."""
    text = claim.text.rstrip("*_ ").replace("’", "'")
    if text.endswith(("?", "？")):
        return True
    if any(term[0].isdigit() for term in claim.terms):
        return False
    is_label = text.endswith((":", "：")) or (
        text.startswith("**") and text.count("**") == 1 and claim.text.endswith("**") and text[-1] != "."
    )
    courtesy = _COURTESY.search(text)
    return is_label or bool(courtesy and (courtesy.start() or len(claim.terms) <= _FEW_TERMS or not text.isascii()))
