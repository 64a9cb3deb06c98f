from pathlib import Path

import click

from lladar_core import Command, read_rows


@click.command(cls=Command)
@click.argument("dataset", type=Path)
def count(dataset: Path) -> None:
    """Count the records of DATASET."""
    click.echo(f"Records: {sum(1 for _ in read_rows(dataset))}")
