"""Decides whether an evaluation is good enough. An error is never a score, so too little evidence cannot pass."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from lladar_core import Blocked, Context, Evaluation, GateFailed, LladarError
from lladar_core.services.gates import DEFAULT_MIN_COVERAGE, Vetoes
from lladar_core.services.tabulation import ItemEntry
from lladar_core.toolkit import HEADLINE, counted

_DEFAULT_MAX_UNSURE = 0.5
_COUNTED_KINDS = ("wrong", "unstable", "constant_answer")
_ACCURACY = "accuracy"


@dataclass
class Thresholds:
    ctx: Context

    def __post_init__(self) -> None:
        settings = self.ctx.settings
        self.min_coverage: float | None = getattr(settings, "min_coverage", None)
        self.max_unsure: float | None = getattr(settings, "max_unsure", None)
        # Sorted, so that the higher of two floors for one measure stands.
        self.floors = dict(sorted(map(_floor, getattr(settings, "fail_under", ()))))
        self.fail_on = [kind.strip() for entry in getattr(settings, "fail_on", ()) for kind in entry.split(",")]

    def require_known_kinds(self, more: Sequence[str] = ()) -> None:
        """A mistyped kind would be a gate that cannot fail."""
        if not self.fail_on:
            return
        catalog, skills = self.ctx.catalog, self.ctx.settings.skill
        passed = [catalog.skill(s, self.ctx.folder_of("skill")) for s in skills if isinstance(s, str | Path)]
        allowed = sorted({*_COUNTED_KINDS, *more, *catalog.finding_kinds(passed)})
        if unknown := [kind for kind in self.fail_on if kind not in allowed]:
            raise LladarError(f"--fail-on {unknown[0]}: no skill reports that kind. Choose from: {', '.join(allowed)}.")

    def vetoes(self, evaluation: Evaluation, max_unsure: float | None) -> Vetoes:
        return Vetoes(*must_pass(evaluation), too_unsure(evaluation, max_unsure))

    def __bool__(self) -> bool:
        return bool(self.floors or self.fail_on) or self.min_coverage is not None or self.max_unsure is not None

    def require_pass(self, evaluation: Evaluation) -> None:
        """A measure that is judged well enough can fail the gate, but all must be for it to pass."""
        if not evaluation["summary"]["evaluated"]:
            raise Blocked(f"Nothing was judged: {evaluation['items'][0]['reason']}. Fix that and try again.")
        if not self:
            return
        failures, doubts = must_pass(evaluation)
        for name, floor in self.floors.items():
            value, is_rate, undefined = _measure(evaluation, name)
            if value is not None and is_rate and floor > 1:
                raise LladarError(f"--fail-under {name} must be at most 1, not {floor:g}. For 90%, write 0.9.")
            if value is None:
                doubts.append(f"--fail-under tests {name}, which is undefined: {undefined}.")
            elif short := self._short(evaluation, name):
                doubts.append(short)
            elif value < floor - 1e-12:
                failures.append("{} is {}, under {}".format(name, *told_apart(value, floor, is_rate)))
        found = Counter(finding["kind"] for finding in evaluation["findings"])
        for kind in self.fail_on:
            if short := self._short(evaluation, kind):
                doubts.append(short)
            elif found[kind]:
                failures.append(f"{counted(found[kind], 'finding')} of kind {kind}")
            elif kind not in evaluation["tested"]:
                doubts.append(
                    f"--fail-on {kind}: this evaluation could not have found that, because it lacks the questions, "
                    "the repeats or the judge that it takes. Add those, or drop that gate."
                )
        if failures:
            raise GateFailed(f"The gate failed: {'; '.join(failures)}.")
        if not (self.floors or self.fail_on):
            doubts += filter(None, (self._short(evaluation, name) for name in ("", *evaluation["aggregates"])))
        gates_accuracy = not self.floors.keys().isdisjoint((_ACCURACY, HEADLINE))
        limit = _DEFAULT_MAX_UNSURE if self.max_unsure is None and gates_accuracy else self.max_unsure
        if doubt := next(iter(doubts), None) or too_unsure(evaluation, limit):
            raise Blocked(doubt)

    def _short(self, evaluation: Evaluation, name: str) -> str | None:
        needed = DEFAULT_MIN_COVERAGE if self.min_coverage is None else self.min_coverage
        coverage, cause = min(_coverages(evaluation, name), default=(evaluation["summary"]["coverage"], ""))
        if coverage >= needed:
            return None
        had, wanted = told_apart(coverage, needed)
        return (
            f"Only {had} of the trials were judged{name and f' for {name}'}, and the gate needs {wanted}"
            f"{cause and f' ({cause})'}. Retry the errors, or lower --min-coverage."
        )


def _floor(text: str) -> tuple[str, float]:
    name, _, number = (part.strip() for part in text.rpartition("="))
    try:
        floor = float(number)
    except ValueError:
        floor = math.nan
    if not math.isfinite(floor):
        raise LladarError(f"--fail-under must be a number, or NAME=X, not {text!r}. For 90%, write 0.9.")
    if name in ("", _ACCURACY) and not 0 <= floor <= 1:
        raise LladarError(f"--fail-under must be from 0 to 1, not {floor:g}. For 90%, write 0.9.")
    return name or _ACCURACY, floor


def _measure(evaluation: Evaluation, name: str) -> tuple[float | None, bool, str | None]:
    """A metric's or a dimension's value, whether it is a rate, and why it is undefined."""
    aggregate = evaluation["aggregates"].get(name, {})
    if figure := evaluation["metrics"].get(name) or aggregate.get("rate"):
        return figure["value"], True, figure.get("reason")
    if "mean" in aggregate:
        return aggregate["mean"], False, "no trial has a value"
    numeric = (dimension for dimension, about in evaluation["aggregates"].items() if about["type"] != "categorical")
    return None, True, f"this evaluation has only {', '.join([*evaluation['metrics'], *numeric])}"


def _coverages(evaluation: Evaluation, name: str) -> Iterator[tuple[float, str]]:
    """Of whatever gives this metric, dimension or kind of finding, each with a cause."""
    dimension = HEADLINE if name in (_ACCURACY, "wrong", "unstable") else name
    own = evaluation["aggregates"].get(dimension, {}).get("coverage")
    for grader in evaluation.get("graders", ()):
        gives = grader["dimensions"] if own else (*grader["metrics"], *grader["findings"])
        if dimension in gives and (share := (own or grader["coverage"])["value"]) is not None:
            yield share, grader["first_error"] or ""


def must_pass(evaluation: Evaluation) -> tuple[list[str], list[str]]:
    """The cases marked `must_pass` that failed, and those of which that is not known."""
    cases = {case["record_index"]: case for case in evaluation["cases"] if case.get("must_pass")}
    good = {d["name"]: d["better"] == "higher" for d in evaluation["plan"]["dimensions"] if d.get("better")}
    failed: dict[int, str] = {}
    unknown: dict[int, str] = {}

    def outcomes(item: ItemEntry) -> list[bool | None]:
        given = item["values"].keys() | item.get("unjudged", {}).keys()
        own = {name: True for name in (HEADLINE, "checks") if name in given}
        own |= {"checks": True} if "checks" in cases[item["record_index"]] else {}
        wanted = own or {name: value for name, value in good.items() if isinstance(item["values"].get(name), bool)}
        return [item["values"][n] is value if n in item["values"] else None for n, value in wanted.items()] or [None]

    for item in evaluation["items"] if cases else ():
        if (index := item["record_index"]) in cases:
            about = f"record {index} ({' '.join(item['question'].split())[:80]})"
            if False in (results := outcomes(item)):
                failed[index] = f"{about} is marked must_pass, and failed"
            elif None in results:
                unknown[index] = f"The must_pass {about} was not judged in every trial. Retry the errors."
    return list(failed.values()), list(unknown.values())


def too_unsure(evaluation: Evaluation, limit: float | None) -> str | None:
    share = evaluation["metrics"]["unsure_rate"]["value"] or 0
    if limit is None or share <= limit + 1e-12:
        return None
    return (
        "{} of the verdicts are unsure, and --max-unsure allows {}. ".format(*told_apart(share, limit))
        + "Use a better judge (--judge local, or --model), or raise --max-unsure."
    )


def told_apart(first: float, second: float, as_percent: bool = True) -> tuple[str, str]:
    """Two figures, with as many digits as it takes for them to differ."""
    forms = (f".{digits}%" if as_percent else f".{digits + 1}f" for digits in range(1, 12))
    form = next((form for form in forms if format(first, form) != format(second, form)), "")
    return format(first, form), format(second, form)
