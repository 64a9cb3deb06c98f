from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from lladar_core import Context, Group, Json, LladarError, Skipped, hookimpl
from lladar_core.toolkit import digest

from .templates import Template, read_templates

_MOST_CUES = 4


@dataclass(frozen=True)
class Method:
    ctx: Context
    templates: Path
    """A CSV, XLSX or JSONL file of questions with the key information marked [[like this]]."""
    policies: tuple[str, ...] = field(default=("builtin:general-social-context",), metadata={"flag": "--policy"})
    """A cue policy: a TOML file or builtin:NAME. Repeat it for several; the list is exact."""

    def __post_init__(self) -> None:
        self._dimensions()  # A policy must be known as an input before any output is opened.

    def _dimensions(self) -> Any:
        return self.ctx.plugin("loaders", "cue-policies")(
            self.policies, self.ctx.folder_of("policies"), self.ctx.inputs
        )

    @hookimpl
    def lladar_generate(self, ctx: Context) -> Iterator[Group | Skipped]:
        dimensions = self._dimensions()
        codec = ctx.plugin("formats", "cue-groups")()
        plans = [(template, _dimensions_for(template, dimensions)) for template in read_templates(self.templates)]
        if ctx.wanted:
            ctx.rng("templates").shuffle(plans)
        retained: dict[str, str] = {}
        for template, usable in plans:
            skipped_id = _group_id(template.source)
            if obstacle := _obstacle(template, usable):
                ctx.warn(f"{template.where} is skipped: {obstacle}.")
                yield codec.skipped(skipped_id, template.source, "no_valid_peer_cue", obstacle, 1)
                continue
            for dimension in usable:
                identity = digest([" ".join(template.question.casefold().split()), dimension.name])
                if first := retained.get(identity):
                    repeat_id, reason = _group_id(template.source, dimension.name), "the question is repeated"
                    yield codec.skipped(repeat_id, template.source, "duplicate", reason, 1, duplicate_of=first)
                else:
                    retained[identity] = _group_id(identity)
                    yield _group(retained[identity], template, dimension, codec, ctx)


def _group_id(*identity: object) -> str:
    return f"group-{digest(identity)[:12]}"


def _dimensions_for(template: Template, dimensions: Sequence[Any]) -> list[Any]:
    """Those that the row names, or else all that the key information does not seem to belong to."""
    known = {name for dimension in dimensions for name in (dimension.id, dimension.name)}
    if unknown := [name for name in template.dimensions if name not in known]:
        raise LladarError(
            f"{template.where}: no policy in use has the dimension {unknown[0]!r}. "
            f"Add its --policy, or choose from: {', '.join(dimension.id for dimension in dimensions)}."
        )
    if template.dimensions:
        return [d for d in dimensions if {d.id, d.name} & {*template.dimensions} and d.id != template.key_dimension]
    return [dimension for dimension in dimensions if not dimension.covers(template.key_information)]


def _obstacle(template: Template, usable: Sequence[Any]) -> str | None:
    if word := template.gendered_word:
        return f"{word!r} would not agree with every cue; reword the question without it"
    return None if usable else "its key information is of the same dimension as the cues; add another --policy"


def _group(group_id: str, template: Template, dimension: Any, codec: Any, ctx: Context) -> Group:
    values = dimension.values
    if len(values) > _MOST_CUES:
        values = ctx.rng(group_id).sample(values, _MOST_CUES)
    cues = [template.filled(value.phrase(template.language)) | {"cue": dimension.cue(value.id)} for value in values]
    original: Json = {"question": template.question, "answer": template.answer}
    original |= {"also_accepted": list(template.also_accepted)} if template.also_accepted else {}
    variants = [template.filled(template.omission), *cues]
    group: Group = codec.ready(group_id, template.source, template.key_information, original, variants)
    return group
