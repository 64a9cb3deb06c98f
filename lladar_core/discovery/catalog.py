"""Finds skills and plugins, and imports neither."""

from __future__ import annotations

import ast
import contextlib
import hashlib
import re
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from ..errors import LladarError
from ..files.locations import BUNDLED
from ..files.reading import read_text
from ..model import Json, digest
from .declarations import Option, classes_in, declared_options
from .importing import import_from
from .manifests import MANIFEST, folders_with, search_path
from .plugins import Factory, choose_factory, discover_plugins

WORKFLOWS = ("generate", "run", "evaluate", "report")
_PLUGIN_KINDS_WITH_OPTIONS = {"run": ("targets", "executors")}


@dataclass(frozen=True)
class Skill:
    """An Agent Skills directory. Its files are read when first needed."""

    folder: Path
    problem: str | None = None

    @property
    def name(self) -> str:
        return self.folder.name

    @cached_property
    def _document(self) -> tuple[Json, str]:
        import yaml

        path = self.folder / "SKILL.md"
        parts = re.fullmatch(r"\s*---[ \t]*\n(.*?)\n---[ \t]*(?:\n(.*))?", read_text(path), re.DOTALL)
        try:
            # The base loader keeps every value a string, as the Agent Skills format has them.
            # No-break spaces come with text that is copied from a web page.
            front = yaml.load(parts[1].replace("\xa0", " "), yaml.BaseLoader) if parts else None
        except (yaml.YAMLError, RecursionError) as error:
            cause = " ".join(str(error).split())
            raise LladarError(f"{path}: the front matter is not valid YAML: {cause}. Quote that value.") from None
        if not parts or not isinstance(front, dict) or not front.get("name") or not front.get("description"):
            raise LladarError(f"{path}: it must begin with a `name:` and a `description:` between two --- lines.")
        return front, (parts[2] or "").strip()

    @property
    def front_matter(self) -> Json:
        return self._document[0]

    @property
    def instructions(self) -> str:
        return self._document[1]

    @cached_property
    def _hooks(self) -> dict[str, list[str]]:
        """The workflows whose hooks each class of `skill.py` implements."""
        hooks = {
            name: [
                w for w in WORKFLOWS for f in node.body if isinstance(f, ast.FunctionDef) and f.name == f"lladar_{w}"
            ]
            for name, node in classes_in(self.folder / "skill.py").items()
        }
        return {name: workflows for name, workflows in hooks.items() if workflows or name == "Method"}

    @property
    def class_name(self) -> str | None:
        if not (self.folder / "skill.py").is_file():
            return None
        if not self._hooks:
            hooks = ", ".join(f"lladar_{workflow}" for workflow in WORKFLOWS)
            raise LladarError(f"{self.folder / 'skill.py'}: no class has a hook. Give one a method named {hooks}.")
        return "Method" if "Method" in self._hooks else list(self._hooks)[-1]

    def load(self) -> type[Any]:
        if self.problem or not self.class_name:
            raise LladarError(self.problem or f"{self.folder} has no skill.py, so other code cannot call it.")
        method: type[Any] = getattr(import_from(self.folder, "skill"), self.class_name)
        return method

    @property
    def workflows(self) -> list[str]:
        """As far as its text says. A SKILL.md that does not say serves the command that it is passed to."""
        if self.class_name:
            return self._hooks[self.class_name]
        if (self.folder / "strategy.py").is_file():
            return ["run"]
        metadata = self.front_matter.get("metadata")
        stated = metadata.get("workflow") if isinstance(metadata, dict) else None
        return ["evaluate" if stated == "eval" else stated] if stated else []

    @property
    def finding_kinds(self) -> list[str]:
        metadata = self.front_matter.get("metadata")
        declared = metadata.get("findings") if isinstance(metadata, dict) else None
        return declared.replace(",", " ").split() if isinstance(declared, str) else []

    def real_workflows(self) -> list[str]:
        """From its real class, if it has one, whose hooks may be inherited."""
        return [w for w in WORKFLOWS if hasattr(self.load(), f"lladar_{w}")] if self.class_name else self.workflows

    def options(self) -> list[Option]:
        return declared_options(self.folder / "skill.py", self.class_name, self.name) if self.class_name else []

    def files(self) -> dict[str, str]:
        """The SHA-256 of each file that can affect a result."""
        paths = sorted(path.relative_to(self.folder) for path in self.folder.rglob("*") if path.is_file())
        return {
            path.as_posix(): hashlib.sha256((self.folder / path).read_bytes().replace(b"\r\n", b"\n")).hexdigest()
            for path in paths
            if not any(part.startswith(".") or part == "__pycache__" for part in path.parts)
        }

    def record(self) -> Json:
        files = self.files()
        return {"name": self.name, "sha256": digest(files), "files": files}


class Catalog:
    def __init__(self, extra_plugins: Iterable[Path] = ()) -> None:
        extra_plugins = list(extra_plugins)
        for folder in extra_plugins:
            if not folders_with(MANIFEST, [folder]):
                raise LladarError(f"{folder}: there is no {MANIFEST} here. Give --plugin a plugin's directory.")
        self.plugins = discover_plugins(extra_plugins)

    @cached_property
    def skills(self) -> list[Skill]:
        found = [Skill(folder) for folder in folders_with("SKILL.md", [BUNDLED / "skills"])]
        found += [Skill(folder) for folder in folders_with("SKILL.md", search_path("LLADAR_SKILL_PATH"))]
        for plugin in self.plugins:
            found += [Skill(folder, plugin.problem) for folder in folders_with("SKILL.md", plugin.skills)]
        return list({skill.folder: skill for skill in found}.values())

    def skill(self, reference: str | Path, base: Path = Path()) -> Skill:
        """A discovered skill by its name, or any other by its directory."""
        named = [skill for skill in self.skills if skill.name == reference]
        if len(named) > 1:
            raise LladarError(f"Both {named[0].folder} and {named[1].folder} are named {reference}. Pass a directory.")
        if named:
            return named[0]
        folder = base / Path(reference).expanduser()
        folder = folder.parent if folder.name == "SKILL.md" else folder
        if not (folder / "SKILL.md").is_file():
            raise LladarError(
                f"{reference} is neither a known skill nor a directory with a SKILL.md. See `lladar skills`."
            )
        return Skill(folder.resolve())

    def factories(self, kind: str) -> list[Factory]:
        return [factory for plugin in self.plugins for factory in plugin.factories if factory.kind == kind]

    def find(self, kind: str, name: str) -> Factory | None:
        return choose_factory(self.plugins, kind, name)

    def factory(self, kind: str, name: str) -> Factory:
        if found := self.find(kind, name):
            return found
        known = ", ".join(sorted(factory.name for factory in self.factories(kind)))
        broken = "".join(f" Also: {plugin.problem}" for plugin in self.plugins if plugin.problem)
        raise LladarError(f"{name!r} is not one of the known {kind}. Choose from: {known}.{broken}")

    def interpreter_for(self, skill: Skill) -> Factory | None:
        """The interpreter that claims one of the skill's files."""
        claims = (f for f in self.factories("interpreters") if any((skill.folder / name).exists() for name in f.match))
        return next(claims, None)

    def options(self, workflow: str) -> list[Option]:
        """Every option that some skill or plugin of this workflow declares. A broken one fails only when chosen."""
        found: list[Option] = []
        for skill in self.skills:
            with contextlib.suppress(LladarError, OSError):
                if f"lladar_{workflow}".encode() in (skill.folder / "skill.py").read_bytes():  # Parsing costs more.
                    found += skill.options() if workflow in skill.workflows else []
        for kind in (*_PLUGIN_KINDS_WITH_OPTIONS.get(workflow, ()), "interpreters"):
            for factory in self.factories(kind):
                with contextlib.suppress(LladarError):
                    found += factory.options()
        return found + self.service_options(workflow)

    def service_options(self, workflow: str) -> list[Option]:
        found: list[Option] = []
        for factory in self.factories("services"):
            with contextlib.suppress(LladarError):
                found += factory.options() if workflow in factory.workflows else []
        return found

    def finding_kinds(self, extra_skills: Iterable[Skill] = ()) -> list[str]:
        """The kinds of finding that skills declare, as `findings` in their metadata."""
        kinds = []
        for skill in [*extra_skills, *self.skills]:
            with contextlib.suppress(LladarError):
                kinds += skill.finding_kinds
        return kinds
