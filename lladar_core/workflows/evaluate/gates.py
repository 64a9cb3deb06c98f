"""Decides whether an evaluation is good enough. An error is never a score, so too little evidence cannot pass."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from ...config.settings import EvaluateSettings
from ...context import Context
from ...errors import Blocked, GateFailed, LladarError
from ...files.evaluations import Evaluation

DEFAULT_MIN_COVERAGE = 0.95
_HOST_KINDS = ("wrong", "unstable")


def finding_kinds(fail_on: Sequence[str], known: Sequence[str]) -> list[str]:
    """A mistyped kind would be a gate that cannot fail."""
    kinds = [kind.strip() for entry in fail_on for kind in entry.split(",")]
    allowed = sorted({*_HOST_KINDS, *known})
    if unknown := [kind for kind in kinds if kind not in allowed]:
        raise LladarError(f"--fail-on {unknown[0]}: no skill reports that kind. Choose from: {', '.join(allowed)}.")
    return kinds


@dataclass(frozen=True)
class Gate:
    fail_under: float | None = None
    min_coverage: float | None = None
    fail_on: Sequence[str] = ()

    def require_evidence(self, evaluation: Evaluation) -> None:
        if not evaluation["summary"]["evaluated"]:
            raise Blocked(f"Nothing was judged: {evaluation['items'][0]['reason']}. Mend that and try again.")
        if self.fail_under is None and self.min_coverage is None and not self.fail_on:
            return
        needed = DEFAULT_MIN_COVERAGE if self.min_coverage is None else self.min_coverage
        if (coverage := evaluation["summary"]["coverage"]) < needed:
            raise Blocked(
                f"Only {coverage:.1%} of the trials were judged, and the gate needs {needed:.1%}. "
                "Retry the errors, or lower --min-coverage."
            )

    def require_pass(self, evaluation: Evaluation) -> None:
        self.require_evidence(evaluation)
        failures = []
        if self.fail_under is not None:
            accuracy = evaluation["metrics"]["accuracy"]
            if accuracy["value"] is None:
                raise Blocked(f"--fail-under tests accuracy, which is undefined: {accuracy['reason']}.")
            if accuracy["value"] < self.fail_under - 1e-12:
                failures.append(f"accuracy is {accuracy['value']:.1%}, under {self.fail_under:.1%}")
        found = Counter(finding["kind"] for finding in evaluation["findings"])
        failures += [f"{found[kind]} finding(s) of kind {kind}" for kind in self.fail_on if found[kind]]
        if failures:
            raise GateFailed(f"The gate failed: {'; '.join(failures)}.")
        if untested := [kind for kind in self.fail_on if kind not in evaluation["tested"]]:
            raise Blocked(
                f"--fail-on {untested[0]}: this evaluation could not have found that, for want of the questions, "
                "the repeats or the judge that it takes. Add those, or drop that gate."
            )


def gate_of(ctx: Context) -> Gate:
    """Checks the gate's options now, before any work, and returns the gate."""
    settings = ctx.settings
    assert isinstance(settings, EvaluateSettings)
    kinds = []
    if settings.fail_on:
        passed = [ctx.catalog.skill(s, ctx.folder_of("skill")) for s in settings.skill if isinstance(s, str | Path)]
        kinds = finding_kinds(settings.fail_on, ctx.catalog.finding_kinds(passed))
    return Gate(settings.fail_under, settings.min_coverage, kinds)
