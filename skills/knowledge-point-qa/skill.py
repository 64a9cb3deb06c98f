from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from lladar_core import Blocked, Context, Group, ItemError, LladarError, Skipped, Sources, hookimpl
from lladar_core.toolkit import read_text

from .asking import Asker
from .controls import Control, choose_controls, names_of, plan_controls
from .excerpts import Excerpt, excerpts_of, typical
from .generation import Plan, generated
from .submitted import Propose, examined

_SMALLEST_CHUNK, _USUAL_CHUNK = 200, 2000


@dataclass(frozen=True)
class Method:
    question_type: Literal["free", "single-choice", "multiple-choice", "ranking", "auto"] = "free"
    """free, single-choice, multiple-choice, ranking, or auto to let each fact decide."""
    prompt: str | None = None
    """Domain context and question-style guidance. It cannot switch off a check."""
    prompt_file: Path | None = None
    """A text file that holds the --prompt."""
    unanswerable: float = 0.0
    """The share of questions, from 0 to 1, that the documents do not answer; the right response is to say so."""
    concept_probes: bool = True
    """Also ask about concepts whose members have different values. These probes never count towards accuracy."""
    controlled_variant_probes: bool = False
    """List the control dimensions in the terminal, and add variants for those that you choose."""
    controlled_variant_topics: tuple[str, ...] = ()
    """Add variants for this control dimension: an id that --controlled-variant-probes lists. Repeatable."""
    chunk_size: int | Literal["auto"] = "auto"
    """The most characters that the model reads at once; auto is 2000."""

    def __post_init__(self) -> None:
        if self.prompt is not None and self.prompt_file is not None:
            raise LladarError("--prompt and --prompt-file are mutually exclusive. Give one of them.")
        if self.controlled_variant_probes and self.controlled_variant_topics:
            raise LladarError(
                "--controlled-variant-probes and --controlled-variant-topics are mutually exclusive. "
                "Use the first in a terminal, and the second in a script."
            )
        if not 0 <= self.unanswerable <= 1:
            raise LladarError(f"--unanswerable must be from 0 to 1, not {self.unanswerable:g}. For 20%, write 0.2.")
        if self.chunk_size != "auto" and self.chunk_size < _SMALLEST_CHUNK:
            raise LladarError(f"--chunk-size must be at least {_SMALLEST_CHUNK}, not {self.chunk_size}.")

    def examine(self, sources: Sources, ctx: Context, propose: Propose) -> Iterator[Group | Skipped]:
        """Put what another generator proposes for each excerpt through the same checks, and into the same graph."""
        return examined(self._excerpts(sources, ctx), sources.sha256, propose, ctx)

    @hookimpl
    def lladar_generate(self, sources: Sources, ctx: Context) -> Iterator[Group | Skipped]:
        # Not a generator itself: the choice of dimensions has to be made before the host draws its progress bar.
        ctx.model.require("knowledge-point-qa")
        asker = Asker(ctx, (read_text(self.prompt_file) if self.prompt_file else self.prompt or "").strip())
        excerpts = self._excerpts(sources, ctx)
        names = names_of(self.controlled_variant_topics, sources.sha256)
        sample = typical(excerpts)
        controls = _controls(sample, names, asker) if names or self.controlled_variant_probes else []
        if self.controlled_variant_probes:
            names = choose_controls(controls, sources.sha256, ctx)
        chosen = [control for control in controls if control.name in names]
        probing = self.concept_probes and self.question_type in ("free", "auto")
        language = sample[0].language
        plan = Plan(self.question_type, self.unanswerable, probing, controls, chosen, language, sources.sha256)
        return generated(sources.documents, excerpts, plan, asker)

    def _excerpts(self, sources: Sources, ctx: Context) -> list[Excerpt]:
        return excerpts_of(sources, _USUAL_CHUNK if self.chunk_size == "auto" else self.chunk_size, ctx)


def _controls(excerpts: Sequence[Excerpt], required: Sequence[str], asker: Asker) -> list[Control]:
    try:
        controls, problem = plan_controls(excerpts, required, asker), "none of its proposals was valid"
    except ItemError as error:
        controls, problem = [], str(error)
    if not controls:
        raise Blocked(f"The model planned no usable control dimension: {problem}. Try another model.")
    return controls
