"""What the host lends to a skill or a plugin while one command runs."""

from __future__ import annotations

import dataclasses
import io
import os
import random
import threading
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager
from functools import cached_property
from pathlib import Path
from typing import Any, TypeVar

from .config.options import build
from .config.request import Request, listed, make_request, suggestion
from .config.settings import SETTINGS, Settings
from .discovery.catalog import Skill
from .errors import LladarError
from .files.journal import Journal
from .files.reading import read_text
from .model import Json, digest
from .runtime.concurrency import Loop, ordered_map
from .runtime.console import Console
from .runtime.secrets import redact
from .services.credentials import Credentials
from .services.models import Model

T = TypeVar("T")
R = TypeVar("R")


class Context:
    """Public: `model`, `rng`, `map`, `attach`, `emit`, `warn`, `require_room`, `service`, `skill` and `plugin`.

    The rest is provisional, like the toolkit.
    """

    def __init__(self, workflow: str, request: Request) -> None:
        self.workflow = workflow
        self.request = request
        self.catalog = request.catalog
        # The Python API's `environment=`: variables for this call alone, above all others.
        self._environment: Mapping[str, str] = request.values.get("environment", {})
        # A service is built on first use, which may be long after the options were checked.
        self._taken = {"environment", *(option.name for option in self.catalog.service_options(workflow))}
        self.services: dict[str, Any] = {}
        self._building = threading.RLock()
        self.inputs = [Path(".env")]
        """Every file that the command reads. No output may replace one."""
        self.inputs += [file for plugin in self.catalog.plugins if not plugin.bundled for file in plugin.files()]
        self.settings: Settings = self.build(SETTINGS.get(workflow, Settings))
        self.console = Console(self.settings.verbose)
        self.loop = Loop(self.settings.concurrency + 8)
        self.attachments: dict[str, Json] = {}
        self.warnings: list[str] = []
        self.journal = Journal()
        """While evaluating: where a service keeps costly work, for `--resume`."""
        self.wanted: int | None = None
        """How many more groups `--count` asks for."""
        self.conversations = False
        """Whether the trials that a target is started for have several turns."""
        self.generation: Json = {}
        """The generation record of the dataset that was read, less its list of records."""
        self.borrowed: dict[str, Skill] = {}
        self.service(Credentials).hide_in(os.environ)
        self.model = self.service(Model)

    @cached_property
    def env_file_values(self) -> Mapping[str, str]:
        """The contents of `--env-file`, or of `.env`. They never enter `os.environ`."""
        path = self.settings.env_file or Path(".env")
        if self.settings.env_file is None and not path.is_file():
            return {}
        from dotenv import dotenv_values

        values = {name: value for name, value in dotenv_values(stream=io.StringIO(read_text(path))).items() if value}
        self.service(Credentials).hide_in(values)
        return values

    @cached_property
    def env(self) -> Mapping[str, str]:
        self.service(Credentials).hide_in(self._environment)
        process = {name: value for name, value in os.environ.items() if value}
        return {**self.env_file_values, **process, **self._environment}

    def rng(self, label: str) -> random.Random:
        """Random numbers that depend on `--seed` and the label alone."""
        return random.Random(digest([self.settings.seed, label]))

    def map(self, function: Callable[[T], R], items: Iterable[T]) -> Iterator[R]:
        """Apply a function that asks the model: concurrently, in order, and lazily, so as not to outrun `--count`."""
        if not self.model:
            return map(function, items)
        threads = self.model.concurrency
        return ordered_map(function, items, threads, lambda: min(self.wanted or 8 * threads, 8 * threads))

    def attach(self, name: str, document: Json) -> None:
        """Save a document beside the output, as `OUTPUT.NAME.json`; in a run, inside the run record."""
        self.attachments[name] = document

    def emit(self, text: str) -> None:
        """Tell the user what is happening."""
        self.console.detail(text)

    def warn(self, text: str) -> None:
        """Tell the user something that they must see. It is saved with the results too."""
        self.warnings.append(redact(text))
        self.console.notice(f"Warning: {text}")

    def service(self, protocol: Callable[..., T]) -> T:
        """What a plugin provides under this protocol's name. It is built once, from the user's options."""
        name = protocol.__name__
        with self._building:
            if name not in self.services:
                self.services[name] = self.build(self.plugin("services", name), ctx=self)
            service: T = self.services[name]
        return service

    def skill(self, name: str, **options: Any) -> Any:
        """Another skill's method object. Code that several skills share is better as a service."""
        skill = self.borrowed[name] = self.catalog.skill(name)
        return build(skill.load(), options | {"ctx": self})

    def plugin(self, kind: str, name: str) -> Any:
        """The factory that a plugin offers under this name."""
        return self.catalog.factory(kind, name).load()

    def folder_of(self, option: str) -> Path:
        """What a path inside a text option is relative to: the config file's folder, if it came from there."""
        return self.request.folders.get(option, Path())

    def build(self, cls: type[T], **fixed: Any) -> T:
        """Make a dataclass from the user's options."""
        if dataclasses.is_dataclass(cls):
            self._taken.update(field.name for field in dataclasses.fields(cls))
        built = build(cls, self.request.values | fixed, self.request.folders)
        for field in dataclasses.fields(built) if dataclasses.is_dataclass(built) else ():
            values = listed(getattr(built, field.name, None)) if field.name != "output" else ()
            self.inputs += [value for value in values if isinstance(value, Path)]
        return built

    def require_room(self, trials: int) -> None:
        """Refuse a plan that is too long. A strategy that multiplies its plan asks first, to spare the memory."""
        if trials > getattr(self.settings, "max_trials", trials):
            raise LladarError(f"The plan has {trials:,} trials. Sample the cases, or raise --max-trials.")

    def unused_options(self) -> set[str]:
        return self.request.explicit - self._taken

    def refuse_unused_options(self) -> None:
        for name in sorted(self.unused_options()):
            owners = sorted({option.owner for option in self.request.known if option.name == name})
            if owners:
                raise LladarError(
                    f"{self.request.flag(name)} is an option of {' and '.join(owners)}, which this command is not "
                    "using. Leave it out, or choose that method (some need --model)."
                )
            raise LladarError(f"There is no option {name!r}. {suggestion(name, {o.name for o in self.request.known})}")


@contextmanager
def context_for(workflow: str, request: Request) -> Iterator[Context]:
    ctx = Context(workflow, request)
    if request.overridden:
        ctx.console.notice(f"Warning: the command line overrides these saved settings: {', '.join(request.overridden)}")
    try:
        yield ctx
    except LladarError as error:
        error.args = (redact(str(error)),)
        raise
    finally:
        ctx.loop.cancel()
        for service in ctx.services.values():
            getattr(service, "close", lambda: None)()
        ctx.loop.close()


def invocation(
    workflow: str, options: Mapping[str, Any], preferred: Mapping[str, Any] = {}
) -> AbstractContextManager[Context]:
    return context_for(workflow, make_request(workflow, options, preferred))


def open_context(workflow: str = "command", /, **options: Any) -> AbstractContextManager[Context]:
    """A context for work outside the four workflows, such as a plugin's command."""
    return invocation(workflow, options)
