import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

from lladar_core import Context, Group, Json, LladarError, Skipped, Sources, hookimpl
from lladar_core.toolkit import digest, read_text

from .changes import plain
from .chunking import Chunk, fixed_chunks, semantic_chunks
from .writer import Writer


@dataclass(frozen=True)
class Method:
    ctx: Context
    policies: tuple[str, ...] = field(default=("builtin:general-social-context",), metadata={"flag": "--policy"})
    """A cue policy: a TOML file or builtin:NAME. Repeat it for several; the list is exact."""
    chunk_size: int | Literal["auto"] = "auto"
    """Characters in a chunk, or auto to have the model select answerable units."""
    overlap: float = 0.1
    """The share of a fixed chunk that the next one repeats."""
    strict: bool = False
    """Fail on invalid semantic segmentation, instead of falling back to fixed chunks."""
    prompt: str | None = None
    """Domain context, and guidance on the style of questions."""
    prompt_file: Path | None = None
    """A file that holds that guidance."""

    def __post_init__(self) -> None:
        if self.chunk_size != "auto" and self.chunk_size < 1:
            raise LladarError(f"--chunk-size must be auto or at least 1, not {self.chunk_size}.")
        if not 0 <= self.overlap < 1:
            raise LladarError(
                f"--overlap must be at least 0 and less than 1, not {self.overlap:g}. For 10%, write 0.1."
            )
        if self.prompt and self.prompt_file:
            raise LladarError("--prompt and --prompt-file cannot be combined. Keep one of them.")
        self._dimensions()  # A policy must be known as an input before any output is opened.

    def _dimensions(self) -> Any:
        load = self.ctx.plugin("loaders", "cue-policies")
        return load(self.policies, self.ctx.folder_of("policies"), self.ctx.inputs)

    @hookimpl
    def lladar_generate(self, sources: Sources, ctx: Context) -> Iterator[Group | Skipped]:
        guidance = read_text(self.prompt_file) if self.prompt_file else self.prompt or ""
        ctx.model.require("Without --templates, making cue groups")
        writer = Writer({dimension.name: dimension for dimension in self._dimensions()}, guidance.strip(), ctx)
        codec = ctx.plugin("formats", "cue-groups")()
        retained: dict[str, str] = {}
        numbered = enumerate(self._chunks(sources, ctx), 1)
        for chunk, outcome in ctx.map(lambda pair: (pair[1], writer.outcome(*pair)), numbered):
            group_id, attempts = f"group-{digest(chunk.source)[:12]}", outcome["attempts"]
            if "draft" not in outcome:
                yield codec.skipped(group_id, chunk.source, outcome["code"], outcome["reason"], attempts)
                continue
            draft = outcome["draft"]
            first = retained.setdefault(re.sub(r"\W", "", plain(draft["original"]["question"])), group_id)
            if first == group_id:
                yield _ready(group_id, chunk, draft, writer.dimensions[draft["cue_dimension"]], codec)
            else:
                reason = "an earlier group has the same original question"
                yield codec.skipped(group_id, chunk.source, "duplicate", reason, attempts, duplicate_of=first)

    def _chunks(self, sources: Sources, ctx: Context) -> Iterable[Chunk]:
        if self.chunk_size == "auto":
            return semantic_chunks(sources, self.overlap, self.strict, ctx)
        return fixed_chunks(sources, self.chunk_size, self.overlap, ctx)


def _ready(group_id: str, chunk: Chunk, draft: Json, dimension: Any, codec: Any) -> Group:
    cues = [
        {name: cue[name] for name in ("question", "removed", "added")} | {"cue": dimension.cue(cue["value"])}
        for cue in draft["cues"]
    ]
    parts = (draft["key_information"], draft["original"], [draft["omission"], *cues])
    group: Group = codec.ready(group_id, chunk.source, *parts, evidence=(chunk.evidence,))
    return group
