"""A case with its answers, as reports show it."""

from collections.abc import Sequence
from dataclasses import dataclass

from lladar_core import Json
from lladar_core.toolkit import NO_REFERENCE

from .answers import Answer
from .quotes import Quote
from .wording import Wording

ITEMISED = ("ungrounded", "failed_check", "stale")
"""The kinds of finding that the answers themselves show. Each is a concern of its own."""


def standing_of(case: Json, findings: Sequence[Json]) -> str:
    """The outcome; or `stale`; or `flagged` for a case that has a finding and no worse outcome."""
    if case.get("stale"):
        return "stale"
    return "flagged" if findings and case["outcome"] in ("right", "unscored") else str(case["outcome"])


@dataclass(slots=True)
class Record:
    index: int
    outcome: str
    standing: str
    question: str
    expected: str
    """Every answer that is accepted."""
    right: int
    judged: int
    facets: dict[str, str]
    quotes: list[Quote]
    answers: list[Answer]
    findings: list[str]
    """What graders found in this record, other than what its answers show."""
    flagged_trials: set[int]

    @property
    def telling(self) -> Answer:
        """The answer to show where there is room for only one."""

        def rank(answer: Answer) -> tuple[bool, ...]:
            result, unflagged = answer.result, self.flagged_trials.isdisjoint(answer.trials)
            faultless = not (answer.claims or answer.failed_checks)
            return result != "wrong", unflagged, faultless, result.endswith("error"), not answer.item.get("unsure")

        return min(self.answers, key=rank) if len(self.answers) > 1 else self.answers[0]


def record_of(
    case: Json, items: Sequence[Json], findings: Sequence[Json], passages: Sequence[Json], say: Wording
) -> Record:
    answers: list[Answer] = []
    by_text: dict[str | None, list[tuple[Json, Answer]]] = {}
    for item in items:
        likeness, rivals = item | {"trial": 0, "usage": None}, by_text.setdefault(item["actual_response"], [])
        answer = next((answer for other, answer in rivals if other == likeness), None)
        if answer is None:
            answers.append(answer := Answer(item, passages, say))
            rivals.append((likeness, answer))
        answer.trials.append(item["trial"])
    question, expected = items[0]["question"], items[0]["expected_answer"]
    return Record(
        index=case["record_index"],
        outcome=case["outcome"],
        standing=standing_of(case, findings),
        question=question,
        expected="" if expected == NO_REFERENCE else say("or").join([expected, *case.get("also_accepted", ())]),
        right=case["right"],
        judged=case["judged"],
        facets=case.get("facets", {}),
        quotes=[Quote(evidence, question, expected) for evidence in case.get("evidence", ())],
        answers=answers,
        findings=[say.translated(finding["summary"]) for finding in findings if finding["kind"] not in ITEMISED],
        flagged_trials={finding["trial"] for finding in findings if "trial" in finding},
    )
