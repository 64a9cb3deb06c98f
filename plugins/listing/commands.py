"""`lladar skills` and `lladar plugins`: what was discovered, and from where."""

from __future__ import annotations

import json
from collections.abc import Sequence
from pathlib import Path

import click

from lladar_core import Command, Json, LladarError, Skill
from lladar_core.toolkit import KINDS, Catalog, Console, Option, Plugin, counted, options_of

from .validation import plugin_problems, skill_problems

_json = click.option("--json", "as_json", is_flag=True, help="Print JSON.")
_plugin = click.option("--plugin", type=Path, multiple=True, help="A plugin directory besides the installed ones.")


@click.command("skills", cls=Command)
@click.argument("words", nargs=-1, metavar="[show|validate] [SKILL]...")
@click.option("--validate", is_flag=True, help="The same as `validate`.")
@_json
@_plugin
def skills(words: Sequence[str], validate: bool, as_json: bool, plugin: Sequence[Path]) -> None:
    """List the skills, `show` a skill's options, or `validate` one. SKILL is a name or a directory.

    Validating checks the Agent Skills rules and our hooks; it imports the skill's code.
    """
    catalog, console = Catalog(plugin), Console()
    action, *references = words if words and words[0] in ("list", "show", "validate") else ("list", *words)
    chosen = [catalog.skill(reference) for reference in references] or catalog.skills
    if validate or action == "validate":
        _report({str(skill.folder): skill_problems(skill, catalog) for skill in chosen}, as_json)
        return
    entries = [_skill_entry(skill, catalog, bool(references)) for skill in chosen]
    if as_json:
        console.result(json.dumps(entries, indent=2))
        return
    for entry in entries:
        workflows = ", ".join(entry["workflows"]) or "any workflow"
        about = entry["problem"] or entry["description"]
        console.result(f"{entry['name']} ({workflows})  {entry['source']}\n  {about}")
        for option in entry["options"] if references or action == "show" else ():
            default = "" if option["default"] in (None, (), "") else f" [default: {option['default']}]"
            console.result(f"    {option['flag']} ({option['type']})  {option['help']}{default}")
    console.result("Next: lladar skills show NAME, or pass --skill NAME to a command")


@click.command("plugins", cls=Command)
@click.option("--validate", is_flag=True, help="Check each manifest against its schema, and import every factory.")
@_json
@_plugin
def plugins(validate: bool, as_json: bool, plugin: Sequence[Path]) -> None:
    """List the plugins, and what each offers."""
    catalog, console = Catalog(plugin), Console()
    if validate:
        _report({str(found.folder): plugin_problems(found) for found in catalog.plugins}, as_json)
        return
    entries = [_plugin_entry(found, catalog) for found in catalog.plugins]
    if as_json:
        console.result(json.dumps(entries, indent=2))
        return
    for entry in entries:
        console.result(f"{entry['name']}  {entry['source']}\n  {entry['problem'] or entry['description']}")
        for kind in (*KINDS, "skills"):
            if entry[kind]:
                console.result(f"    {kind}: {', '.join(entry[kind])}")
    console.result("Next: lladar create skill --help, to write your own")


def _skill_entry(skill: Skill, catalog: Catalog, named: bool) -> Json:
    """Only a skill that the user named is imported."""
    entry: Json = {"name": skill.name, "source": str(skill.folder), "description": "", "workflows": [], "options": []}
    try:
        entry |= {"description": " ".join(str(skill.front_matter["description"]).split()), "workflows": skill.workflows}
        options = options_of(skill.load(), skill.name) if named and skill.class_name else skill.options()
        entry["options"] = [_option_entry(option) for option in options]
        if skill in catalog.skills:
            catalog.skill(skill.name)  # refuses a name that two skills have
    except LladarError as error:
        return entry | {"problem": str(error)}
    return entry | {"problem": skill.problem}


def _option_entry(option: Option) -> Json:
    fields = {"name": option.name, "flag": option.flag, "type": option.annotation}
    return fields | {"default": option.default, "help": option.help}


def _plugin_entry(plugin: Plugin, catalog: Catalog) -> Json:
    entry: Json = {"name": plugin.name, "source": str(plugin.folder), "description": plugin.description}
    entry |= {kind: [factory.name for factory in plugin.factories if factory.kind == kind] for kind in KINDS}
    entry["skills"] = [s.name for s in catalog.skills if s.folder.is_relative_to(plugin.folder.resolve())]
    try:
        for factory in plugin.factories:
            catalog.find(factory.kind, factory.name)  # refuses a name that two plugins offer
    except LladarError as error:
        return entry | {"problem": str(error)}
    return entry | {"problem": plugin.problem}


def _report(problems: dict[str, list[str]], as_json: bool) -> None:
    if as_json:
        Console().result(json.dumps([{"source": place, "problems": found} for place, found in problems.items()]))
    else:
        lines = (f"{place}: {text}" for place, found in problems.items() for text in found or ["valid"])
        Console().result("\n".join(lines))
    if found := [text for texts in problems.values() for text in texts]:
        raise LladarError(f"{counted(len(found), 'problem')}, the first being: {found[0]}")
