"""Where items come from. Each source gives a `Pool`."""

from .columns import Picked, UnknownColumns
from .datasets import SAMPLES, Datasets, from_dataset, from_samples, listing
from .evaluations import from_cue_groups, from_doubts, from_evaluation, from_transcripts
from .files import File, column_names, from_file
from .runs import from_runs

__all__ = [
    "SAMPLES",
    "Datasets",
    "File",
    "Picked",
    "UnknownColumns",
    "column_names",
    "from_cue_groups",
    "from_dataset",
    "from_doubts",
    "from_evaluation",
    "from_file",
    "from_runs",
    "from_samples",
    "from_transcripts",
    "listing",
]
