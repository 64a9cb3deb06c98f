"""What a trial gave, as reports show it. Each part is worded only when a report asks for it."""

import json
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any, NamedTuple

from lladar_core import Json

from .text import Pieces, Span, excerpt, preview, shortened
from .wording import Wording

_LONGEST_RESULT = 2000
_SAID_IN_WORDS = ("correct", "refused", "checks", "support", "grounded", "retrieved")
# Details that have a place of their own, where they are of this type. Any other is listed by name.
_PLACED = {"judged": dict, "retrieval": dict, "unsupported": list, "failed_checks": list, "unmade_checks": list}


class Turn(NamedTuple):
    number: int
    role: str
    speaker: str
    text: str
    cited: bool
    """Whether the judge named this reply as evidence."""
    spans: list[Span]


class Source(NamedTuple):
    """Something that the agent retrieved."""

    passage: int
    """Its place among the evaluation's passages."""
    name: str
    text: str
    score: str
    has_evidence: bool
    spans: list[Span]

    @property
    def excerpt(self) -> Pieces:
        """Around the evidence, or else only its opening words."""
        return excerpt(self.text, self.spans[0], lead=80) if self.spans else [(_opening(self.text), "")]


class Call(NamedTuple):
    request: str
    outcome: str
    failed: bool


class Problem(NamedTuple):
    subject: str
    """The claim, or the name of the check."""
    why: str


def name_of(passage: Json) -> str:
    return " · ".join(dict.fromkeys(filter(None, map(passage.get, ("title", "uri"))))) or passage.get("id") or ""


@dataclass(slots=True)
class Answer:
    """What one trial gave, or several that came out exactly alike."""

    item: Json
    passages: Sequence[Json]
    say: Wording
    trials: list[int] = field(default_factory=list)

    @property
    def result(self) -> str:
        """`right`, `wrong`, `unscored`, `stale`, `execution_error` or `judge_error`."""
        if self.item["status"] != "evaluated":
            return str(self.item["status"])
        correct = self.item["values"].get("correct")
        return "right" if correct is True else "wrong" if correct is False else "unscored"

    @property
    def verdict(self) -> str:
        item, say = self.item, self.say
        marks = {"refused": item["values"].get("refused") is True, "unsure": item.get("unsure")}
        marks["corrected"] = item.get("details", {}).get("corrected")
        return say.listed([say(self.result), *(say(mark) for mark, holds in marks.items() if holds)])

    @property
    def text(self) -> str:
        response: str | None = self.item["actual_response"]
        return self.say("no_answer") if response is None else response if response.strip() else self.say("empty_answer")

    @property
    def spans(self) -> list[Span]:
        """The part that was judged, then the unsupported claims."""
        judged = self._detail("judged")
        claims = [claim for claim in self._entries("unsupported") if "message" not in claim]
        return [*_spans(self.text, [judged] if judged else [], "judged"), *_spans(self.text, claims, "unsupported")]

    @property
    def preview(self) -> Pieces:
        item = self.item
        phrases = (m[1] for m in re.finditer("“(.+?)”", f"{item['reason']} “{item['expected_answer']}”"))
        return preview(self.text, next(iter(self.spans), None), item["question"], phrases)

    @property
    def judged(self) -> str:
        return next((self.text[start:end] for start, end, kind in self.spans if kind == "judged"), "")

    @property
    def reasons(self) -> list[str]:
        """Each grader's."""
        results = self.item.get("results", ()) if self.item["status"] == "evaluated" else ()
        texts = dict.fromkeys(result.get("reason") for result in results) or [self.item["reason"]]
        return [self.say.translated(text) for text in texts if text]

    @property
    def reason(self) -> str:
        return self.say("space").join(self.reasons)

    @property
    def values(self) -> list[str]:
        """The rubric's values, apart from what `verdict` says; and those that could not be judged."""
        values = self.item["values"].items()
        own = [self._named(n, v) for n, v in values if not (n in ("correct", "refused") and isinstance(v, bool))]
        return own + self.unjudged if self.item["status"] == "evaluated" else own

    @property
    def own_values(self) -> list[str]:
        """Without those that the reasons, claims and checks already show."""
        values = self.item["values"].items()
        return [self._named(name, value) for name, value in values if name not in _SAID_IN_WORDS] + self.unjudged

    @property
    def unjudged(self) -> list[str]:
        say = self.say
        reasons = self.item.get("unjudged", {}).items()
        return [say("not_judged", name=say.term(name), why=say.translated(why)) for name, why in reasons]

    @property
    def details(self) -> list[str]:
        details = self.item.get("details", {}) | {"stop_reason": self.item.get("stop_reason")}
        return [
            self._named(name, value)
            for name, value in details.items()
            if value not in (None, "", [], {}) and self._detail(name) is None and (name, value) != ("corrected", True)
        ]

    @property
    def claims(self) -> list[Problem]:
        def why(claim: Json) -> str:
            nearest = [self.say("nearest", text=claim["nearest"])] if claim.get("nearest") else []
            return self.say("space").join([self.say.translated(claim.get("why", "")), *nearest])

        return [Problem(str(claim.get("text", "")), why(claim)) for claim in self._entries("unsupported")]

    @property
    def failed_checks(self) -> list[Problem]:
        failed = self._entries("failed_checks")
        return [Problem(str(check.get("check", "")), self.say.translated(check.get("why", ""))) for check in failed]

    @property
    def problems(self) -> list[tuple[str, str, str]]:
        """The failed checks and the unsupported claims, each after a label."""
        checks = [(self.say("failed_check"), *check) for check in self.failed_checks]
        return checks + [(self.say("unsupported"), *claim) for claim in self.claims]

    @property
    def sources(self) -> list[Source]:
        places = (self._detail("retrieval") or {}).get("spans", ())
        sources = []
        for position, source in enumerate(self.item.get("sources", ())):
            passage, own = self.passages[source["passage"]], [p for p in places if p["source"] == position]
            spans = [Span(place["start"], place["end"], "evidence") for place in own if "start" in place]
            score = self.say("score", score=self.say.value(source["score"])) if "score" in source else ""
            text = passage.get("text") or ""
            sources.append(Source(source["passage"], name_of(passage), text, score, bool(own), spans))
        return sources

    def heading(self, source: Source) -> str:
        evidence = self.say("holds_evidence") if source.has_evidence else ""
        return " · ".join(filter(None, [source.name, source.score, evidence]))

    @property
    def source_lines(self) -> list[str]:
        """For a format with no marks: the evidence stands in «»."""
        lines = []
        for rank, source in enumerate(self.sources, 1):
            text = "".join(f"«{words}»" if kind else words for words, kind in source.excerpt)
            lines.append(f"{rank}. {' · '.join(filter(None, [self.heading(source), text]))}")
        return [*lines, self.sources_note] if self.sources_note else lines

    @property
    def call_lines(self) -> list[str]:
        return [f"{n}. {' → '.join(filter(None, call[:2]))}" for n, call in enumerate(self.calls, 1)]

    @property
    def sources_note(self) -> str:
        """What there is to say of the sources as a whole."""
        if self.item.get("sources") == []:
            return self.say("no_sources")
        retrieval = self._detail("retrieval")
        return self.say("evidence_missing") if retrieval and not retrieval.get("rank") else ""

    @property
    def calls(self) -> list[Call]:
        def call_of(call: Json) -> Call:
            failed = call.get("error") is not None
            outcome = call["error"] if failed else call.get("result")
            request = f"{call['name']}({shortened(_written(call.get('arguments')), _LONGEST_RESULT)})"
            text = shortened(_written(outcome), _LONGEST_RESULT)
            return Call(request, self.say("call_failed", error=text) if failed else text, failed)

        return [call_of(call) for call in self.item.get("tool_calls", ())]

    @property
    def transcript(self) -> list[Turn]:
        say, turns, number = self.say, [], 0
        for position, message in enumerate(self.item.get("messages", ())):
            role, text = message["role"], message["content"]
            number += role == "user"
            evidence = self.item.get("details", {}).get("evidence_turn_ids") or ()
            speaker, cited = say(role, number=number), role != "user" and f"turn-{number}" in evidence
            claims = [claim for claim in self._entries("unsupported") if claim.get("message") == position]
            spans = list(_spans(text, claims, "unsupported"))
            turns.append(Turn(number, role, say("cited", speaker=speaker) if cited else speaker, text, cited, spans))
        return turns

    @property
    def excerpt(self) -> list[Turn]:
        """The exchanges that the judge cited, or else the last one."""
        turns = self.transcript
        numbers = {turn.number for turn in turns if turn.cited or turn.spans} or {turn.number for turn in turns[-1:]}
        return [turn for turn in turns if turn.number in numbers]

    def _detail(self, name: str) -> Any:
        value = self.item.get("details", {}).get(name)
        fits = name in _PLACED and isinstance(value, _PLACED[name])
        return value if fits and (isinstance(value, dict) or all(isinstance(e, dict) for e in value)) else None

    def _entries(self, name: str) -> list[Json]:
        return self._detail(name) or []

    def _named(self, name: str, value: object) -> str:
        say = self.say
        parts = value if isinstance(value, list) else [value]
        texts = (_written(part) if isinstance(part, dict | list) else say.value(part) for part in parts)
        return say("named", name=say.term(name), value=say.listed(texts))


@lru_cache(4096)
def _opening(passage: str) -> str:
    return shortened(passage, 80)


def _written(value: object) -> str:
    return "" if value is None else value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def _spans(text: str, parts: Sequence[Json], kind: str) -> Iterator[Span]:
    for part in parts:
        match part:
            case {"start": int(start), "end": int(end)} if 0 <= start < end <= len(text):
                yield Span(start, end, kind)
