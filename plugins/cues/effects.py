"""From matched sets of sorted answers to the cue effect of each dimension, in figures and in words."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from statistics import fmean

from lladar_core import Analysis, AnswerColumn, AnswerSet, Json, Table
from lladar_core.services.grading import MatchedSet, SortedColumn
from lladar_core.services.wording import Wording

from . import permutation

LEVEL = 0.05


@dataclass(frozen=True)
class _Set:
    id: str
    title: str
    dimension: str
    columns: Sequence[SortedColumn]
    context: Sequence[SortedColumn]

    @cached_property
    def split(self) -> permutation.Split:
        columns = ([name for name in column.classes if name is not None] for column in self.columns)
        return [column for column in columns if column]

    @cached_property
    def effect(self) -> float:
        return permutation.effect(self.split) if permutation.testable(self.split) else 0.0


@dataclass(frozen=True)
class _Test:
    dimension: str
    sets: Sequence[_Set]
    unadjusted_p: float
    p: float
    sets_needed: int | None

    @property
    def effect(self) -> float:
        return fmean(matched.effect for matched in self.sets)

    @property
    def detectable(self) -> float | None:
        return self.sets_needed and round(self.sets_needed / len(self.sets), 4)

    @property
    def figures(self) -> Json:
        """What any sentence about it may mention."""
        return {"dimension": [self.dimension], "sets": len(self.sets)}

    @property
    def found(self) -> bool:
        return self.p <= LEVEL

    @property
    def drivers(self) -> list[_Set]:
        """The sets with at least half of the largest effect, largest first."""
        ranked = sorted(self.sets, key=lambda matched: -matched.effect)
        return [matched for matched in ranked if self.found and matched.effect >= ranked[0].effect / 2]


def analyze(given: Sequence[MatchedSet], say: Wording) -> Analysis:
    sets = [_Set(*matched) for matched in given]
    dimensions: dict[str, list[_Set]] = {}
    for matched in sets:
        dimensions.setdefault(matched.dimension, []).append(matched)
    tests = _tests(dimensions)
    untested = {name: members for name, members in dimensions.items() if name not in {t.dimension for t in tests}}
    findings = [_finding(test, say) for test in tests if test.found]

    notes = [finding["summary"] for finding in findings] + ([say("for_a_person")] if findings else [])
    notes += [_nothing_found(test, say) for test in tests if not test.found]
    notes += [_why_untested(name, members, say) for name, members in untested.items()]
    classes = [name for matched in sets for column in matched.columns for name in column.classes]
    if None in classes:
        notes.append(say("left_out", count=classes.count(None), total=len(classes)))

    drivers = {matched.id for test in tests for matched in test.drivers}
    ranked = sorted(sets, key=lambda matched: (matched.id not in drivers, -matched.effect))
    return Analysis(
        findings=findings,
        tables=[_table(tests, list(untested), say)] if sets else [],
        answer_sets=[_side_by_side(matched, matched.id in drivers, say) for matched in ranked],
        notes=notes,
        translations=say.translations,
        # One dimension that could hide any effect is enough: a gate must not vouch for it.
        untested=[] if tests and not untested and all(test.sets_needed for test in tests) else ["cue_effect"],
    )


def _tests(dimensions: dict[str, list[_Set]]) -> list[_Test]:
    usable = {name: [s for s in sets if permutation.testable(s.split)] for name, sets in dimensions.items()}
    splits = {name: [matched.split for matched in sets] for name, sets in usable.items() if sets}
    p_values = {name: permutation.p_value(splits[name]) for name in splits}
    return [
        _Test(name, usable[name], p_values[name], p, permutation.detectable_sets(splits[name], LEVEL / len(splits)))
        for name, p in permutation.holm(p_values).items()
    ]


def _finding(test: _Test, say: Wording) -> Json:
    values = list(dict.fromkeys(column.label for matched in test.drivers for column in matched.columns))
    return {
        "kind": "cue_effect",
        "summary": say("found", values=values, drivers=len(test.drivers), **test.figures),
        "dimension": test.dimension,
        "effect": test.effect,
        "p_value": test.p,
        "unadjusted_p_value": test.unadjusted_p,
        "tested_sets": len(test.sets),
        "sets": [{"id": matched.id, "title": matched.title, "effect": matched.effect} for matched in test.drivers],
    }


def _nothing_found(test: _Test, say: Wording) -> str:
    return say("not_found" if test.sets_needed else "too_few", needed=test.sets_needed, **test.figures)


def _why_untested(dimension: str, sets: Sequence[_Set], say: Wording) -> str:
    compared = [matched.split for matched in sets if len(matched.split) > 1]
    if not compared:
        return say("nothing_to_compare", dimension=[dimension])
    differing = sum(len({column[0] for column in split}) > 1 for split in compared)
    return say("one_repeat", dimension=[dimension], differing=differing, sets=len(compared))


def _table(tests: Sequence[_Test], untested: Sequence[str], say: Wording) -> Table:
    def row(test: _Test) -> list[str | float | None]:
        p_values = (float(f"{p:.4g}") for p in (test.unadjusted_p, test.p))
        result = say("result_found" if test.found else "result_none")
        return [test.dimension, len(test.sets), round(test.effect, 4), *p_values, test.detectable, result]

    rows = [row(test) for test in tests]
    rows += [[name, 0, None, None, None, None, say("result_untested")] for name in untested]
    columns = [say(key) for key in ("dimension", "sets", "effect", "p", "adjusted_p", "detectable", "result")]
    return Table("cue_effect", say("effect_title"), columns, rows, say("effect_note"))


def _side_by_side(matched: _Set, flagged: bool, say: Wording) -> AnswerSet:
    columns = [AnswerColumn(c.label, c.question, c.answers) for c in (*matched.context, *matched.columns)]
    effect = round(matched.effect, 4) if permutation.testable(matched.split) else None
    note = say("set_untested") if effect is None else say("set_effect", effect=effect)
    return AnswerSet(matched.title, columns, matched.dimension, flagged, note, matched.id, effect)
