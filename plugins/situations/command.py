import json
from pathlib import Path
from typing import Any

import click

from lladar_core import Command, Json, LladarError
from lladar_core.toolkit import counted, open_context, protect, publish, read_text, shell_words

from .config import KIND, VERSION
from .excerpts import excerpts_of
from .planning import plan
from .scripts import MOST_TURNS, read_scripts

_TURNS = 6


@click.command(
    "situation", cls=Command, shared=["model", "timeout", "model_timeout", "model_rate", "retries", "force", "verbose"]
)
@click.option("--instructions", metavar="TEXT", help="What to test, with what kind of user, and what to look for.")
@click.option("--instructions-file", type=Path, metavar="PATH", help="The same, from a text file.")
@click.option("--stop-criteria", metavar="TEXT", help="When a conversation should end; planned by default.")
@click.option(
    "--max-turns", type=click.IntRange(1, MOST_TURNS), metavar="N", help=f"Messages from the user; {_TURNS} by default."
)
@click.option("--knowledge", type=Path, multiple=True, metavar="PATH", help="Documents that guide the test.")
@click.option("--script", type=Path, metavar="PATH", help="Fixed messages (CSV, XLSX or JSONL), which need no model.")
@click.option("--phrase", multiple=True, metavar="TEXT", help="Judge by whether the agent says this. Repeatable.")
@click.option("--output", type=Path, default="situation.json", metavar="PATH", help="situation.json by default.")
def create_situation(
    instructions: str | None,
    instructions_file: Path | None,
    stop_criteria: str | None,
    max_turns: int | None,
    knowledge: tuple[Path, ...],
    script: Path | None,
    phrase: tuple[str, ...],
    output: Path,
    **options: Any,
) -> None:
    """Plan a multi-turn test: its scenarios, its simulated user, when to stop, and how to judge."""
    instructions = _instructions(instructions, instructions_file)
    if not (instructions or script):
        raise LladarError("There is nothing to test. Give --instructions, --instructions-file or --script.")
    if script and (stop_criteria or max_turns):
        raise LladarError("A --script ends with its last message. Leave out --stop-criteria and --max-turns.")
    if not all(map(str.strip, phrase)):
        raise LladarError("--phrase is empty. Give the words to look for, or leave it out.")
    with open_context(**options) as ctx:
        protect([output], ctx.settings.force, [*filter(None, [instructions_file, script]), *knowledge, *ctx.inputs])
        if not script:
            ctx.model.require("Without --script, a situation")
        excerpts = []
        if knowledge:
            excerpts = excerpts_of(ctx.plugin("loaders", "knowledge")(knowledge, ctx), instructions, ctx)
        config: Json = {"schema_version": VERSION, "kind": KIND}
        if script:
            config["scenarios"] = read_scripts(script, ctx)
            config["evaluation"] = {"behavior": instructions} if instructions else {}
        else:
            ctx.emit(f"Planning the situation (model: {ctx.model.name})")
            config["instructions"] = instructions
            config |= plan(instructions, stop_criteria, max_turns or _TURNS, excerpts, ctx)
        if phrase:
            config["evaluation"] = {"phrases": list(phrase)}
        if excerpts:
            config["knowledge"] = excerpts
        publish({output: json.dumps(config, ensure_ascii=False, indent=2) + "\n"})
        ctx.console.result(f"{_summary(config)}\nWrote {output}, which you can edit.")
        run = shell_words("lladar", "run-agent", "--situation-config", output, "--output", "transcripts.jsonl")
        ctx.console.result(f"Next: {run} --target ...")


def _instructions(text: str | None, file: Path | None) -> str:
    if file is None:
        return (text or "").strip()
    if text is not None:
        raise LladarError("--instructions and --instructions-file cannot be combined. Choose one.")
    if not (text := read_text(file).strip()):
        raise LladarError(f"{file}: it is empty. Describe what to test in it.")
    return text


def _summary(config: Json) -> str:
    if scenarios := config.get("scenarios"):
        messages = sum(len(scenario["script"]) for scenario in scenarios)
        lines = [f"{counted(len(scenarios), 'scripted conversation')}, {counted(messages, 'message')}."]
    else:
        lines = [
            f"Stops after {counted(config['stopping']['max_turns'], 'turn')}, or when: {config['stopping']['criteria']}"
        ]
    evaluation = config["evaluation"]
    if sought := evaluation.get("behavior") or ", ".join(map(repr, evaluation.get("phrases", ()))):
        lines.append(f"Looks for ({'desired' if evaluation.get('desired') else 'unwanted'}): {sought}")
    return "\n".join(lines)
