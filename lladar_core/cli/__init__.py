"""The `lladar` command. A command's module is imported only when it is run."""

from __future__ import annotations

from importlib import import_module
from typing import TYPE_CHECKING, Any

import click

from .._version import __version__

if TYPE_CHECKING:
    from ..discovery.plugins import Factory

_COMMANDS = {
    "create": ("", "Create a dataset, a config, a situation or a skill."),
    "create test-dataset": ("generate:test_dataset", "Generate questions and expected answers from documents."),
    "run-agent": ("run:run_agent", "Ask an agent a dataset's questions."),
    "eval": ("evaluate:evaluate", "Judge the answers, and compute the statistics."),
    "report": ("report:report", "Render an evaluation as Markdown, HTML, JUnit XML or CSV."),
}


class _LazyGroup(click.Group):
    """The host's commands and the plugins', by name. `create skill` is `skill` in the group `create`."""

    def __init__(self, *arguments: Any, prefix: str = "", **keywords: Any) -> None:
        super().__init__(*arguments, **keywords)
        self._prefix = prefix

    def _offered(self) -> list[Factory]:
        from ..discovery.plugins import discover_plugins

        return [factory for plugin in discover_plugins() for factory in plugin.factories if factory.kind == "commands"]

    def _summaries(self) -> dict[str, str]:
        every = {name: summary for name, (_, summary) in _COMMANDS.items()}
        every |= {factory.name: factory.help for factory in self._offered() if factory.name not in every}
        below = {name.removeprefix(self._prefix): text for name, text in every.items() if name.startswith(self._prefix)}
        return {name: text for name, text in below.items() if " " not in name}

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(self._summaries())

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        with formatter.section("Commands"):
            formatter.write_dl(list(self._summaries().items()))

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        name = self._prefix + cmd_name
        if name in _COMMANDS:
            reference, summary = _COMMANDS[name]
            module, _, attribute = reference.partition(":")
            if not reference:
                return _LazyGroup(cmd_name, help=summary, prefix=f"{name} ")
            own: click.Command = getattr(import_module(f".{module}", __name__), attribute)
            return own
        from ..discovery.plugins import choose_factory, discover_plugins
        from .commands import reporting_errors

        with reporting_errors():
            factory = choose_factory(discover_plugins(), "commands", name)
            command: click.Command | None = factory.load() if factory else None
        return command


@click.group(cls=_LazyGroup, name="lladar", context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(__version__, prog_name="lladar", message="%(prog)s %(version)s")
def main() -> None:
    """Find where an AI agent is wrong, unstable, or swayed by cues that should not matter.

    New here? Run `lladar demo`.
    """
