"""`lladar create skill`: a working skill with its test, alone or inside a publishable plugin package."""

import re
from pathlib import Path
from string import Template
from typing import Any

import click

from lladar_core import Command, LladarError
from lladar_core.toolkit import open_context, protect, publish, shell_words

_TEMPLATES = Path(__file__).with_name("templates")
_DESCRIPTIONS = {
    "generate": "Hide a number in each paragraph, and ask for it.",
    "run": "Ask only the questions that contain some text.",
    "evaluate": "Judge whether each answer is brief.",
    "report": "List the accuracy and the findings as plain text.",
}
_USES = {
    "generate": "create test-dataset --knowledge docs",
    "run": "run-agent dataset.jsonl --target python:agent.py:answer",
    "evaluate": "eval responses.jsonl",
    "report": "report evaluation.json --output report.txt",
}
_ALIASES = {"eval": "evaluate"}


@click.command("skill", cls=Command, shared=["force"])
@click.argument("name")
@click.option("--workflow", type=click.Choice([*_USES, *_ALIASES]), default="evaluate", show_default=True)
@click.option("--package", "--plugin", is_flag=True, help="Make a plugin package, with a target and a command too.")
@click.option("--output", type=Path, default=".", help="The folder in which NAME is created.")
def create_skill(name: str, workflow: str, package: bool, output: Path, **options: Any) -> None:
    """Write a small working skill called NAME, with its test, for you to change."""
    folder, workflow = output / name, _ALIASES.get(workflow, workflow)
    name = folder.name
    if not re.fullmatch(r"[a-z][a-z0-9]*(-[a-z0-9]+)*", name) or len(name) > 64:
        raise LladarError(f"{name!r} is not a skill's name. Use lower-case words joined by hyphens, such as my-check.")
    module = name.replace("-", "_")
    code = folder / f"lladar_plugin_{module}"
    skill = code / "skills" / name if package else folder
    test = folder / ("tests" if package else "") / f"test_{module}.py"
    place = f'.parent / "{skill.relative_to(folder).as_posix()}"' if package else ""
    values = {"name": name, "package": code.name, "description": _DESCRIPTIONS[workflow], "place": place}

    def filled(template: str) -> str:
        return Template((_TEMPLATES / template).read_text("utf-8")).substitute(values)

    files = {skill / "SKILL.md": filled("SKILL.md.txt"), skill / "skill.py": filled(f"{workflow}/skill.py")}
    files[test] = filled("test.py.txt") + "\n\n" + filled(f"{workflow}/test.py.txt")
    if package:
        files |= {folder / "pyproject.toml": filled("package/pyproject.toml.txt"), code / "__init__.py": ""}
        files[code / "plugin.toml"] = filled("package/plugin.toml.txt")
        files |= {code / file: filled(f"package/{file}") for file in ("target.py", "command.py")}
    with open_context(model="none", **options) as ctx:
        protect(files, ctx.settings.force)
        publish(files)
        use = f"lladar {_USES[workflow]} --skill {shell_words(name if package else folder)}"
        install = f"{shell_words('pip', 'install', '-e', folder.absolute())}; " if package else ""
        ctx.console.result(f"Wrote {len(files)} files in {folder}. The method is in {skill / 'skill.py'}.")
        ctx.console.result(f"Next: {shell_words('pytest', folder)}; {install}{use}")
