"""The tests of an evaluation. A suite opens with its counts, so they are known before any test is worded."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Any, NamedTuple

from lladar_core import Json

_LONGEST_NAME = 200
_ELEMENTS = {"right": None, "passed": None, "error": "error", "unscored": "skipped", "stale": "skipped"}


class Test(NamedTuple):
    name: str
    kind: str
    element: str | None
    """`failure`, `error` or `skipped`; None for a pass."""
    message: str
    body: str
    seconds: float = 0


@dataclass
class Suite:
    tests: Callable[[], Iterable[Test]]
    elements: Counter[str | None] = field(default_factory=Counter)
    seconds: float = 0


def totals(suites: Iterable[Suite]) -> dict[str, object]:
    found, seconds = Counter[str | None](), 0.0
    for suite in suites:
        found, seconds = found + suite.elements, seconds + suite.seconds
    counts = {"tests": found.total(), "failures": found["failure"], "errors": found["error"]}
    return {**counts, "skipped": found["skipped"], "time": f"{seconds:.3f}"}


def suites_of(view: Any) -> list[tuple[str, Suite]]:
    seconds: dict[int, float] = {}
    evaluation = view.evaluation
    for item, duration in zip(evaluation["items"], evaluation["usage"]["target"].get("item_seconds", ()), strict=False):
        seconds[item["record_index"]] = seconds.get(item["record_index"], 0) + (duration or 0)
    documents: dict[str, list[Json]] = {}
    for case in view.cases:
        documents.setdefault(case.get("facets", {}).get("document", "lladar"), []).append(case)
    overall = list(_run_tests(view))
    suites = [(view.say("findings"), Suite(lambda: overall, Counter(t.element for t in overall)))] if overall else []
    for document, cases in documents.items():
        suite = Suite(partial(_case_tests, view, cases, seconds))
        for case in cases:
            suite.elements[_ELEMENTS.get(_kind(case, view), "failure")] += 1
            suite.seconds += seconds.get(case["record_index"], 0)
            if any("failed_checks" in item.get("details", ()) for item in view.items[case["record_index"]]):
                suite.elements["failure"] += len(_failed_checks(view.record(case["record_index"])))
        suites.append((document, suite))
    return suites


def _run_tests(view: Any) -> Iterator[Test]:
    """What concerns the run as a whole."""
    seen: Counter[str] = Counter()
    for finding in view.findings:
        # The summary holds figures, and a CI system follows a test from build to build by its name.
        name = " · ".join(filter(None, [finding.label, finding.subject]))
        seen[name] += 1
        name += f" ({seen[name]})" if seen[name] > 1 else ""
        yield Test(name, finding.kind, "failure", finding.summary, finding.text)
    if comparison := view.comparison:
        element = {"regression": "failure", "inconclusive": "error"}.get(comparison.verdict)
        body = "\n".join([*comparison.sentences, *comparison.warnings])
        yield Test(view.say("comparison"), comparison.verdict, element, comparison.title, body)


def _kind(case: Json, view: Any) -> str:
    """How a case did, apart from its failed checks, which are tests of their own."""
    marks = view.marks(case)
    kind = next(
        (name for name in ("stale", "error", "wrong", "unstable", "flagged", "ungrounded") if name in marks), ""
    )
    if kind or "right" in marks:
        return kind or "right"
    values = [
        [item["values"].get(name) for name in ("checks", "grounded")] for item in view.items[case["record_index"]]
    ]
    return "passed" if all(True in own and False not in own for own in values) else "unscored"


def _failed_checks(record: Any) -> dict[tuple[str, int], str]:
    """Why each failed, in the first trial in which it did. A check can fail in more ways than one."""
    failed: dict[tuple[str, int], str] = {}
    for answer in record.answers:
        seen: Counter[str] = Counter()
        for name, why in answer.failed_checks:
            seen[name] += 1
            failed.setdefault((name, seen[name]), why)
    return failed


def _case_tests(view: Any, cases: Sequence[Json], seconds: dict[int, float]) -> Iterator[Test]:
    for case, record in zip(cases, view.records(cases), strict=True):
        name = view.shortened(f"#{record.index} {record.question}", _LONGEST_NAME)
        answer, kind, body = record.telling, _kind(case, view), "\n".join(_lines(record, view))
        claims = [": ".join([view.say("unsupported"), claim.subject]) for claim in answer.claims]
        message = " · ".join(
            filter(None, [view.score(record), *record.findings, *claims, *answer.values, answer.reason])
        )
        yield Test(name, kind, _ELEMENTS.get(kind, "failure"), message, body, seconds.get(record.index, 0))
        for (check, number), why in _failed_checks(record).items():
            label = f"{name} · {check}" + (f" ({number})" if number > 1 else "")
            yield Test(label, "failed_check", "failure", f"{check}: {why}", body)


def _lines(record: Any, view: Any) -> Iterator[str]:
    def named(name: str, value: str) -> str:
        return str(view.say("named", name=name, value=value))

    yield named(view.say("question"), record.question)
    if record.expected:
        yield named(view.say("expected"), record.expected)
    for answer in record.answers:
        turns = answer.transcript
        yield named(f"{answer.verdict} · {view.trials(answer.trials)}", "" if turns else answer.text)
        yield from (f"  {named(turn.speaker, turn.text)}" for turn in turns)
        yield from (f"  {named(label, f'{subject} · {why}')}" for label, subject, why in answer.problems)
        yield from (f"  {line}" for line in (*answer.values, *answer.details, *answer.reasons))
        for title, lines in (("retrieved", answer.source_lines), ("calls", answer.call_lines)):
            yield from [f"  {view.say(title)}", *(f"    {line}" for line in lines)] if lines else ()
    for quote in record.quotes:
        yield named(view.say("source"), quote.place)
        yield from [f"  | {' | '.join(header)} |"] if (header := quote.evidence.get("header")) else ()
        yield f"  {quote.text}"
