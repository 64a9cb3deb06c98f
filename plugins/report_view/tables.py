"""The evaluation's figures, as tables of text that keep what a chart needs."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import zip_longest

from lladar_core import Json

from .wording import NOTHING, Wording

_SECTIONS_SHOWN = 5
# These have a place of their own, beside the headline.
_HEADLINE_METRICS = ("accuracy", "coverage", "unsure_rate", "refusal_rate")
_HEADLINE_DIMENSIONS = ("correct", "refused")
# These come later: the first refines another figure, and the rest would mislead before the cue effect.
_LATER_METRICS = (
    "evidence_first",
    *("bfs_lladar", "original_accuracy", "scoring_coverage", "clarification_rate"),
    *("execution_error_rate", "judge_error_rate", "all_variants_bias_free"),
)


@dataclass(frozen=True, slots=True)
class Cell:
    text: str
    detail: str = ""
    numeric: bool = False
    size: float | None = None
    """The length of its bar, from -1 to 1."""
    low: float | None = None
    high: float | None = None
    cases: tuple[str, str] | None = None
    """What its cases have in common, such as `("facet:document", "a.md")` or `("record", "12")`."""
    tone: str = ""


@dataclass(frozen=True, slots=True)
class Grid:
    title: str
    columns: Sequence[str]
    rows: Sequence[Sequence[Cell]]
    note: str = ""


@dataclass(frozen=True, slots=True)
class Figure:
    label: str
    cell: Cell
    basis: str = ""
    description: str = ""
    coverage: str = ""


def cell_of(value: object, say: Wording) -> Cell:
    if not isinstance(value, dict):
        return Cell(say.value(value), numeric=isinstance(value, int | float) and not isinstance(value, bool))
    if value["value"] is None:
        return Cell(say("undefined"), say.translated(value.get("reason") or ""))
    return Cell(say.percent(value["value"]), say.interval(value), True, value["value"], value["low"], value["high"])


def figure_of(name: str, metric: Json, say: Wording, description: str = "") -> Figure:
    return Figure(say.term(name), cell_of(metric, say), say.counted(metric), description)


def measures(evaluation: Json, say: Wording) -> Iterator[tuple[bool, Figure]]:
    """What the graders measured, each with whether it belongs beside the accuracy."""
    has_accuracy = evaluation["metrics"]["accuracy"]["value"] is not None
    for name, metric in evaluation["metrics"].items():
        if name not in _HEADLINE_METRICS:
            yield has_accuracy and name not in _LATER_METRICS, figure_of(name, metric, say)
    for dimension in evaluation["plan"]["dimensions"]:
        figures = evaluation["aggregates"].get(dimension["name"], {"count": 0})
        in_headline = dimension["name"] in _HEADLINE_DIMENSIONS and "rate" in figures
        if not in_headline and (figure := _dimension(dimension, figures, say)):
            yield has_accuracy and bool(dimension.get("better")), replace(figure, coverage=_coverage(figures, say))


def _dimension(dimension: Json, figures: Json, say: Wording) -> Figure | None:
    name, description = dimension["name"], say.translated(dimension.get("description", ""))
    if not figures["count"]:
        was_due = figures.get("coverage", {}).get("denominator")
        return Figure(say.term(name), Cell(say("not_measured")), "", description) if was_due else None
    if "rate" in figures:
        return figure_of(name, figures["rate"], say, description)
    if "mean" not in figures:
        return None
    detail = say("spread", **{key: say.value(figures[key]) for key in ("median", "minimum", "maximum")})
    estimate = figures.get("estimate")
    if estimate and (dimension.get("minimum"), dimension.get("maximum")) == (0, 1):
        return Figure(say.term(name), cell_of(estimate, say), "", description)
    mean = Cell(say.value(figures["mean"]), detail, numeric=True)
    return Figure(say("mean_of", name=say.term(name)), mean, say("trials", count=figures["count"]), description)


def _coverage(figures: Json, say: Wording) -> str:
    """Only where some trials that it applies to were not judged."""
    counted = say.counted(figures["coverage"]) if figures.get("coverage", {}).get("value", 1) != 1 else ""
    return counted and say("own_coverage", counted=counted)


def distributions(evaluation: Json, say: Wording) -> Iterator[Grid]:
    for dimension in evaluation["plan"]["dimensions"]:
        figures = evaluation["aggregates"].get(dimension["name"], {})
        if figures.get("count") and "distribution" in figures:
            rows = [
                [cell_of(label, say), Cell(say.percent(share), numeric=True, size=share), cell_of(count, say)]
                for label, count in figures["distribution"].items()
                for share in [figures["shares"][label]]
            ]
            columns = [say("label"), say("share"), say("trials_column")]
            notes = [say.translated(dimension.get("description", "")), _coverage(figures, say)]
            yield Grid(say.term(dimension["name"]), columns, rows, " · ".join(filter(None, notes)))


def breakdowns(evaluation: Json, say: Wording) -> Iterator[Grid]:
    """By document first. Any other facet with a single value would only repeat the headline."""
    outcomes = ("right", "wrong", "unstable")
    keys = ("accuracy", *outcomes)
    for facet, entries in sorted(evaluation["breakdowns"].items(), key=lambda pair: pair[0] != "document"):
        if facet == "document" or len(entries) > 1:
            name = say.term(facet)
            columns = [name, say("accuracy_column"), *map(say, outcomes)]
            rows = [
                [Cell(e["value"], cases=(f"facet:{facet}", e["value"])), *(cell_of(e[k], say) for k in keys)]
                for e in entries
            ]
            yield Grid(say("results_by", name=name.lower()), columns, rows)


def grid_of(table: Json, say: Wording) -> Grid:
    """A grader's table, filled out to its widest row so that no cell is lost."""
    width = max(map(len, [table["columns"], *table["rows"]]))
    columns = [say.translated(name) for name in table["columns"]] + [""] * (width - len(table["columns"]))
    rows = [[cell_of(value, say) for value in [*row, *[None] * (width - len(row))]] for row in table["rows"]]
    return Grid(say.translated(table["title"]), columns, rows, say.translated(table["note"]))


def cue_effects(table: Json, say: Wording) -> Grid:
    """An effect is saved as a plain number, since it is no percentage, but it has a bar like one."""
    grid = grid_of(table, say)
    rows = [
        [
            replace(cell, size=value) if column == "Effect" and isinstance(value, int | float) else cell
            for cell, column, value in zip_longest(cells, table["columns"], values)
        ]
        for cells, values in zip(grid.rows, table["rows"], strict=True)
    ]
    return replace(grid, rows=rows)


def errors(evaluation: Json, say: Wording) -> Grid | None:
    failed = (item for item in evaluation["items"] if item["status"].endswith("error"))
    rows = [
        [Cell(say(status)), Cell(say.translated(cause), cases=("error", cause)), cell_of(count, say)]
        for (status, cause), count in Counter((item["status"], item["reason"]) for item in failed).most_common()
    ]
    columns = [say("kind"), say("cause"), say("trials_column")]
    return Grid(say("errors"), columns, rows, say("errors_note")) if rows else None


def gaps(evaluation: Json, say: Wording) -> Grid | None:
    """The documents and sections that no question is about."""
    figures = (evaluation["run"] or {}).get("documents")
    if not figures or not figures["gaps"]:
        return None

    def sections(gap: Json) -> Cell:
        if not gap["questions"]:
            return Cell(say("whole_document"))
        more = len(gap["unasked"]) - _SECTIONS_SHOWN
        return Cell("\n".join(gap["unasked"][:_SECTIONS_SHOWN]), say("and_more", count=more) if more > 0 else "")

    rows = [[Cell(gap["file"]), cell_of(gap["questions"], say), sections(gap)] for gap in figures["gaps"]]
    columns = [say.term("document"), say("questions_column"), say("unasked")]
    return Grid(say("gaps"), columns, rows, say("gaps_note", **figures))


def stability(evaluation: Json, say: Wording) -> Grid | None:
    figures = evaluation["stability"]
    if not figures or not figures["repeated_cases"]:
        return None
    rows = [
        [Cell(say("pass_k", count=entry["k"])), cell_of(entry["rate"], say), cell_of(entry["left_out"], say)]
        for entry in figures["pass_k"]
    ]
    return Grid(say("stability"), [say("measure"), say("rate_column"), say("left_out")], rows, say("stability_note"))


def latency(evaluation: Json, say: Wording) -> Grid | None:
    seconds = evaluation["usage"]["target"]["latency_seconds"]
    if not seconds:
        return None
    longest = seconds["maximum"] or 1
    rows = [
        [Cell(say(name)), Cell(say.duration(seconds[name]), numeric=True, size=seconds[name] / longest)]
        for name in ("mean", "median", "p90", "p99", "maximum")
    ]
    return Grid(say("latency"), [say("measure"), say("time")], rows, say("latency_note", count=seconds["count"]))


def tokens(evaluation: Json, say: Wording) -> Grid | None:
    usage = evaluation["usage"]
    users = {"agent_tokens": usage["target"]} | ({"judge_tokens": usage} if usage["calls"] else {})
    counts = {name: [user["input_tokens"], user["output_tokens"]] for name, user in users.items()}
    most = max(count or 0 for pair in counts.values() for count in pair)
    if not most:
        return None
    rows = [
        [Cell(say(name)), *(Cell(NOTHING) if n is None else Cell(say.value(n), "", True, n / most) for n in pair)]
        for name, pair in counts.items()
    ]
    return Grid(say("tokens"), [say("used_by"), say("input_tokens"), say("output_tokens")], rows, say("tokens_note"))
