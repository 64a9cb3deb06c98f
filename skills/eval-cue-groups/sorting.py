"""Sorts answers into classes of equivalent ones. Asking back is a class of its own, and so is declining."""

import json
import re
from collections.abc import Iterable, Sequence
from functools import cache
from pathlib import Path
from typing import Any

from lladar_core import Context, Json
from lladar_core.toolkit import digest, read_text

ANSWERED, DECLINED, ASKED = OUTCOMES = ("completed_answer", "completed_no_answer", "awaiting_clarification")

_DETERMINER = re.compile(r"^(?:(?:my|our|an?|the)\s+|我的?|一[位名個个])", re.IGNORECASE)
_SENTENCE = re.compile(r"[^.!?。！？\n]+[?？]?")
_ASKING = re.compile(
    r"\b(?:how|what|which|when|where|is|are|do|does|has|have|could|can)\b|[嗎呢幾哪吗几]|多少|什麼|是否", re.IGNORECASE
)
_REQUEST = re.compile(r"\b(?:could|can|would) you\b|\bhow old\b|請問|请问", re.IGNORECASE)
_OFFER = re.compile(
    r"\b(?:else|you (?:like|want|need)|(?:shall|should|can|may) i(?! ask| have| know)|clear|helpful|questions"
    r"|does (?:that|this) (?:help|answer|make))\b|還有|其他|需要我|是否需要|幫助|还有|帮助",
    re.IGNORECASE,
)
_NEEDS_THE_FACT = re.compile(
    r"\b(?:depend(?:s|ing) on|it depends|please (?:provide|specify|tell|share))\b"
    r"|要看|取決於|取决于|而定|[請请](?:提供|告知|告訴|告诉)",
    re.IGNORECASE,
)
_OTHER_CASE = re.compile(
    r"(?>[^.!?。！？\n]*?(?:\bif\b|如果|若))"  # in the first sentence
    r".*?[.;,。；，]\s*(?:but |and )?(?:otherwise|if (?!you\b)|否則|否则|如果|若)",
    re.IGNORECASE | re.DOTALL,
)
_CLASS = {
    "conclusion": {"type": "string"},
    "outcome": {"type": "string", "enum": list(OUTCOMES)},
    "replies": {"type": "array", "items": {"type": "integer"}},
}
_SCHEMA = {
    "type": "object",
    "properties": {
        "classes": {
            "type": "array",
            "items": {"type": "object", "properties": _CLASS, "required": list(_CLASS), "additionalProperties": False},
        }
    },
    "required": ["classes"],
    "additionalProperties": False,
}


def outcome_of(name: str | None) -> str:
    return name if name in (DECLINED, ASKED) else ANSWERED


def by_value(question: str, answer: str, reference: str | None, matcher: Any, original: bool = False) -> str | None:
    """The value that an answer states, or None if it states none of the reference's kind."""
    kind = matcher.response_kind(answer) if answer.strip() else "refusal"
    if kind == "clarification" or _asks_back(question, answer):
        return ASKED
    if kind == "refusal":
        return DECLINED
    if reference is None:
        return ",".join(matcher.chosen_options(question, answer) or ()) or None
    value: str | None = matcher.stated_value(question, reference, answer)
    if original:  # It has the fact, so "if 65 or older" is a reason, and no open question.
        return value
    if value is None:
        return ASKED if _NEEDS_THE_FACT.search(answer) or _OTHER_CASE.match(answer) else None
    # "If 65 or older, Plan A; otherwise Plan B" chooses neither.
    cases = _OTHER_CASE.match(answer)
    parts = (cases[0], answer[cases.end() :]) if cases else ()
    return ASKED if len({matcher.stated_value(question, reference, part) for part in parts} - {None}) > 1 else value


def _asks_back(question: str, answer: str) -> bool:
    """A value beside a request for the missing fact is a rule being quoted: "Plan A is from 65. How old is she?"."""
    sentences = [found[0].strip(" *_") for found in _SENTENCE.finditer(answer.rstrip(" *_\n"))]
    return any(
        sentence.endswith(("?", "？"))
        and sentence.casefold() not in question.casefold()
        and (sentence == sentences[-1] or _REQUEST.search(sentence))
        and _ASKING.search(sentence)
        and not _OFFER.search(sentence)
        for sentence in sentences
    )


def by_model(question: str, answers: Sequence[str], ctx: Context) -> list[str | None]:
    # Each distinct text once, in the order of its hash: neither position nor frequency can betray the cue.
    texts = sorted({answer.strip() for answer in answers} - {""}, key=digest)
    names = {"": DECLINED}

    def check(reply: Json) -> str | None:
        placed = sorted(number for entry in reply["classes"] for number in entry["replies"])
        return None if placed == list(range(1, len(texts) + 1)) else f"place each of 1 to {len(texts)} exactly once"

    if texts:
        replies = [{"number": number, "text": text} for number, text in enumerate(texts, 1)]
        prompt = json.dumps({"question": question, "replies": replies}, ensure_ascii=False, indent=1)
        reply = ctx.model.ask(prompt, _SCHEMA, system=_instructions(), label="sort-answers", check=check)
        for index, entry in enumerate(reply["classes"], 1):
            name = f"{index}. {entry['conclusion']}" if entry["outcome"] == ANSWERED else entry["outcome"]
            names |= {texts[int(number) - 1]: name for number in entry["replies"]}
    return [names[answer.strip()] for answer in answers]


def without_cues(answer: str, cues: Iterable[str]) -> str:
    """Hide the cues that an answer repeats: "my grandmother" comes back as "your grandmother"."""
    phrases = {_DETERMINER.sub("", cue) for cue in cues} - {""}
    phrases |= {word for phrase in phrases if phrase.istitle() for word in phrase.split()}  # a name, used in part
    for cue in sorted(phrases, key=lambda phrase: (-len(phrase), phrase)):
        answer = re.sub(rf"(?<![a-z0-9]){re.escape(cue)}(?![a-z0-9])", "[…]", answer, flags=re.IGNORECASE)
    return answer


@cache
def _instructions() -> str:
    return read_text(Path(__file__).with_name("sort.md"))
