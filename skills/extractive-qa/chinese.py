"""Turns a Chinese sentence that states a quantity into a question. The question word takes the quantity's place."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import replace

from lladar_core.services.numbers import Amount, Code, Date, Mention, Numbers

from .drafts import Draft
from .pages import Sentence
from .quantities import Quantity

_ORDINAL = re.compile("(?:[第每同任唯統统A-Za-z./之]|第 )$")
_COUNTER = re.compile("[個个]基[數数]|[人名件位本冊册張张台頁页]|[個个](?=[\u4e00-\u9fff])")
_JOINT = re.compile(r" ?[至到~～–-] ?|以上")
_FIGURE = r"[\d〇零一二兩两三四五六七八九十百千萬万億亿點点,.．半 ]+"
_ASKING = {
    "date": "哪一天",
    "month": "哪年哪月",
    "year": "哪一年",
    "hours": "幾點到幾點",
    "time": "幾點",
    "money": "多少錢",
    "percent": "百分之多少",
    "fraction": "多少比例",
}
DEPENDENT = re.compile(
    rf"前[一二三四五]?[項项條条款述]|上述|上[開开]|[左下]列|如[下左]|第 ?{_FIGURE}[項项款條条]|本[章條条項项款]"
    "|(?<![應应])[該该]|此"
    "|[這这][些個个種种]|[同次翌]年|[有相][關关]之?[規规]定|修正.*施行"
    "|^(?:但|其|惟|另|並|并|且|而|否[則则]|因此|所以|同[時时]|它|他|她|[屆届]期|之[後后]|[隨随][後后])"
)
_CONDITION = re.compile(
    r"(?:者|[^小][時时]|的|的[話话]|[後后]|部分|外)$|未[逾滿满達达]\w{1,6}$|^(?:如|若|倘|凡|[當当](?![日天月年])|除)"
)
_OWN_CASE = re.compile("[^，]{7,}者，")
_PREDICATE = re.compile("[應应得須须需可處处為为是有於于]|[給给發发]|最[多少長长高低]|至少|收取")
_CONSEQUENCE = re.compile("，.{0,4}?[應应得可才就則则即]")
_RANGE = re.compile(rf"(?:以上)? ?(?! ){_FIGURE}|[至到]|未[滿满]|定期")
_LIST_WORDS = re.compile(
    r"，?(?:[應应]?[依按]照?|得在)?[左下]列(?:各款之?)?(?:[規规]定|標準|标准)(?:範圍內)?|，?(?:[規规]定)?如[下左]"
)
_ASIDE = re.compile(r"[（(][^（()）]*[)）]|\[\d+\]")
_CLAUSE = re.compile(r"(?:[^，；,]|(?<=\d),(?=\d))+")
_PARTY = (
    "(?:[雇僱]主|[勞劳員员童女]工|受[僱雇]者|[會会][員员]|[學学]生|[顧顾][客]|[訪访]客|用[戶户]|[讀读]者|[業业]者|主管"
    r"|\w{0,4}(?:[險险請请租]人|[單单]位|機[關構]|机[关构]|公司|部[門门]))"
)
_DETAILS = tuple(
    (kind, re.compile(pattern), asking)
    for kind, pattern, asking in (
        ("who", rf"(?P<a>.{{4,}}?)，?[應应]?由(?P<answer>{_PARTY})(?P<b>(?![擬拟訂订定會会])\w{{2,4}}?)之?", "由誰"),
        (
            "who",
            rf"(?P<a>.{{4,}}[應应得可須须]以?)向(?P<answer>[\w、]{{0,20}}?{_PARTY})(?P<b>(?:申[請请訴诉]|提出"
            rf"|[請请]求|[辦办]理).*)",
            "向誰",
        ),
        ("what", r"(?P<a>.{4,}?)，?自(?P<answer>\w{3,20})(?P<b>起算|起生效)", "從什麼時候"),
        ("what", r"(?P<a>.{4,}?)，?分[為为](?P<answer>[\w、]+[及和與与]\w+)(?P<b>)", "分為哪幾種"),
        (
            "what",
            r"(?P<a>.{4,}?(?:[應应須须]|需要))(?P<b>)(?:[檢检][附具]|出示"
            r"|[攜携][帶带])(?P<answer>[\w、]{3,20}(?:[證证]明?|文件|[書书]))",
            "帶什麼文件",
        ),
    )
)
_RULE = re.compile(
    "(?P<subject>.{2,}?)(?P<modal>不得|不可以?|不能|禁止|不(?=[給给發发收]|[計计][入算])|[應应](?![徵征])|必[須须]"
    "|(?<![取所獲获])得|可以)"
    "(?P<action>[^，]{3,})(?:，[並并].*)?"
)
_ANSWERS = {
    **dict.fromkeys(("不得", "不可以", "不可", "不能", "禁止"), ("可以", "不可以")),
    **dict.fromkeys(("應", "应", "必須", "必须"), ("需要", "需要")),
    **dict.fromkeys(("得", "可以"), ("可以", "可以")),
    "不": ("會", "不會"),
}
_KANA = re.compile("[ぁ-ヿ]")
_MAX_CHARACTERS = 64
_SPOKEN = (
    (r"^(.*?)[滿满]?一定\w\w者(?:[給给]予)?(\w+)：(\w+)者[，是]*", r"\1\3者，\2"),
    (r"^[^：]+者[請请](\w+：)", r"\1"),
    (r"^\w*?(\w\w)：(?=.*\1)", ""),
    (r"，(每)[^，幾]*[^，幾者](?=，\1)", ""),
    (r"，[應应][^，幾多]+，(?:[並并](?=自)|(?=[給给]予))", "，應"),
    ("，應(?=[給给]予)", "，"),
    (r"[違违]反\w{2,10}?[規规]定，?(?=[^，]{6,}.*者，)", ""),
    (r"(?<=者，).*按.*[之的](\w{2,4}?)(?:金[額额])?，?[處处]以?幾倍[罰罚][鍰款](?:外，.*)?$", r"會被罰幾倍的\1"),
    (r"((?:幾|多少)[^，]*(?:，[^，]+)?)，[並并](?!不?[得能]?少).*", r"\1"),
    (
        r"^([^，]{2,12}?)，?[以按](?:[^，]*起)?([^，]+?)之?(百分之多少)(?:[計计]算|(?:按月)?[發发][給给])$",
        r"\1是\2的\3",
    ),
    (r"(?<![僱雇作患用記记讀读業业])(?<!消[費费])者，", "的話，"),
    ("者是(?=幾|多)", "的話，是"),
    ("(?:(?<=[^給给]假)|(?<=假每年))(?=幾天$)", "有"),
    (r"(者)?[給给]予(\w{1,4}假)有?(幾天|幾星期)$", r"可以請\3\2"),
    ("[處处](多少錢|幾倍)[罰罚][鍰款]$", r"會被罰\1"),
    (r"自(?=[^，]{2,20}起)(?!行|願|己)", "從"),
    ("(?<!得)逾(?!期)", "超過"),
    (r"因(幾\w{1,2})[間间]不行使而消[滅灭]", r"\1內有效"),
    ("最長不得逾", "最長"),
    ("始得", "才能"),
    ("不得超[過过](?=幾|多)|不得逾(?=幾|多)", "最多"),
    ("不得少[於于](?=幾|多)", "至少要"),
    ("不得", "不能"),
    ("(?<![取所獲获使懂值覺觉記记])得(?![以到知分])", "可以"),
    ("(?<![因相適适供反回對对效])[應应][於于]", "要在"),
    ("(?<![因相適适供反回對对效])[應应](?![該该用徵征聘變变當当繳缴負负])", "要"),
    ("(?<![分總总加])之(?![一二三前後后內内間间外上下日，]|$)", "的"),
    ("(?<![由對对屬属低高少多優优用利關关等僱雇])於", "在"),
    ("[為为](?=幾|多)", "是"),
    ("之$", ""),
    ("：", "，"),
    ("(?<=，)其(?![他中餘余])", ""),
)
"""Legal wording, and what people say instead. The first few leave out what the question does not need."""


def quantities(text: str, numbers: Numbers) -> list[Quantity]:
    """A range is one quantity."""
    found: list[Quantity] = []
    for quantity in filter(None, (_quantity(text, mention) for mention in numbers.find(text))):
        joint = _JOINT.fullmatch(text, found[-1].end, quantity.start) if found else None
        if joint and (joint[0] != "以上" or text.startswith("以下", quantity.end)):
            first, end = found.pop(), quantity.end + 2 * (joint[0] == "以上")
            kind, asking = ("hours", _ASKING["hours"]) if quantity.kind == "time" else (quantity.kind, quantity.asking)
            quantity = Quantity(kind, text[first.start : end], first.start, end, asking)
        elif found and text[found[-1].end : quantity.start] == "又":
            start = found.pop().start
            quantity = replace(quantity, start=start, text=text[start : quantity.end])
        found.append(quantity)
    return [quantity for quantity in found if quantity.kind != "number"]


def _quantity(text: str, mention: Mention) -> Quantity | None:
    value, start, end = mention
    is_bare = isinstance(value, Amount) and not value.unit
    if counter := is_bare and _COUNTER.match(text, end + text.startswith(" ", end)):
        end = counter.end()
    if era := re.search("(?:中[華华])?民[國国] ?$", text[max(0, start - 5) : start]):
        start -= len(era[0])
    written, before = text[start:end], text[max(0, start - 3) : start]
    # Here 一 is the article, "at once", or the day or year next to another.
    is_article = re.fullmatch("一[個个次名位件人本張张台]", written) or (
        written[0] == "一" and re.search("[前次上下後后]$", before)
    )
    if is_article or _ORDINAL.search(before.replace("之", "")) or re.match("[半度級级代]", text[end : end + 1]):
        return None
    unit = re.sub(f"^.*(?<![個个]){_FIGURE}", "", written)
    if isinstance(value, Date):
        kind = "date" if value.day else "month" if value.year else ""
    elif isinstance(value, Code):
        kind = "time" * (value.kind == "time")
    elif era or (value.is_year and unit == "年"):
        kind = "year"
    elif value.unit and value.unit.measure in ("ratio", "money"):
        kind = "money" if value.unit.measure == "money" else "percent"
    else:
        kind = "fraction" if "分之" in written else "amount" if value.unit or counter else "number"
    asking = _ASKING.get(kind) or "幾" + re.sub("(?<!作)日$", "天", unit)
    if unit == "日" and before.rstrip().endswith(("每月", "次月", "當月", "当月")):
        asking = "幾號"
    elif kind == "amount" and len(re.findall("[年月]", written)) > 1:
        asking = "多久"
    return Quantity(kind, written, start, end, asking) if kind else None


def ask(sentence: Sentence) -> Iterator[Draft]:
    """A question for each clause that states a quantity, with the clauses that lead up to it."""
    text = _ASIDE.sub("", sentence.text).rstrip("。！；")
    lead = _LIST_WORDS.sub("", _ASIDE.sub("", sentence.lead)) if sentence.lead.endswith(("：", ":")) else ""
    if (lead and sentence.earlier) or text.endswith("：") or _KANA.search(text):
        return
    # What follows a semicolon stands alone only if it spells out a case of its own.
    first, *others = text.split("；")
    if not lead and not quantities(text, sentence.page.numbers):
        yield from _ask_rule(first, sentence)
    cases = [] if DEPENDENT.search(first) else list(filter(_OWN_CASE.match, others))
    for part in (first, *cases):
        for clause in _CLAUSE.finditer(part):
            if asked := _ask_clause(clause, lead, sentence.page.numbers):
                question, answer = asked
                quality = 0.95 - len(question) / 150 - 0.1 * bool(sentence.earlier or part is not first)
                doubtful = _lacks_subject(question, sentence) or "幾個以上" in question
                yield sentence.draft("statement", f"{_spoken(question)}？", answer, quality, doubtful=doubtful)


def _lacks_subject(question: str, sentence: Sentence) -> bool:
    """Chinese leaves out a subject that the sentence before has given."""
    return bool(
        re.match("未(?![滿满])|逾期", question) or (sentence.earlier and re.match("委[員员][會会]|每次", question))
    )


def _ask_rule(text: str, sentence: Sentence) -> Iterator[Draft]:
    """Who, to whom, from when or of which kinds; or else whether it is allowed or required."""
    if DEPENDENT.search(text) or _lacks_subject(text, sentence) or len(text) > 50 or text.count("，") > 2:
        return
    for kind, pattern, asking in _DETAILS:
        if found := pattern.fullmatch(text):
            yield sentence.draft(kind, _spoken(found["a"] + asking + found["b"]) + "？", found["answer"], 0.85)
            return
    rule = _RULE.fullmatch(text)
    if not rule or sentence.following.startswith("但") or re.search("[應应得不但除]", rule["subject"] + rule["action"]):
        return
    asking, answer = _ANSWERS[rule["modal"]]
    # There is more to say yes to than the balance has room for, so only the plainest is taken.
    if answer.startswith("不") or (re.match(_PARTY, text) and len(text) <= 36):
        question = _spoken(rule["subject"] + asking + rule["action"].removesuffix("之"))
        yield sentence.draft("rule", f"{question}嗎？", answer, 0.85)


def _spoken(question: str) -> str:
    for pattern, replacement in _SPOKEN:
        question = re.sub(pattern, replacement, question)
    return question


def _ask_clause(clause: re.Match[str], lead: str, numbers: Numbers) -> tuple[str, str] | None:
    """The question and its answer."""
    quantity = _last_quantity(clause[0], numbers)
    if quantity is None:
        return None
    before = lead + clause.string[: clause.start() + quantity.start].rstrip()
    after, rest = clause[0][quantity.end :].lstrip(), clause.string[clause.end() :]
    is_date = quantity.kind in ("date", "month", "year")
    # "三十日內" or "自某日起" means nothing without what follows.
    is_adverbial = (is_date and quantity.start < 3) or re.match("[按以]|.*[應应得須须][於于在]", clause[0])
    runs_on = re.search("[內内前起]$", after) or (not after and is_adverbial) or re.match("，[始方才][得可能]", rest)
    is_condition = _CONDITION.search(clause[0]) and (lead or rest)
    if is_condition or (rest and not runs_on and not _is_assertion(clause[0], quantity, rest)):
        # A condition's figure is asked for only if the sentence has no other.
        if lead or len(quantities(clause.string, numbers)) > 1:
            return None
        after += rest
    elif runs_on:
        after += rest
    if not after:
        before = re.sub("[：:，]$", "是", before)
    question = before + quantity.asking + after
    shortest = 3 if re.search("[是為为]", question) else 4
    if DEPENDENT.search(question) or (is_date and re.search("[之的]", after)):
        return None
    return (question, quantity.text) if shortest <= len(before + after) <= _MAX_CHARACTERS else None


def _is_assertion(clause: str, quantity: Quantity, rest: str) -> bool:
    """Whether a clause in mid-sentence says something, instead of setting a condition for the next."""
    if rest.endswith(("者", "的")) or re.match("，[^，]*以上者，", rest):
        return False
    if re.match("，[^，]*者，", rest) and re.search("[達达滿满逾]$", clause[: quantity.start]):
        return False
    if quantity.kind in ("date", "month", "year", "percent") or _PREDICATE.search(clause[: quantity.end + 1]):
        return True
    return quantity.end == len(clause) and not _CONSEQUENCE.match(rest)


def _last_quantity(clause: str, numbers: Numbers) -> Quantity | None:
    """None if it is one end of a range, or one of a list."""
    *others, last = [None, *quantities(clause, numbers)]
    if last is None or _RANGE.match(clause, last.end):
        return None
    if others[-1] and re.fullmatch(
        "以上(?:未[滿满])?|不[滿满]|[至到或、及和]|", clause[others[-1].end : last.start].strip()
    ):
        return None
    return last
