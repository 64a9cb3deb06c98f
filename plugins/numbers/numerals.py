"""Numbers in digits, English words and Chinese characters. The text is folded and in lower case."""

import re
import unicodedata
from decimal import Decimal

_SMALL = "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen"
_SMALL += " seventeen eighteen nineteen"
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
_ORDINALS = "first second third fourth fifth sixth seventh eighth ninth tenth eleventh twelfth thirteenth fourteenth"
_ORDINALS += " fifteenth sixteenth seventeenth eighteenth nineteenth twentieth"
_CARDINAL = {word: n for n, word in enumerate(_SMALL.split())} | {w: 10 * n for n, w in enumerate(_TENS.split(), 2)}
_ORDINAL = {word: n for n, word in enumerate(_ORDINALS.split(), 1)} | {"thirtieth": 30}
_SCALE = {"dozen": 12, "hundred": 100, "thousand": 10**3, "million": 10**6, "billion": 10**9, "trillion": 10**12}
_SCALE |= {"k": 10**3, "grand": 10**3, "bn": 10**9}
_PARTS = {"half": 2, "third": 3, "quarter": 4, "fourth": 4, "fifth": 5, "tenth": 10}
_HAN_DIGIT = {c: n for row in ("零一二三四五六七八九", "〇壹贰叁肆伍陆柒捌玖") for n, c in enumerate(row)} | {"两": 2}
_HAN_SCALE = {"十": 10, "拾": 10, "百": 100, "佰": 100, "千": 1000, "仟": 1000, "万": 10**4, "亿": 10**8}

FIRST_WORDS = frozenset((*_CARDINAL, *_ORDINAL, "half", "minus", "negative", "a", "an"))
HAN_NUMERALS = "".join((*_HAN_DIGIT, *_HAN_SCALE))

FRACTIONS = "¼-¾⅐-⅞"

_DIGITS = r"(?:\d{1,3}(?:,\d{3}){1,8}(?!\d)|\d{1,40})(?:\.\d{1,20})?"
_RAISED = str.maketrans("⁰¹²³⁴⁵⁶⁷⁸⁹⁻", "0123456789-")
_SCALES = "(?:dozen|hundred|thousand|grand(?![- ]?(?:total|prix|slam|jur|child|prize))|million|billion|trillion)"
_ONES = "|".join([*_SMALL.split()[1:10], *_ORDINALS.split()[:9]])
_BELOW_100 = rf"(?:(?:{_TENS.replace(' ', '|')})(?:[- ](?:{_ONES})\b)?|{_SMALL.replace(' ', '|')})\b"
_HAN = (
    rf"(?:(?:{_DIGITS} ?[百千万亿]{{1,2}}){{1,3}}(?:{_DIGITS})?"
    rf"|[{HAN_NUMERALS}]{{1,24}}(?:点[零一二三四五六七八九]{{1,6}}(?![十刻]|分(?!钟))[千万亿]{{0,2}})?)"
)
WHOLE = rf"(?:\d{{1,4}}|[{HAN_NUMERALS}]{{1,6}})"
"""A pattern for the small whole numbers of dates and times."""
_NUMBER = re.compile(
    rf"(?P<one_half>一半)|(?P<denominator>{WHOLE})分之(?P<numerator>{_HAN}|{_DIGITS})"
    rf"|(?P<han>{_HAN})"
    rf"|(?:(?P<mantissa>{_DIGITS})(?:e(?=[-+]?\d\d?\b)| ?[x×*] ?10(?=[\^⁰¹²³⁴-⁹⁻]))|(?<![$€£])10(?=[\^⁰¹²³⁴-⁹⁻]))"
    r"\^?(?P<power>[-+⁻]?[\d⁰¹²³⁴-⁹]{1,2})"
    rf"|(?P<units>\d{{1,3}})? ?(?P<fraction>[{FRACTIONS}])"
    r"|(?:(?P<whole>\d{1,3}) {1,2})?(?P<above>\d\d?)/(?P<below>[1-9]\d{0,2})(?![\d/])"
    rf"|(?P<share>one|two|three|a(?= \w+ (?:of a )?{_SCALES}\b))[- ](?P<part>{'|'.join(_PARTS)})s?\b"
    r"|(?P<half>(?:a )?half\b(?:[- ]an?\b)?|半(?=[个年天日月小]))"
    rf"|(?P<words>(?:(?:{_DIGITS}|\.\d{{1,20}})(?:(?:k|bn)\b|(?:st|nd|rd|th)\b)?|{_BELOW_100}|a(?= {_SCALES})"
    rf"|(?:{'|'.join(_ORDINAL)})\b)"
    rf"(?:[- ]{_SCALES}\b(?:(?: and)? {_BELOW_100})?){{0,6}}(?: point(?: {_BELOW_100}){{1,6}})?)"
    rf"(?:[- ]and[- ](?:a|one)[- ](?P<and_a>half|quarter)\b)?"
)
_OF_A_SCALE = re.compile(rf"(?:(?: of)? a)?[- ]({_SCALES})\b")
_PIECE = re.compile(r"[\d,.]+|[a-z]+|\S")


def read_number(text: str, start: int) -> tuple[Decimal, int] | None:
    """The number that begins at `start`, and where it ends."""
    found = _NUMBER.match(text, start)
    if not found:
        return None
    if found["words"]:
        number = _english(found["words"]) + (Decimal(1) / _PARTS[found["and_a"]] if found["and_a"] else 0)
    elif found["han"]:
        number = chinese(found["han"])
    elif found["denominator"]:
        number = chinese(found["numerator"]) / (chinese(found["denominator"]) or 1)
    elif found["power"]:
        number = _english(found["mantissa"] or "1").scaleb(int(found["power"].translate(_RAISED)))
    elif found["fraction"]:
        above, below = unicodedata.normalize("NFKD", found["fraction"]).split("⁄")
        number = int(found["units"] or 0) + Decimal(above) / int(below)
    elif found["above"]:
        number = int(found["whole"] or 0) + Decimal(found["above"]) / int(found["below"])
    elif found["share"]:
        number = Decimal(_CARDINAL.get(found["share"], 1)) / _PARTS[found["part"]]
    else:
        number = Decimal("0.5")
    if number != int(number) and (scale := _OF_A_SCALE.match(text, found.end())):  # half a million
        return number * _SCALE[scale[1]], scale.end()
    return number, found.end()


def _english(text: str) -> Decimal:
    if text.isdecimal():
        return Decimal(text)
    text, _, decimals = text.partition(" point ")
    total = current = Decimal(0)
    for piece in _PIECE.findall(text):
        if (scale := _SCALE.get(piece, 0)) >= 1000:
            total, current = _scaled(total, current, scale), Decimal(0)
        elif scale:
            current = (current or Decimal(1)) * scale
        elif piece[-1].isdecimal():
            current += Decimal(piece.replace(",", ""))
        else:
            current += _CARDINAL.get(piece) or _ORDINAL.get(piece, 0)
    digits = "".join(str(_english(word)) for word in re.findall(_BELOW_100, decimals))
    return total + current + (Decimal(f"0.{digits}") if digits else 0)


def _scaled(total: Decimal, group: Decimal, scale: int) -> Decimal:
    """A smaller scale adds its group, as in `a million two thousand`. A larger one multiplies: `三万亿`."""
    return (total + group) * scale if 0 < total < scale else total + (group or 1) * scale


def chinese(text: str) -> Decimal:
    """`一千零五`, `二〇二四`, `3萬5千`, the spoken `兩萬五`, or plain digits."""
    if all(character in _HAN_DIGIT or character == "点" for character in text):
        return Decimal("".join(str(_HAN_DIGIT.get(character, ".")) for character in text))
    whole, point, decimals = text.partition("点")
    if point:
        digits = decimals.rstrip("千万亿")
        return (chinese(whole) + chinese(f"零点{digits}")) * chinese(decimals.removeprefix(digits) or "一")
    total = section = digit = Decimal(0)
    scale = 10
    for piece in _PIECE.findall(text):
        if piece not in _HAN_SCALE:
            digit = Decimal(_HAN_DIGIT.get(piece, piece.replace(",", "")))
            scale = scale if 0 < digit < 10 else 10
        elif (scale := _HAN_SCALE[piece]) >= 10**4:
            total, section, digit = _scaled(total, section + digit, scale), Decimal(0), Decimal(0)
        else:
            section, digit = section + (digit or 1) * scale, Decimal(0)
    return total + section + digit * (scale // 10)
