"""Checks a skill or a plugin as strictly as an author would wish. Running one is more forgiving."""

from __future__ import annotations

import pluggy

from lladar_core import LladarError, Skill
from lladar_core.toolkit import (
    MANIFEST,
    WORKFLOWS,
    Catalog,
    Plugin,
    hookspecs,
    read_toml,
    schema_problem,
    skill_failures,
)


def skill_problems(skill: Skill, catalog: Catalog) -> list[str]:
    problems = []
    try:
        if problem := schema_problem(skill.front_matter, "skill"):
            problems.append(f"SKILL.md breaks the Agent Skills rules: {problem}.")
        if skill.front_matter["name"] != skill.name:
            problems.append(f"SKILL.md has the name {skill.front_matter['name']}, which must equal the folder's.")
        if unknown := [workflow for workflow in skill.workflows if workflow not in WORKFLOWS]:
            problems.append(f"metadata.workflow is {unknown[0]}; choose from {', '.join(WORKFLOWS)}.")
        elif skill.class_name:
            problems += _hook_problems(skill)
        elif (factory := catalog.interpreter_for(skill)) and (validate := getattr(factory.load(), "validate", None)):
            with skill_failures(skill.name):
                validate(skill)
        elif not skill.instructions:
            problems.append("SKILL.md has no instructions below its front matter, and there is no skill.py.")
    except LladarError as error:
        problems.append(str(error))
    return problems


def _hook_problems(skill: Skill) -> list[str]:
    manager = pluggy.PluginManager("lladar")
    manager.add_hookspecs(hookspecs)
    cls = skill.load()
    try:
        manager.register(object.__new__(cls), skill.name)  # Its options may be required, and no hook is called.
        manager.check_pending()
    except pluggy.PluginValidationError as error:
        return [f"skill.py does not fit the hooks: {' '.join(str(error).split())}"]
    hooks = [f"lladar_{workflow}" for workflow in skill.real_workflows()]
    problems = [f"{hook} is not marked @hookimpl." for hook in hooks if not getattr(manager.hook, hook).get_hookimpls()]
    problems += [] if hooks else [f"{skill.class_name} has no hook, such as lladar_evaluate."]
    if skill.options() and not hasattr(cls, "__dataclass_fields__"):
        problems.append(f"{skill.class_name} is not a @dataclass, so its fields are not options.")
    return problems


def plugin_problems(plugin: Plugin) -> list[str]:
    if plugin.problem:
        return [plugin.problem]
    problems = [problem] if (problem := schema_problem(read_toml(plugin.folder / MANIFEST), "plugin")) else []
    for factory in plugin.factories:
        try:
            factory.load()
        except LladarError as error:
            problems.append(str(error))
    return problems
