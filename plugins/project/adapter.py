"""An adapter: how to put a question to one project, as data that a person can read and edit."""

from __future__ import annotations

import dataclasses
import json
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

from lladar_core import Json, LladarError
from lladar_core.toolkit import publish, read_json, redact, validate

SCHEMA_VERSION = 1
QUESTION, MESSAGES, HISTORY, SESSION_ID = "{{question}}", "{{messages}}", "{{history}}", "{{session_id}}"
PYTHON, REPLY_ID = "{{python}}", "{{reply_id}}"
Kind = Literal["http", "function", "command", "dialogue", "streamlit", "gradio", "session", "exchange"]


@dataclass(frozen=True)
class Citation:
    file: str
    line: int
    quote: str

    @classmethod
    def at(cls, file: str, text: str, offset: int) -> Citation:
        return cls.of_line(file, text, text.count("\n", 0, offset) + 1)

    @classmethod
    def of_line(cls, file: str, text: str, line: int) -> Citation:
        return cls(file, line, text.split("\n")[line - 1].strip()[:200])

    def __str__(self) -> str:
        return f"{self.file}:{self.line}"


@dataclass(frozen=True)
class Adapter:
    """schemas/adapter.schema.json explains each field, and says which kind takes it."""

    name: str
    kind: Kind
    folder: str = "."
    command: Sequence[str] = ()
    app: str | None = None
    ready_path: str | None = None
    method: str = "POST"
    path: str | None = None
    headers: Mapping[str, str] = field(default_factory=dict)
    body: Any = None
    form: Mapping[str, str] | None = None
    open_path: str | None = None
    session_path: str | None = None
    reply_path: str | None = None
    function: str | None = None
    arguments: Mapping[str, Any] = field(default_factory=dict)
    script: str | None = None
    fresh_process: bool = False
    replies: Mapping[str, str] = field(default_factory=dict)
    client: bool = False
    answer_path: str | None = None
    answer_pattern: str | None = None
    files: Mapping[str, Sequence[str]] = field(default_factory=dict)
    found_by: str = "source"
    evidence: Sequence[Citation] = ()

    def but(self, **changes: Any) -> Adapter:
        return dataclasses.replace(self, **changes)

    @property
    def can_start(self) -> bool:
        return bool(self.command or self.app)

    @property
    def uses_service(self) -> bool:
        return self.kind == "http" or self.client

    @property
    def tells_sessions_apart(self) -> bool:
        return SESSION_ID in json.dumps(self.arguments)

    def document(self) -> Json:
        """Without the fields that have their default."""
        blank = dataclasses.asdict(Adapter("", self.kind)) | {"kind": None, "found_by": None}
        fields = {name: value for name, value in dataclasses.asdict(self).items() if value != blank[name]}
        document: Json = json.loads(redact(json.dumps({"schema_version": SCHEMA_VERSION, **fields})))
        return document

    def save(self, path: Path) -> None:
        publish({path: json.dumps(self.document(), ensure_ascii=False, indent=2) + "\n"})


def adapter_from(document: Any, where: str) -> Adapter:
    import jmespath

    validate(document, "adapter", where)
    for name, compile_it in (("answer_pattern", re.compile), ("session_path", jmespath.compile)):
        try:
            compile_it(document.get(name, "absent"))
        except (re.error, jmespath.exceptions.JMESPathError) as error:
            raise LladarError(f"{where}: {name} is not valid: {error}. Correct it and try again.") from None
    fields = {name: value for name, value in document.items() if name != "schema_version"}
    return Adapter(**fields).but(evidence=tuple(Citation(**cited) for cited in fields.get("evidence", ())))


def read_adapter(path: Path) -> Adapter:
    return adapter_from(read_json(path), str(path))


def program_for(file: str) -> tuple[str, ...]:
    """The command that runs a script."""
    runners = {".py": [PYTHON], ".sh": ["sh"], ".ts": ["tsx"], ".ps1": ["powershell", "-File"]}
    runners |= {suffix: ["node"] for suffix in (".js", ".mjs", ".cjs")}
    return (*runners.get(Path(file).suffix.lower(), ()), file)
