"""Lets a model read the copy, and checks what it proposes. The model runs nothing and sees no secret."""

from __future__ import annotations

import json
import posixpath
import re
from pathlib import Path

from lladar_core import Context, Json, LladarError
from lladar_core.toolkit import counted

from .adapter import PYTHON, SCHEMA_VERSION, Adapter, Citation, adapter_from
from .finding.names import is_destructive
from .finding.routes import is_outgoing
from .masking import CODE_SUFFIXES
from .service import VARIABLE
from .workspace import Workspace

_LINES_READ = 250
_FILES_LISTED = 300
_HITS_SHOWN = 40
_LINE_WIDTH = 240
_LOOKS = 6
_PROGRAMS = (PYTHON, "python", "python3", "node", "npm", "tsx", "bun", "deno", "ruby", "php", "go", "java")
_PROVIDERS = re.compile(
    r"(?:import|from|require\()\s*\W?@?(?:openai|anthropic|google\W+gen|ollama|litellm|groq|cohere|mistralai)"
    r"|api\.(?:openai|anthropic)\.com|generativelanguage\."
)


def _record(**properties: Json) -> Json:
    return {"type": "object", "properties": properties, "required": [*properties], "additionalProperties": False}


_TEXT, _NUMBER = {"type": "string"}, {"type": "integer"}
_LOOK = _record(tool={"type": "string", "enum": ["list", "read", "search"]}, path=_TEXT, text=_TEXT, line=_NUMBER)
_STEP = _record(
    reasoning=_TEXT,
    action={"type": "string", "enum": ["look", "propose", "ask"]},
    looks={"type": "array", "items": _LOOK | {"required": ["tool"]}},
    adapter=_TEXT,
    code=_TEXT,
    citations={"type": "array", "items": _record(file=_TEXT, line=_NUMBER, quote=_TEXT)},
    question=_TEXT,
    candidates={"type": "array", "items": _TEXT},
) | {"required": ["action"]}


class Explorer:
    def __init__(self, workspace: Workspace, ctx: Context, running: bool) -> None:
        self._workspace, self._ctx, self._running = workspace, ctx, running
        self._story: list[str] = []
        if running:
            self.tell("The service is running already. Propose `http` or a client, with no `app` or `command`.")
        self.tell("The project's files:", self._list(""))
        for readme in [file for file in workspace.files if re.fullmatch(r"(?i)readme(\.\w+)?", file)][:1]:
            self.tell(f"{readme}:", self._read(readme, 1))

    def tell(self, text: str, data: str = "") -> None:
        """Add to what the model knows. `data` is the project's text."""
        # Ports and temporary names differ in each run, and would keep a reply from being reused.
        data = re.sub(r"(?<=127\.0\.0\.1:)\d{5}", "PORT", data).replace("</data>", "<\\/data>")
        self._story.append(f"{text}\n<data>\n{data}\n</data>" if data else text)

    def step(self, steps_left: int) -> Json:
        """The model's next step. What it asked to see is then part of the story."""
        prompt = "\n\n".join([*self._story, f"You have {counted(steps_left, 'step')} left. What is your next one?"])
        system = Path(__file__).with_name("explore.md").read_text(encoding="utf-8")
        reply = self._ctx.model.ask(prompt, _STEP, label="find-interface", system=system, check=self._problem)
        if reply["action"] == "look":
            for look in reply["looks"][:_LOOKS]:
                self.tell(f"You asked for {json.dumps(look, ensure_ascii=False)}:", self._look(**look) or "(nothing)")
        return reply

    def _look(self, tool: str, path: str = "", text: str = "", line: int = 1) -> str:
        path = posixpath.normpath(path.replace("\\", "/"))
        if tool == "read":
            return self._read(path, line)
        return self._search(path, text) if tool == "search" else self._list(path)

    def _below(self, path: str) -> list[str]:
        """The tools see only the names that were copied, so no path or link leads them anywhere else."""
        return [file for file in self._workspace.files if path in ("", ".", "/", file) or file.startswith(f"{path}/")]

    def _lines(self, file: str) -> list[str]:
        return self._workspace.masked(self._workspace.text(file), file).split("\n")

    def _list(self, path: str) -> str:
        files = sorted(self._below(path), key=lambda file: (not file.endswith(CODE_SUFFIXES), file.count("/")))
        return "\n".join(sorted(files[:_FILES_LISTED]) + _more(len(files) - _FILES_LISTED, "files"))

    def _read(self, file: str, first: int) -> str:
        if file not in self._workspace.files:
            return "(no such source file or document in the project)"
        lines = [f"{n}: {line[:_LINE_WIDTH]}" for n, line in enumerate(self._lines(file), 1) if n >= first]
        return "\n".join(lines[:_LINES_READ] + _more(len(lines) - _LINES_READ, "lines"))

    def _search(self, path: str, text: str) -> str:
        wanted = text.lower()
        files = (file for file in self._below(path) if wanted in self._workspace.text(file).lower())
        numbered = ((file, n, line) for file in files for n, line in enumerate(self._lines(file), 1))
        hits = [f"{file}:{n}: {line.strip()[:_LINE_WIDTH]}" for file, n, line in numbered if wanted in line.lower()]
        return "\n".join(hits[:_HITS_SHOWN] + _more(len(hits) - _HITS_SHOWN, "lines"))

    def _problem(self, reply: Json) -> str | None:
        needed = {"look": "looks", "propose": "adapter", "ask": "question"}[reply["action"]]
        if not reply.get(needed):
            return f"the action {reply['action']} needs `{needed}`"
        try:
            if reply["action"] == "propose":
                self.proposal(reply)
        except LladarError as error:
            return str(error).removesuffix(". Correct it and try again.")
        return None

    def proposal(self, reply: Json) -> Adapter:
        try:
            document = {**json.loads(reply["adapter"]), "schema_version": SCHEMA_VERSION, "found_by": "model"}
        except (ValueError, TypeError) as error:
            raise LladarError(f"`adapter` is not a JSON object: {error}") from None
        name = "lladar_adapter.mjs" if "lladar_adapter.mjs" in reply["adapter"] else "lladar_adapter.py"
        files = {name: reply["code"].rstrip().split("\n")} if reply.get("code", "").strip() else {}
        adapter = adapter_from(document | {"files": files, "evidence": []}, "adapter")
        adapter = adapter.but(evidence=tuple(self._checked(**cited) for cited in reply.get("citations", ())))
        if problem := self._objection(adapter, reply.get("code", "")):
            raise LladarError(problem)
        return adapter

    def _checked(self, file: str, line: int, quote: str) -> Citation:
        lines, quote = self._lines(file), " ".join(quote.split())
        # A model's count is often out by a line or two.
        for number in (line, line - 1, line + 1, line - 2, line + 2):
            if quote and 0 < number <= len(lines) and quote in " ".join(lines[number - 1].split()):
                return Citation(file, number, quote)
        raise LladarError(f"{file}, line {line} does not say {quote!r}; read the file, and cite what it says")

    def _objection(self, adapter: Adapter, code: str) -> str | None:
        named = filter(
            None, [adapter.path, adapter.open_path, adapter.reply_path, adapter.ready_path, adapter.function]
        )
        reaches = " ".join([*named, *adapter.command[1:], *re.findall(r"""["'`}](/[\w/-]+)""", code)])
        program = posixpath.normpath(f"{adapter.folder}/{adapter.command[0]}") if adapter.command else ""
        if not any(cited.file.endswith((*CODE_SUFFIXES, ".sh")) for cited in adapter.evidence):
            return "cite at least one line of source code"
        if self._running and not (adapter.client if code else adapter.kind == "http"):
            return "the service is running already, so the adapter must be of the kind http with no code, or a client"
        if not self._running and adapter.uses_service and not adapter.can_start:
            return "say how the service starts, with `app` or `command`"
        if program and adapter.command[0] not in _PROGRAMS and program not in self._workspace.files:
            return f"a command begins with a file of the project, or with one of {', '.join(_PROGRAMS)}"
        if {"install", "i", "ci", "pip", "-c", "-e", "--eval"}.intersection(adapter.command):
            return "a command may not install anything or hold code; put code in `code`"
        if adapter.command[:1] == ["npm"] and adapter.command[1:2] not in (["run"], ["start"]):
            return "npm may only run one of the project's scripts"
        if is_destructive(reaches, code):
            return "it reaches something that looks destructive, which a probe must never do"
        if _PROVIDERS.search(code):
            return "the code must reach the project, and not a model provider"
        if any(map(is_outgoing, VARIABLE.findall(" ".join(adapter.headers.values())))):
            return "a provider's or an administrator's key is never sent to the service"
        return None


def _more(count: int, what: str) -> list[str]:
    return [f"({count} more {what})"] if count > 0 else []
