"""The `lladar scenario` commands that undo an owner's mistakes."""

from pathlib import Path

import click

from lladar_core import Command, LladarError
from lladar_core.toolkit import counted, open_context

from . import scenarios
from .flags import database_option, links_of, scenario_argument
from .store import Rater, Store

_rater = click.argument("name", metavar="RATER")
_force = click.option("--force", is_flag=True, help="Do it even though labels or notes go with it.")


@click.command(cls=Command)
@scenario_argument
@click.argument("new_name")
@database_option
def rename(reference: str, new_name: str, database: Path) -> None:
    """Rename a scenario."""
    store = Store(database)
    chosen = store.scenario(reference)
    _say(f"Scenario {chosen.id} is now called {scenarios.rename(store, chosen, new_name)}.")


@click.command(cls=Command)
@scenario_argument
@_force
@database_option
def delete(reference: str, force: bool, database: Path) -> None:
    """Delete a scenario, with its labels and links."""
    store = Store(database)
    chosen = store.scenario(reference)
    _refuse_loss(store, [rater for rater in chosen.raters if rater.kind != "judge"], force)
    store.delete(chosen.id)
    _say(f"Deleted scenario {chosen.id}, {chosen.name}.")


@click.command("rename-rater", cls=Command)
@scenario_argument
@_rater
@click.argument("new_name")
@database_option
def rename_rater(reference: str, name: str, new_name: str, database: Path) -> None:
    """Rename a person. Their link and labels stay."""
    store = Store(database)
    rater = store.scenario(reference).rater(name)
    _say(f"{rater.name} is now called {scenarios.rename_rater(store, rater, new_name)}.")


@click.command("remove-rater", cls=Command)
@scenario_argument
@_rater
@_force
@database_option
def remove_rater(reference: str, name: str, force: bool, database: Path) -> None:
    """Remove a rater, with their labels and link."""
    store = Store(database)
    rater = store.scenario(reference).rater(name)
    _refuse_loss(store, [rater], force)
    store.remove_rater(rater)
    _say(f"Removed {rater.name}.")


@click.command("replace-link", cls=Command)
@scenario_argument
@_rater
@database_option
def replace_link(reference: str, name: str, database: Path) -> None:
    """Give a person a new link, and end the old one. Their labels stay."""
    store = Store(database)
    rater = store.replace_link(store.scenario(reference).rater(name))
    _say(f"The old link no longer works. This is the new one:\n{links_of(store, [rater])}")


@click.command("clear-label", cls=Command)
@scenario_argument
@_rater
@click.argument("positions", type=int, nargs=-1, required=True, metavar="ITEM...")
@database_option
def clear_label(reference: str, name: str, positions: tuple[int, ...], database: Path) -> None:
    """Clear a rater's label on each ITEM, so that they are asked again. ITEM is the export's position. Notes stay."""
    store = Store(database)
    rater = store.scenario(reference).rater(name)
    store.clear(rater, positions)
    _say(f"Cleared {counted(len(set(positions)), 'label')} of {rater.name}.")


COMMANDS = (rename, delete, rename_rater, remove_rater, replace_link, clear_label)


def _refuse_loss(store: Store, raters: list[Rater], force: bool) -> None:
    given = sum(label.value is not None or bool(label.note) for r in raters for label in store.labels(r).values())
    if given and not force:
        lost = counted(given, "label or note", "labels and notes")
        raise LladarError(f"That would delete {lost}. Export what you need, and then add --force.")


def _say(text: str) -> None:
    with open_context(model="none") as ctx:
        ctx.console.result(text)
