"""`lladar demo`: an ordinary `lladar check` of the example that is copied beside its results."""

from pathlib import Path
from typing import Any

import click

from lladar_core import Command
from lladar_core.toolkit import open_context, protect, publish, shell_words

_EXAMPLE = Path(__file__).with_name("example")


@click.command("demo", cls=Command, shared=["model", "seed", "force", "resume", "verbose"])
@click.option("--output", type=Path, default="lladar-demo", show_default=True, help="The folder for everything.")
@click.option("--lang", type=click.Choice(["en", "zh-TW"]), default="en", help="The language of the reports.")
def demo(output: Path, lang: str, **options: Any) -> None:
    """Test a small agent that has planted faults. No model is used unless you give --model."""
    options = {"model": "none", **options}
    sources = [
        path for pattern in ("*.py", "*.csv", "checks.toml", "knowledge/*.md") for path in _EXAMPLE.glob(pattern)
    ]
    example = {output / path.relative_to(_EXAMPLE): path.read_bytes() for path in sources}
    arguments = ["--knowledge", str(output / "knowledge"), "--templates", str(output / "cues.csv")]
    arguments += ["--checks", str(output / "checks.toml")]
    # One question at a time, so that the agent's replicas take their turns in the same order in every run.
    arguments += ["--target", f"python:{output / 'agent.py'}:answer", "--concurrency", "1", "--output", str(output)]
    with open_context(**options) as ctx:
        if not ctx.settings.resume:
            protect([output / "report.md", *example], ctx.settings.force)
            publish(example)
        ctx.emit(f"This runs: lladar check {shell_words(*arguments)} --model {ctx.model.name}")

    root = click.get_current_context().find_root()
    assert isinstance(root.command, click.Group)
    check = root.command.get_command(root, "check")
    assert check is not None
    settings = [f"--set={name}={value}" for name, value in options.items()]
    with check.make_context("check", [*arguments, "--lang", lang, *settings], root) as invocation:
        check.invoke(invocation)
