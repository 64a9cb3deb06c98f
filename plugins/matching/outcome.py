from dataclasses import dataclass

from .terms import Term


@dataclass(frozen=True, slots=True)
class Outcome:
    correct: bool
    reason: str
    unsure: bool = False
    term: Term | None = None
    """The place in the answer that decided it."""
    conflict: bool = False
    """It gives another value, though perhaps only in another unit."""
    passed_over: bool = False
    """It has the reference's words or value, but not as its answer."""
