"""`--page-url URL`: an agent that is known only by its chat page."""

from __future__ import annotations

import asyncio
import contextlib
import secrets
import time
from dataclasses import dataclass
from importlib.util import find_spec
from typing import TYPE_CHECKING
from urllib.parse import urlsplit

from lladar_core import Blocked, Context, ItemError, Json, LladarError, Reply, Session, Target
from lladar_core.services.credentials import Credentials
from lladar_core.services.replies import ReplyReader
from lladar_core.toolkit import REDACTED, counted, digest

from . import dialogue
from .calibration import Calibration, calibrate
from .extraction import LocalExtractor, ModelExtractor
from .outcomes import REPORTED, Unusable
from .profiles import profile_for
from .replay import Received, Site
from .terminal import NOTICE, require_terminal, say
from .traffic import address

if TYPE_CHECKING:
    from .window import Window

_QUESTION = "What can you help me with?"
_SHORTEST_QUESTION = 8
_SETTLE_SECONDS = 3
_PLACES_OFFERED = 8
_ONE_TURN = "Browser mode asks single questions. For conversations, use --project or --target."


@dataclass
class BrowserTarget(Target):
    ctx: Context
    page_url: str = ""
    """A chat page. You sign in and ask one question in a Chromium window, and the request is then replayed."""
    fresh_browser_profile: bool = False
    """Use a temporary, signed-out profile instead of the one in .lladar/browser-profiles."""
    confirm_browser_run: bool = False
    """Approve this run's requests to the website."""
    allow_response_model_transfer: bool = False
    """Approve sending this run's responses to the model."""
    calibration_question: str | None = None
    """The question to submit on the page, if the site treats a general one unlike the dataset's."""
    keep_conversation: bool = False
    """Replay the page's conversation id as it is, for a site that refuses a new one."""
    chromium: str | None = None
    """The browser's executable; else LLADAR_CHROMIUM, Playwright's own, or a Chromium or Chrome on PATH."""
    browser_arg: tuple[str, ...] = ()
    """An argument for Chromium, such as --browser-arg=--remote-debugging-port=9222."""

    default_timeout = 3600.0
    max_concurrency = 1

    def __post_init__(self) -> None:
        if "interactive" in self.ctx.request.explicit:
            flag = "--interactive" if self.ctx.request.values["interactive"] else "--no-interactive"
            raise LladarError(f"--page-url and {flag} cannot be combined: browser mode always needs a person.")
        _check_url(self.page_url)
        self._page = self.ctx.service(Credentials).hide_url(self.page_url)
        self._reader = self.ctx.service(ReplyReader)
        self._question = (self.calibration_question or _marked(_QUESTION)).strip()
        if len(self._question) < _SHORTEST_QUESTION:
            raise LladarError("--calibration-question is too short to be told from the rest of a request. Lengthen it.")
        self._resources = contextlib.AsyncExitStack()
        self._site: Site | None = None
        self._extractor: LocalExtractor | ModelExtractor | None = None
        self._stage = "starting"
        self._began = time.monotonic()
        self._approved = self._asked = 0
        self._resumed = False
        self._first_question: str | None = None

    def describe(self) -> Json:
        # What was taken for a token may be the id that tells one agent from another.
        path = {"path_sha256": digest(urlsplit(self.page_url).path)[:8]} if REDACTED in self._page else {}
        return {"kind": "browser", "page": self._page, **path}

    def summary(self) -> Json:
        summary: Json = {"stage": self._stage, "duration_seconds": round(time.monotonic() - self._began, 1)}
        if site := self._site:
            summary |= {"approved_trials": self._approved, "website_requests": site.requests, "isolated": site.isolated}
        return summary | ({"extraction": self._extractor.summary()} if self._extractor else {})

    async def start(self, ctx: Context, trials: int) -> None:
        if ctx.conversations:
            raise LladarError(_ONE_TURN)
        require_terminal()
        plan = dialogue.Plan(trials, ctx.settings.timeout or self.default_timeout, ctx.model.name, destination_of(ctx))
        window = await self._open(ctx)
        try:
            self._stage = "calibration"
            calibration = await self._calibrate(window)
            self._site = site = Site(ctx, window, calibration)
            calibrated = _answered(await site.calibrated())
            self._stage = "approval"
            # An approval is for one run, so one that is saved in a config file does not count.
            given = {name for name in ctx.request.explicit if getattr(self, name, None) is True}
            await dialogue.approve(
                plan, calibration.recipe, "confirm_browser_run" in given, "allow_response_model_transfer" in given
            )
            self._stage, self._approved = "verification", trials
            if plan.destination:
                await self._verify_model(ModelExtractor(ctx, plan.destination, _report), calibrated, plan)
            else:
                await self._verify_locally(calibration, calibrated, plan)
        except ItemError as error:
            renewed = self._stage == "verification" and self._site and self._site.renews_conversation
            remedy = "If it refuses a new conversation id, add --keep-conversation." if renewed else "Check the site."
            raise Blocked(f"The {self._stage} failed: {error}. {remedy}") from None
        self._stage, self._resumed = "trials", ctx.settings.resume
        if not site.isolated:
            ctx.warn("The trials are not isolated: if the site remembers a conversation, one may affect the next.")

    async def _open(self, ctx: Context) -> Window:
        if not find_spec("playwright"):
            raise LladarError('--page-url needs Playwright. In LLaDAR\'s folder, run: pip install ".[browser]"')
        from .window import open_window

        profile = self._resources.enter_context(profile_for(self.page_url, self.fresh_browser_profile))
        chromium = self.chromium or ctx.env.get("LLADAR_CHROMIUM")
        ctx.emit(f"Opening {address(self.page_url)} in Chromium")
        opening = open_window(
            profile, chromium, self.browser_arg, self._question, ctx.service(Credentials).is_secret_name
        )
        window = await self._resources.enter_async_context(opening)
        await window.visit(self.page_url)
        return window

    async def _calibrate(self, window: Window) -> Calibration:
        await dialogue.await_calibration(self._question)
        # The page may show the last word a moment before its response is closed and reported.
        settled = time.monotonic() + _SETTLE_SECONDS
        while time.monotonic() < settled:
            with contextlib.suppress(Blocked, ItemError):
                if (await self._learn(window)).response.state != "open":
                    break
            await asyncio.sleep(0.2)
        if (await self._learn(window)).response.state == "open":
            await dialogue.confirm_completion()
        calibration = await self._learn(window)
        window.stop_recording()
        return calibration

    async def _learn(self, window: Window) -> Calibration:
        return calibrate(self._reader, await window.recording(), self._question, self.keep_conversation)

    async def _verification(self, plan: dialogue.Plan) -> Received:
        assert self._site
        say("\nAsking the verification question.")
        try:
            async with asyncio.timeout(plan.timeout):
                return _answered(await self._site.ask(_marked(self.calibration_question or _QUESTION)))
        except TimeoutError:
            raise Blocked(
                f"The verification timed out: the site did not close its response within {plan.timeout:g} s, "
                "and a part of an answer is never used. See --timeout."
            ) from None

    async def _verify_model(self, extractor: ModelExtractor, calibrated: Received, plan: dialogue.Plan) -> None:
        self._extractor = extractor
        async with extractor.in_time():
            await extractor.extract(calibrated)
            verification = await self._verification(plan)
            answer = await extractor.extract(verification)
            dialogue.show_response(verification)
            await dialogue.review(answer, f"by {plan.model}")

    async def _verify_locally(self, calibration: Calibration, calibrated: Received, plan: dialogue.Plan) -> None:
        verification = await self._verification(plan)
        places = calibration.places[:_PLACES_OFFERED]
        learnt = [LocalExtractor.at(place, calibrated.contents, verification.contents) for place in places]
        extractor = learnt[0]
        dialogue.show_response(verification)
        while True:
            others = [other for other in learnt if other != extractor and other.place in verification.contents.pieces]
            answer = await extractor.extract(verification)
            choice = await dialogue.review(answer, f"from {extractor.place}", [str(other.place) for other in others])
            if choice is None:
                self._extractor = extractor
                return
            extractor = others[choice]

    async def send(self, session: Session, message: str) -> Reply:
        assert self._site and self._extractor
        if len(session.messages) > 1:
            raise LladarError(_ONE_TURN)
        if self._asked >= self._approved:
            approved = counted(self._approved, "approved trial")
            raise Blocked(f"The run skills want more than the {approved}. Approve the rest.")
        self._asked += 1
        self._first_question = self._first_question or message
        try:
            async with self._extractor.in_time():
                received = await self._site.ask(message)
                if (failure := received.contents.failure) is not None:
                    return Reply(failure, failure=REPORTED)
                return self._reader.read_result({"value": await self._extractor.extract(received)})
        except Unusable as stop:
            # A resumed run begins with the question that stopped it, which must not bar the rest for ever.
            if self._resumed and message == self._first_question:
                raise ItemError(str(stop)) from None
            raise

    async def stop(self) -> None:
        await self._resources.aclose()


def _check_url(url: str) -> None:
    with contextlib.suppress(ValueError):
        parts = urlsplit(url)
        if parts.scheme in ("http", "https") and parts.hostname and parts.port != 0:
            return
    raise LladarError("--page-url is not the address of a web page. Write it like https://example.com/chat.")


def _answered(received: Received) -> Received:
    if received.contents.failure is not None:
        raise ItemError(REPORTED)
    return received


def _marked(question: str) -> str:
    """A question that was never asked before, so that no cache or old capture can stand in for its answer."""
    return f"{question} (lladar-{secrets.token_hex(4)})"


def destination_of(ctx: Context) -> str | None:
    """Asked of a provider that has no key: the real one is not built before the person approves."""
    if not ctx.model:
        return None
    prefix, _, name = ctx.model.name.partition(":")
    is_secret_name = ctx.service(Credentials).is_secret_name
    keyless = {variable: value for variable, value in ctx.env.items() if not is_secret_name(variable)}
    return str(ctx.plugin("models", prefix)(name, keyless, ctx).destination)


def _report(problem: str) -> None:
    say(f"\n{problem}", NOTICE)
