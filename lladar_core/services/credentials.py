from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Protocol


class Credentials(Protocol):
    """Finds secrets: by name, by shape, and by their place in a URL. What it hides reaches no output."""

    def is_secret_name(self, name: str) -> bool:
        """Whether a variable, header or field of this name usually holds a credential."""

    def find(self, value: object, name: str = "", *, strict: bool = False) -> Iterator[str]:
        """The secrets in text, or at any depth of a mapping or list, such as an environment or a JSON body.

        With `strict`, a name such as `token` or `key` counts only when its value looks random.
        """

    def hide_in(self, value: object, name: str = "") -> None:
        """Hide all that `find` finds."""

    def hide_quoted(self, error: str) -> None:
        """Hide the values that an agent's error quotes under a secret's name."""

    def hide_headers(self, headers: Mapping[str, str]) -> None:
        """Also hide an opaque value under a name that gives nothing away."""

    def hide_url(self, url: str) -> str:
        """Hide a URL's password, and the tokens in its path and query. Returns its origin and path without them."""

    def settings_in(self, env_files: Iterable[Path]) -> list[str]:
        """Their sorted `NAME=value` lines, without the secrets: the same after a key is added or replaced."""
