"""`--skill-runtime akasha`: the model sees a skill's description, loads its text on demand, and works through tools."""

from __future__ import annotations

from typing import Any

from lladar_core import Context, Json, LladarError, Skill
from lladar_core.toolkit import digest

from .provider import AkashaProvider
from .vendors import OpenAI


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
    vendor, _, model = ctx.model.name.partition(":")
    provider = OpenAI(model, ctx.env) if vendor == OpenAI.name else ctx.model.provider
    if not isinstance(provider, AkashaProvider):
        raise LladarError(f"Akasha does not serve {vendor}: models. Use --skill-runtime direct.")
    return provider
