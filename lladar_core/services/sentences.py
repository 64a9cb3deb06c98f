from typing import Protocol


class Sentences(Protocol):
    """Splits English and Chinese text, plain or Markdown, into sentences."""

    def spans(self, text: str, *, wrapped: bool = False) -> list[tuple[int, int]]:
        """Where each sentence starts and ends, less the space around it and any list, quote or heading mark.

        A line break ends a sentence. With `wrapped`, as in a document's source, one in mid-sentence does not.
        """

    def split(self, text: str, *, wrapped: bool = False) -> list[str]:
        """The text of each span."""
