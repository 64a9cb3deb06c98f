"""Puts the app together, and listens on loopback."""

from __future__ import annotations

import logging
import os
import secrets
import socket
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from urllib.parse import urlsplit

from flask import Flask, render_template
from flask.typing import ResponseReturnValue
from waitress.server import create_server
from werkzeug.exceptions import HTTPException, RequestEntityTooLarge, SecurityError

from lladar_core import Blocked, LladarError, Metric
from lladar_core.toolkit import counted, digest, redact

from ..items import LETTERS, written
from ..store import NotFound
from ..wording import cell_text, percent, title_of
from . import dev, guards, owner, rater, undoing, wizard
from .site import UPLOAD_LIMIT, Site, from_script

_LOOPBACK = "127.0.0.1"
_THREADS = 8


def create_app(site: Site) -> Flask:
    app = Flask("lladar.review", root_path=str(Path(__file__).parent))
    app.extensions["review"] = site
    key = site.store.setting("cookie_key", secrets.token_urlsafe(32))
    app.config.update(
        SECRET_KEY=key,
        # Cookies ignore the port, and two projects may be served at once.
        SESSION_COOKIE_NAME=f"lladar-{digest(key)[:8]}",
        SESSION_COOKIE_SAMESITE="Lax",
        TRUSTED_HOSTS=[_LOOPBACK, "localhost", *filter(None, [urlsplit(site.public_url or "").hostname])],
        MAX_CONTENT_LENGTH=UPLOAD_LIMIT,
        SEND_FILE_MAX_AGE_DEFAULT=600,
    )
    app.jinja_env.trim_blocks = app.jinja_env.lstrip_blocks = True
    app.jinja_env.globals.update(csrf_token=guards.csrf_token, letters=LETTERS)
    app.jinja_env.filters.update(cell=cell_text, percent=percent, title_of=title_of, counted=counted, as_text=written)
    app.jinja_env.tests["metric"] = lambda value: isinstance(value, Metric)
    app.before_request(guards.refuse_forgery)
    app.after_request(guards.add_headers)
    app.register_error_handler(HTTPException, _failure)
    app.register_error_handler(LladarError, _failure)
    for pages in (owner.entrance, owner.pages, undoing.pages, wizard.pages, rater.pages):
        app.register_blueprint(pages)
    if site.dev:
        app.register_blueprint(dev.pages)
    return app


def _failure(error: HTTPException | LladarError) -> ResponseReturnValue:
    if isinstance(error, SecurityError):
        return "This host name is not served. Use 127.0.0.1, or pass --public-url to `lladar serve`.\n", 400
    if isinstance(error, RequestEntityTooLarge):
        status = 413
        message = f"That is too large: uploads are limited to {UPLOAD_LIMIT >> 20} MiB. Use `lladar scenario create`."
    elif isinstance(error, HTTPException):
        status, message = error.code or 500, error.description or error.name
    else:
        status = 404 if isinstance(error, NotFound) else 503 if isinstance(error, Blocked) else 400
        message = redact(str(error))
    if from_script():
        return {"status": "error", "error": message}, status
    return render_template("message.html", title="That did not work", message=message), status


@contextmanager
def listen(site: Site, port: int) -> Iterator[tuple[str, Callable[[], None]]]:
    """Yields the address to open, and a function that serves until it is interrupted."""
    logging.getLogger("waitress.queue").setLevel(logging.ERROR)
    try:
        listener = socket.create_server((_LOOPBACK, port))
    except OSError as error:
        raise LladarError(
            f"Cannot listen on port {port}: {os.strerror(error.errno or 0)}. Choose another with --port."
        ) from None
    # Above the app's own limit, so that a file that is somewhat too large gets a page that explains.
    server = create_server(
        create_app(site), sockets=[listener], threads=_THREADS, max_request_body_size=2 * UPLOAD_LIMIT
    )
    try:
        address = f"http://{_LOOPBACK}:{listener.getsockname()[1]}"
        site.store.set("address", site.public_url or address)
        yield address, server.run
    finally:
        server.close()
