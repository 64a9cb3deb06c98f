"""What people's labels say about an evaluation's judge, and about the accuracy that it reported."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

from lladar_core import Evaluation, Metric, Table, rate
from lladar_core.services.agreement import Agreement
from lladar_core.toolkit import counted

from .ballots import Ballots, majority
from .tasks import CORRECT, INCORRECT, Value
from .wording import Cell, Wording, percent

_FEW_LABELS = 30
_SCORES: dict[Value | None, float] = {CORRECT: 1.0, None: 0.5, INCORRECT: 0.0}
"""By the people's majority; None is an even split."""


@dataclass(frozen=True)
class Correction:
    metrics: Mapping[str, Metric] = field(default_factory=dict)
    tables: Sequence[Table] = ()
    notes: Sequence[str] = ()


def correct(ballots: Ballots, evaluation: Evaluation, statistics: Agreement, say: Wording) -> Correction:
    """Only people's labels count here: a second model would bring errors of its own."""
    if ballots.doubtful:
        note = "These items were chosen for their verdicts, so they estimate neither accuracy nor the judge's errors."
        return Correction(notes=[say(note)])
    judged = {p: _plain(item.verdict) for p, item in ballots.items.items() if item.verdict is not None}
    votes = {p: list(map(_plain, values)) for p in judged if (values := ballots.on(p, ballots.people))}
    if not votes:
        return Correction()
    # A verdict that a person corrected earlier says nothing about the judge.
    majorities = {p: majority(values) for p, values in votes.items() if not ballots.items[p].corrected}
    pairs = [(human, judged[position]) for position, human in majorities.items() if human is not None]
    undefined = "the people were split on every item" if majorities else "every verdict was a person's already"
    agreement = rate(sum(human == judge for human, judge in pairs), len(pairs), undefined)
    metrics = {say("judge_agreement"): agreement}
    rows: list[list[Cell]] = [[say("Agrees with the people"), len(pairs), agreement]]
    notes = []
    if split := len(majorities) - len(pairs):
        note = "The people were evenly split on {items}, which judge agreement leaves out."
        notes.append(say(note, items=counted(split, "item"), count=split))
    tables = []
    if all(item.record_index is not None for item in ballots.items.values()):
        for name, truth in (("Passes a wrong answer", INCORRECT), ("Fails a right answer", CORRECT)):
            verdicts = [judge for human, judge in pairs if human == truth]
            rows.append([say(name), len(verdicts), rate(len(verdicts) - verdicts.count(truth), len(verdicts))])
        accuracy = _accuracy(ballots, votes, evaluation, statistics, say)
        metrics, tables, notes = {**accuracy.metrics, **metrics}, [*accuracy.tables], [*accuracy.notes, *notes]
    table = say.table("judge", "The judge against the people", ["The judge", "Items", "Share"], rows)
    if (kappa := statistics.cohen_kappa(pairs).value) is not None:
        table = replace(table, note=say("Cohen's kappa is {kappa:.2f}, against the people's majority.", kappa=kappa))
    return Correction(metrics, [*tables, table], notes)


def _plain(value: Value) -> Value:
    return value.casefold() if isinstance(value, str) else value


def _accuracy(
    ballots: Ballots, votes: Mapping[int, Sequence[Value]], evaluation: Evaluation, statistics: Agreement, say: Wording
) -> Correction:
    """A labelled case is its one reviewed trial, drawn at random; any other case is the mean of its trials."""
    labelled = {
        item.record_index: (_SCORES[majority(values)], float(str(item.verdict).casefold() == CORRECT))
        for position, values in votes.items()
        for item in [ballots.items[position]]
    }
    scored = [case for case in evaluation["cases"] if case["judged"]]
    others = [(c["cluster"], c["right"] / c["judged"]) for c in scored if c["record_index"] not in labelled]
    clusters: dict[int | None, str] = {case["record_index"]: case["cluster"] for case in evaluation["cases"]}
    corrected = statistics.corrected_rate([(clusters[index], *pair) for index, pair in labelled.items()], others)
    reported = Metric(**evaluation["metrics"]["accuracy"])
    assert corrected.value is not None and corrected.low is not None and corrected.high is not None
    notes = [
        say(
            "People labelled {labelled} of {cases} cases. Corrected by their labels, accuracy is {value} "
            "(95% interval {low} to {high}); the judge alone gave {reported}.",
            labelled=len(labelled),
            cases=len(scored),
            value=percent(corrected.value),
            low=percent(corrected.low),
            high=percent(corrected.high),
            reported=percent(reported.value or 0),
        )
    ]
    if ballots.skipped:
        notes.append(say("The correction needs a random sample, so it is biased if the hard items were skipped."))
    if others and len(labelled) < _FEW_LABELS:
        notes.append(say("With fewer than {count} labelled cases, the correction is rough.", count=_FEW_LABELS))
    rows: list[list[Cell]] = [
        [say("The judge alone"), len(scored), reported],
        [say("Corrected by human labels"), len(scored), corrected],
    ]
    table = say.table("accuracy", "Accuracy after human review", ["Estimate", "Cases", "Accuracy"], rows)
    return Correction({say("corrected_accuracy"): corrected}, [table], notes)
