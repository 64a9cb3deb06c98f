"""Keeps credentials out of everything that is printed or saved."""

import json
import re
from collections.abc import Mapping
from urllib.parse import quote

REDACTED = "[redacted]"
# A shorter value would also match ordinary words in answers.
_SHORTEST = 8
_SECRET_NAME = re.compile(
    r"(?:^|[^a-z])(?:(?:api|access|secret|private)?key|(?:access|auth|csrf|xsrf)?token|secret|passw(?:or)?d"
    r"|auth(?:orization)?|cookie|signature|sig)(?:$|[^a-z])(?!sock|file|path|dir)",
    re.IGNORECASE,
)
_hidden: tuple[str, ...] = ()


def is_secret_name(name: str) -> bool:
    """Whether a variable, header or field of this name usually holds a credential."""
    return _SECRET_NAME.search(re.sub(r"(?<=[a-z])(?=[A-Z])", "_", name)) is not None


def hide(value: str) -> None:
    """Have `redact` remove this value from now on, also where it is URL- or JSON-encoded."""
    global _hidden
    value = value.strip()
    if len(value) >= _SHORTEST:
        forms = {value, quote(value, safe=""), json.dumps(value)[1:-1]}
        _hidden = tuple(sorted(forms.union(_hidden), key=len, reverse=True))


def hide_named(values: Mapping[str, str]) -> None:
    for name, value in values.items():
        if is_secret_name(name):
            hide(value)


def redact(text: str, public: str = "") -> str:
    """A value that occurs in `public`, such as an expected answer, only looked like a credential, and stays."""
    for value in _hidden:
        if value in text and value not in public:
            text = text.replace(value, REDACTED)
    return text
