"""Follows the manual's pages as a reader would: saves each named file, and types each command."""

import re
import shlex
import socketserver
import subprocess
import sys
import threading
from pathlib import Path

import pytest
import yaml
from cli_reference import PAGE, reference

from support import ROOT, lladar, read_json, read_jsonl, write, write_records

PAGES = [*ROOT.glob("README*.md"), *(ROOT / "docs").glob("*.md")]
BLOCK = re.compile(r"(?:`([^`\n]+)`:\n\n)?```(\w+)\n(.*?)```", re.DOTALL)


def python(*arguments):
    result = subprocess.run([sys.executable, *arguments], capture_output=True, text=True)
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


def follow(page, replacements=(), commands=True):
    """Returns what the commands printed."""
    text, printed = (ROOT / "docs" / page).read_text("utf-8"), ""
    for old, new in replacements:
        text = text.replace(old, new)
    for file, language, body in BLOCK.findall(text):
        if file:
            write(file, body)
        for line in body.replace("\\\n", "").splitlines() if language == "sh" and commands else ():
            program, *words = shlex.split(line)
            printed += lladar(*words).stdout if program == "lladar" else python("-m", program, *words)
    return printed


def test_the_skill_tutorial():
    assert follow("tutorial-skill.md").count("1 passed") == 3
    assert {"correct", "direct"} <= read_json("evaluation.json")["aggregates"].keys()


def test_the_strategies_tutorial():
    assert "Would ask 50 trials on 10 of" in follow("tutorial-strategies.md")
    for run in ("prices", "second-look"):
        assert {entry["repeats"] for entry in read_json(f"{run}.jsonl.run.json")["schedule"]} == {1, 4}


def test_the_plugin_tutorial():
    class Shouting(socketserver.StreamRequestHandler):
        def handle(self):
            self.wfile.write(self.rfile.readline().upper())

    write_records("dataset.jsonl", [("When?", "noon")])
    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), Shouting) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        try:
            follow("tutorial-plugin.md", [("7000", str(server.server_address[1]))])
        finally:
            server.shutdown()
    assert read_jsonl("responses.jsonl")[0]["actual_response"] == "WHEN?"
    assert read_json("evaluation.json")["items"][0]["values"]["brief"]


def test_the_python_example():
    write("knowledge/loans.md", "# Riverside Library\n\nA book loan lasts 21 days.\n")
    follow("python.md")
    assert "'value': 1.0" in python("example.py")
    assert Path("report.html").is_file()


def test_the_ci_examples():
    write("agent.py", "def answer(question):\n    return 'noon'\n")
    write_records("checks/dataset.jsonl", [("When?", "noon")])
    follow("ci.md", commands=False)
    assert "1 passed" in python("-m", "pytest")

    lladar("check", "--dataset", "checks/dataset.jsonl", "--target", "python:agent.py:answer", "--output", "checks")
    job = re.search(r"```yaml\n(.*?)```", (ROOT / "docs/ci.md").read_text("utf-8"), re.DOTALL)[1]
    for step in yaml.safe_load(job)["jobs"]["check"]["steps"]:
        if step.get("run", "").startswith("lladar"):
            lladar(*shlex.split(step["run"].splitlines()[0])[1:])
    assert read_json("results/comparison.json")["verdict"] == "no_detectable_change"
    assert Path("results/junit.xml").is_file()


def test_the_command_reference_is_current():
    assert PAGE.read_text("utf-8").split() == reference().split(), "Run: python tests/cli_reference.py"


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    prose = BLOCK.sub("", page.read_text("utf-8"))
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", re.sub(r"`[^`]*`", "", prose)):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text("utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]


def test_the_readme_lists_every_page():
    readme = (ROOT / "README.md").read_text("utf-8")
    assert [page.name for page in PAGES if page.name not in readme and not re.search("README|zh-TW", page.name)] == []
