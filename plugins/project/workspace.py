"""The one copy of a project that a run works in, and the environment that the project's programs get."""

from __future__ import annotations

import contextlib
import io
import json
import os
import re
import shutil
import sys
import tempfile
import threading
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import Literal

from lladar_core import ItemError, LladarError, hide
from lladar_core.services.children import Program
from lladar_core.services.credentials import Credentials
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
_SETTINGS = re.compile(r"(?i).*(\.(sh|ya?ml|toml|j2|jinja2?|prompt)|(prompt|instruction|system|persona).*\.(md|txt))")
_NODE_PRELOADS = {"talk": "talk.cjs", "serve": "listen.cjs"}


def _is_left_out(path: Path) -> bool:
    return path.name in _NOT_COPIED or (path / "pyvenv.cfg").is_file() or (path / "conda-meta").is_dir()


def source_files(project: Path) -> Iterator[Path]:
    """Its code, prompts and settings. Any other file may be one that the agent, or LLaDAR, writes."""
    for above, folders, names in os.walk(project):
        folders[:] = [n for n in folders if n != "node_modules" and n[0] != "." and not _is_left_out(Path(above, n))]
        for path in (Path(above, name) for name in names if not is_secret_file(name) and name != "lladar.toml"):
            if path.suffix in CODE_SUFFIXES or _SETTINGS.fullmatch(path.relative_to(project).as_posix()):
                yield path


class Workspace:
    def __init__(
        self, original: Path, variables: Mapping[str, str], python: str | None, credentials: Credentials
    ) -> None:
        self._credentials = credentials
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
        self._bytecode = Path(variables.get("XDG_CACHE_HOME") or Path.home() / ".cache", "lladar", "bytecode")

    def fill(self) -> None:
        """Makes the copy, in place of any earlier one."""
        with self._copying:
            self.files, self.secret_files, self.outside_links = [], [], []
            shutil.rmtree(self.root, ignore_errors=True)
            try:
                self._copy(self.original, self.root)
            except OSError as error:
                raise LladarError(f"{error.filename}: cannot copy it: {error.strerror}. Check --project.") from None

    def remove(self) -> None:
        self._removed = True
        with self._copying:
            self._temporary.cleanup()
            shutil.rmtree(self._bytecode.joinpath(*self.scratch.parts[1:]), ignore_errors=True)

    def _copy(self, source: Path, copy: Path) -> None:
        copy.mkdir(parents=True, exist_ok=True)
        for path in sorted(source.iterdir()):
            name, twin = path.relative_to(self.original).as_posix(), copy / path.name
            if self._removed or _is_left_out(path) or path == self.scratch:
                continue
            if path.name == "node_modules" and path.is_dir():
                _link_folder(twin, path.resolve())
            elif is_secret_file(path.name) and not (path / "__init__.py").is_file():
                self.secret_files.append(name)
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

    def hide_secrets(self) -> None:
        """The values in the files that were left out may be in the project's source, its log or its errors too."""
        from dotenv import dotenv_values

        for path in (self.original / file for file in self.secret_files):
            if path.is_file() and path.stat().st_size <= _LARGEST_SOURCE_BYTES:
                with contextlib.suppress(LladarError):
                    text = read_text(path)
                    self._secrets.update(value for _, value in named_secrets(path.name, text, self._credentials))
                    self._credentials.hide_in(dotenv_values(stream=io.StringIO(text)) if "env" in path.name else None)
        written = (self._credentials.find(value, name, strict=True) for _, name, value in self._written_secrets)
        for value in self._secrets.union(*written):
            hide(value)

    def text(self, file: str) -> str:
        """One of `files` as it was first read, or nothing."""
        if file not in self._texts and file in self.files:
            self._texts[file] = ""
            with contextlib.suppress(LladarError):
                self._texts[file] = read_text(self.root / file)
        return self._texts.get(file, "")

    @cached_property
    def _written_secrets(self) -> list[tuple[str, str, str]]:
        return [(f, *secret) for f in self.files for secret in named_secrets(f, self.text(f), self._credentials)]

    def written_secret(self, variable: str) -> str:
        """The value that the source itself gives a credential, as a constant or as a default."""
        in_code = ((name, value) for file, name, value in self._written_secrets if file.endswith(CODE_SUFFIXES))
        return next((value for name, value in in_code if name.upper() == variable), "")

    def masked(self, text: str, file: str = "") -> str:
        """Text that may be shown or sent to a model."""
        known = self._secrets | {value for _, _, value in self._written_secrets if not value.isalpha()}
        return mask(text.replace(f"{self.root}{os.sep}", ""), known, file, self._credentials)

    def _inside(self, relative: str | Path) -> Path:
        path = (self.root / relative).resolve()
        if not path.is_relative_to(self.root):
            raise ItemError(f"{relative} is outside the project")
        return path

    def _folder(self, relative: str) -> Path:
        if not (path := self._inside(relative)).is_dir():
            raise ItemError(f"the project has no folder {relative}")
        return path

    def python(self, folder: str) -> str:
        """The nearest environment of the original, from this folder up, or else ours."""
        places = (
            self.original / above / end for above in (Path(folder), *Path(folder).parents) for end in _INTERPRETERS
        )
        return self._python or str(next((place for place in places if place.is_file()), sys.executable))

    def _environment(self, folder: str) -> dict[str, str]:
        cwd, python = self._folder(folder), Path(self.python(folder))
        # The copy comes first, or a project that is installed as editable would import its original.
        imports = dict.fromkeys(path for base in (cwd, self.root) for path in (base, base / "src") if path.is_dir())
        programs = [python.parent, cwd / "node_modules/.bin", self.root / "node_modules/.bin"]
        # Without bytecode a new environment is compiled at each start, and one inside the project must not change.
        is_inside = (python.parent.resolve() / python.name).is_relative_to(self.original)
        cache = {"PYTHONPYCACHEPREFIX": str(self._bytecode), "PYTHONDONTWRITEBYTECODE": ""} if is_inside else {}
        return (
            self.variables
            | cache
            | {
                "PATH": _search_path(programs, self.variables.get("PATH")),
                "PYTHONPATH": _search_path(list(imports), self.variables.get("PYTHONPATH")),
                "PWD": str(cwd),
                "LLADAR_SERVICE_URL": self.service_url,
                "PYTHONUNBUFFERED": "1",
                "PYTHONIOENCODING": "utf-8",
                "NO_COLOR": "1",
                "COLUMNS": "2000",  # Or `rich` breaks an answer's lines at 80.
                "npm_config_update_notifier": "false",
            }
        )

    def program(
        self,
        command: Sequence[str],
        folder: str,
        mode: Literal["run", "talk", "serve"] | None = None,
        variables: Mapping[str, str] = {},
    ) -> Program:
        """`python` is the project's. With a mode, Python goes through runtime/launch.py, and Node loads its twin."""
        (name, *arguments), cwd, environment = (
            command,
            self._folder(folder),
            self._environment(folder) | dict(variables),
        )
        if preload := _NODE_PRELOADS.get(mode or ""):
            script = json.dumps(str(RUNTIME / preload), ensure_ascii=False)
            environment["NODE_OPTIONS"] = f"--require {script} {environment.get('NODE_OPTIONS', '')}"
        if name in (PYTHON, "python", "python3"):
            if mode and arguments[:1] not in ([], ["-c"]):
                arguments = [str(RUNTIME / "launch.py"), mode, *(word for word in arguments if word != "-u")]
            return Program([self.python(folder), *arguments], cwd, environment)
        if not (found := shutil.which(cwd / name) or shutil.which(name, path=environment["PATH"])):
            raise ItemError(f"{name} is not installed, or cannot be run")
        return Program([str(found), *arguments], cwd, environment)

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
            path = self._inside(self._folder(adapter.folder) / name)
            if path.is_dir() or path.relative_to(self.root).as_posix() in self.files:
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
