"""Finds the knowledge files, names them, and hands each to its reader."""

from __future__ import annotations

import hashlib
import os
import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path

from lladar_core import Context, LladarError, Source
from lladar_core.toolkit import counted, digest, read_bytes

from .blocks import MAX_DOCUMENT_BYTES, Parsed, squeeze
from .corpus import Corpus
from .outputs import is_data_file, is_ours
from .passages import passages

# Each is a module with a function `read`, imported when it is first needed.
READERS = {
    **dict.fromkeys((".md", ".markdown", ".mdx"), "markdown"),
    **dict.fromkeys((".txt", ".text"), "text"),
    **dict.fromkeys((".html", ".htm", ".xhtml"), "html"),
    ".rst": "restructured",
    ".pdf": "pdf",
    ".docx": "word",
    ".pptx": "slides",
    **dict.fromkeys((".csv", ".tsv", ".xlsx", ".xlsm"), "sheets"),
}
_FORMATS = "Markdown, reStructuredText, text, HTML, PDF, DOCX, PPTX, CSV or XLSX"
# `~$` marks the lock file of a document that is open in Word.
_HIDDEN = re.compile(r"\.|~\$|(?:node_modules|site-packages|__pycache__|__MACOSX|Thumbs\.db|desktop\.ini)$")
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


def files(paths: Sequence[Path], ctx: Context) -> dict[str, Path]:
    """The documents that `load` would read, by name. None is parsed, and nothing is printed."""
    return {name: file.path for name, file in _listed(paths, ctx, lambda _: None)}


def load(paths: Sequence[Path], ctx: Context) -> Corpus:
    """Read files and folders. A bad file stops the work if it was named, and is only reported if it was found."""
    sources, contents, problems = [], [], []
    for name, file in _listed(paths, ctx, ctx.warn):
        try:
            sources.append(document(file.path, name, ctx))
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
    return Corpus(sources, digest(sorted(contents)), ctx)


def _listed(paths: Sequence[Path], ctx: Context, warn: Callable[[str], None]) -> list[tuple[str, _File]]:
    found = [file for path in paths for file in _find(Path(path), warn)]
    distinct = list({file.path.resolve(): file for file in reversed(found)}.values())
    ctx.inputs.extend(file.path for file in distinct)
    return _named(distinct)


def _find(path: Path, warn: Callable[[str], None]) -> Iterator[_File]:
    if not os.path.exists(path):  # noqa: PTH110 - `Path.exists` raises where it has no permission
        raise LladarError(f"{path}: there is no such file or folder. Check the path given to --knowledge.")
    if not path.is_dir():
        if path.is_file() and is_ours(path):
            # A shell pattern such as *.md names them too.
            warn(f"Left out {path}: it holds LLaDAR's results or test questions, which are never knowledge.")
        else:
            yield _File(path)
        return
    others = []
    for parent, folders, names in os.walk(path, onerror=lambda e: warn(f"Left out {e.filename}: {e.strerror}.")):
        folders[:] = sorted(name for name in folders if not _HIDDEN.match(name))
        for file in (Path(parent, name) for name in sorted(names) if not (_HIDDEN.match(name) or is_data_file(name))):
            if file.is_file() and is_ours(file):
                continue
            if file.suffix.lower() in READERS:
                yield _File(file, path)
            else:
                others.append(file.name)
    if others:
        examples = ", ".join(others[:3]) + (", ..." if others[3:] else "")
        warn(f"Left out {counted(len(others), 'file')} of {path} in other formats than {_FORMATS}: {examples}")


def _named(files: Sequence[_File]) -> list[tuple[str, _File]]:
    """Files in the order of their names. Where names clash, they start at the folder that the files share."""
    uses = Counter(file.name for file in files)
    clashing = [file.path.resolve() for file in files if uses[file.name] > 1]
    shared = min((len(path.parts) - 1 for path in clashing), default=0)
    while len({path.parts[:shared] for path in clashing}) > 1:
        shared -= 1
    names = ("/".join(file.path.resolve().parts[shared:]) if uses[file.name] > 1 else file.name for file in files)
    return sorted(zip(names, files, strict=True), key=lambda pair: pair[0])


def document(path: Path, name: str, ctx: Context) -> Source:
    reader = READERS.get(path.suffix.lower())
    if reader is None:
        raise LladarError(f"{path}: this kind of file cannot be read as knowledge. Save it as {_FORMATS}.")
    if path.is_file() and path.stat().st_size > MAX_DOCUMENT_BYTES:
        raise LladarError(f"{path}: the document is over the limit of {MAX_DOCUMENT_BYTES >> 20} MiB. Split it.")
    # Taken first, so that an edit while it is being read counts as a later change.
    sha256 = _fingerprint(path)
    try:
        parsed: Parsed = import_module(f".{reader}", __package__).read(path, ctx)
    except RecursionError:
        raise LladarError(f"{path}: its contents are nested too deeply. Simplify it.") from None
    except MemoryError:
        raise LladarError(f"{path}: there is not enough memory to read it. Split it.") from None
    if reader != "pdf" and (parsed.text.startswith("%PDF-") or _BINARY.search(parsed.text)):
        raise LladarError(f"{path}: this is not a text file, whatever its name says. Give it its real extension.")
    found = tuple(passages(name, parsed))
    if not found:
        raise LladarError(f"{path}: there is no text in it. Check that this is the right file.")
    if parsed.warning:
        ctx.warn(f"{name}: {parsed.warning}")
    title = squeeze(parsed.metadata.get("title", "")) or _opening(parsed) or re.sub(r"[-_]+", " ", Path(name).stem)
    return Source(name, title, parsed.text, found, parsed.metadata, sha256)


def _fingerprint(path: Path) -> str:
    data = read_bytes(path)
    if data.endswith(bytes(2**20)):  # A parser would spend minutes on them.
        raise LladarError(f"{path}: it ends in zeros, as an unfinished copy or download does. Copy it again.")
    return hashlib.sha256(data).hexdigest()


def _opening(parsed: Parsed) -> str:
    """The first heading, if it names the whole document and not just the first of its parts or questions."""
    blocks = [block for block in parsed.blocks if block.plain]
    for index, block in enumerate(blocks[:2]):
        if block.kind == "heading" and not block.plain.endswith(("?", "？")):
            peers = [n for n, other in enumerate(blocks) if other.kind == "heading" and other.level <= block.level]
            return block.plain if peers[1:2] in ([], [index + 1]) or block.level == 1 else ""
    return ""
