from collections.abc import Generator, Sequence
from dataclasses import dataclass

from lladar_core import Attempt, Context, LladarError, hookimpl
from lladar_core.toolkit import digest


@dataclass(frozen=True)
class Method:
    sample_size: int = 5
    """How many cases, or whole groups, to keep."""

    def __post_init__(self) -> None:
        if self.sample_size < 1:
            raise LladarError(f"--sample-size must be at least 1, not {self.sample_size}.")

    @hookimpl(wrapper=True)
    def lladar_run(self, ctx: Context) -> Generator[None, Sequence[Attempt], list[Attempt]]:
        plan = yield
        salt = ctx.rng("sample").random()
        groups = {attempt.case.group or attempt.case.id for attempt in plan}
        kept = set(sorted(groups, key=lambda group: digest([salt, group]))[: self.sample_size])
        return [attempt for attempt in plan if (attempt.case.group or attempt.case.id) in kept]
