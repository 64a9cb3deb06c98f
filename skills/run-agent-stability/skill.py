from collections.abc import Generator, Sequence
from dataclasses import dataclass

from lladar_core import Attempt, Context, LladarError, hookimpl


@dataclass(frozen=True)
class Method:
    repeats: int = 3
    """How many times to ask each case."""

    def __post_init__(self) -> None:
        if self.repeats < 1:
            raise LladarError(f"--repeats must be at least 1, not {self.repeats}.")

    @hookimpl(wrapper=True)
    def lladar_run(self, ctx: Context) -> Generator[None, Sequence[Attempt], list[Attempt]]:
        plan = yield
        ctx.require_room(len(plan) * self.repeats)
        return [attempt for attempt in plan for _ in range(self.repeats)]
