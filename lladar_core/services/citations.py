from typing import Protocol

from ..model import Retrieved


class Citations(Protocol):
    """Tells what an answer's source says from what it is called."""

    def text(self, source: Retrieved) -> str:
        """Its passage. This is empty if it has none, or if its `text` is only a file name or an address."""

    def names(self, source: Retrieved, name: str) -> bool:
        """Whether it has this id, title, file or address. Either may leave out folders and the file's extension."""
