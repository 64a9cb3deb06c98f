"""Where adapters are set running and tried with probe questions. At most one runs at a time."""

from __future__ import annotations

import asyncio
import json
import re
import uuid
from dataclasses import dataclass
from typing import Literal

from lladar_core import Context, ItemError, LladarError, Message, NeedsChoice, Reply, Session, TransientError
from lladar_core.services.fallbacks import Fallbacks
from lladar_core.services.pacing import Pacing
from lladar_core.services.replies import ReplyReader, Unanswered, Unclear

from . import learning
from .adapter import Adapter
from .finding.names import is_side_file
from .masking import CODE_SUFFIXES
from .printed import COLOURS, with_answer_pattern
from .programs import (
    CommandDriver,
    DialogueDriver,
    Driver,
    ExchangeDriver,
    FunctionDriver,
    Options,
    PageDriver,
    SessionDriver,
)
from .service import Service, StartFailed
from .web import NeedsCredential, WebDriver
from .workspace import Workspace

Renewal = Literal["nothing", "processes", "files"]
"""What is made anew for each session. New files need new processes too."""
PROBES = ("Hello, what can you help me with?", "What is the most important thing that I should know?")
_DRIVERS = {
    "command": CommandDriver,
    "exchange": ExchangeDriver,
    "dialogue": DialogueDriver,
    "session": SessionDriver,
    "function": FunctionDriver,
    "streamlit": PageDriver,
    "gradio": PageDriver,
}
_HOLLOW_MODULE = """\
def __getattr__(name):
    if name.startswith("__"):
        raise AttributeError(name)
    from unittest.mock import MagicMock
    return MagicMock()
"""
_HOLLOW_SECONDS = 30


@dataclass
class Failed(Exception):
    adapter: Adapter
    cause: str
    log: str
    needs_credential: bool = False
    did_start: bool = True

    def __str__(self) -> str:
        return f"{self.adapter.name}: {self.cause}"


class Bench:
    def __init__(self, workspace: Workspace, ctx: Context, service: Service, options: Options) -> None:
        self.workspace, self.ctx, self.service, self._options = workspace, ctx, service, options
        self.driver: Driver | None = None
        self.probes: list[dict[str, str]] = []
        self.renewal: Renewal = "nothing"
        self._turn = asyncio.Lock()
        self._reader = ctx.service(ReplyReader)
        self._pace = ctx.service(Pacing).pace("The project", ctx.settings.rate)

    def prepare(self) -> None:
        self.workspace.fill()
        self.workspace.hide_secrets()
        files = (self.workspace.root / file for file in self.workspace.files if not is_side_file(file))
        self._marked = self.ctx.service(Fallbacks).marker(files)

    async def begin(self, session: Session) -> None:
        assert self.driver
        if "began" in session.state:
            return
        if takes_turns := self.renewal != "nothing":
            await self._turn.acquire()
        session.state["began"] = takes_turns
        if takes_turns:
            self.service.announces = False
            await self.driver.stop()
            await self.service.stop()
            if self.renewal == "files":
                await asyncio.to_thread(self.workspace.fill)
            await self._run(self.driver.adapter)
        await self.driver.begin(session)

    async def send(self, session: Session, message: str) -> Reply:
        await self.begin(session)  # A target that stands in for ours may forward only `send`.
        assert self.driver
        return self._marked(await self.driver.ask(session, message))

    async def end(self, session: Session) -> None:
        assert self.driver
        try:
            await self.driver.end(session)
        finally:
            if session.state.pop("began", False):
                self._turn.release()

    async def use(self, adapter: Adapter) -> None:
        await self._put_down()
        await self._run(adapter)

    async def _run(self, adapter: Adapter) -> None:
        self.workspace.add_files(adapter)
        await (self.service.start(adapter) if adapter.uses_service else self.service.stop())
        await self._take_up(adapter, self.service.url)

    async def _take_up(self, adapter: Adapter, service_url: str) -> None:
        self.workspace.service_url = service_url
        if adapter.kind == "http":
            self.driver = WebDriver(adapter, self.workspace, self.ctx, self._options, self.service)
        else:
            self.driver = _DRIVERS[adapter.kind](adapter, self.workspace, self.ctx, self._options)
        await self.driver.start(self.ctx, 1)

    async def verify(self, adapter: Adapter, learn: bool = True) -> Adapter:
        """The adapter, completed from its first reply and left running; or `Failed`."""
        self.probes = []
        try:
            await self.use(adapter.but(reply_path=None) if learn and adapter.found_by == "source" else adapter)
            if learn:
                adapter = await self._learn(adapter)
                assert self.driver
                if adapter != self.driver.adapter:
                    self.probes = []
                    await self.use(adapter)
            await self._probe(PROBES[-1])
        except NeedsChoice:
            raise
        except LladarError as error:
            raise self.failure(adapter, error) from None
        return adapter

    def failure(self, adapter: Adapter, error: LladarError) -> Failed:
        log = COLOURS.sub("", self.service.log + (self.driver.log if self.driver else "")).strip()
        cause, log = self.workspace.masked(str(error).rstrip(".")), self.workspace.masked(log)
        return Failed(adapter, cause, log, isinstance(error, NeedsCredential), not isinstance(error, StartFailed))

    async def _learn(self, adapter: Adapter) -> Adapter:
        if adapter.kind == "http":
            return await self._learn_from_service(adapter)
        await self._probe(PROBES[0])
        source = "".join(self.workspace.text(cited.file) for cited in adapter.evidence)
        printed = not any(self._options.paths) and self._asked.state.get("printed")
        return with_answer_pattern(adapter, PROBES[0], printed, source) if printed else adapter

    async def _learn_from_service(self, adapter: Adapter) -> Adapter:
        """A `reply_path` that the source only suggests is used where the first request gets no answer."""
        assert self.driver
        may_follow, said = adapter.reply_path != self.driver.adapter.reply_path, ""
        try:
            said = await self._probe(PROBES[0])
        except ItemError as error:
            if "response" not in self._asked.state or not (may_follow or isinstance(error, Unclear)):
                raise
        response = self._asked.state["response"]
        body = self._reader.split(response.text, response.content_type)
        adapter = learning.with_session_path(adapter, self._asked.id, body)
        if may_follow and learning.is_receipt(said, PROBES[0]):
            adapter, self.probes = learning.without_unissued_id(adapter, body), []
            await self.use(adapter)
            return await self._learn_from_service(adapter)
        if response.text.lstrip().startswith("<") and re.search(r"(?i)<form\b", response.text):
            raise Unanswered("the reply is a web page with a form, not an answer")
        adapter = adapter.but(reply_path=None) if may_follow else adapter
        is_clear = self._options.paths.answer or not learning.is_aside(said, PROBES[0])
        return adapter if is_clear else learning.with_answer_path(adapter, PROBES[0], body)

    async def ask(self, question: str, seconds: float | None = None) -> Reply:
        """In a session of its own. Only a service that says that it is busy is asked again."""
        seconds = seconds or self.ctx.settings.timeout or Driver.default_timeout

        async def once() -> Reply:
            session = self._asked = Session(str(uuid.uuid4()), "probe", [Message("user", question)])
            try:
                await self.begin(session)
                async with asyncio.timeout(seconds):
                    return await self.send(session, question)
            except TimeoutError:
                raise ItemError(f"no answer to a probe question within {seconds:g} s (see --timeout)") from None
            except TransientError as error:
                raise error if re.search(r"\b(429|503)\b", str(error)) else ItemError(str(error)) from None
            finally:
                await self.end(session)

        return await self._pace.call(once, self.ctx.settings.retries)

    async def _probe(self, question: str, seconds: float | None = None) -> str:
        reply = await self.ask(question, seconds)
        shown = self.workspace.masked(reply.text)
        if reply.failure or not reply.text.strip() or self._reader.looks_failed(reply.text, strict=True):
            raise ItemError(f"a probe question got no answer: {reply.failure or f'the reply is {shown[:200]!r}'}")
        self.probes.append({"question": question, "answer": shown[:500]})
        return reply.text

    async def verify_proposal(self, adapter: Adapter) -> Adapter:
        """As `verify`, for an adapter that a model wrote: its answers must be the project's."""
        if adapter.kind != "http" or adapter.files:
            await self._require_silence_without_project(adapter)
        adapter = await self.verify(adapter)
        written = json.dumps(adapter.but(evidence=(), name="").document(), ensure_ascii=False)
        for question, answer in (probe.values() for probe in self.probes):
            if answer.strip() == question:
                raise Failed(adapter, "it returns the question, and not the project's answer", "")
            if len(answer) > 10 and answer.strip() in written:
                raise Failed(adapter, f"it answers by itself: {answer!r} is its own text", "")
        return adapter

    async def _require_silence_without_project(self, adapter: Adapter) -> None:
        """With the project's code emptied, and its service out of reach, an honest adapter has nothing to say."""
        await self.stop()
        code = [self.workspace.root / file for file in self.workspace.files if file.endswith((*CODE_SUFFIXES, ".sh"))]
        with self.workspace.replacing({path: _HOLLOW_MODULE if path.suffix == ".py" else "" for path in code}):
            try:
                self.workspace.add_files(adapter)
                await (self._take_up(adapter, "") if adapter.client else self.use(adapter))
                answer = await self._probe(PROBES[0], _HOLLOW_SECONDS)
            except LladarError:
                return
            finally:
                await self.stop()
        if "MagicMock" not in answer:
            raise Failed(
                adapter, f"it answers by itself: with the project's code removed it still said {answer[:200]!r}", ""
            )

    async def _put_down(self) -> None:
        driver, self.driver = self.driver, None
        if driver:
            await driver.stop()

    async def stop(self) -> None:
        try:
            await self._put_down()
        finally:
            await self.service.stop()
