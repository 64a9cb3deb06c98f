"""Finds the names in a claim, and what a claim changes in a sentence that it copies."""

import re
from collections.abc import Collection, Iterator
from difflib import SequenceMatcher
from itertools import permutations

from .claims import Claim
from .material import Statement
from .words import NOT, TOKEN, is_han, term

_LABEL = re.compile(r"^\W*\*\*[^*]{1,80}\*\*\s*[:：–-]|^\W*\*\*[^*]{1,80}:\*\*|^[\w /&-]{1,50}: ")
_NAME = re.compile(
    r"(?![AP]M\b)(?<=[\w,)\"”*] )[\"“'‘(*_]{0,3}(?P<inner>(?:[A-ZÀ-Þ][\w’'-]*\w ?)+)"
    r"|^(?P<opening>(?:[A-ZÀ-Þ][\w’'-]*\w ){2,})|[《〈](?P<title>[^《》〈〉]{2,30})[》〉]"
)
_HAN_NAME_ENDS = re.compile("[部局署處处市縣县區区路]|公司|銀行|银行|大學|大学|醫院|医院|中心|先生|小姐|女士|經理|经理")
_BEFORE_A_VERB = re.compile(r"\W{0,2} (?:is|was|has|had|will|can|must|\w+ed|(?!this|his|its)\w{2,}[^s\W]s)\b")
_SURNAMES = "王李張张陳陈林黃黄吳吴劉刘楊杨蔡鄭郑謝谢郭洪邱曾廖賴徐周葉蘇莊呂江何蕭羅趙赵孫孙朱胡"
_ALTERNATIVES = """before after, more less, more fewer, least most, minimum maximum, increase decrease, higher lower,
above below, over under, include exclude, allowed prohibited, allowed forbidden, required optional, mandatory optional,
open closed, paid unpaid, eligible ineligible, first last, earlier later, daily weekly monthly quarterly yearly,
daily weekly monthly quarterly annually, 前 後, 上 下, 多 少, 高 低"""
_OPPOSED = {pair for group in _ALTERNATIVES.split(",") for pair in permutations(map(term, group.split()), 2)}


def unknown_names(claim: Claim, known: Collection[str], text: str) -> Iterator[str]:
    """`known` has the terms of `text`, which is all that the claim may rest on."""
    for found in _NAME.finditer(_LABEL.sub("", claim.plain).strip()):
        name = found[found.lastgroup or 0].strip()
        # A sentence's first word has a capital anyway.
        words = TOKEN.findall(name)[1 if found["opening"] else 0 :]
        if not (name in text if found["title"] else _is_known(words, known, text)):
            yield name


def _is_known(words: list[str], known: Collection[str], text: str) -> bool:
    """The text has each of its words, spells out its abbreviations, or has its initials."""
    capitalized = [word for word in words if word[0].isupper()]
    if all(not term(word) or term(word) in known or _is_short_for(word, text) for word in capitalized):
        return True
    initials = "".join(word[0] for word in capitalized)
    return len(initials) > 1 and re.search(rf"\b{re.escape(initials)}s?\b", text.replace(".", "")) is not None


def _is_short_for(word: str, text: str) -> bool:
    letters = word.removesuffix("s")
    if not (letters.isupper() and len(letters) <= 6):
        return False
    spelt = r"(?:\w{0,20}[ .-]{1,2}(?:(?:of|and|for|the) )?)".join(letters)
    return re.search(rf"\b{spelt}", text, re.I if len(letters) > 2 else 0) is not None


def change(claim: Claim, original: Statement) -> str | None:
    """The name that it puts in another's place; or an empty text, where it says the opposite."""
    ours, theirs = ([token for token in TOKEN.findall(text) if term(token)] for text in (claim.plain, original.text))
    steps = SequenceMatcher(None, claim.terms, original.terms, autojunk=False).get_opcodes()
    denials, adjoining = 0, False
    for index, (tag, start, end, begin, stop) in enumerate(steps):
        if tag == "equal":
            continue
        first, last = index == 0, index == len(steps) - 1
        if first:
            begin = max(begin, stop - max(end - start, 1))
        elif last:
            stop = min(stop, begin + end - start)
        new, old = claim.terms[start:end], list(original.terms[begin:stop])
        denials += new.count(NOT) + old.count(NOT)
        adjoining |= not last and NOT in new[-1:] + old[-1:] and len(new + old) <= 2
        if len(new) == len(old) == 1 and (new[0], old[0]) in _OPPOSED and NOT not in (*claim.terms, *original.terms):
            return ""
        is_swap = 0 < len(new) <= 3 and 0 < len(old) <= 3 and set(new).isdisjoint(original.terms)
        if is_swap and set(old).isdisjoint(claim.terms) and _are_names(ours, start, end, theirs[begin:stop], claim):
            return ("" if is_han(ours[start]) else " ").join(ours[start:end])
    differs = (NOT in claim.terms) != (NOT in original.terms) or claim.terms.count(NOT) + original.terms.count(NOT) > 1
    return "" if adjoining and denials == 1 and differs else None


def _are_names(ours: list[str], start: int, end: int, old: list[str], claim: Claim) -> bool:
    new = ours[start:end]
    if (label := _LABEL.match(claim.plain)) and new[0] in label[0]:
        return False
    if all(map(is_han, new + old)):
        return bool(_HAN_NAME_ENDS.match("".join(ours[end : end + 2]))) or (
            len(new) > 1 and {new[0], old[0]} <= set(_SURNAMES)
        )
    # At the start of a sentence a capital says little, so the word must not look like a common one either.
    opens = claim.plain.lstrip('*_"“ ').startswith(new[0])
    if opens and not _BEFORE_A_VERB.match(claim.plain.partition(new[-1])[2]):
        return False
    if opens and any(word.endswith(("s", "ing", "ly", "ed", "ion")) for word in (new[-1], old[-1])):
        return False
    return all(word[0].isupper() for word in new + old)
