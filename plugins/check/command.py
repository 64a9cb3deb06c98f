"""`lladar check`."""

import itertools
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import click

from lladar_core import Command
from lladar_core.services.comparisons import Comparer
from lladar_core.services.reports import ReportView
from lladar_core.services.upkeep import Upkeep
from lladar_core.toolkit import REDACTED, WORKFLOWS, listed, open_context, redact, shell_words

from .checker import Checked, Checker
from .folder import DATASET, EVALUATION

_FOR_ONE_RUN = ("output", "dataset", "baseline", "knowledge", "force", "resume", "retry_errors")


@click.command("check", cls=Command, workflows=["check", *WORKFLOWS], without=["dry_run"])
def check(**options: Any) -> None:
    """Generate questions from --knowledge (or take a --dataset), ask the agent, judge it and write the report.

    It makes 100 questions unless given --count. With --policy or --templates it adds cue probes.
    """
    with open_context("check", **options) as ctx:
        checker = ctx.build(Checker, ctx=ctx)
        checked, folder = checker.check(), checker.output
        view = ctx.service(ReportView)
        ctx.console.result(view.summary(checked.evaluation) + view.spending(checked.usage))
        if coverage := (checked.evaluation["run"] or {}).get("documents"):
            ctx.console.result(ctx.service(Upkeep).summary({"coverage": coverage}).lstrip())
        if checked.comparison:
            ctx.console.result(ctx.service(Comparer).render(checked.comparison, ""))
        ctx.console.result(f"Wrote {' and '.join(map(str, checked.reports))}; open one to see what to act on.")
        fresh = next(
            name
            for n in itertools.count(2)
            if not Path(name := f"{folder.resolve() if not folder.name else folder}-{n}").exists()
        )
        again = ("--dataset", folder / DATASET, "--baseline", folder / EVALUATION, "--output", fresh)
        limit = () if checker.max_broken is None else ("--max-broken", checker.max_broken)
        command = shell_words("lladar", "check", *again, *limit, *_kept(checked))
        ctx.console.result(f"Next, after changing the agent: {command}")
        if REDACTED in redact(command):
            ctx.console.result(f"Put your credential in place of {REDACTED}, or name it in a header as ${{NAME}}.")
        checked.passed()


def _kept(checked: Checked) -> Iterator[object]:
    """The user's own flags, less those that made the questions: the same agent is asked and judged the same way."""
    seen = set(_FOR_ONE_RUN)
    for request in checked.requests:
        yield from (
            word
            for skill in request.values.get("skill", ())
            if "skill" in request.explicit
            for word in ("--skill", skill)
        )
        for name in sorted(request.explicit - seen - {"skill"}):
            seen.add(name)
            flag, switch = request.flag(name), any(o.name == name and o.is_switch for o in request.known)
            for value in listed(request.values[name]):
                is_off = str(value).lower() in ("false", "no", "0")
                yield from ([f"--set={name}=false" if is_off else flag] if switch else [flag, value])
