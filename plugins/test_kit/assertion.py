"""The gates as an assertion, for teams that test an agent from pytest."""

from collections.abc import Mapping, Sequence
from typing import Any

from lladar_core import Blocked, GateFailed, LladarError
from lladar_core.services.comparisons import Comparer, Limits
from lladar_core.services.gates import Gate
from lladar_core.toolkit import StrPath, open_context, read_evaluation


def assert_passes(
    evaluation: StrPath | Mapping[str, Any],
    *,
    fail_under: float | str | Sequence[float | str] | Mapping[str, float] | None = None,
    min_coverage: float | None = None,
    max_unsure: float | None = None,
    fail_on: Sequence[str] = (),
    baseline: StrPath | Mapping[str, Any] | None = None,
    max_broken: int | None = None,
) -> None:
    """Fail a test unless these gates pass; with none given, on any wrong or unstable answer, or failed check."""
    __tracebackhide__ = True
    document = read_evaluation(evaluation)
    if max_broken is not None and baseline is None:
        raise LladarError("max_broken counts the cases that broke since a baseline. Pass baseline= too.")
    if (baseline, min_coverage, max_unsure) == (None, None, None) and not (fail_on or fail_under or fail_under == 0):
        fail_on = [kind for kind in ("wrong", "unstable", "failed_check") if kind in document["tested"]] or ["wrong"]
    gates = {"fail_under": fail_under, "min_coverage": min_coverage, "max_unsure": max_unsure, "fail_on": fail_on}
    try:
        with open_context("evaluate", model="none", **gates) as ctx:
            (gate := ctx.service(Gate)).require_known_kinds(document["tested"])
            gate.require_pass(document)
            if baseline is not None:
                comparer, limits = ctx.service(Comparer), Limits(min_coverage, max_unsure, max_broken)
                comparer.require_pass(comparer.compare(baseline, [document], limits))
    except (GateFailed, Blocked) as error:
        findings = [f"  - {finding['summary']}" for finding in document["findings"][:10]]
        raise AssertionError("\n".join([str(error), *findings])) from None
