from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from statistics import fmean
from typing import Any

from lladar_core import (
    Analysis,
    Case,
    Context,
    Dimension,
    Grader,
    Item,
    Json,
    Judgment,
    Table,
    Verdict,
    clustered_rate,
    hookimpl,
)
from lladar_core.services.wording import Wordings
from lladar_core.toolkit import shortened

from . import shared
from .checker import Checker, Outcome


@dataclass(frozen=True)
class Method:
    ctx: Context
    checks: Path | dict[str, Any] | None = None
    """A TOML, JSON or YAML file of checks that apply to every case."""

    def __post_init__(self) -> None:
        _ = self._for_every_case  # A mistake is refused now, before any agent is asked.

    @cached_property
    def _for_every_case(self) -> Json:
        return {} if self.checks is None else shared.read(self.checks, self.ctx)

    @hookimpl
    def lladar_evaluate(self) -> Grader:
        return _Checks(self.ctx, self._for_every_case)


class _Checks(Grader):
    rubric = (Dimension("checks", description="All of the case's checks passed.", better="higher"),)

    def __init__(self, ctx: Context, for_every_case: Json) -> None:
        self._ctx, self._for_every_case, self._checker = ctx, for_every_case, Checker(ctx)
        self._made: dict[str, list[Outcome]] = defaultdict(list)

    def takes(self, case: Case) -> bool:
        return bool(case.checks or self._for_every_case)

    def grade(self, item: Item) -> Verdict | None:
        if not self.takes(item.case):
            return None
        outcomes = list(dict.fromkeys(self._checker.outcomes(item, [dict(item.case.checks), self._for_every_case])))
        self._made[item.case.id] += outcomes
        found = {state: [o for o in outcomes if o.state == state] for state in ("failed", "unmade")}
        details = {f"{s}_checks": [{"check": o.check, "why": o.why} for o in found[s]] for s in found if found[s]}
        if found["failed"]:
            reason = " ".join(f"The check {o.check} failed: {o.why}" for o in found["failed"])
            return Verdict({"checks": False}, reason, details=details)
        if found["unmade"]:
            reason = " ".join(f"The check {o.check} could not be made: {o.why}" for o in found["unmade"])
            return Verdict({}, reason, details=details, unjudged={"checks": reason})
        return Verdict({"checks": True}, "" if item.earlier else "Every check passed.")

    def analyze(self, judgments: Sequence[Judgment]) -> Analysis:
        say = self._ctx.service(Wordings).load(Path(__file__).with_name("wording.toml"))
        findings: list[Json] = []
        shares: dict[str, list[tuple[str, float]]] = {}
        counts = Counter[tuple[str, str]]()
        for case in {judgment.item.case.id: judgment.item.case for judgment in judgments}.values():
            outcomes = self._made.get(case.id, [])
            counts.update((o.check, o.state) for o in outcomes)
            for name in sorted({o.check for o in outcomes}):
                passed = [o.state == "passed" for o in outcomes if o.check == name and o.state != "unmade"]
                shares.setdefault(name, []).extend([(case.cluster, fmean(passed))] if passed else [])
            if failed := sorted({o.check for o in outcomes if o.state == "failed"}):
                summary = say("failed", checks=", ".join(failed), question=shortened(case.question))
                findings.append(
                    {"kind": "failed_check", "summary": summary, "record_index": case.record_index, "checks": failed}
                )
        rows = [(n, clustered_rate(s), counts[n, "failed"], counts[n, "unmade"]) for n, s in sorted(shares.items())]
        columns = [say(key) for key in ("check", "passed", "failures", "unmade")]
        tables = [Table("checks", say("title"), columns, rows)] if rows else []
        made = any(shares.values())
        return Analysis({}, findings, tables, translations=say.translations, untested=[] if made else ["failed_check"])
