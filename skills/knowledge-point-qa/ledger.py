"""What one command has read and published so far, across all its excerpts."""

import math
from collections import Counter, deque
from collections.abc import Iterator, Sequence
from typing import TypeVar

from lladar_core import Context, Group, Json, Skipped
from lladar_core.toolkit import counted

from .checks import Duplicates, Rejected, verdict_of
from .graph import Study, graph_document
from .questions import Draft
from .text import Reader

T = TypeVar("T")

_PATIENCE = 16
_VERDICT_SHARE = 0.2


class Ledger:
    def __init__(self, passages: int, corpus_sha256: str, ctx: Context) -> None:
        self.groups: list[Group] = []
        self._passages, self._corpus_sha256, self._ctx = passages, corpus_sha256, ctx
        self._studies: dict[tuple[str, int], Study] = {}
        self._duplicates = Duplicates(Reader.of(ctx))
        self._verdicts: Counter[str] = Counter()
        self._fruitless = 0

    def enter(self, study: Study, results: Sequence[Draft | Skipped]) -> Iterator[Group | Skipped]:
        """The results of one visit to an excerpt, less any repeat of an earlier question."""
        self._studies[study.excerpt.source.file, study.excerpt.chunk.start] = study
        skipped = [result for result in results if isinstance(result, Skipped)]
        self._fruitless += any(result.reason_code != "no_facts" for result in skipped)
        # Rejections first, or --count would close the generator before they were recorded.
        yield from skipped
        for draft in (result for result in results if isinstance(result, Draft)):
            try:
                self._admit(draft)
            except Rejected as rejection:
                yield rejection.skipped(study.excerpt.place | {"question": draft.case.question})
            else:
                self.groups.append(Group([draft.case, *draft.variants]))
                yield self.groups[-1]

    def _admit(self, draft: Draft) -> None:
        verdict = verdict_of(draft.case.expected_answer)
        if verdict and self._verdicts[verdict] + 1 > max(1, _VERDICT_SHARE * (len(self.groups) + 1)):
            raise Rejected("unbalanced", f"an agent that always says {verdict} would score too well")
        self._duplicates.admit(draft.stem, draft.answer, draft.case.evidence)
        self._verdicts[verdict] += 1

    def next_wave(self, waiting: deque[T], questions_each: float) -> list[T]:
        """As many visits as `--count` still needs. A model that has got nothing right gets few, and then none."""
        size = math.ceil(self._ctx.wanted / questions_each) if self._ctx.wanted else len(waiting)
        if waiting and not self.groups:
            size = min(size, _PATIENCE - self._fruitless)
            if not size:
                self._ctx.warn(f"Stopped early: the model's work on {_PATIENCE} passages all failed the checks.")
        return [waiting.popleft() for _ in range(min(size, len(waiting)))]

    def close(self, dimensions: Sequence[Json] = ()) -> None:
        """Say what went wrong, and attach the graph."""
        studies = list(self._studies.values())
        if errors := [study.error for study in studies if study.error]:
            self._ctx.warn(f"A model call failed on {counted(len(errors), 'passage')}. The first failure: {errors[0]}")
        self._ctx.attach("graph", graph_document(studies, self._passages, self._corpus_sha256, dimensions))
