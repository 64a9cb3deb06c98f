"""Reads the one source that the flags of `lladar scenario create` name."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

from lladar_core import Context, LladarError

from ..pool import Pool
from .columns import UnknownColumns
from .datasets import Datasets, from_dataset, from_samples
from .evaluations import from_cue_groups, from_doubts, from_evaluation, from_transcripts
from .files import File, from_file
from .runs import from_runs

SOURCE_OPTIONS = (
    *("evaluation", "runs", "more_runs", "cue_groups", "transcripts", "file", "dataset", "sample"),
    *("doubtful", "columns", "dimension", "dataset_store"),
)


def pool_from(ctx: Context, source: dict[str, Any], kind: str | None, count: int | None) -> Pool:
    def file(option: str) -> File:
        return File(source[option], str(source[option]))

    seed, dimension = ctx.settings.seed, source["dimension"]
    source = source | {"runs": [*(source["runs"] or ()), *source["more_runs"]]}
    readers: dict[str, Callable[[], Pool]] = {
        "evaluation": lambda: (
            from_doubts(file("evaluation"), dimension)
            if source["doubtful"]
            else from_evaluation(file("evaluation"), seed, dimension)
        ),
        "runs": lambda: from_runs([File(path, str(path)) for path in source["runs"]]),
        "cue_groups": lambda: from_cue_groups(file("cue_groups")),
        "transcripts": lambda: from_transcripts(file("transcripts"), ctx, seed, dimension),
        "file": lambda: _from_file(ctx, file("file"), source["columns"]),
        "dataset": lambda: from_dataset(datasets_in(ctx, source["dataset_store"]), source["dataset"], count, seed),
        "sample": lambda: from_samples(kind or "comparison"),
    }
    chosen = [option for option in readers if source[option]]
    if len(chosen) != 1:
        flags = ", ".join(f"--{option.replace('_', '-')}" for option in chosen or readers)
        raise LladarError(f"A scenario has one source of items. Give exactly one of {flags}.")
    if dimension and chosen[0] not in ("evaluation", "transcripts"):
        raise LladarError("--dimension goes with --evaluation or --transcripts. Leave it out.")
    for option, flag, owner in (("doubtful", "--doubtful", "evaluation"), ("columns", "--column", "file")):
        if source[option] and chosen[0] != owner:
            raise LladarError(f"{flag} goes with --{owner}. Leave it out.")
    return readers[chosen[0]]()


def _from_file(ctx: Context, file: File, columns: tuple[str, ...]) -> Pool:
    if strays := [column for column in columns if "=" not in column]:
        raise LladarError(f"--column {strays[0]}: write ROLE=NAME, such as answer={strays[0]}.")
    try:
        return from_file(file, ctx, dict(column.split("=", 1) for column in columns))
    except UnknownColumns as error:
        raise LladarError(f"{error} Say which is which, as in --column answer=NAME.") from None


def datasets_in(ctx: Context, folder: Path | None) -> Datasets:
    datasets: Datasets = ctx.plugin("loaders", "public-datasets")(folder, ctx.env)
    return datasets
