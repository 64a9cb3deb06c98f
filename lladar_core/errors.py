"""Every failure that LLaDAR expects, and the exit code that goes with it."""

from enum import IntEnum


class ExitCode(IntEnum):
    DONE = 0
    GATE_FAILED = 1
    BAD_INPUT = 2
    NEEDS_CHOICE = 3
    NOT_MEASURED = 4
    INTERRUPTED = 130


class LladarError(Exception):
    """Bad usage, input or configuration. The message says what failed, where, and what to do."""

    exit_code = ExitCode.BAD_INPUT


class GateFailed(LladarError):
    """The measurement worked, and the result is below what the user demands."""

    exit_code = ExitCode.GATE_FAILED


class NeedsChoice(LladarError):
    """A person must choose or clarify before the work can go on."""

    exit_code = ExitCode.NEEDS_CHOICE


class Blocked(LladarError):
    """Nothing more can be measured now. Finished work stays in the journal."""

    exit_code = ExitCode.NOT_MEASURED


class Outage(Blocked):
    """The model's provider kept failing after the retries."""


class ItemError(LladarError):
    """One trial, or one model reply, failed. It becomes a record and never a score; the others go on."""

    exit_code = ExitCode.NOT_MEASURED


class UnusableReply(ItemError):
    """The model replied, but never with what was asked for."""


class TransientError(ItemError):
    """A failure worth retrying, such as a 429, a 503 or a dropped connection."""

    def __init__(self, message: str, retry_after: float | None = None) -> None:
        super().__init__(message)
        self.retry_after = retry_after


class RateLimited(TransientError):
    """The service asks for fewer requests, as with a 429."""
