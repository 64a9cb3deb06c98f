from collections import Counter
from collections.abc import Generator, Sequence
from dataclasses import dataclass

from lladar_core import Attempt, Context, History, LladarError, hookimpl


@dataclass(frozen=True)
class Method:
    min_repeats: int = 2
    """How many times to ask every case."""
    max_repeats: int = 5
    """How many times to ask a case whose answers disagree."""

    def __post_init__(self) -> None:
        if not 2 <= self.min_repeats <= self.max_repeats:
            raise LladarError("--min-repeats must be at least 2, and no more than --max-repeats.")

    @hookimpl(wrapper=True)
    def lladar_run(self, history: History, ctx: Context) -> Generator[None, Sequence[Attempt], list[Attempt]]:
        plan = list((yield))
        planned = Counter(attempt.case.id for attempt in plan)
        for case_id, attempt in {attempt.case.id: attempt for attempt in plan}.items():
            first = max(planned[case_id], self.min_repeats)
            answers = {_plain(t.answer) for t in history.get(case_id, ()) if t.answer is not None and t.n <= first}
            wanted = max(first, self.max_repeats) if len(answers) > 1 else first
            ctx.require_room(len(plan) + wanted - planned[case_id])
            plan += [attempt] * (wanted - planned[case_id])
        return plan


def _plain(answer: str) -> str:
    return " ".join(answer.casefold().split()).strip(".!。！*\"' ")
