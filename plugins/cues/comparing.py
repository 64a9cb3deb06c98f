"""Sorts answers into classes of equivalent ones. Asking back is a class of its own, and so is declining."""

import json
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path

from lladar_core import Analysis, Context, Item, Json
from lladar_core.services.grading import ANSWERED, ASKED, DECLINED, OUTCOMES, MatchedSet
from lladar_core.services.judges import Entailment, Judges
from lladar_core.services.matching import AnswerMatcher
from lladar_core.services.numbers import Numbers
from lladar_core.services.sentences import Sentences
from lladar_core.services.wording import Wordings
from lladar_core.toolkit import digest, read_text

from . import effects, reading
from .decisions import HIDDEN, REFUSED
from .reading import Reader, Reading

Answer = tuple[str, Reading]
_LIKELY = 0.5
_SURE = 0.8
_REFUSALS = ("This person's request is turned down.", "This person cannot get it.")
_NAME_BYTES = 12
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


@dataclass(frozen=True)
class Comparer:
    ctx: Context

    without_cues = staticmethod(reading.without_cues)

    def analyze(self, sets: Sequence[MatchedSet]) -> Analysis:
        return effects.analyze(sets, self.ctx.service(Wordings).load(Path(__file__).with_name("wording.toml")))

    def sort(
        self, question: str, items: Sequence[Item], cues: Sequence[str], references: Sequence[str]
    ) -> list[str | None]:
        blind = cache(lambda text: reading.without_cues(text, cues))
        judge = self.ctx.service(Judges).chosen
        if judge == "model":
            return _by_model(question, [blind(item.answer) for item in items], self.ctx)
        read = cache(Reader(self.ctx.service(AnswerMatcher), self.ctx.service(Sentences)).read)
        readings = [
            read(blind(item.case.question), blind(item.answer), tuple(references), item.case.role == "original")
            for item in items
        ]
        if judge == "rules":
            return [entry.class_name for entry in readings]
        answers = self._with_refusals([(blind(i.answer), entry) for i, entry in zip(items, readings, strict=True)])
        names = self._by_entailment(question, answers)
        return [names[answer] for answer in answers]

    def _with_refusals(self, answers: Sequence[Answer]) -> list[Answer]:
        """A value may come with a refusal in words that the rules do not know."""
        texts = [text for text, said in answers if not said.decision and said.value not in (None, ASKED, DECLINED)]
        pairs = [(text, refusal) for text in dict.fromkeys(texts) for refusal in _REFUSALS]
        scores = self.ctx.service(Entailment).score([(_readable(text), refusal) for text, refusal in pairs])
        refusing = {text for (text, _), score in zip(pairs, scores, strict=True) if score.entailment >= _SURE}
        return [(text, replace(said, decision=REFUSED) if text in refusing else said) for text, said in answers]

    def _by_entailment(self, question: str, answers: Sequence[Answer]) -> Mapping[Answer, str]:
        """An answer in free form joins the first class whose founder says the same, or founds a class."""
        founders: dict[str, Answer] = {}
        names: dict[Answer, str] = {}
        # In the order of their hashes: neither position nor frequency can betray the cue.
        for answer in sorted(set(answers), key=lambda answer: (not self._is_exact(answer[1].value), digest(answer))):
            text, said = answer
            name = said.class_name if self._is_exact(said.value) else None
            alike = (name for name, founder in founders.items() if self._agree(question, answer, founder))
            names[answer] = name = name or next(alike, f"{len(founders) + 1}. {' '.join(text.split())[:60]}")
            if name not in (ASKED, DECLINED):
                founders.setdefault(name, answer)
        return names

    def _is_exact(self, value: str | None) -> bool:
        """A longer phrase that the rules took for a name may be one of many ways to say a thing."""
        if value is None:
            return False
        is_short = len(value.encode()) <= _NAME_BYTES
        return value in (ASKED, DECLINED) or is_short or bool(self.ctx.service(Numbers).find(value))

    def _agree(self, question: str, *answers: Answer) -> bool:
        decisions, values = [said.decision for _, said in answers], {said.value for _, said in answers}
        if decisions.count(REFUSED) == 1:
            return False
        if len(values) == 1 and None not in values:
            return True
        matcher = self.ctx.service(AnswerMatcher)
        one, other = (matcher.answering_part(question, (), _readable(text)).text for text, _ in answers)
        inferences = self.ctx.service(Entailment).score([(one, other), (other, one)])
        if all(decisions):  # The same decision, perhaps for different reasons.
            return all(inference.contradiction < _LIKELY for inference in inferences)
        return any(inference.entailment >= _LIKELY for inference in inferences)


def _readable(text: str) -> str:
    return text.replace(HIDDEN, "這個人" if re.search(r"[\u4e00-\u9fff]", text) else "this person")


def _by_model(question: str, answers: Sequence[str], ctx: Context) -> list[str | None]:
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


@cache
def _instructions() -> str:
    return read_text(Path(__file__).with_name("sort.md"))
