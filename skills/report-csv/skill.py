import csv
import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain
from types import SimpleNamespace
from typing import Any, Literal

from lladar_core import Context, Json, Report, hookimpl
from lladar_core.services.reports import ReportView

# Spreadsheets skip leading space, and take the full-width signs too.
_FORMULA = re.compile(r"\t|\s*[=+\-@＝＋－＠]")
_ITEM_COLUMNS = ("record_index", "trial", "question", "expected_answer", "actual_response", "status")
_OTHER_COLUMNS = ("reason", "unsure", "case_outcome", "findings", "source", "quote", "transcript")


@dataclass(frozen=True)
class Method:
    lang: Literal["en", "zh-TW"] = "en"
    """The language of the report."""

    @hookimpl
    def lladar_report(self, evaluation: Json, ctx: Context) -> Report:
        view = ctx.service(ReportView).view(evaluation, self.lang)
        line = csv.writer(SimpleNamespace(write=str)).writerow  # returns what `write` does
        lines = (line([_cell(value, view) for value in row]) for row in self._rows(evaluation, view))
        return Report(view.encoded(chain("\N{BYTE ORDER MARK}", lines)))

    def _rows(self, evaluation: Json, view: Any) -> Iterator[list[object]]:
        """In English, headings and statuses are the evaluation's own names, which scripts can rely on."""
        heading, word = (str, str) if self.lang == "en" else (view.say.term, view.say)
        dimensions = [dimension["name"] for dimension in evaluation["plan"]["dimensions"]]
        facets = list(dict.fromkeys(name for case in view.cases for name in case.get("facets", ())))
        yield _distinct([heading(name) for name in (*_ITEM_COLUMNS, *dimensions, *_OTHER_COLUMNS, *facets)])
        for record in view.records():
            transcripts = {trial: answer.transcript for answer in record.answers for trial in answer.trials}
            for item in view.items[record.index]:
                yield [
                    *(word(item[name]) if name == "status" else item[name] for name in _ITEM_COLUMNS),
                    *map(item["values"].get, dimensions),
                    view.say.translated(item["reason"]),
                    item.get("unsure", False),
                    word(record.outcome),
                    "\n".join(record.findings),
                    "\n".join(source.place for source in record.sources),
                    "\n".join(source.quote for source in record.sources),
                    "\n".join(f"[{turn.speaker}] {turn.text}" for turn in transcripts[item["trial"]]),
                    *map(record.facets.get, facets),
                ]


def _distinct(headings: list[str]) -> list[object]:
    """A user's facet may be named like one of our columns."""
    return [
        f"{heading} ({seen + 1})" if (seen := headings[:position].count(heading)) else heading
        for position, heading in enumerate(headings)
    ]


def _cell(value: object, view: Any) -> object:
    if isinstance(value, bool):
        return "true" if value else "false"
    if not isinstance(value, str):
        return value
    text = view.visible(value)
    return f"'{text}" if _FORMULA.match(text) else text
