"""Finding, listing and validating skills and plugins."""

import json
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import lladar_core
from support import ROOT, lladar, read_json, write, write_records

SKILL = '''from dataclasses import dataclass
from lladar_core import Dimension, Grader, Verdict, hookimpl

@dataclass
class Method(Grader):
    longest: int = 5
    """The most characters allowed."""

    rubric = (Dimension("brief"),)

    @hookimpl
    def lladar_evaluate(self, items):
        return self

    def grade(self, item):
        return Verdict({"brief": len(item.answer) <= self.longest})
'''


def skill(source=SKILL, front="name: brief\ndescription: Short answers."):
    write("brief/SKILL.md", f"---\n{front}\n---\n")
    write("brief/skill.py", source)
    write_records("r.jsonl", [("Q?", "A", "seven..")])


@pytest.mark.parametrize("line", ["--help", "--version", "check --help", "skills", "plugins", "eval r.jsonl"])
def test_help_listings_and_the_rules_import_nothing_heavy(line):
    write_records("r.jsonl", [("Q?", "7", "7")])
    command = [sys.executable, "-X", "importtime", "-m", "lladar_core", *line.split()]
    imported = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    names = {line.split("|")[-1].strip().split(".")[0] for line in imported.splitlines()}
    assert "click" in names
    assert not names & {"akasha", "llama_index", "playwright", "ray", "flask", "aiohttp", "jsonschema", "jinja2"}
    assert "asyncio" not in names or line == "check --help"


def test_every_public_name_exists():
    assert all(getattr(lladar_core, name) is not None for name in lladar_core.__all__)


def test_every_bundled_skill_and_plugin_is_valid():
    assert lladar("skills", "validate").stdout.count(": valid") == len(list(ROOT.glob("skills/*/SKILL.md")))
    assert lladar("plugins", "--validate").stdout.count(": valid") == len(list(ROOT.glob("plugins/*/plugin.toml")))


@pytest.mark.parametrize("flags", [("--longest", 7), ("--set", "longest=7")])
def test_a_skills_field_is_a_flag(flags):
    skill()
    assert "The most characters allowed" in lladar("eval", "--skill", "brief", "--help").stdout
    assert "--longest (int)" in lladar("skills", "show", "brief").stdout
    lladar("eval", "r.jsonl", "--skill", "brief", *flags)
    assert read_json("evaluation.json")["items"][0]["values"] == {"brief": True}


def test_copied_skills_give_the_bundled_ones_results():
    write("kb.md", "# Library loans\n\nThe fine for a lost book is $25.\n\nA book can be kept for 21 days.")
    names = ("extractive-qa", "run-agent-all", "run-agent-stability", "eval-answer-match", "report-markdown")
    copies = [shutil.copytree(ROOT / "skills" / name, f"elsewhere/{name}") for name in names]
    bundled = lladar_core.check(knowledge="kb.md", answer=lambda _: "$25", output="a", skill=names)
    copied = lladar_core.check(knowledge="kb.md", answer=lambda _: "$25", output="b", skill=copies)
    assert copied | {"usage": None} == bundled | {"usage": None}


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"front": "name: Brief_One\ndescription: x"}, "Agent Skills rules"),
        ({"front": "name: other\ndescription: x"}, "must equal the folder's"),
        ({"front": "name: brief"}, "description"),
        ({"source": SKILL.replace("self, items", "self, things")}, "things"),
        ({"source": SKILL.replace("    @hookimpl\n", "")}, "@hookimpl"),
        ({"source": SKILL.replace("@dataclass\n", "")}, "@dataclass"),
        ({"source": "import absent\n" + SKILL}, "absent"),
        ({"source": "def ("}, "not valid Python"),
    ],
)
def test_validation_names_the_fault(change, cause):
    skill(**change)
    assert cause in lladar("skills", "validate", "brief", code=2).stderr


def test_a_skill_for_another_workflow_is_refused():
    skill()
    assert "evaluate workflow" in lladar("create", "test-dataset", "--skill", "brief", code=2).stderr


def test_nothing_loads_from_the_working_directory_unasked():
    skill()
    shutil.copytree("brief", "skills/brief")
    assert "brief" not in [entry["name"] for entry in json.loads(lladar("skills", "--json").stdout)]


def plugin(name, manifest):
    write(f"extra/{name}/plugin.toml", f'name = "{name}"\n{manifest}')
    write(f"extra/{name}/code.py", "raise RuntimeError('broken')")
    write_records("d.jsonl", [("Q?", "A")])
    return {"LLADAR_PLUGIN_PATH": str(Path("extra").absolute())}


@pytest.mark.parametrize(
    ("manifest", "cause"),
    [
        ('api_version = 1\n[targets]\nmine = "code:Mine"', "RuntimeError: broken"),
        ('api_version = 99\n[targets]\nmine = "code:Mine"', "Upgrade LLaDAR"),
        ("[[[", "not a valid manifest"),
    ],
)
def test_a_broken_plugin_fails_only_when_chosen(manifest, cause):
    env = plugin("mine", manifest)
    assert "mine" in lladar("plugins", env=env).stdout
    assert cause in lladar("run-agent", "d.jsonl", "--target", "mine:x", env=env, code=2).stderr
    lladar("run-agent", "d.jsonl", "--target", "command:echo A", env=env)


def test_a_name_clash_names_both_sources():
    env = plugin("rival", 'api_version = 1\n[targets]\ncommand = "code:Mine"')
    message = lladar("run-agent", "d.jsonl", "--target", "command:echo A", env=env, code=2).stderr
    assert "rival" in message
    assert "process" in message


def test_the_log_holds_what_was_printed_and_is_never_replaced():
    skill()
    result = lladar("eval", "r.jsonl", "--log", "logs/eval.log")
    assert sorted(Path("logs/eval.log").read_text().splitlines()) == sorted(result.output.splitlines())
    assert "new file name" in lladar("eval", "r.jsonl", "--force", "--log", "logs/eval.log", code=2).stderr
    assert not lladar("eval", "r.jsonl", "--force", "--no-verbose").stderr


@pytest.mark.parametrize("source", ["raise SystemExit\n" + SKILL, SKILL.replace("return self", "raise SystemExit")])
def test_a_skill_that_exits_is_no_success(source):
    skill(source)
    assert "SystemExit" in lladar("eval", "r.jsonl", "--skill", "./brief", code=2).stderr


def test_a_gate_on_wrong_answers_needs_a_judge_of_correctness():
    skill()
    assert "could not have" in lladar("eval", "r.jsonl", "--skill", "./brief", "--fail-on", "wrong", code=4).stderr


def test_a_plugins_command_must_be_a_click_command():
    env = plugin("mine", 'api_version = 1\n[commands]\nmine = "code:mine"')
    write("extra/mine/code.py", "def mine(): pass")
    assert "@click.command" in lladar("mine", env=env, code=2).stderr


def test_options_come_from_the_real_class():
    write("brief/shared.py", "from dataclasses import dataclass\n\n@dataclass\nclass Limits:\n    base: int = 1\n")
    source = SKILL.replace("class Method(Grader):", "class Method(Limits, Grader):\n    lenient: Optional[bool] = None")
    source = source.replace("<= self.longest", "<= self.longest + self.base * bool(self.lenient)")
    skill("from typing import Optional\nfrom .shared import Limits\n" + source)
    lladar("eval", "r.jsonl", "--skill", "brief", "--base", 2, "--lenient")
    assert read_json("evaluation.json")["items"][0]["values"] == {"brief": True}
