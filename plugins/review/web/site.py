"""What the pages share while the server runs."""

from __future__ import annotations

import secrets
import threading
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from urllib.parse import urlsplit

from flask import current_app

from lladar_core import Json, LladarError
from lladar_core.toolkit import open_context

from ..items import Pool
from ..judge import rate_with_model
from ..scenarios import Plan
from ..sources import Datasets
from ..store import Scenario, Store

UPLOAD_LIMIT = 50 * 2**20


@dataclass
class Draft:
    """A scenario on its way through the wizard."""

    pool: Pool
    plan: Plan


@dataclass
class Site:
    store: Store
    datasets: Callable[[], Datasets]
    options: Json = field(default_factory=dict)
    """The command's options, from which each run of the model gets a context of its own."""
    model: str | None = None
    dev: bool = False
    public_url: str | None = None
    drafts: dict[str, Draft] = field(default_factory=dict)
    judging: dict[int, threading.Thread] = field(default_factory=dict)
    """By scenario, the model's run that is in progress."""
    judge_problems: dict[int, str] = field(default_factory=dict)

    def __post_init__(self) -> None:
        if self.public_url:
            parts = urlsplit(self.public_url)
            if parts.scheme not in ("http", "https") or not parts.hostname or parts.path.strip("/"):
                raise LladarError(f"--public-url {self.public_url}: write a scheme and a host, with no path.")
            self.public_url = f"{parts.scheme}://{parts.netloc.lower()}"

    @cached_property
    def owner_token(self) -> str:
        """Saved, like the raters' tokens, so that links outlive a restart."""
        return self.store.setting("owner_token", secrets.token_urlsafe(24))

    def start_judging(self, scenario: Scenario) -> None:
        def run() -> None:
            try:
                rater = next(rater for rater in scenario.raters if rater.name == self.model)
                with open_context(**self.options) as ctx:
                    if failures := rate_with_model(self.store, scenario, rater, ctx):
                        self.judge_problems[scenario.id] = f"The model gave no usable label for {failures} item(s)."
            except LladarError as error:
                self.judge_problems[scenario.id] = str(error)
            finally:
                del self.judging[scenario.id]

        thread = threading.Thread(target=run, daemon=True)
        if self.judging.setdefault(scenario.id, thread) is thread:
            self.judge_problems.pop(scenario.id, None)
            thread.start()


def site() -> Site:
    current: Site = current_app.extensions["review"]
    return current
