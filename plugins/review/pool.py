"""Everything that a source offers, before a task is chosen and a sample drawn."""

from collections.abc import Sequence
from dataclasses import dataclass

from lladar_core import Evaluation

from .items import Item
from .tasks import Task


@dataclass(frozen=True)
class Pool:
    name: str
    items: Sequence[Item]
    task: Task
    """The task that suits these items."""
    labels: tuple[str, ...] = ()
    """The categories that the source knows, for labeling."""
    remark: str = ""
    """What the owner should know about the reading, such as rows left out."""
    together: bool = False
    """Whether an item's answers get one label between them, as those of a cue group do."""
    gold_scale: tuple[int, int] | None = None
    """The scale of the gold ratings, if it is fixed whatever scale the raters use."""
    evaluation: Evaluation | None = None
    """The evaluation that the labels flow back into."""
    urgent: frozenset[str] = frozenset()
    """The ids of the items that a sample takes before any other."""
