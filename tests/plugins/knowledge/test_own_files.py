"""What LLaDAR wrote is never knowledge, and what it reads is never replaced."""

import shutil
from pathlib import Path

import pytest
from knowledge_support import load

from support import lladar, read_jsonl, write

GUIDE = "# Library\n\nMembers may borrow up to 12 books.\n\nA loan lasts 21 days.\n"


def test_a_folder_gives_the_same_questions_after_every_kind_of_output_is_saved_in_it():
    write("guide.md", GUIDE)
    write("notes/report.md", "# Annual report\n\nWe tested our agent with LLaDAR.\n")
    write("agent.py", "def answer(question):\n    return '12 books'\n")
    check = ("check", "--knowledge", ".", "--target", "python:agent.py:answer", "--repeats", 1)
    lladar(*check, "--log", "check.txt")
    evaluation = "lladar-check/evaluation.json"
    for name in ("a.md", "a.html", "a.csv"):
        lladar("report", evaluation, "--output", name)
        lladar("report", evaluation, "--output", f"zh-{name}", "--lang", "zh-TW", "--baseline", evaluation)
    lladar("compare", evaluation, evaluation, "--output", "versus.md")
    lladar("create", "test-dataset", "--knowledge", ".", "--no-verbose", "--log", "made.txt")
    shutil.copy("a.md", "notes/renamed.txt")
    assert [source.file for source in load(".")[0].documents] == ["guide.md", "notes/report.md"]
    assert [source.file for source in load(*sorted(Path().glob("*.md")))[0].documents] == ["guide.md"]
    lladar(*check, "--output", "second")
    assert read_jsonl("second/dataset.jsonl") == read_jsonl("lladar-check/dataset.jsonl")


@pytest.mark.parametrize("name", ["d.jsonl", "d.jsonl.generation.json"])
def test_a_dataset_never_replaces_a_document_under_another_name(name):
    write(name, GUIDE)
    Path("docs").mkdir()
    Path("docs/guide.md").symlink_to(f"../{name}")
    result = lladar("create", "test-dataset", "--knowledge", "docs", "--output", "d.jsonl", "--force", code=2)
    assert "is an input" in result.stderr
    assert Path(name).read_text() == GUIDE
