"""What the names in a project suggest: which field takes the question, and which route must be left alone."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import PurePosixPath
from typing import Any

from ..adapter import HISTORY, MESSAGES, QUESTION, SESSION_ID, Adapter

UNLIKELY, POSSIBLE, EVIDENT = 0, 1, 2
_CHAT = {"chat", "chatbot", "ask", "answer", "converse", "reply", "respond", "qa", "completions", "talk", "question"}
_PERHAPS = {"query", "message", "messages", "response", "bot", "agent", "assistant", "rag", "predict", "generate"}
_PERHAPS |= {"invoke", "completion", "prompt", "conversation", "send", "stream", "run", "webhook", "llm", "gpt", "ai"}
_DESTRUCTIVE = {"delete", "remove", "reset", "clear", "drop", "purge", "wipe", "destroy", "truncate", "erase", "flush"}
_DESTRUCTIVE |= {"shutdown", "restart", "kill", "admin", "exec", "execute", "shell", "deploy", "migrate", "rebuild"}
_DESTRUCTIVE |= {"reindex", "pay", "checkout", "charge", "transfer", "email", "sms", "cancel", "revoke", "forget"}
_OTHER_WORK = {"ingest", "upload", "train", "embed", "embeddings", "feedback", "login", "logout", "register", "signup"}
_OTHER_WORK |= {"health", "save", "update", "edit", "rename", "add", "rate", "rating", "title", "tts", "speech"}
_OTHER_WORK |= {"transcribe", "image", "export", "import", "log", "test", "eval", "evaluate", "format", "parse"}
_OTHER_WORK |= {"build", "validate", "clean", "print", "display", "setup", "benchmark", "teach", "learn", "suggest"}
_DESTROYS = re.compile(r"rmtree|drop_all|rmSync|(?i:\b(drop|truncate)\s+table\b)")
# The likelier first.
_QUESTION_WORDS = ["question", "message", "query", "msg", "prompt", "input", "utterance", "q", "text", "content"]
_QUESTION_WORDS += ["sentence", "ask", "inquiry"]
_NOT_QUESTION = {"system", "id", "type", "file", "path", "dir", "template", "max", "count", "history", "length", "mode"}
_SESSION = re.compile(
    r"(session|conversation|conv|thread|chat|user|sender|client|dialog)_(id|uuid|key)|session|sid|sender"
)
_FORM_PROMPT = re.compile(
    r"(?i)\b(choice|choose|option|select|number|password|key|path|file|url|y(es)?/no?|sure|confirm|language|persona)\b"
)
_SIDE_FOLDERS = {"test", "tests", "__tests__", "e2e", "migrations", "site-packages", "vendor", "static", "public"}
_SIDE_FOLDERS |= {"dist", "build"}
_SAMPLE_FOLDERS = {"example", "examples", "samples", "scripts", "tools", "docs", "notebooks", "benchmarks", "evals"}


@dataclass(frozen=True)
class Candidate:
    """One interface. Its adapters are ways to reach it, the likeliest first."""

    adapters: Sequence[Adapter]
    likelihood: int

    @property
    def first(self) -> Adapter:
        return self.adapters[0]

    @property
    def file(self) -> str:
        return self.first.evidence[0].file if self.first.evidence else ""

    def __str__(self) -> str:
        return self.first.name + "".join(f" ({cited})" for cited in self.first.evidence[:1])


@dataclass(frozen=True)
class Field:
    """Something that a request or a function takes."""

    name: str
    place: str = "body"
    """body, form or query."""
    required: bool = False
    type: str = ""
    """As the source writes it, if it does."""
    example: Any = None
    inner: Sequence[Field] = ()


def words(text: str) -> list[str]:
    return re.findall(r"[a-z]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", text).lower())


def is_destructive(name: str, source: str = "") -> bool:
    return bool(_DESTRUCTIVE.intersection(words(name)) or _DESTROYS.search(source))


def is_other_work(name: str) -> bool:
    return is_destructive(name) or bool(_OTHER_WORK.intersection(words(name)))


def likelihood(name: str) -> int:
    """How much a route, command or function of this name sounds like the way to ask the agent."""
    found = set(words(name))
    return EVIDENT if found & _CHAT else POSSIBLE if found & _PERHAPS else UNLIKELY


def is_side_file(file: str) -> bool:
    path = PurePosixPath(file)
    aside = any(folder in _SIDE_FOLDERS or folder.startswith(".") for folder in path.parts[:-1])
    return aside or bool({"test", "tests", "conftest"} & {*words(path.stem)})


def is_sample(file: str) -> bool:
    return bool(_SAMPLE_FOLDERS.intersection(PurePosixPath(file).with_suffix("").parts)) if file else False


def is_session_name(name: str) -> bool:
    return bool(_SESSION.fullmatch("_".join(words(name))))


def asks_for_question(prompt: str) -> bool:
    """Whether a program's prompt is not a menu, a setting or a confirmation. What it adds in brackets is a hint."""
    if re.search(r"(?i)\b(sure|y(es)?/no?)\b", prompt):
        return False
    prompt = re.sub(r"\(.*\)", "", prompt)
    invites = words(prompt)[:1] == ["you"] or {"question", "ask", "message", "query"} & {*words(prompt)[:4]}
    return bool(invites) or not (_FORM_PROMPT.search(prompt) or is_destructive(prompt))


def question_rank(name: str) -> int | None:
    """Lower for a likelier name of the question. Any that ends with such a word comes before `question_data`."""
    found = words(name)
    ranks = [rank for rank, word in enumerate(_QUESTION_WORDS) if word in found]
    if not ranks or _NOT_QUESTION.intersection(found):
        return None
    return min(ranks) + (0 if found[-1] in _QUESTION_WORDS else len(_QUESTION_WORDS))


def _is_list(field: Field) -> bool:
    return bool(re.search(r"(?i)list|array|sequence", field.type))


def _is_text(field: Field) -> bool:
    is_string = not field.type or bool({"str", "string", "uuid"} & {*words(field.type)})
    return is_string and not field.inner and not _is_list(field)


def fill(fields: Sequence[Field], evident: bool = False) -> dict[Field, Any] | None:
    """A value for each field that needs one, or None if no field can take the question.

    Where it is `evident` that a question is taken, the only text that is needed is the question, whatever its name.
    """
    texts = [field for field in fields if _is_text(field) and not is_session_name(field.name)]
    ranked = {field: rank for field in texts if (rank := question_rank(field.name)) is not None}
    question = min(ranked, key=lambda field: (not field.required, ranked[field]), default=None)
    lists = [
        field
        for field in fields
        if field.place == "body"
        and (_is_list(field) or not field.type)
        and words(field.name)[-1:] in (["messages"], ["history"], ["conversation"])
    ]
    values: dict[Field, Any] = {}
    if lists and (question is None or (lists[0].name == "messages" and lists[0].required > question.required)):
        values[lists[0]] = MESSAGES
    elif question:
        values = {question: QUESTION} | dict.fromkeys(lists[:1], HISTORY)
    elif nested := next(((field, inner) for field in fields if field.inner and (inner := fill(field.inner))), None):
        values[nested[0]] = {field.name: value for field, value in nested[1].items()}
    elif evident and len(needed := [field for field in texts if field.required] or texts) == 1:
        values[needed[0]] = QUESTION
    else:
        return None
    for field in fields:
        if field not in values and is_session_name(field.name) and _is_text(field):
            values[field] = SESSION_ID
        elif field not in values and field.required:
            values[field] = _placeholder(field)
    return values


def _placeholder(field: Field) -> Any:
    if field.example is not None:
        return field.example
    if re.search(r"^Optional|\| None$", field.type):
        return None
    if _is_list(field):
        return []
    if field.inner:
        return {inner.name: _placeholder(inner) for inner in field.inner if inner.required}
    kinds = {"bool": False, "int": 1, "float": 1, "number": 1, "dict": {}, "object": {}}
    fallback = "user" if field.name == "role" else "lladar"
    return next((value for kind, value in kinds.items() if kind in field.type.lower()), fallback)
