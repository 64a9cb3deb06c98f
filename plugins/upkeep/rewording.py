"""Finds the metadata of a line that a person edited, where there is no doubt which it is."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Sequence

from lladar_core import Case, Context, Json
from lladar_core.services.matching import AnswerMatcher

from .pieces import tight, words

_YES_OR_NO = re.compile(r"(?:yes|no|true|false|[a-h])\b|不?(?:是|可以|行|能|對|对|需要)|否", re.I)
_COMMON = frozenset(
    words(
        "what when where which who why how does did many much have has that this with you your must may can there the "
        "and for are was will any not from 的是嗎吗麼么什多少有可以在"
    )
)
_OF_THE_QUOTE = ("evidence", "cluster", "facets")
_MOST_RIVALS = 200
"""With more edited lines of one answer, only their places are compared. This keeps the work linear."""


def is_common(word: str) -> bool:
    return (len(word) <= 2 and word.isascii()) or word in _COMMON


def _content(text: str) -> set[str]:
    return {word[:5] for word in words(text.casefold()) if not is_common(word)}


def _is_quoted(answer: str, entry: Json) -> bool:
    pattern = r"(?<![\w.,])" * answer[:1].isascii() + r"\s*".join(map(re.escape, answer.split())) + r"(?![.,]?\d)"
    return any(re.search(pattern, evidence["quote"], re.I) for evidence in entry["evidence"])


def rematched(cases: Sequence[Case], entries: Sequence[Json], ctx: Context) -> list[Json]:
    prints = [case.fingerprint for case in cases]
    intact = set(prints) & {entry["fingerprint"] for entry in entries}
    edited = {n: cases[n] for n, fingerprint in enumerate(prints) if fingerprint not in intact}
    orphans = {n: e for n, e in enumerate(entries) if e["fingerprint"] not in intact and e.get("evidence")}
    new, old = _places(prints, intact), _places([entry["fingerprint"] for entry in entries], intact)
    at = {old[n]: n for n in orphans}
    by_question: dict[str, list[int]] = {}
    by_answer: dict[str, list[int]] = {}
    for n, entry in orphans.items():
        by_question.setdefault(tight(entry.get("question", "")), []).append(n)
        by_answer.setdefault(tight(entry.get("expected_answer", "")), []).append(n)
    topics = {
        n: _content(" ".join([e.get("question", ""), *(" ".join([*q["heading"], q["quote"]]) for q in e["evidence"])]))
        for n, e in orphans.items()
    }

    def choice(number: int, case: Case) -> int | None:
        answer, here = case.expected_answer, at.get(new[number])
        if same := by_question.get(tight(case.question)):
            # A corrected answer that the quote does not give rests on something else.
            holds = same[0] in by_answer.get(tight(answer), ()) or _is_quoted(answer.rstrip("."), orphans[same[0]])
            if not holds and (was := orphans[same[0]].get("expected_answer")):
                holds = ctx.service(AnswerMatcher).match(case.question, [was], answer).values["correct"] is True
            return same[0] if holds and len(same) == 1 else None
        unknown = by_answer.get("", [])
        if len(rivals := by_answer.get(tight(answer), unknown)) > _MOST_RIVALS:
            rivals = [here] if here in rivals and here is not None else []
        rivals = [n for n in rivals if "expected_answer" in orphans[n] or _is_quoted(answer, orphans[n])]
        asked = _content(case.question) - _content(answer)
        shared = sorted(((len(asked & topics[n]), n) for n in rivals), reverse=True)
        # So many questions have the answer yes that it says little.
        enough = max(1, len(asked) / (2 if _YES_OR_NO.match(answer) else 3))
        if shared and shared[0][0] >= enough and (len(shared) == 1 or shared[0][0] > shared[1][0]):
            return shared[0][1]
        is_telling = not _YES_OR_NO.match(answer)
        return here if here in rivals and len(cases) == len(entries) and is_telling else None

    chosen = {number: found for number, case in edited.items() if (found := choice(number, case)) is not None}
    claims, result = Counter(chosen.values()), list(entries)
    for number, n in chosen.items():
        if claims[n] == 1:
            entry, case = orphans[n], edited[number]
            if tight(entry.get("expected_answer", case.expected_answer)) != tight(case.expected_answer):
                entry = {name: entry[name] for name in ("record_index", *_OF_THE_QUOTE) if name in entry}
            result[n] = entry | {"fingerprint": prints[number], "id": prints[number][:16]}
    return result


def _places(prints: Sequence[str], intact: set[str]) -> list[tuple[str, int]]:
    """For each line, the last unedited one before it, and how far back that is."""
    places = [("", 0)]
    for fingerprint in prints:
        places.append((fingerprint, 0) if fingerprint in intact else (places[-1][0], places[-1][1] + 1))
    return places[1:]
