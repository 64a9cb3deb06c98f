import csv
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import lru_cache, partial
from itertools import chain
from types import SimpleNamespace
from typing import Any, Literal

from lladar_core import Context, Evaluation, Report, hookimpl
from lladar_core.services.reports import ReportView
from lladar_core.toolkit import guarded

_ITEM_COLUMNS = ("record_index", "trial", "question", "expected_answer", "actual_response", "status")
_OTHER_COLUMNS = ("reason", "unsure", "case_outcome", "findings", "source", "quote", "transcript")
# Each of these is there only if some trial has what its first entry names.
_EXTRA_COLUMNS: dict[str, tuple[str, Callable[[Any], object]]] = {
    "judged_part": ("judged", lambda answer: answer.judged),
    "corrected": ("corrected", lambda answer: bool(answer.item.get("details", {}).get("corrected"))),
    "unjudged": ("unjudged", lambda answer: "\n".join(answer.unjudged)),
    "failed_checks": ("failed_checks", lambda answer: "\n".join(map(": ".join, answer.failed_checks))),
    "unsupported": ("unsupported", lambda answer: "\n".join(map(" · ".join, answer.claims))),
    "sources": ("sources", lambda answer: "\n".join(answer.source_lines)),
    "tool_calls": ("tool_calls", lambda answer: "\n".join(answer.call_lines)),
}


@dataclass(frozen=True)
class Method:
    lang: Literal["en", "zh-TW"] = "en"
    """The language of the report."""

    @hookimpl
    def lladar_report(self, evaluation: Evaluation, ctx: Context) -> Report:
        view = ctx.service(ReportView).view(evaluation, self.lang)
        line = csv.writer(SimpleNamespace(write=str)).writerow  # returns what `write` does
        cell = lru_cache(typed=True)(partial(_cell, view=view))
        lines = (line([cell(value) for value in row]) for row in self._rows(evaluation, view))
        return Report(chain("\N{BYTE ORDER MARK}", lines))

    def _rows(self, evaluation: Evaluation, view: Any) -> Iterator[list[object]]:
        """In English, headings and statuses are the evaluation's own names, which scripts can rely on."""
        heading, word = (str, str) if self.lang == "en" else (view.say.term, view.say)
        dimensions = [dimension["name"] for dimension in evaluation["plan"]["dimensions"]]
        facets = list(dict.fromkeys(name for case in view.cases for name in case.get("facets", ())))
        present = {name for item in evaluation["items"] for name in (*item, *item.get("details", ()))}
        extras = {name: value for name, (needs, value) in _EXTRA_COLUMNS.items() if needs in present}
        yield _distinct([heading(name) for name in (*_ITEM_COLUMNS, *dimensions, *_OTHER_COLUMNS, *facets, *extras)])
        for record in view.records():
            about_case = [
                word("stale" if record.standing == "stale" else record.outcome),
                "\n".join(record.findings),
                "\n".join(quote.place for quote in record.quotes),
                "\n".join(quote.text for quote in record.quotes),
            ]
            about_trial: dict[int, list[object]] = {}
            for answer in record.answers:
                cells = [
                    *map(answer.item["values"].get, dimensions),
                    *(answer.reason, answer.item.get("unsure", False), *about_case),
                    "\n".join(f"[{turn.speaker}] {turn.text}" for turn in answer.transcript),
                    *map(record.facets.get, facets),
                    *(value(answer) for value in extras.values()),
                ]
                about_trial |= dict.fromkeys(answer.trials, cells)
            for item in view.items[record.index]:
                own = [word(item[name]) if name == "status" else item[name] for name in _ITEM_COLUMNS]
                yield own + about_trial[item["trial"]]


def _distinct(headings: list[str]) -> list[object]:
    """A user's facet may be named like one of our columns."""
    return [
        f"{heading} ({seen + 1})" if (seen := headings[:position].count(heading)) else heading
        for position, heading in enumerate(headings)
    ]


def _cell(value: object, view: Any) -> object:
    if isinstance(value, bool):
        return "true" if value else "false"
    return guarded(view.visible(value)) if isinstance(value, str) else value
