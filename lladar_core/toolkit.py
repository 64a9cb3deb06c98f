"""Plumbing for plugins. It is provisional: unlike the public API, a name here may change in any release."""

from . import hookspecs
from .cli.commands import shell_words
from .config.options import name_of, options_of
from .config.request import Request, known_options, listed, make_request, suggestion
from .config.settings import per_second
from .context import context_for, open_context
from .discovery import defaults
from .discovery.catalog import WORKFLOWS, Catalog
from .discovery.declarations import Option
from .discovery.manifests import MANIFEST
from .discovery.plugins import KINDS, Plugin
from .errors import Outage, RateLimited
from .files.artifacts import (
    as_plain,
    is_among,
    json_document,
    json_lines,
    make_folder,
    protect,
    publish,
    sidecar,
    to_json,
    write_failure,
)
from .files.cells import guarded, members, unguarded
from .files.evaluations import EVALUATION_VERSION, read_evaluation
from .files.journal import Journal
from .files.reading import MAX_FILE_BYTES, MAX_LINE_CHARACTERS, StrPath, read_bytes, read_json, read_text, read_toml
from .files.schemas import schema_problem, validate
from .model import HEADLINE, NO_REFERENCE, digest
from .runtime.concurrency import in_daemon_thread, retry_after, transient_error
from .runtime.console import Console, counted, shortened
from .runtime.secrets import REDACTED, hidden_in, hide_shape, redact
from .workflows.datasets import load_format, metadata_of, read_dataset
from .workflows.evaluate.intervals import Z_95, by_cluster, clustered_variance, student_t
from .workflows.evaluate.workflow import evaluate
from .workflows.generate.workflow import generate
from .workflows.methods import Methods, skill_failures
from .workflows.report import report
from .workflows.run.targets import open_target
from .workflows.run.workflow import choose_target, require_answers, run
