"""The product as a user installs it, outside the checkout."""

import shutil
import subprocess
import sys
import sysconfig
import zipfile
from pathlib import Path

import pytest

from support import ROOT, read_json, write, write_records


def run(*command, **options):
    result = subprocess.run(list(map(str, command)), capture_output=True, text=True, **options)
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


def build(project, folder):
    run(sys.executable, "-m", "hatchling", "build", "--target", "wheel", "--directory", folder, cwd=project)
    (wheel,) = Path(folder).glob("*.whl")
    return wheel


def install(environment, wheel):
    run(sys.executable, "-m", "uv", "pip", "install", "--offline", "--no-deps", "--python", environment, wheel)


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    source = tmp_path_factory.mktemp("source")
    for name in ("lladar_core", "skills", "plugins", "schemas"):
        shutil.copytree(ROOT / name, source / name)
    for name in ("pyproject.toml", "README.md", "LICENSE", ".gitignore"):
        shutil.copy(ROOT / name, source)
    write(source / "plugins/demo/.env", "KEY=private")
    return build(source, source / "dist")


@pytest.fixture
def installed(wheel):
    """The `lladar` of a new environment. It borrows our dependencies, but not the checkout, and needs no network."""
    environment = Path("environment").absolute()
    run(sys.executable, "-m", "venv", "--without-pip", environment)
    install(environment, wheel)
    places = sysconfig.get_paths("venv", {"base": environment, "platbase": environment})
    write(Path(places["purelib"], "dependencies.pth"), sysconfig.get_path("purelib"))
    return Path(places["scripts"], "lladar")


def test_the_wheel_runs_the_demo(wheel, installed):
    assert not [name for name in zipfile.ZipFile(wheel).namelist() if ".env" in name or "__pycache__" in name]
    assert str(ROOT) not in run(installed, "skills")
    assert "1 cue_effect" in run(installed, "demo")
    assert run(installed.with_name("python"), "-c", "import lladar; print(lladar.evaluate.__name__)") == "evaluate\n"


def test_a_published_plugin_is_used_by_name_beside_a_broken_one(installed):
    for name in ("word-count", "broken"):
        run(installed, "create", "skill", name, "--package")
    for file in ("__init__.py", "target.py", "skills/broken/skill.py"):
        write(f"broken/lladar_plugin_broken/{file}", "this is not Python")
    for name in ("word-count", "broken"):
        install(installed.parent.parent, build(name, Path(f"dist-{name}").absolute()))
        shutil.rmtree(name)

    write_records("d.jsonl", [("When?", "noon")])
    assert run(installed, "word-count", "d.jsonl") == "Records: 1\n"
    run(installed, "run-agent", "d.jsonl", "--target", "word-count:at noon", "--shout")
    run(installed, "eval", "responses.jsonl", "--skill", "word-count", "--max-words", 1)
    item = read_json("evaluation.json")["items"][0]
    assert (item["actual_response"], item["values"]) == ("AT NOON", {"brief": False, "words": 2})
    assert "broken" in run(installed, "plugins")
