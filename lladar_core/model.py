"""The one data model. File formats are translated to it at the edge."""

from __future__ import annotations

import hashlib
import json
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, Protocol, cast

Json = dict[str, Any]
Value = bool | str | int | float
HEADLINE = "correct"
"""The boolean dimension that feeds accuracy and stability."""
PROBE_PREFIX = "[probe]"
NO_REFERENCE = "[no reference]"

_compact = json.JSONEncoder(ensure_ascii=False, separators=(",", ":"), default=str).encode


def digest(value: object) -> str:
    """The SHA-256 of a value's compact, unescaped JSON."""
    return hashlib.sha256(_compact(value).encode()).hexdigest()


@dataclass(frozen=True, slots=True)
class Passage:
    """A stretch of a document: `text` is exactly `source.text[start:end]`, and `plain` is that without markup."""

    file: str
    heading: tuple[str, ...]
    start: int
    end: int
    text: str
    plain: str = ""
    kind: Literal["paragraph", "heading", "list_item", "table", "code", "chunk"] = "paragraph"
    rows: tuple[tuple[str, ...], ...] = ()
    """A table's plain cells, header first."""
    lead: str = ""
    """The plain line that introduces a list item or a table."""


@dataclass(frozen=True, slots=True)
class Source:
    """One knowledge document. `file` is relative, and `text` has `\\n` line ends, on every machine."""

    file: str
    title: str
    text: str
    passages: tuple[Passage, ...] = ()
    metadata: Mapping[str, Any] = field(default_factory=dict)
    sha256: str = field(default="", compare=False)
    """Of the file's bytes."""


class Sources(Protocol):
    """The knowledge that a generator works from."""

    @property
    def documents(self) -> Sequence[Source]: ...

    @property
    def sha256(self) -> str:
        """The corpus fingerprint: of the names and the text, and the same on every machine."""

    def chunks(self, size: int = 2000, overlap: float = 0.1) -> Sequence[Passage]:
        """Stretches of at most `size` characters, in document order."""


@dataclass(frozen=True, slots=True)
class Evidence:
    """Where an expected answer comes from: `quote` is exactly `source.text[start:end]`."""

    file: str
    heading: tuple[str, ...]
    start: int
    end: int
    quote: str
    header: tuple[str, ...] = ()
    """The column names, where the quote is from a table."""


@dataclass(frozen=True, slots=True)
class Case:
    """One thing to ask. The host fills in `id`, `group`, `cluster` and `record_index` where they are empty."""

    question: str
    expected_answer: str = ""
    id: str = ""
    group: str = ""
    """Cases of one group are sampled together."""
    cluster: str = ""
    """Cases of one cluster, such as a source passage, are not independent evidence."""
    role: str = "record"
    format: str = "records"
    facets: Mapping[str, str] = field(default_factory=dict)
    evidence: tuple[Evidence, ...] = ()
    data: Mapping[str, Any] = field(default_factory=dict)
    record_index: int = 0
    also_accepted: tuple[str, ...] = ()
    """Other right answers."""
    checks: Mapping[str, Any] = field(default_factory=dict)
    must_pass: bool = False
    """Any gate or comparison fails when this case does."""
    stale: str = ""
    """Why its evidence no longer holds. A stale case is not scored."""

    @property
    def reference(self) -> str | None:
        """The right answer, or None for a case that has none, such as a probe."""
        if self.expected_answer in ("", NO_REFERENCE) or self.expected_answer.startswith(PROBE_PREFIX):
            return None
        return self.expected_answer

    @property
    def references(self) -> tuple[str, ...]:
        """Every right answer; a pass on any is a pass."""
        return () if self.reference is None else (self.reference, *self.also_accepted)

    @property
    def fingerprint(self) -> str:
        """The `digest` of the two as a list, spelt out because it is taken so often."""
        return hashlib.sha256(f"[{_compact(self.question)},{_compact(self.expected_answer)}]".encode()).hexdigest()


@dataclass(frozen=True, slots=True)
class Group:
    """What a generator yields, and what `--count` counts. A plain record is a group of one."""

    cases: Sequence[Case]
    id: str = ""
    format: str = "records"
    data: Mapping[str, Any] = field(default_factory=dict)


@dataclass(frozen=True, slots=True)
class Skipped:
    """A candidate that a generator gave up on, and why."""

    reason_code: str
    reason: str
    id: str = ""
    format: str = "records"
    data: Mapping[str, Any] = field(default_factory=dict)


@dataclass(frozen=True, slots=True)
class Retrieved:
    """One of an answer's sources: something that the agent retrieved or cited."""

    text: str | None = None
    id: str | None = None
    title: str | None = None
    uri: str | None = None
    score: float | None = None


@dataclass(frozen=True, slots=True)
class ToolCall:
    """`arguments` is parsed JSON. A call that failed has an `error`, and no `result`."""

    name: str
    arguments: Any = None
    result: Any = None
    error: str | None = None


@dataclass(frozen=True, slots=True)
class Message:
    """An agent's message has the sources and calls of its turn. None means that the agent did not say."""

    role: Literal["user", "assistant"]
    content: str
    sources: tuple[Retrieved, ...] | None = field(default=None, repr=False)
    tool_calls: tuple[ToolCall, ...] | None = field(default=None, repr=False)


@dataclass(slots=True)
class Session:
    """One trial's conversation. `state` is the target's own: a cookie jar, say, or a remote id."""

    id: str
    trial_id: str
    messages: list[Message] = field(default_factory=list)
    """Everything said so far, ending with the message to answer."""
    state: dict[str, Any] = field(default_factory=dict)


@dataclass(frozen=True, slots=True)
class Reply:
    """What a target said. A field that `Trial` has too is copied there."""

    text: str
    usage: Mapping[str, int] | None = None
    """`input_tokens` and `output_tokens`, where known."""
    sources: tuple[Retrieved, ...] | None = None
    tool_calls: tuple[ToolCall, ...] | None = None
    failure: str | None = None
    """Set where `text` looks like an error message. The trial then fails, unless its case is about that message."""


@dataclass(frozen=True, slots=True)
class Stop:
    reason: str


class Driver(Protocol):
    """The user's side of a conversation. It is called from worker threads, and keeps no state between calls."""

    def next_turn(self, messages: Sequence[Message], trial_id: str) -> str | Stop: ...


@dataclass(frozen=True, slots=True)
class Attempt:
    """One planned trial. The k-th attempt at a case in a plan is its trial k."""

    case: Case
    driver: Driver | None = None


@dataclass(frozen=True, slots=True)
class Trial:
    """One isolated session with the target. `messages` and `stop_reason` are kept for conversations only."""

    case_id: str
    n: int
    answer: str | None
    error: str | None = None
    duration: float | None = None
    usage: Mapping[str, int] | None = None
    messages: tuple[Message, ...] = ()
    stop_reason: str | None = None
    sources: tuple[Retrieved, ...] | None = None
    """None means that the agent did not say. A conversation has those of all its turns, here and in `tool_calls`."""
    tool_calls: tuple[ToolCall, ...] | None = None

    @property
    def id(self) -> str:
        return f"{self.case_id}:{self.n}"

    @property
    def ok(self) -> bool:
        return self.error is None

    @property
    def status(self) -> str:
        return "ok" if self.ok else "execution_error"


History = Mapping[str, Sequence[Trial]]
"""The finished trials of each case, by case id."""


@dataclass(frozen=True, slots=True)
class Item:
    """A trial to be judged, with its case."""

    case: Case
    trial: Trial
    earlier: Mapping[str, Value] | None = None
    """In `grade`: the values that the graders before this one gave."""

    @property
    def answer(self) -> str:
        return self.trial.answer or ""


@dataclass(frozen=True, slots=True)
class Dimension:
    """One line of a rubric. A boolean named `correct` feeds accuracy and stability."""

    name: str
    type: Literal["boolean", "categorical", "numeric"] = "boolean"
    description: str = ""
    labels: tuple[str, ...] = ()
    minimum: float | None = None
    maximum: float | None = None
    better: Literal["higher", "lower"] | None = None
    """Which way is better; true is higher than false. Comparisons fail on a fall in a dimension that says."""


@dataclass(frozen=True, slots=True)
class Verdict:
    """A grader's values for one item. A dimension that does not apply to the item may be left out."""

    values: Mapping[str, Value]
    reason: str = ""
    unsure: bool = False
    details: Mapping[str, Any] = field(default_factory=dict)
    unjudged: Mapping[str, str] = field(default_factory=dict)
    """The dimensions that apply but could not be judged, each with the reason. They lose coverage."""


@dataclass(frozen=True, slots=True)
class Result:
    """What one grader made of one item: a verdict, or an error."""

    grader: str
    verdict: Verdict | None
    error: str = ""


Status = Literal["evaluated", "execution_error", "judge_error", "stale"]


@dataclass(frozen=True, slots=True)
class Judgment:
    """What became of one item. `verdict` joins its `results`; only an `evaluated` item is sure to have one."""

    item: Item
    status: Status
    verdict: Verdict | None = None
    error: str = ""
    results: tuple[Result, ...] = ()


@dataclass(frozen=True, slots=True)
class Metric:
    """A figure with its 95% interval. An undefined one has no value, and a reason."""

    value: float | None
    low: float | None = None
    high: float | None = None
    numerator: float | None = None
    denominator: int | None = None
    reason: str | None = None


@dataclass(frozen=True, slots=True)
class Table:
    """Figures for every report to show. A `Metric` cell appears as a percentage with its interval."""

    id: str
    title: str
    columns: Sequence[str]
    rows: Sequence[Sequence[Value | Metric | None]]
    note: str = ""


@dataclass(frozen=True, slots=True)
class AnswerColumn:
    label: str
    question: str
    answers: Sequence[str]


@dataclass(frozen=True, slots=True)
class AnswerSet:
    """Answers to questions that differ in one thing, to be shown side by side."""

    title: str
    columns: Sequence[AnswerColumn]
    dimension: str = ""
    flagged: bool = False
    note: str = ""
    id: str = ""
    """The same in every run of these questions."""
    effect: float | None = None
    """How far the answers differ between the columns, beyond noise. Comparisons test it, by `id`."""


@dataclass(frozen=True, slots=True)
class Analysis:
    """What a grader concludes from all its judgments together."""

    metrics: Mapping[str, Metric] = field(default_factory=dict)
    findings: Sequence[Json] = ()
    """Each has a `kind` and a one-sentence `summary`, and any other fields."""
    tables: Sequence[Table] = ()
    answer_sets: Sequence[AnswerSet] = ()
    notes: Sequence[str] = ()
    """Plain sentences on what was found, and what could not have been."""
    translations: Mapping[str, Mapping[str, str]] = field(default_factory=dict)
    """By language (`zh-TW`): a translation of any metric name, title, column, note or summary above."""
    untested: Sequence[str] = ()
    """Kinds of finding that the skill declares, but that these answers could not have shown."""


class Report:
    """Text or bytes. A large report may come in pieces, which are written as they come unless `content` is read."""

    def __init__(self, content: str | bytes | Iterable[str] | Iterable[bytes]) -> None:
        self.pieces = content

    @property
    def content(self) -> str | bytes:
        if not isinstance(self.pieces, str | bytes):
            pieces: list[Any] = list(self.pieces) or [""]
            self.pieces = pieces[0][:0].join(pieces)
        return cast(str | bytes, self.pieces)


@dataclass(frozen=True, slots=True)
class Row:
    """One line of a JSONL file, or one row of a table. `where` is for error messages."""

    fields: Json
    file: str
    line: int
    tabular: bool = False

    @property
    def where(self) -> str:
        return f"{self.file}, line {self.line}"
