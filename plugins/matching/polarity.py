"""Whether a text says yes or no."""

import re

_YES = (
    r"yes|yeah|yep|yup|correct|true|absolutely|definitely|indeed|that's (?:right|correct)|afraid so"
    r"|[是对会有能要][的喔哦啊呀]?|(?:当然|完全)?可以[的喔哦啊呀]?|需要|正确|没错|合法|算"
)
_NO = (
    r"no|nope|false|incorrect|never|(?:absolutely|definitely|certainly|of course|afraid|unfortunately|sadly),? not"
    r"|no need|please don't|not (?:at all|quite|really|exactly|yet|any ?more)"
    r"|否|不(?:是|对|可以?|能|行|会|需要|用|得|必|算|正确|合法)?[的喔哦]?"
    r"|没有|错误?|违法|没办法[的喔哦]?"
)
_PRONOUN = r"(?:it|you|they|there|we|he|she|that)"
_AUXILIARY = r"(?:can|do|does|did|is|are|will|may|should)"
_OUTRIGHT = re.compile(
    r"\W{0,3}(?:(?:the )?(?:short )?answer(?: is|:)|a:|答案[是为]?:?|[a-z]+ly,|(?:good|great|bad) news|i'm)?"
    rf"\W{{0,3}}(?:(?P<yes>{_YES})|{_NO})(?: ?[,!:;\"\n(]| ?[.-](?! ?\d)|\s?$| (?=(?:{_PRONOUN}|the)\b))"
)
_SHORT_ANSWER = re.compile(
    rf"{_PRONOUN}(?: (?:sure|\w+ly))? (?:(?P<yes>{_AUXILIARY})|{_AUXILIARY}(?:n?'t| ?not)|won't)(?:[.!,]|$)"
    r"|not (?!only|just|a problem|to worry|sure|a bad)|(?P<provided>only (?:if|when|with))\b"
)
ASSENT = re.compile(r"(?:sure|certainly|of course|(?:totally|perfectly|that's) (?:fine|ok|okay)|没问题)\b", re.I)
"""A yes, unless it is only a greeting."""
_WITHIN = re.compile(
    r"\b(?P<yes>[Yy]es\b|(?<!not )(?<!n't )[Tt]rue(?=\"?(?:[.,]|$)))|\b(?:no|[Ff]alse)(?=\"?(?:[.,!;)]|$))(?!\. ?\d)"
    r"|(?<=[a-z,:] )No\b(?!\. ?\d)"
    rf"|(?:答案[是为]|[:,])[ :\"]{{0,3}}(?=[^\x00-\x7f])(?:(?P<agreed>{_YES})|{_NO})\"?(?:[.,!]|$)",
    re.MULTILINE,
)


def opening_polarity(text: str) -> bool | None:
    """True or False for a text that opens with a yes or a no."""
    found = _OUTRIGHT.match(text.lower())
    return bool(found["yes"]) if found else None


def outright_polarity(sentence: str) -> bool | None:
    """Also for `She can.`, and `Not on that plan.`"""
    short = _SHORT_ANSWER.match(sentence.lower())
    return bool(short["yes"] or short["provided"]) if short else opening_polarity(sentence)


def polarity_within(text: str) -> bool | None:
    """The one yes or no that a text has anywhere: `From the handbook, that is a no.`"""
    said = {bool(found["yes"] or found["agreed"]) for found in _WITHIN.finditer(text)}
    return said.pop() if len(said) == 1 else None
