"""Finds the knowledge files, names them, and hands each to its reader."""

from __future__ import annotations

import os
import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from lladar_core import Context, LladarError, Source
from lladar_core.toolkit import digest

from .blocks import Parsed, passages, squeeze
from .corpus import Corpus
from .html import read_html
from .markdown import read_markdown
from .pdf import read_pdf
from .text import read_plain_text
from .word import read_word

READERS: dict[str, Callable[[Path], Parsed]] = {
    **dict.fromkeys((".md", ".markdown", ".mdx"), read_markdown),
    **dict.fromkeys((".txt", ".text", ".rst"), read_plain_text),
    **dict.fromkeys((".html", ".htm", ".xhtml"), read_html),
    ".pdf": read_pdf,
    ".docx": read_word,
}
MAX_DOCUMENT_BYTES = 200 * 2**20
_FORMATS = "Markdown, text, HTML, PDF or DOCX"
# `~$` marks the lock file of a document that is open in Word.
_HIDDEN = re.compile(r"\.|~\$|(?:node_modules|__pycache__|__MACOSX|Thumbs\.db|desktop\.ini)$")
_BINARY = re.compile(r"[\x00-\x08]")


@dataclass(frozen=True)
class _File:
    path: Path
    folder: Path | None = None
    """The folder that the user gave, unless they named the file itself."""

    @property
    def within(self) -> str:
        name = self.path.relative_to(self.folder).as_posix() if self.folder else self.path.name
        return unicodedata.normalize("NFC", os.fsencode(name).decode(errors="replace"))

    @property
    def name(self) -> str:
        prefix = self.folder.name if self.folder and self.folder.name != ".." else ""
        return f"{prefix}/{self.within}" if prefix else self.within


def load(paths: Sequence[Path], ctx: Context) -> Corpus:
    """Read files and folders. A bad file stops the work if it was named, and is only reported if it was found."""
    found = [file for path in paths for file in _find(Path(path), ctx)]
    files = {file.path.resolve(): file for file in reversed(found)}
    sources, contents, problems = [], [], []
    for name, file in _named(list(files.values())):
        try:
            sources.append(_read(file.path, name, ctx))
            contents.append((file.within, digest(sources[-1].text)))
        except LladarError as error:
            if not file.folder:
                raise
            problems.append(str(error))
    if not sources:
        where = ", ".join(map(str, paths))
        raise LladarError(problems[0] if problems else f"{where}: there are no documents in it. Add {_FORMATS} files.")
    for problem in problems:
        ctx.warn(f"Left out {problem}")
    return Corpus(sources, digest(sorted(contents)))


def _find(path: Path, ctx: Context) -> Iterator[_File]:
    if not os.path.exists(path):  # noqa: PTH110 - `Path.exists` raises where it has no permission
        raise LladarError(f"{path}: there is no such file or folder. Check the path given to --knowledge.")
    if not path.is_dir():
        yield _File(path)
        return
    others = []
    for parent, folders, names in os.walk(path, onerror=lambda e: ctx.warn(f"Left out {e.filename}: {e.strerror}.")):
        folders[:] = sorted(name for name in folders if not _HIDDEN.match(name))
        for name in sorted(name for name in names if not _HIDDEN.match(name)):
            if Path(name).suffix.lower() in READERS:
                yield _File(Path(parent, name), path)
            else:
                others.append(name)
    if others:
        examples = ", ".join(others[:3]) + (", ..." if others[3:] else "")
        ctx.warn(f"Left out {len(others)} file(s) of {path} that are not {_FORMATS}: {examples}")


def _named(files: Sequence[_File]) -> list[tuple[str, _File]]:
    """Files in the order of their names. Where names clash, they start at the folder that the files share."""
    uses = Counter(file.name for file in files)
    clashing = [file.path.resolve() for file in files if uses[file.name] > 1]
    shared = min((len(path.parts) - 1 for path in clashing), default=0)
    while len({path.parts[:shared] for path in clashing}) > 1:
        shared -= 1
    names = ("/".join(file.path.resolve().parts[shared:]) if uses[file.name] > 1 else file.name for file in files)
    return sorted(zip(names, files, strict=True), key=lambda pair: pair[0])


def _read(path: Path, name: str, ctx: Context) -> Source:
    reader = READERS.get(path.suffix.lower())
    if reader is None:
        raise LladarError(f"{path}: this kind of file cannot be read as knowledge. Save it as {_FORMATS}.")
    if path.is_file() and path.stat().st_size > MAX_DOCUMENT_BYTES:
        raise LladarError(f"{path}: the document is over the limit of {MAX_DOCUMENT_BYTES >> 20} MiB. Split it.")
    parsed = reader(path)
    if reader not in (read_pdf, read_word) and (parsed.text.startswith("%PDF-") or _BINARY.search(parsed.text)):
        raise LladarError(f"{path}: this is not a text file, whatever its name says. Give it its real extension.")
    found = tuple(passages(name, parsed))
    if not found:
        raise LladarError(f"{path}: there is no text in it. Check that this is the right file.")
    if parsed.warning:
        ctx.warn(f"{name}: {parsed.warning}")
    opening = next((passage.plain for passage in found[:2] if passage.kind == "heading"), "")
    title = squeeze(parsed.metadata.get("title", "")) or opening or re.sub(r"[-_]+", " ", Path(name).stem)
    return Source(name, title, parsed.text, found, parsed.metadata)
