"""A comparison in words: for the console, for a pull request, and as a page."""

from __future__ import annotations

import base64
import hashlib
import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from lladar_core import Json, printable
from lladar_core.services.reports import Wording
from lladar_core.toolkit import counted, shortened

from .runs import LINE_CHARACTERS

_FOLDER = Path(__file__).parent
_CHANGES_SHOWN = 5
_MARKS = {"regression": "worse", "improvement": "better", "inconclusive": "in doubt", "higher": "up", "lower": "down"}


class Cell(NamedTuple):
    value: str
    change: str = ""
    """The difference from the baseline, with its interval."""
    mark: str = ""
    """Set where the difference is real, or in doubt."""


@dataclass(frozen=True)
class Page:
    comparison: Json
    say: Wording

    @property
    def candidates(self) -> list[Json]:
        return list(self.comparison.get("candidates", [self.comparison]))

    @property
    def names(self) -> list[str]:
        return [self.comparison["baseline_name"], *(candidate["candidate_name"] for candidate in self.candidates)]

    @staticmethod
    def heading(result: Json) -> str:
        return str(result["verdict"]).replace("_", " ").capitalize()

    @staticmethod
    def reasons(candidate: Json) -> list[str]:
        return list(candidate["failures"] or [doubt["text"] for doubt in candidate["doubts"]])

    def summary(self, candidate: Json) -> str:
        reasons = "; ".join(self.reasons(candidate))
        text = f"{self.heading(candidate)}{reasons and ': '}{reasons}."
        if candidate["difference"] is None:
            return text
        reach = "These cases are too few to detect any drop."
        if candidate["detectable_drop"] is not None:
            drop = self.say.points(candidate["detectable_drop"]).lstrip("+")
            reach = f"These cases would detect a drop of {drop} points four times in five."
        accuracy = candidate["measures"][0]
        before, after = (self.say.percent(accuracy[side]) for side in ("baseline", "candidate"))
        change, low, high = (self.say.points(accuracy["difference"][name]) for name in ("value", "low", "high"))
        return (
            f"{text} On {counted(candidate['paired_cases'], 'paired case')}, accuracy went from {before} to {after}: "
            f"{change} points (95% interval {low} to {high}, {self.say.p_value(accuracy['adjusted_p_value'])}). {reach}"
        )

    def rows(self) -> Iterator[tuple[str, list[Cell]]]:
        """Each measure's title, and a cell for the baseline and for each candidate."""
        by_name = [{measure["name"]: measure for measure in candidate["measures"]} for candidate in self.candidates]
        for name in dict.fromkeys(name for measures in by_name for name in measures):
            measures = [own.get(name) for own in by_name]
            fullest = max(filter(None, measures), key=lambda measure: measure["paired"])
            title = ": ".join(self.say.term(part) for part in name.split(": "))
            yield title, [Cell(self._value(fullest, "baseline")), *map(self._cell, measures)]

    def _value(self, measure: Json, side: str) -> str:
        return (
            self.say.percent(measure[side]) if measure["kind"] in ("rate", "share") else self.say.value(measure[side])
        )

    def _cell(self, measure: Json | None) -> Cell:
        if measure is None:
            return Cell("not measured")
        is_rate, difference = measure["kind"] in ("rate", "share"), measure["difference"]
        change, low, high = (
            self.say.points(number) if is_rate else f"{'+' * (number >= 0)}{self.say.value(number)}"
            for number in (difference["value"], difference["low"], difference["high"])
        )
        return Cell(
            self._value(measure, "candidate"), f"{change} ({low} to {high})", _MARKS.get(measure["verdict"], "")
        )

    @cached_property
    def _case_measure(self) -> Json:
        measures = (measure for candidate in self.candidates for measure in candidate["measures"])
        return dict(next(measure for measure in measures if measure["name"] == self.comparison["case_measure"]))

    def tags(self, scores: list[float | None]) -> str:
        """For the page's filter: which candidates did worse than the baseline on a case, and which better."""
        higher, (base, *others) = self._case_measure["better"] == "higher", scores
        if base is None:
            return ""
        changed = [(n, score > base) for n, score in enumerate(others, 1) if score is not None and score != base]
        return " ".join(f"{'better' if rose == higher else 'worse'}-{n}" for n, rose in changed)

    def score(self, score: float | None, answer: str | None) -> tuple[str, str]:
        """How a variant did on a case: a class for its colour, and words."""
        measure = self._case_measure
        if score is None:
            return "none", "Not asked" if answer is None else "Not judged"
        if measure["kind"] != "rate":
            return "mixed", self.say.value(score)
        good = score if measure["better"] == "higher" else 1 - score
        return {1.0: ("good", "Pass"), 0.0: ("bad", "Fail")}.get(good, ("mixed", f"Pass in {self.say.percent(good)}"))

    def console(self) -> str:
        several, lines = len(self.candidates) > 1, []
        for candidate in self.candidates:
            lines.append(f"{candidate['candidate_name']}: " * several + candidate["summary"])
            lines += [f"Warning: {warning}" for warning in candidate["warnings"]]
        table = [["", *self.names]]
        table += [[title, *("  ".join(filter(None, cell)) for cell in cells)] for title, cells in self.rows()]
        widths = [max(map(len, column)) for column in zip(*table, strict=True)]
        if len(table) > 2 or several:  # With one measure, the summary has said it all.
            lines += ["  " + "   ".join(map(str.ljust, row, widths)).rstrip() for row in table]
        for candidate in self.candidates:
            for kind in ("broken", "fixed"):
                if changes := candidate[kind]:
                    shown = [] if several else changes[:_CHANGES_SHOWN]
                    more = f", of which the first {len(shown)}" if 0 < len(shown) < len(changes) else ""
                    whose = f" by {candidate['candidate_name']}" * several
                    lines.append(f"{kind.capitalize()}{whose}: {counted(len(changes), 'case')}{more}")
                    lines += [line for change in shown for line in _change_lines(change)]
        return "\n".join(lines)

    def render(self, template: str) -> str:
        from jinja2 import Environment, FileSystemLoader, StrictUndefined
        from markupsafe import Markup

        is_html = ".html" in template
        environment = Environment(
            loader=FileSystemLoader(_FOLDER),
            autoescape=is_html,
            finalize=lambda value: (printable if is_html else _as_markdown)(value) if type(value) is str else value,
            undefined=StrictUndefined,
            trim_blocks=True,
            lstrip_blocks=True,
        )
        assets = {name: (_FOLDER / f"variants.{name}").read_text("utf-8") for name in ("css", "js") if is_html}
        hashes = {
            name: base64.b64encode(hashlib.sha256(text.encode()).digest()).decode() for name, text in assets.items()
        }
        helpers = {"one_line": _one_line, "asked": _asked, "said": _said, "counted": counted, "hashes": hashes}
        return environment.get_template(template).render(
            page=self, comparison=self.comparison, **helpers, **{name: Markup(text) for name, text in assets.items()}
        )


def _said(change: Json, side: str) -> str:
    if error := change[f"{side}_error"]:
        return f"(error) {error}"
    return str(change.get(f"{side}_part") or change[f"{side}_answer"])


def _asked(change: Json) -> str:
    measure = change.get("measure", "accuracy")
    return ("" if measure == "accuracy" else f"({measure}) ") + _one_line(change["question"])


def _one_line(text: str) -> str:
    return shortened(printable(text), LINE_CHARACTERS)


def _change_lines(change: Json) -> Iterator[str]:
    yield f"  - {_asked(change)}\n    expected:  {_one_line(change['expected_answer'])}"
    yield f"    baseline:  {_one_line(_said(change, 'baseline'))}"
    yield f"    candidate: {_one_line(_said(change, 'candidate'))}"


def _as_markdown(text: str) -> str:
    """A zero-width space keeps a forge from making a link or a mention of it."""
    text = re.sub(r"[\\`*_\[\]<>|~&$#!]", r"\\\g<0>", " ".join(printable(text).split()))
    return re.sub(r"@|:(?=//)|(?<=www)\.|(?<=#)(?=\d)", "\\g<0>\u200b", text)
