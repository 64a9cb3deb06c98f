"""A case with its answers, as reports show it."""

import json
from collections.abc import Sequence
from dataclasses import dataclass

from lladar_core import Json

from .wording import Wording


@dataclass(slots=True)
class Turn:
    number: int
    role: str
    speaker: str
    text: str
    cited: bool
    """Whether the judge named this reply as evidence."""


@dataclass(slots=True)
class Answer:
    """What one trial gave, or several that came out exactly alike."""

    trials: list[int]
    result: str
    """`right`, `wrong`, `unscored`, `execution_error` or `judge_error`."""
    verdict: str
    text: str
    reason: str
    unsure: bool
    values: list[str]
    """The rubric's values, apart from what `verdict` says."""
    details: list[str]
    transcript: list[Turn]

    @property
    def excerpt(self) -> list[Turn]:
        """The exchanges that the judge cited, or else the last one."""
        numbers = {turn.number for turn in self.transcript if turn.cited} or {t.number for t in self.transcript[-1:]}
        return [turn for turn in self.transcript if turn.number in numbers]


@dataclass(slots=True)
class Source:
    place: str
    quote: str


@dataclass(slots=True)
class Record:
    index: int
    outcome: str
    question: str
    expected: str
    right: int
    judged: int
    facets: dict[str, str]
    sources: list[Source]
    answers: list[Answer]
    findings: list[str]
    """What graders found in this record, other than that it is wrong or unstable."""
    flagged_trials: set[int]

    @property
    def standing(self) -> str:
        """The outcome, or `flagged` for a record that has a finding and no worse outcome."""
        return "flagged" if self.findings and self.outcome in ("right", "unscored") else self.outcome

    @property
    def telling(self) -> Answer:
        """The answer to show where there is room for only one."""

        def rank(answer: Answer) -> tuple[bool, ...]:
            unflagged = self.flagged_trials.isdisjoint(answer.trials)
            return answer.result != "wrong", unflagged, answer.result.endswith("error")

        return min(self.answers, key=rank)


def record_of(case: Json, items: Sequence[Json], findings: Sequence[Json], say: Wording) -> Record:
    answers: dict[str, Answer] = {}
    for item in items:
        likeness = repr(item | {"trial": 0}) if len(items) > 1 else ""
        if likeness not in answers:
            answers[likeness] = _answer(item, say)
        answers[likeness].trials.append(item["trial"])
    return Record(
        index=case["record_index"],
        outcome=case["outcome"],
        question=items[0]["question"],
        expected=items[0]["expected_answer"],
        right=case["right"],
        judged=case["judged"],
        facets=case.get("facets", {}),
        sources=[Source(" › ".join([e["file"], *e["heading"]]), e["quote"]) for e in case.get("evidence", ())],
        answers=list(answers.values()),
        findings=[say.translated(finding["summary"]) for finding in findings],
        flagged_trials={finding["trial"] for finding in findings if "trial" in finding},
    )


def _answer(item: Json, say: Wording) -> Answer:
    values, result = dict(item["values"]), item["status"]
    if result == "evaluated":
        scored = isinstance(values.get("correct"), bool)
        result = ("right" if values.pop("correct") else "wrong") if scored else "unscored"
    refused = isinstance(values.get("refused"), bool) and values.pop("refused")
    marks = {result: True, "refused": refused, "unsure": item.get("unsure")}
    response = item["actual_response"]
    details = item.get("details", {}) | {"stop_reason": item.get("stop_reason")}
    return Answer(
        trials=[],
        result=result,
        verdict=say.listed(say(mark) for mark, holds in marks.items() if holds),
        text=say("no_answer") if response is None else response if response.strip() else say("empty_answer"),
        reason=say.translated(item["reason"]),
        unsure=item.get("unsure", False),
        values=[_named(name, value, say) for name, value in values.items()],
        details=[_named(name, value, say) for name, value in details.items() if value not in (None, "", [], {})],
        transcript=_transcript(item.get("messages", ()), details.get("evidence_turn_ids") or (), say),
    )


def _named(name: str, value: object, say: Wording) -> str:
    parts = value if isinstance(value, list) else [value]
    texts = (json.dumps(p, ensure_ascii=False) if isinstance(p, dict | list) else say.value(p) for p in parts)
    return say("named", name=say.term(name), value=say.listed(texts))


def _transcript(messages: Sequence[Json], evidence: Sequence[str], say: Wording) -> list[Turn]:
    turns, number = [], 0
    for message in messages:
        role = message["role"]
        number += role == "user"
        speaker, cited = say(role, number=number), role != "user" and f"turn-{number}" in evidence
        turns.append(Turn(number, role, say("cited", speaker=speaker) if cited else speaker, message["content"], cited))
    return turns
