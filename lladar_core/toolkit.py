"""Plumbing for plugins. It is provisional: unlike the public API, a name here may change in any release."""

from typing import Any

from .cli.commands import shell_words
from .cli.summaries import spending
from .config.options import name_of
from .config.request import Request, known_options, listed, make_request, suggestion
from .context import context_for, open_context
from .discovery import defaults
from .discovery.catalog import WORKFLOWS, Catalog
from .files.artifacts import is_among, json_document, json_lines, protect, publish, sidecar
from .files.evaluations import read_evaluation
from .files.reading import read_bytes, read_json, read_text, read_toml
from .files.schemas import schema_problem, validate
from .model import HEADLINE, NO_REFERENCE, digest
from .runtime.children import PIPED, end_process, last_line, last_words
from .runtime.concurrency import in_daemon_thread, retry_after
from .runtime.console import counted
from .runtime.secrets import REDACTED, hide_shape, redact
from .workflows.datasets import load_format, metadata_of, read_dataset
from .workflows.evaluate.gates import DEFAULT_MIN_COVERAGE, gate_of, must_pass, too_unsure
from .workflows.evaluate.intervals import Z_95, by_cluster, clustered_variance, student_t
from .workflows.evaluate.workflow import evaluate
from .workflows.generate.workflow import generate
from .workflows.methods import Methods
from .workflows.report import report
from .workflows.run.targets import open_target
from .workflows.run.workflow import choose_target, require_answers, run

__all__ = [
    "DEFAULT_MIN_COVERAGE",
    "HEADLINE",
    "NO_REFERENCE",
    "PIPED",
    "REDACTED",
    "WORKFLOWS",
    "Z_95",
    "Catalog",
    "Methods",
    "Request",
    "by_cluster",
    "choose_target",
    "clustered_variance",
    "cohen_kappa",
    "context_for",
    "counted",
    "defaults",
    "digest",
    "end_process",
    "evaluate",
    "gate_of",
    "generate",
    "hide_shape",
    "in_daemon_thread",
    "is_among",
    "is_secret_name",
    "json_document",
    "json_lines",
    "known_options",
    "last_line",
    "last_words",
    "listed",
    "load_format",
    "make_request",
    "metadata_of",
    "must_pass",
    "name_of",
    "open_context",
    "open_target",
    "protect",
    "publish",
    "read_bytes",
    "read_dataset",
    "read_evaluation",
    "read_json",
    "read_text",
    "read_toml",
    "redact",
    "report",
    "require_answers",
    "retry_after",
    "run",
    "schema_problem",
    "shell_words",
    "sidecar",
    "spending",
    "student_t",
    "suggestion",
    "too_unsure",
    "validate",
]
_provided: dict[str, Any] = {}


def _service(name: str) -> Any:
    return _provided.get(name) or _provided.setdefault(name, Catalog().factory("services", name).load()())


def is_secret_name(name: str) -> bool:
    return bool(_service("Credentials").is_secret_name(name))


def cohen_kappa(pairs: Any) -> Any:
    return _service("Agreement").cohen_kappa(pairs)
