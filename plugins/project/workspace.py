"""The one copy of a project that a run works in, and the environment that the project's programs get."""

from __future__ import annotations

import contextlib
import os
import shutil
import sys
import tempfile
import threading
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from pathlib import Path

from lladar_core import ItemError, LladarError
from lladar_core.toolkit import read_text

from .adapter import PYTHON, Adapter
from .masking import CODE_SUFFIXES, is_secret_file, mask, named_secrets

RUNTIME = Path(__file__).with_name("runtime")
_LARGEST_SOURCE_BYTES = 400_000
_NOT_COPIED = {".git", ".hg", ".svn", ".lladar", ".venv", "__pycache__", ".tox", ".nox"}
_NOT_COPIED |= {".mypy_cache", ".pytest_cache", ".ruff_cache"}
_INTERPRETERS = [Path(env, end) for env in (".venv", "venv", "env") for end in ("bin/python", "Scripts/python.exe")]
_TEXT_SUFFIXES = {
    *CODE_SUFFIXES,
    ".sh",
    *(".md", ".rst", ".txt", ".html", ".json", ".yaml", ".yml", ".toml", ".ini", ".cfg", ".example", ".sample", ""),
}


class Workspace:
    def __init__(self, original: Path, variables: Mapping[str, str], python: str | None) -> None:
        self.original = original
        self.variables = dict(variables)
        self.service_url = ""
        self._python = python
        self._temporary = tempfile.TemporaryDirectory(prefix="lladar-project-", ignore_cleanup_errors=True)
        self.scratch = Path(self._temporary.name).resolve()
        self.root = self.scratch / "copy" / original.name
        self.files: list[str] = []
        """The source and documents that were copied, as relative POSIX paths. No link is among them."""
        self.secret_files: list[str] = []
        self.outside_links: list[str] = []
        self._secrets: set[str] = set()
        self._texts: dict[str, str] = {}
        self._copying = threading.Lock()
        self._removed = False

    def fill(self) -> None:
        with self._copying:
            try:
                self._copy(self.original, self.root)
            except OSError as error:
                raise LladarError(f"{error.filename}: cannot copy it: {error.strerror}. Check --project.") from None

    def remove(self) -> None:
        self._removed = True
        with self._copying:
            self._temporary.cleanup()

    def _copy(self, source: Path, copy: Path) -> None:
        copy.mkdir(parents=True)
        for path in sorted(source.iterdir()):
            name, twin = path.relative_to(self.original).as_posix(), copy / path.name
            is_environment = (path / "pyvenv.cfg").is_file() or (path / "conda-meta").is_dir()
            if self._removed or path.name in _NOT_COPIED or is_environment or path == self.scratch:
                continue
            if path.name == "node_modules" and path.is_dir():
                _link_folder(twin, path.resolve())
            elif is_secret_file(path.name) and not (path / "__init__.py").is_file():
                self.secret_files.append(name)
                self._note_secrets(path)
            elif path.is_symlink():
                if (end := Path(os.path.realpath(path))).is_relative_to(self.original):
                    twin.symlink_to(self.root / end.relative_to(self.original), end.is_dir())
                else:
                    self.outside_links.append(name)
            elif path.is_dir():
                self._copy(path, twin)
            elif path.is_file():
                shutil.copy2(path, twin)
                if path.suffix.lower() in _TEXT_SUFFIXES and twin.stat().st_size <= _LARGEST_SOURCE_BYTES:
                    self.files.append(name)

    def _note_secrets(self, path: Path) -> None:
        """The same values may be in the project's source or in its log."""
        if path.is_file() and path.stat().st_size <= _LARGEST_SOURCE_BYTES:
            with contextlib.suppress(LladarError):
                self._secrets.update(value for _, value in named_secrets(path.name, read_text(path)))

    def text(self, file: str) -> str:
        """One of `files` as it was first read, or nothing."""
        if file not in self._texts and file in self.files:
            self._texts[file] = ""
            with contextlib.suppress(LladarError):
                self._texts[file] = read_text(self.root / file)
        return self._texts.get(file, "")

    @cached_property
    def _written_secrets(self) -> list[tuple[str, str, str]]:
        return [(file, name, value) for file in self.files for name, value in named_secrets(file, self.text(file))]

    def written_secret(self, variable: str) -> str:
        """The value that the source itself gives a credential, as a constant or as a default."""
        in_code = ((name, value) for file, name, value in self._written_secrets if file.endswith(CODE_SUFFIXES))
        return next((value for name, value in in_code if name.upper() == variable), "")

    def masked(self, text: str, file: str = "") -> str:
        """Text that may be shown or sent to a model."""
        known = self._secrets | {value for _, _, value in self._written_secrets if not value.isalpha()}
        return mask(text.replace(f"{self.root}{os.sep}", ""), known, file)

    def inside(self, relative: str) -> Path:
        path = (self.root / relative).resolve()
        if not path.is_relative_to(self.root):
            raise ItemError(f"{relative} is outside the project")
        return path

    def python(self, folder: str) -> str:
        """The nearest environment of the original, from this folder up, or else ours."""
        places = (
            self.original / above / end for above in (Path(folder), *Path(folder).parents) for end in _INTERPRETERS
        )
        return self._python or str(next((place for place in places if place.is_file()), sys.executable))

    def environment(self, folder: str) -> dict[str, str]:
        cwd, python = self.inside(folder), Path(self.python(folder))
        # The copy comes first, or a project that is installed as editable would import its original.
        imports = dict.fromkeys(path for base in (cwd, self.root) for path in (base, base / "src") if path.is_dir())
        programs = [python.parent, cwd / "node_modules/.bin", self.root / "node_modules/.bin"]
        return self.variables | {
            "PATH": _search_path(programs, self.variables.get("PATH")),
            "PYTHONPATH": _search_path(list(imports), self.variables.get("PYTHONPATH")),
            "PWD": str(cwd),
            "LLADAR_SERVICE_URL": self.service_url,
            "PYTHONDONTWRITEBYTECODE": "1",
            "PYTHONUNBUFFERED": "1",
            "PYTHONIOENCODING": "utf-8",
            "NO_COLOR": "1",
            "COLUMNS": "2000",  # Or `rich` breaks an answer's lines at 80.
            "npm_config_update_notifier": "false",
        }

    def words(self, command: Sequence[str], folder: str) -> tuple[str, ...]:
        """The command with its program found. `python` is the project's."""
        program, cwd = command[0], self.inside(folder)
        if program in (PYTHON, "python", "python3"):
            return (self.python(folder), *command[1:])
        found = shutil.which(cwd / program) or shutil.which(program, path=self.environment(folder)["PATH"])
        if not found:
            raise ItemError(f"{program} is not installed, or cannot be run")
        return (str(found), *command[1:])

    @contextlib.contextmanager
    def replacing(self, texts: Mapping[Path, str]) -> Iterator[None]:
        """Give files of the copy other contents for a while."""
        aside = Path(tempfile.mkdtemp(dir=self.scratch))
        moved = {path: path.rename(aside / str(index)) for index, path in enumerate(texts) if path.exists()}
        try:
            for path, text in texts.items():
                path.write_text(text, encoding="utf-8")
            yield
        finally:
            for path in texts:
                path.unlink(missing_ok=True)
            for path, kept in moved.items():
                kept.rename(path)

    def add_files(self, adapter: Adapter) -> None:
        for name, lines in adapter.files.items():
            path = self.inside(f"{adapter.folder}/{name}")
            if path.relative_to(self.root).as_posix() in self.files:
                raise ItemError(f"{name} would replace a file of the project")
            path.write_text("\n".join(lines) + "\n", encoding="utf-8")


def _search_path(first: Sequence[Path], rest: str | None) -> str:
    return os.pathsep.join([*map(str, first), *filter(None, [rest])])


def _link_folder(link: Path, folder: Path) -> None:
    if sys.platform == "win32":  # A symbolic link needs a privilege there.
        import _winapi

        _winapi.CreateJunction(str(folder), str(link))
    else:
        link.symlink_to(folder)
