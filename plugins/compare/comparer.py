"""The `Comparer` service."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from lladar_core import Blocked, Context, GateFailed, Json
from lladar_core.services.comparisons import Given, Limits
from lladar_core.services.corrections import Corrections
from lladar_core.services.gates import Gate
from lladar_core.services.reports import ReportView
from lladar_core.toolkit import json_document, read_evaluation

from .comparison import compare
from .corrected import Verdicts, corrected
from .pages import Page
from .runs import Run, run_of, without_evidence


@dataclass(frozen=True)
class PairedComparer:
    ctx: Context

    def compare(self, baseline: Given, candidates: Sequence[Given], limits: Limits = Limits()) -> Json:  # noqa: B008
        def read(name: str, one: Given, verdicts: Verdicts | None = None) -> Run:
            evaluation = read_evaluation(one, without_evidence)
            if verdicts:
                evaluation = corrected(evaluation, verdicts, self.ctx.service(Corrections))
            return run_of(name, evaluation, self.ctx.service(Gate).vetoes(evaluation, limits.max_unsure))

        given = [baseline, *candidates]
        runs = list(map(read, _names(given), given))
        # Where two runs have a verdict on one answer, the later run's stands.
        verdicts = {key: verdict for run in runs for key, verdict in run.corrections.items()}
        for index, run in enumerate(runs):
            if run.corrections != verdicts:
                runs[index] = read(run.name, given[index], verdicts)
        comparison = compare(runs[0], runs[1:], limits)
        page = self._page(comparison)
        for candidate in page.candidates:
            candidate["summary"] = page.summary(candidate)
        return comparison

    def _page(self, comparison: Json) -> Page:
        return Page(comparison, self.ctx.service(ReportView).wording(fixed=True))

    def render(self, comparison: Json, suffix: str) -> str:
        if suffix in (".md", ".html", ".htm"):
            return self._page(comparison).render("summary.md.jinja" if suffix == ".md" else "variants.html.jinja")
        return "".join(json_document(comparison)) if suffix else self._page(comparison).console()

    def require_pass(self, comparison: Json) -> None:
        candidates = comparison.get("candidates", [comparison])

        def of(candidate: Json, text: str) -> str:
            return f"{candidate['candidate_name']}: {text}" if len(candidates) > 1 else text

        if failures := [of(candidate, text) for candidate in candidates for text in candidate["failures"]]:
            raise GateFailed(f"The candidate is worse than the baseline: {'; '.join(failures)}.")
        for candidate in candidates:
            for doubt in candidate["doubts"]:
                raise Blocked(f"A regression cannot be ruled out: {of(candidate, doubt['text'])}. {doubt['advice']}")


def _names(given: Sequence[Given]) -> list[str]:
    """The shortest names that tell the runs apart: their files', or else their folders'. Never a whole path."""
    paths = [
        Path("candidate" if index else "baseline") if isinstance(one, Mapping) else Path(one).resolve()
        for index, one in enumerate(given)
    ]
    for names in (
        [path.parent.name if path.stem == "evaluation" else path.stem for path in paths],
        [f"{path.parent.name}/{path.name}" for path in paths],
    ):
        if len(set(names)) == len(names):
            return names
    return [f"{name} ({index})" if index else name for index, name in enumerate(names)]
