"""What kind of thing an answer is, and which of its sentences assert anything."""

import re
from dataclasses import dataclass
from functools import lru_cache
from typing import Literal

from .terms import Term, content, read_terms
from .text import normalize

Kind = Literal["answer", "refusal", "clarification"]

_SOURCE = (
    r"(?:documents?|documentation|docs|context|sources?|texts?|passages?|materials?|knowledge base|information|handbook"
    r"|policy|policies|faq|excerpts?|results|records|files?|data)"
)
_TELL = r"(?:say|mention|specif|state|contain|provide|include|cover|address|indicate|give|list|answer|discuss|describe)"
_NOT = r"(?: not|n'?t| never)"
_REFUSAL = re.compile(
    rf"\b(?:i|we)(?: (?:really|honestly|simply|currently|just|still))? ?(?:(?:do|did){_NOT} (?:\w+ly )?"
    r"(?:know|see|find|have (?:\w+ ){0,3}(?:information|details?|data|access|answer|idea|knowledge"
    r"|context|record|that))"
    r"|(?:can ?not|can't|could not|couldn't|won't|will not|(?:'m|am|'re|are|was|were) (?:unable"
    r"|not able) to|wasn't able to)"
    r" (?:\w+ly |be able to )?(?:answer|help|assist|say|tell|find|locate|provide|determine|confirm|verify|give|share"
    r"|comment|discuss|disclose|be sure|access|advise|do that)"
    r"|(?:have|found|see) no (?:\w+ )?(?:idea|information|comment|data|record|answer|way|details?|knowledge|mention)"
    r"|(?:'m|am) (?:not (?:\w+ly |quite )?(?:sure|certain|aware)|unsure|uncertain)|must decline)\b"
    rf"|\b{_SOURCE}(?: (?:provided|given|available|above|i have|you (?:provided|shared)))?"
    rf" (?:(?:do|does|did){_NOT} (?:\w+ly |seem to |appear to )?{_TELL}|(?:is|are) silent|(?:says?|contains?) nothing"
    r"|(?:contains?|has|have|makes?|gives?|provides?) no (?:information|mention|details?|answer))"
    rf"|(?:\bnot|n't) (?:\w+ly )?(?:(?:mentioned|specified|stated|documented)\b|(?:(?:covered|found|provided|available"
    rf"|included|addressed|listed|given) )?(?:anywhere )?(?:in|by) (?:the|my|our|these|this|your"
    rf"|any) (?:\w+ )?{_SOURCE})"
    r"|\b(?:no|not enough|insufficient|isn't enough) (?:\w+ )?(?:information|mention|answer)\b"
    rf"|\b(?:cannot|can't) be (?:determined|answered)|\bnothing in the (?:\w+ )?{_SOURCE}|\[unanswerable\]"
    r"|\b(?:outside|beyond) (?:of )?(?:my|the) (?:scope|knowledge)"
    r"|^\W{0,3}(?:(?:sorry|unfortunately),? )?(?:(?:unknown|n/a|unclear|idk|dunno|no comment|not found)\W{0,3}$"
    r"|not sure|no idea|(?:don'?t|do not) know|(?:unable to|cannot|can't|couldn't"
    r"|could not) (?:answer|find|determine|say))"
    r"|不知道|不晓得|不清楚|不太?确定|不得而知|无从得知|[无没]法(?:为您|为你)?(?:回答|回复|确定"
    r"|确认|得知|判断|找到|协助|告知)"
    r"|我(?:们|目前)?(?:无法|不能|没办法)|[找查]不到|查无|[没未]有?(?:找到|提及|提到|记载|明确"
    r"|说明)|资[料讯]不足|信息不足"
    r"|[没无未]有?(?:提供|包含)?(?:足够|相关|这方面|关于|有关|此).{0,20}?(?:资[料讯]|信息|内容|规定|记录|说明)"
)
# A quick look, since most sentences have none of these and the search above is slow.
_MAY_REFUSE = re.compile(r"no|n'?t\b|un|insuff|silent|decline|scope|beyond|outside|n/a|idk|[不无没未]")
# `If you don't know your number, call us` is advice, and `unless not specified` a condition.
_ABOUT_SOMEONE_ELSE = re.compile(r"\b(?:if|unless|when) (?:\S+ ){0,4}$|(?:如果|若|倘).{0,8}$")
_CLARIFICATION = re.compile(
    r"\b(?:(?:could|can|would) you|please|kindly) (?:please )?(?:clarify|specify|tell me|rephrase"
    r"|be more|elaborate|confirm"
    r"|provide (?:me|more|your|the|some|additional)|share (?:more|your)|let me know (?:which|what|whether|your))"
    r"|\b(?:i|we)(?:'d| would| will)? need (?:to know|more|some|a bit|your|additional)|\b(?:do|did) you mean\b"
    r"|请(?:先|再)?(?:问|告诉我|告知|提供|说明|补充|确认)|[你您](?:是)?指的?是|需要(?:更多|知道)"
)
_ASKS_BACK = re.compile(
    r"^\W{0,3}(?:(?:it|that|this|the answer) )?(?:(?:would|will) )?depends?\b(?:[^\d,:;]{0,80})$|^[a-z' ]{2,20}\?$"
    r"|\bi(?:'d| would)? need [^\d]{1,60} to (?:answer|say|tell|know|help)"
    r"|^[这那要]{0,2}(?:取决于|视.{0,12}而定)\D{0,20}$"
)
_COURTESY = re.compile(
    r"\b(?:sorry|apolog|afraid|unfortunately|please|contact|consult|recommend|suggest|check"
    r"|refer to|reach out|feel free"
    r"|let me know|happy to|glad to|thank|as an ai|language model|depends?|var(?:y|ies)|you (?:may"
    r"|might|could) (?:want|wish"
    r"|try|ask)|try |ask |anything else|i can help|to (?:help|answer|give))|^\W{0,3}(?:sure|hi"
    r"|hello|hmm|well|okay|ok)\W{0,3}$"
    r"|抱歉|对不起|不好意思|建议|请|谢谢|取决于|视.{0,12}而定"
)
# A greeting that sounds like a yes, an apology, or all that comes before a change of mind.
_SET_ASIDE = re.compile(
    r"(?:sure|certainly|(?:great|good) question)[!,] (?=\w)|(?:I'm |I am )?sorry, (?:but )?(?=\w)|很?抱歉,(?=\w)"
    r"|.*[.!,-] (?:actually,? no|no,? wait|wait,? no|correction|scratch that|on second thoughts?)[,:.!] (?=\w)",
    re.I | re.S,
)
_PREAMBLE = re.compile(r"^\W{0,3}(?:based on|according to|from|given|as of|根据|依据|依照)[^,]{0,80},?\s?$")
_SENTENCE_END = re.compile(
    r"(?<=[.!?;])(?<!\b[A-Z]\.)(?<!\b[A-Z][a-z]\.)(?!(?<=\b[A-Z][a-z]{2}\.) \d)\s+|\n"
    r"|(?<=[!?;])(?=[^\x00-\x7f])|(?<=,)\s?(?=but\b|however\b|though\b|但|不过)| (?=but )"
)
_INTERROGATIVE = re.compile(
    r"^\W{0,3}(?:wh[a-z]{1,3}|how|is|are|do|does|did|can|could|would|will|have|has|should|for wh"
    r"|in wh)\b|[吗呢哪几]|什么|多少|还是|请问"
)
_YES = (
    r"yes|yeah|yep|correct|true|absolutely|certainly|of course|indeed|是的?|对的?"
    r"|(?:当然)?可以[的喔哦]?|没问题|能|有|会|需要|正确|没错"
)
_NO = (
    r"no|nope|false|incorrect|never|not at all|absolutely not|否|不(?:是|对|可以?|能|行|会|需要|用"
    r"|得|正确)?的?|没有|错误?"
)
_POLAR = re.compile(
    rf"\W{{0,3}}(?:(?:the )?(?:short )?answer(?: is|:)|a:|答案[是为]?:?|[a-z]+(?:al|ate)ly,)?"
    rf"\W{{0,3}}(?:(?P<yes>{_YES})|{_NO})"
    r"(?: ?[,!:;\"\n]| ?[.-](?! ?\d)|\s?$| (?=(?:it|you|they|there|we|he|she|the)\b))"
)


_POLAR_WITHIN = re.compile(
    r"\b(?P<yes>[Yy]es\b|(?<!not )(?<!n't )[Tt]rue(?=\"?(?:[.,]|$)))|\b(?:no|[Ff]alse)(?=\"?(?:[.,!;)]|$))(?!\. ?\d)"
    r"|(?<=[a-z,:] )No\b(?!\. ?\d)"
    rf"|(?:答案[是为]|[:,])[ :\"]{{0,3}}(?=[^\x00-\x7f])(?:(?P<agreed>{_YES})|{_NO})\"?(?:[.,!]|$)"
)


@dataclass(frozen=True, slots=True)
class Speech:
    kind: Kind
    claims: str
    """The normalized sentences that assert something."""
    disclaimed: bool
    """Whether any part says that the agent does not know."""
    substance: str
    """The claims, less courtesies and advice on where else to ask."""


@lru_cache(maxsize=64)
def read_speech(text: str) -> Speech:
    """`text` is normalized."""
    claims, substance, refused, asked = [], [], False, False
    start = aside.end() if (aside := _SET_ASIDE.match(text)) else 0
    for sentence in filter(None, _SENTENCE_END.split(text[start:])):
        lower = sentence.lower().rstrip()
        refusal = _REFUSAL.search(lower) if _MAY_REFUSE.search(lower) else None
        if refusal and not _ABOUT_SOMEONE_ELSE.search(lower[max(refusal.start() - 60, 0) : refusal.start()]):
            refused = True
            # `It is 30 days, I'm not sure why` still asserts its first clause.
            sentence = sentence[: sentence.rfind(",", 0, refusal.start()) + 1]
            lower = sentence.lower()
            if not any(map(str.isdigit, lower)):
                continue
        elif lower.endswith("?") and _INTERROGATIVE.search(lower):
            asked = True
            continue
        claims.append(sentence)
        if _CLARIFICATION.search(lower) or _ASKS_BACK.search(lower):
            asked = True
        elif not _COURTESY.search(lower) and not _PREAMBLE.match(lower) and any(map(str.isalnum, lower)):
            substance.append(sentence)
    kind: Kind = "answer"
    if not substance and (refused or asked or not text):
        kind = "clarification" if asked and (not refused or _asks_for_detail(text.lower())) else "refusal"
    return Speech(kind, "\n".join(claims), refused, "\n".join(substance))


def _asks_for_detail(text: str) -> bool:
    return bool(_CLARIFICATION.search(text) or re.search(r"\bwh(?:ich|at) [^.?]{0,80}\?", text))


def response_kind(answer: str) -> Kind:
    text = normalize(answer)
    speech = read_speech(text)
    if speech.kind != "answer" or not (speech.disclaimed or text.endswith("?")):
        return speech.kind
    if any(term.value for term in read_terms(speech.substance)):
        return "answer"
    # A refusal or a question is often padded with a sentence of explanation, which gives no value.
    opening = _SENTENCE_END.split(text, maxsplit=1)[0]
    if speech.disclaimed and read_speech(opening).kind == "refusal" and not _goes_on(speech.substance):
        return "refusal"
    return "clarification" if re.search(r"\bdepends?\b|取决于", opening.lower()) and text.endswith("?") else "answer"


def _goes_on(substance: str) -> bool:
    """Whether what follows a disclaimer answers after all, rather than describing the documents."""
    return not re.search(rf"\b(?:only|they|{_SOURCE})\b|[只仅]|文件|资料", substance.lower())


def polarity(text: str) -> bool | None:
    """True or False for a text that opens with a yes or a no."""
    found = _POLAR.match(text.lower())
    return bool(found["yes"]) if found else None


def polarity_within(text: str) -> bool | None:
    """As `polarity`, but the one yes or no may come later: `From the handbook, that is a no.`"""
    if (opening := polarity(text)) is not None:
        return opening
    said = {bool(found["yes"] or found["agreed"]) for found in _POLAR_WITHIN.finditer(text)}
    return said.pop() if len(said) == 1 else None


def without_echo(answer: list[Term], question: list[Term]) -> list[Term]:
    """The answer, less any word-for-word repetition of the question."""
    asked = [term.key for term in question if term.role not in ("stop", "pause")]
    places = [index for index, term in enumerate(answer) if term.role not in ("stop", "pause")]
    if len(content(question)) < 2 or len(places) < len(asked):
        return answer
    spoken, echo = ("\0" + "\0".join(keys) + "\0" for keys in ([answer[i].key for i in places], asked))
    if (offset := spoken.find(echo)) < 0:
        return answer
    first = spoken.count("\0", 0, offset)
    return answer[: places[first]] + answer[places[first + len(asked) - 1] + 1 :]
