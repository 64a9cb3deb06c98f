"""`lladar try-agent`: a run of one trial, whose files are thrown away."""

import dataclasses
import json
import tempfile
import textwrap
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import click

from lladar_core import Attempt, Case, Command, History, ItemError, Retrieved, ToolCall, Trial, hookimpl
from lladar_core.toolkit import Catalog, open_context, run

_SHOWN_CHARACTERS = 300
_OF_A_WHOLE_RUN = ("output", "skill", "dry_run", "force", "resume", "retry_errors", "max_trials", "concurrency", "seed")


@dataclass
class _OneQuestion:
    question: str

    def __post_init__(self) -> None:
        self.trials: Sequence[Trial] = ()

    @hookimpl
    def lladar_run(self, history: History) -> Sequence[Attempt]:
        case = Case(self.question, id="question")
        self.trials = history.get(case.id, ())
        return [Attempt(case)]


def _of_skills() -> list[str]:
    catalog = Catalog()
    skills = {skill.name for skill in catalog.skills}
    return [option.name for option in catalog.options("run") if option.owner in skills]


@click.command("try-agent", cls=Command, workflows=["run"], without=[*_OF_A_WHOLE_RUN, *_of_skills()])
@click.argument("question", default="What can you help me with?")
def try_agent(question: str, **options: Any) -> None:
    """Ask an agent one QUESTION, and show what was read as its answer, its sources and its tool calls.

    It takes the target options of run-agent, and saves nothing.
    """
    asker = _OneQuestion(question)
    with tempfile.TemporaryDirectory() as folder:
        fixed = {"output": f"{folder}/responses.jsonl", "skill": [asker], "dry_run": False, "resume": False}
        with open_context("run", **({"verbose": False} | options | fixed)) as ctx:
            run(ctx, None)
            (trial,) = asker.trials
            ctx.console.result("\n".join(_lines(trial)))
            if trial.error:
                raise ItemError(f"The agent gave no answer: {trial.error}")


def _lines(trial: Trial) -> Iterator[str]:
    if trial.answer is not None:
        yield f"Answer, after {trial.duration:.1f} s:\n{textwrap.indent(trial.answer or '(empty)', '  ')}"
    details: dict[str, Sequence[Retrieved | ToolCall] | None] = {
        "Sources": trial.sources,
        "Tool calls": trial.tool_calls,
    }
    for heading, members in details.items():
        if members or trial.ok:
            yield f"{heading}:" + ("" if members else " not reported" if members is None else " none")
        for number, member in enumerate(members or (), 1):
            yield f"  {number}. " + "\n     ".join(_fields(member))


def _fields(member: Retrieved | ToolCall) -> Iterator[str]:
    for name, value in dataclasses.asdict(member).items():
        if value is not None:
            text = " ".join(value.split()) if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
            yield f"{name}: {text[:_SHOWN_CHARACTERS]}{'...' if text[_SHOWN_CHARACTERS:] else ''}"
