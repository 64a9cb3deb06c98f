"""Scores pairs of texts with a local model: each pair once, in batches, and across `--resume`."""

import threading
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

from lladar_core import Context, Json
from lladar_core.services.judges import Inference
from lladar_core.toolkit import digest

from .locating import Weights, locate

if TYPE_CHECKING:
    from .network import Network

_BATCH = 8


@dataclass
class Scorer:
    ctx: Context
    local_model: str = "MoritzLaurer/DeBERTa-v3-base-mnli-fever-anli"
    """The entailment model of --judge local: a Hugging Face name, or a folder."""

    def __post_init__(self) -> None:
        self._lock = threading.Lock()
        self._scores: dict[str, Inference] = {}

    @cached_property
    def _weights(self) -> Weights:
        return locate(self.local_model)

    @cached_property
    def _network(self) -> "Network":
        self.ctx.emit(f"Loading {self.local_model}")
        from .network import Network

        return Network(self._weights, self.ctx.console.verbose)

    def score(self, pairs: Sequence[tuple[str, str]]) -> list[Inference]:
        with self._lock:
            revision = self._weights.revision
            self._scores |= {key: Inference(*value) for key, value in self.ctx.journal.take("inference")}
            keys = [digest([revision, *pair]) for pair in pairs]
            if new := {key: pair for key, pair in zip(keys, pairs, strict=True) if key not in self._scores}:
                self._compute(new)
            return [self._scores[key] for key in keys]

    def _compute(self, pairs: dict[str, tuple[str, str]]) -> None:
        network = self._network
        # Pairs of like length waste least on padding.
        order = sorted(pairs, key=lambda key: sum(len(text.encode(errors="replace")) for text in pairs[key]))
        with self.ctx.console.progress("Local model", len(order)) as step:
            for start in range(0, len(order), _BATCH):
                batch = order[start : start + _BATCH]
                for key, inference in zip(batch, network.score([pairs[key] for key in batch]), strict=True):
                    self._scores[key] = inference
                    self.ctx.journal.append("inference", key, list(inference))
                    step()

    def describe(self) -> Json:
        return {"model": self.local_model, "revision": self._weights.revision} if "_weights" in vars(self) else {}
