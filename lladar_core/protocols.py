"""What targets and formats implement."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Protocol

from .model import Case, Group, Item, Json, Reply, Row, Session, Skipped, Trial

if TYPE_CHECKING:
    from .context import Context


class Target:
    """The agent under test. It sees message text only, never a reference.

    The host owns deadlines, retries and concurrency. Raise `ItemError` to fail one trial, `TransientError` to have
    it retried in a new session, and `Blocked` to stop the run. A deadline or Ctrl-C arrives as a cancellation.
    """

    default_timeout: float = 120.0
    max_concurrency: int | None = None

    def describe(self) -> Json:
        """What identifies this target, with no credential. A run can be resumed only while this stays the same."""
        return {"kind": type(self).__name__}

    def files(self) -> Iterable[Path]:
        """The agent's own files, where they can be seen. No output may replace one, and a change ends a resume."""
        return ()

    async def start(self, ctx: Context, trials: int) -> None:
        """Called once, before the first trial, with the number that are about to be asked."""

    async def begin(self, session: Session) -> None:
        """Called before every trial, and before its clock starts."""

    async def send(self, session: Session, message: str) -> str | Reply:
        raise NotImplementedError

    async def end(self, session: Session) -> None:
        """Called after every trial, however it ended."""

    async def stop(self) -> None:
        """Called once, however the run ended, and also when `start` failed."""

    def summary(self) -> Json:
        """What the target learnt during the run, for the run record."""
        return {}


class Format(Protocol):
    """Translates one family of dataset and response files."""

    def dataset_rows(self, result: Group | Skipped) -> Iterable[Json]: ...

    def read_cases(self, rows: Iterable[Row]) -> Iterable[Case]: ...

    def response_rows(self, case: Case, trials: Sequence[Trial]) -> Iterable[Json]: ...

    def read_responses(self, rows: Iterable[Row], dataset: Sequence[Case] | None) -> Iterable[Item]:
        """An item for each answer in the file. `dataset` is there if the user named one."""
