"""Units and currencies, by every common spelling.

A units library would have to be asked about the word after every number, and pint takes half a second to load.
"""

import re
from collections.abc import Iterable, Iterator
from decimal import Decimal

from lladar_core.services.numbers import Unit

# Name, bases, size in the base, spellings. Only exact conversions are here: a month is not thirty days.
_TABLE = """
seconds    second    1         second sec s 秒 秒钟
ms         second    0.001     毫秒
minutes    second    60        minute min 分钟 分
hours      second    3600      hour hr h 小时 个小时 钟头 个钟头
days       second    86400     day workday 天 日 工作日 工作天 个工作日 个工作天 日历天 个日历天
weeks      second    604800    week wk workweek 周 星期 个星期 礼拜 个礼拜
fortnights second    1209600   fortnight
months     month     1         month mo 个月
years      month     12        year yr 年 学年 岁 周岁 周年
decades    month     120       decade
centuries  month     1200      century centuries 世纪
mm         metre     0.001     毫米 公厘
cm         metre     0.01      公分 厘米
m          metre     1         公尺 米
km         metre     1000      公里
inches     metre     0.0254    inch inches 英寸
feet       metre     0.3048    ft foot feet 英尺
yards      metre     0.9144    yard yd
miles      metre     1609.344  mile mi 英里
km/h       speed     1         km/h kph kmh kilometers_per_hour kilometres_per_hour
mph        speed     1.609344  mph miles_per_hour
µg         gram      0.000001  mcg 微克
mg         gram      0.001     毫克
g          gram      1         公克 克
kg         gram      1000      kilo 公斤
tonnes     gram      1000000   tonne ton 公吨 吨
ounces     pound     0.0625    oz ounce
lb         pound     1         lb 磅
pounds     pound,GBP 1         pound
mL         litre     0.001     毫升
L          litre     1         公升
gallons    gallon    1         gallon gal
W          watt      1         瓦
kW         watt      1000      千瓦
°C         celsius   1         °c celsius degrees_celsius degrees_c
°F         fahrenheit 1        °f fahrenheit degrees_fahrenheit degrees_f
degrees    celsius,fahrenheit 1 ° degree 度
%          ratio     0.01      % percent per_cent pct percentage_point
bp         ratio     0.0001    bp bps basis_point 个基点
成         ratio     0.1       成
times      count     1         time 次 倍
BC         BC        1         bc bce b.c.
dollars    USD,TWD,CAD,AUD,HKD,SGD 1 $ dollar buck
cents      USD,EUR,CAD,AUD 0.01 cent ¢
元         TWD,CNY,HKD 1       元 块 圆
¥          JPY,CNY   1         ¥
USD        USD       1         usd us$ usd$ us_dollar u.s._dollar 美元 美金
TWD        TWD       1         twd ntd nt$ nt_dollar new_taiwan_dollar 新台币 台币
CAD        CAD       1         cad c$ ca$ canadian_dollar 加币
AUD        AUD       1         aud au$ australian_dollar 澳币
HKD        HKD       1         hkd hk$ hong_kong_dollar 港币 港元
SGD        SGD       1         sgd singapore_dollar
EUR        EUR       1         eur € euro 欧元
GBP        GBP       1         gbp £ 英镑
JPY        JPY       1         jpy yen 日圆 日元 日币
CNY        CNY       1         cny rmb yuan 人民币
INR        INR       1         inr ₹ rupee
CHF        CHF       1         chf franc
"""
# Base, size in the base, prefixes (- for none), symbols, names. The first to claim a lower-case spelling keeps it.
_METRIC = """
second    1 nµm    s         second
metre     1 -nµmck m         metre meter
gram      1 -nµmk  g         gram
litre     1 -µmcd  L         litre liter
watt      1 -kMGTm W         watt
watt-hour 1 -kMGT  Wh        watt-hour watt_hour
volt      1 -km    V         volt
ampere    1 -m     A         amp ampere
amp-hour  1 -m     Ah        amp-hour
hertz     1 -kMG   Hz        hertz
joule     1 -kM    J         joule
calorie   1 -k     cal       calorie
pascal    1 -hkM   Pa        pascal
torque    1 -      Nm        newton-metre newton-meter
data      8 -kMGT  B,iB      byte
data      1 -kMG   b,bit     bit
bandwidth 1 -kMG   bps,b/s,bit/s bits_per_second
bandwidth 8 -kMG   B/s,Bps,B_per_second bytes_per_second
"""
_PREFIXES = {"-": ("", 0), "n": ("nano", -9), "µ": ("micro", -6), "m": ("milli", -3), "c": ("centi", -2)}
_PREFIXES |= {"d": ("deci", -1), "h": ("hecto", 2), "k": ("kilo", 3), "M": ("mega", 6), "G": ("giga", 9)}
_PREFIXES |= {"T": ("tera", 12)}
# After a number, these are more often a word, a label or a scale.
_NOT_SYMBOLS = ("A", "B", "b", "J", "iB", "Ah", "Pa", "us")
_MEASURES = {"second": "time", "month": "time", "metre": "length", "gram": "mass", "pound": "mass"}


def _unit(name: str, bases: list[str], size: Decimal) -> Unit:
    measure = "money" if re.fullmatch("[A-Z]{3}", bases[-1]) else _MEASURES.get(bases[0], bases[0])
    return Unit(name, measure, frozenset(bases), size)


def _spellings() -> Iterator[tuple[str, Unit]]:
    for name, bases, size, *spellings in map(str.split, _TABLE.strip().splitlines()):
        yield from ((spelling, _unit(name, bases.split(","), Decimal(size))) for spelling in spellings)
    for base, size, prefixes, written, *names in map(str.split, _METRIC.strip().splitlines()):
        for prefix in prefixes:
            symbols, (word, power) = [prefix.strip("-") + symbol for symbol in written.split(",")], _PREFIXES[prefix]
            unit = _unit(symbols[0], [base], Decimal(size).scaleb(power))
            spellings = [*symbols, *(symbol.replace("µ", "u") for symbol in symbols), *(word + name for name in names)]
            yield from ((spelling, unit) for spelling in spellings if spelling not in _NOT_SYMBOLS)


UNITS: dict[str, Unit] = {}
"""By lower-case spelling, and by exact symbol too, since `mW` is not `MW`."""
for _spelling, _named in _spellings():
    UNITS.setdefault(_spelling.replace("_", " "), _named)
    UNITS.setdefault(_spelling.replace("_", " ").lower(), _named)

_CURRENCY_PREFIXES = (
    *("$", "€", "£", "¥", "₹", "usd$", "us$", "nt$", "c$", "ca$", "au$", "hk$", "usd", "twd", "ntd", "cad", "aud"),
    *("hkd", "sgd", "eur", "gbp", "jpy", "cny", "rmb", "inr", "chf", "新台币", "台币", "人民币", "美金", "港币"),
)


def _any_of(spellings: Iterable[str]) -> str:
    return "|".join(map(re.escape, sorted(spellings, key=len, reverse=True)))


PREFIX = re.compile(rf"({_any_of(_CURRENCY_PREFIXES)}) ?")
SUFFIX = re.compile(
    r"[ \-]?(?P<half>个半)?(?:(?P<basis>business|working|work|calendar)[ \-]?|(?:full|more|square) "
    r"|(?<!\d{4} )(?!and |for |the |few |two |ten )[a-z]{3,12} (?=(?:hour|day|week|month|year)s\b))??"
    rf"(?P<unit>{_any_of({spelling.lower() for spelling in UNITS})}|(?<=个半)月)(?:(?<=[a-z]{{2}})s)?"
    r"(?:(?<![a-z])|(?![a-z]))(?P<and_a_half>(?<=[年天])半| and a half\b)?"
)
PERIOD = re.compile(
    r"(?: ?/ ?| (?:per|a|an|each|every) )(hour|day|week|month|year)\b| (hour|dai|week|month|year|annual)ly\b"
)
