"""Files that came with a form."""

from __future__ import annotations

import re
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from flask import request

from lladar_core import LladarError

from ..sources import File


@dataclass(frozen=True)
class Upload:
    name: str
    content: bytes


def received() -> list[Upload]:
    uploads = [Upload(upload.filename, upload.read()) for upload in request.files.getlist("file") if upload.filename]
    if not uploads:
        raise LladarError("No file came with the form. Choose one.")
    return uploads


@contextmanager
def on_disk(uploads: Sequence[Upload]) -> Iterator[list[File]]:
    """An error names each file as the user knows it."""
    with tempfile.TemporaryDirectory() as folder:
        files = []
        for number, upload in enumerate(uploads):
            # Only the suffix of the browser's name is used on disk: it says how to read the file.
            suffix = re.search(r"\.[A-Za-z]{1,8}$", upload.name)
            files.append(File(Path(folder, f"upload-{number}{suffix[0] if suffix else ''}"), upload.name))
            files[-1].path.write_bytes(upload.content)
        try:
            yield files
        except LladarError as error:
            for file in files:
                error.args = (str(error).replace(str(file.path), file.name),)
            raise
