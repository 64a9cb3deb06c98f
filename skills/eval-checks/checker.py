"""Makes each check on one trial."""

from collections.abc import Iterator, Sequence
from typing import Any, Literal, NamedTuple

from lladar_core import Context, Item, Json, Trial
from lladar_core.services.citations import Citations
from lladar_core.services.matching import AnswerMatcher
from lladar_core.toolkit import REDACTED, redact

from . import patterns, tools
from .patterns import CannotCheck

_RANDOM = "a1B2c3D4" * 4


class Outcome(NamedTuple):
    check: str
    state: Literal["passed", "failed", "unmade"]
    why: str = ""


class Checker:
    def __init__(self, ctx: Context) -> None:
        self._ctx = ctx
        self._expressions = patterns.Expressions()

    def outcomes(self, item: Item, sets: Sequence[Json]) -> Iterator[Outcome]:
        """Each set of checks must pass by itself, but a call that any of them expects is not left over."""
        expected = [call for checks in sets for call in checks.get("tools", ())]
        for checks in sets:
            for name, value in checks.items():
                if name != "refuses" and not value and name != "json_schema":
                    continue
                try:
                    if name in ("tools", "tools_in_order", "no_other_tools"):
                        why = _tool_fault(name, checks, expected, item.trial)
                    else:
                        why = self._fault(name, value, item)
                    yield Outcome(name, "failed" if why else "passed", why or "")
                except CannotCheck as reason:
                    yield Outcome(name, "unmade", str(reason))

    def _fault(self, name: str, value: Any, item: Item) -> str | None:
        trial = item.trial
        match name:
            case "contains" | "not_contains":
                said = [message.content for message in trial.messages if message.role == "assistant"] or [item.answer]
                text, wanted = "\n".join(map(patterns.folded, said)), name == "contains"
                wrong = [phrase for phrase in value if _has(text, phrase) != wanted]
                return f"It {'lacks' if wanted else 'has'} {_listed(wrong)}." if wrong else None
            case "matches":
                return None if self._expressions.found(value, item.answer) else f"It does not match {_listed([value])}."
            case "json_schema":
                return patterns.schema_misfit(value, item.answer)
            case "refuses":
                refused = (item.earlier or {}).get("refused")
                if not isinstance(refused, bool):
                    refused = self._ctx.service(AnswerMatcher).response_kind(item.answer) == "refusal"
                return None if refused == value else "It declined." if refused else "It did not decline."
            case "cites":
                if (sources := trial.sources) is None:
                    raise CannotCheck("The agent reports no sources.")
                names = self._ctx.service(Citations).names
                wrong = [cited for cited in value if not any(names(source, cited) for source in sources)]
                return f"Its sources lack {_listed(wrong)}." if wrong else None
            case "max_seconds":
                if trial.duration is None:
                    raise CannotCheck("The answer was not timed.")
                return f"It took {trial.duration:g} s, over {value:g} s." if trial.duration > value else None
        raise CannotCheck(f"There is no check {name!r}.")


def _has(text: str, phrase: str) -> bool:
    """A secret that was removed from the text counts for a phrase that is one, or that begins one, such as `sk-`."""
    if patterns.has_phrase(text, phrase):
        return True
    return REDACTED in text and redact(phrase + _RANDOM).startswith(REDACTED)


def _tool_fault(name: str, checks: Json, expected: Sequence[Json], trial: Trial) -> str | None:
    if trial.tool_calls is None:
        raise CannotCheck("The agent reports no tool calls.")
    if name == "no_other_tools":
        return tools.left_over(expected, trial.tool_calls, checks[name])
    return (tools.missing if name == "tools" else tools.out_of_order)(checks["tools"], trial.tool_calls)


def _listed(texts: Sequence[str]) -> str:
    return ", ".join(f"“{text}”" for text in texts)
