"""What people's labels say about an evaluation's judge, and about the accuracy that it reported."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

from lladar_core import Json, Metric, Table, rate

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


def correct(ballots: Ballots, evaluation: Json, say: Wording) -> Correction:
    """Only people's labels count here: a second model would bring errors of its own."""
    judged = {position: item.verdict for position, item in ballots.items.items() if item.verdict is not None}
    votes = {position: values for position in judged if (values := ballots.on(position, ballots.people))}
    if not votes:
        return Correction()
    majorities = {position: majority(values) for position, values in votes.items()}
    pairs = [(human, judged[position]) for position, human in majorities.items() if human is not None]
    agreement = rate(sum(human == judge for human, judge in pairs), len(pairs), "the people were split on every item")
    metrics = {say("judge_agreement"): agreement}
    rows: list[list[Cell]] = [[say("Agrees with the people"), len(pairs), agreement]]
    notes = []
    if split := len(votes) - len(pairs):
        notes.append(
            say("The people were evenly split on {count} item(s), which judge agreement leaves out.", count=split)
        )
    tables = []
    if all(item.record_index is not None for item in ballots.items.values()):
        for name, truth in (("Passes a wrong answer", INCORRECT), ("Fails a right answer", CORRECT)):
            verdicts = [judge for human, judge in pairs if human == truth]
            rows.append([say(name), len(verdicts), rate(len(verdicts) - verdicts.count(truth), len(verdicts))])
        accuracy = _accuracy(ballots, votes, evaluation, say)
        metrics, tables, notes = {**accuracy.metrics, **metrics}, [*accuracy.tables], [*accuracy.notes, *notes]
    table = say.table("judge", "The judge against the people", ["The judge", "Items", "Share"], rows)
    if (kappa := ballots.agreement.cohen_kappa(pairs).value) is not None:
        table = replace(table, note=say("Cohen's kappa is {kappa:.2f}, against the people's majority.", kappa=kappa))
    return Correction(metrics, [*tables, table], notes)


def _accuracy(ballots: Ballots, votes: Mapping[int, Sequence[Value]], evaluation: Json, say: Wording) -> Correction:
    """A labelled case is its one reviewed trial, drawn at random; any other case is the mean of its trials."""
    labelled = {
        item.record_index: (_SCORES[majority(values)], float(item.verdict == CORRECT))
        for position, values in votes.items()
        for item in [ballots.items[position]]
    }
    scored = [case for case in evaluation["cases"] if case["judged"]]
    others = [(c["cluster"], c["right"] / c["judged"]) for c in scored if c["record_index"] not in labelled]
    clusters = {case["record_index"]: case["cluster"] for case in evaluation["cases"]}
    corrected = ballots.agreement.corrected_rate([(clusters[index], *pair) for index, pair in labelled.items()], others)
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
    if skipped := max(votes) - len(votes):
        notes.append(
            say(
                "{count} item(s) were skipped by everyone. The correction takes the labelled cases for a random "
                "sample, so it is biased if the hard ones were skipped.",
                count=skipped,
            )
        )
    if others and len(labelled) < _FEW_LABELS:
        notes.append(say("With fewer than {count} labelled cases, the correction is rough.", count=_FEW_LABELS))
    rows: list[list[Cell]] = [
        [say("The judge alone"), len(scored), reported],
        [say("Corrected by human labels"), len(scored), corrected],
    ]
    table = say.table("accuracy", "Accuracy after human review", ["Estimate", "Cases", "Accuracy"], rows)
    return Correction({say("corrected_accuracy"): corrected}, [table], notes)
