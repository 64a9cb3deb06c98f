"""Scores pairs of texts with a local model: each pair once, in batches, and across `--resume`."""

import threading
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING

from lladar_core import Context, Json
from lladar_core.services.judges import Inference

if TYPE_CHECKING:
    from .network import Network


@dataclass(frozen=True)
class Scorer:
    ctx: Context
    local_model: str = field(
        default="MoritzLaurer/DeBERTa-v3-base-mnli-fever-anli",
        metadata={"help": "The entailment model of --judge local: a Hugging Face name, or a folder."},
    )

    @cached_property
    def _network(self) -> "Network":
        from .network import Network

        return Network(self.local_model)

    def score(self, pairs: Sequence[tuple[str, str]]) -> list[Inference]:
        with _LOCK:
            return [self._network.score(*pair) for pair in pairs]

    def describe(self) -> Json:
        return {"model": self.local_model}


_LOCK = threading.Lock()
