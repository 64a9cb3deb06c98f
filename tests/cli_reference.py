"""Writes docs/cli.md from `--help`: python tests/cli_reference.py"""

import re
import textwrap

import click

from lladar_core.cli import main
from support import ROOT, lladar

PAGE = ROOT / "docs" / "cli.md"
INTRODUCTION = """\
# Command reference

This page is made from `--help`, by `python tests/cli_reference.py`. An option is described once, under the first
command that takes it. Every command takes `--log`, every workflow takes the model options and the common options, and
`check` takes the options of all four.
"""


def commands(group=main, path=()):
    context = click.Context(group)
    for name in group.list_commands(context):
        command = group.get_command(context, name)
        yield from commands(command, (*path, name)) if isinstance(command, click.Group) else [(*path, name)]


def without(shown, text):
    """The help, with the options that were shown before given by name alone."""
    repeated = []

    def once(option):
        words = " ".join(option[0].split())
        if words not in shown:
            shown.add(words)
            return option[0]
        repeated.append(re.match(r"[\w-]+", words)[0])
        return ""

    is_workflow = "Common options:" in text
    text = re.sub(r"^  -.*\n(?:   .*\n)*", once, text, flags=re.MULTILINE)
    text = re.sub(r"^\S.*:\n(\n|\Z)", "", text, flags=re.MULTILINE).replace("Usage: ", "").rstrip()
    names = " ".join(name for name in repeated if name not in ("-h", "--log"))
    return (
        text
        if is_workflow or not names
        else f"{text}\n\n{textwrap.fill('Also: ' + names, 118, break_on_hyphens=False)}"
    )


def reference():
    paths = list(commands())
    first = [("create", "test-dataset"), ("run-agent",), ("eval",), ("report",), ("check",)]
    shown, pages = set(), []
    for path in [*first, *(path for path in paths if path not in first)]:
        text = without(shown, lladar(*path, "--help", terminal_width=118).stdout)
        pages.append(f"## lladar {' '.join(path)}\n\n```\n{text}\n```\n")
    return "\n".join([INTRODUCTION, *pages])


if __name__ == "__main__":
    PAGE.write_text(reference(), encoding="utf-8")
