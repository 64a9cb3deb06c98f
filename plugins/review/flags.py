"""What the review commands share: their common flags, and how they print."""

from collections.abc import Iterable, Sequence
from pathlib import Path

import click

from lladar_core.toolkit import shell_words

from .store import Rater, Store
from .wording import cell_text

DEFAULT_PORT = 8765
_DEFAULT_DATABASE = Path(".lladar", "review.db")

database_option = click.option(
    "--database", type=Path, default=_DEFAULT_DATABASE, show_default=True, help="Where scenarios and labels are kept."
)
scenario_argument = click.argument("reference", metavar="SCENARIO")


def command_line(database: Path, *words: object) -> str:
    return shell_words("lladar", *words, *(() if database == _DEFAULT_DATABASE else ("--database", database)))


def links_of(store: Store, raters: Iterable[Rater]) -> str:
    address = store.setting("address", f"http://127.0.0.1:{DEFAULT_PORT}")
    return aligned([f"  {rater.name}", f"{address}/r/{rater.token}"] for rater in raters if rater.token)


def aligned(rows: Iterable[Sequence[object]]) -> str:
    cells = [[cell_text(cell).replace("\n", " ") for cell in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    return "\n".join("  ".join(map(str.ljust, row, widths)).rstrip() for row in cells)
