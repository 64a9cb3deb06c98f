import uuid
from collections import Counter
from collections.abc import Generator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from lladar_core import Attempt, Case, Context, History, Json, LladarError, hookimpl, read_rows
from lladar_core.toolkit import counted

from .calibration import Calibration
from .scenarios import write_scenarios
from .users import ScriptedUser, SimulatedUser

_SCENARIOS = 5


@dataclass(frozen=True)
class Method:
    situation_config: Path
    """A situation, from `lladar create situation`. Its conversations take the place of a DATASET."""
    num_scenarios: int | None = None
    """How many scenarios to hold: by default all that are listed, or 5 new ones."""
    scenarios_from: Path | None = None
    """Earlier transcripts, whose scenarios are held again."""
    require_memory: bool = True
    """Stop if calibration finds no memory within a session. A leak between sessions always stops the run."""
    # New for each command: the agent of a resumed run may have changed, so it is calibrated again.
    _label: str = field(init=False, default_factory=lambda: uuid.uuid4().hex[:8])
    # Read once, so that editing the file during a run changes nothing.
    _config: Json = field(init=False, default_factory=dict)

    def __post_init__(self) -> None:
        if self.num_scenarios is not None and self.num_scenarios < 1:
            raise LladarError(f"--num-scenarios must be at least 1, not {self.num_scenarios}.")

    @hookimpl
    def lladar_run(self, cases: Sequence[Case], ctx: Context) -> list[Attempt]:
        if cases:
            raise LladarError("A DATASET and --situation-config cannot be combined. Leave one out.")
        if not self._config:
            self._config.update(ctx.plugin("loaders", "situation")(self.situation_config))
        config, codec = self._config, ctx.plugin("formats", "situation")()
        # The run record keeps them, for --retry-errors.
        if "scenarios" not in ctx.attachments:
            ctx.attach("scenarios", {"scenarios": self._scenarios(config, ctx)})
        attempts = []
        for scenario in ctx.attachments["scenarios"]["scenarios"]:
            script = [line["message"] for line in scenario.get("script", ())]
            if not script:
                ctx.model.require("A simulated user")
            user = ScriptedUser(script) if script else SimulatedUser(scenario, config, ctx)
            attempts.append(Attempt(codec.case(scenario, config["sha256"]), user))
        return attempts

    @hookimpl(specname="lladar_run", wrapper=True, tryfirst=True)
    def calibrate(self, history: History, ctx: Context) -> Generator[None, Sequence[Attempt], Sequence[Attempt]]:
        """Outside every other skill, so that none can sample calibration away."""
        plan = yield
        planned = Counter(attempt.case.id for attempt in plan)
        if ctx.request.values.get("dry_run") or all(len(history.get(name, ())) >= n for name, n in planned.items()):
            return plan
        calibration = Calibration(self._config.get("calibration", {}), self.require_memory, self._label, ctx)
        step = calibration.next_step(history)
        return [step] if step else plan

    def _scenarios(self, config: Json, ctx: Context) -> list[Json]:
        listed = _held_in(self.scenarios_from, config, ctx) if self.scenarios_from else config.get("scenarios")
        if listed:
            if (self.num_scenarios or 0) > len(listed):
                few = counted(len(listed), "scenario")
                ctx.warn(f"The situation has only {few}. To hold each several times, use --repeats.")
            return listed[: self.num_scenarios]
        ctx.model.require("A situation that is not scripted")
        count = self.num_scenarios or _SCENARIOS
        # Journalled apart from the model's name: a run may be resumed with another, but not with other scenarios.
        written = ctx.model.once("scenarios", lambda: {"scenarios": write_scenarios(config, count, ctx)})
        return list(written["scenarios"])


def _held_in(transcripts: Path, config: Json, ctx: Context) -> list[Json]:
    items = ctx.plugin("formats", "situation")().read_responses(read_rows(transcripts), None)
    cases = {item.case.id: item.case for item in items}.values()
    if {case.data["situation_sha256"] for case in cases} != {config["sha256"]}:
        raise LladarError(f"{transcripts}: these are not transcripts of this situation. Check --scenarios-from.")
    return [case.data["scenario"] for case in cases]
