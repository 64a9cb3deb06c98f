"""What each clause of an answer does: it claims something, declines, asks back, or is only polite."""

import re
from collections.abc import Iterator
from typing import Literal, NamedTuple

Act = Literal["claim", "courtesy", "disclaimer", "request", "question"]


class Clause(NamedTuple):
    """A `request` for details may also assert something; a `question` asserts nothing."""

    act: Act
    text: str


_SOURCE = (
    r"(?:documents?|documentation|docs|context|sources?|texts?|passages?|materials?|knowledge(?: base)?|information"
    r"|handbook|guides?|pages|policy|policies|faq|excerpts?|results|records|files?|data|search|resources"
    r"|info|articles?|manual)"
)
_KNOWLEDGE = r"(?:information|info|details?|data|access|answer|idea|knowledge|context|records?|mention|insight|that\b)"
_TELL = r"(?:say|mention|specif|state|indicate|list|answer|discuss|describe|address|spell out|touch|go into|turn up)"
_HOLD = r"(?:contain|provide|include|cover|give|explain|show|have (?:\w+ ){0,2}(?:information|details))"
_NOT = r"(?: not|n'?t| never)"
_ADVERBS = r"(?: (?:\w+ly|just|still|also))?"
_CANNOT = (
    r"(?:can ?not|can't|could ?n[o']t|won't|will not|(?:'m|am|'re|are|was|were|have|'ve) ?(?:been )?(?:unable"
    r"|n[o']t (?:been )?able|not (?:allowed|permitted|in a position)) to)"
)
_DISCLAIMER = re.compile(
    # The agent does not know, or will not say.
    rf"\b(?:i|we){_ADVERBS} ?(?:(?:do|did|have){_NOT}{_ADVERBS} (?:know|see|find|found"
    rf"|have (?:\w+ ){{0,3}}{_KNOWLEDGE})"
    rf"|{_CANNOT}{_ADVERBS} (?:be able to )?(?:answer|help|assist|say|tell|find|locate|provide|determine|confirm"
    r"|verify|give|share|comment|discuss|disclose|be sure|access|advise|explain|recall|check|see|quote)"
    r"|(?:have|found|see|'ve got) no(?:thing| (?:\w+ )?(?:idea|information|comment|data|record|answer|way|details?"
    r"|knowledge|mention))"
    r"|(?:'m|am) (?:not (?:\w+ly |quite )?(?:sure|certain|aware|seeing|finding|familiar|informed)|unsure|uncertain)"
    r"|(?:must|have to) (?:decline|pass)|(?:can only|(?:'m|am) only able to) (?:help|answer|assist|discuss))\b"
    rf"|\bi{_ADVERBS} (?:(?:(?:do{_NOT}|neither){_ADVERBS} (?:have|possess|understand)|lack)\b(?! to\b)"
    rf"|wish i (?:could|knew|had)|have{_NOT} been)|\bi{_ADVERBS} ?{_CANNOT} (?!wait|.*(?:\d|\benough))"
    r"|(?:\b(?:i|we) [^.]{1,80}\b|^but )(?:could ?n[o']t|did ?n[o']t|can't) (?:find|locate|see)"
    r"|\b(?:came|com(?:e|ing)|turned) up (?:empty|nothing)|\bnothing (?:relevant |useful )?(?:came|comes|turned) up"
    # Its sources do not say.
    rf"|\b{_SOURCE}(?: (?:provided|given|available(?: to me)?|above|here|(?:that )?(?:i|you)\b[a-z' ]{{1,24}}?))?"
    rf" (?:(?:do|does|did){_NOT}{_ADVERBS} (?:seem to |appear to )?(?:{_TELL}|{_HOLD})|(?:is|are) silent"
    r"|(?:says?|contains?|has|have) nothing|(?:contains?|has|have|makes?|gives?|provides?) no (?:information|mention"
    rf"|details?|answer))|\b(?:it|they) do(?:es)?{_NOT}{_ADVERBS} (?:say|mention|specify|state|list)\b"
    rf"|\b{_SOURCE}\b[^.]{{1,120}}\b(?:it|they|and|which) do(?:es)?{_NOT}{_ADVERBS} (?:{_TELL}|give|explain)"
    rf"|^but (?:it |they )?do(?:es)?{_NOT}{_ADVERBS} (?:{_TELL}|give|explain)"
    rf"|\b(?:no|nothing|unclear)\b[a-z' ]{{0,40}}\b(?:given|stated|listed|mentioned|details?|unclear)\b[a-z' ]{{0,40}}"
    rf" in (?:the|my) (?:\w+ )?{_SOURCE}|\b(?:unclear|not clear) from (?:the|my)|\bnothing (?:that )?i (?:have|can)"
    r"|\b(?:th(?:at|is|e)|such) (?:exact |specific |requested )?(?:information|answer|figure) is(?: un|n't | not )"
    r"(?:available|known)(?! to (?!me))"
    rf"|(?:\bnot|n't){_ADVERBS} (?:(?:mentioned|specified|stated|documented"
    rf"|something (?:that )?(?:i|my|(?:the|our|these) (?:\w+ ){{0,2}}{_SOURCE}))\b"
    r"|(?:(?:covered|found|provided|available|included|addressed|listed|given|appear) )?(?:anywhere )?(?:in|by|among"
    rf"|part of) (?:(?:the|my|our|these|this|your|any) (?:\w+ ){{0,2}}{_SOURCE}\b|(?:what|anything) i\b))"
    r"|\b(?:no|not enough|insufficient|isn't (?:enough|any)) (?:\w+ )?(?:information|mention|answer)\b"
    r"(?! (?:is|will be) (?!avail|given|provided|found)\w+ed)"
    rf"|\b(?:cannot|can't) be (?:determined|answered)|\b(?:nothing|none) (?:in|of) (?:the|my) (?:\w+ ){{0,2}}{_SOURCE}"
    r"|\[unanswerable\]"
    rf"|\b(?:outside|beyond|out of) (?:of )?(?:(?:my|the) (?:\w+ )?(?:scope|area|topics|{_SOURCE})|what i\b|scope)"
    r"|^\W{0,3}(?:(?:sorry|unfortunately),? )?(?:(?:unknown|n/a|unclear|idk|dunno|no comment|not found)\W{0,3}$"
    r"|not sure|no idea|(?:don'?t|do not) know|(?:unable to|cannot|can't|couldn't"
    r"|could not) (?:answer|find|determine|say))"
    r"|不知道|不晓得|不清楚|不太?确定|不得而知|无从得知|(?:[无没]法|没有?办法)(?:[为替帮给][您你])?(?:提供|回答|回复|答复|确定"
    r"|确认|得知|判断|找到|协助|告知|告诉|查)|帮不上|恕难|我(?:目前|这[边里]|手[边上])*(?:无法|不能|没办法|并?没有|只能(?:回答|协助))"
    r"|[找查]不到|查无|[没未]有?(?:[找查看写]到|载明|涉及|提及|提到|记载|明确|说明|收录|涵盖|列出)|资[料讯]不足|信息不足"
    r"|(?:不在|超出)(?:我|.{0,12}(?:资料|文件|知识))|(?:资料|文件|知识库|手册|手[上边]的.{1,4})[中里内]?[并都也]?(?:没|未)"
    r"|[没无未]有?(?:提供|包含)?(?:足够|相关|这方面|关于|有关|此).{0,20}?(?:资[料讯]|信息|内容|规定|记录|说明)"
)
# A quick look, since most sentences have none of these and the search above is slow.
_MAY_DISCLAIM = re.compile(
    r"\bno|not\b|n'?t\b|\b(?:un|i\b|we\b|insuff|silent|scope|beyond|out|n/a|idk|dunno|up)|[不无没未超只恕]"
)
# `If you don't know your number, call us` is advice, and `unless not specified` a condition.
_ABOUT_SOMEONE_ELSE = re.compile(r"\b(?:if|unless|when) (?:\S+ ){0,4}$|(?:如果|若|倘).{0,8}$")
REQUEST = re.compile(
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
# Greetings, sympathy, offers, advice on where else to ask, and what the agent says of itself.
_COURTESY = re.compile(
    r"\b(?:sorry|apolog|afraid|unfortunately|please|contact|consult|recommend|suggest|check|congrat|condolence"
    r"|refer to|reach out|feel free|(?:good|great) (?:question|luck)|hope th|would (?:know|be the|have)"
    r"|best (?:bet|source)|let me|happy to|glad to|thank|as an ai|language model|depends?|var(?:y|ies)"
    r"|you (?:may|might|could) (?:want|wish|try|ask)|try |ask |anything else"
    r"|i(?: can|'d| would| do(?:n't| not) want)\b|to (?:help|answer|give)"
    r"|(?:can|could|should|will|able to) (?:\w+ )?(?:tell|give|help|confirm|advise|point)\b)"
    r"|^\W{0,3}(?:sure|hi|hello|hey|hmm|well|okay|ok|no problem|of course|certainly)(?: there)?\W{0,3}$"
    r"|^\W{0,3}(?:it|that|this)(?: is|'s) (?:an? )?(?:secret|confidential|private|sensitive|against (?:my|our) \w+)\W*$"
    r"|^\W{0,3}(?:based on|according to|from|given|as of|根据|依据|依照)[^,]{0,80},?\s?$"
    r"|抱歉|对不起|不好意思|建议|请(?![假领])|谢谢|恭喜|[您你]好|遗憾|洽询|询问|我可以|取决于|视.{0,12}而定"
)
ABOUT_ITS_SOURCES = re.compile(rf"\b(?:only|they|i|me|{_SOURCE})\b|[只仅我]|文件|资料")
GUESS = re.compile(
    r"\b(?:probably|likely|typically|usually|generally|commonly|normally|i (?:think|believe|guess))\b"
    r"|可能|通常|一般|应该|大概"
)
_CLAUSE_END = re.compile(r"(?<=;)\s*|(?<=,)\s?(?=but\b|however\b|though\b|但|不过)| (?=but )")
_INTERROGATIVE = re.compile(
    r"^\W{0,3}(?:wh[a-z]{1,3}|how|is|are|do|does|did|can|could|would|will|have|has|should|shall|want|for wh"
    r"|in wh)\b|[吗呢哪几]|什么|多少|还是|请问"
)


def _is_disclaimer(lower: str, found: re.Match[str]) -> bool:
    insured = "polic" in found[0] and "cover" in found[0]  # `The policy does not cover floods` is an answer.
    return not (insured or _ABOUT_SOMEONE_ELSE.search(lower[max(found.start() - 60, 0) : found.start()]))


def clauses(sentence: str) -> Iterator[Clause]:
    """`sentence` is normalized."""
    for text in filter(None, _CLAUSE_END.split(sentence)):
        lower = text.lower().rstrip()
        found = _DISCLAIMER.search(lower) if _MAY_DISCLAIM.search(lower) else None
        if found and _is_disclaimer(lower, found):
            # `It is 30 days, I'm not sure why` still asserts its first clause.
            before = text[: text.rfind(", ", 0, found.start()) + 1]
            if any(map(str.isdigit, before)):
                yield Clause("claim", before)
            yield Clause("disclaimer", text)
        elif lower.endswith("?") and _INTERROGATIVE.search(lower):
            yield Clause("question", text)
        elif REQUEST.search(lower) or _ASKS_BACK.search(lower):
            yield Clause("request", text)
        else:
            yield Clause("courtesy" if _COURTESY.search(lower) or not any(map(str.isalnum, lower)) else "claim", text)
