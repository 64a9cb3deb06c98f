"""What a report says, whatever its format. It words the evaluation's figures, and computes no new ones."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property

from lladar_core import AnswerColumn, AnswerSet, Json

from . import tables
from .records import Record, record_of
from .tables import Cell, Figure, Grid
from .text import encoded, visible
from .wording import Wording

_FEW_CASES = 30


@dataclass(frozen=True)
class Finding:
    kind: str
    label: str
    subject: str
    summary: str


@dataclass(frozen=True)
class Concern:
    """Cases that call for the same kind of attention."""

    name: str
    title: str
    note: str
    cases: list[Json]


@dataclass(frozen=True)
class Comparison:
    verdict: str
    title: str
    sentences: list[str]
    accuracies: Grid
    changes: list[Grid]
    warnings: list[str]


class View:
    visible = staticmethod(visible)
    encoded = staticmethod(encoded)

    def __init__(self, evaluation: Json, say: Wording) -> None:
        self.evaluation, self.say = evaluation, say
        self.summary: Json = evaluation["summary"]
        self.criteria: str | None = evaluation["evaluation_settings"]["criteria"]
        accuracy = evaluation["metrics"]["accuracy"]
        self.accuracy = None if accuracy["value"] is None else tables.figure_of("accuracy", accuracy, say)
        self.beside_accuracy = [
            tables.figure_of(name, evaluation["metrics"][name], say) for name in tables.beside_accuracy(evaluation)
        ]
        self.measures = list(tables.measures(evaluation, say))
        self.distributions = list(tables.distributions(evaluation, say))
        self.breakdowns = list(tables.breakdowns(evaluation, say))
        self.cue_effects = [tables.cue_effects(t, say) for t in evaluation["tables"] if t["id"] == "cue_effect"]
        self.tables = [tables.grid_of(table, say) for table in evaluation["tables"] if table["id"] != "cue_effect"]
        self.errors = tables.errors(evaluation, say)
        self.stability = tables.stability(evaluation, say)
        self.usage = list(filter(None, [tables.latency(evaluation, say), tables.tokens(evaluation, say)]))
        self.warnings = [say.translated(warning) for warning in dict.fromkeys(evaluation["warnings"])]
        self.commentary: list[Json] = evaluation.get("commentary", [])
        self.items: dict[int, list[Json]] = {}
        for item in evaluation["items"]:
            self.items.setdefault(item["record_index"], []).append(item)
        self.cases: list[Json] = [case for case in evaluation["cases"] if case["record_index"] in self.items]
        self.findings: list[Finding] = []
        """Those about the agent as a whole. The others go with their record."""
        self._flags: dict[int, list[Json]] = {}
        for finding in evaluation["findings"]:
            kind = finding["kind"]
            if finding.get("record_index") not in self.items:
                summary = say.translated(finding["summary"])
                self.findings.append(Finding(kind, say.term(kind), finding.get("dimension", ""), summary))
            elif kind not in ("wrong", "unstable"):
                self._flags.setdefault(finding["record_index"], []).append(finding)
        said = {finding.summary for finding in self.findings}
        self.notes = [note for note in dict.fromkeys(map(say.translated, evaluation["notes"])) if note not in said]

    def records(self, cases: Iterable[Json] | None = None) -> Iterator[Record]:
        """Made one at a time, since there may be a great many."""
        for case in self.cases if cases is None else cases:
            index = case["record_index"]
            yield record_of(case, self.items[index], self._flags.get(index, []), self.say)

    def score(self, record: Record) -> str:
        """How a record did, in a few words."""
        if record.judged > 1:
            wrong = record.judged - record.right
            return self.say("wrong_in" if wrong else "right_in", wrong=wrong, judged=record.judged)
        return self.say(record.outcome)

    def trials(self, numbers: list[int]) -> str:
        return self.say("trial_numbers", count=len(numbers), numbers=self.say.listed(numbers))

    @property
    def conversations(self) -> list[Json]:
        return [case for case in self.cases if any("messages" in item for item in self.items[case["record_index"]])]

    @property
    def scope(self) -> str:
        say, summary = self.say, self.summary
        return say.listed([say("cases", count=summary["records"]), say("trials", count=summary["scheduled_trials"])])

    @property
    def basis(self) -> str:
        """What the accuracy rests on."""
        scored = self.evaluation["metrics"]["accuracy"]["denominator"] or 0
        return self.say("basis", count=scored, coverage=self.say.percent(self.summary["coverage"]))

    @property
    def outcomes(self) -> dict[str, int]:
        counts = self.summary["outcomes"]
        return {name: counts[name] for name in ("right", "unstable", "wrong", "unscored", "error") if counts.get(name)}

    @property
    def headline(self) -> list[str]:
        tally = self.say.listed(self.say(f"count_{name}", count=count) for name, count in self.outcomes.items())
        return ([self.say("tally", count=self.summary["records"], tally=tally)] if self.accuracy else []) + self.caveats

    @property
    def caveats(self) -> list[str]:
        """What the first figure leaves out, or why there is none."""
        say, summary, accuracy = self.say, self.summary, self.evaluation["metrics"]["accuracy"]
        if not summary["evaluated"]:
            return [say("nothing_judged")]
        sentences = [] if self.accuracy else [say("no_accuracy", reason=say.translated(accuracy.get("reason") or ""))]
        if self.accuracy and (unscored := summary["outcomes"]["unscored"]):
            sentences.append(say("no_right_answer", count=unscored))
        if self.errors:
            sentences.append(say("unjudged", agent=summary["execution_error"], judge=summary["judge_error"]))
        if allowed := summary["accuracy_range"]:
            sentences.append(say("accuracy_range", low=say.percent(allowed[0]), high=say.percent(allowed[1])))
        return sentences

    @property
    def figures(self) -> list[Figure]:
        """What stands beside the headline. Coverage and the unsure share describe this run, so have no interval."""
        say, metrics = self.say, self.evaluation["metrics"]
        shown = {name: metrics[name] | {"low": None, "high": None} for name in ("coverage", "unsure_rate")}
        shown["refusal_rate"] = metrics.get("refusal_rate")
        shown["consistency"] = (self.evaluation["stability"] or {}).get("consistency")
        return [
            tables.figure_of(name, metric, say, say(f"about_{name}"))
            for name, metric in shown.items()
            if metric and metric["value"] is not None
        ]

    @cached_property
    def concerns(self) -> list[Concern]:
        groups = {name: [case for case in self.cases if case["outcome"] == name] for name in ("wrong", "unstable")}
        groups["unstable"].sort(key=lambda case: case["right"] / max(case["judged"], 1))
        groups["flagged"] = [case for case in self.cases if case["record_index"] in self._flags]
        return [
            Concern(name, self.say(f"{name}_title"), self.say(f"{name}_note"), cases)
            for name, cases in groups.items()
            if cases
        ]

    @cached_property
    def answer_sets(self) -> list[AnswerSet]:
        """The flagged ones first. An answer that was given several times stands once, with its count."""
        say = self.say

        def column(entry: Json) -> AnswerColumn:
            counts = Counter(answer if answer.strip() else say("empty_answer") for answer in entry["answers"])
            answers = [say("repeated", text=text, count=count) if count > 1 else text for text, count in counts.items()]
            return AnswerColumn(say.translated(entry["label"]), entry["question"], answers or [say("no_answer")])

        return [
            AnswerSet(
                say.translated(entry["title"]),
                [column(each) for each in entry["columns"]],
                say.term(entry["dimension"]),
                entry["flagged"],
                say.translated(entry["note"]),
            )
            for entry in sorted(self.evaluation["answer_sets"], key=lambda entry: not entry["flagged"])
        ]

    @cached_property
    def comparison(self) -> Comparison | None:
        say, saved = self.say, self.evaluation.get("comparison")
        if not saved:
            return None

        def points(share: float) -> str:
            return f"{round(share * 100, 1) or 0:+.1f}"

        def side(change: Json, name: str) -> Cell:
            answer = change[f"{name}_answer"] or change.get(f"{name}_error") or say("no_answer")
            score = change[f"{name}_score"]
            return Cell(answer, say("error") if score is None else say("share_right", share=say.percent(score)))

        def changes(name: str) -> Grid:
            columns = [say(key) for key in ("record_column", "question", "expected", "baseline", "candidate")]
            rows = [
                [Cell(str(change["record_index"])), Cell(change["question"]), Cell(change["expected_answer"])]
                + [side(change, run) for run in ("baseline", "candidate")]
                for change in saved[name]
            ]
            return Grid(say(name, count=len(rows)), columns, rows)

        difference, p_value = saved["difference"], saved["p_value"]
        p = "< 0.001" if p_value < 0.001 else f"= {say.value(p_value)}"
        sentences = [say("difference", count=saved["paired_cases"], points=points(difference["value"]), p=p)]
        if saved["verdict"] == "inconclusive":
            sentences.insert(0, say("inconclusive_note"))
        if difference["low"] is not None:
            sentences.append(say("difference_range", low=points(difference["low"]), high=points(difference["high"])))
        drop = saved["detectable_drop"]
        sentences.append(say("undetectable") if drop is None else say("detectable", points=f"{drop * 100:.1f}"))
        shares = {say(run): saved[f"{run}_accuracy"] for run in ("baseline", "candidate")}
        rows = [[Cell(run), Cell(say.percent(share), numeric=True, size=share)] for run, share in shares.items()]
        return Comparison(
            saved["verdict"],
            say(saved["verdict"]),
            sentences,
            Grid(say("paired_accuracy"), [say("run"), say.term("accuracy")], rows),
            [changes(name) for name in ("broken", "fixed") if saved[name]],
            list(map(say.translated, saved["warnings"])),
        )

    @property
    def target(self) -> str:
        described = (self.evaluation["run"] or {}).get("target") or {}
        return " · ".join(v for name, v in described.items() if v and isinstance(v, str) and "sha256" not in name)

    @property
    def method(self) -> list[tuple[str, str]]:
        say, run = self.say, self.evaluation["run"] or {}
        settings, usage = self.evaluation["evaluation_settings"], self.evaluation["usage"]

        def skills(records: Iterable[Json]) -> str:
            return say.listed(f"{r['name']}@{r['sha256'][:8]}" if r.get("sha256") else r["name"] for r in records)

        model = say("model_calls", model=settings["model"], count=usage["calls"], cached=usage["cached"])
        facts = {
            "target": self.target,
            "run_skills": skills(run.get("skills") or ()),
            "seed": "" if run.get("seed") is None else str(run["seed"]),
            "judge": skills(settings["skills"]),
            "judge_model": say("no_model") if settings["model"] == "none" else model,
            "criteria": self.criteria,
            "rubric": say.listed(say.term(dimension["name"]) for dimension in self.evaluation["plan"]["dimensions"]),
            "intervals": say("intervals_method"),
        }
        return [(say(name), text) for name, text in facts.items() if text]

    @property
    def limitations(self) -> list[str]:
        evaluation, summary = self.evaluation, self.summary
        scored = evaluation["metrics"]["accuracy"]["denominator"] or 0
        by_rules = evaluation["evaluation_settings"]["model"] == "none"
        applies = {
            "limit_sample": True,
            "limit_few": 0 < scored < _FEW_CASES,
            "limit_reference": scored,
            "limit_rules": by_rules,
            "limit_model": not by_rules,
            "limit_unsure": summary["unsure"],
            "limit_once": summary["scheduled_trials"] == summary["records"],
            "limit_errors": self.errors,
            "limit_breakdowns": any(len(grid.rows) > 1 for grid in self.breakdowns),
            "limit_sets": evaluation["answer_sets"],
        }
        return [self.say(name) for name, holds in applies.items() if holds]
