"""Python command lines and `input()` loops."""

from __future__ import annotations

import ast
import contextlib
import re
import tomllib
from collections.abc import Iterator
from pathlib import PurePosixPath

from ..adapter import PYTHON, QUESTION, Adapter
from ..workspace import Workspace
from .modules import Function, Module, Modules, called_names, code_of, keyword, last_name, literal, parameters, relative
from .names import EVIDENT, POSSIBLE, Candidate, asks_for_question, is_other_work, likelihood, question_rank, words

_ASKS = re.compile(
    r"input|\w*[cC]onsole\.input|(click|typer)\.prompt|Prompt\.ask|sys\.stdin\.readline"
    r"|[\w.]*session\.prompt|\w+\.converse"  # prompt_toolkit's, and NLTK's loop
)
_SIDE_PROMPTS = {
    r"(?i)\b((your|enter) (user ?|nick|first )?name|call you)\b": "Alex",
    r"(?i)(continue|another|again|helpful).*\by(es)?/no?\b": "y",
}
_SMALL_FILE_CHARACTERS = 4000


def python_commands(workspace: Workspace, modules: Modules) -> Iterator[Candidate]:
    scripts = dict(_console_scripts(workspace, modules))
    for module in modules.all:
        stem, folder = PurePosixPath(module.file).stem, modules.folder(module.file)
        if is_other_work(stem) or not (module in scripts or stem == "__main__" or _is_script(module)):
            continue
        script = relative(module.file, folder) + (f":{scripts[module]}" if module in scripts else "")
        program = Adapter(script, "command", folder, (PYTHON, script))
        ways = list(_ways(module, program))
        if not ways and len(module.text) < _SMALL_FILE_CHARACTERS:  # It may only call the real main function.
            homes = dict.fromkeys(modules.origin(module, code_of(call.func))[0] for call in module.calls)
            entry = module.cite((module.main_block or module.tree.body or [ast.Pass(lineno=1)])[0])
            borrowed = (way for home in homes if not home.main_block for way in _ways(home, program))
            ways = [way.but(evidence=(entry, *way.evidence)) for way in borrowed]
        if ways:
            said = f"{module.file} {' '.join(ways[0].command[2:])} {ways[0].evidence[-1].quote}"
            is_main = module in scripts or stem in ("main", "cli", "app", "__main__")
            yield Candidate(ways, EVIDENT if is_main or likelihood(said) or _loop_read(module) else POSSIBLE)


def _is_script(module: Module) -> bool:
    """Whether running the file does something: under a guard, or at its top level."""
    own = {"main", "run", *(node.name for node in module.tree.body if isinstance(node, Function))}
    loose = [node for node in module.tree.body if not isinstance(node, Function | ast.ClassDef)]
    calls_own = any(isinstance(node, ast.Expr) and own & called_names(node) for node in loose)
    takes_input = any(
        _reads(node) or re.search(r"parse_args|sys\.(argv|stdin)|LLADAR_", code_of(node)) for node in loose
    )
    return bool(module.main_block) or calls_own or takes_input


def _console_scripts(workspace: Workspace, modules: Modules) -> Iterator[tuple[Module, str]]:
    for file in workspace.files:
        for name, _, function in (reference.partition(":") for reference in _script_references(workspace, file)):
            if (module := modules.named(name, file)) and function and not is_other_work(function):
                yield module, function


def _script_references(workspace: Workspace, file: str) -> Iterator[str]:
    if file.endswith(("setup.py", "setup.cfg")):
        yield from re.findall(r"[\w-]+\s*=\s*([\w.]+:[\w.]+)", workspace.text(file).partition("console_scripts")[2])
    elif file.endswith("pyproject.toml"):
        with contextlib.suppress(tomllib.TOMLDecodeError, AttributeError):  # A table may be anything else.
            project = tomllib.loads(workspace.text(file))
            for table in (project.get("project", {}), project.get("tool", {}).get("poetry", {})):
                yield from map(str, table.get("scripts", {}).values())


def _reads(node: ast.AST) -> list[ast.expr]:
    """The places that wait for a line from the user."""
    found: list[ast.expr] = []
    for part in ast.walk(node):
        if isinstance(part, ast.Call) and _ASKS.fullmatch(code_of(part.func)):
            found.append(part)
        elif isinstance(part, ast.Call) and last_name(part) in ("to_thread", "run_in_executor"):
            found += [part] if "input" in map(code_of, part.args) else []
        elif isinstance(part, ast.For) and code_of(part.iter) == "sys.stdin":
            found.append(part.iter)
    return found


def _prompt(read: ast.expr) -> str:
    return (literal(read.args[0]) or "").strip() if isinstance(read, ast.Call) and read.args else ""


def _takes_question(read: ast.expr) -> bool:
    prompt = _prompt(read)
    return asks_for_question(prompt) and not any(re.search(asked, prompt) for asked in _SIDE_PROMPTS)


def _loop_read(module: Module) -> ast.expr | None:
    loops = (node for node in module.nodes if isinstance(node, ast.While | ast.For))
    return next((read for loop in loops for read in _reads(loop) if _takes_question(read)), None)


def _ways(module: Module, program: Adapter) -> Iterator[Adapter]:
    def way(node: ast.stmt | ast.expr, *arguments: str, **changes: object) -> Adapter:
        return program.but(command=(*program.command, *arguments), evidence=(module.cite(node),), **changes)

    yield from (way(call, *arguments) for call, arguments in _argparse(module))
    loops = [[name] for name in _subcommands(module).values() if likelihood(name) == EVIDENT and name != "ask"]
    loops += _chat_switches(module)
    for function, subcommand in _click_commands(module):
        if arguments := _click_arguments(function):
            yield way(function, *subcommand, *arguments)
        if _reads(function) or not arguments:
            loops.append(subcommand)
    reads = _reads(module.tree)
    if read := _loop_read(module) or next(filter(_takes_question, reads), None):
        prompts = [_prompt(other) for other in reads if other is not read]
        replies = {p: reply for p in prompts for asked, reply in _SIDE_PROMPTS.items() if re.search(asked, p)}
        yield way(read, *next(iter(loops), ()), kind="dialogue", replies=replies)
    for node in module.nodes:
        if isinstance(node, ast.Call | ast.Assign | ast.Constant):
            if literal(node) == "LLADAR_QUESTION" or (last_name(node) == "read" and "stdin" in code_of(node)):
                yield way(node)
            elif _names_question(node) and "argv[1" in code_of(node):
                yield way(node, QUESTION)


def _names_question(node: ast.AST) -> bool:
    """`question = ...`, or `answer(...)`."""
    if isinstance(node, ast.Assign):
        return question_rank(last_name(node.targets[0])) is not None
    return bool(likelihood(last_name(node)))


def _click_commands(module: Module) -> Iterator[tuple[Function, list[str]]]:
    """The commands of click or typer that may reach the agent, each with the word that selects it."""
    commands = {}
    for function in (node for node in module.nodes if isinstance(node, Function)):
        marks = [mark for mark in function.decorator_list if last_name(mark) == "command"]
        if marks or f"typer.run({function.name})" in module.text:
            given = (literal(n) for m in marks if isinstance(m, ast.Call) for n in (*m.args, keyword(m, "name")))
            commands[next(filter(None, given), function.name.replace("_", "-"))] = function
    marks = [mark for node in module.nodes if isinstance(node, Function) for mark in node.decorator_list]
    grouped = len(commands) > 1 or any(last_name(mark) in ("group", "callback") for mark in marks)
    for name in sorted(commands, key=likelihood, reverse=True):
        if not is_other_work(name) and (likelihood(name) or not grouped):
            yield commands[name], [name] if grouped else []


def _subcommands(module: Module) -> dict[str, str]:
    made = ((name, call) for name, call in module.assignments if isinstance(call, ast.Call) and call.args)
    return {name: literal(call.args[0]) or "" for name, call in made if last_name(call) == "add_parser"}


def _chat_switches(module: Module) -> Iterator[list[str]]:
    """`--mode chat` or `--interactive`, where the loop is one of several things that a program does."""
    for call in (call for call in module.calls if last_name(call) == "add_argument" and call.args):
        name, choices = literal(call.args[-1]) or "", keyword(call, "choices")
        if name in ("--chat", "--interactive") and literal(keyword(call, "action")) == "store_true":
            yield [name]
        for choice in map(literal, choices.elts if isinstance(choices, ast.List | ast.Tuple) else ()):
            if choice in ("chat", "interactive"):
                yield [name, choice] if name.startswith("-") else [choice]


def _passing(names: list[str]) -> list[str]:
    """How to pass the question to an argument or option, so that a leading dash is not taken for a flag."""
    name = max(names, key=len, default="")
    # These two more often mean quiet, and a file.
    if name in ("-q", "--input") or question_rank(name) is None or question_rank(words(name)[-1]) is None:
        return []
    return [f"{name}={QUESTION}"] if name.startswith("--") else [name, QUESTION] if name[0] == "-" else ["--", QUESTION]


def _argparse(module: Module) -> Iterator[tuple[ast.Call, list[str]]]:
    for call in module.calls:
        if last_name(call) == "add_argument" and isinstance(call.func, ast.Attribute) and not keyword(call, "action"):
            command = _subcommands(module).get(code_of(call.func.value))
            arguments = _passing([name for name in map(literal, call.args) if name])
            if arguments and (command is None or (likelihood(command) and not is_other_work(command))):
                yield call, [*filter(None, [command]), *arguments]


def _click_arguments(function: Function) -> list[str]:
    declared = [
        d for d in function.decorator_list if isinstance(d, ast.Call) and last_name(d) in ("argument", "option")
    ]
    choices = [[name for name in map(literal, call.args) if name] for call in declared]
    for argument, default in [] if declared else parameters(function):
        written = code_of(argument) + code_of(default or ast.Pass())
        option = "Option(" in written or ("Argument(" not in written and default is not None)
        flags = re.findall(r"'(--[\w-]+)'", written) or [f"--{argument.arg.replace('_', '-')}"]
        choices.append(flags if option else [argument.arg])
    return next(filter(None, map(_passing, choices)), [])
