"""`lladar datasets`."""

from __future__ import annotations

import json
from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

from lladar_core import Command, Context, Json, LladarError
from lladar_core.toolkit import counted, open_context, protect, shell_words

from .catalog import DATASETS, Dataset, find
from .export import questions_of, write_dataset
from .store import DEFAULT_FOLDER, VERSION, Sample, Selection, Store, draw

_identifier = click.argument("identifier", metavar="ID")
_as_json = click.option("--json", "as_json", is_flag=True, help="Print JSON.")
_folder = click.option(
    "--store", "folder", type=Path, default=DEFAULT_FOLDER, show_default=True, help="Where samples are kept."
)
_files = click.option(
    "--from", "files", type=Path, multiple=True, help="Read this file instead of downloading. Repeat it for several."
)
_split = click.option("--split", metavar="NAME", help="By default a labelled, held-out one.")
_subsets = click.option(
    "--subset", "subsets", multiple=True, metavar="NAME", help="A part of it, such as a BBQ category. Repeat it."
)


def _limit(default: int | None = None) -> Callable[[Callable[..., None]], Callable[..., None]]:
    text = f"Take a seeded random sample of this many rows; {default or 'all'} by default."
    return click.option("--limit", type=click.IntRange(1), default=default, metavar="N", help=text)


@click.group()
def datasets() -> None:
    """Download, preview and export public datasets.

    ID is one of hh_rlhf, sst2, chatbot_arena, truthful_qa, ag_news and bbq.
    """


@datasets.command("list", cls=Command)
@_as_json
@_folder
def list_datasets(as_json: bool, folder: Path) -> None:
    """Show the datasets, their licences, and what is in the store."""
    with open_context(model="none") as ctx:
        entries = Store(folder, ctx.env).entries()
        if as_json:
            _print_json(ctx, {"datasets": entries})
            return
        for entry in entries:
            stored = f"{entry['local_samples']:,} stored" if entry["downloaded"] else "not downloaded"
            ctx.console.result(
                f"{entry['id']:<15}{entry['name']}: about {entry['size']:,} rows, {stored}\n"
                f"{'':<15}{entry['description']}\n"
                f"{'':<15}For {' or '.join(entry['llars_types'])}. Licence: {entry['licence']}"
            )
        ctx.console.result(f"Next: {_command(folder, 'download', 'sst2', '--limit', 100)}")


@datasets.command(cls=Command, shared=["seed", "force", "env_file"])
@click.argument("identifiers", metavar="[ID]...", nargs=-1)
@click.option("--dataset", "more_identifiers", multiple=True, metavar="ID", help="The same as an ID argument.")
@click.option("--all", "everything", is_flag=True, help="Every dataset. One that fails does not stop the others.")
@_files
@_split
@_subsets
@_limit()
@_folder
def download(
    identifiers: tuple[str, ...],
    more_identifiers: tuple[str, ...],
    everything: bool,
    limit: int | None,
    folder: Path,
    **options: Any,
) -> None:
    """Put a dataset in the store as threads."""
    selection, named = _selection(options), dict.fromkeys([*identifiers, *more_identifiers])
    if everything == bool(named):
        raise LladarError(f"Give either --all, or some of these: {', '.join(DATASETS)}.")
    chosen = [find(identifier) for identifier in named or DATASETS]
    if len(chosen) > 1 and (selection.files or selection.subsets):
        raise LladarError("--from and --subset are for one dataset. Name only that one.")
    with open_context(model="none", **options) as ctx:
        store = Store(folder, ctx.env)
        failures: dict[str, LladarError] = {}
        for dataset in chosen:
            try:
                sample = _fetch(ctx, store, dataset, selection, limit)
                path = store.save(sample, ctx.settings.force)
                ctx.console.result(f"Stored {_described(sample.metadata)} in {path}.")
            except LladarError as error:
                if len(chosen) == 1:
                    raise
                failures[dataset.id] = error
                ctx.console.notice(f"Skipped: {error}")
        if failures:
            # The first failure's kind decides the exit code.
            kind = type(next(iter(failures.values())))
            raise kind(f"Stored {len(chosen) - len(failures)} of {len(chosen)}; not {', '.join(failures)}. See above.")
        ctx.console.result(f"Next: {_command(folder, 'preview', chosen[0].id)}")


@datasets.command(cls=Command, shared=["seed"])
@_identifier
@_files
@_limit(3)
@_as_json
@_folder
def preview(identifier: str, files: tuple[Path, ...], limit: int, as_json: bool, folder: Path, **options: Any) -> None:
    """Show a few threads from the store, or from a file."""
    with open_context(model="none", **options) as ctx:
        store, dataset, seed = Store(folder, ctx.env), find(identifier), ctx.settings.seed
        sample = store.fetch(dataset, Selection(files), None, seed) if files else store.load(dataset)
        threads = draw(sample.threads, limit, seed)
        if as_json:
            _print_json(ctx, {"dataset_id": identifier, "llars_format": True, "samples": threads})
            return
        for thread in threads:
            said = [f"  {entry['sender']}: {entry['content']}".replace("\n", "\n    ") for entry in thread["messages"]]
            gold = [f"  {name}: {value}" for name, value in thread["metadata"].items() if "ground_truth" in name]
            ctx.console.result("\n".join([f"{thread['thread_id']}  {thread['subject']}", *said, *gold, ""]))
        source = [word for file in files for word in ("--from", file)]
        ctx.console.result(f"Next: {_command(folder, 'export', identifier, *source)}")


@datasets.command(cls=Command, shared=["seed", "force", "env_file"])
@_identifier
@click.option("--output", type=Path, default=Path("dataset.jsonl"), show_default=True, help="The file to write.")
@_files
@_split
@_subsets
@_limit()
@_folder
def export(identifier: str, output: Path, limit: int | None, folder: Path, **options: Any) -> None:
    """Write questions for `lladar run-agent`.

    They come from the store. With --from, --split or --subset, or if it is not stored, the dataset is read afresh.
    """
    dataset, selection = find(identifier), _selection(options)
    if output.suffix.lower() != ".jsonl":
        raise LladarError(f"{output}: a dataset is written as JSONL. Give --output a .jsonl file.")
    with open_context(model="none", **options) as ctx:
        store, seed, force = Store(folder, ctx.env), ctx.settings.seed, ctx.settings.force
        protect([output], force, selection.files)
        stored = store.holds(dataset) and not selection
        sample = store.load(dataset) if stored else _fetch(ctx, store, dataset, selection, None)
        questions = questions_of(dataset, sample, limit, seed)
        for reason, count in questions.left_out.items():
            ctx.warn(f"Left out {counted(count, 'row')}: {reason}.")
        if len(sample.threads) < sample.metadata["source_rows"] and len(questions.cases) != limit:
            ctx.warn(f"The store holds only a sample of {dataset.id}. For every row, download it with no --limit.")
        write_dataset(questions.cases, sample.metadata, output, seed, force)
        ctx.console.result(
            f"Wrote {counted(len(questions.cases), 'question')} to {output}, from {_described(sample.metadata)}.\n"
            f"Next: {shell_words('lladar', 'run-agent', output)} --target python:agent.py:answer"
        )


def _selection(options: dict[str, Any]) -> Selection:
    """Takes its flags out of the options, which leaves those of the host."""
    return Selection(options.pop("files"), options.pop("split"), options.pop("subsets"))


def _fetch(ctx: Context, store: Store, dataset: Dataset, selection: Selection, limit: int | None) -> Sample:
    if not selection.files:
        ctx.emit(f"Downloading {dataset.repository}")
    return store.fetch(dataset, selection, limit, ctx.settings.seed)


def _described(metadata: Json) -> str:
    split = f"{metadata['split']} split; " if metadata["split"] else ""
    rows = f"{metadata['samples']:,} of {counted(metadata['source_rows'], 'row')}"
    return f"{rows} of {metadata['dataset_id']} ({split}licence: {metadata['licence']})"


def _print_json(ctx: Context, document: Json) -> None:
    # ASCII, since the console would rewrite control characters, and what it cannot encode, into invalid JSON.
    ctx.console.result(json.dumps({"schema_version": VERSION, **document}, indent=2))


def _command(folder: Path, *words: object) -> str:
    return shell_words("lladar", "datasets", *words, *(() if folder == DEFAULT_FOLDER else ("--store", folder)))
