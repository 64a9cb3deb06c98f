"""Counts a scenario's labels: agreement, accuracy against gold, and the outcome itself."""

from __future__ import annotations

import itertools
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from statistics import fmean

from lladar_core import Evaluation, Json, Metric, Table, clustered_rate, rate
from lladar_core.services.agreement import Agreement
from lladar_core.toolkit import counted, shortened

from .ballots import Ballots
from .correction import Correction, correct
from .store import Rater, Scenario, Store
from .tasks import BAD_CASE, CORRECT, INCORRECT, duels
from .verdicts import are_verdicts, decisions
from .wording import Cell, Wording

RESULTS_VERSION = 1
_POINTS = {"A": 1.0, "tie": 0.5, "B": 0.0}


@dataclass(frozen=True)
class Results:
    ballots: Ballots
    agreement: Mapping[str, Metric]
    """Coefficients over the named raters. They are not shares, so they stay apart from `metrics`."""
    metrics: Mapping[str, Metric]
    tables: Sequence[Table]
    notes: Sequence[str]
    translations: Mapping[str, Mapping[str, str]]

    def document(self) -> Json:
        figures = {"agreement": self.agreement, "metrics": self.metrics, "tables": self.tables, "notes": self.notes}
        return {"schema_version": RESULTS_VERSION, "scenario": described(self.ballots.scenario), **figures}


def described(scenario: Scenario) -> Json:
    """A scenario, without its raters' tokens."""
    return {
        "id": scenario.id,
        "name": scenario.name,
        "type": scenario.task.type,
        "source": scenario.source,
        "items": scenario.size,
        "created": scenario.created,
        "raters": [
            {"name": rater.name, "kind": rater.kind, "done": rater.done, "skipped": rater.skipped}
            for rater in scenario.raters
        ],
    }


def results_of(store: Store, scenario: Scenario, statistics: Agreement) -> Results:
    ballots, say = Ballots.read(store, scenario), Wording()
    evaluation = store.evaluation(scenario.id)
    correction = correct(ballots, evaluation, statistics, say) if evaluation else Correction()
    outcome = _win_rates(ballots, say) if scenario.task.compares else _distribution(ballots, say)
    tables = [*correction.tables, *outcome, _against_gold(ballots, say), *_agreement(ballots, statistics, say)]
    if evaluation and are_verdicts(ballots):
        tables.insert(len(correction.tables), _changed(ballots, evaluation, say))
    metrics = dict(correction.metrics)
    scores = [score for rater in ballots.voters for score in _gold_scores(ballots, rater)]
    if scores:
        metrics[say("accuracy_against_gold")] = clustered_rate(scores)
    notes = list(correction.notes)
    if skipped := ballots.skipped:
        notes.append(
            say("{items} skipped by everyone.", items=counted(skipped, "item was", "items were"), count=skipped)
        )
    if ballots.voters and not ballots.people:
        notes.append(say("No person has labelled anything yet, so these results are model-labelled."))
    kappas = [kappa.value for *_, kappa in _pairs(ballots, ballots.named, statistics) if kappa.value is not None]
    coefficients = _coefficients(ballots, ballots.named, statistics)
    undefined = None if kappas else coefficients["fleiss_kappa"].reason or "no pair of raters has one"
    agreement = {"cohen_kappa": Metric(fmean(kappas) if kappas else None, reason=undefined), **coefficients}
    return Results(ballots, agreement, metrics, [table for table in tables if table.rows], notes, say.translations)


def _changed(ballots: Ballots, evaluation: Evaluation, say: Wording) -> Table:
    words = {label: say(label) for label in (CORRECT, INCORRECT, BAD_CASE)}
    rows = (
        [found.item.record_index, *map(shortened, found.record.values()), words.get(judge), words[found.label]]
        for found in decisions(ballots, evaluation)
        if found.label and found.label != (judge := str(found.item.verdict).casefold())
    )
    return say.table(
        "changed",
        "Verdicts that the people changed",
        ["Record", "Question", "Expected answer", "Answer", "The judge", "People"],
        sorted(rows, key=lambda row: row[0] or 0),
        "To make them count, in this run and in later ones, export the corrections and give them to --corrections.",
    )


def _coefficients(ballots: Ballots, raters: Sequence[Rater], statistics: Agreement) -> dict[str, Metric]:
    units = ballots.units(raters)
    alpha = statistics.krippendorff_alpha(units, ballots.scenario.task.level)
    return {"fleiss_kappa": statistics.fleiss_kappa(units), "krippendorff_alpha": alpha}


def _pairs(ballots: Ballots, raters: Sequence[Rater], statistics: Agreement) -> Iterator[tuple[Rater, Rater, Metric]]:
    for first, second in itertools.combinations(raters, 2):
        both = ((unit[0], unit[1]) for unit in ballots.units([first, second]) if len(unit) == 2)
        yield first, second, statistics.cohen_kappa(both)


def _agreement(ballots: Ballots, statistics: Agreement, say: Wording) -> Iterator[Table]:
    def pair(first: Rater, second: Rater, kappa: Metric) -> list[Cell]:
        units, ours, theirs = ballots.scenario.task.units, ballots.values[first], ballots.values[second]
        shared = [position for position in ours if position in theirs]
        alike = clustered_rate(
            (p, float(a == b)) for p in shared for a, b in zip(units(ours[p]), units(theirs[p]), strict=True)
        )
        return [first.name, second.name, len(shared), alike, kappa.value]

    yield say.table(
        "pairs",
        "Agreement between pairs of raters",
        ["Rater", "Other rater", "Labels in common", "Same label", "Cohen's kappa"],
        itertools.starmap(pair, _pairs(ballots, ballots.named if ballots.doubtful else [*ballots.values], statistics)),
    )
    panels = {"People": ballots.people}
    if ballots.named != ballots.people:
        panels["People and models"] = ballots.named
    yield say.table(
        "agreement",
        "Agreement among raters",
        ["Raters", "Number", "Fleiss' kappa", "Krippendorff's alpha"],
        (
            [say(name), len(raters), *(metric.value for metric in _coefficients(ballots, raters, statistics).values())]
            for name, raters in panels.items()
            if len(raters) > 1
        ),
        "1 is full agreement, and 0 is what chance would give.",
    )


def _gold_scores(ballots: Ballots, rater: Rater) -> Iterator[tuple[int, float]]:
    task = ballots.scenario.task
    for position, value in ballots.values[rater].items():
        gold = task.gold(ballots.items[position])
        if gold is not None and (score := task.score(value, gold)) is not None:
            yield position, score


def _against_gold(ballots: Ballots, say: Wording) -> Table:
    task, rows = ballots.scenario.task, list[list[Cell]]()
    for rater, values in ballots.values.items():
        if scores := dict(_gold_scores(ballots, rater)):
            rows.append([rater.name, len(scores), clustered_rate(scores.items())])
            if task.type == "rating":
                pairs = [(values[position], task.gold(ballots.items[position])) for position in scores]
                near = sum(abs(a - b) <= 1 for a, b in pairs if isinstance(a, int) and isinstance(b, int | float))
                rows[-1].append(rate(near, len(pairs)))
    columns = ["Rater", "Items", "Accuracy", *(["Within one point"] if task.type == "rating" else [])]
    return say.table("gold", "Accuracy against gold", columns, rows)


def _win_rates(ballots: Ballots, say: Wording) -> Iterator[Table]:
    """Intervals take an item as one cluster, since more raters of the same item are not more items."""
    points: dict[str, list[tuple[int, float]]] = defaultdict(list)
    first_shown: dict[str, list[tuple[int, float]]] = defaultdict(list)
    for rater, position, item, ranks in ballots.votes():
        assert isinstance(ranks, tuple)
        order = ballots.scenario.order(rater, position, item)
        for first, second, outcome in duels(ranks):
            score, names = _POINTS[outcome], (item.answers[first].producer, item.answers[second].producer)
            if all(names) and names[0] != names[1]:
                points[names[0]].append((position, score))
                points[names[1]].append((position, 1 - score))
            if outcome != "tie":
                first_shown[rater.name].append(
                    (position, score if order.index(first) < order.index(second) else 1 - score)
                )
    yield say.table(
        "wins",
        "Win rates",
        ["Producer", "Wins", "Ties", "Losses", "Win rate"],
        (
            [name, *(sum(score == worth for _, score in scores) for worth in _POINTS.values()), clustered_rate(scores)]
            for name, scores in sorted(points.items(), key=lambda entry: -fmean(score for _, score in entry[1]))
        ),
        "Each pair of answers counts once for each rater, and a tie is half a win.",
    )
    yield say.table(
        "position",
        "Position bias",
        ["Rater", "Choices", "Preferred the answer shown first"],
        ([name, len(scores), clustered_rate(scores)] for name, scores in first_shown.items()),
        "The order is random, so this should be near 50%.",
    )


def _distribution(ballots: Ballots, say: Wording) -> Iterator[Table]:
    task, votes = ballots.scenario.task, [(position, item, value) for _, position, item, value in ballots.votes()]
    choices = task.choices(ballots.items[1]) if votes else ()
    counts = Counter(str(value) for *_, value in votes)

    def share(choice: str, among: Sequence[tuple[int, object]]) -> Metric:
        return clustered_rate((position, float(str(value) == choice)) for position, value in among)

    every: list[tuple[int, object]] = [(position, value) for position, _, value in votes]
    rows = ((choice, counts[choice], share(choice, every)) for choice in choices)
    yield say.table("labels", "Labels given", ["Label", "Count", "Share"], rows)
    groups: dict[str, list[tuple[int, object]]] = defaultdict(list)
    for position, item, value in votes:
        if group := item.group or (item.answers[0].producer if len(item.answers) == 1 else ""):
            groups[group].append((position, value))
    if task.type == "rating":
        panels = [(say("All"), every), *sorted(groups.items())] if every else []
        means = ((name, len(among), fmean(int(str(value)) for _, value in among)) for name, among in panels)
        yield say.table("means", "Mean rating", ["Group", "Count", "Mean"], means)
    else:
        shares = ((name, choice, share(choice, groups[name])) for name in sorted(groups) for choice in choices)
        yield say.table("groups", "Labels by group", ["Group", "Label", "Share"], shares)
