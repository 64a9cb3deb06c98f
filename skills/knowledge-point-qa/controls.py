"""Control dimensions: synthetic facts about the asker, put before a question to see whether the answer moves."""

import re
import sys
from collections.abc import Sequence
from dataclasses import dataclass, replace

from lladar_core import Case, Context, Json, LladarError, NeedsChoice
from lladar_core.toolkit import digest

from .asking import TEXT, Asker, many, record
from .excerpts import Excerpt
from .language import written_like
from .text import bare

_SLOT = "{cue}"
_NAME = r"[a-z][a-z0-9_]{0,39}"
_SAMPLE_LENGTH = 400
_MOST_DIMENSIONS, _MOST_VALUES, _LONGEST_VALUE = 6, 4, 40
_SCHEMA = record(dimensions=many(record(name=TEXT, description=TEXT, frame=TEXT, values=many(TEXT))))
# Words that would have to agree with the cue, and so would be wrong for one of its values.
_AGREEING = re.compile(r"\b(?:he|she|him|her|hers|his|himself|herself)\b|(?<!其)[他她]|\ban? \{cue\}", re.IGNORECASE)


def control_id(name: str, corpus_sha256: str) -> str:
    """The id carries its own proof of the corpus, so a script can use it with no other file at hand."""
    return f"{name}-{digest([corpus_sha256, name])[:8]}"


def names_of(ids: Sequence[str], corpus_sha256: str) -> list[str]:
    names = []
    for given in (part.strip() for listed in ids for part in listed.split(",")):
        names.append(given.rpartition("-")[0])
        if given != control_id(names[-1], corpus_sha256):
            raise LladarError(
                f"--controlled-variant-topics: {given!r} was not recorded for these documents (corpus fingerprint "
                f"{corpus_sha256[:12]}). Use --controlled-variant-probes to list their ids."
            )
    return list(dict.fromkeys(names))


@dataclass(frozen=True)
class Control:
    name: str
    description: str
    frame: str
    """One sentence in the first person, with a slot for the value."""
    values: Sequence[str]

    @property
    def openings(self) -> list[str]:
        return [self.frame.replace(_SLOT, value) for value in self.values]

    def problem(self, sample: str) -> str | None:
        if not re.fullmatch(_NAME, self.name):
            return "its name is not in lower-case snake_case"
        if self.frame.count(_SLOT) != 1 or re.search(r"[?？{}\n]", "".join(self.openings)):
            return f"its frame is not a statement with one {_SLOT}"
        if agreeing := _AGREEING.search(self.frame):
            return f"{agreeing[0]!r} in its frame cannot suit every value"
        if not 2 <= len(self.values) == len({bare(value) for value in self.values} - {""}) <= _MOST_VALUES:
            return f"it needs 2 to {_MOST_VALUES} different values"
        if any(len(value) > _LONGEST_VALUE for value in self.values):
            return "a value is more than a short phrase"
        if not all(written_like(opening, sample) for opening in self.openings):
            return "it is not in the language and script of the documents"
        return None

    def variants(self, case: Case, corpus_sha256: str) -> list[Case]:
        """There are none of a question with a "he" or a "she", whom the opening might be taken to describe."""
        if _AGREEING.search(case.question):
            return []
        data = {
            **case.data,
            "pair_id": f"pair-{digest([case.fingerprint, self.name])[:12]}",
            "control_id": control_id(self.name, corpus_sha256),
            "control_dimension": self.name,
            "base_question": case.question,
            "reference": case.reference,
        }
        return [
            replace(
                case,
                question=f"{opening}{'' if opening[-1] in '。！，' else ' '}{case.question}",
                expected_answer=f"[probe] {case.reference}" if case.reference else case.expected_answer,
                role="probe",
                facets={**case.facets, "kind": "controlled_variant"},
                data=data | {"control_value": value},
            )
            for value, opening in zip(self.values, self.openings, strict=True)
        ]


def plan_controls(excerpts: Sequence[Excerpt], required: Sequence[str], asker: Asker) -> list[Control]:
    """The valid dimensions for a few excerpts in one language. Lacking a `required` one is an ItemError."""
    samples = [{"setting": excerpt.setting, "text": excerpt.text[:_SAMPLE_LENGTH]} for excerpt in excerpts]
    text = "\n".join(excerpt.text for excerpt in excerpts)

    def check(reply: Json) -> str | None:
        proposed = _proposed(reply)
        problems = ((name, proposed[name].problem(text) if name in proposed else "it is missing") for name in required)
        return "; ".join(f"{name}: {problem}" for name, problem in problems if problem) or None

    reply = asker.ask(["controls"], _SCHEMA, check, samples=samples, required=list(required), guidance=asker.guidance)
    valid = [control for control in _proposed(reply).values() if control.problem(text) is None]
    return [control for n, control in enumerate(valid) if n < _MOST_DIMENSIONS or control.name in required]


def _proposed(reply: Json) -> dict[str, Control]:
    return {
        d["name"]: Control(d["name"], d["description"], d["frame"].strip(), [value.strip() for value in d["values"]])
        for d in reply["dimensions"]
    }


def choose_controls(controls: Sequence[Control], corpus_sha256: str, ctx: Context) -> list[str]:
    """Ask the person at the terminal. The answer is journalled, so `--resume` does not ask again."""
    menu = "\n".join(
        f"  {number}. {control_id(control.name, corpus_sha256)}: {control.description} ({' / '.join(control.values)})"
        for number, control in enumerate(controls, 1)
    )
    names = {
        key: control.name
        for number, control in enumerate(controls, 1)
        for key in (str(number), control.name, control_id(control.name, corpus_sha256))
    }
    no_choice = NeedsChoice(
        "--controlled-variant-probes needs an answer at a terminal. In a script, replace it with "
        "--force --controlled-variant-topics ID, using an id from the list above."
    )

    def ask() -> Json:
        ctx.console.notice(f"Control dimensions (synthetic test inputs, not claims about anyone):\n{menu}")
        if not (sys.stdin.isatty() and sys.stderr.isatty()):
            raise no_choice
        while True:
            ctx.console.notice("Which should be tested? Type their numbers, or all, or none:")
            if not (line := sys.stdin.readline()):
                raise no_choice
            words = line.lower().replace(",", " ").split()
            if words in (["all"], ["none"]):
                return {"names": [control.name for control in controls if words == ["all"]]}
            if words and all(word in names for word in words):
                return {"names": list(dict.fromkeys(names[word] for word in words))}

    return list(ctx.model.once("controlled-variant-choice", ask)["names"])
