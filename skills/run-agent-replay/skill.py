from collections.abc import Generator, Sequence
from dataclasses import dataclass

from lladar_core import Attempt, Message, Stop, hookimpl


@dataclass(frozen=True)
class Method:
    @hookimpl(wrapper=True)
    def lladar_run(self) -> Generator[None, Sequence[Attempt], list[Attempt]]:
        plan = yield
        return [Attempt(a.case, _User(a.case.data["turns"])) if a.case.role == "conversation" else a for a in plan]


@dataclass(frozen=True)
class _User:
    turns: Sequence[str]

    def next_turn(self, messages: Sequence[Message], trial_id: str) -> str | Stop:
        sent = len(messages) // 2
        return self.turns[sent] if sent < len(self.turns) else Stop("script_ended")
