"""What the pages share while the server runs."""

from __future__ import annotations

import threading
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from dataclasses import dataclass, field
from urllib.parse import urlsplit

from flask import current_app, flash, request

from lladar_core import Context, Json, LladarError
from lladar_core.toolkit import counted, open_context

from ..judge import rate_with_model
from ..pool import Pool
from ..scenarios import Plan
from ..sources import Datasets, Picked
from ..store import Scenario, Store, new_token
from ..tasks import starting_task
from .uploads import Upload

UPLOAD_LIMIT = 50 * 2**20


@dataclass
class Draft:
    """A scenario on its way through the wizard."""

    pool: Pool
    plan: Plan
    kind: str | None = None
    """The type or preset that was chosen."""
    upload: Upload | None = None
    """A file of rows, kept so that its columns can be chosen again."""
    picked: Picked = field(default_factory=dict)
    version: int = 0
    """It counts the changes of data, after which what was typed for the task no longer applies."""

    def use(self, pool: Pool, count: int | None, seed: int) -> None:
        """The task as it was worded stays, unless the new data suggests another."""
        if (pool.name, pool.task, pool.labels) == (self.pool.name, self.pool.task, self.pool.labels):
            task = self.plan.task
        else:
            task = starting_task(pool.task, None, pool.labels)
            self.kind, self.version = None, self.version + 1
        self.pool, self.plan = pool, Plan(task, count=count, seed=seed)


@dataclass
class Site:
    store: Store
    datasets: Callable[[], Datasets]
    options: Json = field(default_factory=dict)
    """The command's options, from which each piece of work gets a context of its own."""
    model: str | None = None
    dev: bool = False
    public_url: str | None = None
    drafts: dict[str, Draft] = field(default_factory=dict)
    judging: dict[int, threading.Thread] = field(default_factory=dict)
    """By scenario, the model's run that is in progress."""
    judge_problems: dict[int, str] = field(default_factory=dict)

    def __post_init__(self) -> None:
        self.public_url = self.public_url and _origin(self.public_url)

    @property
    def owner_token(self) -> str:
        """Saved, like the raters' tokens, so that links outlive a restart."""
        return self.store.setting("owner_token", new_token())

    def replace_owner_link(self) -> None:
        self.store.set("owner_token", new_token())

    def context(self) -> AbstractContextManager[Context]:
        return open_context(**self.options)

    def start_judging(self, scenario: Scenario) -> None:
        def run() -> None:
            try:
                rater = next(rater for rater in scenario.raters if rater.name == self.model)
                with self.context() as ctx:
                    if failures := rate_with_model(self.store, scenario, rater, ctx):
                        items = counted(failures, "item")
                        self.judge_problems[scenario.id] = f"The model gave no usable label for {items}."
            except LladarError as error:
                self.judge_problems[scenario.id] = str(error)
            finally:
                del self.judging[scenario.id]

        thread = threading.Thread(target=run, daemon=True)
        if self.judging.setdefault(scenario.id, thread) is thread:
            self.judge_problems.pop(scenario.id, None)
            thread.start()


def _origin(url: str) -> str:
    with suppress(ValueError):
        parts = urlsplit(url)
        if parts.scheme in ("http", "https") and parts.hostname and parts.port != 0 and not parts.path.strip("/"):
            return f"{parts.scheme}://{parts.netloc.lower()}"
    raise LladarError(f"--public-url {url}: write a scheme and a host, with no path.")


@contextmanager
def explained() -> Iterator[None]:
    """An error becomes a message on the next page."""
    try:
        yield
    except LladarError as error:
        flash(str(error))


def from_script() -> bool:
    """Whether the request wants JSON, and not a page."""
    return request.path.startswith("/api/") or request.accept_mimetypes.best == "application/json"


def site() -> Site:
    current: Site = current_app.extensions["review"]
    return current
