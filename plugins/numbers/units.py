"""Units and currencies, by every common spelling."""

import re
from decimal import Decimal

from lladar_core.services.numbers import Unit

# Name, bases, size in the base, spellings. Only exact conversions are here: a month is not thirty days.
_TABLE = """
ms         second    0.001     ms millisecond 毫秒
seconds    second    1         second sec s 秒 秒钟
minutes    second    60        minute min 分钟 分
hours      second    3600      hour hr h 小时 个小时 钟头 个钟头
days       second    86400     day workday 天 日 工作日 工作天 个工作日 个工作天 日历天 个日历天
weeks      second    604800    week wk workweek 周 星期 个星期 礼拜 个礼拜
months     month     1         month mo 个月
years      month     12        year yr 年 岁 周岁 周年
decades    month     120       decade
centuries  month     1200      century centuries 世纪
mm         metre     0.001     mm millimeter millimetre 毫米 公厘
cm         metre     0.01      cm centimeter centimetre 公分 厘米
m          metre     1         m meter metre 公尺 米
km         metre     1000      km kilometer kilometre 公里
inches     metre     0.0254    inch inches 英寸
feet       metre     0.3048    ft foot feet 英尺
yards      metre     0.9144    yard yd
miles      metre     1609.344  mile mi 英里
km/h       speed     1         km/h kph kmh kilometers_per_hour kilometres_per_hour
mph        speed     1.609344  mph miles_per_hour
mg         gram      0.001     mg milligram 毫克
g          gram      1         g gram 公克 克
kg         gram      1000      kg kilogram kilo 公斤
tonnes     gram      1000000   tonne ton 公吨 吨
ounces     pound     0.0625    oz ounce
lb         pound     1         lb 磅
pounds     pound,GBP 1         pound
ml         litre     0.001     ml milliliter millilitre 毫升
litres     litre     1         l liter litre 公升
gallons    gallon    1         gallon gal
W          watt      1         w watt 瓦
kW         watt      1000      kw kilowatt 千瓦
KB         KB        1         kb kib kilobyte
MB         MB        1         mb mib megabyte
GB         GB        1         gb gib gigabyte
TB         TB        1         tb tib terabyte
°C         celsius   1         °c celsius degrees_celsius degrees_c
°F         fahrenheit 1        °f fahrenheit degrees_fahrenheit degrees_f
degrees    celsius,fahrenheit 1 ° degree 度
%          ratio     0.01      % percent per_cent pct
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
_MEASURES = {"second": "time", "month": "time", "metre": "length", "gram": "mass", "pound": "mass"}


def _unit(name: str, bases: list[str], size: str) -> Unit:
    measure = "money" if re.fullmatch("[A-Z]{3}", bases[-1]) else _MEASURES.get(bases[0], bases[0])
    return Unit(name, measure, frozenset(bases), Decimal(size))


UNITS = {
    spelling.replace("_", " "): _unit(name, bases.split(","), size)
    for name, bases, size, *spellings in map(str.split, _TABLE.strip().splitlines())
    for spelling in spellings
}
CURRENCY_PREFIXES = (
    *("$", "€", "£", "¥", "₹", "usd$", "us$", "nt$", "c$", "ca$", "au$", "hk$", "usd", "twd", "ntd", "cad", "aud"),
    *("hkd", "sgd", "eur", "gbp", "jpy", "cny", "rmb", "inr", "chf", "新台币", "台币", "人民币", "美金", "港币"),
)


def _any_of(spellings: list[str] | tuple[str, ...]) -> str:
    return "|".join(map(re.escape, sorted(spellings, key=len, reverse=True)))


PREFIX = re.compile(rf"({_any_of(CURRENCY_PREFIXES)}) ?")
SUFFIX = re.compile(
    r"[ \-]?(?P<half>个半)?(?:(?P<basis>business|working|work|calendar)[ \-]?"
    r"|(?:consecutive|full|continuous|additional|extra|total|paid|unpaid|sick|vacation|more|square) )?"
    rf"(?P<unit>{_any_of(list(UNITS))}|(?<=个半)月)(?:(?<=[a-z]{{2}})s)?(?:(?<![a-z])|(?![a-z]))"
    r"(?P<and_a_half>(?<=[年天])半| and a half\b)?"
)
PERIOD = re.compile(
    r"(?: ?/ ?| (?:per|a|an|each|every) )(hour|day|week|month|year)\b| (hour|dai|week|month|year|annual)ly\b"
)
