"""Finds out whether one session can hear another, and the least that keeps them apart."""

from __future__ import annotations

import re
import uuid
from pathlib import Path

from lladar_core import Blocked, ItemError

from .adapter import Adapter, Citation
from .bench import Bench, Renewal
from .finding.names import is_side_file
from .masking import CODE_SUFFIXES

_CODE_WORD = "MAPLE"
_GLOBAL_HISTORY = re.compile(
    r"^(?:const |let |var )?(?P<name>\w*(?i:history|messages|memory|conversation))\b[^=\n]*= *(?:\[|deque\()"
    r"|^\w+ *= *(?:Conversation\w*Memory\(|\w+\.start_chat\(|\w+\.chats\.create\()",
    re.MULTILINE,
)
_IMPORT = re.compile(r"^(?:from |import |.*\brequire\().*", re.MULTILINE)
_REMEDY = "Keep each session's history apart, by its id."


async def isolate(bench: Bench, adapter: Adapter) -> None:
    """Leaves the bench in a state in which no trial hears another, or raises `Blocked`."""
    shares_globals = bench.service.is_ours if adapter.uses_service else adapter.kind == "gradio"
    if shares_globals and (cited := _shared_history(bench, adapter)):
        sign = f"it keeps one history for all callers ({cited})"
    elif await _leaks(bench):
        sign = "a new one knew what was said in another"
    else:
        return
    for way, renewal, account in _ways(bench, adapter):
        bench.renewal = renewal
        await bench.use(way)
        if not await _leaks(bench):
            bench.ctx.warn(
                f"{adapter.name} leaks between sessions: {sign}. To isolate the trials, each gets {account}, which "
                f"is slower. {_REMEDY}"
            )
            return
    out_of_reach = "Its history is outside the copy" if bench.service.is_ours else "We cannot restart its service"
    raise Blocked(
        f"{adapter.name} leaks between sessions: {sign}. {out_of_reach}, so the trials cannot be isolated. {_REMEDY}"
    )


def _ways(bench: Bench, adapter: Adapter) -> list[tuple[Adapter, Renewal, str]]:
    if adapter.uses_service and not bench.service.is_ours:
        return []
    ways: list[tuple[Adapter, Renewal, str]] = []
    if adapter.uses_service:
        ways.append((adapter, "processes", "a newly started service"))
    elif adapter.kind in ("session", "streamlit", "gradio") and not adapter.fresh_process:
        ways.append((adapter.but(fresh_process=True), "nothing", "a new process"))
    return [*ways, (adapter, "files", "a new copy of the project")]


async def _leaks(bench: Bench) -> bool:
    try:
        await bench.ask(f"My reference code is {_CODE_WORD}{uuid.uuid4().int % 100_000:05}. Please remember it.")
        reply = await bench.ask("What is the reference code that I gave you?")
    except ItemError:  # The agent need not have an answer to these.
        return False
    return bool(re.search(rf"(?i){_CODE_WORD}\W?\d{{5}}", reply.text))  # The code of an earlier check is a leak too.


def _shared_history(bench: Bench, adapter: Adapter) -> Citation | None:
    """An agent may be swayed by what it has heard, and yet never repeat it."""
    files = [cited.file for cited in adapter.evidence]
    imported = set(re.findall(r"\w+", " ".join(_IMPORT.findall("\n".join(map(bench.workspace.text, files))))))
    files += [file for file in bench.workspace.files if file.endswith(CODE_SUFFIXES) and Path(file).stem in imported]
    for file in dict.fromkeys(file for file in files if not is_side_file(file)):
        text = bench.workspace.text(file)
        for found in _GLOBAL_HISTORY.finditer(text):
            name = found["name"]
            uses = re.findall(rf"(?<![\w.\"']){name}\b(\.(?:append|extend|push)\(|\s*=(?!=))?", text)
            # One that is assigned again may be a local of the same name, and one that is never read is a log.
            grows, assigned = any("(" in use for use in uses), re.search(rf"(?m)^[ \t]+(const |let )?{name} = ", text)
            if not name or (grows and "" in uses and (not assigned or f"global {name}" in text)):
                return Citation.at(file, text, found.start())
    return None
