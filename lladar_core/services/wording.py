from pathlib import Path
from typing import Protocol


class Wording(Protocol):
    translations: dict[str, dict[str, str]]
    """Of all that was worded so far, and of the file's `[names]`: ids, and sentences that were written elsewhere."""

    def __call__(self, key: str, /, **values: object) -> str:
        """The English, with its `{fields}` filled in. A value that was itself worded here is translated too.

        A list holds ids, which are put into words by the file's `[english_names]` and `[names]`.
        """


class Wordings(Protocol):
    """Words an analysis in English, and collects the translations for `Analysis.translations`."""

    def load(self, path: Path) -> Wording:
        """A TOML file, in which each entry is the English and then the Traditional Chinese."""
