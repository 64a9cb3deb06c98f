"""`--executor ray`: a stand-in for the target, which passes each session to a worker."""

from __future__ import annotations

import asyncio
import contextlib
import math
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from lladar_core import Context, Json, LladarError, Reply, Session, Target, TransientError, hide
from lladar_core.toolkit import counted

from . import worker
from .cluster import connect


@dataclass(frozen=True)
class RayExecutor:
    ray_address: str | None = None
    """A running cluster's address; otherwise Ray is started on this machine."""
    ray_workers: int = 2
    """How many workers share --concurrency. Each reserves one CPU."""

    def __post_init__(self) -> None:
        if self.ray_workers < 1:
            raise LladarError(f"--ray-workers must be at least 1, not {self.ray_workers}.")

    def place(self, target: Target, options: Json) -> Target:
        return _OnWorkers(self, target, options)


class _OnWorkers(Target):
    def __init__(self, executor: RayExecutor, target: Target, options: Json) -> None:
        self._executor, self._target, self._options = executor, target, options
        self.default_timeout = target.default_timeout
        self.max_concurrency = target.max_concurrency
        self._ray: Any = None
        self._load: dict[Any, int] = {}
        self._summary: Json = {}

    def describe(self) -> Json:
        return self._target.describe()

    async def start(self, ctx: Context, trials: int) -> None:
        count = min(self._executor.ray_workers, ctx.settings.concurrency)
        ray = self._ray = connect(self._executor.ray_address, count)
        if (cpus := int(ray.cluster_resources().get("CPU", 0))) < count:
            shortage = f"{counted(cpus, 'CPU')} for {counted(count, 'worker')}"
            ctx.warn(f"The Ray cluster has {shortage}, so the run waits until it has grown.")
        ray.cloudpickle.register_pickle_by_value(worker)
        options = self._options | {"concurrency": math.ceil(ctx.settings.concurrency / count)}
        actor = ray.remote(worker.Worker).options(num_cpus=1, max_restarts=-1, scheduling_strategy="SPREAD")
        self._load = {actor.remote(options, str(Path.cwd()), trials, ctx.conversations): 0 for _ in range(count)}
        for outcome in await asyncio.gather(*(self._call(chosen.start) for chosen in self._load)):
            self.max_concurrency = _result(outcome)  # A target may learn only as it starts that trials take turns.

    async def _call(self, method: Any, *arguments: Any) -> Any:
        try:
            return await method.remote(*arguments)
        except self._ray.exceptions.RayActorError:
            raise TransientError("the Ray worker was lost") from None

    async def begin(self, session: Session) -> None:
        chosen = session.state["worker"] = min(self._load, key=self._load.__getitem__)
        self._load[chosen] += 1
        await self._work(chosen, chosen.begin, session.id, session.trial_id)

    async def send(self, session: Session, message: str) -> str | Reply:
        chosen = session.state["worker"]
        reply: str | Reply = await self._work(chosen, chosen.send, session.id, session.messages)
        return reply

    async def _work(self, chosen: Any, method: Any, *arguments: Any) -> Any:
        try:
            outcome = await self._call(method, *arguments)
        except TransientError:
            await self._await_restart(chosen)
            raise
        return _result(outcome)

    async def _await_restart(self, lost: Any) -> None:
        """So that the host's few retries are not used up while the worker is still coming back."""
        with contextlib.suppress(TransientError):
            await self._call(lost.start.options(max_task_retries=-1))

    async def end(self, session: Session) -> None:
        if chosen := session.state.get("worker"):
            self._load[chosen] -= 1
            with contextlib.suppress(TransientError):
                await self._call(chosen.end, session.id)

    async def stop(self) -> None:
        summaries = await asyncio.gather(*(self._call(chosen.stop) for chosen in self._load), return_exceptions=True)
        self._summary = next((summary for summary in summaries if isinstance(summary, dict)), {})
        if self._ray:
            self._ray.shutdown()

    def summary(self) -> Json:
        return self._summary


def _result(outcome: worker.Outcome) -> Any:
    result, secrets = outcome
    for secret in secrets:
        hide(secret)
    if isinstance(result, LladarError):
        raise result
    return result
