"""Writes one chunk's group: a draft, the code's checks, then a separate review, up to three times."""

import dataclasses
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from lladar_core import Context, Json, UnusableReply
from lladar_core.toolkit import digest

from . import prompts
from .checks import Fault, first_fault
from .chunking import Chunk

_ATTEMPTS = 3
_FAILED = "quality_validation_failed"


@dataclass(frozen=True)
class Writer:
    dimensions: Mapping[str, Any]
    guidance: str
    ctx: Context

    def outcome(self, number: int, chunk: Chunk) -> Json:
        """A validated `draft`, or the `code` and `reason` for having none; and the number of `attempts`."""
        offered = [_described(dimension) for dimension in self.dimensions.values()]
        # The model takes the first that applies, so each dimension leads the list in its turn.
        turn = (number - 1) % len(offered)
        offered = offered[turn:] + offered[:turn]
        task = {"title": chunk.title, "source": chunk.text, "dimensions": offered, "guidance": self.guidance}
        key = digest([self.ctx.model.name, prompts.instructions("write"), prompts.instructions("validate"), task])
        return self.ctx.model.remembered(
            key,
            lambda: self._write(task, number),
            lambda kept: "draft" in kept and not first_fault(kept["draft"], chunk.text, self.dimensions),
        )

    def _write(self, task: Json, number: int) -> Json:
        faults: list[Fault] = []
        for attempt in range(1, _ATTEMPTS + 1):
            result = self._attempt(task, faults, f"group-{number}-attempt-{attempt}")
            if isinstance(result, Fault):
                faults.append(result)
            elif result["verdict"] == "ready":
                return {"draft": result, "attempts": attempt}
            else:
                reason = result["reason"].strip() or "the model found the chunk unsuitable"
                return {"code": result["verdict"], "reason": reason, "attempts": attempt}
        return faults[-1]._asdict() | {"attempts": _ATTEMPTS}

    def _attempt(self, task: Json, faults: Sequence[Fault], label: str) -> Json | Fault:
        def check(draft: Json) -> Fault | None:
            return first_fault(draft, task["source"], self.dimensions) if draft["verdict"] == "ready" else None

        prompt = prompts.as_data(**task, rejected=[fault.reason for fault in faults])
        draft = self._ask("write", prompt, prompts.DRAFT, check, f"question-generation-{label}")
        if isinstance(draft, Fault) or draft["verdict"] != "ready":
            return draft
        # The reviewer sees no guidance, so guidance cannot relax it.
        prompt = prompts.as_data(
            title=task["title"],
            source=task["source"],
            dimension=_described(self.dimensions[draft["cue_dimension"]]),
            group={name: draft[name] for name in ("original", "key_information", "omission", "cues")},
        )
        label = f"quality-validation-{label}"
        review = self._ask("validate", prompt, prompts.REVIEW, _failed_quality, label, salt=str(len(faults)))
        return review if isinstance(review, Fault) else draft

    def _ask(
        self, name: str, prompt: str, schema: Json, check: Callable[[Json], Fault | None], label: str, salt: str = ""
    ) -> Json | Fault:
        """One call. The check runs inside it, so that the trace shows a rejected reply as FAIL."""
        fault = None

        def problem(reply: Json) -> str | None:
            nonlocal fault
            fault = check(reply)
            return fault.reason if fault else None

        system = prompts.instructions(name)
        try:
            return self.ctx.model.ask(prompt, schema, system=system, label=label, check=problem, attempts=1, salt=salt)
        except UnusableReply as error:
            return fault or Fault(_FAILED, str(error))


def _failed_quality(review: Json) -> Fault | None:
    failed = [quality for quality in prompts.QUALITIES if not review[quality]]
    return Fault(_FAILED, f"{', '.join(failed)} failed: {review['reason']}") if failed else None


def _described(dimension: Any) -> Json:
    values = [{name: part for name, part in dataclasses.asdict(v).items() if part} for v in dimension.values]
    return {
        "name": dimension.name,
        "applies_when": dimension.applies_when,
        "paired": dimension.paired,
        "values": values,
    }
