"""Asks a model for a JSON object: paced, retried, validated, journalled, cached, traced and counted."""

from __future__ import annotations

import inspect
import threading
from collections import Counter
from collections.abc import Awaitable, Callable, Mapping, Sequence
from concurrent.futures import Future
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, TypeVar

from lladar_core import Blocked, Context, ItemError, Json, LladarError, TransientError, UnusableReply
from lladar_core.services.models import ModelReply, ModelRequest, Provider
from lladar_core.services.pacing import Pace, Pacing
from lladar_core.toolkit import Journal, Outage, counted, defaults, digest, schema_problem

from .cache import cache_reply, cached_reply
from .replies import parse_reply
from .trace import Trace

if TYPE_CHECKING:
    from asyncio import Semaphore

T = TypeVar("T")
Check = Callable[[Json], str | None]
_TIMEOUT_SECONDS = 120.0


@dataclass(frozen=True)
class _Question:
    request: ModelRequest
    schema: Json
    label: str
    check: Check | None
    attempts: int
    retries: int
    trace: Trace | None


@dataclass
class Client:
    ctx: Context

    def __post_init__(self) -> None:
        ctx, settings = self.ctx, self.ctx.settings
        facts = ctx.request.facts | {f"env:{name}" for name in ctx.env}
        name = settings.model or ctx.env.get("LLADAR_MODEL") or defaults.first("model", "choose", facts) or "none"
        self.name = "none" if name.lower() == "none" else name
        # While trials run, --rate and --timeout are about the target.
        shared = ctx.workflow != "run"
        self.concurrency = settings.model_concurrency or settings.concurrency
        self._timeout = settings.model_timeout or (shared and settings.timeout) or _TIMEOUT_SECONDS
        self._rate = settings.model_rate or (settings.rate if shared else None)
        self.trace = Trace(ctx.console, settings.trace_console) if settings.trace else None
        self._journal = Journal()
        self._replies: dict[str, Json | Future[Json]] = {}
        self._totals: Counter[str] = Counter()
        self._requests = 0
        self._limits: tuple[Semaphore, Pace] | None = None
        self._stopped: Blocked | None = None
        self._lock = threading.RLock()
        if self:
            prefix, _, model = name.partition(":")
            if not model:
                raise LladarError(f"{name!r} is not a model. Write --model PROVIDER:NAME, or --model none.")
            self._factory = ctx.catalog.factory("models", prefix)

    def __bool__(self) -> bool:
        return self.name != "none"

    def require(self, purpose: str = "This method") -> None:
        if not self:
            raise LladarError(
                f"{purpose} needs a model. Pass --model PROVIDER:NAME, or set LLADAR_MODEL, with that provider's key."
            )

    @property
    def provider(self) -> Provider:
        self.require()
        with self._lock:
            return self._provider

    @cached_property
    def _provider(self) -> Provider:
        factory = self._factory.load()
        lent = {"ctx": self.ctx} if "ctx" in inspect.signature(factory).parameters else {}
        provider: Provider = factory(self.name.partition(":")[2], self.ctx.env, **lent)
        return provider

    def ask(
        self,
        prompt: str,
        schema: Json,
        *,
        label: str = "model-call",
        system: str = "",
        check: Check | None = None,
        attempts: int = 3,
        max_output_tokens: int | None = None,
        salt: str = "",
        private: bool = False,
        wanted: Sequence[str] = (),
    ) -> Json:
        self.require()
        shown = schema | {"required": [*wanted, *schema.get("required", ())]} if wanted else schema
        request = ModelRequest(system, prompt, shown, max_output_tokens)
        if private:
            return self._converse(_Question(request, schema, label, check, 1, 0, None))
        question = _Question(request, schema, label, check, attempts, self.ctx.settings.retries, self.trace)
        key = digest([self.name, system, prompt, schema, max_output_tokens, salt])
        return self.remembered(key, lambda: self._converse(question), lambda reply: not _problem(reply, question))

    def remembered(self, key: str, work: Callable[[], Json], valid: Callable[[Json], bool]) -> Json:
        return self.once(key, lambda: self._cached(key, work, valid))

    def once(self, key: str, work: Callable[[], Json]) -> Json:
        mine: Future[Json] = Future()
        known = self._replies.setdefault(key, mine)
        if known is not mine:
            return known.result() if isinstance(known, Future) else known
        try:
            reply = work()
            self._journal.append("reply", key, reply)
        except BaseException as error:
            mine.set_exception(error)
            raise
        self._replies[key] = reply
        mine.set_result(reply)
        return reply

    def _cached(self, key: str, work: Callable[[], Json], valid: Callable[[Json], bool]) -> Json:
        settings = self.ctx.settings
        if not (settings.cache or settings.refresh_cache):
            return work()
        key = digest([key, self.provider.destination])
        reply = None if settings.refresh_cache else cached_reply(key)
        if reply is not None and valid(reply):
            self._count({"cached": 1})
            return reply
        reply = work()
        cache_reply(key, reply)
        return reply

    def _converse(self, question: _Question) -> Json:
        request, problem = question.request, None
        for attempt in range(1, question.attempts + 1):
            reply, problem = self._attempt(question, request, attempt)
            if problem is None:
                return reply
            correction = f"\n\nReply {attempt} was rejected: {problem}. Reply with the JSON object alone."
            request = replace(request, prompt=question.request.prompt + correction)
        raise UnusableReply(f"the model gave no usable reply in {counted(question.attempts, 'attempt')}: {problem}")

    def _attempt(self, question: _Question, request: ModelRequest, attempt: int) -> tuple[Json, str | None]:
        trace, provider = question.trace, self.provider
        label = question.label if "-attempt-" in question.label else f"{question.label}-attempt-{attempt}"
        call = trace and trace.begin(label, f"{request.system}\n\n{request.prompt}".lstrip())

        def save(name: str, content: object) -> None:
            if trace and call:
                trace.save(call, name, content)

        try:
            reply = self.ctx.loop.wait(self.metered(lambda: provider.complete(request), _usage, question.retries))
        except LladarError as error:
            if trace and call:
                trace.end(call, str(error))
            raise
        save("response.txt", reply.text)
        parsed: Json = {}
        try:
            if reply.truncated:
                raise ItemError("the reply was truncated at the output limit")
            parsed = parse_reply(reply.text)
            save("parsed.json", parsed)
            if None in parsed.values() and schema_problem(parsed, question.schema):  # It means "left out".
                required = question.schema.get("required", ())
                parsed = {name: value for name, value in parsed.items() if value is not None or name in required}
            problem = _problem(parsed, question)
        except ItemError as error:
            problem = str(error)
        if problem is None:
            save("validation.json", {"schema_version": 1, "valid": True})
        if trace and call:
            trace.end(call, problem)
        return parsed, problem

    async def metered(
        self, send: Callable[[], Awaitable[T]], usage: Callable[[T], Mapping[str, int] | None], retries: int
    ) -> T:
        import asyncio

        async def request() -> T:
            limit = self.ctx.settings.max_model_calls
            if self._stopped:
                raise self._stopped
            if limit is not None and self._requests >= limit:
                raise Blocked(f"Reached --max-model-calls {limit}. Raise it, or resume to spend as much again.")
            self._requests += 1
            spent = {"calls": 1}
            try:
                async with asyncio.timeout(self._timeout):
                    result = await send()
                spent |= usage(result) or {"calls_without_usage": 1}
                return result
            except TimeoutError:
                raise TransientError(f"no reply within {self._timeout:g} s") from None
            except Blocked as error:
                self._stopped = error
                raise
            except LladarError as error:
                if not isinstance(error, ItemError):  # A missing key, say: nothing was sent.
                    spent = {}
                raise
            finally:
                if spent:
                    self._count(spent)

        if self._limits is None:  # Made on the event loop, at the first request: most commands make none.
            self._limits = asyncio.Semaphore(self.concurrency), self.ctx.service(Pacing).pace(self.name, self._rate)
        slots, pace = self._limits
        async with slots:
            try:
                return await pace.call(request, retries)
            except TransientError as error:
                raise Outage(f"The model {self.name} keeps failing: {error}. Check the service.") from None

    def _count(self, spent: Mapping[str, int]) -> None:
        with self._lock:
            self._totals.update(spent)
        if "cached" not in spent:
            self._journal.append("usage", "", spent)

    def journal_to(self, journal: Journal) -> None:
        self._journal = journal
        self._replies.update(journal.take("reply"))
        for _, spent in journal.take("usage"):
            self._totals.update(spent)

    def usage(self) -> Json:
        totals = self._totals
        unknown = totals["calls"] > 0 and "input_tokens" not in totals
        tokens = {name: None if unknown else totals[name] for name in ("input_tokens", "output_tokens")}
        counts = {name: totals[name] for name in ("calls", "cached", "calls_without_usage")}
        return {"model": self.name, **counts, **tokens}

    def close(self) -> None:
        if "_provider" in vars(self):
            self.ctx.loop.wait(self._provider.close(), cleanup=True)


def _usage(reply: ModelReply) -> Mapping[str, int] | None:
    return reply.usage


def _problem(reply: Json, question: _Question) -> str | None:
    return schema_problem(reply, question.schema) or (question.check(reply) if question.check else None)
