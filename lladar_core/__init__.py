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
    from .model import (
        Analysis,
        AnswerColumn,
        AnswerSet,
        Attempt,
        Case,
        Dimension,
        Evidence,
        Group,
        History,
        Item,
        Json,
        Judgment,
        Message,
        Metric,
        Passage,
        Reply,
        Report,
        Result,
        Retrieved,
        Row,
        Session,
        Skipped,
        Source,
        Stop,
        Table,
        ToolCall,
        Trial,
        Value,
        Verdict,
    )
    from .protocols import Grader, Sources, Target
    from .runtime.console import printable
    from .runtime.llm.provider import ModelReply, ModelRequest
    from .runtime.secrets import hide
    from .workflows.evaluate.intervals import clustered_rate, rate

# Cheapest first: a name comes from the first of these that has it.
_MODULES = (
    *("errors", "model", "hookspecs", "protocols", "runtime.secrets", "runtime.console", "discovery.rows"),
    *("runtime.llm.provider", "workflows.evaluate.intervals", "files.evaluations", "context", "cli.commands", "api"),
)

__all__ = [
    "Analysis",
    "AnswerColumn",
    "AnswerSet",
    "Attempt",
    "Blocked",
    "Case",
    "Command",
    "Context",
    "Dimension",
    "Evaluation",
    "Evidence",
    "GateFailed",
    "Grader",
    "Group",
    "History",
    "Item",
    "ItemError",
    "Json",
    "Judgment",
    "LladarError",
    "Message",
    "Metric",
    "ModelReply",
    "ModelRequest",
    "NeedsChoice",
    "Passage",
    "Reply",
    "Report",
    "Result",
    "Retrieved",
    "Row",
    "Session",
    "Skill",
    "Skipped",
    "Source",
    "Sources",
    "Stop",
    "Table",
    "Target",
    "ToolCall",
    "TransientError",
    "Trial",
    "UnusableReply",
    "Value",
    "Verdict",
    "check",
    "clustered_rate",
    "create_report",
    "create_test_dataset",
    "evaluate",
    "hide",
    "hookimpl",
    "printable",
    "rate",
    "read_rows",
    "run_agent",
]


def __getattr__(name: str) -> Any:
    from importlib import import_module

    for module in _MODULES if name in __all__ else ():
        if name in (found := vars(import_module(f".{module}", __name__))):
            return globals().setdefault(name, found[name])
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
