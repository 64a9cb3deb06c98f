"""LLaDAR's public API. Names are loaded on first use, so that a command pays only for what it needs."""

from typing import TYPE_CHECKING, Any

from ._version import __version__ as __version__

if TYPE_CHECKING:
    from .api import check, create_report, create_test_dataset, evaluate, run_agent
    from .cli.commands import Command
    from .context import Context
    from .discovery.catalog import Skill
    from .discovery.rows import read_rows
    from .errors import Blocked, GateFailed, ItemError, LladarError, NeedsChoice, TransientError, UnusableReply
    from .files.evaluations import Evaluation
    from .hookspecs import hookimpl
    from .model import *
    from .protocols import Target
    from .runtime.console import printable
    from .runtime.secrets import hide
    from .services.grading import Grader
    from .services.models import ModelReply, ModelRequest
    from .workflows.evaluate.intervals import clustered_rate, rate

# Cheapest first: a name comes from the first of these that has it.
_MODULES = (
    *("errors", "model", "hookspecs", "protocols", "services.grading", "services.models", "runtime.secrets"),
    *("runtime.console", "discovery.rows", "workflows.evaluate.intervals", "files.evaluations", "context"),
    *("cli.commands", "api"),
)

__all__ = [
    # To call the workflows
    "check", "create_report", "create_test_dataset", "evaluate", "run_agent", "read_rows", "Evaluation",
    "Blocked", "GateFailed", "ItemError", "LladarError", "NeedsChoice", "TransientError", "UnusableReply",
    # To write any skill
    "hookimpl", "Context", "Skill", "Json", "Case", "Trial", "Message", "Retrieved", "ToolCall", "printable",
    # A generator, a strategy or a report
    "Sources", "Source", "Passage", "Evidence", "Group", "Skipped", "Attempt", "History", "Stop", "Report",
    # A grader
    "Grader", "Item", "Dimension", "Value", "Verdict", "Result", "Judgment",
    "Analysis", "Metric", "Table", "AnswerSet", "AnswerColumn", "rate", "clustered_rate",
    # A plugin
    "Target", "Session", "Reply", "ModelRequest", "ModelReply", "Row", "Command", "hide",
]  # fmt: skip


def __getattr__(name: str) -> Any:
    from importlib import import_module

    for module in _MODULES if name in __all__ else ():
        if name in (found := vars(import_module(f".{module}", __name__))):
            return globals().setdefault(name, found[name])
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
