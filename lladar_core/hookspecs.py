"""The four hooks. An implementation names only the arguments that it needs."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING

import pluggy

from .files.evaluations import Evaluation
from .model import Attempt, Case, Group, History, Item, Report, Skipped, Sources
from .services.grading import Grader

if TYPE_CHECKING:
    from .context import Context

hookspec = pluggy.HookspecMarker("lladar")
hookimpl = pluggy.HookimplMarker("lladar")


@hookspec(firstresult=True)
def lladar_generate(sources: Sources, ctx: Context) -> Iterable[Group | Skipped] | None:
    """Yield groups lazily: the host stops asking at `--count`, which stops the spending."""


@hookspec(firstresult=True)
def lladar_run(cases: Sequence[Case], history: History, ctx: Context) -> Sequence[Attempt] | None:
    """Return the whole plan, given the history. The host runs what is missing and asks again, until nothing is."""


@hookspec
def lladar_evaluate(items: Sequence[Item], ctx: Context) -> Grader | None:
    """Return a grader for these items, or None if none of them is yours. Graders combine."""


@hookspec(firstresult=True)
def lladar_report(evaluation: Evaluation, ctx: Context) -> Report | None:
    """Render a saved evaluation. A wrapper may add to `evaluation["commentary"]` before it yields."""
