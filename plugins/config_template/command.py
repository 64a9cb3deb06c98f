from pathlib import Path

import click

from lladar_core import Command
from lladar_core.toolkit import open_context, protect, publish, read_text, shell_words


@click.command("config", cls=Command)
@click.option("--output", type=Path, default="config.toml", show_default=True, help="The file to write.")
@click.option("--force", is_flag=True, help="Replace an existing file.")
def create_config(output: Path, force: bool) -> None:
    """Write an editable TOML file of settings, for --config."""
    protect([output], force)
    publish({output: read_text(Path(__file__).with_name("template.toml"))})
    with open_context(model="none") as ctx:
        ctx.console.result(f"Wrote {output}. Edit it to point `knowledge` at your documents.")
        ctx.console.result(f"Next: {shell_words('lladar', 'create', 'test-dataset', '--config', output)}")
