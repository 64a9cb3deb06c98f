from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from lladar_core import Context, Json, Report, hookimpl
from lladar_core.services.reports import ReportView

_LONGEST_NAME = 200
_ELEMENTS = {"wrong": "failure", "unstable": "failure", "flagged": "failure", "error": "error", "unscored": "skipped"}


@dataclass(frozen=True, slots=True)
class Test:
    name: str
    kind: str
    element: str | None
    """`failure`, `error` or `skipped`; None for a pass."""
    message: str
    body: str


@dataclass(frozen=True)
class Method:
    lang: Literal["en", "zh-TW"] = "en"
    """The language of the report."""

    @hookimpl
    def lladar_report(self, evaluation: Json, ctx: Context) -> Report:
        view = ctx.service(ReportView).view(evaluation, self.lang)
        suites: dict[str, list[Test]] = {}
        for test in _run_tests(view):
            suites.setdefault(view.say("findings"), []).append(test)
        for record in view.records():
            suites.setdefault(record.facets.get("document", "lladar"), []).append(_case_test(record, view))
        templates = Environment(
            loader=FileSystemLoader(Path(__file__).parent),
            autoescape=True,
            finalize=lambda value: _attaching_nothing(view.visible(str(value))),
            undefined=StrictUndefined,
            trim_blocks=True,
            lstrip_blocks=True,
        )
        totals = _counts(test for tests in suites.values() for test in tests)
        template = templates.get_template("report.xml.jinja")
        return Report(view.encoded(template.generate(view=view, suites=suites, totals=totals, counts=_counts)))


def _run_tests(view: Any) -> Iterator[Test]:
    """What concerns the run as a whole."""
    seen: Counter[str] = Counter()
    for finding in view.findings:
        # The summary holds figures, and a CI system follows a test from build to build by its name.
        name = " · ".join(filter(None, [finding.label, finding.subject]))
        seen[name] += 1
        name += f" ({seen[name]})" if seen[name] > 1 else ""
        yield Test(name, finding.kind, "failure", finding.summary, finding.summary)
    if comparison := view.comparison:
        element = {"regression": "failure", "inconclusive": "error"}.get(comparison.verdict)
        body = "\n".join([*comparison.sentences, *comparison.warnings])
        yield Test(view.say("comparison"), comparison.verdict, element, comparison.title, body)


def _case_test(record: Any, view: Any) -> Test:
    kind = record.standing
    name = f"#{record.index} {' '.join(record.question.split())}"
    name = name if len(name) <= _LONGEST_NAME else name[: _LONGEST_NAME - 1] + "…"
    answer = record.telling
    message = [view.score(record), *record.findings, *answer.values, answer.reason]
    return Test(name, kind, _ELEMENTS.get(kind), " · ".join(filter(None, message)), "\n".join(_lines(record, view)))


def _lines(record: Any, view: Any) -> Iterator[str]:
    def named(name: str, value: str) -> str:
        return str(view.say("named", name=name, value=value))

    yield named(view.say("question"), record.question)
    if record.expected:
        yield named(view.say("expected"), record.expected)
    for answer in record.answers:
        yield named(f"{answer.verdict} · {view.trials(answer.trials)}", "" if answer.transcript else answer.text)
        yield from (f"  {named(turn.speaker, turn.text)}" for turn in answer.transcript)
        yield from (f"  {line}" for line in (*answer.values, *answer.details, answer.reason) if line)
    for source in record.sources:
        yield named(view.say("source"), source.place)
        yield f"  {source.quote}"


def _counts(tests: Iterable[Test]) -> dict[str, int]:
    found = Counter(test.element for test in tests)
    return {"tests": found.total(), "failures": found["failure"], "errors": found["error"], "skipped": found["skipped"]}


def _attaching_nothing(text: str) -> str:
    """Jenkins and GitLab attach the file that a test's output names as `[[ATTACHMENT|path]]`."""
    return text.replace("[[ATTACHMENT|", "[[ATTACHMENT |")
