"""What the case table is made from. It travels as data, and the page draws one screenful at a time."""

import json
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from typing import Any, NamedTuple
from urllib.parse import urlencode

from markupsafe import Markup

from lladar_core import Json

_MOST_CHOICES = 200
_URGENT = (
    *("broken", "error", "fixed", "wrong", "has_error", "unstable"),
    *("failed_check", "ungrounded", "flagged", "stale", "has_unsure"),
)
_OUTCOMES = (*_URGENT, "has_correction", "right", "unscored", "probe")
_WORDS = (
    *("expected", "answer", "baseline", "showing", "no_match", "as_written", "case_link", "see_set"),
    *("retrieved", "holds_evidence", "calls"),
)
_encode = json.JSONEncoder(ensure_ascii=False, separators=(",", ":")).encode
Tag = tuple[str, str]
"""A filter's name, and one of its values."""


class Choice(NamedTuple):
    value: str
    tag: int
    label: str
    cases: int


class Browser:
    """Each case carries tags, and each choice of a filter is one tag."""

    def __init__(self, view: Any) -> None:
        self._view, self._say = view, view.say
        self._visible = lru_cache(4096)(view.visible)
        self._tags: dict[Tag, int] = {}
        self._counts: Counter[int] = Counter()
        self._changed = view.comparison.changed if view.comparison else {}
        self._causes: dict[int, list[Tag]] = {}
        for cause in view.causes:
            for index in cause.records:
                self._causes.setdefault(index, []).append(("cause", cause.label))
        self._errors = {row[1].cases[1] for row in view.errors.rows[:_MOST_CHOICES]} if view.errors else set()
        self._ranked = sorted(map(self._ranking, view.cases))
        self._probes = list(self._probe_entries())

    @property
    def words(self) -> dict[str, str]:
        return {name: self._say(name) for name in (*_OUTCOMES, *_WORDS)}

    def data(self) -> Iterator[Markup]:
        """A JSON array of the cases, with those that need attention first."""
        return _array(self._entries())

    def passages(self) -> Iterator[Markup]:
        """A JSON array of what the agent retrieved. The cases refer to it, so that each passage stands once."""
        return _array([self._view.visible(name), self._view.visible(text)] for name, text in self._view.passages)

    def link(self, group: str, value: str) -> str:
        """The address of the cases with this tag, if a filter offers it."""
        if group == "record":
            return f"#case-{value}"
        query = urlencode({group: self._visible(value)}, errors="replace")
        return f"#cases?{query}" if (group, value) in self._tags else ""

    @property
    def filters(self) -> Iterator[tuple[str, str, list[Choice]]]:
        """Each one's name, title and choices."""
        say = self._say
        groups: dict[str, dict[str, int]] = {"outcome": {}}
        for (group, value), tag in sorted(self._tags.items()):
            groups.setdefault(group, {})[value] = tag
        for group, tags in groups.items():
            if group in ("outcome", "change"):
                labels = {name: say(name) for name in _OUTCOMES if name in tags}
            else:
                labels = {value: self._view.shortened(value, 80) for value in tags}
            title = say.term(group.partition(":")[2]) if ":" in group else say(group)
            if len(tags) <= _MOST_CHOICES or group == "facet:document":
                yield group, title, [Choice(v, tags[v], label, self._counts[tags[v]]) for v, label in labels.items()]

    def _ranking(self, case: Json) -> tuple[int, int, tuple[int, ...]]:
        index = case["record_index"]
        marks = self._view.marks(case)
        tags = [("outcome", name) for name in sorted(marks)] + self._causes.get(index, [])
        if index in self._changed:
            marks.add(change := self._changed[index][0])
            tags.append(("change", change))
        tags += [(f"facet:{name}", value) for name, value in case.get("facets", {}).items()]
        for item in self._view.items[index]:
            tags += [("error", item["reason"])] if item["reason"] in self._errors else []
            tags += [
                (f"value:{name}", self._say.value(value))
                for name, value in item["values"].items()
                if name != "correct" and isinstance(value, bool | str) and not (name == "cause" and self._causes)
            ]
        urgency = next((rank for rank, name in enumerate(_URGENT) if name in marks), len(_URGENT))
        return urgency, index, self._count(tags)

    def _count(self, tags: Iterable[Tag]) -> tuple[int, ...]:
        numbers = tuple(self._tags.setdefault(tag, len(self._tags)) for tag in dict.fromkeys(tags))
        self._counts.update(numbers)
        return numbers

    def _entries(self) -> Iterator[Json]:
        for _, index, tags in self._ranked:
            yield self._entry(self._view.record(index), tags)
        yield from self._probes

    def _entry(self, record: Any, tags: Sequence[int]) -> Json:
        say, visible, telling = self._say, self._visible, record.telling
        answers = [self._answer(answer) for answer in record.answers]
        position = next(n for n, answer in enumerate(record.answers) if answer is telling)
        preview = self._view.joined(telling.preview)
        entry = {
            "index": record.index,
            "outcome": record.standing,
            "tags": tags,
            "question": visible(record.question),
            "expected": visible(record.expected),
            "telling": position,
            "preview": preview != answers[position]["text"] and preview,
            "answers": answers,
            "findings": list(map(visible, record.findings)),
            "quotes": [[visible(quote.place), *self._quoted(quote)] for quote in record.quotes],
            "facets": [visible(say("named", name=say.term(n), value=value)) for n, value in record.facets.items()],
        }
        if record.index in self._changed:
            comparison, (name, change) = self._view.comparison, self._changed[record.index]
            before = [
                visible(text) for text in (comparison.score(change, "baseline"), comparison.said(change, "baseline"))
            ]
            entry["change"] = [name, *before]
        return _lean(entry)

    @staticmethod
    def _quoted(quote: Any) -> list[object]:
        cells = quote.cells
        return [[], cells] if cells else [quote.pieces]

    def _answer(self, answer: Any) -> Json:
        shown, visible = self._view.shown, self._visible
        text, spans = shown(answer.text, answer.spans)
        return _lean(
            {
                "result": answer.result,
                "verdict": answer.verdict,
                "trials": self._view.trials(answer.trials),
                "text": text,
                "spans": spans,
                "notes": [
                    visible(line) for line in (*answer.reasons, " · ".join(answer.values), *answer.details) if line
                ],
                "problems": [list(map(visible, problem)) for problem in answer.problems],
                "turns": [[t.role, t.speaker, t.cited, *shown(t.text, t.spans)] for t in answer.transcript],
                "sources": [
                    [s.passage, s.score, s.has_evidence, s.spans and shown(s.text, s.spans)[1]] for s in answer.sources
                ],
                "sourcesNote": answer.sources_note,
                "calls": [[visible(call.request), call.outcome, call.failed] for call in answer.calls],
            }
        )

    def _probe_entries(self) -> Iterator[Json]:
        """Questions that were asked in a run beside this one are known only from their sets."""
        view, visible = self._view, self._visible
        asked = {items[0]["question"] for items in view.items.values()} if view.answer_sets else set()
        number = 0
        for place, answer_set in enumerate(view.answer_sets, 1):
            for column in answer_set.columns:
                if column.question not in asked:
                    asked.add(column.question)
                    number += 1
                    yield {
                        "index": f"P{number}",
                        "outcome": "probe",
                        "tags": self._count([("outcome", "probe")]),
                        "question": visible(column.question),
                        "answers": [{"text": visible(text)} for text in column.answers],
                        "facets": [visible(self._say("named", name=answer_set.dimension, value=column.label))],
                        "set": place,
                    }


def _lean(entry: Json) -> Json:
    return {name: value for name, value in entry.items() if value or name in ("index", "question", "text")}


def _array(entries: Iterable[object]) -> Iterator[Markup]:
    yield Markup("[")
    for number, entry in enumerate(entries):
        # With no `<` in it, the data can neither end its script element nor open a comment.
        yield Markup(",\n" * bool(number) + _encode(entry).replace("<", "\\u003c"))
    yield Markup("]")
