"""Keeps text from being read as Markdown, while leaving the source readable."""

import re
from collections.abc import Iterable

from markupsafe import Markup

from lladar_core import printable

_MARKUP = re.compile(
    r"""
      \\ | ` | \* | \[ | \] | \| | ~ | < | > | \n  # a search is quicker if each branch starts with a literal
    | &(?=\#?\w+;)                              # an entity
    | _(?:(?<![^\W_]_)|(?![^\W_]))              # emphasis, which cannot start inside a word
    | :(?=//) | \.(?<=[wW]{3}\.)                # an address, which GitHub would make a link
    | \$(?=[^$]*\$)                             # GitHub's mathematics
    | \#$                                       # the end of a heading
    """,
    re.VERBOSE,
)
_BLOCK_MARK = re.compile(r"\d{1,9}(?=[.)](?:\s|$))|(?=[#=]|[-+](?!\d))")
# Not every renderer honours a backslash before these.
_REPLACEMENTS = {"<": "&lt;", ">": "&gt;", "&": "&amp;", "\n": "<br>"}
# Unicode keeps these two for a program's own use.
_OPEN, _CLOSE = "\ufdd0", "\ufdd1"


def as_text(value: object) -> str:
    """One line that renders as the value itself, in a paragraph, a heading, a list or a table's cell."""
    if isinstance(value, int | Markup):
        return str(value)
    text = printable(str(value).replace("\r\n", "\n")).replace("\uffff", "\\uffff").strip()
    text = _MARKUP.sub(lambda match: _REPLACEMENTS.get(match[0]) or "\\" + match[0], text)
    mark = _BLOCK_MARK.match(text)
    return f"{mark[0]}\\{text[mark.end() :]}" if mark else text


def marked(pieces: Iterable[tuple[str, str]]) -> Markup:
    """Text with its marked pieces in bold. It is escaped as a whole, since markup may span two pieces."""
    text = "".join(f"{_OPEN}{words}{_CLOSE}" if kind else words for words, kind in pieces)
    return Markup(as_text(text).replace(_OPEN, "<b>").replace(_CLOSE, "</b>"))
