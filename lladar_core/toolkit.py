"""Plumbing for plugins. It is provisional: unlike the public API, a name here may change in any release."""

from functools import cache

from .cli.commands import shell_words
from .context import open_context
from .discovery.catalog import Catalog
from .files.artifacts import json_document, json_lines, protect, publish
from .files.evaluations import read_evaluation
from .files.reading import read_bytes, read_json, read_text, read_toml
from .files.schemas import schema_problem, validate
from .model import digest
from .runtime.children import PIPED, end_process, last_line, last_words
from .runtime.concurrency import in_daemon_thread, retry_after
from .runtime.console import counted
from .runtime.secrets import REDACTED, hide_shape, redact
from .services.credentials import Credentials
from .workflows.agreement import cohen_kappa, corrected_rate, fleiss_kappa, krippendorff_alpha
from .workflows.run.targets import open_target

__all__ = [
    "PIPED",
    "REDACTED",
    "cohen_kappa",
    "corrected_rate",
    "counted",
    "digest",
    "end_process",
    "fleiss_kappa",
    "hide_shape",
    "in_daemon_thread",
    "is_secret_name",
    "json_document",
    "json_lines",
    "krippendorff_alpha",
    "last_line",
    "last_words",
    "open_context",
    "open_target",
    "protect",
    "publish",
    "read_bytes",
    "read_evaluation",
    "read_json",
    "read_text",
    "read_toml",
    "redact",
    "retry_after",
    "schema_problem",
    "shell_words",
    "validate",
]


def is_secret_name(name: str) -> bool:
    return _credentials().is_secret_name(name)


@cache
def _credentials() -> Credentials:
    credentials: Credentials = Catalog().factory("services", "Credentials").load()()
    return credentials
