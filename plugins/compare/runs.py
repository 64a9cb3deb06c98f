"""An evaluation, boiled down to what a comparison reads, so that large ones need not be in memory together."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from lladar_core import Evaluation, Json, Value
from lladar_core.services.gates import Vetoes
from lladar_core.toolkit import HEADLINE

from .corrected import SERVICE, SKILL, Verdicts, verdicts_of

LATENCY, TOKENS = "latency_seconds", "tokens"
LINE_CHARACTERS = 110
"""A summary cuts an answer here, so it shows a longer one's judged part."""
Key = str
"""A fingerprint's start, and which copy it is: the k-th copy of a repeated record pairs with the other run's k-th."""


class Scores(NamedTuple):
    """One trial. Many trials come out alike, and share one of these."""

    values: Mapping[str, Value]
    unjudged: frozenset[str]
    answered: bool


@dataclass(slots=True)
class Asked:
    """One case."""

    record_index: int
    cluster: str
    scorable: bool
    question: str = ""
    expected_answer: str = ""
    trials: list[Scores] = field(default_factory=list)
    said: list[str] = field(default_factory=list)
    """Each trial's answer, or why it was not judged."""
    seconds: float | None = None
    tokens: float | None = None
    stale: bool = False
    parts: dict[str, str] | None = None
    """Of each long answer, the part that was judged."""

    def part_of(self, said: str | None) -> str | None:
        return self.parts.get(said or "") if self.parts else None

    def scores(self, name: str) -> list[float]:
        if name in (LATENCY, TOKENS):
            return [] if (cost := self.seconds if name == LATENCY else self.tokens) is None else [cost]
        if name == HEADLINE and not self.scorable:
            return []
        return [float(value) for t in self.trials if not isinstance(value := t.values.get(name, ""), str)]

    def unjudged(self, name: str) -> int:
        return sum(
            name not in t.values and (name == HEADLINE or not t.answered or name in t.unjudged) for t in self.trials
        )

    def showing(self, name: str, value: Value) -> str:
        """A trial with this value, if there is one."""
        ranked = sorted(
            zip(self.trials, self.said, strict=True),
            key=lambda p: (p[0].values.get(name) != value, name not in p[0].values),
        )
        return ranked[0][1]


@dataclass(frozen=True)
class Run:
    name: str
    cases: Mapping[Key, Asked]
    dimensions: Mapping[str, Json]
    """Those of its plan, each with the `count` of its values."""
    sampled: bool
    judge: Json
    tested: Sequence[str]
    findings: Sequence[Json]
    """Those that are about the whole run, not one record."""
    finding_kinds: frozenset[str]
    matched_sets: Mapping[str, Mapping[str, float]]
    """By cue dimension: the effect in each matched set."""
    vetoes: Vetoes
    corrections: Verdicts


def without_evidence(entry: Json) -> Json:
    """A case's evidence and facets are a quarter of an evaluation's memory, and no comparison reads them."""
    if "fingerprint" in entry and "outcome" in entry:
        return {name: value for name, value in entry.items() if name not in ("evidence", "facets")}
    return entry


def run_of(name: str, evaluation: Evaluation, vetoes: Vetoes) -> Run:
    settings, counts = evaluation["evaluation_settings"], (evaluation["run"] or {}).get("counts") or {}
    judge = {"model": settings["model"], "criteria": settings["criteria"], **settings.get("services", {})}
    judge |= {skill["name"]: (skill.get("sha256"), skill.get("options")) for skill in settings["skills"]}
    judge = {name: about for name, about in judge.items() if name not in (SERVICE, SKILL)}
    sets: dict[str, dict[str, float]] = {}
    for matched in evaluation["answer_sets"]:
        if matched.get("effect") is not None:
            sets.setdefault(matched["dimension"], {})[matched["id"]] = matched["effect"]
    return Run(
        name,
        _cases(evaluation),
        {
            d["name"]: d | {"count": evaluation["aggregates"][d["name"]]["count"]}
            for d in evaluation["plan"]["dimensions"]
        },
        counts.get("scheduled_records", 0) < counts.get("records", 0),
        judge,
        evaluation["tested"],
        [finding for finding in evaluation["findings"] if "record_index" not in finding],
        frozenset(finding["kind"] for finding in evaluation["findings"]),
        sets,
        vetoes,
        verdicts_of(evaluation),
    )


def _cases(evaluation: Evaluation) -> dict[Key, Asked]:
    seen: Counter[str] = Counter()
    cases, by_index = {}, {}
    for entry in evaluation["cases"]:
        seen[entry["fingerprint"]] += 1
        asked = Asked(entry["record_index"], entry["cluster"], entry["judged"] > 0)
        cases[f"{entry['fingerprint'][:16]}:{seen[entry['fingerprint']]}"] = by_index[asked.record_index] = asked
    seen.clear()
    evaluation["cases"] = []  # This copy of the evaluation is ours, so their memory can go.
    alike: dict[Any, Scores] = {}
    seconds = evaluation["usage"]["target"].get("item_seconds") or [None] * len(evaluation["items"])
    for item, duration in zip(evaluation["items"], seconds, strict=False):
        if (case := by_index.get(item["record_index"])) is None:
            continue
        case.question, case.expected_answer = item["question"], item["expected_answer"]
        case.stale = item["status"] == "stale"
        values, unjudged = item["values"], frozenset(item.get("unjudged", ()))
        judged = item["status"] == "evaluated"
        case.trials.append(alike.setdefault((*values.items(), unjudged, judged), Scores(values, unjudged, judged)))
        case.said.append(item["actual_response"] or "" if judged else item["reason"])
        if isinstance(part := item.get("details", {}).get("judged"), dict) and len(case.said[-1]) > LINE_CHARACTERS:
            case.parts = (case.parts or {}) | {case.said[-1]: str(part.get("text", ""))}
        if judged:  # A running mean, over the trials that were answered.
            count = sum(trial.answered for trial in case.trials)
            tokens = (
                sum(item["usage"].get(n, 0) for n in ("input_tokens", "output_tokens")) if "usage" in item else None
            )
            case.seconds, case.tokens = _mean(case.seconds, duration, count), _mean(case.tokens, tokens, count)
    return cases


def _mean(before: float | None, value: float | None, count: int) -> float | None:
    return value if before is None else before if value is None else before + (value - before) / count
