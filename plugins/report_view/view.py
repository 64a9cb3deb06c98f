"""What a report says, whatever its format. It words the evaluation's figures, and computes no new ones."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

from lladar_core import AnswerColumn, AnswerSet, Json

from . import tables, text
from .answers import name_of
from .comparison import Comparison
from .records import ITEMISED, Record, record_of, standing_of
from .tables import Figure
from .wording import Wording

_FEW_CASES = 30
# Findings that explain other results, and are no failure in themselves.
_EXPLAINING = ("cause", "right_without_evidence")
_CONCERNS = ("wrong", "unstable", "failed_check", "ungrounded", "flagged", "stale", "has_unsure")


@dataclass(frozen=True)
class Finding:
    """One that is about the run as a whole."""

    kind: str
    label: str
    subject: str
    summary: str
    advice: str
    records: Sequence[int]
    text: str
    """The summary, then the advice."""


@dataclass(frozen=True)
class Concern:
    """Cases that call for the same kind of attention."""

    name: str
    title: str
    note: str
    cases: list[Json]


class View:
    MARK = "<!-- lladar:report -->"
    """By this, a report is never taken for one of the user's documents."""
    visible = staticmethod(text.visible)
    shown = staticmethod(text.shown)
    shortened = staticmethod(text.shortened)
    joined = staticmethod(text.joined)

    def __init__(self, evaluation: Json, say: Wording) -> None:
        self.evaluation, self.say = evaluation, say
        self.summary: Json = evaluation["summary"]
        self.criteria: str | None = evaluation["evaluation_settings"]["criteria"]
        accuracy = evaluation["metrics"]["accuracy"]
        self.accuracy = None if accuracy["value"] is None else tables.figure_of("accuracy", accuracy, say)
        measures = list(tables.measures(evaluation, say))
        self.beside_accuracy = [figure for beside, figure in measures if beside]
        self.measures = [figure for beside, figure in measures if not beside]
        self.distributions = list(tables.distributions(evaluation, say))
        self.breakdowns = list(tables.breakdowns(evaluation, say))
        self.cue_effects = [tables.cue_effects(t, say) for t in evaluation["tables"] if t["id"] == "cue_effect"]
        self.tables = [tables.grid_of(table, say) for table in evaluation["tables"] if table["id"] != "cue_effect"]
        self.errors = tables.errors(evaluation, say)
        self.gaps = tables.gaps(evaluation, say)
        self.stability = tables.stability(evaluation, say)
        self.usage = list(filter(None, [tables.latency(evaluation, say), tables.tokens(evaluation, say)]))
        self.warnings = [say.translated(warning) for warning in dict.fromkeys(evaluation["warnings"])]
        self.commentary: list[Json] = evaluation.get("commentary", [])
        self.items: dict[int, list[Json]] = {}
        for item in evaluation["items"]:
            self.items.setdefault(item["record_index"], []).append(item)
        self._cases = {case["record_index"]: case for case in evaluation["cases"] if case["record_index"] in self.items}
        self.cases: list[Json] = list(self._cases.values())
        self.flags: dict[int, list[Json]] = {}
        """By record: its findings, other than that it is wrong or unstable."""
        overall = []
        for finding in evaluation["findings"]:
            if finding.get("record_index") not in self.items:
                overall.append(self._finding(finding))
            elif finding["kind"] not in ("wrong", "unstable"):
                self.flags.setdefault(finding["record_index"], []).append(finding)
        self.findings = [finding for finding in overall if finding.kind not in _EXPLAINING]
        self.causes = [finding for finding in overall if finding.kind in _EXPLAINING]
        self.causes.sort(key=lambda finding: (finding.kind != "cause", -len(finding.records)))
        said = {finding.summary for finding in overall}
        self.notes = [note for note in dict.fromkeys(map(say.translated, evaluation["notes"])) if note not in said]
        saved = evaluation.get("comparison")
        self.comparison = Comparison(saved, say, self.record) if saved else None

    def _finding(self, finding: Json) -> Finding:
        say, kind = self.say, finding["kind"]
        subject = str(finding.get("cause") or finding.get("dimension", ""))
        summary, advice = (say.translated(str(finding.get(name, ""))) for name in ("summary", "advice"))
        records = finding["records"] if isinstance(finding.get("records"), list) else ()
        label = say.term(subject if kind == "cause" and subject else kind)
        known = [index for index in records if type(index) is int and index in self.items]
        return Finding(kind, label, subject, summary, advice, known, say("space").join(filter(None, [summary, advice])))

    def record(self, index: int) -> Record:
        passages = self.evaluation.get("passages", ())
        return record_of(self._cases[index], self.items[index], self.flags.get(index, ()), passages, self.say)

    def records(self, cases: Iterable[Json] | None = None) -> Iterator[Record]:
        """Made one at a time, since there may be a great many."""
        return (self.record(case["record_index"]) for case in (self.cases if cases is None else cases))

    def standing(self, case: Json) -> str:
        return standing_of(case, self.flags.get(case["record_index"], ()))

    def marks(self, case: Json) -> set[str]:
        """Its outcome, and whatever else a reader may want to find it by."""
        index = case["record_index"]
        marks = {"stale" if case.get("stale") else case["outcome"]}
        marks.update(f["kind"] if f["kind"] in ITEMISED else "flagged" for f in self.flags.get(index, ()))
        for item in self.items[index]:
            if item.get("unsure"):
                marks.add("has_unsure")
            if item["status"].endswith("error"):
                marks.add("has_error")
            if "details" in item and item["details"].get("corrected"):
                marks.add("has_correction")
        return marks

    @property
    def numbers(self) -> dict[str, Json]:
        """Every metric, and every dimension with its coverage, by name, for a program to read."""
        numbers: dict[str, Json] = dict(self.evaluation["metrics"])
        for name, figures in self.evaluation["aggregates"].items():
            shares = {f"{name}.{label}": share for label, share in figures.get("shares", {}).items()}
            numbers |= {label: {"value": share, "low": None, "high": None} for label, share in shares.items()}
            if main := figures.get("rate") or figures.get("estimate"):
                numbers.setdefault(name, main)
            if "coverage" in figures:
                numbers[f"{name}.coverage"] = figures["coverage"] | {"low": None, "high": None}
        return numbers

    @property
    def passages(self) -> Iterator[tuple[str, str]]:
        """The name and text of each that the agent retrieved."""
        return ((name_of(passage), passage.get("text") or "") for passage in self.evaluation.get("passages", ()))

    def score(self, record: Record) -> str:
        """How a record did, in a few words."""
        if record.judged > 1:
            wrong = record.judged - record.right
            return self.say("wrong_in" if wrong else "right_in", wrong=wrong, judged=record.judged)
        return self.say(record.outcome if record.judged else record.standing)

    def trials(self, numbers: list[int]) -> str:
        return self.say("trial_numbers", count=len(numbers), numbers=self.say.listed(numbers))

    @property
    def conversations(self) -> list[Json]:
        return [case for case in self.cases if any("messages" in item for item in self.items[case["record_index"]])]

    @property
    def scope(self) -> str:
        """The agent, how much it was asked, and when."""
        say, summary = self.say, self.summary
        size = say.listed([say("cases", count=summary["records"]), say("trials", count=summary["scheduled_trials"])])
        day, against = self.evaluation.get("created", "")[:10], self.comparison.against if self.comparison else ""
        return " · ".join(filter(None, [self.target, size, day, against]))

    @property
    def basis(self) -> str:
        """What the accuracy rests on."""
        scored = self.evaluation["metrics"]["accuracy"]["denominator"] or 0
        own = self.evaluation["aggregates"].get("correct", {}).get("coverage", {}).get("value")
        return self.say("basis", count=scored, coverage=self.say.percent(own or self.summary["coverage"]))

    @cached_property
    def outcomes(self) -> dict[str, int]:
        counts = Counter[str](self.summary["outcomes"])
        counts["stale"] = sum(bool(case.get("stale")) for case in self.cases)
        counts["unscored"] -= counts["stale"]
        return {n: counts[n] for n in ("right", "unstable", "wrong", "unscored", "stale", "error") if counts[n] > 0}

    @property
    def arithmetic(self) -> str:
        """Why the accuracy is more than the share of right cases."""
        accuracy, unstable = self.evaluation["metrics"]["accuracy"], self.outcomes.get("unstable")
        if not (self.accuracy and unstable and accuracy["numerator"] is not None):
            return ""
        right = self.outcomes.get("right", 0)
        part = self.say.value(round(accuracy["numerator"] - right, 2))
        return self.say("arithmetic", count=unstable, right=right, part=part, whole=accuracy["denominator"])

    @property
    def headline(self) -> list[str]:
        tally = self.say.listed(self.say(f"count_{name}", count=count) for name, count in self.outcomes.items())
        counted = [self.say("tally", count=self.summary["records"], tally=tally), self.arithmetic]
        return list(filter(None, counted if self.accuracy else ())) + self.caveats

    @property
    def caveats(self) -> list[str]:
        """What the first figure leaves out, or why there is none."""
        say, summary, accuracy = self.say, self.summary, self.evaluation["metrics"]["accuracy"]
        if not summary["evaluated"]:
            return [say("nothing_judged") if self.errors else say("stale_count", count=summary["records"])]
        sentences = [] if self.accuracy else [say("no_accuracy", reason=say.translated(accuracy.get("reason") or ""))]
        if self.accuracy and (unscored := self.outcomes.get("unscored")):
            sentences.append(say("no_right_answer", count=unscored))
        if stale := self.outcomes.get("stale"):
            sentences.append(say("stale_count", count=stale))
        if corrected := sum(bool(item.get("details", {}).get("corrected")) for item in self.evaluation["items"]):
            sentences.append(say("corrected_count", count=corrected))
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
        groups: dict[str, list[Json]] = {name: [] for name in _CONCERNS}
        for case in self.cases:
            for name in self.marks(case).intersection(groups):
                groups[name].append(case)
        groups["unstable"].sort(key=lambda case: case["right"] / max(case["judged"], 1))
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
        local = settings.get("services", {}).get("Entailment") or {}
        facts = {
            "target": self.target,
            "run_skills": skills(run.get("skills") or ()),
            "seed": "" if run.get("seed") is None else str(run["seed"]),
            "judge": skills(settings["skills"]),
            "judge_model": say("no_model") if settings["model"] == "none" else model,
            "local_model": "@".join(filter(None, [local.get("model"), (local.get("revision") or "")[:8]])),
            "criteria": self.criteria,
            "rubric": say.listed(say.term(dimension["name"]) for dimension in self.evaluation["plan"]["dimensions"]),
            "intervals": say("intervals_method"),
        }
        return [(say(name), text) for name, text in facts.items() if text]

    @property
    def limitations(self) -> list[str]:
        evaluation, summary = self.evaluation, self.summary
        scored = evaluation["metrics"]["accuracy"]["denominator"] or 0
        settings = evaluation["evaluation_settings"]
        judge = settings.get("services", {}).get("Judges", {}).get("judge")
        by_rules = judge == "rules" if judge else settings["model"] == "none"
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
