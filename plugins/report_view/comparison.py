"""What a report says of the comparison with a baseline."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property

from lladar_core import Json

from .records import Record
from .tables import Cell, Grid
from .text import joined, preview
from .wording import Wording

_STANDING_OUT = ("regression", "inconclusive", "improvement")


@dataclass(frozen=True)
class Comparison:
    saved: Json
    say: Wording
    record: Callable[[int], Record]

    @property
    def verdict(self) -> str:
        return str(self.saved["verdict"])

    @property
    def title(self) -> str:
        return self.say(self.verdict)

    @property
    def against(self) -> str:
        name = self.saved.get("baseline_name", "baseline")
        return self.say("comparison") if name == "baseline" else self.say("against", name=name)

    @cached_property
    def _measures(self) -> list[Json]:
        """A comparison that lists no measures is of accuracy alone."""
        saved = self.saved
        accuracy = {"name": "accuracy", "kind": "rate", "verdict": self.verdict, "difference": saved["difference"]}
        accuracy |= {run: saved[f"{run}_accuracy"] for run in ("baseline", "candidate")}
        return list(saved.get("measures", [accuracy]))

    @property
    def reasons(self) -> list[str]:
        """Why the verdict is what it is."""
        say, saved = self.say, self.saved
        moved = (m for verdict in _STANDING_OUT for m in self._measures if m["verdict"] == verdict)
        sentences = [self._moved(measure) for measure in moved if _is_news(measure)]
        failures = [text for text in saved.get("failures", ()) if not text.endswith("by more than noise")]
        sentences += [say.translated(_sentence(text)) for text in failures]
        for doubt in saved.get("doubts", ()):
            figures = doubt | {"name": self._name(doubt.get("name") or doubt.get("kind", ""))}
            sentences.append(say.doubt(figures) or f"{_sentence(doubt['text'])} {doubt['advice']}")
        if self.verdict == "inconclusive" and "doubts" not in saved:
            sentences.append(say("inconclusive_note"))
        return sentences or [say("no_change_note")]

    @property
    def sentences(self) -> list[str]:
        say, saved = self.say, self.saved
        if not (difference := saved["difference"]):
            return self.reasons
        p = say.p_value(self._measures[0].get("adjusted_p_value") or saved["p_value"])
        more = [say("difference", count=saved["paired_cases"], points=say.points(difference["value"]), p=p)]
        if difference["low"] is not None:
            more.append(say("difference_range", low=say.points(difference["low"]), high=say.points(difference["high"])))
        drop = saved["detectable_drop"]
        more.append(say("undetectable") if drop is None else say("detectable", points=f"{drop * 100:.1f}"))
        return self.reasons + more

    @property
    def warnings(self) -> list[str]:
        return list(map(self.say.translated, self.saved["warnings"]))

    @property
    def table(self) -> Grid:
        say = self.say

        def row(measure: Json) -> list[Cell]:
            def signed(number: float) -> str:
                return say.points(number) if _is_share(measure) else f"{'+' * (number >= 0)}{say.value(number)}"

            change = measure["difference"]
            low, high = change["low"], change["high"]
            interval = "" if low is None else say("range", low=signed(low), high=signed(high))
            return [
                Cell(self._name(measure["name"])),
                *(Cell(self._value(measure, run), numeric=True) for run in ("baseline", "candidate")),
                Cell(signed(change["value"]), interval, numeric=True),
                Cell(say(measure["verdict"]), tone=measure["verdict"]),
            ]

        columns = [say(key) for key in ("measure", "baseline", "candidate", "change_column", "verdict")]
        return Grid(say("paired_measures"), columns, list(map(row, self._measures)), say("paired_note"))

    @cached_property
    def changed(self) -> dict[int, tuple[str, Json]]:
        """By record: `broken` or `fixed`, and the change."""
        return {change["record_index"]: (name, change) for name in ("broken", "fixed") for change in self.saved[name]}

    def changes(self, most: int) -> Iterator[tuple[str, int, Grid]]:
        """What broke and what was fixed: each one's name, its count and its first rows."""
        say = self.say
        columns = [say(key) for key in ("record_column", "question", "expected", "baseline", "candidate", "reason")]
        for name in ("broken", "fixed"):
            if changes := self.saved[name]:
                rows = list(map(self._change, changes[:most]))
                yield name, len(changes), Grid(say(f"{name}_title", count=len(changes)), columns, rows)

    def score(self, change: Json, run: str) -> str:
        score = change[f"{run}_score"]
        if score is None:
            return self.say("error")
        measure = next((m for m in self._measures if m["name"] == change.get("measure")), self._measures[0])
        if measure["name"] == "accuracy":
            return self.say("share_right", share=self.say.percent(score))
        return self.say("named", name=self._name(measure["name"]), value=self._value(measure | {run: score}, run))

    def said(self, change: Json, run: str) -> str:
        return str(change[f"{run}_answer"] or change.get(f"{run}_error") or self.say("no_answer"))

    def _change(self, change: Json) -> list[Cell]:
        record = self.record(change["record_index"])
        said = change["candidate_answer"]
        answer = next((a for a in record.answers if a.item["actual_response"] == said), record.telling)
        before = preview(self.said(change, "baseline"), None, record.question, [change["expected_answer"]])
        return [
            Cell(str(record.index), cases=("record", str(record.index))),
            Cell(record.question),
            Cell(record.expected),
            Cell(joined(before), self.score(change, "baseline")),
            Cell(
                self.said(change, "candidate") if said is None else joined(answer.preview),
                self.score(change, "candidate"),
            ),
            Cell("" if said is None else answer.reason),
        ]

    def _moved(self, measure: Json) -> str:
        before, after = (self._value(measure, run) for run in ("baseline", "candidate"))
        if measure["kind"] == "cue_effect":
            cue = self.say.label(measure["name"].partition(": ")[2])
            return self.say("cue_grew" if measure["candidate"] > measure["baseline"] else "cue_shrank", cue=cue)
        key = "rose" if measure["candidate"] > measure["baseline"] else "fell"
        return self.say(key, name=self._name(measure["name"]), before=before, after=after)

    def _name(self, name: str) -> str:
        name, _, label = name.partition(": ")
        term = self.say.term("accuracy" if name == "correct" else name)
        return self.say("named", name=term, value=self.say.label(label)) if label else term

    def _value(self, measure: Json, run: str) -> str:
        return self.say.percent(measure[run]) if _is_share(measure) else self.say.value(measure[run])


def _is_news(measure: Json) -> bool:
    """A gain that is in doubt is none."""
    if None in (measure["baseline"], measure["candidate"]):
        return False
    change = (measure["candidate"] - measure["baseline"]) * (-1 if measure.get("better") == "lower" else 1)
    return bool(change < 0 if measure["verdict"] == "inconclusive" else change)


def _is_share(measure: Json) -> bool:
    return measure["kind"] in ("rate", "share")


def _sentence(text: str) -> str:
    return f"{text[:1].upper()}{text[1:]}."
