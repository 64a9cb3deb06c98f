"""Adapters that talk to a program: a process for each question, for each conversation, or for many."""

from __future__ import annotations

import asyncio
import dataclasses
import json
import re
import uuid
from collections.abc import Mapping
from typing import Any

from lladar_core import Blocked, Context, ItemError, Json, Reply, Session, Target
from lladar_core.services.children import Child, Children, Isolation
from lladar_core.services.replies import Paths, ReplyReader
from lladar_core.toolkit import redact

from .adapter import HISTORY, MESSAGES, PYTHON, QUESTION, SESSION_ID, Adapter
from .finding.names import asks_for_question
from .printed import plain
from .runtime.launch import WAITING
from .workspace import RUNTIME, Workspace


@dataclasses.dataclass(frozen=True)
class Options:
    """What the user asked for, whichever adapter is found."""

    paths: Paths
    header: tuple[str, ...]
    startup_timeout: float


class Driver(Target):
    """Carries out one kind of adapter."""

    def __init__(self, adapter: Adapter, workspace: Workspace, ctx: Context, options: Options) -> None:
        self.adapter, self.workspace, self.ctx, self.options = adapter, workspace, ctx, options
        self.children, self.reader = ctx.service(Children), ctx.service(ReplyReader)
        self._latest: Child | None = None

    @property
    def log(self) -> str:
        """What the project last wrote beside its answers."""
        return self._latest.log if self._latest else ""

    async def ask(self, session: Session, message: str) -> Reply:
        raise NotImplementedError

    def _printed(self, session: Session, output: str, question: str) -> Reply:
        output = session.state["printed"] = plain(output).strip()
        found = re.search(self.adapter.answer_pattern or "", output, re.DOTALL)
        if not (answer := (plain(found[1] or "") if found and found.re.groups else output).strip()):
            raise ItemError("the program printed no answer")
        if any(self.options.paths):
            return self.reader.read(answer, "application/json", self.options.paths, question)
        return self.reader.read_result({"value": answer}, question=question)

    def _output_of(self, reply: Json, question: str) -> Reply:
        """A reply in the protocol of `lladar_session.py` or of `--adapt`."""
        if reply.get("error"):
            raise ItemError(str(reply["error"]))
        if not isinstance(output := reply.get("output"), str) or not output.strip():
            raise ItemError("the reply has no text in its output")
        told = reply if any(self.options.paths) else {name: reply.get(name) for name in ("sources", "tool_calls")}
        return self.reader.read_result({"value": told | {"answer": output}}, self.options.paths, question)


class CommandDriver(Driver):
    """The question goes where the command has `{{question}}`, on stdin, and in `LLADAR_QUESTION`."""

    async def _run(self, session: Session, message: str) -> str:
        values = {QUESTION: message, SESSION_ID: session.id}
        slots = re.compile("|".join(map(re.escape, values)))
        program = self.workspace.program(self.adapter.command, self.adapter.folder, "run")
        words = [slots.sub(lambda slot: values[slot[0]], word) for word in program.command]
        return await self.children.ask(dataclasses.replace(program, command=words), session.id, message)

    async def ask(self, session: Session, message: str) -> Reply:
        return self._printed(session, await self._run(session, message), message)


class ExchangeDriver(CommandDriver):
    """`--adapt`: a JSON request on stdin, and a JSON reply on stdout."""

    async def ask(self, session: Session, message: str) -> Reply:
        request_id = str(uuid.uuid4())
        printed = await self._run(session, json.dumps({"request_id": request_id, "message": message}) + "\n")
        reply = next(filter(None, map(_object_in, [printed, *reversed(printed.split("\n"))])), None)
        if reply is None:
            raise ItemError(f"the adapter printed no JSON object, but {redact(printed)[:80]!r}")
        if not reply.get("error") and reply.get("request_id") != request_id:
            raise ItemError("the adapter's reply does not repeat the request_id")
        return self._output_of(reply, message)


class DialogueDriver(Driver):
    """An `input()` or readline loop. Its answer is what it prints before it waits again."""

    async def ask(self, session: Session, message: str) -> Reply:
        if "child" not in session.state:
            await self._begin(session)
        child: Child = session.state["child"]
        if self.adapter.found_by == "source" and not asks_for_question(asked := session.state["asked"]):
            raise ItemError(f"the program asks {asked!r}, and not for a question; an adapter's `replies` can answer it")
        child.write(message)
        output, waiting = await self._until_it_waits(session)
        if not waiting:  # It answers one question, and ends.
            ending = await child.how_it_ended()
            await self.end(session)
            if child.code:
                raise ItemError(f"the program {ending}")
        answer, _, last_line = output.rstrip().rpartition("\n")
        prompts_again = answer.strip() and last_line == session.state["prompt"]
        return self._printed(session, answer if prompts_again else output, message)

    async def _until_it_waits(self, session: Session) -> tuple[str, bool]:
        child: Child = session.state["child"]
        output, waiting = await child.read_until(WAITING.encode())
        session.state["asked"] = plain((await child.read_until(b"\0"))[0]).strip() if waiting else ""
        return output, waiting

    async def _begin(self, session: Session) -> None:
        replies = {"LLADAR_REPLIES": json.dumps(self.adapter.replies)}
        program = self.workspace.program(self.adapter.command, self.adapter.folder, "talk", replies)
        child = self._latest = session.state["child"] = await self.children.start(program)
        banner, waiting = await self._until_it_waits(session)
        if not waiting:
            ending = await child.how_it_ended(True)
            raise ItemError(f"before it read a question, the program {ending} {redact(banner)[-200:]}".strip())
        # A program that prints its prompt itself does so again after each answer.
        session.state["prompt"] = banner.rstrip().rpartition("\n")[2]

    async def end(self, session: Session) -> None:
        if child := session.state.pop("child", None):
            await child.close()


class SessionDriver(Driver):
    """The protocol of `lladar_session.py`.

    A process holds one session at a time. The next session gets the process that was used last, so that a project
    that leaks between sessions shows it.
    """

    async def start(self, ctx: Context, trials: int) -> None:
        self._idle: list[Child] = []

    async def ask(self, session: Session, message: str) -> Reply:
        state = session.state
        if "child" not in state:
            self._idle = [child for child in self._idle if child.code is None]
            program = self.workspace.program(self.adapter.command, self.adapter.folder)
            self._latest = state["child"] = self._idle.pop() if self._idle else await self.children.start(program)
            state["opened"] = opened = await self._request(session, op="open", trial_id=session.trial_id)
            if opened.get("error") or "session_id" not in opened:
                raise ItemError(f"no session was opened: {opened.get('error') or 'the reply has no session_id'}")
            if opened.get("isolated") is False:
                raise Blocked(f"{self.adapter.name} says that its sessions are not isolated. Give each its own state.")
        turn = (len(session.messages) + 1) // 2
        if turn > 1 and state["opened"].get("persistent") is False:
            raise Blocked(f"{self.adapter.name} says that its sessions are not persistent, so it cannot converse.")
        names = {"session_id": state["opened"]["session_id"], "turn_id": f"turn-{turn}"}
        reply = await self._request(session, op="send", **names, message=message)
        if any(reply.get(name, value) != value for name, value in names.items()):
            state["busy"] = True
            raise ItemError("the reply belongs to another session or turn")
        return self._output_of(reply, message)

    async def _request(self, session: Session, **request: Any) -> Json:
        child: Child = session.state["child"]
        session.state["busy"] = True
        child.write(request)
        while True:  # Lines that are no reply are the project's own prints.
            line, complete = await child.read_until(b"\n")
            reply = _object_in(line)
            if reply and reply.keys() & {"session_id", "output", "closed", "error"}:
                session.state["busy"] = False
                return reply
            if not complete:
                raise ItemError(f"{self.adapter.name} {await child.how_it_ended(request['op'] == 'open')}")

    async def end(self, session: Session) -> None:
        if not (child := session.state.get("child")):
            return
        try:
            if not session.state["busy"] and (session_id := session.state["opened"].get("session_id")) is not None:
                async with asyncio.timeout(self.ctx.settings.timeout or self.default_timeout):
                    await self._request(session, op="close", session_id=session_id)
        except (ItemError, TimeoutError):
            pass  # The answer stands. The process is still busy, and so is not used again.
        finally:
            if session.state["busy"] or self.adapter.fresh_process:
                await child.close()
            else:
                self._idle.append(child)

    async def stop(self) -> None:
        idle, self._idle = self._idle, []
        await asyncio.gather(*(child.close(gently=True) for child in idle))


class FunctionDriver(Driver):
    """A Python function or method."""

    def __init__(self, adapter: Adapter, workspace: Workspace, ctx: Context, options: Options) -> None:
        super().__init__(adapter, workspace, ctx, options)
        name, self._arguments, isolation = self._call()
        self._function = self.children.function(
            workspace.program([PYTHON], adapter.folder),
            name,
            "fresh" if adapter.fresh_process else isolation,
            options.startup_timeout,
            "" if options.paths.answer else adapter.answer_path or "",
        )

    def _call(self) -> tuple[str, Mapping[str, Any], Isolation]:
        # One that takes a session id should keep conversations apart by itself, and a situation checks that it does.
        shares = self.ctx.conversations and self.adapter.tells_sessions_apart
        return self.adapter.function or "", self.adapter.arguments, "shared" if shares else "copy"

    async def start(self, ctx: Context, trials: int) -> None:
        await self._function.begin("")  # The worker is left unused, for the first question.
        await self._function.end("")

    @property
    def log(self) -> str:
        return self._function.log

    async def begin(self, session: Session) -> None:
        await self._function.begin(session.id)

    async def ask(self, session: Session, message: str) -> Reply:
        messages = [{"role": said.role, "content": said.content} for said in session.messages]
        slots = {QUESTION: message, SESSION_ID: session.id, HISTORY: messages[:-1], MESSAGES: messages}
        named = _filled(dict(self._arguments), slots)
        result = await self._function.call(session.id, *([] if named else [message]), **named)
        if isinstance(parts := result.get("value"), list) and not any(self.options.paths):
            # A tuple, such as a page's outputs. Its first text is the answer.
            result = {"value": next((part for part in parts if part and isinstance(part, str)), parts)}
        return self.reader.read_result(result, self.options.paths, message)

    async def end(self, session: Session) -> None:
        await self._function.end(session.id)

    async def stop(self) -> None:
        await self._function.stop()


class PageDriver(FunctionDriver):
    """A Streamlit or Gradio page. Its visitors share a process, as they do on its server."""

    def _call(self) -> tuple[str, Mapping[str, Any], Isolation]:
        visitor = f"{RUNTIME / 'lladar_pages.py'}:{self.adapter.kind.title()}().send"
        return visitor, {"script": self.adapter.script, "message": QUESTION}, "shared"


def _filled(template: Any, slots: Json) -> Any:
    if isinstance(template, dict):
        return {name: _filled(value, slots) for name, value in template.items()}
    if isinstance(template, list):
        return [_filled(value, slots) for value in template]
    return slots.get(template, template)


def _object_in(text: str) -> Json | None:
    try:
        value = json.loads(text)
    except (ValueError, RecursionError):
        return None
    return value if isinstance(value, dict) else None
