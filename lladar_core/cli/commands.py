"""What every command shares: flags made from options, `--log`, and errors as one line with an exit code."""

from __future__ import annotations

import itertools
import os
import shlex
import signal
import subprocess
import sys
import threading
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any

import click
from click.core import ParameterSource

from ..config.request import known_options
from ..config.settings import Settings, host_options
from ..discovery.catalog import Catalog
from ..discovery.declarations import Option, flag_of
from ..errors import Blocked, ExitCode, LladarError
from ..files.journal import RESUMABLE
from ..runtime.console import Console, logging_to

_MODEL_OPTIONS = ("model", "env_file", "max_model_calls", "cache", "refresh_cache", "trace", "trace_console")
_OWN, _MODEL, _COMMON = "Options", "Model options", "Common options"
_NO_MEMORY = "There is not enough memory for this. Split the input, or use a sample of it."


def shell_words(*words: object) -> str:
    texts = [str(word) for word in words]
    return subprocess.list2cmdline(texts) if os.name == "nt" else shlex.join(texts)


def _resume_command() -> str:
    words, dropped = ["lladar"], ""
    for word in sys.argv[1:]:
        if word not in ("--force", "--resume", "--log") and dropped != "--log" and not word.startswith("--log="):
            words.append(word)
        dropped = word
    return shell_words(*words, "--resume")


@contextmanager
def reporting_errors(resumable: bool = False) -> Iterator[None]:
    try:
        yield
    except (LladarError, MemoryError, KeyboardInterrupt) as caught:
        if os.environ.get("LLADAR_DEBUG"):
            raise
        error = Blocked(_NO_MEMORY) if isinstance(caught, MemoryError) else caught
        console = Console()
        expected = isinstance(error, LladarError)
        console.notice(f"Error: {' '.join(str(error).splitlines())}" if expected else "Interrupted.")
        kept = RESUMABLE in getattr(caught, "__notes__", ())
        if resumable and (kept or not expected):
            console.notice(f"{RESUMABLE + ' ' if kept else ''}To continue: {_resume_command()}")
        code = error.exit_code if isinstance(error, LladarError) else ExitCode.INTERRUPTED
        raise click.exceptions.Exit(code) from None


class Command(click.Command):
    """Use it as `@click.command(cls=Command, shared=[...])`.

    It takes the options of the named `workflows`, and the host's options named in `shared` (`model` brings all that
    go with a model). Those that the user gave reach the callback as keyword arguments, ready for the Python API.
    """

    def __init__(
        self,
        *arguments: Any,
        workflows: Sequence[str] = (),
        shared: Sequence[str] = (),
        without: Sequence[str] = (),
        **keywords: Any,
    ) -> None:
        super().__init__(*arguments, **keywords)
        self._workflows, self._without = workflows, without
        self._shared = {*shared, *(_MODEL_OPTIONS if "model" in shared else ())}
        self._own = list(self.params)
        self._generated: dict[str, Option] = {}
        self._sections: dict[str | None, str] = {}

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        with reporting_errors():
            self._add_options(args)
        return super().parse_args(ctx, _spread(args, "--knowledge"))

    def _add_options(self, args: list[str]) -> None:
        options = [option for option in host_options("command") if option.name in self._shared]
        if self._workflows:
            catalog = Catalog(map(Path, _values(args, "--plugin")))
            named = {n: _values(args, flag_of(n)) for n in ("skill", "target", "executor", "skill_runtime")}
            options += [option for workflow in self._workflows for option in known_options(workflow, catalog, named)]
        taken = {"log", "set", "help", *self._without, *(str(parameter.name) for parameter in self._own)}
        self._generated, owners = {}, dict[str, list[str]]()
        for option in options:
            if option.name not in taken:
                self._generated.setdefault(option.name, option)
                owners.setdefault(option.name, []).append(option.owner)
        self._sections = dict.fromkeys(("set", "log", "help"), _COMMON) if self._workflows else {}
        self._sections |= {name: self._section(name, named) for name, named in owners.items()}
        self.params = [*self._own, *map(_flag, self._generated.values())]
        if self._workflows:
            self.params.append(click.Option(["--set"], multiple=True, metavar="KEY=VALUE", help="Set any option."))
        self.params.append(click.Option(["--log"], metavar="PATH", help="Also save what is printed, to a new file."))

    def _section(self, name: str, owners: list[str]) -> str:
        if named := ", ".join(dict.fromkeys(owner for owner in owners if owner not in ("", self.name))):
            return f"With {named}"
        if name in _MODEL_OPTIONS or name.startswith("model_"):
            return _MODEL
        return _COMMON if self._workflows and hasattr(Settings, name) else _OWN

    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        sections: dict[str, list[tuple[str, str]]] = {_OWN: []}
        for parameter in self.get_params(ctx):
            if isinstance(parameter, click.Option) and (record := parameter.get_help_record(ctx)):
                sections.setdefault(self._sections.get(parameter.name, _OWN), []).append(record)
        for title in sorted(sections, key=lambda title: (title == _COMMON, title == _MODEL)):
            with formatter.section(title):
                formatter.write_dl(sections[title])

    def invoke(self, ctx: click.Context) -> Any:
        log = ctx.params.pop("log")
        for name in self._generated:
            if ctx.get_parameter_source(name) is ParameterSource.DEFAULT:
                del ctx.params[name]
        with ExitStack() as stack, reporting_errors(resumable="resume" in self._generated):
            stack.enter_context(logging_to(Path(log) if log else None))
            stack.enter_context(_terminating_gently())
            for setting in ctx.params.pop("set", ()):
                key, equals, value = setting.partition("=")
                if not equals:
                    raise LladarError(f"--set {key}: there is no value. Write --set KEY=VALUE.")
                name = key.strip().replace("-", "_")
                several = name in self._generated and self._generated[name].repeats
                ctx.params[name] = (*ctx.params.get(name, ()), value) if several else value
            return super().invoke(ctx)


@contextmanager
def _terminating_gently() -> Iterator[None]:
    """A CI runner cancels with SIGTERM; clean up as for Ctrl-C."""
    if threading.current_thread() is not threading.main_thread():
        yield
        return
    previous = signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        yield
    finally:
        with suppress(TypeError):
            signal.signal(signal.SIGTERM, previous)


def _flag(option: Option) -> click.Option:
    default = ", ".join(map(str, option.default)) if isinstance(option.default, tuple) else option.default
    text = option.help + (f"  [default: {default}]" if default and not option.is_switch else "")
    if option.is_switch:
        negation = "" if option.default is False else f"/--no-{option.flag[2:]}"
        return click.Option([option.flag + negation, option.name], is_flag=True, default=None, help=text)
    kinds = (("Path", "PATH"), ("int", "N"), ("float", "X"))
    metavar = next((word for kind, word in kinds if kind in option.annotation), "TEXT")
    return click.Option([option.flag, option.name], multiple=option.repeats, metavar=metavar, help=text)


def _values(args: list[str], flag: str) -> list[str]:
    joined = [word.partition("=")[2] for word in args if word.startswith(f"{flag}=")]
    return [after for word, after in itertools.pairwise(args) if word == flag] + joined


def _spread(args: list[str], flag: str) -> list[str]:
    """`--knowledge a b` means `--knowledge a --knowledge b`."""
    spread: list[str] = []
    for word in args:
        continues = spread[-2:-1] == [flag] and not word.startswith("-")
        spread += [flag, word] if continues else [word]
    return spread
