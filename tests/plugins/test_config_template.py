import re
import shutil
import tomllib
from pathlib import Path

import pytest
from cue_support import author

from lladar_core.config.request import make_request
from support import ROOT, assert_fits, lladar, read_json, read_jsonl, write

CREATE = ("create", "test-dataset", "--config", "project/config.toml")


@pytest.fixture
def project(scripted):
    lladar("create", "config", "--output", "project/config.toml")
    for number in range(3):
        write(f"project/knowledge/town{number}.md", f"Plan A applies in Town{number} at age 65 or older.")
    return scripted(author)


def edit(old, new):
    path = Path("project/config.toml")
    write(path, path.read_text("utf-8").replace(old, new))


def test_the_template_begins_as_documented_and_is_not_overwritten():
    lladar("create", "config")
    text = Path("config.toml").read_text("utf-8")
    assert text.startswith(
        'schema_version = 2\n\n[test_dataset]\nknowledge = ["./knowledge"]\ncount = 0\n\n'
        '# seed = 1234\n# policies = ["builtin:general-social-context"]\n'
    )
    assert_fits(tomllib.loads(text), "config")
    assert "already exists" in lladar("create", "config", code=2).stderr
    lladar("create", "config", "--force")


@pytest.mark.parametrize("workflow", ["generate", "run", "evaluate", "report", "check"])
def test_every_commented_setting_exists(workflow):
    lladar("create", "config")
    write("config.toml", re.sub(r"(?m)^# (\w+ = )", r"\1", Path("config.toml").read_text("utf-8")))
    assert make_request(workflow, {"config": "config.toml"}).values


def test_a_config_selects_cue_groups_and_its_paths_are_relative_to_it(project):
    shutil.copy(ROOT / "docs/examples/cues/food-recommendation.toml", "project/food.toml")
    edit('# policies = ["', 'output = "out/d.jsonl"\npolicies = ["food.toml", "')
    assert "overrides" not in lladar(*CREATE).stderr
    assert [row["status"] for row in read_jsonl("project/out/d.jsonl")] == ["ready"] * 3


def test_flags_win_with_one_warning_that_shows_no_value(project):
    edit("# seed = 1234", 'seed = 7\nprompt = "saved-secret"')
    write("mine/plans.md", "Plan A applies in TownMine at age 65 or older.")
    flags = ("--knowledge", "mine", "--prompt", "typed-secret", "--seed", 7, "--output", "d.jsonl")
    result = lladar(*CREATE, *flags)
    (warning,) = [line for line in result.stderr.splitlines() if "overrides" in line]
    assert set(warning.rpartition(": ")[2].split(", ")) == {"knowledge", "prompt"}
    assert "secret" not in result.output
    assert "TownMine" in read_jsonl("d.jsonl")[0]["original"]["question"]
    assert "typed-secret" in project.prompts[1]


def test_without_an_output_the_dataset_gets_a_timestamped_name(project):
    edit("count = 0", "count = 1")
    lladar(*CREATE)
    (path,) = Path().glob("*.jsonl")
    assert re.fullmatch(r"test-dataset-\d{8}-\d{6}\.jsonl", path.name)
    assert len(read_jsonl(path)) == 1


def test_version_1_is_refused(project):
    edit("schema_version = 2", "schema_version = 1")
    assert "lladar create config" in lladar(*CREATE, code=2).stderr
    assert project.prompts == []


def test_one_file_is_a_whole_ci_step():
    shutil.copytree(ROOT / "docs/examples/cues", "project")
    lladar("check", "--config", "project/lladar.toml", code=1)
    findings = read_json("project/results/evaluation.json")["findings"]
    assert [finding["dimension"] for finding in findings if finding["kind"] == "cue_effect"] == ["kinship_role"]
