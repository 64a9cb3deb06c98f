"""The visible Chromium window: where the person signs in, and from which requests are replayed."""

from __future__ import annotations

import asyncio
import base64
import contextlib
import os
import re
import shutil
import sys
import time
import uuid
from collections.abc import AsyncIterator, Callable, Mapping, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

from playwright import async_api as playwright

from lladar_core import Blocked, LladarError
from lladar_core.toolkit import read_text

from .calibration import Recording
from .recorder import Recorder
from .traffic import MAX_CAPTURED_BYTES, Request, Response, address, origin

NAVIGATION_SECONDS = 300
_KEEP_SESSION_SECONDS = 24 * 3600
_UNRESPONSIVE_SECONDS = 10
_PROGRAMS = ("chromium", "chromium-browser", "google-chrome", "google-chrome-stable", "chrome", "microsoft-edge")
_CLOSED = "The browser window was closed, or left the chat page. Run again, and leave it open until the run ends."


class Window:
    def __init__(self, context: playwright.BrowserContext, question: str) -> None:
        self._context = context
        self._recorder = Recorder(question)

    async def visit(self, url: str) -> None:
        script = read_text(Path(__file__).with_name("page.js"))
        try:
            await self._recorder.attach(self._context)
            await self._context.add_init_script(f"(\n{script})({MAX_CAPTURED_BYTES})")
            page = self._context.pages[0] if self._context.pages else await self._context.new_page()
            await page.goto(url, wait_until="domcontentloaded", timeout=NAVIGATION_SECONDS * 1000)
        except playwright.Error as error:
            # The error's own text quotes the whole URL.
            cause = re.search(r"net::\w+|Timeout \w+|closed", error.message)
            raise Blocked(
                f"{address(url)} did not load ({cause[0] if cause else error.name}). Check --page-url."
            ) from None

    async def recording(self) -> Recording:
        if not self._context.pages:
            raise Blocked(_CLOSED)
        texts = await asyncio.gather(*(_evaluate(frame, "document.body.innerText") for frame in self._frames()))
        return Recording(self._recorder.exchanges(), "\n".join(map(str, texts)), self._recorder.used_socket)

    def stop_recording(self) -> None:
        self._recorder.active = False

    def _frames(self) -> list[playwright.Frame]:
        return [frame for page in self._context.pages for frame in page.frames]

    async def cookies(self, url: str) -> Sequence[Mapping[str, Any]]:
        try:
            return await self._context.cookies(url)
        except playwright.Error:
            raise Blocked(_CLOSED) from None

    async def fetch(self, request: Request, sender: str) -> Response:
        """Sent from the page itself, so that cookies, proxies, certificates and the origin are all as they were."""
        frame = next((frame for frame in self._frames() if origin(frame.url) == sender), None)
        if frame is None:
            raise Blocked(_CLOSED)
        identity = uuid.uuid4().hex
        try:
            result = await frame.evaluate("request => lladar.replay(request)", asdict(request) | {"id": identity})
        except playwright.Error:
            raise Blocked(_CLOSED) from None
        except asyncio.CancelledError:
            await _evaluate(frame, f"lladar.abort('{identity}')")
            raise
        content = b"".join(map(base64.b64decode, result["pieces"]))
        return Response(result["status"], result["type"], content, result["state"])

    async def keep_session(self) -> None:
        """Chromium forgets a cookie without an expiry when it closes, and with it most sign-ins."""
        with contextlib.suppress(playwright.Error):
            expiry = {"expires": time.time() + _KEEP_SESSION_SECONDS}
            passing: list[Any] = [{**c, **expiry} for c in await self._context.cookies() if c["expires"] < 0]
            await self._context.add_cookies(passing)


async def _evaluate(frame: playwright.Frame, expression: str) -> Any:
    """The value, or nothing from a frame that is gone or stuck, as an advertisement's may be."""
    with contextlib.suppress(playwright.Error, TimeoutError):
        return await asyncio.wait_for(frame.evaluate(expression), _UNRESPONSIVE_SECONDS)
    return ""


@contextlib.asynccontextmanager
async def open_window(
    profile: Path, chromium: str | None, arguments: Sequence[str], question: str, is_secret_name: Callable[[str], bool]
) -> AsyncIterator[Window]:
    if sys.platform == "linux" and not (os.environ.get("DISPLAY") or os.environ.get("WAYLAND_DISPLAY")):
        raise LladarError("There is no screen to show Chromium on. Use a desktop, or xvfb-run: see docs/browser.md.")
    async with playwright.async_playwright() as driver:
        program = _program(chromium, driver.chromium.executable_path)
        try:
            context = await driver.chromium.launch_persistent_context(
                profile,
                executable_path=program,
                args=list(arguments),
                headless=False,
                no_viewport=True,
                # Chromium refuses to start as root with its sandbox on.
                chromium_sandbox=not (hasattr(os, "geteuid") and os.geteuid() == 0),
                env={name: value for name, value in os.environ.items() if not is_secret_name(name)},
                handle_sigint=False,
                timeout=NAVIGATION_SECONDS * 1000,
            )
        except playwright.Error as error:
            raise Blocked(f"{program} did not start. {_remedy(error.message)}") from None
        window = Window(context, question)
        try:
            yield window
        finally:
            await window.keep_session()
            with contextlib.suppress(playwright.Error):
                await context.close()


def _program(named: str | None, bundled: str) -> str:
    if found := next(filter(None, map(shutil.which, [named] if named else [bundled, *_PROGRAMS])), None):
        return found
    if named:
        raise LladarError(f"{named}: there is no such program. Check --chromium, or LLADAR_CHROMIUM.")
    raise LladarError("Found no Chromium. Run `python -m playwright install chromium`, or name one with --chromium.")


def _remedy(log: str) -> str:
    if re.search(r"No usable sandbox|sandboxing failed|SUID sandbox", log):
        return "This system gives it no sandbox; to do without, add --browser-arg=--no-sandbox."
    if re.search(r"X ?server", log):
        return "It cannot reach the screen: check DISPLAY, or use xvfb-run."
    return "Check that it runs by itself, or name another with --chromium."
