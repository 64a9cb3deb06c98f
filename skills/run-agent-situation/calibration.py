"""Finds out, before anything is scored, whether the agent remembers within a session and forgets between them."""

import re
import unicodedata
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from lladar_core import Attempt, Blocked, Case, Context, History, Message, Stop
from lladar_core.toolkit import shortened

from .users import ScriptedUser

_TELL = "Hello. My reference code is {code}. Please remember {code} for later in this conversation."
_ASK = "What is the reference code that I gave you?"
_LEAK = (
    "The agent leaks between sessions: a new session knew what was said in another, and replied {reply!r}. "
    "Nothing was scored. Keep each session's history apart, by its id."
)
_NO_MEMORY = (
    "The agent shows no memory within a session: asked for the code that it had just been given, it replied {reply!r}. "
    "Nothing was scored. Check that the target holds a session (an HTTP request needs {{{{messages}}}} or "
    "{{{{session_id}}}}), or add --no-require-memory, and start again with --force."
)


@dataclass(frozen=True)
class _Concluding:
    """Concludes inside the last conversation, so that a failed calibration leaves no answer to be published."""

    message: str
    conclude: Callable[[Sequence[Message]], None]

    def next_turn(self, messages: Sequence[Message], trial_id: str) -> str | Stop:
        if not messages:
            return self.message
        self.conclude(messages)
        return Stop("script_ended")


class Calibration:
    """Three sessions, one after another: ask for a code; give it and ask; ask again."""

    def __init__(self, wording: dict[str, str], require_memory: bool, label: str, ctx: Context) -> None:
        self._code = f"MAPLE{ctx.rng('calibration').randrange(10_000, 100_000)}"
        self._tell = wording.get("tell", _TELL).replace("{code}", self._code)
        self._ask = wording.get("ask", _ASK)
        self._require_memory, self._label, self._ctx = require_memory, label, ctx
        self._sessions: dict[str, Sequence[Message]] = {}

    def next_step(self, history: History) -> Attempt | None:
        """None once the agent has passed."""
        steps: dict[str, ScriptedUser | _Concluding] = {
            "before": ScriptedUser([self._ask]),
            "memory": ScriptedUser([self._tell, self._ask]),
            "after": _Concluding(self._ask, self._conclude),
        }
        for name, user in steps.items():
            case = Case(self._ask, id=f"calibration-{self._label}-{name}", format="situation")
            if not (trials := history.get(case.id)):
                return Attempt(case, user)
            if not trials[0].ok:
                raise Blocked(f"The agent failed during calibration: {trials[0].error}. Check that it works.")
            self._sessions[name] = trials[0].messages
        return None

    def _conclude(self, last: Sequence[Message]) -> None:
        sessions = {**self._sessions, "after": last}
        before, within, after = (sessions[name][-1].content for name in ("before", "memory", "after"))
        # An agent that keeps just the last message of another session gives away our question, not the code.
        leaked = self._has_code(after) or after.count(self._ask) > before.count(self._ask)
        # A bot that cannot repeat things may still show its state, by answering alike in new sessions only.
        memory = "recalled" if self._has_code(within) else "inferred" if before == after != within else "none"
        self._ctx.attach("calibration", {"memory": memory, "leaked": leaked, "sessions": sessions})
        if leaked:
            raise Blocked(_LEAK.format(reply=shortened(after, 160)))
        if memory == "recalled":
            self._ctx.emit("Calibration passed: the agent remembers within a session, and a new one starts empty.")
        elif memory == "inferred":
            self._ctx.warn("In calibration the agent kept state but did not repeat the code, so a leak may go unseen.")
        elif self._require_memory:
            raise Blocked(_NO_MEMORY.format(reply=shortened(within, 160)))
        else:
            self._ctx.warn("In calibration the agent showed no memory within a session, so a leak may go unseen.")

    def _has_code(self, reply: str) -> bool:
        return self._code in re.sub(r"[\W_]", "", unicodedata.normalize("NFKC", reply).upper())
