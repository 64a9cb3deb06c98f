"""`--project DIR`: an agent that is tested in a copy of its own repository."""

from __future__ import annotations

import asyncio
import contextlib
import os
import shutil
import sys
from collections.abc import Iterable
from dataclasses import dataclass, replace
from pathlib import Path
from urllib.parse import unquote, urlsplit

from lladar_core import Context, ItemError, Json, LladarError, Reply, Session, Target, hide
from lladar_core.services.children import Children
from lladar_core.services.credentials import Credentials
from lladar_core.services.replies import ReplyReader
from lladar_core.toolkit import digest

from .adapter import Adapter, program_for, read_adapter
from .bench import Bench, Failed
from .isolation import isolate
from .programs import Options
from .search import Search
from .service import Service
from .workspace import Workspace, source_files

SESSION_SCRIPT = "lladar_session.py"


@dataclass
class ProjectTarget(Target):
    project: Path | None = None
    """The agent's repository. It is tested in a temporary copy, which is not a sandbox."""
    entrypoint: Path | None = None
    """A script of the project that reads LLADAR_QUESTION and prints the answer."""
    adapt: Path | None = None
    """A saved adapter (.json), or a script that answers a JSON request on stdin."""
    service_url: str | None = None
    """Where the project's service is running already. It is neither started nor stopped."""
    interface: str | None = None
    """Which interface to test, by its number or name in the list of candidates, or as FILE.py:FUNCTION."""
    interactive: bool | None = None
    """Ask when the interface is unclear, instead of exiting with code 3; the default in a terminal."""
    target_python: Path | None = None
    """The interpreter that runs the agent; by default its project's .venv or venv, or else ours."""
    startup_timeout: float = 120.0
    """Seconds that the agent may take to load, or its service to get ready."""
    header: tuple[str, ...] = ()
    """A request header, as 'Name: value'. The value may use ${ENV_VAR}."""
    answer_path: str | None = None
    """Where the answer is in the reply, or in each event of a stream, as JMESPath."""
    sources_path: str | None = None
    """Where the sources are in the reply, as JMESPath."""
    tools_path: str | None = None
    """Where the tool calls are in the reply, as JMESPath."""

    def __post_init__(self) -> None:
        if self.project is None:
            raise LladarError(
                "--entrypoint, --adapt and --service-url need --project DIR. For a URL alone, use --target."
            )
        if not self.project.is_dir():
            raise LladarError(f"{self.project}: there is no such folder. Check --project.")
        self._original = self.project.resolve()
        if len(named := [name for name in ("entrypoint", "adapt", "interface") if getattr(self, name)]) > 1:
            raise LladarError(f"--{named[0]} and --{named[1]} cannot be combined. Choose one.")
        if self.startup_timeout <= 0:
            raise LladarError(f"--startup-timeout must be above 0, not {self.startup_timeout:g}.")
        self._python = self._interpreter()
        self._address = self._service_address()
        self._given = self._given_adapter()
        if self.service_url and self._given and not self._given.uses_service and self._given.kind != "exchange":
            raise LladarError(f"{self._given.name} is not a service, so --service-url has no use. Leave one out.")
        self._bench: Bench | None = None
        self._summary: Json = {}

    def _interpreter(self) -> str | None:
        if (wanted := self.target_python) is None:
            return None
        if not (
            found := shutil.which(wanted.absolute()) or shutil.which(self._original / wanted) or shutil.which(wanted)
        ):
            raise LladarError(f"{wanted}: there is no such interpreter. Check --target-python.")
        return str(found)

    def _service_address(self) -> str | None:
        """The URL without its user and password."""
        if self.service_url is None:
            return None
        with contextlib.suppress(ValueError):
            parts = urlsplit(self.service_url)
            hide(unquote(parts.password or ""))
            if parts.scheme in ("http", "https") and parts.hostname and parts.port != 0 and not parts.query:
                return f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}{parts.path}"
        raise LladarError("--service-url is not the base address of a service. Write it like http://127.0.0.1:8000.")

    def _given_adapter(self) -> Adapter | None:
        """The adapter that the user names, or that the project offers."""
        if self.entrypoint:
            file = self._locate(self.entrypoint, "--entrypoint")
            if file.is_absolute():
                raise LladarError(f"{self.entrypoint} is outside {self.project}. Give --entrypoint a file inside it.")
            return Adapter(file.as_posix(), "command", command=program_for(file.as_posix()), found_by="user")
        if self.adapt:
            file = self._locate(self.adapt, "--adapt")
            if file.suffix.lower() == ".json":
                return read_adapter(self._original / file)
            return Adapter(file.name, "exchange", command=program_for(file.as_posix()), found_by="user")
        if (self._original / SESSION_SCRIPT).is_file() and not self.interface and not self.service_url:
            return Adapter(SESSION_SCRIPT, "session", command=program_for(SESSION_SCRIPT))
        return None

    def _locate(self, given: Path, flag: str) -> Path:
        """A file named from the project or from here, with either slash. It is relative if it is in the project."""
        path = Path(str(given).replace("\\", "/"))
        # A config file's folder has been put in front of a path that may be the project's.
        from_project = [
            path,
            *(path.relative_to(above) for above in path.parents if self._original.is_relative_to(above.resolve())),
        ]
        places = [self._original / path, path, *(self._original / rest for rest in from_project)]
        if not (found := next((place.resolve() for place in places if place.is_file()), None)):
            raise LladarError(f"{given}: there is no such file, here or in {self.project}. Check {flag}.")
        return found.relative_to(self._original) if found.is_relative_to(self._original) else found

    def describe(self) -> Json:
        given = self._given and digest(self._given.document())
        chosen = {"interface": self.interface, "service_url": self._address, "adapter_sha256": given}
        chosen |= {"answer_path": self.answer_path, "sources_path": self.sources_path, "tools_path": self.tools_path}
        return {"kind": "project", "project": self._original.name} | {name: v for name, v in chosen.items() if v}

    def files(self) -> Iterable[Path]:
        given = [self._original / self._locate(file, "") for file in (self.entrypoint, self.adapt) if file]
        return [*source_files(self._original), *given]

    def summary(self) -> Json:
        return self._summary

    async def start(self, ctx: Context, trials: int) -> None:
        paths = ctx.service(ReplyReader).paths(self.answer_path, self.sources_path, self.tools_path)
        workspace = Workspace(self._original, {**os.environ, **ctx.env}, self._python, ctx.service(Credentials))
        service = Service(workspace, ctx, self.service_url, self.startup_timeout)
        self._bench = bench = Bench(workspace, ctx, service, Options(paths, self.header, self.startup_timeout))
        ctx.service(Children).remove_at_end(workspace.scratch)
        await asyncio.to_thread(bench.prepare)
        if files := workspace.secret_files:
            ctx.emit(f"Left out of the copy, as secrets: {', '.join(files[:10])}")
        if links := workspace.outside_links:
            ctx.warn(f"These links lead out of the project, and are not in its copy: {', '.join(links[:10])}")
        asks = sys.stdin is not None and sys.stdin.isatty() and sys.stderr.isatty()
        self._search = Search(bench, self.interface, asks if self.interactive is None else self.interactive)
        adapter = self._given or await self._saved_or_found(bench, self._saved_path(ctx))
        try:
            if self._given:
                await bench.use(adapter)
            if not ctx.conversations:  # A situation has a stricter check of its own.
                await isolate(bench, adapter)
        except ItemError as error:
            raise self._search.given_up([bench.failure(adapter, error)]) from None
        # A reply that is fetched with no id is whichever came last.
        takes_turns = bench.renewal != "nothing" or (adapter.reply_path and "{{" not in adapter.reply_path)
        self.max_concurrency = 1 if takes_turns else None
        self._summary |= {"adapter": adapter.document(), "probes": bench.probes}

    def _saved_path(self, ctx: Context) -> Path:
        """Beside the output if we are inside the project, which must not change."""
        output = ctx.request.values.get("output") or "."
        here = (ctx.folder_of("output") / output).parent if Path.cwd().is_relative_to(self._original) else Path()
        return here / ".lladar" / "adapters" / f"{self._original.name}-{digest(str(self._original))[:8]}.json"

    async def _saved_or_found(self, bench: Bench, saved: Path) -> Adapter:
        self._summary = {"adapter_file": saved.as_posix()}
        if saved.is_file() and not self.interface and self._still_fits(adapter := read_adapter(saved), bench):
            try:
                await bench.verify(adapter, learn=False)
                bench.ctx.emit(f"Using {adapter.name}, from the saved adapter {saved}")
                return adapter
            except Failed as failure:
                bench.ctx.emit(f"The saved adapter no longer works ({failure}). Looking again.")
        adapter = await self._search.adapter()
        masked = (replace(cited, quote=bench.workspace.masked(cited.quote, cited.file)) for cited in adapter.evidence)
        adapter = adapter.but(evidence=tuple(masked))
        adapter.save(saved)
        cited = "".join(f" ({cited})" for cited in adapter.evidence[:1])
        said = " ".join(bench.probes[-1]["answer"].split())[:100]
        bench.ctx.emit(f"Using {adapter.name}{cited}, which answered a probe with: {said}\nSaved the adapter: {saved}")
        return adapter

    def _still_fits(self, adapter: Adapter, bench: Bench) -> bool:
        workspace = bench.workspace
        usable = adapter.uses_service if self.service_url else adapter.can_start or not adapter.uses_service
        sources = {cited: workspace.masked(workspace.text(cited.file), cited.file) for cited in adapter.evidence}
        return usable and all("".join(cited.quote.split()) in "".join(text.split()) for cited, text in sources.items())

    async def begin(self, session: Session) -> None:
        assert self._bench
        try:
            await self._bench.begin(session)
        except ItemError as error:
            raise ItemError(self._bench.workspace.masked(str(error))) from None

    async def send(self, session: Session, message: str) -> Reply:
        assert self._bench and self._bench.driver
        driver, service = self._bench.driver, self._bench.service
        try:
            reply = await self._bench.send(session, message)
            return replace(reply, failure=reply.failure and self._bench.workspace.masked(reply.failure))
        except ItemError as error:
            if service.child and service.has_ended:
                ended = ItemError(f"The service {await service.child.how_it_ended()}")
                raise self._search.given_up([self._bench.failure(driver.adapter, ended)]) from None
            error.args = (self._bench.workspace.masked(str(error)),)
            raise

    async def end(self, session: Session) -> None:
        assert self._bench
        await self._bench.end(session)

    async def stop(self) -> None:
        if bench := self._bench:
            try:
                await bench.stop()
            finally:
                bench.workspace.remove()
