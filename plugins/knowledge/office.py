"""Opens the archive that a Word or PowerPoint file is."""

import io
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from lladar_core import LladarError
from lladar_core.toolkit import MAX_FILE_BYTES, read_bytes

from .blocks import MAX_DOCUMENT_BYTES


@contextmanager
def opened(path: Path, kind: str) -> Iterator[io.BytesIO]:
    data = io.BytesIO(read_bytes(path))
    try:
        members = zipfile.ZipFile(data).infolist()
        if sum(member.file_size for member in members) > MAX_FILE_BYTES:
            raise LladarError(f"{path}: unpacked, it is over the limit of {MAX_FILE_BYTES >> 20} MiB. Split it.")
        # Unlike a picture, XML takes many times its size in memory.
        if sum(member.file_size for member in members if member.filename.endswith(".xml")) > MAX_DOCUMENT_BYTES:
            raise LladarError(
                f"{path}: unpacked, its text is over the limit of {MAX_DOCUMENT_BYTES >> 20} MiB. Split it."
            )
        yield data
    except (zipfile.BadZipFile, zlib.error, KeyError, ValueError, SyntaxError):
        raise LladarError(
            f"{path}: this is not {kind}, or it is damaged or has a password. Save it again as {path.suffix.lower()}."
        ) from None
