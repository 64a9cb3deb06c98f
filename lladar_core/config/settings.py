"""The host's own options. Skills and plugins declare theirs in the same way."""

from __future__ import annotations

import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ..discovery.declarations import Option, declared_options, flag_of
from ..errors import LladarError

_AT_LEAST = {
    "concurrency": 1,
    "model_concurrency": 1,
    "max_trials": 1,
    "timeout": 0.001,
    "model_timeout": 0.001,
    "retries": 0,
    "count": 0,
    "max_model_calls": 0,
}


def per_second(rate: str | None) -> float | None:
    if rate is None:
        return None
    match = re.fullmatch(r"(\d*\.?\d+)\s*(?:/\s*(s|sec|m|min|h))?", rate.strip())
    if not match or not float(match[1]):
        raise LladarError(f"{rate!r} is not a rate. Write it as 5/s, 100/min or 1000/h.")
    return float(match[1]) / {"s": 1, "m": 60, "h": 3600}[(match[2] or "s")[0]]


@dataclass(frozen=True, eq=False, repr=False)
class Settings:
    config: Path | None = None
    """A TOML file of settings; flags override it."""
    skill: tuple[Any, ...] = ()
    """A skill's directory or name. Repeat it to combine skills, left to right."""
    plugin: tuple[Path, ...] = ()
    """A plugin directory to use besides the installed ones."""
    seed: int = 0
    """Fixes every random choice; 0 by default."""
    concurrency: int = 8
    """How many requests may be in flight."""
    rate: str | None = None
    """The most requests to start, such as 5/s or 100/min."""
    timeout: float | None = None
    """Seconds allowed for each request; 120 unless the target says otherwise."""
    retries: int = 3
    """How often to retry a request that failed for a transient reason."""
    force: bool = False
    """Replace existing outputs."""
    resume: bool = False
    """Continue this command where it stopped."""
    verbose: bool = True
    """Show progress on stderr."""
    model: str | None = None
    """PROVIDER:NAME, or none. Otherwise LLADAR_MODEL, or the default for a key that is set."""
    env_file: Path | None = None
    """Where keys are read from, below the process environment; .env by default."""
    max_model_calls: int | None = None
    """Stop, resumably, after this many model requests."""
    model_concurrency: int | None = None
    """Overrides --concurrency for the model."""
    model_rate: str | None = None
    """Overrides --rate for the model."""
    model_timeout: float | None = None
    """Overrides --timeout for the model."""
    cache: bool = False
    """Reuse valid model replies from .lladar/cache."""
    refresh_cache: bool = False
    """Ask the model again, and replace what is cached."""
    trace: bool = False
    """Save every model exchange under .lladar/runs."""
    trace_console: bool = False
    """With --trace, also print the exchanges."""
    skill_runtime: str = "direct"
    """How a skill that is only a SKILL.md is run: direct or akasha."""

    def __post_init__(self) -> None:
        for name, least in _AT_LEAST.items():
            if (value := getattr(self, name, None)) is not None and value < least:
                raise LladarError(f"{flag_of(name)} must be at least {least}, not {value}.")
        for name in ("max_unsure", "min_coverage"):
            if (value := getattr(self, name, None)) is not None and not 0 <= value <= 1:
                raise LladarError(f"{flag_of(name)} must be from 0 to 1, not {value:g}. For 90%, write 0.9.")
        if self.trace_console and not self.trace:
            raise LladarError("--trace-console requires --trace. Add it and try again.")
        per_second(self.rate)
        per_second(self.model_rate)


@dataclass(frozen=True, eq=False, repr=False)
class GenerateSettings(Settings):
    knowledge: tuple[Path, ...] = ()
    """Documents, or folders of them."""
    output: Path | None = None
    """A .jsonl file, or a directory for a timestamped one."""
    count: int = 0
    """Stop after this many questions or groups; 0 means all."""
    update: Path | None = None
    """An earlier dataset: replace its stale cases, add up to --count questions on new text, and keep the rest."""


@dataclass(frozen=True, eq=False, repr=False)
class RunSettings(Settings):
    output: Path | None = None
    """The responses file; responses.jsonl by default."""
    knowledge: tuple[Path, ...] = ()
    """The dataset's documents, if they have moved. A case whose evidence has changed in them is stale."""
    target: str | None = None
    """python:FILE:FUNCTION, command:CMD, openai:BASE_URL, an http(s) URL, curl:FILE, or a plugin's kind."""
    executor: str | None = None
    """An executor plugin, to run trials outside this process."""
    dry_run: bool = False
    """Show what would be asked, and ask nothing."""
    retry_errors: bool = False
    """Ask the failed trials of a finished run again."""
    max_trials: int = 10_000_000
    """Refuse a plan that is longer than this."""


@dataclass(frozen=True, eq=False, repr=False)
class EvaluateSettings(Settings):
    output: Path | None = None
    """The evaluation file; evaluation.json by default."""
    strict: bool = False
    """Stop at the first item that cannot be judged."""
    fail_under: tuple[str, ...] = ()
    """Exit 1 if accuracy is below this, from 0 to 1; or, as NAME=X, any metric or dimension. It repeats."""
    min_coverage: float | None = None
    """Exit 4 if a smaller share of what is gated was judged; 0.95 when any gate is set."""
    max_unsure: float | None = None
    """Exit 4, in place of a pass, if more of the verdicts are unsure; 0.5 when --fail-under gates accuracy."""
    fail_on: tuple[str, ...] = ()
    """Exit 1 if there is a finding of this kind, such as wrong or unstable."""


@dataclass(frozen=True, eq=False, repr=False)
class ReportSettings(Settings):
    output: Path | None = None
    """The report; its suffix picks the format. report.md by default."""
    baseline: Path | None = None
    """An earlier evaluation to compare with."""


SETTINGS: dict[str, type[Settings]] = {
    "generate": GenerateSettings,
    "run": RunSettings,
    "evaluate": EvaluateSettings,
    "report": ReportSettings,
}


def host_options(workflow: str) -> list[Option]:
    return declared_options(Path(__file__), SETTINGS.get(workflow, Settings).__name__, "")
