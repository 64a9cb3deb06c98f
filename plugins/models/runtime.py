"""`--skill-runtime akasha`: the model sees a skill's description, loads its text on demand, and works through tools."""

from __future__ import annotations

from importlib.util import find_spec
from typing import Any

from lladar_core import Context, Json, LladarError, Skill
from lladar_core.toolkit import digest

from .clients import OpenAI
from .compatible import Compatible
from .through_akasha import AkashaProvider


class Akasha:
    def load(self, skill: Skill, ctx: Context) -> object:
        """The tasks and their checks are those of the `direct` runtime; only the way to the result differs."""
        provider = _provider_with_tools(ctx) if ctx.model else None
        fingerprint = skill.record()["sha256"]

        def follow(task: Any) -> Json:
            from .agent import Assignment

            assert provider
            key = digest(["akasha", ctx.model.name, fingerprint, task.prompt, task.submit.schema])
            return ctx.model.remembered(
                key,
                lambda: Assignment(task, skill, provider, ctx).carry_out(),
                lambda result: not (task.check and task.check(result)),
            )

        return ctx.plugin("interpreters", "direct")().load(skill, ctx, follow)


def _provider_with_tools(ctx: Context) -> AkashaProvider:
    if not find_spec("akasha"):
        raise LladarError("Akasha runs on Python 3.11 and 3.12. Use one of those, or --skill-runtime direct.")
    vendor, provider = ctx.model.name.partition(":")[0], ctx.model.provider
    if isinstance(provider, Compatible):
        return OpenAI(provider.endpoint)
    if not isinstance(provider, AkashaProvider):
        raise LladarError(f"Akasha does not serve {vendor}: models. Use --skill-runtime direct.")
    return provider
