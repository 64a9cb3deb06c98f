import io
from collections.abc import Iterable

from lladar_core import printable


def visible(text: str) -> str:
    """Text for any format: no credential, and each character that a viewer would obey or XML refuse is spelt out."""
    return printable(text.replace("\r\n", "\n")).replace("\ufffe", "\\ufffe").replace("\uffff", "\\uffff")


def encoded(pieces: Iterable[str]) -> bytes:
    """A large report as UTF-8. As one string, a single emoji would make each of its characters take four bytes."""
    content = io.BytesIO()
    content.writelines(piece.encode(errors="replace") for piece in pieces)
    return content.getvalue()
